/* The command against the spirv-cross program, byte for byte, in every tier. */
#include "tests/cli/support.h"
#include "tests/support/corpus.h"

#include <stdlib.h>
#include <sys/stat.h>

#define STRIDE 23

static const struct {
    const char *ours;
    const char *theirs;
} targets[] = {{"--to msl --set msl_version=2.3", "--msl --msl-version 20300"},
               {"--to glsl --set version=450", "--version 450 --no-es"},
               {"--to glsl", ""}};

static json_t *origins;

static void add_module(const char *path, struct span module)
{
    char copy[48];
    snprintf(copy, sizeof copy, "in/%05zu.spv", json_array_size(origins));
    save(copy, module);
    json_array_append_new(origins, json_string(path));
}

/* Returns whether the text was compared. */
static bool compare(size_t line, const char *origin)
{
    char path[48];
    snprintf(path, sizeof path, "in/%05zu.spv.text", line);
    struct stat status;
    const bool they_convert = stat(path, &status) == 0;
    if (member_at(line, "error")) {
        /* For a geometry shader, spirv-cross succeeds with text that is not Metal. */
        ck_assert_msg(!they_convert || strstr(text_at(line, "error"), "geometry"), "%s: %s", origin,
                      text_at(line, "error"));
        return false;
    }
    if (json_array_size(member_at(line, "passes")))
        return false;
    ck_assert_msg(they_convert, "%s: spirv-cross fails and we do not", origin);
    struct buffer expected = read_file(path);
    ck_assert_msg(strcmp(text_at(line, "code"), (const char *)expected.data) == 0, "%s differs",
                  origin);
    buffer_free(&expected);
    return true;
}

START_TEST(text_equals_spirv_cross)
{
    origins = json_array();
    ck_assert(mkdir("in", 0700) == 0);
    visit_shaders(EXAMPLES "/*", add_module);
    visit_corpus("*.spv", STRIDE, add_module);
    const size_t count = json_array_size(origins);
    run(0, "ulimit -c 0; for f in in/*.spv; do spirv-cross %s $f >$f.text || rm $f.text; done",
        targets[_i].theirs);

    enum {
        MISS,
        HIT,
        RESTART,
        ROUNDS
    };
    for (int round = MISS; round < ROUNDS; round++) {
        if (round == RESTART)
            run(0, "shadercache stop");
        run(0, "shadercache convert in %s --json || test $? = 1", targets[_i].ours);
        size_t compared = 0;
        size_t failed = 0;
        for (size_t i = 0; i < count; i++) {
            compared += compare(i, json_string_value(json_array_get(origins, i)));
            failed += member_at(i, "error") != nullptr;
            ck_assert(member_at(i, "error") ||
                      (strcmp(text_at(i, "served"), "converted") == 0) == (round == MISS));
        }
        ck_assert_uint_gt(compared, count * 3 / 4);
        ck_assert_int_eq(statistic("conversions"),
                         round == RESTART ? 0 : (int64_t)(count - failed));
        printf("%s, round %d: %zu equal, %zu refused, %zu changed by a pass\n", targets[_i].ours,
               round, compared, failed, count - compared - failed);
    }
    fflush(stdout);
    json_decref(origins);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli corpus");
    TCase *group = suite_add_cache_group(suite, "corpus");
    if (tests_are_long())
        tcase_set_timeout(group, 3600);
    tcase_add_loop_test(group, text_equals_spirv_cross, 0, ARRAY_SIZE(targets));
    return suite;
}
