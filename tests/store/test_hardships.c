/* The ways in which caches on disk are known to fail their users, with the real daemon. */
#include "common/clock.h"
#include "common/json/json.h"
#include "tests/store/fixture.h"
#include "tests/store/users.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#define SHADERS 150U

static void launch(uint32_t count)
{
    shc_client *game = new_client(&(shc_client_settings){.application = "game"});
    for (uint32_t number = 0; number < count; number++)
        convert_numbered(game, number);
    shc_client_destroy(&game);
}

START_TEST(a_damaged_store_gives_misses_and_is_repaired)
{
    uint64_t seed = 1779;
    int64_t converted = 0;
    const int rounds = 12;
    for (int round = 0; round < rounds; round++) {
        launch(SHADERS);
        stop_daemon();
        damage_file(STORE_FILE, &seed);
        launch(SHADERS);
        converted += statistic("conversions");
        ck_assert_int_eq(shell(nullptr, "shadercache verify --repair"), 0);
        ck_assert_int_eq(shell(nullptr, "shadercache verify"), 0);
        restart();
    }
    ck_assert(converted > 0 && converted < rounds * (int64_t)SHADERS / 2);
}
END_TEST

START_TEST(a_damaged_log_loses_only_what_it_held)
{
    uint64_t seed = (uint64_t)_i;
    launch(20);
    const pid_t daemon = (pid_t)statistic("pid");
    for (uint32_t number = 20; shell(nullptr, "test -s " STORE_FILE "-wal") != 0; number++)
        convert_numbered(client, number);
    kill_and_wait(daemon);
    if (shell(nullptr, "test -s " STORE_FILE "-wal") == 0)
        damage_file(STORE_FILE "-wal", &seed);
    assert_cached(0, 20);
    launch(40);
    ck_assert_int_eq(shell(nullptr, "shadercache verify"), 0);
}
END_TEST

START_TEST(a_newer_format_is_refused_and_left_alone)
{
    launch(3);
    stop_daemon();
    seal_as_format(STORE_FILE, 99);
    struct buffer output;
    ck_assert_int_eq(shell(nullptr, "cp " STORE_FILE " before.db"), 0);
    ck_assert_int_eq(shell(&output, "shadercache stats 2>&1"), 3);
    ck_assert_msg(strstr((const char *)output.data, "has format 99"), "%s", output.data);
    ck_assert_int_eq(shell(nullptr, "cmp " STORE_FILE " before.db"), 0);
    buffer_free(&output);
}
END_TEST

/* The limit on a file's size stands in for the disk's; test_faults has the real error. */
START_TEST(results_arrive_without_room_and_storing_resumes)
{
    launch(20);
    put_noise(0, 100);
    const int daemon = (int)statistic("pid");
    if (shell(nullptr, "prlimit --pid %d --fsize=1:", daemon) == 127) {
        puts("skipped: a full disk, for lack of prlimit");
        return;
    }
    launch(40);
    put_noise(0, 200);
    ck_assert(strstr(storing_problem(), "File too large"));
    ck_assert_int_eq(statistic("not_stored"), 21);
    ck_assert_int_eq(statistic("entries"), 21);
    ck_assert(has_noise(0, 200));
    ck_assert_int_eq(shell(nullptr, "prlimit --pid %d --fsize=unlimited:", daemon), 0);
    convert_range("game", 40, 50);
    ck_assert_str_eq(storing_problem(), "");
    restart();
    assert_cached(0, 20);
    assert_cached(40, 50);
    ck_assert_msg(!has_noise(0, 100), "a blob came back from before its replacement");
    ck_assert_int_eq(statistic("repairs"), 0);
}
END_TEST

static bool can_mount_a_disk(void)
{
    if (shell(nullptr, "mkdir disk && unshare -rm mount -t tmpfs none disk 2>/dev/null") == 0)
        return true;
    puts("skipped: a small disk, for lack of a mount namespace");
    return false;
}

/* Runs commands with the cache on a disk of 2 MiB, which `fill` fills. */
static int on_a_small_disk(const char *commands)
{
    return shell(nullptr,
                 "unshare -rm sh -ec '"
                 "mount -t tmpfs -o size=2m none disk; export SHADERCACHE_DIR=$PWD/disk/cache;"
                 "trap \"shadercache stop\" EXIT;"
                 "fill() { cat /dev/zero >>disk/filler 2>&- || :; }; %s' >/dev/null",
                 commands);
}

/* `ls` makes each result a commit of its own, and their log is far larger than what they store. */
START_TEST(the_log_leaves_a_small_disk_to_the_entries)
{
    if (!can_mount_a_disk())
        return;
    for (uint32_t number = 0; number < 20; number++) {
        char name[16];
        snprintf(name, sizeof name, "%u.spv", number);
        save_numbered(name, number);
    }
    ck_assert_int_eq(on_a_small_disk("head -c 1500K /dev/zero >disk/filler;"
                                     "for file in *.spv; do shadercache convert $file --to msl;"
                                     "shadercache ls --all; done;"
                                     "shadercache stats --json | grep \"entries.:20,\""),
                     0);
}
END_TEST

