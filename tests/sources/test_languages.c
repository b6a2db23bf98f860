/* GLSL, HLSL and assembly through the command, against the compilers' own programs. */
#include "common/sanitizer.h"
#include "tests/sources/support.h"
#include "tests/support/corpus.h"

#include <stdlib.h>

#define GLSLANG "glslangValidator -o expected.spv "
#define FRAGMENT \
    "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(0.25); }\n"
#define LOOSE                                                                   \
    "#version 330\nuniform sampler2D image;\nuniform vec4 tint;\nin vec2 uv;\n" \
    "out vec4 colour;\nvoid main() { colour = texture(image, uv) * tint; }\n"
#define HLSL                                                               \
    "Texture2D image : register(t0);\nSamplerState near : register(s0);\n" \
    "float4 shade(float2 uv : TEXCOORD0) : SV_Target\n{\n"                 \
    "    return image.Sample(near, uv) * 0.25;\n}\n"

START_TEST(glsl_follows_each_set_of_rules)
{
    put_text("a.vert", "#version 450\nvoid main() { gl_Position = vec4(1); }\n");
    assert_same_module("a.vert", GLSLANG "-V a.vert");
    assert_same_module("a.vert --set vulkan_version=1.2", GLSLANG "--target-env vulkan1.2 a.vert");
    assert_same_module("a.vert --entry start", GLSLANG "-V -e start --sep main a.vert");
    put_text("loose.frag", LOOSE);
    assert_same_module("loose.frag", GLSLANG "-V -R --amb --aml loose.frag");
    assert_same_module("a.vert --set source_rules=opengl", GLSLANG "-G --amb --aml a.vert");
    assert_refuses("loose.frag --set source_rules=vulkan --to msl", "loose.frag:2: ");
}

START_TEST(loose_uniforms_come_out_as_opengl_accepts_them)
{
    put_text("a.frag",
             "#version 330\nstruct Light { vec3 at; float power; };\nuniform Light lights[2];\n"
             "uniform sampler2D images[2];\nuniform vec4 tint;\nuniform Block { vec4 fog; };\n"
             "in vec2 uv;\nout vec4 colour;\n"
             "void main() { colour = texture(images[1], uv) * tint * lights[1].power + fog; }\n");
    static const char *const targets[] = {"glsl --set version=450", "essl --set version=310"};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        struct buffer output;
        ck_assert(shell(&output, "shadercache convert a.frag --set source_rules=opengl --to %s",
                        targets[i]) == 0);
        const char *text = (const char *)output.data;
        tool_assert_compiles("frag", text);
        ck_assert_msg(strstr(text, "vec4 tint;") &&
                          strstr(strstr(text, "binding = ") + 1, "binding = "),
                      "%s", text);
        buffer_free(&output);
    }
}

START_TEST(hlsl_compiles_as_glslang_does)
{
    put_text("a.ps.hlsl", HLSL);
    assert_same_module("a.ps.hlsl --entry shade", GLSLANG "-V -D -S frag -e shade a.ps.hlsl");
    assert_same_module("a.ps.hlsl --entry shade --set hlsl_srv_shift=8 --set hlsl_sampler_shift=16",
                       GLSLANG "-V -D -S frag -e shade --hlsl-iomap --stb 8 --ssb 16 a.ps.hlsl");
    assert_prints("a.ps.hlsl --entry shade --to msl", "image.sample(near, ");
    assert_refuses("a.ps.hlsl --to msl", "there is no function \"main\"");
}

START_TEST(assembly_assembles_as_spirv_as_does)
{
#define CASE SOURCE_DIR "/tests/cases/geom_two_entry_points.spvasm"
    assert_same_module("'" CASE "'", "spirv-as --target-env spv1.0 -o expected.spv '" CASE "'");
    ck_assert(shell(nullptr, "tr '\\n' '\\r' < '" CASE "' > cr.spvasm") == 0);
    assert_same_module("cr.spvasm", "true");
    put_text("bad.spvasm", "OpCapability Shader\nOpNothing\n");
    assert_refuses("bad.spvasm --to msl", "bad.spvasm: cannot assemble SPIR-V: line 2");
}

