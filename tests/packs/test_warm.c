/* Requests that are converted ahead of time: after an upgrade, from packs, and for the library. */
#include "common/clock.h"
#include "daemon/warm.h"
#include "tests/packs/support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

START_TEST(an_upgrade_redoes_the_requests_and_retires_the_old_results)
{
    convert_range("game", 0, 100);
    convert_range("editor", 100, 110);
    put_blobs(0, 5);
    json_decref(admin("{\"command\": \"pin\", \"application\": \"editor\"}"));
    upgrade();
    await_statistic("conversions", 110);
    /* It waits for the daemon's own run, and finds nothing left. */
    ck_assert_int_eq(count_from("warm", "requests"), 0);
    ck_assert_int_eq(statistic("entries"), 115);
    ck_assert_int_eq(count_from("export x.pack --application editor --pinned", "entries"), 10);
    ck_assert_int_eq(count_from("export x.pack --application game", "entries"), 100);
    restart();
    assert_cached(0, 110);
    assert_blobs(0, 5);
    ck_assert_int_eq(statistic("conversions"), 0);
}
END_TEST

/* Reads the order of conversion from that of the store, which an export keeps. */
START_TEST(the_most_used_are_redone_first)
{
    setenv("SHADERCACHE_WORKERS", "1", 1);
    convert_range("game", 0, 100);
    convert_range("game", 80, 82);
    convert_range("game", 81, 82);
    upgrade();
    count_from("warm", "requests");
    count_from("export all.pack", "entries");
    struct pack *pack = open_pack("all.pack");
    ck_assert_uint_eq(pack->trailer.entry_count, 100);
    /* Within a batch, a request that need not ask the store can overtake one that did. */
    for (uint32_t number = 80; number < 82; number++) {
        struct buffer module = numbered_shader(number);
        const shc_hash input = hash_span(buffer_span(&module));
        bool is_early = false;
        for (size_t i = 0; i < WARM_BATCH_ENTRIES; i++)
            is_early |=
                hash_equal(pack->contents[pack->entries[i].parts[PART_INPUT] - 1].hash, input);
        ck_assert(is_early);
        buffer_free(&module);
    }
    pack_close(pack);
}
END_TEST

START_TEST(an_upgrade_keeps_the_order_of_eviction)
{
    /* Blobs stay as they are, so they show the place of the redone result. */
    convert_range("game", 0, 1);
    put_blobs(0, 20);
    upgrade();
    count_from("warm", "requests");
    ck_assert_int_eq(count_from("evict --to-size 200K", "pinned_kept"), 0);
    ck_assert(!is_cached(0));
    assert_blobs(19, 20);
}
END_TEST

START_TEST(warming_that_was_cut_short_goes_on_at_the_next_start)
{
    convert_range("game", 0, 400);
    upgrade();
    while (statistic("conversions") < 70)
        sleep_us(1000);
    if (_i)
        kill_and_wait((pid_t)statistic("pid"));
    restart();
    for (uint32_t number = 0; number < 400; number++)
        while (!is_cached(number))
            sleep_us(1000);
    await_statistic("entries", 400);
}
END_TEST

START_TEST(warming_leaves_shared_memory_to_running_programs)
{
    convert_range("game", 0, 1500);
    count_from("export all.pack", "entries");
    setenv("SHADERCACHE_MEMORY_SIZE", "256K", 1);
    use_cache("other");
    convert_numbered(client, 5000);
    ck_assert_int_eq(count_from("warm all.pack", "converted"), 1500);
    ck_assert_int_eq(convert_numbered(client, 5000), SHC_SERVED_MEMORY);
}
END_TEST

START_TEST(warm_converts_what_the_cache_lacks_of_a_pack)
{
    convert_range("game", 0, 30);
    count_from("export all.pack", "entries");
    use_cache("other");
    convert_range("game", 0, 10);
    ck_assert_int_eq(count_from("warm all.pack", "converted"), 20);
    ck_assert_int_eq(count_from("warm all.pack", "present"), 30);
    assert_cached(0, 30);
    use_cache("strict");
    setenv("SHADERCACHE_MAX_INPUT_SIZE", "100", 1);
    assert_fails("warm all.pack", "max_input_size");
}
END_TEST

