#include "common/clock.h"
#include "common/request/summary.h"
#include "daemon/store/rows.h"
#include "daemon/store/task.h"
#include "tests/store/fixture.h"

#include <sys/stat.h>

#define SIZE 3000U

START_TEST(entries_are_seen_at_once_and_after_a_restart)
{
    open_store();
    put_results(0, 50, SIZE, "game");
    put(sample_blob(100, 0), nullptr);
    put(sample_blob(101, 300 * KIB), nullptr);
    for (int round = 0; round < 3; round++) {
        ck_assert_uint_eq(count_held(0, 60, SIZE), 50);
        ck_assert(holds_summary_of(sample_result(49, SIZE)));
        ck_assert(!holds_summary_of(sample_result(50, SIZE)));
        ck_assert(holds(sample_blob(100, 0)));
        ck_assert(holds(sample_blob(101, 300 * KIB)));
        ck_assert_msg(!holds(sample_blob(0, SIZE)), "a result stood in for a blob");
        ck_assert_msg(!holds(sample_result(100, SIZE)), "a blob stood in for a result");
        ck_assert_int_eq(store_stat("entries"), 52);
        ck_assert_int_eq(store_stat("blobs"), 2);
        if (round == 1)
            reopen_store();
    }
}
END_TEST

START_TEST(closing_commits_everything)
{
    open_store();
    put_results(0, 500, SIZE, nullptr);
    reopen_store();
    ck_assert_uint_eq(count_held(0, 500, SIZE), 500);
}
END_TEST

START_TEST(a_store_without_a_folder_works)
{
    fixture.settings.directory = nullptr;
    open_store();
    put_results(0, 20, SIZE, "game");
    ck_assert_int_eq(store_stat("entries"), 20);
    ck_assert_int_eq(store_stat("disk_bytes"), 0);
    ck_assert(json_is_null(json_object_get(store_stats(), "not_storing")));
    ck_assert_uint_eq(count_held(0, 20, SIZE), 20);
}
END_TEST

START_TEST(equal_bytes_are_stored_once_and_compressed)
{
    open_store();
    put_results(0, 10, SIZE, nullptr);
    struct entry twin = sample_result(0, SIZE);
    twin.key = sample_key(1000);
    put(twin, nullptr);
    ck_assert_int_eq(store_stat("entries"), 11);
    ck_assert_int_eq(store_stat("raw_bytes"), 10 * (SIZE + 40) + 5 * (SIZE + 64));
    ck_assert_int_lt(store_stat("compressed_bytes"), 15 * SIZE * 2 / 3);
    ck_assert_int_eq(store_stat("disk_bytes"), folder_bytes());
}
END_TEST

START_TEST(a_blob_replaces_an_earlier_one)
{
    open_store();
    put(sample_blob(1, 500), nullptr);
    ck_assert_int_eq(store_stat("raw_bytes"), 500);
    put(sample_blob(1, 600), nullptr);
    put(sample_blob(1, 700), nullptr);
    ck_assert(holds(sample_blob(1, 700)));
    reopen_store();
    ck_assert(holds(sample_blob(1, 700)));
    ck_assert_int_eq(store_stat("raw_bytes"), 700);
    ck_assert_int_eq(store_stat("entries"), 1);
}
END_TEST

static struct entry validated(uint32_t number)
{
    struct entry entry = sample_result(number, SIZE);
    entry.summary->data[0] = VERDICT_VALID;
    return entry;
}

static void put_summary_of(struct entry result)
{
    put((struct entry){.kind = ENTRY_SUMMARY,
                       .key = entry_summary_key(&result),
                       .payload = bytes_ref(result.summary),
                       .recipe.input_hash = result.recipe.input_hash},
        nullptr);
    entry_unref(&result);
}

START_TEST(a_verdict_is_kept_only_beside_a_result_and_never_taken_back)
{
    open_store();
    put(sample_result(0, SIZE), nullptr);
    put_summary_of(validated(0));
    put_summary_of(validated(2));
    put(sample_result(1, SIZE), nullptr);
    reopen_store();
    ck_assert(holds_summary_of(validated(0)));
    ck_assert(!holds_summary_of(validated(2)));
    fixture.settings.identity.low++;
    ck_assert_msg(!holds_summary_of(validated(0)), "another converter was given the summary");
}
END_TEST

