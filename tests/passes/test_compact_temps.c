/* How many variables are left. tests/driver checks the values. */
#include "converters/spirv/grammar.h"
#include "tests/passes/support.h"
#include "tests/support/tools.h"

static const struct {
    size_t functions, privates;
    const char *code;
} programs[] = {
    {1, 0, "void main() { vec4 a = v[0]; v[1] = a; vec4 b = v[2]; v[3] = b; }"},
    {2, 0, "void main() { vec4 a = v[0], b = v[2]; v[1] = a; v[3] = b; }"},
    {1, 0, "void main() { vec2 a = v[0].xy; float b = v[1].x, c = v[2].x; v[3] = vec4(a, b, c); }"},
    /* Three lanes of the first are free while its last one lives on. */
    {1, 0, "void main() { vec4 a = v[0]; vec3 b = v[1].xyz; v[2] = vec4(b, a.w); }"},
    {2, 0, "void main() { float a = v[0].x; v[1].x = a; int b = int(v[2].x); v[3].x = b; }"},
    {2, 0, "void main() { mediump float a = v[0].x; v[1].x = a; float b = v[2].x; v[3].x = b; }"},
    {1, 0, "void f(vec4 p) { v[0] += p; } void main() { f(v[1]); f(v[2]); f(v[3]); }"},
    {0, 0, "float idle; void main() { vec4 unused; }"},
    {0, 1, "vec4 a, b; void main() { a = v[0]; v[1] = a; b = v[2]; v[3] = b; }"},
    {0, 1, "vec4 a, b; void f() { a = v[0]; v[1] = a; b = v[2]; v[3] = b; } void main() { f(); }"},
    {0, 2, "vec4 a, b; void f() { v[1] = a; a = v[0]; b = v[2]; v[3] = b; } void main() { f(); }"},
    {0, 2, "vec4 a, b; void f() { v[1] = a; } void main() { a = v[0]; b = v[2]; f(); v[3] = b; }"},
    /* Constant tables stay tables. */
    {2, 0,
     "void main() { float a[2] = float[](1, 2); v[0].x = a[int(v[1].x)];\n"
     "  float b[2] = float[](3, 4); v[2].x = b[int(v[3].x)]; }"},
};

/* From SPIR-V 1.4 on, a variable that goes must leave the interface list too. */
START_TEST(variables_share_where_they_can)
{
    char text[1024];
    snprintf(text, sizeof text, "#version 450\nlayout(binding = 0) buffer B { vec4 v[]; };\n%s",
             programs[_i].code);
    struct buffer module;
    ck_assert(
        tool_run("glslangValidator -V --target-env spirv1.4 --quiet --stdin -S comp -o /dev/stdout",
                 span_of(text, strlen(text)), &module));
    struct buffer result = run_plan(&(struct pass_plan){.passes = SHC_PASS_COMPACT_TEMPS},
                                    buffer_span(&module), nullptr);
    ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassFunction),
                      programs[_i].functions);
    ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassPrivate),
                      programs[_i].privates);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

START_TEST(the_disjoint_arrays_become_one)
{
    struct buffer module = load_case("temps_disjoint.comp");
    struct buffer result = run_changing(SHC_PASS_COMPACT_TEMPS, buffer_span(&module));
    ck_assert_uint_eq(count_text(buffer_span(&result), "OpVariable %_ptr_Function__arr"), 1);
    ck_assert_uint_eq(count_variables(buffer_span(&result), SpvStorageClassFunction), 2);
    buffer_free(&module);
    buffer_free(&result);
}
END_TEST

static const char *const inseparable[] = {
    /* An initializer is a write at the function's start. */
    "%a = OpVariable %uint_p Function %b = OpVariable %uint_p Function %one\n"
    "OpStore %a %one %x = OpLoad %uint %b",
    "%a = OpVariable %uint_p Function %b = OpVariable %uint_p Function\n"
    "OpStore %a %one Volatile OpStore %b %one Volatile",
    "%a = OpVariable %uint_p Function %b = OpVariable %uint_p Function\n"
    "OpStore %a %one OpCopyMemory %b %a",
    /* Copies of a pointer are followed. */
    "%a = OpVariable %uint_p Function %b = OpVariable %uint_p Function\n"
    "%alias = OpCopyObject %uint_p %a OpStore %a %one OpStore %b %one %x = OpLoad %uint %alias",
};

START_TEST(some_variables_are_left_alone)
{
    struct buffer module = assemble_compute("", "", inseparable[_i]);
    assert_left_alone(SHC_PASS_COMPACT_TEMPS, buffer_span(&module));
    buffer_free(&module);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("compact-temps");
    TCase *group = suite_add_group(suite, "compact");
    tcase_add_loop_test(group, variables_share_where_they_can, 0, ARRAY_SIZE(programs));
    tcase_add_test(group, the_disjoint_arrays_become_one);
    tcase_add_loop_test(group, some_variables_are_left_alone, 0, ARRAY_SIZE(inseparable));
    return suite;
}
