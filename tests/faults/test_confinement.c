/* What workers, other users and clients are unable to do. */
#include "common/hot_table.h"
#include "tests/faults/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define OWNER 61001
#define STRANGER 61002

static bool is_confinable(void)
{
    const bool is_confined =
        !IS_SANITIZED &&
        shell(nullptr, "grep -q '^PLATFORM_SOURCE = .*linux' " BUILD_DIR "/Makefile") == 0;
    if (!is_confined)
        report("skipped: confinement, which portable and sanitized builds lack");
    return is_confined;
}

START_TEST(a_confined_process_can_reach_nothing)
{
    struct buffer output;
    if (!is_confinable())
        return;
    ck_assert_msg(shell(&output, BUILD_DIR "/tests/faults/inmate escape") == 0, "%s", output.data);
    buffer_free(&output);
}
END_TEST

START_TEST(what_a_job_overwrites_does_not_reach_the_next)
{
    struct buffer output;
    if (IS_SANITIZED) {
        report("skipped: the worker's own heap, which a sanitizer replaces");
        return;
    }
    ck_assert_msg(shell(&output, BUILD_DIR "/tests/faults/inmate scribble") == 0, "%s",
                  output.data);
    buffer_free(&output);
}
END_TEST

START_TEST(a_worker_is_confined_holds_nothing_and_dies_with_the_daemon)
{
    if (!is_confinable())
        return;
    setenv("SHADERCACHE_CPU_MS", "3600000", 1);
    convert_numbered(client, 1);
    shc_queue *slow = start_slow_conversion(client);
    const pid_t daemon = daemon_pid();
    const pid_t worker = worker_of(daemon);
    ck_assert_int_eq(process_status(worker, "Seccomp_filters"),
                     process_status(daemon, "Seccomp_filters") + 1);
    ck_assert_int_eq(descriptor_count(worker), 3);
    ck_assert_int_eq(shell(nullptr, "grep -q memfd /proc/%d/maps", (int)worker), 1);
    ck_assert_int_eq(shell(nullptr, "grep -q . /proc/%d/environ", (int)worker), 1);
    /* Stopped, it cannot end by noticing anything. */
    ck_assert(kill(worker, SIGSTOP) == 0);
    kill_and_wait(daemon);
    await_exit(worker);
    shc_queue_destroy(&slow);
}
END_TEST

static void assert_unchangeable(int memory, bool is_writable)
{
    struct stat status;
    ck_assert(fstat(memory, &status) == 0 && status.st_size > 0);
    ck_assert(ftruncate(memory, 0) != 0 && ftruncate(memory, status.st_size * 2) != 0);
    ck_assert(fcntl(memory, F_ADD_SEALS, F_SEAL_WRITE) != 0);
    if (is_writable)
        return;
    ck_assert(pwrite(memory, "x", 1, 0) < 0);
    ck_assert(fallocate(memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096) != 0);
    ck_assert(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0) == MAP_FAILED);
    void *view = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, memory, 0);
    ck_assert(view != MAP_FAILED && mprotect(view, 4096, PROT_READ | PROT_WRITE) != 0);
    ck_assert(madvise(view, 4096, MADV_REMOVE) != 0);
}

START_TEST(no_client_can_write_or_shrink_shared_memory)
{
    if (!is_confinable())
        return;
    convert_numbered(client, 1);
    struct frame welcome = {};
    struct frame segment = {};
    const int link = connect_and_greet(&welcome);
    const uint32_t serial = live_serial(&welcome);
    ck_assert(send_plainly(link, MESSAGE_SEGMENT, span_of(&serial, sizeof serial), span_of("", 0)));
    ck_assert(frame_receive(link, &segment, 0) == TRANSFER_DONE && segment.descriptor_count == 1);
    const int memories[] = {welcome.descriptors[0], segment.descriptors[0], welcome.descriptors[1]};
    for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/fd/%d", memories[i]);
        assert_unchangeable(memories[i], i == 2);
        assert_unchangeable(open(path, O_RDWR), i == 2);
    }
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    frame_clear(&welcome);
    frame_clear(&segment);
}
END_TEST

static bool convert_as(uint32_t user)
{
    umask(0);
    return become(user) && try_shader(client, 1) == SHC_OK;
}

static bool stop_as(uint32_t user)
{
    return become(user) && client_stop_daemon(client, &(bool){}, &(struct error){});
}

static bool finds_nothing_to_open(uint32_t user)
{
    return become(user) && open(STORE_FILE, O_RDONLY) < 0 && errno == EACCES &&
           open(STORE_FILE "-wal", O_RDONLY) < 0 && errno == EACCES && connect_plainly() < 0;
}

static bool is_hung_up_on(uint32_t user)
{
    return become(user) && connect_plainly() >= 0 && connect_and_greet(nullptr) < 0;
}

static bool refuses_the_daemon(uint32_t user)
{
    ck_assert(become(user));
    assert_refused(client, &(shc_request){.code = "", .size = 1}, SHC_ERROR_NO_DAEMON,
                   "belongs to another user");
    return true;
}

START_TEST(users_are_kept_apart_whatever_the_modes_are)
{
    if (!can_change_user())
        return;
    lend_scratch(OWNER);
    finish_child(start_child(convert_as, OWNER));
    finish_child(start_child(finds_nothing_to_open, STRANGER));
    ck_assert_int_eq(shell(nullptr, "chmod 777 cache cache/run"), 0);
    finish_child(start_child(finds_nothing_to_open, STRANGER));
    ck_assert_int_eq(shell(nullptr, "chmod 777 cache/run/socket"), 0);
    finish_child(start_child(is_hung_up_on, STRANGER));
    finish_child(start_child(is_hung_up_on, 0));
    finish_child(start_child(refuses_the_daemon, STRANGER));
    finish_child(start_child(refuses_the_daemon, 0));
    finish_child(start_child(convert_as, OWNER));
    finish_child(start_child(stop_as, OWNER));
}
END_TEST

START_TEST(a_folder_of_another_user_is_refused_and_left_empty)
{
    if (!can_change_user())
        return;
    ck_assert(mkdir("theirs", 0777) == 0 && chown("theirs", STRANGER, STRANGER) == 0);
    setenv(_i ? "SHADERCACHE_SOCKET" : "SHADERCACHE_DIR", _i ? "theirs/socket" : "theirs", 1);
    ck_assert(refuses_the_daemon(0));
    ck_assert_int_eq(shell(nullptr, "shadercached 2>&1 | grep -q 'belongs to another user'"), 0);
    ck_assert(rmdir("theirs") == 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("confinement");
    TCase *group = suite_add_fault_group(suite, "confinement");
    tcase_add_test(group, a_confined_process_can_reach_nothing);
    tcase_add_test(group, what_a_job_overwrites_does_not_reach_the_next);
    tcase_add_test(group, a_worker_is_confined_holds_nothing_and_dies_with_the_daemon);
    tcase_add_test(group, no_client_can_write_or_shrink_shared_memory);
    tcase_add_test(group, users_are_kept_apart_whatever_the_modes_are);
    tcase_add_loop_test(group, a_folder_of_another_user_is_refused_and_left_empty, 0, 2);
    return suite;
}
