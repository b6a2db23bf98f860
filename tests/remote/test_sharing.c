/* Daemons that share a healthy server. */
#include "tests/remote/redis.h"

#include <netinet/in.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <unistd.h>

#define PASSWORD "s3cr@t/?%"
#define ESCAPED_PASSWORD "s3cr%40t%2F%3f%25"

/* A worker lingers after its job, so a daemon without children has run none. */
static void assert_no_worker_ran(void)
{
    ck_assert_int_eq(statistic("conversions") + statistic("validations"), 0);
    ck_assert_int_eq(shell(nullptr, "pgrep -P %d", (int)statistic("pid")), 1);
}

START_TEST(a_second_daemon_converts_and_validates_nothing)
{
    ck_assert_uint_eq(run_batch(1, 200, nullptr), 0);
    ck_assert_int_eq(statistic("validations"), 200);
    change_machine();
    ck_assert_int_eq(redis("DBSIZE")->integer, 400);

    ck_assert_uint_eq(run_batch(1, 200, nullptr), 200);
    assert_no_worker_ran();
    ck_assert_int_eq(remote_statistic("hits"), 400);
    ck_assert_int_eq(remote_statistic("writes"), 0);
    ck_assert_int_lt(remote_statistic("round_trips"), 400);

    /* What came from the remote is now this machine's own, verdicts included. */
    stop_daemon();
    redis_kill();
    run_batch(1, 200, nullptr);
    assert_no_worker_ran();
}
END_TEST

START_TEST(both_steps_from_source_are_shared)
{
    for (int machine = 0; machine < 2; machine++) {
        change_machine();
        ck_assert_int_eq(shell(nullptr,
                               "shadercache convert " SOURCE_DIR "/examples/shaders/textured.frag "
                               "--to msl > %d.txt",
                               machine),
                         0);
    }
    assert_no_worker_ran();
    ck_assert_int_eq(remote_statistic("hits"), 3);
    ck_assert_int_eq(shell(nullptr, "grep -q ^fragment 0.txt && cmp 0.txt 1.txt"), 0);
}
END_TEST

START_TEST(a_lookup_reads_through)
{
    convert_numbered(client, 1);
    change_machine();
    for (uint32_t number = 1; number <= 2; number++) {
        struct buffer module = numbered_shader(number);
        shc_result result;
        const shc_request request = {.code = module.data, .size = module.size};
        ck_assert_int_eq(shc_lookup(client, &request, &result), number == 1 ? SHC_OK : SHC_MISS);
        shc_result_release(&result);
        buffer_free(&module);
    }
    assert_no_worker_ran();
}
END_TEST

static void write_large_module(void)
{
    ck_assert_int_eq(
        shell(nullptr, "(echo '#version 450'; echo 'layout(location=0) out float o; void main() {';"
                       "seq -f 'o = o * o + %%g.5;' 6000; echo '}') > large.frag &&"
                       "glslangValidator -V large.frag -o large.spv"),
        0);
}

/* The first request for a large module carries only the hash. */
START_TEST(a_large_module_is_fetched_once_and_stored_with_its_input)
{
    write_large_module();
    for (int machine = 0; machine < 2; machine++) {
        change_machine();
        ck_assert_int_eq(shell(nullptr,
                               "for to in msl hlsl; do shadercache convert large.spv --to "
                               "$to || exit; done > %d.txt",
                               machine),
                         0);
    }
    assert_no_worker_ran();
    ck_assert_int_eq(remote_statistic("hits"), 3);
    ck_assert_int_eq(statistic("entries"), 2);
    ck_assert_int_eq(shell(nullptr, "cmp 0.txt 1.txt"), 0);
}
END_TEST

START_TEST(a_refusal_is_shared_but_a_limit_is_not)
{
    /* Storing a type is sound in structure, and invalid. */
    struct buffer module = numbered_shader(1);
    uint32_t *store = (uint32_t *)(module.data + module.size) - 5;
    ck_assert_uint_eq(store[0] & 0xffff, SpvOpStore);
    store[2] = 3;
    const shc_request request = {
        .code = module.data, .size = module.size, .validation = SHC_VALIDATE_FULL};
    shc_result first;
    shc_result second;
    ck_assert_int_eq(shc_convert(client, &request, &first), SHC_ERROR_INVALID);
    change_machine();
    ck_assert_int_le(redis("TTL %s", redis("RANDOMKEY")->str)->integer, 24 * 3600);
    ck_assert_int_eq(shc_convert(client, &request, &second), SHC_ERROR_INVALID);
    ck_assert_str_eq(first.message, second.message);
    assert_no_worker_ran();
    shc_result_release(&first);
    shc_result_release(&second);
    buffer_free(&module);

    change_machine();
    setenv("SHADERCACHE_CPU_MS", "1", 1);
    write_large_module();
    ck_assert_int_eq(shell(nullptr, "shadercache convert large.spv --to msl 2>&1 | grep -q cpu_ms"),
                     0);
    stop_daemon();
    ck_assert_int_eq(redis("DBSIZE")->integer, 1);
}
END_TEST

START_TEST(entries_expire)
{
    setenv("SHADERCACHE_REMOTE_EXPIRY_SECONDS", "1000", 1);
    convert_numbered(client, 1);
    stop_daemon();
    const long long seconds = redis("TTL %s", redis("RANDOMKEY")->str)->integer;
    ck_assert(seconds > 500 && seconds <= 1000);
}
END_TEST