START_TEST(a_second_target_skips_the_front_end)
{
    put_text("a.frag", FRAGMENT);
    assert_served("a.frag --to msl", "converted");
    ck_assert_int_eq(statistic("conversions"), 2);
    assert_served("a.frag --to glsl", "converted");
    assert_served("a.frag --to spirv --validate structure", "memory");
    ck_assert_int_eq(statistic("conversions"), 3);
    /* A comment changes the source's key, but not the module's. */
    put_text("a.frag", FRAGMENT "// again\n");
    assert_served("a.frag --to msl", "converted");
    ck_assert_int_eq(statistic("conversions"), 4);
    ck_assert_int_eq(statistic("compilations"), 2);
    /* Each request counts once, whichever of its steps missed. */
    assert_served("a.frag --to msl", "memory");
    ck_assert_int_eq(statistic("misses"), 3);
    ck_assert_int_eq(statistic("hits"), 2);
    stop_daemon();
    assert_prints("a.frag --to glsl", "vec4(0.25)");
    ck_assert_int_eq(statistic("conversions") + statistic("misses"), 0);
    ck_assert_int_eq(statistic("hits"), 1);
}

START_TEST(what_a_target_lacks_is_named)
{
    put_text("a.vert", "#version 460\nlayout(binding = 0) uniform U { float scale; };\n"
                       "void main() { gl_PointSize = float(double(scale) * gl_BaseVertex); }\n");
    put_text("a.geom", "#version 450\nlayout(points) in;\nlayout(points, max_vertices = 1) out;\n"
                       "void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }\n");
    put_text("b.vert", "#version 450\nvoid main() { gl_PointSize = 1.0; }\n");
    assert_prints("a.vert --to msl --json", "doubles, which Metal lacks");
    assert_prints("b.vert --to essl --set version=450 --json", "ESSL has no version 450");
    ck_assert_int_eq(shell(nullptr, "shadercache convert b.vert --to glsl --json | grep -q note"),
                     1);
    assert_refuses("b.vert --to hlsl --set shader_model=50", "point_size_compat");
    assert_refuses("a.geom --to hlsl --set shader_model=50", "cannot express the geometry stage");
    ck_assert_int_eq(shell(nullptr, "shadercache reflect a.vert | grep -q base_vertex"), 0);
}

START_TEST(a_source_may_end_with_its_terminator)
{
    put_bytes("a.frag", span_of(FRAGMENT, sizeof FRAGMENT));
    assert_prints("a.frag --to glsl", "vec4(0.25)");
}

START_TEST(kinds_are_told_by_content_and_name)
{
    static const char *const names[] = {"x.frag", "X.FRAG", "x.frag.glsl", "x.fs.glsl",
                                        "x.Frag.txt.frag"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "%s --to msl", names[i]);
        put_text(names[i], FRAGMENT);
        assert_prints(arguments, "fragment main0_out");
    }
    assert_prints("- --stage fragment --to msl < x.frag", "fragment main0_out");
    assert_refuses("- --to msl < x.frag", "the stage is not known");
    put_text("x.glsl", FRAGMENT "#pragma shader_stage(fragment)\n");
    assert_prints("x.glsl --to msl", "fragment main0_out");
    assert_prints("x.frag --to spirv -o module.vert", "");
    assert_prints("module.vert --to msl", "fragment main0_out");
    put_text("x.txt", HLSL);
    assert_refuses("x.txt --to msl", "--from");
    assert_prints("x.txt --from hlsl --stage frag --entry shade --to msl", "image.sample");
}

START_TEST(a_folder_gives_its_shaders_but_not_their_headers)
{
    put_text("in/a.frag", FRAGMENT);
    put_text("in/deep/b.frag.glsl", FRAGMENT);
    put_text("in/common.glsl", "float half_of(float x) { return x / 2; }\n");
    put_text("in/Program.cs", "class Program {}\n");
    assert_prints("in --to msl -o out", "");
    struct buffer listing;
    shell(&listing, "find out -type f | sort");
    ck_assert_str_eq((const char *)listing.data, "out/a.frag.metal\nout/deep/b.frag.metal\n");
    buffer_free(&listing);
}

START_TEST(errors_name_the_file_the_line_and_the_cause)
{
    put_text("a.frag", "#version 450\n\nvoid main() { missing = 1; }\n");
    assert_refuses("a.frag --to msl", "shadercache: a.frag:3: 'missing' : undeclared identifier");
    assert_refuses("a.frag --to msl --json", "\"a.frag:3: 'missing'");
    put_text("a.frag", "// old\n#version 120\nvoid main() {}\n");
    assert_refuses("a.frag --to msl", "a.frag:2: this #version cannot be compiled to SPIR-V");
    put_text("a.frag", "void main() {}\n");
    assert_refuses("a.frag --to msl", "a.frag:1: GLSL must start with a #version line");
    put_text("a.frag", "#version 450\nvoid other() {}\n");
    assert_refuses("a.frag --to msl", "Missing entry point");
    put_bytes("a.frag", span_of("\xff\xfe#\0v\0", 6));
    assert_refuses("a.frag --to msl", "UTF-16");
    put_text("a.frag", FRAGMENT);
    assert_refuses("a.frag --to msl -D 1x", "it is not a name");
    assert_refuses("a.frag --to msl -D 'X=1\n#include <y>'", "has a line break");
    assert_prints("a.frag --to msl", "float4(0.25)");
}

