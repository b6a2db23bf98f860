/* Both builds of the vector sieve, against its rule stated for one entry. */
#include "common/request/sieve.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static bool should_pass(const struct rule *rule, const uint32_t *entry)
{
    const uint32_t set = entry[1];
    const uint32_t binding = entry[2];
    if (entry[0] != rule->stage && entry[0] != SHC_STAGE_ANY && entry[0] <= SHC_STAGE_CALLABLE)
        return false;
    return set > INT32_MAX || binding > INT32_MAX ||
           (binding <= rule->summary->highest_binding &&
            rule->summary->binding_bits[set % FILTER_ROWS] & 1U << binding % 32);
}

static uint32_t random_word(uint64_t *seed, uint32_t usual_bound)
{
    if (random_below(seed, 16))
        return random_below(seed, usual_bound);
    return (random_below(seed, 2) ? UINT32_MAX : INT32_MAX) - random_below(seed, 4);
}

START_TEST(every_length_of_list_is_sifted_as_its_entries_would_be)
{
    const size_t size = _i ? sizeof(shc_remap) : sizeof(shc_binding);
    const size_t width = size / sizeof(uint32_t);
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        struct summary summary = {.highest_binding = random_word(&seed, 80) & INT32_MAX};
        for (size_t set = 0; set < FILTER_ROWS; set++)
            summary.binding_bits[set] = random_below(&seed, UINT32_MAX);
        const struct rule rule = {.summary = &summary, .stage = random_below(&seed, 6) + 1};
        const size_t count = round % SIEVE_ENTRIES + 1;
        /* Exactly as long as the list, so that a sanitizer sees any read past it. */
        uint32_t *entries = malloc(count * size);
        ck_assert_ptr_nonnull(entries);
        uint64_t expected = 0;
        for (size_t i = 0; i < count; i++) {
            for (size_t word = 0; word < width; word++)
                entries[i * width + word] = random_word(&seed, word == 2 ? 80 : 10);
            expected |= (uint64_t)should_pass(&rule, &entries[i * width]) << i;
        }
        ck_assert_uint_eq(sieve_plain(&rule, entries, size, count), expected);
        ck_assert_uint_eq(sieve_declared(&rule, entries, size, count), expected);
        free(entries);
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sieve");
    tcase_add_loop_test(suite_add_group(suite, "sieve"),
                        every_length_of_list_is_sifted_as_its_entries_would_be, 0, 2);
    return suite;
}
