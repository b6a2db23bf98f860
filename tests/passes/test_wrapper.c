/* What holds for all passes, and the two that are thin. */
#include "converters/spirv/grammar.h"
#include "converters/spirv/tools.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

#include <stdlib.h>

enum {
    DEFAULTS = SHC_PASS_INHERIT_QUALIFIERS | SHC_PASS_RETAIN_GEOMETRY_OUTPUTS,
    OUR_OWN = SHC_PASS_ALL & ~SHC_PASS_OPTIMIZE,
    FUTURE_OPCODE = 0xfff0
};

struct referee {
    enum pass_consent answer;
    int calls;
};

static enum pass_consent consult(void *context, struct error *error)
{
    struct referee *referee = context;
    referee->calls++;
    error_set(error, SHC_ERROR_INVALID, "refused");
    return referee->answer;
}

START_TEST(the_caller_is_asked_once_and_obeyed)
{
    struct buffer module = load_case("geom_partial_write.geom");
    struct referee referee = {(enum pass_consent)_i, 0};
    const struct pass_plan plan = {
        .passes = SHC_PASS_ALL, .before_rewrite = consult, .context = &referee};
    struct pass_output output;
    struct error error;
    const bool ok = passes_run(&plan, words_of(&module), module.size / 4, &output, &error);
    ck_assert_int_eq(referee.calls, 1);
    ck_assert(ok == (_i != PASS_FAIL) && (output.words != nullptr) == (_i == PASS_GO_ON));
    ck_assert(ok || strcmp(error.message, "refused") == 0);
    free(output.words);
    buffer_free(&module);
}
END_TEST

START_TEST(idle_default_passes_ask_nothing)
{
    struct buffer module = tool_compile(
        "geom", "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out;\n"
                "void main() { gl_Position = vec4(1); EmitVertex(); }");
    struct referee referee = {PASS_FAIL, 0};
    uint32_t changed;
    struct buffer result = run_plan(
        &(struct pass_plan){.passes = DEFAULTS, .before_rewrite = consult, .context = &referee},
        buffer_span(&module), &changed);
    ck_assert(!changed && !referee.calls);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

/* OpCopyLogical is only a stand-in that the assembler knows. */
START_TEST(unknown_instructions_and_what_they_name_survive)
{
    struct buffer module = assemble_compute(
        "OpName %a \"a\"", "",
        "%a = OpVariable %uint_p Function %b = OpVariable %uint_p Function\n"
        "%c = OpVariable %uint_p Function OpStore %a %one OpStore %b %one OpStore %c %one\n"
        "%new = OpCopyLogical %uint %c OpStore %a %new");
    uint32_t *unknown = find_opcode(&module, SpvOpCopyLogical);
    *unknown = 4U << SpvWordCountShift | FUTURE_OPCODE;
    struct pass_output output;
    struct error error;
    ck_assert(passes_run(&(struct pass_plan){.passes = SHC_PASS_ALL}, words_of(&module),
                         module.size / 4, &output, &error));
    ck_assert(output.changed & SHC_PASS_COMPACT_TEMPS && !(output.changed & SHC_PASS_OPTIMIZE));
    const struct buffer result = {.data = (uint8_t *)output.words, .size = output.count * 4};
    uint32_t *kept = find_opcode(&result, FUTURE_OPCODE);
    ck_assert_mem_eq(kept, unknown, 16);
    /* Only if %c is still a whole variable does a load in its place make sense. */
    *kept = 4U << SpvWordCountShift | SpvOpLoad;
    ck_assert_msg(spirv_validate(output.words, output.count, &error), "%s", error.message);
    ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassFunction), 2);
    free(output.words);
    buffer_free(&module);
}
END_TEST

static struct buffer compile_with_debug_info(void)
{
    struct buffer module;
    static const char source[] =
        "#version 450\n#extension GL_EXT_debug_printf : require\n"
        "layout(points) in; layout(points, max_vertices = 2) out;\n"
        "layout(location = 0) out float shade;\n"
        "void main() { float a = gl_PrimitiveIDIn; shade = a; float b = a * 2;\n"
        "  debugPrintfEXT(\"twice %f\", b); EmitVertex(); EmitVertex(); }";
    ck_assert(tool_run("glslangValidator -V -gVS --quiet --stdin -S geom -o /dev/stdout",
                       span_of(source, strlen(source)), &module));
    return module;
}

