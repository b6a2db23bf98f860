/* Each fault gets its exit status and a message that names the file and the cause. */
#include "common/frame.h"
#include "common/location.h"
#include "tests/cli/support.h"

#include <stdlib.h>
#include <unistd.h>

#define CASES SOURCE_DIR "/tests/cases"

/* `make` turns good.spv into bad.spv. */
static const struct {
    const char *make;
    const char *flags;
    const char *cause;
} bad_files[] = {
    {"true", "", "cannot read: No such file"},
    {": >bad.spv", "", "the input is empty"},
    {"head -c 3 good.spv >bad.spv", "", "SPIR-V"},
    {"head -c 101 good.spv >bad.spv", "", "truncated"},
    {"head -c 100 good.spv >bad.spv", "", "malformed SPIR-V"},
    {"head -c -4 good.spv >bad.spv", "", "SPIR-V"},
    {"seq 1000 >bad.spv", "", "not SPIR-V"},
    {"truncate -s 65M bad.spv", "", "larger than the limit of 64 MiB"},
    {"spirv-as " CASES "/geom_two_entry_points.spvasm -o bad.spv", "", "several entry points"},
    {"spirv-as " CASES "/geom_initializer.spvasm -o bad.spv", "", "geometry"},
    {"spirv-as " SOURCE_DIR "/tests/cli/endless_recursion.spvasm -o bad.spv", "",
     "--validate structure"},
    {"spirv-as " SOURCE_DIR "/tests/cli/endless_recursion.spvasm -o bad.spv",
     "--validate structure", "the converter crashed"},
    {"spirv-as " CASES "/limit_null_array.spvasm -o bad.spv", "", "limit"},
    {"spirv-as " CASES "/limit_input_array.spvasm -o bad.spv", "", "limit"},
};

START_TEST(a_bad_file_fails_alone)
{
    setenv("SHADERCACHE_CPU_MS", "500", 1);
    setenv("SHADERCACHE_WORKER_MEMORY", "256M", 1);
    save_numbered("good.spv", 1);
    save_numbered("last.spv", 2);
    const int64_t daemon = statistic("pid");
    run(0, "%s", bad_files[_i].make);
    run(1, "shadercache convert good.spv bad.spv last.spv --to msl --json %s", bad_files[_i].flags);
    assert_has(err, "shadercache: bad.spv: ");
    assert_has(err, bad_files[_i].cause);
    assert_has(text_at(0, "code"), "= 1u;");
    ck_assert_str_eq(text_at(1, "file"), "bad.spv");
    assert_has(text_at(1, "error"), bad_files[_i].cause);
    assert_has(text_at(2, "code"), "= 2u;");

    run(1, "shadercache convert bad.spv --to msl -o result %s", bad_files[_i].flags);
    assert_has(err, bad_files[_i].cause);
    run(0, "test ! -e result && shadercache verify");
    ck_assert_int_eq(statistic("pid"), daemon);
    ck_assert_int_eq(statistic("entries"), 2);
}
END_TEST

START_TEST(endless_input_is_refused)
{
    run(1, "shadercache convert - --to msl </dev/zero");
    assert_has(err, "standard input: the file is larger than the limit");
}
END_TEST

START_TEST(byte_swapped_spirv_is_accepted)
{
    struct buffer module = numbered_shader(7);
    uint32_t *words = (uint32_t *)module.data;
    for (size_t i = 0; i < module.size / sizeof *words; i++)
        words[i] = __builtin_bswap32(words[i]);
    save("swapped", buffer_span(&module));
    buffer_free(&module);
    const struct key key = convert("swapped --to msl");
    assert_has(text_at(0, "code"), "= 7u;");
    run(0, "shadercache show %s --only input", key.digits);
    assert_has(out, "OpConstant %uint 7");
}
END_TEST

START_TEST(a_malformed_frame_costs_only_its_connection)
{
    save_numbered("a.spv", 1);
    convert("a.spv --to msl");
    struct location location;
    struct error error;
    ck_assert(location_prepare(nullptr, nullptr, false, &location, &error));
    const int link = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert(connect(link, (struct sockaddr *)&location.socket, sizeof location.socket) == 0);
    static const char noise[] = "GET / HTTP/1.0\r\n\r\n";
    ck_assert(write(link, noise, sizeof noise) == sizeof noise);
    struct frame reply = {};
    shc_status status;
    const char *message;
    struct span partial;
    ck_assert(frame_receive(link, &reply, FRAME_MAX_BYTES) == TRANSFER_DONE);
    ck_assert(failure_read(&reply, &status, &message, &partial));
    assert_has(message, "malformed frame");
    frame_clear(&reply);
    close(link);
    convert("a.spv --to msl");
    ck_assert_str_eq(text_at(0, "served"), "memory");
}
END_TEST

