/* compact-temps, strip-debug and optimize leave what a compute shader writes as it was. */
#include "converters/spirv/grammar.h"
#include "tests/driver/generate.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

static const uint32_t selections[] = {SHC_PASS_COMPACT_TEMPS, SHC_PASS_STRIP_DEBUG,
                                      SHC_PASS_OPTIMIZE, SHC_PASS_ALL};

/* Says whether the passes changed a module that writes something. */
static bool compare(uint32_t passes, struct span module, uint64_t seed)
{
    uint32_t changed;
    struct buffer result = run_plan(
        &(struct pass_plan){.passes = passes, .target = SHC_TARGET_SPIRV}, module, &changed);
    const bool compared =
        changed && assert_same_buffers(module, buffer_span(&result), nullptr, 0, seed);
    buffer_free(&result);
    return compared;
}

static void assert_writes(struct span module, const uint32_t *expected, size_t count)
{
    static struct driver_memory memory;
    memset(&memory, 0, sizeof memory);
    vulkan_dispatch(&(struct driver_job){.compute = module, .memory = &memory});
    for (size_t i = 0; i < count; i++)
        ck_assert_uint_eq(memory.words[0][0][i], expected[i]);
}

START_TEST(the_disjoint_case_gives_its_stated_result)
{
    struct buffer module = load_case("temps_disjoint.comp");
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = selections[_i]}, buffer_span(&module), nullptr);
    assert_writes(buffer_span(&result), (const uint32_t[]){28, 56, 84, 12}, 4);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

/* Only an otherwise unused constant states the width. */
START_TEST(the_workgroup_size_survives)
{
    struct buffer module = load_case("spec_sizes.comp");
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = selections[_i] & ~(uint32_t)SHC_PASS_SPECIALIZE},
                 buffer_span(&module), nullptr);
    ck_assert_uint_eq(count_text(buffer_span(&result), "BuiltIn WorkgroupSize"), 1);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

/* Each would go wrong if one rule of liveness were missing. */
static const char *const traps[] = {
    /* Read at the top of a loop, written at its bottom, and not before it. */
    "void main() { uint a; for (uint i = 0; i < 4; i++) { uint b = v[i]; v[i] = b + 1;\n"
    "  if (i > 0) v[i + 4] = a; a = v[i] * 3; uint c = v[9] + i; v[9] = c * c; } }",
    /* A partial write keeps the other components alive. */
    "void main() { uvec3 a = uvec3(v[0], v[1], v[2]); uvec3 b = uvec3(v[3]); v[4] = b.y;\n"
    "  a.y = 7; uvec3 c = uvec3(v[5]); v[6] = c.z; v[7] = a.x + a.y * 5 + a.z * 9; }",
    /* A write at a run-time index overwrites nothing for sure. */
    "void main() { uint a[2] = uint[](v[0], v[1]); for (uint i = 0; i < 3; i++) {\n"
    "  a[v[i] & 1] = i; v[i + 4] = a[0] + a[1] * 16;\n"
    "  uint b[2] = uint[](v[i], 99); v[i + 8] = b[i & 1]; }\n"
    "  uint c[2] = uint[](v[4], v[5]); v[12] = c[v[0] & 1]; }",
    /* A Private variable carries its value from one call to the next. */
    "uint kept, first, second;\n"
    "void f(uint i) { first = v[i]; v[i] = first * first; if (i > 0) v[i + 4] = kept;\n"
    "  kept = v[i] + 1; second = v[8]; v[8] = second * second + i; }\n"
    "void main() { f(0); f(1); f(2); }",
    /* Arguments of one call do not alias, and a callee may leave one unwritten. */
    "void f(inout uint a, inout uint b) { a += 1; if (v[9] > 99) b = a; }\n"
    "void main() { uint a = v[0], b = v[1]; f(a, b); f(b, a); v[2] = a; v[3] = b; }",
    /* Members of structs and columns of matrices have lives of their own. */
    "struct S { mat2 m; uint n; };\n"
    "void main() { S a; a.n = v[0]; S b = S(mat2(v[1]), v[2]); v[3] = b.n + uint(b.m[1].y);\n"
    "  a.m[1] = vec2(v[4]); v[5] = a.n + uint(a.m[1].x); S c = S(mat2(1), v[6]); v[7] = c.n; }",
    /* The image read is printed after the argument of the call has been stored. */
    "layout(binding = 1, r32ui) readonly uniform uimage2D image;\n"
    "uint f(ivec2 p) { return p.x * 16; }\n"
    "void main() { for (int i = 0; i < 4; i++) { ivec2 at = ivec2(i, 1);\n"
    "  v[i] = imageLoad(image, at).x + f(ivec2(5, i)); } ivec2 z = ivec2(v[0]); v[9] = z.y; }",
    /* An argument dies just before a counter starts, which a `for` would then declare. */
    "void f(uint p) { p += 5; v[9] = p; }\n"
    "void g() { f(3); for (uint i = 1; i < 3; i++) v[i]++; }\n"
    "void main() { g(); uint a = v[4]; v[5] = a; uint b = v[6]; v[7] = b; }",
    /* Invocations contend for tickets in a compare-and-swap loop, and each marks its own. */
    "layout(local_size_x = 32) in; void main() { uint found = 0, expected;\n"
    "  do { expected = found; found = atomicCompSwap(v[0], found, found + 1); }\n"
    "  while (found != expected); atomicAdd(v[1 + expected], 1); }",
    /* The out-parameters of modf and frexp, and booleans. */
    "void main() { vec2 whole; vec2 part = modf(vec2(v[0], v[1]) / 4, whole); int power;\n"
    "  float rest = frexp(float(v[2] + 1), power); bool p = v[3] > 7, q = v[4] > 7;\n"
    "  v[5] = uint(whole.y + part.x * 64 + rest * 1024) + power; v[6] = uint(p) * 2 + uint(q); }",
};

