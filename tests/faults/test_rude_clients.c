/* A client that misbehaves harms only itself. */
#include "client-lib/input.h"
#include "common/blob_name.h"
#include "common/hot_table.h"
#include "tests/faults/support.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define USER 61001

static const struct span nothing = {};
static pid_t server;
static int64_t resident_kib;

static void start_serving(void)
{
    convert_numbered(client, 1);
    server = daemon_pid();
    resident_kib = process_status(server, "RssAnon");
}

/* An old client and a new one both get conversions, and hits from shared memory. */
static void assert_others_are_served(void)
{
    static uint32_t number = 1000;
    shc_client *newcomer = new_client(nullptr);
    ck_assert_int_eq(convert_numbered(newcomer, ++number), SHC_SERVED_CONVERTED);
    struct buffer module = numbered_shader(number);
    shc_result result;
    ck_assert_int_eq(
        shc_peek(newcomer, &(shc_request){.code = module.data, .size = module.size}, &result),
        SHC_OK);
    shc_result_release(&result);
    buffer_free(&module);
    shc_client_destroy(&newcomer);
    ck_assert_int_eq(try_shader(client, ++number), SHC_OK);
    ck_assert_int_eq(daemon_pid(), server);
}

static void assert_memory_is_bounded(void)
{
    ck_assert(IS_SANITIZED || process_status(server, "RssAnon") < resident_kib + 32768);
}

/* A CONVERT for one shader that claims the hash of another. */
static struct buffer convert_payload(uint32_t number, uint32_t claimed, uint32_t flags)
{
    struct buffer module = numbered_shader(number);
    struct buffer other = numbered_shader(claimed);
    const struct input input = {.bytes = buffer_span(&module),
                                .hash = hash_span(buffer_span(&other))};
    struct buffer payload = {};
    struct message message;
    ck_assert(convert_message(&(shc_request){}, &input, flags, SHC_PRIORITY_URGENT, &payload,
                              &message, &(struct error){}));
    buffer_append(&payload, module.data, module.size);
    buffer_free(&module);
    buffer_free(&other);
    return payload;
}

static void assert_failure(int link, const char *cause)
{
    struct frame reply = {};
    shc_status status;
    const char *text;
    ck_assert(frame_receive(link, &reply, MIB) == TRANSFER_DONE);
    ck_assert(reply.header.type == MESSAGE_FAILURE &&
              failure_read(&reply, &status, &text, &(struct span){}));
    ck_assert_msg(strstr(text, cause), "%s", text);
    frame_clear(&reply);
}

START_TEST(stalled_frames_hold_up_nobody)
{
    start_serving();
    const struct frame_header header = {FRAME_MAX_BYTES, MESSAGE_BLOB_PUT, 0};
    for (size_t i = 0; i < 48; i++) {
        const int link = i % 2 ? connect_and_greet(nullptr) : connect_plainly();
        const size_t size = MIN(i / 2, sizeof header);
        ck_assert(write(link, &header, size) == (ssize_t)size);
        if (IS_SANITIZED && size == sizeof header)
            break;
    }
    assert_others_are_served();
    assert_memory_is_bounded();
    stop_daemon();
}
END_TEST

START_TEST(lies_about_hashes_and_sizes_poison_nothing)
{
    start_serving();
    const int link = connect_and_greet(nullptr);
    struct buffer payload = convert_payload(2, 3, 0);
    ck_assert(send_plainly(link, MESSAGE_CONVERT, buffer_span(&payload), nothing));
    assert_failure(link, "does not have the hash");
    ((struct convert_head *)payload.data)->request_size = UINT32_MAX - 3;
    ck_assert(send_plainly(link, MESSAGE_CONVERT, buffer_span(&payload), nothing));
    assert_failure(link, "malformed frame");
    ck_assert(send_plainly(link, MESSAGE_JOB_CONVERT, nothing, nothing));
    assert_failure(link, "type");
    const struct frame_header outsize = {UINT32_MAX, MESSAGE_CONVERT, 0};
    ck_assert(write(link, &outsize, sizeof outsize) == sizeof outsize);
    assert_failure(link, "malformed frame");
    ck_assert_int_eq(convert_numbered(client, 3), SHC_SERVED_CONVERTED);
    buffer_free(&payload);
}
END_TEST

