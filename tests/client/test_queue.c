#include "tests/support/cache.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#define SHADER_COUNT 200
#define HELD (SHADER_COUNT - 1)

static struct buffer modules[SHADER_COUNT];
static shc_queue *queue;

static void set_up(void)
{
    for (uint32_t i = 0; i < SHADER_COUNT; i++)
        modules[i] = numbered_shader(i);
    ck_assert_int_eq(shc_queue_create(client, &queue), SHC_OK);
}

static void tear_down(void)
{
    shc_queue_destroy(&queue);
}

static void submit(shc_queue *to, uint32_t first, uint32_t end, shc_priority priority)
{
    for (uint32_t i = first; i < end; i++) {
        const shc_request request = {.code = modules[i].data, .size = modules[i].size};
        ck_assert_int_eq(shc_queue_submit(to, &request, priority, i), SHC_OK);
    }
}

static uint64_t collect(shc_queue *from)
{
    shc_completion completion;
    ck_assert_int_eq(shc_queue_collect(from, -1, &completion), SHC_OK);
    ck_assert_msg(completion.status == SHC_OK, "%s", completion.result.message);
    assert_is_numbered(&completion.result, (uint32_t)completion.tag);
    shc_result_release(&completion.result);
    return completion.tag;
}

/* Stops the only worker, after one conversion, and gives it HELD. SIGCONT lets it go on. */
static pid_t occupy_the_worker(void)
{
    setenv("SHADERCACHE_WORKERS", "1", 1);
    convert_numbered(client, SHADER_COUNT);
    const pid_t worker = worker_of((pid_t)statistic("pid"));
    ck_assert(worker && kill(worker, SIGSTOP) == 0);
    submit(queue, HELD, HELD + 1, SHC_PRIORITY_NORMAL);
    await_statistic("jobs_running", 1);
    return worker;
}

/* Collecting sends what the socket had no room for. */
static void await_queued(int64_t count)
{
    while (statistic("jobs_queued") != count)
        ck_assert_int_eq(shc_queue_collect(queue, 2, &(shc_completion){}), SHC_MISS);
}

START_TEST(every_request_completes_once_by_polling)
{
    for (int round = 0; round < 2; round++) {
        struct pollfd watch = {shc_queue_descriptor(queue), POLLIN, 0};
        ck_assert_int_eq(poll(&watch, 1, 0), 0);
        submit(queue, 0, SHADER_COUNT, SHC_PRIORITY_NORMAL);
        bool seen[SHADER_COUNT] = {};
        for (size_t count = 0; count < SHADER_COUNT;) {
            ck_assert_int_eq(poll(&watch, 1, 50000), 1);
            shc_completion completion;
            if (shc_queue_collect(queue, 0, &completion) != SHC_OK)
                continue;
            ck_assert(completion.status == SHC_OK && !seen[completion.tag]);
            ck_assert_int_eq(completion.result.served,
                             round ? SHC_SERVED_MEMORY : SHC_SERVED_CONVERTED);
            assert_is_numbered(&completion.result, (uint32_t)completion.tag);
            seen[completion.tag] = true;
            shc_result_release(&completion.result);
            count++;
        }
        ck_assert_int_eq(shc_queue_collect(queue, -1, &(shc_completion){}), SHC_MISS);
    }
}
END_TEST

START_TEST(urgent_work_overtakes_background_work)
{
    const pid_t worker = occupy_the_worker();
    submit(queue, 0, 20, SHC_PRIORITY_BACKGROUND);
    submit(queue, 20, 21, SHC_PRIORITY_NORMAL);
    submit(queue, 21, 22, SHC_PRIORITY_URGENT);
    await_queued(22);
    submit(queue, 19, 20, SHC_PRIORITY_URGENT);
    /* A promotion changes no count, so one more job shows that it has arrived. */
    submit(queue, 22, 23, SHC_PRIORITY_BACKGROUND);
    await_queued(23);
    ck_assert(kill(worker, SIGCONT) == 0);
    const uint64_t expected[] = {HELD, 21, 19, 19, 20, 0, 1};
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        ck_assert_uint_eq(collect(queue), expected[i]);
}
END_TEST

