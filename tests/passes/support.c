#include "tests/passes/support.h"

#include "converters/spirv/grammar.h"
#include "converters/spirv/tools.h"
#include "tests/support/tools.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

uint32_t *find_opcode(const struct buffer *module, uint32_t opcode)
{
    SPIRV_FOR_RAW (at, words_of(module), module->size / 4)
        if (spirv_raw_opcode(at) == opcode)
            return words_of(module) + (at - words_of(module));
    ck_abort_msg("no %s", spirv_opcode_name(opcode));
    abort();
}

struct buffer load_case(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_DIR "/tests/cases/%s", name);
    return tool_compile_file(path);
}

struct buffer assemble(const char *text)
{
    struct buffer module = {};
    struct error error;
    ck_assert_msg(spirv_assemble(span_of(text, strlen(text)), &module, &error), "%s",
                  error.message);
    return module;
}

struct buffer assemble_compute(const char *annotations, const char *globals, const char *code)
{
    char text[4096];
    snprintf(text, sizeof text,
             "OpCapability Shader OpMemoryModel Logical GLSL450\n"
             "OpEntryPoint GLCompute %%main \"main\" OpExecutionMode %%main LocalSize 1 1 1\n%s\n"
             "%%void = OpTypeVoid %%fn = OpTypeFunction %%void %%bool = OpTypeBool\n"
             "%%uint = OpTypeInt 32 0 %%float = OpTypeFloat 32 %%vec2 = OpTypeVector %%float 2\n"
             "%%one = OpConstant %%uint 1 %%half = OpConstant %%float 0.5\n"
             "%%uint_p = OpTypePointer Function %%uint %%float_p = OpTypePointer Function %%float\n"
             "%%vec2_p = OpTypePointer Function %%vec2\n%s\n"
             "%%main = OpFunction %%void None %%fn %%start = OpLabel\n%s\nOpReturn OpFunctionEnd\n",
             annotations, globals, code);
    return assemble(text);
}

struct buffer run_plan(const struct pass_plan *plan, struct span module, uint32_t *changed)
{
    struct pass_output output;
    struct error error;
    ck_assert_msg(passes_run(plan, (const uint32_t *)module.data, module.size / 4, &output, &error),
                  "%s", error.message);
    ck_assert(!output.changed == !output.words);
    if (output.words) {
        ck_assert_msg(spirv_validate(output.words, output.count, &error), "after passes %#x: %s",
                      output.changed, error.message);
        module = span_of(output.words, output.count * 4);
    }
    struct buffer result = {};
    buffer_append(&result, module.data, module.size);
    ck_assert(!result.failed);
    free(output.words);
    if (changed)
        *changed = output.changed;
    return result;
}

static struct buffer run_expecting(uint32_t passes, struct span module, uint32_t expected)
{
    uint32_t changed;
    const struct buffer result = run_plan(
        &(struct pass_plan){.passes = passes, .target = SHC_TARGET_GLSL}, module, &changed);
    ck_assert_uint_eq(changed, expected);
    return result;
}

struct buffer run_changing(uint32_t passes, struct span module)
{
    return run_expecting(passes, module, passes);
}

void assert_left_alone(uint32_t passes, struct span module)
{
    struct buffer result = run_expecting(passes, module, 0);
    buffer_free(&result);
}

size_t count_opcode(struct span module, uint32_t opcode)
{
    size_t count = 0;
    SPIRV_FOR_RAW (at, (const uint32_t *)module.data, module.size / 4)
        count += spirv_raw_opcode(at) == opcode;
    return count;
}

size_t count_variables(struct span module, uint32_t storage_class)
{
    size_t count = 0;
    SPIRV_FOR_RAW (at, (const uint32_t *)module.data, module.size / 4)
        count += spirv_raw_opcode(at) == SpvOpVariable && at[3] == storage_class;
    return count;
}

size_t count_text(struct span module, const char *text)
{
    struct buffer listing = {};
    struct error error;
    ck_assert_msg(
        spirv_disassemble((const uint32_t *)module.data, module.size / 4, &listing, &error), "%s",
        error.message);
    size_t count = 0;
    for (const char *at = (const char *)listing.data; (at = strstr(at, text)); at++)
        count++;
    buffer_free(&listing);
    return count;
}