static struct buffer compile(const char *code)
{
    struct buffer text = {};
    buffer_printf(&text, "#version 450\nlayout(binding = 0, std430) buffer B { uint v[]; };\n%s",
                  code);
    const struct buffer module = tool_compile("comp", (const char *)text.data);
    buffer_free(&text);
    return module;
}

static struct buffer through_glsl(const struct buffer *module, const char *options)
{
    struct buffer glsl = tool_convert(buffer_span(module), options);
    const struct buffer again = tool_compile("comp", (const char *)glsl.data);
    buffer_free(&glsl);
    return again;
}

/* SPIRV-Cross moves loads to where they are used, so the text is checked too. Frees the module,
 * and says whether there was anything to compact. */
static bool compare_compacted(struct buffer module, uint64_t seed)
{
    uint32_t changed;
    struct buffer compacted = run_plan(&(struct pass_plan){.passes = SHC_PASS_COMPACT_TEMPS},
                                       buffer_span(&module), &changed);
    struct buffer again = through_glsl(&compacted, "--vulkan-semantics");
    ck_assert(assert_same_buffers(buffer_span(&module), buffer_span(&compacted), nullptr, 0, seed));
    ck_assert(assert_same_buffers(buffer_span(&module), buffer_span(&again), nullptr, 0, seed));
    buffer_free(&module);
    buffer_free(&compacted);
    buffer_free(&again);
    return changed;
}

START_TEST(traps_are_avoided)
{
    ck_assert(compare_compacted(compile(traps[_i]), (uint64_t)_i));
}
END_TEST

START_TEST(variables_that_the_converter_zeroes_stay_zero)
{
    struct buffer module =
        compile("void main() { uint a = v[4] + 5; v[0] = a; uint b; if (v[5] > 0) b = 7;\n"
                "  v[1] = b + 1; uint c; c += 2; v[2] = c; uint d = v[4] + 3; v[3] = d; }");
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = selections[_i], .zeroes_variables = true},
                 buffer_span(&module), nullptr);
    struct buffer again =
        through_glsl(&result, "--vulkan-semantics --force-zero-initialized-variables");
    assert_writes(buffer_span(&again), (const uint32_t[]){5, 1, 2, 3}, 4);
    buffer_free(&module);
    buffer_free(&result);
    buffer_free(&again);
}
END_TEST