START_TEST(after_a_miss_the_filter_comes_to_deny_absent_keys)
{
    open_store();
    put_results(0, 1200, 16, nullptr);
    reopen_store();
    ck_assert_msg(store_may_hold(fixture.store, sample_key(5000)), "opening scanned the keys");
    ck_assert(!holds(sample_result(5000, 16)));
    while (store_may_hold(fixture.store, sample_key(5000)))
        uv_sleep(1);
    ck_assert_uint_eq(count_held(0, 1200, 16), 1200);
    ck_assert(holds_summary_of(sample_result(1199, 16)));
}
END_TEST

START_TEST(files_are_private_and_need_no_shared_memory)
{
    umask(0);
    open_store();
    put_results(0, 2, SIZE, nullptr);
    ck_assert_int_eq(store_stat("entries"), 2);
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
        struct buffer path = {};
        struct stat status = {};
        buffer_printf(&path, "%s%s", fixture.file, suffixes[i]);
        stat((const char *)path.data, &status);
        ck_assert_uint_eq(status.st_mode & 0777, i < 2 ? 0600 : 0);
        buffer_free(&path);
    }
}
END_TEST

static void launch(const char *application, uint32_t count)
{
    for (uint32_t number = count; number--;)
        store_note_uses(fixture.store, application, (shc_hash[]){sample_key(number)}, 1);
}

START_TEST(applications_are_counted_and_a_repeated_launch_adds_nothing)
{
    static const char odd[] = "'); DROP TABLE uses; --\"\n\x1b[2J";
    open_store();
    put_results(0, 300, 100, "maker");
    launch(odd, 310);
    launch(odd, 300);
    const int64_t size = store_stat("disk_bytes");
    for (int i = 0; i < 10; i++) {
        reopen_store();
        launch(odd, 300);
    }
    ck_assert_int_le(store_stat("disk_bytes"), size + 2 * PAGE_BYTES);
    json_t *expected = json_pack("{si si}", "maker", 300, odd, 300);
    ck_assert(json_equal(json_object_get(store_stats(), "entries_by_application"), expected));
    json_decref(expected);
}
END_TEST

static size_t prefetch(const char *application, uint64_t max_bytes)
{
    fixture.prefetched.size = 0;
    store_prefetch(fixture.store, application, max_bytes);
    /* Each report waits its turn behind a round of batches. */
    for (int i = 0; i < 50; i++)
        store_stats();
    return fixture.prefetched.size / sizeof(shc_hash);
}

START_TEST(prefetch_follows_the_order_of_first_use)
{
    open_store();
    put_results(0, 400, SIZE, "other");
    launch("game", 200);
    struct entry outdated = sample_result(1000, SIZE);
    outdated.identity.low++;
    put(outdated, "game");
    put(sample_blob(1001, 10), "game");
    reopen_store();

    ck_assert_uint_eq(prefetch("game", 64 * MIB), 200 + 100 + 1);
    const shc_hash *keys = (const shc_hash *)fixture.prefetched.data;
    for (uint32_t number = 200; number--;) {
        struct entry entry = sample_result(number, SIZE);
        if (number % 2)
            ck_assert(hash_equal(*keys++, entry_summary_key(&entry)));
        ck_assert(hash_equal(*keys++, entry.key));
        entry_unref(&entry);
    }
    ck_assert(hash_equal(*keys, sample_key(1001)));
    ck_assert_msg(prefetch("game", 64 * MIB) == 0, "a second process repeated the prefetch");
    ck_assert_uint_eq(prefetch("stranger", 64 * MIB), 0);
    ck_assert_uint_eq(prefetch("other", 11 * SIZE + 5 * KIB), 10 + 5);
}
END_TEST

START_TEST(closing_ends_a_prefetch)
{
    open_store();
    put_results(0, 1000, SIZE, "game");
    store_prefetch(fixture.store, "game", 64 * MIB);
    close_store();
    ck_assert_uint_lt(fixture.prefetched.size / sizeof(shc_hash), 1000);
}
END_TEST