START_TEST(debug_information_survives_until_it_is_stripped)
{
    struct buffer module = compile_with_debug_info();
    struct buffer kept = run_plan(&(struct pass_plan){.passes = OUR_OWN & ~SHC_PASS_STRIP_DEBUG},
                                  buffer_span(&module), nullptr);
    ck_assert_uint_eq(count_text(buffer_span(&kept), "\"retained_shade\""), 1);
    ck_assert_uint_eq(count_text(buffer_span(&kept), "DebugDeclare"), 2);
    ck_assert_uint_eq(count_opcode(buffer_span(&kept), SpvOpExtInst),
                      count_opcode(buffer_span(&module), SpvOpExtInst));

    struct buffer stripped = run_changing(SHC_PASS_STRIP_DEBUG, buffer_span(&module));
    ck_assert_uint_eq(count_opcode(buffer_span(&stripped), SpvOpName), 0);
    ck_assert_uint_eq(count_text(buffer_span(&stripped), "DebugInfo"), 0);
    ck_assert_uint_eq(count_opcode(buffer_span(&stripped), SpvOpString), 1);
    ck_assert_uint_eq(count_text(buffer_span(&stripped), "twice %f"), 1);
    assert_left_alone(SHC_PASS_STRIP_DEBUG, buffer_span(&stripped));
    buffer_free(&module);
    buffer_free(&kept);
    buffer_free(&stripped);
}
END_TEST

START_TEST(decoration_groups_reach_their_targets)
{
    struct buffer module = assemble_compute(
        "OpName %pair \"pair\" OpDecorate %group RelaxedPrecision %group = OpDecorationGroup\n"
        "OpGroupDecorate %group %v OpGroupMemberDecorate %group %pair 1",
        "%pair = OpTypeStruct %float %float", "%v = OpVariable %float_p Function");
    struct buffer result = run_changing(SHC_PASS_STRIP_DEBUG, buffer_span(&module));
    ck_assert_uint_eq(count_text(buffer_span(&result), "RelaxedPrecision"), 2);
    ck_assert_uint_eq(find_opcode(&result, SpvOpDecorate)[1],
                      find_opcode(&result, SpvOpVariable)[2]);
    ck_assert_uint_eq(find_opcode(&result, SpvOpMemberDecorate)[2], 1);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

/* Nothing uses the constant that holds the size, so it looks dead. */
START_TEST(optimize_keeps_the_workgroup_size)
{
    struct buffer module = tool_compile(
        "comp",
        "#version 450\nlayout(local_size_x_id = 0) in;\n"
        "layout(binding = 0) buffer B { uint n; }; void main() { uint a = 1; atomicAdd(n, a); }");
    find_opcode(&module, SpvOpSource)[1] = 11;
    const struct pass_plan plan = {.passes = SHC_PASS_OPTIMIZE | (_i ? SHC_PASS_SPECIALIZE : 0),
                                   .spec_values = &(shc_spec_value){.id = 0, .bits = 24},
                                   .spec_value_count = (size_t)_i};
    struct buffer result = run_plan(&plan, buffer_span(&module), nullptr);
    ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassFunction), 0);
    spirv_hide_source_languages(words_of(&result), result.size / 4);
    struct buffer text = tool_convert(buffer_span(&result), "--vulkan-semantics");
    ck_assert_ptr_nonnull(
        strstr((const char *)text.data, _i ? "local_size_x = 24" : "local_size_x_id = 0"));
    buffer_free(&module);
    buffer_free(&result);
    buffer_free(&text);
}
END_TEST

START_TEST(optimize_spares_buffer_addresses_in_msl)
{
    struct buffer module =
        tool_compile("comp", "#version 450\n#extension GL_EXT_buffer_reference : require\n"
                             "layout(buffer_reference) buffer Counter { uint n; };\n"
                             "layout(push_constant) uniform P { Counter counter; };\n"
                             "void main() { Counter c = counter; atomicAdd(c.n, 1); }");
    uint32_t changed;
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = SHC_PASS_OPTIMIZE,
                                     .target = _i ? SHC_TARGET_MSL : SHC_TARGET_GLSL},
                 buffer_span(&module), &changed);
    ck_assert_int_eq(changed == 0, _i);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

