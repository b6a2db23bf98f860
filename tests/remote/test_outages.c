/* A server that dies, stalls or lies changes no result: run_batch checks every text. */
#include "tests/remote/redis.h"

#include "common/clock.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define BATCH 150U

static void fill_server(void)
{
    run_batch(1, BATCH, nullptr);
    change_machine();
}

static void pause_server(void)
{
    ck_assert(kill(redis_process, SIGSTOP) == 0);
}

static void assert_partly_remote(uint32_t from_remote)
{
    ck_assert(from_remote > 0 && from_remote < BATCH);
    ck_assert_int_eq(statistic("conversions"), BATCH - from_remote);
}

START_TEST(killed_in_mid_batch)
{
    fill_server();
    assert_partly_remote(run_batch(1, BATCH, redis_kill));
    ck_assert(!remote_statistic("up"));
    assert_last_error("connect");

    /* What was converted meanwhile reaches its successor. */
    const int64_t jobs = statistic("conversions") + statistic("validations");
    redis_start(0, "");
    await_remote_statistic("writes", jobs);
    ck_assert_int_eq(redis("DBSIZE")->integer, jobs);
    ck_assert_int_eq(remote_statistic("outages"), 1);
}
END_TEST

START_TEST(paused_in_mid_batch)
{
    fill_server();
    setenv("SHADERCACHE_REMOTE_TIMEOUT_MS", "4000", 1);
    assert_partly_remote(run_batch(1, BATCH, pause_server));
    assert_last_error("no answer in 4000 ms");

    /* Later misses do not wait for it. */
    const int64_t skipped = remote_statistic("skipped");
    const int64_t round_trips = remote_statistic("round_trips");
    convert_numbered(client, BATCH + 1);
    ck_assert_int_eq(remote_statistic("skipped"), skipped + 1);
    ck_assert_int_eq(remote_statistic("round_trips"), round_trips);

    ck_assert(kill(redis_process, SIGCONT) == 0);
    await_remote_statistic("up", true);
    const int64_t misses = remote_statistic("misses");
    convert_numbered(client, BATCH + 2);
    ck_assert_int_eq(remote_statistic("misses"), misses + 1);
}
END_TEST

/* Each key gets one of: a flipped byte, a cut, another key's sound value, nothing, another type. */
static void corrupt_server(void)
{
    redis("EVAL %s 0", "local other = redis.call('GET', redis.call('RANDOMKEY')) .. 'x'\n"
                       "for i, key in ipairs(redis.call('KEYS', '*')) do\n"
                       "  local value = redis.call('GET', key)\n"
                       "  local at = i * 7 % #value + 1\n"
                       "  local flipped = string.char(bit.bxor(value:byte(at), 2 ^ (i % 8)))\n"
                       "  local wrong = ({value:sub(1, at - 1) .. flipped .. value:sub(at + 1),\n"
                       "                  value:sub(1, at - 1), other, ''})[i % 5]\n"
                       "  redis.call('DEL', key)\n"
                       "  redis.call(wrong and 'SET' or 'LPUSH', key, wrong or value)\n"
                       "  other = value\n"
                       "end");
}

START_TEST(corrupted_in_mid_batch)
{
    fill_server();
    assert_partly_remote(run_batch(1, BATCH, corrupt_server));
    ck_assert_int_eq(remote_statistic("damaged"),
                     statistic("conversions") + statistic("validations"));
    ck_assert_int_eq(remote_statistic("outages"), 0);

    /* One more machine meets the rest of the damage, and then all is mended. */
    change_machine();
    fill_server();
    ck_assert_uint_eq(run_batch(1, BATCH, nullptr), BATCH);
}
END_TEST

START_TEST(a_dropped_connection_is_no_outage)
{
    fill_server();
    convert_numbered(client, 1);
    ck_assert_int_eq(redis("CLIENT KILL TYPE normal")->integer, 1);
    ck_assert_int_eq(convert_numbered(client, 2), SHC_SERVED_REMOTE);
    ck_assert_int_eq(remote_statistic("outages"), 0);
}
END_TEST

START_TEST(stop_flushes_to_a_server_that_has_just_come_back)
{
    redis_kill();
    run_batch(1, 20, nullptr);
    redis_start(0, "");
    stop_daemon();
    ck_assert_int_eq(redis("DBSIZE")->integer, 40);
}
END_TEST

START_TEST(stop_does_not_wait_for_a_paused_server)
{
    setenv("SHADERCACHE_REMOTE_TIMEOUT_MS", "100", 1);
    pause_server();
    run_batch(1, 20, nullptr);
    ck_assert_int_eq(remote_statistic("writes_queued"), 40);
    stop_daemon();
    ck_assert_int_eq(statistic("entries"), 20);
}
END_TEST

static const struct {
    const char *opening;
    size_t bytes_a_step; /* of filler, for ever */
    uint32_t step_us;
    const char *complaint;
} impostors[] = {
    {"$100000\r\n", 1, 20000, "no answer"},
    {"$2000000000\r\n", 64 * KIB, 0, "larger than any entry"},
    {"HTTP/1.1 400 Bad Request\r\n", 0, 20000, "not in Redis's protocol"},
    {"-LOADING \x1b[2J\xff\r\n", 0, 20000, "LOADING ?[2J?"},
    {"*1\r\n:1\r\n", 0, 20000, "something unexpected"},
};

static int listener;

/* The daemon's probes get the same, and so leave the same complaint. */
static bool serve_as_impostor(uint32_t which)
{
    static const char filler[64 * KIB];
    const char *opening = impostors[which].opening;
    for (int peer; (peer = accept(listener, nullptr, nullptr)) >= 0; close(peer)) {
        ssize_t sent = send(peer, opening, strlen(opening), MSG_NOSIGNAL);
        for (; sent >= 0; sleep_us(impostors[which].step_us))
            sent = send(peer, filler, impostors[which].bytes_a_step, MSG_NOSIGNAL);
    }
    return true;
}

START_TEST(an_impostor_is_given_up)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "impostor"};
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, 1) == 0);
    const pid_t impostor = start_child(serve_as_impostor, (uint32_t)_i);
    close(listener);
    set_remote("redis+unix://%s/impostor", scratch);
    if (_i == 0)
        setenv("SHADERCACHE_REMOTE_TIMEOUT_MS", "300", 1);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    assert_last_error(impostors[_i].complaint);
    kill_and_wait(impostor);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("remote outages");
    TCase *group = suite_add_redis_group(suite, "outages");
    tcase_add_test(group, killed_in_mid_batch);
    tcase_add_test(group, paused_in_mid_batch);
    tcase_add_test(group, corrupted_in_mid_batch);
    tcase_add_test(group, a_dropped_connection_is_no_outage);
    tcase_add_test(group, stop_flushes_to_a_server_that_has_just_come_back);
    tcase_add_test(group, stop_does_not_wait_for_a_paused_server);
    tcase_add_loop_test(group, an_impostor_is_given_up, 0, ARRAY_SIZE(impostors));
    return suite;
}
