/* Which outputs get a shadow, and what it looks like. tests/driver checks the values. */
#include "converters/passes/output_lives.h"
#include "converters/passes/pass.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

#include <stdlib.h>

static const struct pass_plan plan = {.passes = SHC_PASS_RETAIN_GEOMETRY_OUTPUTS};

static struct buffer compile(const char *code)
{
    char text[2048];
    snprintf(text, sizeof text,
             "#version 450\nlayout(points) in; layout(points, max_vertices = 8) out;\n"
             "layout(location = 0) out vec4 a; layout(location = 1, stream = 1) out float other;\n"
             "layout(location = 2) out Block { vec2 m; mediump float low; } block;\n"
             "layout(location = 4) out Item { float f; } items[2];\n"
             "layout(location = 6) out float _odd_name_;\n"
             "#define EMIT EmitStreamVertex(0);\n#define N gl_PrimitiveIDIn\n%s",
             code);
    return tool_compile("geom", text);
}

static const struct {
    /* The one shadow's name, or NULL. */
    const char *shadow;
    const char *code;
} programs[] = {
    {nullptr, "void main() { a = vec4(1); EMIT }"},
    {nullptr, "void main() { for (int i = 0; i < N; i++) { a = vec4(i); a.x += 1; EMIT } }"},
    {nullptr, "void main() { a.xy = vec2(1); EMIT a.y = 2; a.x = 2; EMIT }"},
    {nullptr, "void main() { a = vec4(1); EMIT if (N > 0) a = vec4(2); else a = vec4(3); EMIT }"},
    {nullptr, "void main() { a = vec4(1); EMIT modf(vec4(N), a); EMIT }"},
    {nullptr, "void main() { a = vec4(1); if (N > 0) { EMIT return; } EMIT }"},
    {nullptr, "void main() { a = vec4(1); EMIT other = 1; EmitStreamVertex(1); }"},
    {nullptr, "void f() {} void set() { a = vec4(N); } void send() { f(); EMIT }\n"
              "void main() { set(); f(); send(); f(); set(); send(); }"},
    {"retained_a", "void main() { a = vec4(1); EMIT if (N > 0) a = vec4(2); EMIT }"},
    {"retained_a", "void main() { a = vec4(1); EMIT a[N] = 2; EMIT }"},
    {"retained_a", "void main() { a = vec4(1); EMIT other = a.x; EmitStreamVertex(1); }"},
    {"retained_other", "void main() { a = vec4(1); other = 1; EMIT EmitStreamVertex(1); }"},
    /* Each differs in one way from a shader that writes everything straight before every emit. */
    {"retained_a", "void main() { a = vec4(1); for (int i = 0; i < N; i++) EMIT }"},
    {"retained_a", "void main() { for (int i = 0; i < N; i++) { a[i] = 1; EMIT } }"},
    {"retained_a", "void main() { a.x = 1; EMIT a.y = 1; EMIT }"},
    {"retained_a", "void main() { a = vec4(1); EMIT a = a * 2; EMIT }"},
    {"retained_a", "void main() { modf(vec4(N), a); EMIT EMIT }"},
    {"retained_a", "void f() { a = vec4(2); EMIT } void main() { a = vec4(1); f(); EMIT }"},
    {"retained_m", "void main() { block.m = vec2(1); block.low = 1; EMIT block.low = 2; EMIT }"},
    {"retained_f", "void main() { items[0].f = items[1].f = 1; EMIT items[0].f = 2; EMIT }"},
    {"retained_odd_name", "void main() { _odd_name_ = 1; EMIT EMIT }"},
    {"retained_gl_Position",
     "void main() { gl_Position = vec4(1); gl_PointSize = 1; EMIT gl_PointSize = 2; EMIT }"},
    {"retained_gl_ClipDistance", "void main() { gl_ClipDistance[1] = 1; EMIT EMIT }"},
    {"retained_gl_Layer", "void main() { gl_Layer = N; EMIT EMIT }"},
};

