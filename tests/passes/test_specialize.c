#include "converters/spirv/grammar.h"
#include "tests/driver/generate.h"
#include "tests/passes/support.h"
#include "tests/support/corpus.h"
#include "tests/support/tools.h"

#include <stdlib.h>

#define VALUES(...) \
    (const shc_spec_value[]){__VA_ARGS__}, ARRAY_SIZE(((const shc_spec_value[]){__VA_ARGS__}))
#define BITS(id, bits) {id, SHC_SPEC_BITS, bits}

static struct pass_plan plan_for(shc_target target, const shc_spec_value *values, size_t count)
{
    return (struct pass_plan){.passes = SHC_PASS_SPECIALIZE,
                              .target = target,
                              .spec_values = values,
                              .spec_value_count = count};
}

static struct buffer specialize(const struct buffer *module, const shc_spec_value *values,
                                size_t count)
{
    const struct pass_plan plan = plan_for(SHC_TARGET_SPIRV, values, count);
    return run_plan(&plan, buffer_span(module), nullptr);
}

static bool mentions(const struct buffer *module, const char *text)
{
    return count_text(buffer_span(module), text) != 0;
}

static void assert_refused(const struct buffer *module, const shc_spec_value *values, size_t count,
                           const char *reason)
{
    const struct pass_plan plan = plan_for(SHC_TARGET_SPIRV, values, count);
    struct pass_output output;
    struct error error;
    ck_assert(
        !passes_run(&plan, (const uint32_t *)module->data, module->size / 4, &output, &error));
    ck_assert_int_eq(error.status, SHC_ERROR_INVALID);
    ck_assert_msg(strstr(error.message, "pass specialize") && strstr(error.message, reason), "%s",
                  error.message);
}

static const char vertex_source[] =
    "#version 450\nlayout(location = 0) out vec4 colour;\n"
    "void main() { colour = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0.25, 1);\n"
    "  gl_Position = vec4(colour.xy * 4 - 1, 0, 1); }";

START_TEST(dead_paths_go_with_their_functions_types_and_capabilities)
{
    const shc_spec_value mode = BITS(0, (uint64_t)_i);
    struct buffer vertex = tool_compile("vert", vertex_source);
    struct buffer before = load_case("spec_dead_branch.frag"),
                  after = specialize(&before, &mode, 1);
    ck_assert(!mentions(&after, "OpBranchConditional") && !mentions(&after, "Spec"));
    ck_assert_int_eq(mentions(&after, "Float64"), _i == 2);
    ck_assert_int_eq(mentions(&after, "OpTypeFloat 64"), _i == 2);
    ck_assert_int_eq(mentions(&after, "halve"), _i == 2);

    const struct driver_image expected =
        vulkan_draw(&(struct driver_job){.vertex = buffer_span(&vertex),
                                         .fragment = buffer_span(&before),
                                         .values = &mode,
                                         .value_count = 1});
    const struct driver_image actual = vulkan_draw(
        &(struct driver_job){.vertex = buffer_span(&vertex), .fragment = buffer_span(&after)});
    assert_same_image(&actual, &expected, 0);
    ck_assert_float_eq_tol(actual.pixels[0][0][2], ((float[]){0, 0.25F, 0.125F})[_i], 1e-6F);
    buffer_free(&vertex);
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

START_TEST(workgroup_size_and_array_length_follow_the_values)
{
    struct buffer before = load_case("spec_sizes.comp");
    struct buffer after = _i ? specialize(&before, VALUES(BITS(1, 3), BITS(0, 5)))
                             : specialize(&before, VALUES(BITS(0, 5)));
    ck_assert(mentions(&after, "LocalSize 5 1 1") && mentions(&after, "BuiltIn WorkgroupSize"));
    static struct driver_memory memory;
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&after), .memory = &memory});
    for (int i = 0; i < 6; i++)
        ck_assert_uint_eq(memory.words[0][0][i], i == 5 ? 0 : _i ? 21 : 36);
    assert_refused(&before, VALUES(BITS(0, 0)), "a side of the workgroup 0");
    assert_refused(&before, VALUES({1, SHC_SPEC_INTEGER, (uint64_t)-3}),
                   "the length of an array -5");
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

