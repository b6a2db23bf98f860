/* Every pass on real shaders: the result is valid, and converts if the original did. */
#include "converters/spirv/grammar.h"
#include "tests/passes/cross.h"
#include "tests/passes/support.h"

#include <stdio.h>

static const uint32_t selections[] = {SHC_PASS_SPECIALIZE,
                                      SHC_PASS_INHERIT_QUALIFIERS,
                                      SHC_PASS_RETAIN_GEOMETRY_OUTPUTS,
                                      SHC_PASS_COMPACT_TEMPS,
                                      SHC_PASS_STRIP_DEBUG,
                                      SHC_PASS_OPTIMIZE,
                                      SHC_PASS_ALL & ~SHC_PASS_OPTIMIZE,
                                      SHC_PASS_ALL};
static uint32_t selection;
static size_t broken;

static void check_module(const char *path, struct span module)
{
    static const shc_target targets[] = {SHC_TARGET_MSL, SHC_TARGET_GLSL};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        uint32_t changed;
        struct buffer result = run_plan(
            &(struct pass_plan){.passes = selection, .target = targets[i]}, module, &changed);
        struct error after, before;
        if (changed && !cross_converts(buffer_span(&result), targets[i], &after) &&
            cross_converts(module, targets[i], &before)) {
            fprintf(stderr, "%s, passes %#x, target %d: %s\n", path, changed, targets[i],
                    after.message);
            broken++;
        }
        buffer_free(&result);
    }
}

START_TEST(results_are_valid_and_convert)
{
    selection = selections[_i];
    visit_corpus("*.spv", 97, check_module);
    ck_assert_uint_eq(broken, 0);
}
END_TEST

static size_t variables_before, variables_after;

static void count_temps(const char *path, struct span module)
{
    if (!strstr(path, "/engine/") || strstr(path, ".opt."))
        return;
    struct buffer result =
        run_plan(&(struct pass_plan){.passes = SHC_PASS_COMPACT_TEMPS}, module, nullptr);
    variables_before += count_variables(module, SpvStorageClassFunction);
    variables_after += count_variables(buffer_span(&result), SpvStorageClassFunction);
    buffer_free(&result);
}

START_TEST(compact_temps_halves_the_variables_of_engine_shaders)
{
    if (visit_corpus("*.spv", 13, count_temps))
        ck_assert_msg(variables_after && variables_after * 2 <= variables_before,
                      "%zu of %zu variables are left", variables_after, variables_before);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("passes on the corpus");
    TCase *group = suite_add_group(suite, "corpus");
    tcase_set_timeout(group, 1800);
    tcase_add_loop_test(group, results_are_valid_and_convert, 0, ARRAY_SIZE(selections));
    tcase_add_test(group, compact_temps_halves_the_variables_of_engine_shaders);
    return suite;
}