START_TEST(only_what_can_be_observed_is_retained)
{
    const char *shadow = programs[_i].shadow;
    struct buffer module = compile(programs[_i].code);
    uint32_t changed;
    struct buffer result = run_plan(&plan, buffer_span(&module), &changed);
    ck_assert(!changed == !shadow);
    if (shadow) {
        ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassPrivate), 1);
        struct buffer text = tool_convert(buffer_span(&result), "--no-es --version 450");
        const char *use = strstr((const char *)text.data, shadow);
        ck_assert(use && strchr(";[", use[strlen(shadow)]));
        tool_assert_compiles("geom", (const char *)text.data);
        assert_left_alone(plan.passes, buffer_span(&result));
        buffer_free(&text);
    }
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

START_TEST(shadows_keep_their_precision)
{
    struct buffer module = tool_compile(
        "geom", "#version 320 es\nlayout(points) in; layout(points, max_vertices = 2) out;\n"
                "layout(location = 0) out mediump float low;\n"
                "layout(location = 1) out B { highp float high; mediump float member; };\n"
                "void main() { low = high = member = 1.0; EmitVertex(); EmitVertex(); }");
    struct buffer result = run_changing(plan.passes, buffer_span(&module));
    struct buffer text = tool_convert(buffer_span(&result), "--es --version 320");
    ck_assert_ptr_nonnull(strstr((const char *)text.data, "\nmediump float retained_low;"));
    ck_assert_ptr_nonnull(strstr((const char *)text.data, "\nmediump float retained_member;"));
    ck_assert_ptr_nonnull(strstr((const char *)text.data, "\nfloat retained_high;"));
    tool_assert_compiles("geom", (const char *)text.data);
    buffer_free(&module);
    buffer_free(&result);
    buffer_free(&text);
}
END_TEST

/* %paint writes the output, and both entry points call it. `first` starts the geometry one. */
static struct buffer assemble_pair(const char *version, const char *first)
{
    char text[2048];
    snprintf(text, sizeof text,
             "; Version: %s\nOpCapability Geometry OpMemoryModel Logical GLSL450\n"
             "OpEntryPoint Geometry %%main \"main\" %%out OpEntryPoint Vertex %%vertex \"vertex\" "
             "%%out\n"
             "OpExecutionMode %%main InputPoints OpExecutionMode %%main OutputPoints\n"
             "OpExecutionMode %%main OutputVertices 2 OpName %%out \"tint\"\n"
             "OpDecorate %%out Location 0 %%void = OpTypeVoid %%fn = OpTypeFunction %%void\n"
             "%%float = OpTypeFloat 32 %%seven = OpConstant %%float 7\n"
             "%%pointer = OpTypePointer Output %%float %%out = OpVariable %%pointer Output\n"
             "%%paint = OpFunction %%void None %%fn %%l1 = OpLabel OpBranch %%l2\n"
             "%%l2 = OpLabel OpStore %%out %%seven OpReturn OpFunctionEnd\n"
             "%%main = OpFunction %%void None %%fn %%l3 = OpLabel %s\n"
             "OpEmitVertex OpEmitVertex OpReturn OpFunctionEnd\n"
             "%%vertex = OpFunction %%void None %%fn %%l4 = OpLabel\n"
             "%%r = OpFunctionCall %%void %%paint OpReturn OpFunctionEnd\n",
             version, first);
    return assemble(text);
}

START_TEST(another_entry_point_keeps_the_real_output)
{
    struct buffer module = assemble_pair(_i ? "1.4" : "1.0", "%c = OpFunctionCall %void %paint");
    struct buffer result = run_changing(plan.passes, buffer_span(&module));
    ck_assert_uint_eq(count_text(buffer_span(&result), "\"main\" %tint %retained_tint\n"),
                      (size_t)_i);
    ck_assert_uint_eq(count_text(buffer_span(&result), "\"vertex\" %tint\n"), 1);
    struct buffer vertex = tool_convert(buffer_span(&result), "--entry vertex --stage vert");
    struct buffer geometry = tool_convert(buffer_span(&result), "--entry main --stage geom");
    ck_assert_ptr_nonnull(strstr((const char *)vertex.data, " tint = 7.0;"));
    ck_assert_ptr_nonnull(strstr((const char *)geometry.data, " retained_tint = 7.0;"));
    buffer_free(&module);
    buffer_free(&result);
    buffer_free(&vertex);
    buffer_free(&geometry);
}
END_TEST