/* Sends until the daemon takes no more, which it must come to. */
static void flood(int link, enum message_type type, struct span payload)
{
    fcntl(link, F_SETFL, O_NONBLOCK);
    for (int count = 0; count < 1000000; count++) {
        struct message message = {.type = type, .parts = {payload}};
        enum transfer state;
        while ((state = message_send(link, &message)) == TRANSFER_BLOCKED)
            if (poll(&(struct pollfd){link, POLLOUT, 0}, 1, 300) == 0)
                return;
        if (state != TRANSFER_DONE)
            return;
    }
    ck_abort_msg("the daemon reads without end from a client that does not");
}

START_TEST(a_client_that_never_reads_is_no_longer_read)
{
    start_serving();
    put_noise(1, MIB);
    struct buffer name = {};
    ck_assert(blob_name_encode(span_of("noise", 5), span_of(&(uint32_t){1}, 4), &name,
                               &(shc_hash){}, &(struct error){}));
    struct buffer hit = convert_payload(1, 1, 0);
    struct buffer command = {};
    const char *json = "{\"command\": \"stats\"}";
    buffer_append_sized(&command, span_of(json, strlen(json)));
    flood(connect_and_greet(nullptr), MESSAGE_BLOB_GET, buffer_span(&name));
    flood(connect_and_greet(nullptr), MESSAGE_CONVERT, buffer_span(&hit));
    flood(connect_and_greet(nullptr), MESSAGE_ADMIN, buffer_span(&command));
    assert_others_are_served();
    assert_memory_is_bounded();
    buffer_free(&name);
    buffer_free(&hit);
    buffer_free(&command);
}
END_TEST

START_TEST(a_flood_of_conversions_waits_its_turn)
{
    setenv("SHADERCACHE_WORKERS", "1", 1);
    start_serving();
    const pid_t worker = worker_of(server);
    ck_assert(kill(worker, SIGSTOP) == 0);
    const int link = connect_and_greet(nullptr);
    for (uint32_t number = 5000; number < 9096; number++) {
        struct buffer payload = convert_payload(number, number, 0);
        ck_assert(send_plainly(link, MESSAGE_CONVERT, buffer_span(&payload), nothing));
        if (number == 9095)
            flood(link, MESSAGE_CONVERT, buffer_span(&payload));
        buffer_free(&payload);
    }
    assert_others_are_served();
    assert_memory_is_bounded();
    AWAIT(statistic("jobs_queued") > 4000);
    close(link);
    AWAIT(statistic("jobs_queued") == 0);
}
END_TEST

/* They all wait for one conversion, whose worker is stopped. */
START_TEST(prefetches_left_behind_by_many_connections_are_bounded)
{
    setenv("SHADERCACHE_CPU_MS", "3600000", 1);
    start_serving();
    ck_assert(kill(worker_of(server), SIGSTOP) == 0);
    struct buffer module = numbered_shader(2);
    while (module.size < 8 * MIB)
        buffer_append_u32(&module, 1 << 16 /* OpNop */);
    const shc_request request = {.code = module.data, .size = module.size};
    for (int connection = 0; connection < 12; connection++) {
        shc_queue *queue;
        ck_assert_int_eq(shc_queue_create(client, &queue), SHC_OK);
        for (int count = 0; count < 8; count++)
            ck_assert_int_eq(shc_queue_prefetch(queue, &request), SHC_OK);
        shc_queue_destroy(&queue);
    }
    assert_others_are_served();
    resident_kib += 520 * KIB;
    assert_memory_is_bounded();
    buffer_free(&module);
}
END_TEST

START_TEST(a_scribbled_hit_log_changes_no_result)
{
    start_serving();
    struct frame welcome = {};
    const int link = connect_and_greet(&welcome);
    struct hit_log *log =
        mmap(nullptr, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED, welcome.descriptors[1], 0);
    ck_assert(log != MAP_FAILED);
    memset(log, 0xff, sizeof *log);
    log->lanes[0].hits = 1;
    log->mailbox.written = 100;
    close(link);
    AWAIT(statistic("shared_memory_hits") == 1);
    assert_others_are_served();
    frame_clear(&welcome);
}
END_TEST

