/* GLSL and HLSL: prepares glslang's job, and turns its log into our message. */
#include "common/directive.h"
#include "common/request/fields.h"
#include "converters/frontends/frontends.h"
#include "converters/frontends/glslang.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static bool read_version(struct glslang_job *job, struct error *error)
{
    static const char *const versions[] = {"140", "150", "330", "400", "410", "420",
                                           "430", "440", "450", "460", "310", "320"};
    static const char *const profiles[] = {
        [PROFILE_CORE] = "core", [PROFILE_COMPATIBILITY] = "compatibility", [PROFILE_ES] = "es"};
    struct span text = job->text;
    struct span operands;
    if (!directive_find(&text, "version", &operands))
        return error_set(error, SHC_ERROR_CONVERSION,
                         SHC_SOURCE_NAME ":1: GLSL must start with a #version line");
    for (size_t i = 0; i < ARRAY_SIZE(versions) && !job->version; i++)
        if (directive_take(&operands, versions[i]))
            job->version = (uint32_t)strtoul(versions[i], nullptr, 10);
    for (enum glsl_profile i = PROFILE_CORE; i <= PROFILE_ES && !job->profile; i++)
        if (directive_take(&operands, profiles[i]))
            job->profile = i;
    if (job->version)
        return true;
    size_t line = 1;
    for (const uint8_t *at = job->text.data; at < operands.data; at++)
        line += *at == '\n';
    return error_set(error, SHC_ERROR_CONVERSION,
                     SHC_SOURCE_NAME ":%zu: this #version cannot be compiled to SPIR-V: it must be "
                                     "140 to 460, 310 es or 320 es",
                     line);
}

static bool write_preamble(const struct glslang_job *job, struct buffer *preamble,
                           struct error *error)
{
    const shc_request *request = job->request;
    struct span text = job->text;
    struct span operands;
    const bool enables_includes =
        request->language == SHC_LANGUAGE_GLSL && directive_find(&text, "include", &operands);
    buffer_printf(preamble, "%s",
                  enables_includes ? "#extension GL_GOOGLE_include_directive : enable\n" : "");
    for (size_t i = 0; i < request->define_count; i++) {
        const shc_define *define = &request->defines[i];
        if (!isalpha((unsigned char)*define->name) && *define->name != '_')
            return error_set(error, SHC_ERROR_INVALID, "cannot define \"%s\": it is not a name",
                             define->name);
        if (strpbrk(define->name, "\r\n") || strpbrk(define->value, "\r\n"))
            return error_set(error, SHC_ERROR_INVALID, "the definition of %s has a line break",
                             define->name);
        /* The blank keeps a final backslash from joining the next line. */
        buffer_printf(preamble, "#undef %.*s\n#define %s %s \n", (int)strcspn(define->name, "("),
                      define->name, define->name, define->value);
    }
    return !preamble->failed || error_out_of_memory(error);
}

/* Joins the lines that say what is wrong, without their labels. */
static bool explain(char *log, struct error *error)
{
    struct buffer text = {};
    char *rest = nullptr;
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(nullptr, "\n", &rest)) {
        if (strncasecmp(line, "warning", strlen("warning")) == 0 ||
            strstr(line, "compilation terminated") || strstr(line, "No code generated") ||
            strstr(line, "HLSL parsing failed"))
            continue;
        if (starts_with(line, "ERROR: "))
            line += strlen("ERROR: ");
        struct span said = span_of(line, strlen(line));
        while (said.size && said.data[said.size - 1] == ' ')
            said.size--;
        buffer_printf(&text, "%s%.*s", text.size ? "\n" : "", (int)said.size, said.data);
    }
    error_set(error, SHC_ERROR_CONVERSION, "%s",
              text.size ? (const char *)text.data : "glslang cannot compile the source");
    buffer_free(&text);
    return false;
}

static bool read_options(struct glslang_job *job, struct error *error)
{
    const uint32_t vulkan = request_option(job->request, SHC_OPTION_VULKAN_VERSION);
    job->vulkan_minor = (vulkan - 10000) / 100;
    job->rules = request_option(job->request, SHC_OPTION_SOURCE_RULES);
    if (job->vulkan_minor > 3)
        return error_set(error, SHC_ERROR_UNSUPPORTED, "vulkan_version must be 1.0 to 1.3");
    if (job->request->language == SHC_LANGUAGE_GLSL)
        return read_version(job, error);
    job->shifts =
        (struct register_shifts){request_option(job->request, SHC_OPTION_HLSL_CBV_SHIFT),
                                 request_option(job->request, SHC_OPTION_HLSL_SRV_SHIFT),
                                 request_option(job->request, SHC_OPTION_HLSL_UAV_SHIFT),
                                 request_option(job->request, SHC_OPTION_HLSL_SAMPLER_SHIFT)};
    return job->rules != SHC_RULES_OPENGL ||
           error_set(error, SHC_ERROR_UNSUPPORTED, "HLSL cannot be compiled by OpenGL's rules");
}

/* The relaxed rules take all that Vulkan's do, but declare inputs that the shader never names. */
static bool run_by_rules(struct glslang_job *job, struct buffer *module, struct buffer *log)
{
    if (job->rules == SHC_RULES_AUTO) {
        job->rules = SHC_RULES_VULKAN;
        if (job->request->language == SHC_LANGUAGE_GLSL && glslang_run(job, module, log))
            return true;
        job->rules = SHC_RULES_RELAXED;
        log->size = 0;
    }
    return glslang_run(job, module, log);
}

bool source_compile(const shc_request *request, struct span input, struct buffer *module,
                    struct error *error)
{
    struct glslang_job job = {.request = request, .text = input};
    struct buffer preamble = {};
    struct buffer log = {};
    bool compiled = read_options(&job, error) && write_preamble(&job, &preamble, error);
    job.preamble = (const char *)preamble.data;
    if (compiled && !run_by_rules(&job, module, &log))
        compiled = log.failed ? error_out_of_memory(error) : explain((char *)log.data, error);
    buffer_free(&preamble);
    buffer_free(&log);
    return compiled && (!module->failed || error_out_of_memory(error)) &&
           (job.rules != SHC_RULES_OPENGL || unbind_loose_uniforms(module, error));
}