static const struct {
    int status;
    const char *arguments;
    const char *cause;
} bad_commands[] = {
    {2, "", "no command"},
    {2, "covert a.spv", "did you mean 'convert'"},
    {2, "clear", "did you mean 'evict'"},
    {2, "a.spv --to msl", "did you mean 'convert FILE'"},
    {2, "--to msl convert a.spv", "go after its name"},
    {2, "convert a.spv --msl", "did you mean --to msl"},
    {2, "convert a.spv a.spv --to spirv", "give -o DIR"},
    {2, "evict --older-than 30", "give a unit"},
    {2, "convert --to msl", "needs FILE"},
    {2, "convert a.spv", "--to is missing"},
    {2, "convert a.spv --to msl --to hlsl", "--to can be given only once"},
    {2, "convert a.spv a.spv --to spirv -o /dev/stdout", "give -o DIR"},
    {2, "convert a.spv a.spv --to msl -o /dev/zero", "need a folder"},
    {2, "convert a.spv --to", "--to needs a value"},
    {2, "convert a.spv --to wgsl", "not one of msl, glsl"},
    {2, "convert a.spv --to msl --ouput x", "did you mean --output"},
    {2, "convert a.spv --to msl -o ''", "empty"},
    {2, "convert a.spv --to msl --set msl_verison=2.3", "msl_version"},
    {2, "convert a.spv --to msl --set msl_version", "OPTION=VALUE"},
    {2, "convert a.spv --to msl --set argument_buffers=maybe", "argument_buffers"},
    {2, "convert a.spv --to msl --spec x=1", "--spec"},
    {2, "convert a.spv --to msl --stage fragmnt", "fragment"},
    {2, "convert a.spv --to msl --pass optimize --no-pass optimize", "both name optimize"},
    {2, "convert a.spv --to msl --spec 0=1 --no-pass specialize", "cannot go with"},
    {2, "convert a.spv --to msl -c name.json -c comma.json", "--config can be given only once"},
    {2, "pin --application a --application b", "--application can be given only once"},
    {2, "convert a.spv --to msl --set msl_version=23", "such as 2.3"},
    {1, "convert a.spv --to msl --entry mian", "a.spv: there is no entry point named \"mian\""},
    {1, "convert a.spv --to msl --stage vertex", "\"main\" (fragment)"},
    {1, "convert a.spv --to msl -c missing.json", "missing.json: cannot read"},
    {1, "convert a.spv --to msl -c a.spv", "a.spv: "},
    {1, "convert a.spv --to msl -c comma.json", "comma.json: line 2"},
    {1, "convert a.spv --to msl -c name.json", "argument_buffers"},
    {1, "explain missing.spv --to msl", "missing.spv: cannot read"},
    {1, "explain name.json --to msl", "name.json: not SPIR-V"},
    {1, "explain abcdef", "no recent miss"},
    {2, "explain --to msl", "need a FILE"},
    {1, "reflect name.json", "name.json: not SPIR-V"},
    {2, "stats now", "unexpected operand"},
    {2, "stats --json --prometheus", "either"},
    {2, "ls --limit 0", "whole number"},
    {2, "ls --older-than yesterday", "not a time"},
    {1, "show abcdef", "no entry has the key"},
    {1, "show abc", "not a key"},
    {2, "evict", "--all"},
    {2, "evict --dry-run", "--all"},
    {2, "evict --application ''", "empty"},
    {2, "evict abcd --all", "either"},
    {2, "evict --to-size lots", "--to-size"},
    {2, "pin", "say what to pin"},
    {2, "top --interval 0", "at least"},
};

START_TEST(bad_commands_say_what_is_wrong)
{
    save_numbered("a.spv", 1);
    save_text("comma.json", "{\"options\": {}\n\"bindings\": []}");
    save_text("name.json", "{\"options\": {\"argument_bufers\": true}}");
    for (size_t i = 0; i < ARRAY_SIZE(bad_commands); i++) {
        run(bad_commands[i].status, "shadercache %s", bad_commands[i].arguments);
        assert_has(err, bad_commands[i].cause);
        ck_assert_str_eq(out, "");
    }
    ck_assert_int_eq(statistic("entries"), 0);
}
END_TEST

START_TEST(without_a_daemon_the_status_is_three)
{
    static const char *const commands[] = {"convert a.spv -t msl",
                                           "convert a.spv a.spv -t msl",
                                           "explain a.spv -t msl",
                                           "reflect a.spv",
                                           "stats",
                                           "ls",
                                           "top",
                                           "evict --all",
                                           "verify"};
    save_numbered("a.spv", 1);
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        run(3, "SHADERCACHE_NO_START=1 shadercache %s", commands[i]);
        ck_assert_uint_eq(count_of(err, "\n"), 1);
    }
    run(3, "SHADERCACHE_DAEMON=./missing shadercache convert a.spv a.spv --to msl --json");
    assert_has(text_at(1, "error"), "missing");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli bad input");
    TCase *group = suite_add_cache_group(suite, "bad input");
    tcase_add_loop_test(group, a_bad_file_fails_alone, 0, ARRAY_SIZE(bad_files));
    tcase_add_test(group, endless_input_is_refused);
    tcase_add_test(group, byte_swapped_spirv_is_accepted);
    tcase_add_test(group, a_malformed_frame_costs_only_its_connection);
    tcase_add_test(group, bad_commands_say_what_is_wrong);
    tcase_add_test(group, without_a_daemon_the_status_is_three);
    return suite;
}
