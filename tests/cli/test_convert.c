/* What `convert` reads, and what it prints. */
#include "tests/cli/support.h"

#include <stdlib.h>
#include <sys/stat.h>

START_TEST(a_miss_then_a_hit_then_a_hit_from_disk)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    run(0, "spirv-cross --msl --msl-version 20300 a.spv");
    char *expected = strdup(out);
    static const char *const tiers[] = {"converted", "memory", "disk"};
    for (size_t i = 0; i < ARRAY_SIZE(tiers); i++) {
        if (i == 2) {
            run(0, "shadercache stop");
            /* What a known application used may be prefetched before it asks. */
            setenv("SHADERCACHE_APPLICATION", "newcomer", 1);
        }
        convert("a.spv --to msl --set msl_version=2.3");
        ck_assert_str_eq(text_at(0, "served"), tiers[i]);
        ck_assert_str_eq(text_at(0, "code"), expected);
        ck_assert_str_eq(text_at(0, "file"), "a.spv");
        ck_assert(json_is_array(member_at(0, "passes")));
        run(0, "shadercache stats --json");
        ck_assert_int_eq(integer_at(0, "hits"), i > 0);
        ck_assert_int_eq(integer_at(0, "misses"), i < 2);
        ck_assert_int_eq(integer_at(0, "conversions"), i < 2);
        ck_assert_int_eq(integer_at(0, "entries"), 1);
        ck_assert(integer_at(0, "pid") > 1 && integer_at(0, "disk_bytes") > 0);
    }
    run(0, "shadercache convert - --to=MSL -s msl_version=20300 <a.spv");
    ck_assert_str_eq(out, expected);
    run(0, "cat a.spv | shadercache convert - -t msl -s msl_version=2.3 -o -");
    ck_assert_str_eq(out, expected);
    ck_assert_str_eq(err, "");
    ck_assert_int_eq(statistic("conversions"), 0);
    free(expected);
}
END_TEST

START_TEST(sixty_four_cold_processes_share_a_daemon_and_a_conversion)
{
    save_numbered("a.spv", 64);
    run(0, "for i in $(seq 64); do (shadercache convert a.spv --to msl >out$i || echo failed; "
           "shadercache stats --json >stats$i) & done; wait");
    ck_assert_str_eq(out, "");
    run(0,
        "grep -l ' = 64u;' out* | wc -l; cat stats* | grep -o '\"pid\":[0-9]*' | sort -u | wc -l");
    ck_assert_str_eq(out, "64\n1\n");
    run(0, "shadercache stats --json");
    ck_assert_int_eq(integer_at(0, "conversions"), 1);
    ck_assert_int_eq(integer_at(0, "validations"), 1);
    ck_assert_int_eq(integer_at(0, "hits") + integer_at(0, "misses"), 64);
    ck_assert_int_eq(integer_at(0, "misses_by_cause.new_input"), 1);
    ck_assert_int_eq(integer_at(0, "misses_by_cause.in_flight"), integer_at(0, "misses") - 1);
}
END_TEST

/* More files than are in flight at once, some stored and some not. */
START_TEST(a_long_batch_keeps_its_order)
{
    constexpr size_t FILES = 600;
    ck_assert(mkdir("in", 0700) == 0);
    char path[32];
    for (uint32_t i = 0; i < FILES; i++) {
        snprintf(path, sizeof path, "in/%03u.spv", i);
        save_numbered(path, i);
    }
    run(0, "shadercache convert in/[14]*.spv --to msl && shadercache stop");
    run(0, "shadercache convert in --to msl --json");
    for (uint32_t i = 0; i < FILES; i++) {
        snprintf(path, sizeof path, "in/%03u.spv", i);
        ck_assert_str_eq(text_at(i, "file"), path);
        assert_is_numbered(&(shc_result){.code = text_at(i, "code")}, i);
        ck_assert((strcmp(text_at(i, "served"), "converted") != 0) == (i / 100 % 3 == 1));
    }
    ck_assert_int_eq(statistic("conversions"), 400);
    ck_assert_int_eq(statistic("hits"), 200);
}
END_TEST

START_TEST(a_closed_pipe_ends_the_command_quietly)
{
    static const char *const commands[] = {"convert a.spv --to msl",
                                           "convert a.spv a.spv -t msl",
                                           "reflect a.spv",
                                           "ls",
                                           "top",
                                           "options",
                                           "--help"};
    save_numbered("a.spv", 1);
    /* Opening both ends and closing one leaves a pipe that nobody reads. */
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        run(1, "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; shadercache %s >&4",
            commands[i]);
        ck_assert_str_eq(err, "");
    }
}
END_TEST