/* One worker takes them all. Each shader resizes or redeclares a built-in that the next one uses.
 */
START_TEST(a_job_leaves_nothing_for_the_next)
{
    static const char *const bodies[] = {
        "void main() { gl_ClipDistance[5] = 1; }",
        "out gl_PerVertex { vec4 gl_Position; };\nvoid main() { gl_Position = vec4(0); }",
        "invariant gl_Position;\nvoid main() { gl_Position = vec4(1); }",
        "void main() { gl_ClipDistance[1] = gl_PointSize = 2; gl_Position = vec4(3); }"};
    setenv("SHADERCACHE_WORKERS", "1", 1);
    for (size_t i = 0; i < ARRAY_SIZE(bodies); i++) {
        struct buffer source = {};
        buffer_printf(&source, "#version 450\n%s\n", bodies[i]);
        put_bytes("a.vert", buffer_span(&source));
        assert_same_module("a.vert", GLSLANG "-V a.vert");
        buffer_printf(&source, "#if\n");
        put_bytes("a.vert", buffer_span(&source));
        assert_refuses("a.vert --to msl", "a.vert:");
        buffer_free(&source);
    }
    ck_assert_int_eq(statistic("worker_deaths"), 0);
#ifdef __linux__
    /* The tables are the worker's only read-only memory that no file backs. */
    if (!IS_SANITIZED)
        ck_assert(shell(nullptr,
                        "for worker in $(pgrep -P %d); do cat /proc/$worker/maps; done | grep -q ' "
                        "r--p 0* 00:00 0 *$'",
                        (int)statistic("pid")) == 0);
#endif
}

static void compare_with_tools(const char *path, struct span content)
{
    static const char *const targets[][2] = {
        {"msl --set msl_version=2.3", "--msl --msl-version 20300"},
        {"glsl --set version=450", "--version 450 --no-es"}};
    char name[32];
    snprintf(name, sizeof name, "shader%s", strrchr(path, '.'));
    put_bytes(name, content);
    char oracle[256];
    snprintf(oracle, sizeof oracle, GLSLANG "-V %s || " GLSLANG "-V -R --amb --aml %s", name, name);
    assert_same_module(name, oracle);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        struct buffer ours;
        struct buffer theirs;
        const int failed = shell(&ours,
                                 "shadercache convert %s --to %s --no-pass inherit-qualifiers "
                                 "--no-pass retain-geometry-outputs 2>/dev/null",
                                 name, targets[i][0]);
        /* SPIRV-Cross reports success for a geometry shader, but its text is not Metal. */
        const bool must_fail =
            shell(&theirs, "spirv-cross expected.spv %s 2>/dev/null", targets[i][1]) ||
            (i == 0 && strstr(name, ".geom"));
        ck_assert_msg(must_fail ? failed == 1
                                : !failed && strcmp((char *)ours.data, (char *)theirs.data) == 0,
                      "%s differs for %s", path, targets[i][0]);
        buffer_free(&ours);
        buffer_free(&theirs);
    }
}

START_TEST(the_corpus_converts_as_with_the_two_tools)
{
    visit_corpus_folder("glsl", 9, compare_with_tools);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("languages");
    TCase *group = suite_add_cache_group(suite, "languages");
    tcase_add_test(group, glsl_follows_each_set_of_rules);
    tcase_add_test(group, loose_uniforms_come_out_as_opengl_accepts_them);
    tcase_add_test(group, hlsl_compiles_as_glslang_does);
    tcase_add_test(group, assembly_assembles_as_spirv_as_does);
    tcase_add_test(group, a_second_target_skips_the_front_end);
    tcase_add_test(group, what_a_target_lacks_is_named);
    tcase_add_test(group, a_source_may_end_with_its_terminator);
    tcase_add_test(group, kinds_are_told_by_content_and_name);
    tcase_add_test(group, a_folder_gives_its_shaders_but_not_their_headers);
    tcase_add_test(group, errors_name_the_file_the_line_and_the_cause);
    tcase_add_test(group, a_job_leaves_nothing_for_the_next);
    tcase_add_test(group, the_corpus_converts_as_with_the_two_tools);
    return suite;
}