START_TEST(another_builds_pack_supplies_only_requests)
{
    make_wrong_pack("wrong.pack", WRONG_RESULT);
    put_blobs(0, 3);
    count_from("export blobs.pack --kind blob", "entries");
    use_cache("other");
    upgrade();
    ck_assert_int_eq(count_from("import blobs.pack", "skipped"), 3);
    ck_assert_int_eq(count_from("import wrong.pack", "queued"), 1);
    await_statistic("entries", 1);
    ck_assert_int_eq(statistic("conversions"), 1);
    assert_cached(1, 2);
}
END_TEST

START_TEST(the_library_carries_an_applications_requests)
{
    convert_range("game", 0, 20);
    convert_range("editor", 20, 30);
    shc_client *game = new_client(&(shc_client_settings){.application = "game"});
    shc_result data;
    ck_assert_int_eq(shc_pack_export(game, &data), SHC_OK);
    shc_client_destroy(&game);
    use_cache("other");
    game = new_client(&(shc_client_settings){.application = "sequel"});
    for (int launch = 0; launch < 2; launch++) {
        ck_assert_int_eq(shc_pack_import(game, data.code, data.size, nullptr), SHC_OK);
        /* Warming from packs takes turns, so this ends after the import's. */
        count_from("export none.pack --kind blob", "entries");
        count_from("warm none.pack", "requests");
        ck_assert_int_eq(statistic("conversions"), 20);
    }
    ck_assert_int_eq(count_from("export x.pack --application sequel", "entries"), 20);
    ck_assert_int_eq(count_from("export x.pack --application game", "entries"), 0);
    assert_cached(0, 20);
    shc_result_release(&data);
    shc_client_destroy(&game);
}
END_TEST

START_TEST(the_library_cannot_write_a_result)
{
    make_wrong_pack("wrong.pack", WRONG_RESULT);
    use_cache("other");
    const int file = open("wrong.pack", O_RDONLY);
    ck_assert_int_eq(shc_pack_import_file(client, file, nullptr), SHC_OK);
    close(file);
    await_statistic("entries", 1);
    assert_cached(1, 2);
}
END_TEST

static void assert_refused(shc_status status, shc_result *result, const char *cause)
{
    ck_assert_int_ne(status, SHC_OK);
    ck_assert_msg(strstr(result->message, cause), "%s", result->message);
    shc_result_release(result);
}

START_TEST(the_library_refuses_bad_data)
{
    convert_range("game", 0, 5);
    count_from("export all.pack", "entries");
    use_cache("other");
    struct buffer pack = read_file("all.pack");
    shc_result result;
    assert_refused(shc_pack_import(client, pack.data, pack.size - 1, &result), &result, "trunc");
    pack.data[40] ^= 1;
    assert_refused(shc_pack_import(client, pack.data, pack.size, &result), &result, "checksum");
    assert_refused(shc_pack_import(client, nullptr, 0, &result), &result, "empty");
    assert_refused(shc_pack_import(client, nullptr, 1, &result), &result, "NULL");
    assert_refused(shc_pack_import_file(client, -1, &result), &result, "not open");
    assert_refused(shc_pack_export(nullptr, &result), &result, "NULL");
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    assert_refused(shc_pack_import_file(client, ends[0], &result), &result, "regular file");
    ck_assert_int_eq(statistic("entries"), 0);
    buffer_free(&pack);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("warming");
    TCase *group = suite_add_cache_group(suite, "warm");
    tcase_add_test(group, an_upgrade_redoes_the_requests_and_retires_the_old_results);
    tcase_add_test(group, the_most_used_are_redone_first);
    tcase_add_test(group, an_upgrade_keeps_the_order_of_eviction);
    tcase_add_loop_test(group, warming_that_was_cut_short_goes_on_at_the_next_start, 0, 2);
    tcase_add_test(group, warming_leaves_shared_memory_to_running_programs);
    tcase_add_test(group, warm_converts_what_the_cache_lacks_of_a_pack);
    tcase_add_test(group, another_builds_pack_supplies_only_requests);
    tcase_add_test(group, the_library_carries_an_applications_requests);
    tcase_add_test(group, the_library_cannot_write_a_result);
    tcase_add_test(group, the_library_refuses_bad_data);
    return suite;
}
