#include "common/clock.h"
#include "tests/packs/support.h"
#include "tests/support/corpus.h"

#include <stdlib.h>

static int64_t folder_bytes(void)
{
    struct buffer output;
    ck_assert_int_eq(shell(&output, "du -sb \"$SHADERCACHE_DIR\""), 0);
    const int64_t bytes = strtoll((const char *)output.data, nullptr, 10);
    buffer_free(&output);
    return bytes;
}

START_TEST(an_empty_store_and_a_tiny_one_compact)
{
    ck_assert_int_eq(count_from("compact", "recompressed"), 0);
    convert_range("game", 0, 3);
    put_blobs(0, 1);
    ck_assert_int_gt(count_from("compact", "recompressed"), 0);
    restart();
    assert_cached(0, 3);
    assert_blobs(0, 1);
}
END_TEST

START_TEST(compaction_shrinks_the_folder_and_only_does_what_is_new)
{
    put_blobs(0, 400);
    restart();
    const int64_t before = folder_bytes();
    ck_assert_int_eq(count_from("compact", "recompressed"), 400);
    ck_assert_int_lt(folder_bytes(), before / 3);
    ck_assert_int_eq(count_from("compact", "recompressed"), 0);
    put_blobs(400, 410);
    ck_assert_int_eq(count_from("compact", "recompressed"), 10);
    /* So many new ones are worth new dictionaries. */
    put_blobs(410, 600);
    ck_assert_int_eq(count_from("compact", "recompressed"), 600);
    restart();
    assert_blobs(0, 600);
    /* The dictionaries go with the last entry. */
    count_from("evict --all", "evicted");
    const int64_t emptied = count_from("compact", "bytes_before");
    use_cache("new");
    ck_assert_int_eq(emptied, count_from("compact", "bytes_after"));
}
END_TEST

START_TEST(an_idle_daemon_compacts_unasked)
{
    setenv("SHADERCACHE_COMPACT_SECONDS", "0", 1);
    put_blobs(0, 400);
    restart();
    const int64_t before = folder_bytes();
    setenv("SHADERCACHE_COMPACT_SECONDS", "1", 1);
    /* The test's time limit ends this. */
    while (statistic("disk_bytes") > before / 3)
        sleep_us(50000);
    restart();
    assert_blobs(0, 400);
}
END_TEST

START_TEST(an_interrupted_compaction_loses_nothing_and_is_taken_up_again)
{
    uint32_t count = 0;
    int64_t left = 0;
    /* A fast machine needs more, to be caught in the middle. */
    for (uint32_t more = 600; !left; more *= 2) {
        put_blobs(count, count + more);
        count += more;
        if (!interrupt("{\"command\": \"compact\"}", nullptr, 0.1, (enum interruption)_i))
            continue;
        restart();
        assert_blobs(0, count);
        left = count_from("compact", "recompressed");
    }
    ck_assert_int_lt(left, count);
    restart();
    assert_blobs(0, count);
}
END_TEST

static bool compact(uint32_t)
{
    return shell(nullptr, "shadercache compact && shadercache compact") == 0;
}

START_TEST(entries_come_and_go_during_a_compaction)
{
    setenv("SHADERCACHE_MAX_SIZE", "4M", 1);
    setenv("SHADERCACHE_MEMORY_SIZE", "256K", 1);
    put_blobs(0, 300);
    const pid_t child = start_child(compact, 0);
    for (uint32_t number = 300; number < 1200; number += 30) {
        put_blobs(number, number + 30);
        assert_blobs(number - 30, number);
    }
    finish_child(child);
    json_t *verdict = admin("{\"command\": \"verify\"}");
    ck_assert(json_is_true(json_object_get(verdict, "ok")));
    json_decref(verdict);
    ck_assert_int_le(folder_bytes(), 4 * MIB);
}
END_TEST

START_TEST(real_shaders_read_back_identical)
{
    const bool is_long = tests_are_long();
    if (!getenv("SHADERCACHE_CORPUS")) {
        puts("skipped: compacting the corpus");
        return;
    }
    ck_assert_int_eq(shell(nullptr,
                           "mkdir in && find \"$SHADERCACHE_CORPUS/engine\" -name '*.spv' | sort | "
                           "awk 'NR %% %d == 0' | xargs -d '\\n' cp --backup=numbered -t in",
                           is_long ? 1 : 10),
                     0);
    static const char convert[] = "shadercache convert in --to msl --set msl_version=2.3 -o";
    ck_assert_int_eq(shell(nullptr, "%s before", convert), 0);
    restart();
    const int64_t before = folder_bytes();
    count_from("compact", "recompressed");
    ck_assert_int_lt(folder_bytes(), is_long ? 8000000 : before * 2 / 3);
    restart();
    ck_assert_int_eq(shell(nullptr, "%s after && diff -r before after", convert), 0);
    ck_assert_int_eq(statistic("conversions"), 0);
    /* The inputs have survived too, if another cache can convert from them alone. */
    count_from("export all.pack", "entries");
    use_cache("other");
    const int64_t converted = count_from("import --reconvert all.pack", "converted");
    ck_assert_int_eq(shell(nullptr, "%s again && diff -r before again", convert), 0);
    ck_assert_int_eq(statistic("conversions"), converted);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("compaction");
    TCase *group = suite_add_cache_group(suite, "compact");
    tcase_add_test(group, an_empty_store_and_a_tiny_one_compact);
    tcase_add_test(group, compaction_shrinks_the_folder_and_only_does_what_is_new);
    tcase_add_test(group, an_idle_daemon_compacts_unasked);
    tcase_add_loop_test(group, an_interrupted_compaction_loses_nothing_and_is_taken_up_again, 0,
                        INTERRUPTION_COUNT);
    tcase_add_test(group, entries_come_and_go_during_a_compaction);
    tcase_add_test(group, real_shaders_read_back_identical);
    return suite;
}