START_TEST(closed_standard_streams_do_not_become_the_socket)
{
    save_numbered("a.spv", 1);
    run(1, "shadercache convert a.spv --to msl >&-");
    assert_has(err, "cannot write to standard output");
    run(1, "shadercache convert a.spv missing a.spv --to msl --json 2>&- <&-");
    ck_assert_str_eq(text_at(2, "served"), "memory");
}
END_TEST

static const char *const configs[] = {
    "{\"options\": {\"msl_version\": \"2.3\"},\n\"bindings\": [{\"stage\": \"fragment\", \"set\": "
    "0, "
    "\"binding\": 1, \"type\": \"sampled_image\", \"texture\": 3, \"sampler\": 4}, {\"binding\": "
    "9}],"
    "\"inputs\": [{\"location\": 0}, {\"location\": 5}]}\n",
    "\xef\xbb\xbf\r\n{\r\n\t\"Options\": {\"MSL_Version\": 20300},\r\n\r\n\"Bindings\": "
    "[{\"Stage\": "
    "\"Fragment\", \"binding\": 1, \"texture\": 3, \"sampler\": 4, \"out_used\": false},\r\n"
    "{\"binding\": 9, \"out_used\": true}], \"inputs\": [{}, {\"location\": 5}]}"};

START_TEST(a_config_file_reads_the_same_however_it_was_saved)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
        save_text("-my 'c\xc3\xb6nfig\xff", configs[i]);
        convert("a.spv --to msl --config -my*");
        assert_has(text_at(0, "code"), "[[texture(3)]]");
        ck_assert(json_is_true(member_at(0, "bindings.0.out_used")));
        ck_assert(json_is_false(member_at(0, "bindings.1.out_used")));
        ck_assert(json_is_true(member_at(0, "inputs.0.out_used")));
        ck_assert(json_is_false(member_at(0, "inputs.1.out_used")));
    }
    ck_assert_int_eq(statistic("conversions"), 1);
}
END_TEST

START_TEST(flags_go_over_the_config_file)
{
    save_compiled("a.spv", EXAMPLES "/scale.comp");
    save_text("c.json", "{\"target\": \"essl\", \"options\": {\"version\": 320}}");
    run(0, "shadercache convert a.spv -c c.json");
    assert_has(out, "#version 320 es");
    run(0, "shadercache convert a.spv --to glsl --set version=440 --spec 0=7.5 -c - <c.json");
    assert_has(out, "#version 440\n");
    assert_has(out, "7.5");
    run(0, "shadercache convert a.spv --to msl --set version=450 --set msl_version=2");
    ck_assert_str_eq(err, "shadercache: note: version has no effect on msl\n");
    convert("a.spv --to spirv --pass strip-debug -o stripped.spv");
    ck_assert_str_eq(text_at(0, "passes.0"), "strip-debug");
    ck_assert(!member_at(0, "code"));
    run(0, "spirv-val stripped.spv && ! spirv-dis stripped.spv | grep OpName");
}
END_TEST

START_TEST(stop_waits_for_the_daemon_and_starts_none)
{
    run(0, "shadercache stop --json && test ! -e cache");
    ck_assert(json_is_false(member_at(0, "was_running")));
    const int64_t daemon = statistic("pid");
    run(0, "shadercache stop --json");
    ck_assert(json_is_true(member_at(0, "was_running")));
    /* Its memory goes before its sockets close, and it becomes a zombie only after. */
    run(1, "ps -L -o vsz= -p %d | grep '[1-9]'", (int)daemon);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli convert");
    TCase *group = suite_add_cache_group(suite, "convert");
    tcase_add_test(group, a_miss_then_a_hit_then_a_hit_from_disk);
    tcase_add_test(group, sixty_four_cold_processes_share_a_daemon_and_a_conversion);
    tcase_add_test(group, a_long_batch_keeps_its_order);
    tcase_add_test(group, a_closed_pipe_ends_the_command_quietly);
    tcase_add_test(group, closed_standard_streams_do_not_become_the_socket);
    tcase_add_test(group, a_config_file_reads_the_same_however_it_was_saved);
    tcase_add_test(group, flags_go_over_the_config_file);
    tcase_add_test(group, stop_waits_for_the_daemon_and_starts_none);
    return suite;
}
