/* The size cap, with the real daemon. */
#include "daemon/store/space.h"
#include "tests/store/users.h"
#include "tests/support/corpus.h"

#include <stdlib.h>
#include <sys/stat.h>

#define CAP ((int64_t)4 * MIB)
#define BLOB_BYTES (20 * KIB)

static int64_t largest_size;

/* The file and its log are not measured at one moment, so the file must not have changed. */
static void watch_size(void)
{
    struct stat before = {}, after = {};
    int64_t size;
    do {
        stat(STORE_FILE, &before);
        size = (int64_t)space_of_folder("cache");
        stat(STORE_FILE, &after);
    } while (before.st_blocks != after.st_blocks);
    largest_size = MAX(largest_size, size);
}

static void flood(uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++) {
        put_noise(number, BLOB_BYTES);
        watch_size();
    }
}

/* Unlike `stats`, a listing waits until eviction has caught up. */
static int64_t settled_entries(void)
{
    return number_in(ask("list", "'limit': 1"), "total");
}

static void set_cap(void)
{
    setenv("SHADERCACHE_MAX_SIZE", "4M", 1);
}

START_TEST(the_oldest_go_and_the_folder_stays_within_the_cap)
{
    convert_range("game", 0, 20);
    flood(0, 600);
    ck_assert_int_le(largest_size, CAP);
    const int64_t kept = settled_entries();
    ck_assert_int_le(shown_bytes(), CAP);
    ck_assert_int_gt(kept * BLOB_BYTES, CAP * 7 / 10);
    ck_assert_int_eq(statistic("evictions"), 620 - kept);
    /* This client has all of them mapped, and still no longer hits those that were evicted. */
    for (uint32_t number = 0; number < 600; number++)
        ck_assert_int_eq(has_noise(number, BLOB_BYTES), number >= 600 - kept);
    ck_assert(!is_cached(0));
    ck_assert(query_store("SELECT count(*) = (SELECT entries FROM totals) FROM contents"));
}
END_TEST

START_TEST(hits_in_shared_memory_keep_an_entry)
{
    flood(0, 2);
    for (uint32_t number = 2; number < 800; number += 2) {
        flood(number, number + 2);
        ck_assert_msg(has_noise(0, BLOB_BYTES), "it went after %u others", number);
    }
    ck_assert_int_eq(statistic("shared_memory_hits"), 399);
    restart();
    ck_assert(has_noise(0, BLOB_BYTES) && !has_noise(1, BLOB_BYTES));
}
END_TEST

START_TEST(pinned_entries_stay_until_they_are_unpinned)
{
    convert_range("game", 0, 10);
    convert_range("other", 10, 20);
    ck_assert_int_eq(count_from("pin --application game", "changed"), 10);
    restart();
    flood(0, 400);
    ck_assert_int_eq(statistic("pinned"), 10);
    ck_assert(!is_cached(10));
    assert_cached(0, 10);
    ck_assert_int_eq(count_from("unpin --all", "changed"), 10);
    flood(400, 800);
    ck_assert_int_eq(statistic("pinned"), 0);
    ck_assert(!is_cached(0));
}
END_TEST

START_TEST(pins_above_the_cap_stop_storing_and_lose_nothing)
{
    flood(0, 100);
    ck_assert_int_eq(count_from("pin --all", "changed"), 100);
    setenv("SHADERCACHE_MAX_SIZE", "1M", 1);
    restart();
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    ck_assert(strstr(storing_problem(), "pinned entries fill the size cap"));
    ck_assert_int_eq(statistic("entries"), 100);
    ck_assert_int_eq(count_from("unpin --all", "changed"), 100);
    convert_numbered(client, 2);
    ck_assert_str_eq(storing_problem(), "");
    restart();
    ck_assert_int_le(du_bytes(), MIB);
    assert_cached(2, 3);
}
END_TEST

START_TEST(large_blobs_make_room_or_are_refused)
{
    flood(0, 200);
    for (uint32_t number = 1000; number < 1004; number++) {
        put_noise(number, MIB + number);
        watch_size();
    }
    ck_assert_str_eq(storing_problem(), "");
    const int64_t entries = settled_entries();
    put_noise(2000, 5 * MIB);
    ck_assert(strstr(storing_problem(), "too large for the size cap (SHADERCACHE_MAX_SIZE)"));
    ck_assert_int_eq(statistic("entries"), entries);
    ck_assert_int_le(largest_size, CAP);
    restart();
    ck_assert(has_noise(1003, MIB + 1003) && !has_noise(2000, 5 * MIB));
}
END_TEST

START_TEST(a_result_in_hand_outlives_its_eviction)
{
    convert_numbered(client, 7);
    struct buffer module = numbered_shader(7);
    const shc_request request = {.code = module.data, .size = module.size};
    shc_result held;
    ck_assert_int_eq(shc_peek(client, &request, &held), SHC_OK);
    ck_assert_int_eq(count_from("evict --all", "evicted"), 1);
    ck_assert(!is_cached(7));
    flood(0, 300);
    assert_is_numbered(&held, 7);
    shc_result_release(&held);
    buffer_free(&module);
}
END_TEST

static void convert_to_all_targets(const char *, struct span module)
{
    for (shc_target target = SHC_TARGET_MSL; target <= SHC_TARGET_SPIRV; target++) {
        shc_result result;
        shc_convert(client,
                    &(shc_request){.code = module.data, .size = module.size, .target = target},
                    &result);
        shc_result_release(&result);
        watch_size();
    }
}

START_TEST(the_corpus_stays_within_the_cap)
{
    if (!tests_are_long())
        setenv("SHADERCACHE_MAX_SIZE", "1M", 1);
    if (!visit_corpus("*.spv", 25, convert_to_all_targets))
        return;
    ck_assert_int_gt(statistic("evictions"), 0);
    printf("the folder's peak: %lld bytes\n", (long long)largest_size);
    ck_assert_int_le(largest_size, statistic("max_bytes") * 11 / 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cap");
    TCase *group = suite_add_cache_group(suite, "cap");
    tcase_add_checked_fixture(group, set_cap, nullptr);
    tcase_add_test(group, the_oldest_go_and_the_folder_stays_within_the_cap);
    tcase_add_test(group, hits_in_shared_memory_keep_an_entry);
    tcase_add_test(group, pinned_entries_stay_until_they_are_unpinned);
    tcase_add_test(group, pins_above_the_cap_stop_storing_and_lose_nothing);
    tcase_add_test(group, large_blobs_make_room_or_are_refused);
    tcase_add_test(group, a_result_in_hand_outlives_its_eviction);
    group = suite_add_cache_group(suite, "corpus");
    tcase_add_checked_fixture(group, set_cap, nullptr);
    tcase_add_test(group, the_corpus_stays_within_the_cap);
    return suite;
}
