#include "tests/driver/driver.h"

#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <check.h>
#include <stdlib.h>

static EGLDisplay open_display(void)
{
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    ck_assert_msg(eglInitialize(display, nullptr, nullptr), "Mesa's EGL driver is not installed");
    return display;
}

static EGLContext enter_context(EGLDisplay display, bool es)
{
    ck_assert(eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, es ? 3 : 4, EGL_CONTEXT_MINOR_VERSION,
                              es ? 2 : 5, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    ck_assert(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    return context;
}

static void attach(GLuint program, GLenum stage, struct span text)
{
    if (!text.size)
        return;
    const GLuint shader = glCreateShader(stage);
    const GLchar *source = (const GLchar *)text.data;
    glShaderSource(shader, 1, &source, &(GLint){(GLint)text.size});
    glCompileShader(shader);
    GLint compiled;
    char log[1024];
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, nullptr, log);
    ck_assert_msg(compiled, "%s\n%.*s", log, (int)MIN(text.size, 2500), source);
    glAttachShader(program, shader);
}

static void use_program(const struct driver_job *job)
{
    const GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, job->vertex);
    attach(program, GL_TESS_CONTROL_SHADER, job->control);
    attach(program, GL_TESS_EVALUATION_SHADER, job->evaluation);
    attach(program, GL_GEOMETRY_SHADER, job->geometry);
    attach(program, GL_FRAGMENT_SHADER, job->fragment);
    glLinkProgram(program);
    GLint linked;
    char log[1024];
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, nullptr, log);
    ck_assert_msg(linked, "the stages do not link: %s", log);
    glUseProgram(program);
}

static GLuint bind_buffer(GLenum target, const uint32_t *words, GLsizeiptr size)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, words, GL_STATIC_DRAW);
    return buffer;
}

static void bind_target(void)
{
    GLuint colour, framebuffer;
    glGenRenderbuffers(1, &colour);
    glBindRenderbuffer(GL_RENDERBUFFER, colour);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA32F, DRIVER_SIDE, DRIVER_SIDE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colour);
    glViewport(0, 0, DRIVER_SIDE, DRIVER_SIDE);
    glClearBufferfv(GL_COLOR, 0, (const GLfloat[]){-1, -1, -1, -1});
}

static void draw(const struct driver_job *job)
{
    GLuint vertices;
    glGenVertexArrays(1, &vertices);
    glBindVertexArray(vertices);
    if (job->points) {
        glDrawArrays(GL_POINTS, 0, 1);
    } else if (job->geometry.size || job->control.size) {
        glDrawArrays(job->control.size ? GL_PATCHES : GL_TRIANGLES, 0, 3);
    } else {
        const uint32_t first_vertex_last[] = {1, 2, 0};
        bind_buffer(GL_ELEMENT_ARRAY_BUFFER, first_vertex_last, sizeof first_vertex_last);
        glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_INT, nullptr);
    }
}

struct driver_image opengl_draw(const struct driver_job *job)
{
    const size_t version_size = MIN(job->vertex.size, strlen("#version 300 es"));
    EGLDisplay display = open_display();
    EGLContext context = enter_context(display, memmem(job->vertex.data, version_size, " es", 3));
    use_program(job);
    for (GLuint i = 0; job->memory && i < DRIVER_BINDINGS; i++) {
        glBindBufferBase(GL_UNIFORM_BUFFER, i,
                         bind_buffer(GL_UNIFORM_BUFFER, job->memory->words[0][i],
                                     sizeof job->memory->words[0][i]));
    }
    bind_target();
    draw(job);
    struct driver_image image;
    glReadPixels(0, 0, DRIVER_SIDE, DRIVER_SIDE, GL_RGBA, GL_FLOAT, image.pixels);
    ck_assert_uint_eq(glGetError(), GL_NO_ERROR);
    ck_assert(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT));
    ck_assert(eglDestroyContext(display, context));
    return image;
}