/* The same files under another path and date are the same build; one more byte is another. */
START_TEST(only_the_same_build_shares)
{
    convert_numbered(client, 1);
    ck_assert_int_eq(
        shell(nullptr, "cp " BUILD_DIR "/shadercached " BUILD_DIR "/shadercache-worker ."), 0);
    shc_client *other = new_client(&(shc_client_settings){.daemon = "./shadercached"});
    change_machine();
    ck_assert_int_eq(convert_numbered(other, 1), SHC_SERVED_REMOTE);
    change_machine();
    ck_assert_int_eq(shell(nullptr, "echo >> shadercache-worker"), 0);
    ck_assert_int_eq(convert_numbered(other, 1), SHC_SERVED_CONVERTED);
    shc_client_destroy(&other);
}
END_TEST

START_TEST(a_read_only_daemon_writes_nothing)
{
    convert_numbered(client, 1);
    change_machine();
    setenv("SHADERCACHE_REMOTE_READ_ONLY", "Yes", 1);
    redis("ACL SETUSER reader on >%s ~shc1:* +get", "word");
    set_remote("redis+unix://reader:word@%s/" REDIS_SOCKET, scratch);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_REMOTE);
    ck_assert_int_eq(convert_numbered(client, 2), SHC_SERVED_CONVERTED);
    stop_daemon();
    ck_assert_int_eq(redis("DBSIZE")->integer, 1);
    ck_assert_uint_eq(redis("ACL LOG")->elements, 0);
}
END_TEST

START_TEST(a_full_server_is_still_read)
{
    convert_numbered(client, 1);
    change_machine();
    redis("CONFIG SET maxmemory 1");
    convert_numbered(client, 2);
    await_remote_statistic("writes_refused", 1);
    assert_last_error("OOM");
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_REMOTE);
}
END_TEST

static uint16_t free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(probe, (struct sockaddr *)&address, sizeof address) == 0 &&
              getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    close(probe);
    return ntohs(address.sin_port);
}

START_TEST(tcp_with_a_password_and_a_database)
{
    redis_kill();
    uint16_t port = free_port();
    while (!redis_start(port, ""))
        port = free_port();
    redis("CONFIG SET requirepass %s", PASSWORD);
    set_remote("redis://:%s@127.0.0.1:%u/3", ESCAPED_PASSWORD, port);
    convert_numbered(client, 1);
    change_machine();
    redis("SELECT 3");
    ck_assert_int_eq(redis("DBSIZE")->integer, 1);

    ck_assert_int_eq(shell(nullptr, "printf '\\357\\273\\277%%s \\r\\n' '%s' > password", PASSWORD),
                     0);
    setenv("SHADERCACHE_REMOTE_PASSWORD_FILE", "password", 1);
    set_remote("redis://127.0.0.1:%u/3", port);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_REMOTE);
}
END_TEST

START_TEST(the_password_is_shown_nowhere)
{
    /* This server knows no AUTH, and quotes the arguments in saying so. */
    redis_kill();
    redis_start(0, "--rename-command AUTH ''");
    set_remote("redis+unix://%s@%s/" REDIS_SOCKET, ESCAPED_PASSWORD, scratch);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    assert_last_error("refused the user or password");
    const int daemon = (int)statistic("pid");
    struct buffer shown;
    shell(&shown,
          "shadercache stats; shadercache stats --json; ps eww -p %d --ppid %d; exec 2>&1;"
          "shadercached --remote \"$SHADERCACHE_REMOTE\";"
          "SHADERCACHE_REMOTE=redis://:s3cr@t@127.0.0.1 shadercached",
          daemon, daemon);
    static const char *const expected[] = {REDIS_SOCKET, "SHADERCACHE_DIR=", "shadercache-worker",
                                           "--remote-password-file", "an @ is out of place"};
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        ck_assert_msg(strstr((const char *)shown.data, expected[i]), "no %s", expected[i]);
    ck_assert(!strstr((const char *)shown.data, "s3cr"));
    buffer_free(&shown);
}
END_TEST

START_TEST(a_missing_password_is_named)
{
    redis("CONFIG SET requirepass %s", PASSWORD);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    assert_last_error("NOAUTH");
}
END_TEST

START_TEST(off_overrides_the_config_file)
{
    ck_assert_int_eq(
        shell(nullptr,
              "mkdir shadercache; echo \"remote = $SHADERCACHE_REMOTE\" > shadercache/config"),
        0);
    set_remote("off");
    convert_numbered(client, 1);
    stop_daemon();
    ck_assert_int_eq(redis("DBSIZE")->integer, 0);
    unsetenv("SHADERCACHE_REMOTE");
    convert_numbered(client, 2);
    stop_daemon();
    ck_assert_int_eq(redis("DBSIZE")->integer, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("remote sharing");
    TCase *group = suite_add_redis_group(suite, "sharing");
    tcase_add_test(group, a_second_daemon_converts_and_validates_nothing);
    tcase_add_test(group, both_steps_from_source_are_shared);
    tcase_add_test(group, a_lookup_reads_through);
    tcase_add_test(group, a_large_module_is_fetched_once_and_stored_with_its_input);
    tcase_add_test(group, a_refusal_is_shared_but_a_limit_is_not);
    tcase_add_test(group, entries_expire);
    tcase_add_test(group, only_the_same_build_shares);
    tcase_add_test(group, a_read_only_daemon_writes_nothing);
    tcase_add_test(group, a_full_server_is_still_read);
    tcase_add_test(group, tcp_with_a_password_and_a_database);
    tcase_add_test(group, the_password_is_shown_nowhere);
    tcase_add_test(group, a_missing_password_is_named);
    tcase_add_test(group, off_overrides_the_config_file);
    return suite;
}
