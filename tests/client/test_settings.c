/* The daemon's flags, variables and config file. */
#include "tests/support/cache.h"

#include "common/units.h"

#include <stdlib.h>
#include <unistd.h>

static void write_config(const char *text)
{
    ck_assert_int_eq(shell(nullptr, "mkdir -p shadercache"), 0);
    FILE *file = fopen("shadercache/config", "wb");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(flags_override_variables_which_override_the_file)
{
    write_config("\xef\xbb\xbf# saved on Windows\r\n\r\n[daemon]\r\nworkers=1\r\n"
                 "  Memory-Size = 3 MiB ; a remark\r\n");
    ck_assert_int_eq(statistic("memory_max_bytes"), 3 * MIB);
    stop_daemon();
    setenv("SHADERCACHE_MEMORY_SIZE", "4m", 1);
    ck_assert_int_eq(statistic("memory_max_bytes"), 4 * MIB);
    stop_daemon();
    ck_assert_int_eq(shell(nullptr, "shadercached --detach --memory-size 5M"), 0);
    ck_assert_int_eq(statistic("memory_max_bytes"), 5 * MIB);
}
END_TEST

START_TEST(a_socket_named_in_the_file_is_found)
{
    write_config("socket = elsewhere.sock\n");
    convert_numbered(client, 1);
    ck_assert_int_eq(shell(nullptr, "test -S elsewhere.sock"), 0);
}
END_TEST

START_TEST(a_wrong_setting_reaches_the_caller_with_its_line)
{
    static const char *const cases[][2] = {
        {"\nmax_siez = 1G\n", "line 2: unknown setting 'max_siez'; did you mean 'max_size'?"},
        {"max_size = 1,5G\n", "line 1: max_size: '1,5G' is not a size"},
        {"max_size = 10\n", "less than the limit"},
        {"max_size\n", "line 1: expected NAME = VALUE"},
    };
    write_config(cases[_i][0]);
    shc_result result;
    ck_assert_int_eq(shc_blob_get(client, &(shc_blob_name){}, &result), SHC_ERROR_NO_DAEMON);
    ck_assert_msg(strstr(result.message, cases[_i][1]), "%s", result.message);
    shc_result_release(&result);
}
END_TEST

START_TEST(sizes_are_read_as_people_write_them)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"4096", 4096}, {"4k", 4096}, {"1.5G", 1536 * MIB}, {"2 MB", 2 * MIB}, {"7b", 7}};
    static const char *const bad[] = {"",   "G",   "-1",        "1e3", "0x10",
                                      "4X", "4MM", "99999999T", "nan"};
    struct error error;
    uint64_t bytes;
    for (size_t i = 0; i < ARRAY_SIZE(good); i++)
        ck_assert_msg(parse_size(good[i].text, &bytes, &error) && bytes == good[i].bytes, "%s",
                      good[i].text);
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
        ck_assert_msg(!parse_size(bad[i], &bytes, &error), "%s", bad[i]);
}
END_TEST

START_TEST(an_idle_daemon_ends)
{
    setenv("SHADERCACHE_IDLE_SECONDS", "1", 1);
    shc_client *passing = new_client(nullptr);
    convert_numbered(passing, 1);
    shc_client_destroy(&passing);
    ck_assert_int_eq(shell(nullptr, "flock cache/lock true"), 0);
    ck_assert_int_ne(access("cache/run/socket", F_OK), 0);
    ck_assert_int_eq(statistic("entries"), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("settings");
    TCase *group = suite_add_cache_group(suite, "settings");
    tcase_add_test(group, flags_override_variables_which_override_the_file);
    tcase_add_test(group, a_socket_named_in_the_file_is_found);
    tcase_add_loop_test(group, a_wrong_setting_reaches_the_caller_with_its_line, 0, 4);
    tcase_add_test(group, sizes_are_read_as_people_write_them);
    tcase_add_test(group, an_idle_daemon_ends);
    return suite;
}