static struct driver_image draw_as(shc_target target, struct span vertex, struct span fragment,
                                   struct driver_memory *memory)
{
    if (target == SHC_TARGET_SPIRV)
        return vulkan_draw(
            &(struct driver_job){.vertex = vertex, .fragment = fragment, .memory = memory});
    const char *options =
        target == SHC_TARGET_ESSL ? "--es --version 320" : "--no-es --version 450";
    struct buffer texts[] = {tool_convert(vertex, options), tool_convert(fragment, options)};
    const struct driver_image image = opengl_draw(&(struct driver_job){
        .vertex = buffer_span(&texts[0]), .fragment = buffer_span(&texts[1]), .memory = memory});
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    return image;
}

START_TEST(a_member_after_a_resized_array_keeps_its_offset)
{
    const shc_target target =
        (shc_target[]){SHC_TARGET_SPIRV, SHC_TARGET_GLSL, SHC_TARGET_ESSL}[_i];
    struct buffer vertex = tool_compile("vert", vertex_source),
                  before = load_case("spec_block_array.frag");
    static struct driver_memory memory;
    for (size_t i = 0; i < 5; i++)
        memcpy(&memory.words[0][0][4 * i], &(float){(float)(1 << i)}, sizeof(float));
    for (uint32_t count = 1; count <= 4; count++) {
        const struct pass_plan plan = plan_for(target, VALUES(BITS(0, count)));
        struct buffer after = run_plan(&plan, buffer_span(&before), nullptr);
        const struct driver_image image =
            draw_as(target, buffer_span(&vertex), buffer_span(&after), &memory);
        ck_assert_float_eq(image.pixels[0][0][0], (float)(16 + (1 << count) - 1));
        buffer_free(&after);
    }
    assert_refused(&before, VALUES(BITS(0, 5)),
                   "array of 5 vectors of 4 32-bit floats more than the 64 bytes");
    buffer_free(&vertex);
    buffer_free(&before);
}
END_TEST

static shc_spec_value real(uint32_t id, double number)
{
    shc_spec_value value = {id, SHC_SPEC_REAL, 0};
    memcpy(&value.bits, &number, sizeof number);
    return value;
}

START_TEST(values_are_converted_to_the_constants_type)
{
    struct buffer before = tool_compile(
        "comp",
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "layout(constant_id = 0) const float f = 0; layout(constant_id = 1) const int16_t s = 0s;\n"
        "layout(constant_id = 2) const uint u = 0; layout(constant_id = 3) const bool b = false;\n"
        "layout(constant_id = 4) const double d = 0; layout(constant_id = 5) const float nan = 0;\n"
        "layout(binding = 0) buffer B { float of; int os; uint ou, ob; double od; float on; };\n"
        "void main() { of = f; os = s; ou = u; ob = b ? 8 : 9; od = d; on = -nan; }");
    struct buffer after = specialize(
        &before, VALUES({0, SHC_SPEC_INTEGER, 2}, {1, SHC_SPEC_INTEGER, (uint64_t)-2}, real(2, 4e9),
                        BITS(3, 256), real(4, 0.5), BITS(5, 0x7fc12345), BITS(77, 1)));
    static struct driver_memory memory;
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&after), .memory = &memory});
    const uint32_t expected[] = {0x40000000, 0xfffffffe, 4000000000, 8, 0, 0x3fe00000, 0xffc12345};
    ck_assert_mem_eq(memory.words[0][0], expected, sizeof expected);
    assert_refused(&before, VALUES(real(0, 1e39)), "constant 0 (32-bit float)");
    assert_refused(&before, VALUES({1, SHC_SPEC_INTEGER, 32768}),
                   "32768 does not fit specialization constant 1 (16-bit signed integer)");
    assert_refused(&before, VALUES({2, SHC_SPEC_INTEGER, UINT64_MAX}), "-1 does not fit");
    assert_refused(&before, VALUES(real(2, 1.5)), "1.5 does not fit");
    assert_refused(&before, VALUES({3, SHC_SPEC_INTEGER, 2}), "(boolean)");
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

/* Each body is main's, with A = 0 and E = true; the result must hold `kept` and lack `gone`. */
static const struct snippet {
    const char *body, *kept, *gone;
} snippets[] = {
    {"x = 5 / A;", "UDiv", "SpecId"},
    {"f = inverse(mat2(float(A)))[0][0];", "MatrixInverse", "OpConvertUToF"},
    {"f = f * float(A);", "OpFMul", "OpConvertUToF"},
    {"uint k = 1; if (E) k = 2; if (x > 3) { if (k == 1) x = 77; }", "OpUGreaterThan", "77"},
    {"uint k; if (x > 3) k = 7; x = k;", "%k = OpVariable", "Spec"},
    {"uint k = 3; while (x > 9) { x -= k; k = 1; } x += A;", "OpLoad %uint %k", "Spec"},
    {"while (!E) x++; do { x += 2; if (E) break; } while (x < 9);", "OpIAdd", "OpLoopMerge"},
    {"switch (A) { case 0: x++; case 1: x *= 3; break; default: x = 77; }", "OpIMul", "OpSwitch"},
    {"switch (A) { case 0: if (x > 3) break; x++; break; default: x = 77; }", "OpSwitch", "77"},
    {"if (!E) g = 1; h = float16_t(float(A));", "OpFConvert", "Private"},
};