START_TEST(generated_programs_agree)
{
    const uint64_t rounds =
        (selections[_i] == SHC_PASS_COMPACT_TEMPS ? 12U : 2U) * (tests_are_long() ? 8U : 1U);
    for (uint64_t seed = 0; seed < rounds; seed++) {
        struct buffer text = generate_program(seed, 24);
        struct buffer module = tool_compile("comp", (const char *)text.data);
        ck_assert(compare(selections[_i], buffer_span(&module), seed));
        buffer_free(&text);
        buffer_free(&module);
    }
}
END_TEST

START_TEST(compacted_programs_agree_after_conversion)
{
    const uint64_t rounds = tests_are_long() ? 40 : 4;
    uint64_t compacted = 0;
    for (uint64_t seed = 1000; seed < 1000 + rounds; seed++) {
        struct buffer text = generate_program(seed, 24);
        struct buffer module = tool_compile("comp", (const char *)text.data);
        /* SPIRV-Cross refuses a switch on an expression of specialization constants. */
        compacted +=
            compare_compacted(run_changing(SHC_PASS_SPECIALIZE, buffer_span(&module)), seed);
        buffer_free(&module);
        buffer_free(&text);
    }
    ck_assert_uint_gt(compacted, rounds / 2);
}
END_TEST

static uint32_t selection;
static size_t compared;

/* Lavapipe 22.3 loses a value that the last round of a loop computed, in the invocations that leave
 * the loop before their neighbours. This shader has no race and has been through no pass. */
static bool driver_loses_loop_results(void)
{
    static struct driver_memory memory;
    memset(&memory, 0, sizeof memory);
    struct buffer module =
        compile("layout(local_size_x = 4) in; void main() { uint id = gl_LocalInvocationIndex, n;\n"
                "  do { n = v[id + 4]++; } while (n < id); v[id] = n; }");
    vulkan_dispatch(&(struct driver_job){.compute = buffer_span(&module), .memory = &memory});
    buffer_free(&module);
    return memcmp(memory.words, (const uint32_t[]){0, 1, 2, 3}, 4 * sizeof(uint32_t)) != 0;
}

static void compare_module(const char *path, struct span module)
{
    /* What a compare-and-swap loop last found is such a value. The driver gets by while it sees
     * that this equals the expected one, but no longer once the two share a vector. */
    if (selection & SHC_PASS_COMPACT_TEMPS && count_opcode(module, SpvOpAtomicCompareExchange) &&
        driver_loses_loop_results())
        return;
    /* Lavapipe takes seconds to compile gamescope's compositor, and optimize may change the last
     * bit of its colours. */
    const bool composes = strstr(path, "/gamescope/");
    compared += ((tests_are_long() && selection == SHC_PASS_COMPACT_TEMPS) || !composes) &&
                vulkan_can_compare(module) &&
                compare(selection, module, composes ? SEED_OF_FLOATS : 1);
}

START_TEST(corpus_compute_shaders_agree)
{
    selection = selections[_i];
    if (visit_corpus("*.comp.spv", 5, compare_module))
        ck_assert_uint_gt(compared, 0);
    printf("passes %#x: %zu changed modules wrote the same buffers\n", selection, compared);
    fflush(stdout);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("passes keep compute results");
    TCase *group = suite_add_group(suite, "buffers");
    tcase_set_timeout(group, 1800);
    tcase_add_loop_test(group, the_disjoint_case_gives_its_stated_result, 0,
                        ARRAY_SIZE(selections));
    tcase_add_loop_test(group, the_workgroup_size_survives, 0, ARRAY_SIZE(selections));
    tcase_add_loop_test(group, traps_are_avoided, 0, ARRAY_SIZE(traps));
    tcase_add_loop_test(group, variables_that_the_converter_zeroes_stay_zero, 0,
                        ARRAY_SIZE(selections));
    tcase_add_loop_test(group, generated_programs_agree, 0, ARRAY_SIZE(selections));
    tcase_add_test(group, compacted_programs_agree_after_conversion);
    tcase_add_loop_test(group, corpus_compute_shaders_agree, 0, ARRAY_SIZE(selections));
    return suite;
}