START_TEST(evicting_works_on_a_full_disk)
{
    if (!can_mount_a_disk())
        return;
    launch(SHADERS);
    ck_assert_int_eq(shell(nullptr, "shadercache export all.pack >/dev/null"), 0);
    /* The disk fills under a running daemon, and then with none. */
    ck_assert_int_eq(
        on_a_small_disk("shadercache import all.pack; fill; shadercache evict --to-size 200K;"
                        "shadercache verify; shadercache ls | grep msl; shadercache stop;"
                        "fill; shadercache evict --all; shadercache verify; echo fits >disk/more;"
                        "shadercache stats --json | grep \"entries.:0,.*repairs.:0,\""),
        0);
}
END_TEST

START_TEST(a_repeated_launch_adds_nothing)
{
    int64_t settled = 0;
    for (int round = 0; round < 10; round++) {
        launch(SHADERS);
        ck_assert_int_eq(statistic("conversions"), round ? 0 : SHADERS);
        const int64_t shown = shown_bytes();
        /* The first uses make the rows a byte longer, and shuffle the indexes. */
        if (round < 3)
            settled = shown;
        ck_assert_int_le(shown, settled + 8 * KIB);
        restart();
    }
    ck_assert_int_eq(statistic("entries"), SHADERS);
}
END_TEST

static bool is_in_memory(shc_client *user, uint32_t number)
{
    struct buffer module = numbered_shader(number);
    shc_result result;
    const shc_status status =
        shc_peek(user, &(shc_request){.code = module.data, .size = module.size}, &result);
    if (status == SHC_OK)
        assert_is_numbered(&result, number);
    shc_result_release(&result);
    buffer_free(&module);
    return status == SHC_OK;
}

START_TEST(connecting_brings_back_what_the_application_used)
{
    launch(SHADERS);
    convert_range("other", 1000, 1001);
    restart();
    shc_client *game = new_client(&(shc_client_settings){.application = "game"});
    convert_numbered(game, 2000);
    for (uint32_t number = 0; number < SHADERS; number++)
        while (!is_in_memory(game, number))
            sleep_us(2000);
    ck_assert(!is_in_memory(game, 1000));
    shc_client_destroy(&game);
}
END_TEST

static int64_t bytes_read_for_first_hit(const char *newcomer)
{
    restart();
    shc_client *user = new_client(&(shc_client_settings){.application = newcomer});
    ck_assert_int_eq(convert_numbered(user, 0), SHC_SERVED_DISK);
    shc_client_destroy(&user);
    /* Gives any scan in the background the time to show. */
    sleep_us(300000);
    ask("list", "'limit': 5");
    struct buffer output;
    shell(&output, "sed -n 's/^rchar: //p' /proc/%d/io", (int)statistic("pid"));
    const int64_t bytes = strtoll((const char *)output.data, nullptr, 10);
    buffer_free(&output);
    return bytes;
}

START_TEST(starting_reads_no_more_of_a_large_store)
{
    launch(10);
    const int64_t small = bytes_read_for_first_hit("first");
    if (!small) {
        puts("skipped: the reads of a start, for lack of /proc/PID/io");
        return;
    }
    for (uint32_t number = 0; number < 8000; number++)
        put_noise(number, 16);
    ck_assert_int_gt(statistic("disk_bytes"), 2 * MIB);
    ck_assert_int_lt(bytes_read_for_first_hit("second"), small + 200 * KIB);
}
END_TEST

/* A daemon on another host is a process that holds SQLite's lock, and that we cannot reach. */
START_TEST(a_store_locked_from_elsewhere_is_left_alone)
{
    launch(5);
    ck_assert_int_eq(statistic("entries"), 5);
    ck_assert_int_ne(access(STORE_FILE "-shm", F_OK), 0);
    sqlite3 *other_host;
    const char *lock = "PRAGMA locking_mode = EXCLUSIVE; SELECT count(*) FROM entries";
    ck_assert_int_eq(sqlite3_open(STORE_FILE, &other_host), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(other_host, lock, nullptr, nullptr, nullptr), SQLITE_BUSY);
    stop_daemon();
    ck_assert_int_eq(sqlite3_exec(other_host, lock, nullptr, nullptr, nullptr), SQLITE_OK);

    ck_assert_int_eq(shell(nullptr, "cat " STORE_FILE "* >before"), 0);
    launch(10);
    ck_assert(strstr(storing_problem(), "locked"));
    ck_assert_int_eq(shell(nullptr, "cat " STORE_FILE "* | cmp - before"), 0);
    sqlite3_close(other_host);
    ck_assert_str_eq(storing_problem(), "");
    convert_numbered(client, 10);
    restart();
    ck_assert_int_eq(statistic("entries"), 6);
    assert_cached(0, 5);
}
END_TEST