START_TEST(folds_what_is_certain_and_no_more)
{
    struct buffer text = {};
    buffer_printf(
        &text,
        "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n"
        "layout(constant_id = 0) const uint A = 0; layout(constant_id = 1) const bool E = true;\n"
        "layout(binding = 0) buffer B { uint x; float f; float16_t h; }; int g;\n"
        "void main() { %s }",
        snippets[_i].body);
    struct buffer before = tool_compile("comp", (const char *)text.data),
                  after = specialize(&before, nullptr, 0);
    ck_assert(mentions(&before, snippets[_i].gone) && !mentions(&after, snippets[_i].gone));
    ck_assert(mentions(&after, snippets[_i].kept));
    buffer_free(&text);
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

START_TEST(integer_bits_do_not_become_a_denormal_literal)
{
    struct buffer before = tool_compile(
        "comp",
        "#version 450\nlayout(constant_id = 0) const uint A = 3;\n"
        "layout(binding = 0) buffer B { float f; }; void main() { f = uintBitsToFloat(A); }");
    const struct pass_plan plan = plan_for(_i ? SHC_TARGET_ESSL : SHC_TARGET_SPIRV, nullptr, 0);
    struct buffer after = run_plan(&plan, buffer_span(&before), nullptr);
    ck_assert_int_eq(mentions(&after, "OpBitcast"), _i);
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

START_TEST(a_function_that_now_only_discards_still_compiles)
{
    struct buffer before =
        tool_compile("frag", "#version 450\nlayout(constant_id = 0) const bool HIDDEN = true;\n"
                             "float shade() { if (HIDDEN) discard; return 1; }\n"
                             "void main() { if (gl_FragCoord.x > 1) gl_FragDepth = shade(); }");
    struct buffer after = run_changing(SHC_PASS_SPECIALIZE, buffer_span(&before));
    struct buffer text = tool_convert(buffer_span(&after), "");
    tool_assert_compiles("frag", (const char *)text.data);
    ck_assert(mentions(&after, "OpKill"));
    buffer_free(&before);
    buffer_free(&after);
    buffer_free(&text);
}
END_TEST

START_TEST(nothing_to_fold_is_no_change)
{
    struct buffer before = load_case("struct_shared_type.frag");
    assert_left_alone(SHC_PASS_SPECIALIZE, buffer_span(&before));
    buffer_free(&before);
}
END_TEST

START_TEST(debug_info_and_unknown_instructions_survive)
{
    struct buffer source = read_file(SOURCE_DIR "/tests/cases/spec_dead_branch.frag"), before;
    ck_assert(tool_run("glslangValidator -V -gV --quiet --stdin -S frag -o /dev/stdout",
                       buffer_span(&source), &before));
    struct buffer after = specialize(&before, nullptr, 0);
    ck_assert(mentions(&after, "DebugLine") && !mentions(&after, "OpFunctionCall"));
    buffer_free(&after);

    /* The call, in a dead branch, becomes an opcode from the future. */
    const uint32_t unknown = 0xfff0;
    uint32_t call[5] = {};
    for (uint32_t *at = (uint32_t *)before.data + 5; !call[0]; at += *at >> 16) {
        if (*at == (5U << 16 | SpvOpFunctionCall)) {
            *at = 5U << 16 | unknown;
            memcpy(call, at, sizeof call);
        }
    }
    struct pass_output output;
    struct error error;
    const struct pass_plan plan = plan_for(SHC_TARGET_SPIRV, nullptr, 0);
    ck_assert(passes_run(&plan, (const uint32_t *)before.data, before.size / 4, &output, &error) &&
              output.changed);
    ck_assert_ptr_nonnull(memmem(output.words, output.count * 4, call, sizeof call));
    for (size_t at = 5; at < output.count; at += output.words[at] >> 16)
        if (output.words[at] == (5U << 16 | unknown))
            output.words[at] = 5U << 16 | SpvOpFunctionCall;
    ck_assert(tool_run("spirv-val -", span_of(output.words, output.count * 4), nullptr));
    free(output.words);
    buffer_free(&source);
    buffer_free(&before);
}
END_TEST

/* Also as SPIRV-Cross understands the result, since that is what runs in the end. */
static void assert_same_behaviour(const struct buffer *before, const shc_spec_value *values,
                                  size_t count, uint64_t seed)
{
    struct buffer after = specialize(before, values, count);
    ck_assert(assert_same_buffers(buffer_span(before), buffer_span(&after), values, count, seed));
    struct buffer text = tool_convert(buffer_span(&after), "--vulkan-semantics");
    struct buffer again = tool_compile("comp", (const char *)text.data);
    assert_same_buffers(buffer_span(before), buffer_span(&again), values, count, seed);
    buffer_free(&after);
    buffer_free(&text);
    buffer_free(&again);
}

START_TEST(constructs_that_must_stay_lose_only_their_dead_side)
{
    struct buffer before = load_case("spec_kept_constructs.spvasm");
    for (uint64_t seed = 0; seed < 3; seed++)
        assert_same_behaviour(&before, VALUES(BITS(0, (uint64_t)_i)), seed * 1000);
    struct buffer after = specialize(&before, VALUES(BITS(0, (uint64_t)_i)));
    ck_assert_int_eq(mentions(&after, "OpIMul"), _i);
    ck_assert_int_ne(mentions(&after, "OpISub"), _i);
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

START_TEST(generated_programs_compute_the_same)
{
    const uint64_t seed = (uint64_t)_i;
    struct buffer text = generate_program(seed, 16),
                  module = tool_compile("comp", (const char *)text.data);
    if (seed % 2) { /* with phis in place of variables */
        struct buffer plain = module;
        ck_assert(tool_run("spirv-opt --merge-return --inline-entry-points-exhaustive "
                           "--ssa-rewrite --merge-blocks - -o -",
                           buffer_span(&plain), &module));
        buffer_free(&plain);
    }
    shc_spec_value values[GENERATED_VALUES];
    generate_values(seed, values);
    assert_same_behaviour(&module, values, GENERATED_VALUES, seed);
    buffer_free(&text);
    buffer_free(&module);
}
END_TEST

static size_t executed;

static void run_corpus_module(const char *path, struct span module)
{
    /* Gamescope's compositor takes a layer count, a mask of YCbCr layers, and float parameters. */
    const bool composes = strstr(path, "/gamescope/");
    if (composes && !tests_are_long()) /* lavapipe takes seconds to compile it */
        return;
    const shc_spec_value values[] = {BITS(0, 3), BITS(1, 2)};
    const struct pass_plan plan = plan_for(SHC_TARGET_SPIRV, values, composes ? 2 : 0);
    uint32_t changed;
    struct buffer after = run_plan(&plan, module, &changed);
    if (changed && vulkan_can_compare(module))
        executed += assert_same_buffers(module, buffer_span(&after), values, plan.spec_value_count,
                                        composes ? SEED_OF_FLOATS : 1);
    buffer_free(&after);
}

START_TEST(corpus_compute_shaders_compute_the_same)
{
    if (visit_corpus("*.comp.spv", 1, run_corpus_module))
        ck_assert_uint_gt(executed, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("specialize");
    TCase *group = suite_add_group(suite, "cases");
    tcase_add_loop_test(group, dead_paths_go_with_their_functions_types_and_capabilities, 0, 3);
    tcase_add_loop_test(group, workgroup_size_and_array_length_follow_the_values, 0, 2);
    tcase_add_loop_test(group, a_member_after_a_resized_array_keeps_its_offset, 0, 3);
    tcase_add_test(group, values_are_converted_to_the_constants_type);
    tcase_add_loop_test(group, folds_what_is_certain_and_no_more, 0, ARRAY_SIZE(snippets));
    tcase_add_loop_test(group, integer_bits_do_not_become_a_denormal_literal, 0, 2);
    tcase_add_test(group, a_function_that_now_only_discards_still_compiles);
    tcase_add_test(group, nothing_to_fold_is_no_change);
    tcase_add_test(group, debug_info_and_unknown_instructions_survive);
    tcase_add_loop_test(group, constructs_that_must_stay_lose_only_their_dead_side, 0, 2);
    tcase_add_loop_test(suite_add_group(suite, "generated"), generated_programs_compute_the_same, 0,
                        tests_are_long() ? 200 : 8);
    tcase_add_test(suite_add_group(suite, "corpus"), corpus_compute_shaders_compute_the_same);
    return suite;
}
