/* Inputs that are not SPIR-V: hits against a SPIR-V hit of the same size, and misses against each
 * compiler in process. */
#include "bench/direct.h"
#include "bench/suites.h"
#include "common/hash.h"
#include "converters/spirv/tools.h"
#include "tests/sources/dxbc_sample.h"

#include <stdlib.h>

#define SHADERS 16
#define HIT_ROUNDS 500
#define MISSES 40
#define INCLUDES 3

/* Appends functions, and then a comment, up to exactly `size` bytes. */
static struct buffer write_source(shc_language language, size_t number, size_t size)
{
    const bool is_hlsl = language == SHC_LANGUAGE_HLSL;
    const char *type = is_hlsl ? "float4" : "vec4";
    struct buffer source = {};
    struct buffer calls = {};
    buffer_printf(&source, "%s",
                  is_hlsl ? "cbuffer U : register(b0) { float4 tints[16]; };\n"
                          : "#version 450\nlayout(binding = 0) uniform U { vec4 tints[16]; };\n"
                            "layout(location = 0) out vec4 colour;\n");
    for (size_t i = 0; i == 0 || source.size + calls.size + 300 < size; i++) {
        buffer_printf(&source,
                      "%s step%zu(%s c) { %s t = sin(c * %zu.%zu);\n"
                      "  for (int i = 0; i < 4; i++) t += c.w * tints[i + %zu];\n"
                      "  return t.x > c.z ? t : c; }\n",
                      type, i, type, type, number, i, i % 12);
        buffer_printf(&calls, "c = step%zu(c);\n", i);
    }
    buffer_printf(&source, "%s { %s c = tints[0];\n%s%s c; }\n",
                  is_hlsl ? "float4 main() : SV_Target" : "void main()", type, calls.data,
                  is_hlsl ? "return" : "colour =");
    buffer_printf(&source, "//%*s", (int)(MAX(size, source.size + 2) - source.size - 2), "");
    buffer_free(&calls);
    return source;
}

static const struct kind {
    const char *name;
    const char *compiler;
    void *(*direct)(const shc_request *request, size_t *size);
} kinds[] = {
    [SHC_LANGUAGE_GLSL] = {"GLSL", "glslang in process", direct_glslang},
    [SHC_LANGUAGE_HLSL] = {"HLSL", "glslang in process", direct_glslang},
    [SHC_LANGUAGE_DXBC] = {"DXBC", "vkd3d in process", direct_vkd3d},
    [SHC_LANGUAGE_SPIRV_ASSEMBLY] = {"Assembly", "SPIRV-Tools in process", direct_assembler},
};

static struct buffer compile_directly(const shc_request *request)
{
    struct buffer module = {};
    module.data = kinds[request->language].direct(request, &module.size);
    REQUIRE(module.data);
    return module;
}

static struct buffer write_assembly(size_t number, size_t size)
{
    /* About how much longer the assembly is than its source. */
    struct buffer source = write_source(SHC_LANGUAGE_GLSL, number, size / 12);
    struct buffer module =
        compile_directly(&(shc_request){.code = source.data, .language = SHC_LANGUAGE_GLSL});
    struct error error;
    source.size = 0;
    REQUIRE(spirv_disassemble((const uint32_t *)module.data, module.size / sizeof(uint32_t),
                              &source, &error));
    buffer_free(&module);
    return source;
}

/* Gives `request` a new input, whose memory lasts. */
static shc_request with_input(shc_request request, shc_language language, size_t number,
                              size_t size)
{
    const struct buffer input = language == SHC_LANGUAGE_DXBC ? dxbc_sample((uint32_t)number, size)
                                : language == SHC_LANGUAGE_SPIRV_ASSEMBLY
                                    ? write_assembly(number, size)
                                    : write_source(language, number, size);
    request.language = language;
    request.stage = SHC_STAGE_FRAGMENT;
    request.code = input.data;
    request.size = input.size;
    return request;
}

/* Moves the text, but for its first line, into files that the source includes in turn. */
static shc_request with_includes(shc_request request)
{
    static const char source[] = "#version 450\n#include \"a\"\n#include \"b\"\n#include \"c\"\n";
    static const char *const names[INCLUDES] = {"a", "b", "c"};
    shc_include *includes = calloc(INCLUDES, sizeof *includes);
    REQUIRE(includes);
    const char *whole = request.code;
    const char *start = strchr(whole, '\n');
    for (size_t i = 0; i < INCLUDES; i++) {
        const char *end = strstr(whole + request.size * (i + 1) / INCLUDES, "}\n");
        end = end ? end + 2 : whole + request.size;
        includes[i] = (shc_include){.name = names[i], .text = start, .size = (size_t)(end - start)};
        start = end;
    }
    request.code = source;
    request.size = strlen(source);
    request.includes = includes;
    request.include_count = INCLUDES;
    return request;
}

/* The text that the front end and then SPIRV-Cross give. */
static struct shader expecting(shc_request request)
{
    struct buffer module = compile_directly(&request);
    shc_request second = request;
    second.code = module.data;
    second.size = module.size;
    const char *expected = direct_msl(&second);
    REQUIRE(expected);
    buffer_free(&module);
    return (struct shader){kinds[request.language].name, request, nullptr,
                           span_of(expected, strlen(expected))};
}