/* What comes back with a result, or NULL if the request is refused. */
static json_t *answer_to(json_t *config, struct span module, shc_served *served)
{
    struct parsed_request parsed;
    struct buffer outputs = {};
    struct error error;
    shc_result result = {};
    json_t *answer = nullptr;
    if (request_from_json(config, &parsed, &error)) {
        shc_request request = parsed.decoded.request;
        request.code = module.data;
        request.size = module.size;
        if (request_add_outputs(&request, &outputs, &error) &&
            shc_convert(client, &request, &result) == SHC_OK)
            ck_assert(result_to_json(&request, &result, answer = json_object()));
    }
    *served = result.served;
    json_object_del(answer, "served");
    shc_result_release(&result);
    buffer_free(&outputs);
    parsed_request_free(&parsed);
    return answer;
}

static void add_config(json_t *configs, shc_request request, uint32_t scope)
{
    for (request.target = SHC_TARGET_MSL; request.target <= SHC_TARGET_HLSL; request.target++)
        if (scope & FOR_TARGET(request.target))
            json_array_append_new(configs, request_to_json(&request));
}

/* One request for each option and each numeric column of the field table. */
static json_t *a_config_for_each_field(void)
{
    json_t *configs = json_array();
    for (uint32_t id = 1; id < OPTION_LIMIT; id++) {
        const shc_option option = {(shc_option_id)id, option_rules[id].fallback == 1 ? 0 : 1};
        add_config(configs, (shc_request){.options = &option, .option_count = 1},
                   option_rules[id].scope);
    }
    for (const struct list *list = lists + TAG_OPTIONS + 1; list < lists + TAG_COUNT; list++) {
        for (size_t column = 0; column < list->column_count; column++) {
            alignas(8) uint8_t entry[256] = {};
            for (size_t i = 0; i < list->column_count; i++) {
                const struct column *at = &list->columns[i];
                entry[at->offset] = at->type == TYPE_STAGE ? SHC_STAGE_FRAGMENT : at->omitted;
            }
            if (column_kind(&list->columns[column]) <= FIELD_BITS)
                entry[list->columns[column].offset] ^= 1;
            shc_request request = {};
            memcpy((uint8_t *)&request + list->entries_at, &(const uint8_t *){entry},
                   sizeof(void *));
            ((uint8_t *)&request)[list->count_at] = 1;
            add_config(configs, request, list->scope);
        }
    }
    return configs;
}

START_TEST(every_field_survives_a_restart)
{
    struct buffer compiled = tool_compile_file(SOURCE_DIR "/examples/shaders/textured.frag");
    const struct span module = buffer_span(&compiled);
    json_t *configs = a_config_for_each_field(), *answers = json_array();
    shc_served served;
    for (size_t i = 0; i < json_array_size(configs); i++) {
        json_t *answer = answer_to(json_array_get(configs, i), module, &served);
        json_array_append_new(answers, answer ? answer : json_null());
    }
    const int64_t entries = statistic("entries");
    ck_assert_int_gt(entries, 60);
    restart();
    for (size_t i = 0; i < json_array_size(configs); i++) {
        const json_t *before = json_array_get(answers, i);
        if (json_is_null(before))
            continue;
        json_t *after = answer_to(json_array_get(configs, i), module, &served);
        ck_assert(json_equal(before, after) && served != SHC_SERVED_CONVERTED);
        /* The key covers every field that matters, so the stored request has lost none. */
        const json_t *shown =
            ask("show", "'key': '%s'", json_string_value(json_object_get(before, "key")));
        json_t *again = answer_to(json_object_get(shown, "config"), module, &served);
        ck_assert(json_equal(json_object_get(again, "key"), json_object_get(before, "key")));
        json_decref(after);
        json_decref(again);
    }
    ck_assert_int_eq(count_from("verify --reconvert", "reconverted"), entries);
    json_decref(configs);
    json_decref(answers);
    buffer_free(&compiled);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hardships");
    TCase *group = suite_add_cache_group(suite, "hardships");
    tcase_add_test(group, a_damaged_store_gives_misses_and_is_repaired);
    tcase_add_loop_test(group, a_damaged_log_loses_only_what_it_held, 0, 3);
    tcase_add_test(group, a_newer_format_is_refused_and_left_alone);
    tcase_add_test(group, results_arrive_without_room_and_storing_resumes);
    tcase_add_test(group, the_log_leaves_a_small_disk_to_the_entries);
    tcase_add_test(group, evicting_works_on_a_full_disk);
    tcase_add_test(group, a_repeated_launch_adds_nothing);
    tcase_add_test(group, connecting_brings_back_what_the_application_used);
    tcase_add_test(group, starting_reads_no_more_of_a_large_store);
    tcase_add_test(group, a_store_locked_from_elsewhere_is_left_alone);
    tcase_add_test(group, every_field_survives_a_restart);
    return suite;
}