START_TEST(only_the_chosen_entry_point_counts)
{
    struct buffer module = load_case("geom_two_entry_points.spvasm");
    const struct pass_plan choices[] = {{.passes = plan.passes, .entry_point = "main"},
                                        {.passes = plan.passes, .entry_point = "vertex_main"},
                                        {.passes = plan.passes, .stage = SHC_STAGE_VERTEX}};
    uint32_t changed;
    struct buffer result = run_plan(&choices[_i], buffer_span(&module), &changed);
    ck_assert(!changed == (_i != 0));
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

/* OpAtomicStore stands for any instruction whose use of a pointer the pass does not follow. */
START_TEST(an_output_that_escapes_is_saved_and_restored)
{
    struct buffer module = assemble_pair("1.0", "OpAtomicStore %out %seven %seven %seven");
    struct pass_output output;
    struct error error;
    ck_assert(passes_run(&plan, words_of(&module), module.size / 4, &output, &error));
    const struct span result = span_of(output.words, output.count * 4);
    ck_assert_uint_eq(count_text(result, "OpAtomicStore %tint"), 1);
    ck_assert_uint_eq(count_text(result, "OpLoad %float %tint\nOpStore %retained_tint"), 2);
    ck_assert_uint_eq(count_text(result, "OpLoad %float %retained_tint\nOpStore %tint"), 2);
    free(output.words);
    buffer_free(&module);
}
END_TEST

START_TEST(a_refusal_names_the_pass_the_instruction_and_the_type)
{
    struct buffer module = compile("layout(location = 8) out Many { float g; } many[2000];\n"
                                   "void main() { many[N].g = 1; EMIT EMIT }");
    struct pass_output output;
    struct error error;
    ck_assert(!passes_run(&plan, words_of(&module), module.size / 4, &output, &error));
    ck_assert_int_eq(error.status, SHC_ERROR_LIMIT);
    ck_assert_msg(strstr(error.message, "pass retain-geometry-outputs: OpVariable %") &&
                      strstr(error.message, "(array of 2000 structs)"),
                  "%s", error.message);
    buffer_free(&module);
}
END_TEST

static void run_full_analysis(struct spirv_module *module, void *context)
{
    const struct span *words = context;
    spirv_load(module, (const uint32_t *)words->data, words->size / 4);
    const struct spirv_inst *entry = module->heads[SPIRV_ENTRY_POINTS].next;
    const struct spirv_call_tree tree = spirv_find_call_tree(module, entry->operands[1]);
    ck_assert_uint_eq(find_stale_outputs(module, entry, &tree).count, 0);
}

static size_t settled;

static void check_quick_verdict(const char *path, struct span module)
{
    struct error error;
    if (retain_geometry_outputs_may_apply(&plan, (const uint32_t *)module.data, module.size / 4))
        return;
    ck_assert_msg(spirv_with_module(run_full_analysis, &module, &error), "%s", path);
    settled++;
}

START_TEST(what_the_scan_lets_pass_has_nothing_to_retain)
{
    if (visit_corpus("*.geom.spv", 1, check_quick_verdict))
        ck_assert_uint_gt(settled, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("retain-geometry-outputs");
    TCase *group = suite_add_group(suite, "retain");
    tcase_add_loop_test(group, only_what_can_be_observed_is_retained, 0, ARRAY_SIZE(programs));
    tcase_add_test(group, shadows_keep_their_precision);
    tcase_add_loop_test(group, another_entry_point_keeps_the_real_output, 0, 2);
    tcase_add_loop_test(group, only_the_chosen_entry_point_counts, 0, 3);
    tcase_add_test(group, an_output_that_escapes_is_saved_and_restored);
    tcase_add_test(group, a_refusal_names_the_pass_the_instruction_and_the_type);
    tcase_add_test(group, what_the_scan_lets_pass_has_nothing_to_retain);
    return suite;
}