static void start_serving_frugally(void)
{
    struct rlimit files;
    const pid_t launcher = fork();
    if (launcher == 0)
        _exit(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}) != 0 || !daemon_pid());
    finish_child(launcher);
    start_serving();
    ck_assert(prlimit(server, RLIMIT_NOFILE, nullptr, &files) == 0 && files.rlim_max == 256);
}

START_TEST(idle_connections_and_unwanted_descriptors_give_way)
{
    start_serving_frugally();
    int ends[2];
    ck_assert(pipe(ends) == 0);
    for (int count = 0; count < 400; count++) {
        const int link = connect_and_greet(nullptr);
        /* Without its last byte the frame never ends, so the daemon keeps what came with it. */
        struct message message = {.type = MESSAGE_ADMIN,
                                  .descriptors = {ends[0], ends[0], ends[1], ends[1]},
                                  .descriptor_count = FRAME_MAX_DESCRIPTORS};
        const struct frame_header header = {sizeof header + 1, MESSAGE_ADMIN, 0};
        ck_assert(write(link, &header, sizeof header) == sizeof header);
        ck_assert(message_send(link, &message) == TRANSFER_DONE);
    }
    assert_others_are_served();
}
END_TEST

/* Descriptors that wait unread in a socket count against their sender's limit, unless it is root.
 */
static bool hoard_descriptors(uint32_t user)
{
    ck_assert(user == geteuid() || become(user));
    start_serving_frugally();
    struct frame welcome = {};
    close(connect_and_greet(&welcome));
    const uint32_t serial = live_serial(&welcome);
    for (int count = 0; count < 4; count++)
        flood(connect_and_greet(nullptr), MESSAGE_SEGMENT, span_of(&serial, sizeof serial));
    shc_client *newcomer = new_client(nullptr);
    ck_assert_int_eq(convert_numbered(newcomer, 2), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(convert_numbered(newcomer, 2), SHC_SERVED_MEMORY);
    ck_assert_int_eq(convert_numbered(client, 2), SHC_SERVED_MEMORY);
    stop_daemon();
    return true;
}

START_TEST(descriptors_left_unread_cost_others_no_answer)
{
    if (geteuid() == 0)
        lend_scratch(USER);
    finish_child(start_child(hoard_descriptors, geteuid() ? geteuid() : USER));
}
END_TEST

START_TEST(a_program_out_of_descriptors_gets_an_error_and_recovers)
{
    start_serving();
    shc_client *user = new_client(nullptr);
    struct rlimit plenty;
    ck_assert(getrlimit(RLIMIT_NOFILE, &plenty) == 0);
    const int lowest_free = dup(0);
    close(lowest_free);
    for (int spare = 0; spare < 4; spare++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)(lowest_free + spare), plenty.rlim_max});
        const shc_status status = try_shader(user, 1);
        setrlimit(RLIMIT_NOFILE, &plenty);
        ck_assert_int_eq(status, spare ? SHC_OK : SHC_ERROR_NO_DAEMON);
    }
    shc_client_destroy(&user);
    assert_others_are_served();
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("rude clients");
    TCase *group = suite_add_fault_group(suite, "rude clients");
    tcase_add_test(group, stalled_frames_hold_up_nobody);
    tcase_add_test(group, lies_about_hashes_and_sizes_poison_nothing);
    tcase_add_test(group, a_client_that_never_reads_is_no_longer_read);
    tcase_add_test(group, a_flood_of_conversions_waits_its_turn);
    tcase_add_test(group, prefetches_left_behind_by_many_connections_are_bounded);
    tcase_add_test(group, a_scribbled_hit_log_changes_no_result);
    tcase_add_test(group, idle_connections_and_unwanted_descriptors_give_way);
    tcase_add_test(group, descriptors_left_unread_cost_others_no_answer);
    tcase_add_test(group, a_program_out_of_descriptors_gets_an_error_and_recovers);
    return suite;
}