static double time_hit(shc_client *client, const struct shader *shader)
{
    const shc_request *request = &shader->request;
    /* The input is read just before, as by a program that has loaded it. */
    REQUIRE(hash_bytes(request->code, request->size).low);
    for (size_t i = 0; i < request->include_count; i++)
        REQUIRE(hash_bytes(request->includes[i].text, request->includes[i].size).low);
    shc_result result;
    const double start = now_us();
    REQUIRE(shc_convert(client, request, &result) == SHC_OK && result.served == SHC_SERVED_MEMORY &&
            result.size == shader->expected.size);
    shc_result_release(&result);
    return now_us() - start;
}

static void measure_hits(shc_client *client, size_t size, size_t count)
{
    static const char *const names[] = {"SPIR-V", "GLSL", "GLSL in three includes", "DXBC"};
    const struct workload modules = workload_generate("modules", size, count);
    struct shader shaders[ARRAY_SIZE(names)][SHADERS];
    struct samples times[ARRAY_SIZE(names)] = {};
    for (size_t i = 0; i < count; i++) {
        const shc_request *base = &modules.shaders[i].request;
        shaders[0][i] = modules.shaders[i];
        shaders[1][i] = shaders[2][i] =
            expecting(with_input(*base, SHC_LANGUAGE_GLSL, i, base->size));
        shaders[2][i].request = with_includes(shaders[1][i].request);
        shaders[3][i] = expecting(with_input(*base, SHC_LANGUAGE_DXBC, i, base->size));
        for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++)
            convert_checked(client, &shaders[kind][i]);
    }
    for (size_t round = 0; round < HIT_ROUNDS; round++)
        for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++)
            for (size_t i = 0; i < count; i++)
                samples_add(&times[kind], time_hit(client, &shaders[kind][i]));
    for (size_t kind = 1; kind < ARRAY_SIZE(names); kind++)
        report((struct comparison){
            text("A hit for MSL from %s, %zu bytes", names[kind], modules.shaders[0].request.size),
            samples_median(&times[kind]), "from SPIR-V of that size", samples_median(&times[0]),
            1.5, UNIT_US});
}

static void measure_misses(shc_client *client, shc_language language, size_t size)
{
    const struct kind *kind = &kinds[language];
    struct samples ours = {};
    struct samples direct = {};
    size_t input_size = 0;
    for (size_t i = 0; i < MISSES; i++) {
        const shc_request request =
            with_input((shc_request){.target = SHC_TARGET_SPIRV}, language, size + i, size);
        input_size = request.size;
        const double start = now_us();
        struct buffer module = compile_directly(&request);
        const double middle = now_us();
        shc_result result;
        REQUIRE(shc_convert(client, &request, &result) == SHC_OK &&
                result.served == SHC_SERVED_CONVERTED);
        samples_add(&ours, now_us() - middle);
        samples_add(&direct, middle - start);
        REQUIRE(result.size == module.size && memcmp(result.code, module.data, module.size) == 0);
        shc_result_release(&result);
        buffer_free(&module);
    }
    report((struct comparison){text("A miss for SPIR-V from %s, %zu bytes", kind->name, input_size),
                               samples_median(&ours), kind->compiler, samples_median(&direct), 0,
                               UNIT_US});
}

static void measure_processes(void)
{
    struct buffer source = write_source(SHC_LANGUAGE_GLSL, 0, 4 * KIB);
    save_file("shader.frag", buffer_span(&source));
    buffer_free(&source);
    const char *const *convert = ARGUMENTS(CLI, "convert", "shader.frag", "--to", "spirv");
    struct samples cold = {};
    struct samples warm = {};
    struct samples direct = {};
    for (size_t round = 0; round < 9; round++) {
        rig_new_cache();
        samples_add(&cold, time_program(convert, nullptr));
        samples_add(&warm, time_program(convert, nullptr));
        samples_add(&direct,
                    time_program(ARGUMENTS("glslangValidator", "-V", "shader.frag"), nullptr));
    }
    report((struct comparison){"The command on GLSL, with no daemon yet", samples_median(&cold),
                               "glslangValidator", samples_median(&direct), 0, UNIT_US});
    report((struct comparison){"The command on GLSL, a hit", samples_median(&warm),
                               "glslangValidator", samples_median(&direct), 0, UNIT_US});
}

void bench_sources(const struct workload *)
{
    report_heading("GLSL, HLSL, DXBC and assembly: generated shaders");
    rig_new_cache();
    shc_client *client = rig_client("game");
    measure_hits(client, 0, SHADERS);
    measure_hits(client, 20 * KIB, SHADERS);
    measure_hits(client, 200 * KIB, 2);
    for (shc_language language = SHC_LANGUAGE_GLSL; language < ARRAY_SIZE(kinds); language++) {
        measure_misses(client, language, KIB);
        measure_misses(client, language, 10 * KIB);
    }
    shc_client_destroy(&client);
    measure_processes();
}