START_TEST(deep_types_and_call_chains_do_not_overflow_the_stack)
{
    const int depth = 100000;
    struct buffer text = {};
    buffer_printf(&text,
                  "OpEntryPoint Geometry %%f%d \"main\" %%out\n"
                  "%%void = OpTypeVoid %%fn = OpTypeFunction %%void %%t0 = OpTypeFloat 32\n",
                  depth);
    for (int i = 1; i <= depth; i++)
        buffer_printf(&text, "%%t%d = OpTypeStruct %%t%d %%t%d\n", i, i - 1, i - 1);
    buffer_printf(&text,
                  "%%p = OpTypePointer Output %%t%d %%zero = OpConstantNull %%t%d\n"
                  "%%out = OpVariable %%p Output %%zero %%f0 = OpFunction %%void None %%fn\n"
                  "%%l0 = OpLabel OpEmitVertex OpEmitVertex OpReturn OpFunctionEnd\n",
                  depth, depth);
    for (int i = 1; i <= depth; i++)
        buffer_printf(&text,
                      "%%f%d = OpFunction %%void None %%fn %%l%d = OpLabel\n"
                      "%%r%d = OpFunctionCall %%void %%f%d OpReturn OpFunctionEnd\n",
                      i, i, i, i - 1);
    struct buffer module = assemble((const char *)text.data);
    struct pass_output output;
    struct error error;
    const struct pass_plan plan = {.passes =
                                       SHC_PASS_RETAIN_GEOMETRY_OUTPUTS | SHC_PASS_COMPACT_TEMPS};
    ck_assert_msg(passes_run(&plan, words_of(&module), module.size / 4, &output, &error), "%s",
                  error.message);
    ck_assert_uint_eq(output.changed, SHC_PASS_RETAIN_GEOMETRY_OUTPUTS);
    free(output.words);
    buffer_free(&text);
    buffer_free(&module);
}
END_TEST

static const char *const seeds[] = {"geom_emit_in_callee.geom",      "geom_two_entry_points.spvasm",
                                    "geom_whole_block_store.spvasm", "geom_partial_write.geom",
                                    "temps_disjoint.comp",           "spec_dead_branch.frag",
                                    "struct_shared_type.frag"};

/* Most changes put a small number in an operand, since those get past the structure check. */
static void damage(uint32_t *words, size_t count, uint64_t *seed)
{
    for (uint32_t left = 1 + random_below(seed, 4); left; left--) {
        uint32_t *word =
            &words[SPIRV_HEADER_WORDS + random_below(seed, (uint32_t)count - SPIRV_HEADER_WORDS)];
        if (random_below(seed, 16) == 0)
            *word ^= 1U << random_below(seed, 32);
        else if (*word >> SpvWordCountShift)
            *word = (*word & ~SpvOpCodeMask) | random_below(seed, 256);
        else
            *word = random_below(seed, words[SPIRV_BOUND_WORD]);
    }
}

START_TEST(damaged_modules_give_a_result_or_a_message)
{
    struct buffer module = load_case(seeds[_i]);
    uint32_t *words = malloc(module.size);
    ck_assert_ptr_nonnull(words);
    size_t rewritten = 0;
    for (uint64_t round = 0; round < (tests_are_long() ? 400000U : 8000U); round++) {
        uint64_t seed = round * 0x9e3779b97f4a7c15U;
        damage(memcpy(words, module.data, module.size), module.size / 4, &seed);
        const struct pass_plan plan = {.passes = OUR_OWN & (1 + random_below(&seed, OUR_OWN)),
                                       .target = (shc_target)random_below(&seed, 2)};
        struct pass_output output;
        struct error error;
        error.message[0] = 0;
        if (!passes_run(&plan, words, module.size / 4, &output, &error) && !error.message[0])
            ck_abort_msg("round %llu failed in silence", (unsigned long long)round);
        rewritten += output.changed != 0;
        free(output.words);
    }
    ck_assert_uint_gt(rewritten, 500);
    free(words);
    buffer_free(&module);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pass wrapper");
    TCase *group = suite_add_group(suite, "wrapper");
    tcase_add_loop_test(group, the_caller_is_asked_once_and_obeyed, PASS_GO_ON, PASS_FAIL + 1);
    tcase_add_test(group, idle_default_passes_ask_nothing);
    tcase_add_test(group, unknown_instructions_and_what_they_name_survive);
    tcase_add_test(group, debug_information_survives_until_it_is_stripped);
    tcase_add_test(group, decoration_groups_reach_their_targets);
    tcase_add_loop_test(group, optimize_keeps_the_workgroup_size, 0, 2);
    tcase_add_loop_test(group, optimize_spares_buffer_addresses_in_msl, 0, 2);
    tcase_add_test(group, deep_types_and_call_chains_do_not_overflow_the_stack);
    tcase_add_loop_test(group, damaged_modules_give_a_result_or_a_message, 0, ARRAY_SIZE(seeds));
    return suite;
}