START_TEST(a_greedy_client_with_a_slow_job_delays_nobody_else)
{
    occupy_the_worker();
    submit(queue, 0, HELD, SHC_PRIORITY_URGENT);
    await_queued(HELD);
    shc_client *other = new_client(nullptr);
    ck_assert_int_eq(convert_numbered(other, SHADER_COUNT + 1), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(statistic("conversions"), 2);
    shc_client_destroy(&other);
}
END_TEST

START_TEST(cancelled_requests_are_neither_converted_nor_reported)
{
    const pid_t worker = occupy_the_worker();
    submit(queue, 0, 10, SHC_PRIORITY_NORMAL);
    await_queued(10);
    for (uint64_t tag = 1; tag < 10; tag++)
        ck_assert_int_eq(shc_queue_cancel(queue, tag), SHC_OK);
    ck_assert_int_eq(shc_queue_cancel(queue, 1), SHC_MISS);
    await_queued(1);
    ck_assert(kill(worker, SIGCONT) == 0);
    ck_assert_uint_eq(collect(queue), HELD);
    ck_assert_uint_eq(collect(queue), 0);
    ck_assert_int_eq(shc_queue_collect(queue, -1, &(shc_completion){}), SHC_MISS);
    ck_assert_int_eq(statistic("conversions"), 3);
}
END_TEST

static void submit_rubbish(shc_queue *to, uint64_t tag)
{
    static const uint32_t zeroes[16 * KIB];
    const shc_request request = {.code = zeroes, .size = sizeof zeroes};
    ck_assert_int_eq(shc_queue_submit(to, &request, SHC_PRIORITY_NORMAL, tag), SHC_OK);
}

/* The cancellation waits behind a backlog while its request is answered all the same. */
START_TEST(a_late_cancellation_spares_the_next_request)
{
    enum {
        BACKLOG = 200,
        RUBBISH_TAG = 1000,
        LAST_TAG
    };
    setenv("SHADERCACHE_WORKERS", "1", 1);
    shc_client *user = new_client(&(shc_client_settings){.flags = SHC_CLIENT_NO_SHARED_MEMORY});
    shc_queue *own;
    ck_assert_int_eq(shc_queue_create(user, &own), SHC_OK);
    submit(own, 0, 1, SHC_PRIORITY_NORMAL);
    collect(own);
    const pid_t daemon = (pid_t)statistic("pid");

    ck_assert(kill(daemon, SIGSTOP) == 0);
    submit(own, 1, 2, SHC_PRIORITY_NORMAL);
    for (int i = 0; i < BACKLOG; i++)
        submit_rubbish(own, RUBBISH_TAG);
    ck_assert_int_eq(shc_queue_cancel(own, 1), SHC_OK);
    submit_rubbish(own, LAST_TAG);
    ck_assert(kill(daemon, SIGCONT) == 0);
    await_statistic("conversions", 2);

    /* The stopped worker keeps the urgent request in the daemon until the backlog is through. */
    ck_assert_int_eq(shell(nullptr, "kill -STOP %d $(pgrep -P %d)", daemon, daemon), 0);
    shc_completion completion;
    ck_assert_int_eq(shc_queue_collect(own, 0, &completion), SHC_OK);
    shc_result_release(&completion.result);
    /* One of these gets the cancelled request's id. */
    submit(own, 2, 50, SHC_PRIORITY_URGENT);
    ck_assert(kill(daemon, SIGCONT) == 0);
    while (completion.tag == RUBBISH_TAG) {
        ck_assert_int_eq(shc_queue_collect(own, -1, &completion), SHC_OK);
        shc_result_release(&completion.result);
    }
    ck_assert_int_eq(shell(nullptr, "kill -CONT $(pgrep -P %d)", daemon), 0);
    ck_assert_uint_eq(completion.tag, LAST_TAG);
    for (uint32_t i = 2; i < 50; i++)
        collect(own);
    shc_queue_destroy(&own);
    shc_client_destroy(&user);
}
END_TEST

START_TEST(prefetches_outlive_their_queue)
{
    for (uint32_t i = 0; i < SHADER_COUNT; i++) {
        const shc_request request = {.code = modules[i].data, .size = modules[i].size};
        ck_assert_int_eq(shc_queue_prefetch(queue, &request), SHC_OK);
    }
    shc_queue_destroy(&queue);
    await_statistic("conversions", SHADER_COUNT);
    ck_assert_int_eq(convert_numbered(client, SHADER_COUNT - 1), SHC_SERVED_MEMORY);
}
END_TEST

START_TEST(pending_requests_move_to_the_next_daemon)
{
    const pid_t daemon = (pid_t)statistic("pid");
    submit(queue, 0, 1, SHC_PRIORITY_NORMAL);
    collect(queue);
    ck_assert(kill(daemon, SIGSTOP) == 0);
    submit(queue, 1, 2, SHC_PRIORITY_NORMAL);
    kill_and_wait(daemon);
    ck_assert_uint_eq(collect(queue), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("queue");
    TCase *group = suite_add_cache_group(suite, "queue");
    tcase_add_checked_fixture(group, set_up, tear_down);
    tcase_add_test(group, every_request_completes_once_by_polling);
    tcase_add_test(group, urgent_work_overtakes_background_work);
    tcase_add_test(group, a_greedy_client_with_a_slow_job_delays_nobody_else);
    tcase_add_test(group, cancelled_requests_are_neither_converted_nor_reported);
    tcase_add_test(group, a_late_cancellation_spares_the_next_request);
    tcase_add_test(group, prefetches_outlive_their_queue);
    tcase_add_test(group, pending_requests_move_to_the_next_daemon);
    return suite;
}
