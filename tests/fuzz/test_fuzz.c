/* A quick, seeded slice of ./dev fuzz, whose seeds this also writes if FUZZ_SEEDS names a folder.
 */
#include "tests/fuzz/seeds.h"
#include "tests/support/corpus.h"
#include "tests/support/suite.h"

#include <limits.h>
#include <stdlib.h>

static bool run(enum fuzz_id id, struct span input)
{
    uint8_t *copy = exact_copy(input);
    const bool accepted = fuzz_targets[id].run(span_of(copy, input.size));
    free(copy);
    return accepted;
}

START_TEST(mutations_break_no_promise)
{
    const enum fuzz_id id = (enum fuzz_id)_i;
    const uint32_t rounds = tests_are_long() ? 200000 : 3000;
    uint64_t state = 1;
    uint32_t accepted = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        static uint8_t data[FUZZ_MAX_BYTES];
        const struct buffer *seed = &seeds[id].items[round % seeds[id].count];
        size_t size = seed->size;
        memcpy(data, seed->data, size);
        for (uint32_t changes = 1 + random_below(&state, 3); changes--;)
            size = fuzz_mutate(data, size, sizeof data, &state);
        accepted += run(id, span_of(data, size));
    }
    /* Otherwise the mutations would be too harsh, or too mild, to reach much. */
    ck_assert_msg(accepted > rounds / 200 && accepted < rounds, "%s accepted %u of %u",
                  fuzz_targets[id].name, accepted, rounds);
}
END_TEST

START_TEST(seeds_are_written)
{
    for (uint32_t i = 0; i < seeds[_i].count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s/seed-%u", getenv("FUZZ_SEEDS"), fuzz_targets[_i].name,
                 i);
        const struct buffer *seed = &seeds[_i].items[i];
        FILE *file = fopen(path, "wb");
        ck_assert_msg(file && fwrite(seed->data, seed->size, 1, file) == 1 && fclose(file) == 0,
                      "cannot write %s", path);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("fuzz");
    TCase *group = suite_add_group(suite, "targets");
    tcase_add_unchecked_fixture(group, seeds_make, nullptr);
    if (getenv("FUZZ_SEEDS"))
        tcase_add_loop_test(group, seeds_are_written, 0, FUZZ_COUNT);
    else
        tcase_add_loop_test(group, mutations_break_no_promise, 0, FUZZ_COUNT);
    return suite;
}