START_TEST(what_was_dear_to_make_is_evicted_later_but_not_never)
{
    fixture.settings.max_bytes = 2 * MIB;
    open_store();
    struct entry dear = sample_result(0, SIZE);
    dear.cost_us = 1000000;
    put_results(1000, 1600, SIZE, nullptr);
    put(dear, nullptr);
    uint32_t next = 2;
    for (; next < 100 || holds(sample_result(50, SIZE)); next += 10) {
        put_results(next, next + 10, SIZE, nullptr);
        store_stats();
    }
    ck_assert_msg(holds(sample_result(0, SIZE)), "it went before cheap entries that came later");
    put_results(next, 2 * next, SIZE, nullptr);
    store_stats();
    ck_assert(!holds(sample_result(0, SIZE)));
}
END_TEST

static void open_format_1(void)
{
    struct buffer sql = read_file(SOURCE_DIR "/tests/store/format-1.sql");
    query_file((const char *)sql.data);
    buffer_free(&sql);
    open_store();
}

START_TEST(a_store_of_format_1_opens_whole)
{
    open_format_1();
    ck_assert_uint_eq(count_held(0, 3, 300), 3);
    ck_assert(holds(sample_blob(100, 40)));
    ck_assert_int_eq(store_stat("pinned"), 1);
    ck_assert_uint_ge(prefetch("game", MIB), 4);
    put_results(3, 6, 300, "game");
    close_store();
    /* A rebuild keeps only those whose input, request and every checksum are right. */
    ck_assert_int_eq(query_file("SELECT count(*) FROM dictionaries"), 1);
    query_file("PRAGMA application_id = 0");
    open_store();
    wait_for_repair();
    ck_assert_int_eq(store_stat("entries"), 7);
}
END_TEST

START_TEST(an_opened_store_of_format_1_has_the_schema_of_a_new_one)
{
    reopen_store();
    close_store();
    const int64_t seal = query_file("PRAGMA application_id");
    empty_folder();
    open_format_1();
    ck_assert_int_eq(store_stat("repairs"), 0);
    close_store();
    ck_assert_msg(query_file("PRAGMA application_id") == seal, "add a migration; edit none");
}
END_TEST

static atomic_bool has_stalled;
static int64_t rows_after_stall;

static bool stall_and_count(struct store_task *, struct database *db)
{
    has_stalled = true;
    while (!db->lookup_waiting)
        sleep_us(1000);
    sleep_us(250000);
    sql_run(db,
            "WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            "SELECT count(*) FROM n",
            VALUES(sql_int(rows_after_stall)));
    return false;
}

static void ignore_end(struct store_task *)
{
}

START_TEST(a_lookup_waits_for_a_stalled_step_but_not_for_a_long_one)
{
    const bool is_long = _i;
    open_store();
    put(sample_result(0, 100), "game");
    rows_after_stall = is_long ? 100000 : 3000;
    static struct store_task task = {.step = stall_and_count, .done = ignore_end};
    store_run(fixture.store, &task);
    while (!has_stalled)
        sleep_us(1000);
    ck_assert_int_eq(holds(sample_result(0, 100)), !is_long);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("store");
    TCase *group = add_store_group(suite, "store");
    tcase_add_test(group, entries_are_seen_at_once_and_after_a_restart);
    tcase_add_test(group, closing_commits_everything);
    tcase_add_test(group, a_store_without_a_folder_works);
    tcase_add_test(group, equal_bytes_are_stored_once_and_compressed);
    tcase_add_test(group, a_blob_replaces_an_earlier_one);
    tcase_add_test(group, a_verdict_is_kept_only_beside_a_result_and_never_taken_back);
    tcase_add_test(group, after_a_miss_the_filter_comes_to_deny_absent_keys);
    tcase_add_test(group, files_are_private_and_need_no_shared_memory);
    tcase_add_test(group, applications_are_counted_and_a_repeated_launch_adds_nothing);
    tcase_add_test(group, prefetch_follows_the_order_of_first_use);
    tcase_add_test(group, closing_ends_a_prefetch);
    tcase_add_test(group, what_was_dear_to_make_is_evicted_later_but_not_never);
    tcase_add_test(group, a_store_of_format_1_opens_whole);
    tcase_add_test(group, an_opened_store_of_format_1_has_the_schema_of_a_new_one);
    tcase_add_loop_test(group, a_lookup_waits_for_a_stalled_step_but_not_for_a_long_one, 0, 2);
    return suite;
}
