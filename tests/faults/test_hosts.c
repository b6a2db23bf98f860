/* The library and the daemon in the odd places where programs run, and through upgrades. */
#include "tests/faults/support.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The socket of a daemon without a usable folder, which would otherwise outlive the test. */
static void remove_temporary_socket(void)
{
    struct location location;
    ck_assert(location_prepare(nullptr, nullptr, false, &location, &(struct error){}));
    stop_daemon();
    ck_assert_int_eq(shell(nullptr, "rm -r $(dirname %s)", location.socket.sun_path), 0);
}

/* With no folder at all the usual socket is the user's own, so this one is named. */
START_TEST(results_arrive_without_a_home)
{
    static const char *const variables[] = {"SHADERCACHE_DIR", "HOME", "XDG_CACHE_HOME",
                                            "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"};
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        unsetenv(variables[i]);
    setenv("SHADERCACHE_SOCKET", "socket", 1);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    ck_assert(json_is_true(json_object_get(ask("stats", "'all': true"), "in_memory")));
}
END_TEST

/* Nobody can make a folder in a file, not even root. */
START_TEST(results_arrive_with_a_home_that_cannot_be_written)
{
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%s/home", scratch);
    close(creat(home, 0400));
    unsetenv("SHADERCACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv(_i ? "XDG_CACHE_HOME" : "HOME", home, 1);
    setenv("XDG_CONFIG_HOME", home, 1);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    remove_temporary_socket();
}
END_TEST

/* Nothing is prefetched for a client without shared memory, so what is stored comes from disk. */
static shc_served convert_over_the_socket(uint32_t number)
{
    shc_client *user = new_client(&(shc_client_settings){.flags = SHC_CLIENT_NO_SHARED_MEMORY});
    const shc_served served = convert_numbered(user, number);
    shc_client_destroy(&user);
    return served;
}

START_TEST(long_folders_that_differ_only_at_the_end_are_kept_apart)
{
    char name[201] = {};
    memset(name, 'x', sizeof name - 1);
    for (int round = 0; round < 4; round++) {
        name[sizeof name - 2] = (char)('a' + round % 2);
        use_cache(name);
        ck_assert_int_eq(convert_over_the_socket(1),
                         round < 2 ? SHC_SERVED_CONVERTED : SHC_SERVED_DISK);
        ck_assert_int_eq(shell(nullptr, "test -s %s/store.db", name), 0);
        remove_temporary_socket();
    }
    setenv("SHADERCACHE_SOCKET", name, 1);
    assert_refused(client, &(shc_request){.code = "", .size = 1}, SHC_ERROR_INVALID, "limited to");
    unsetenv("SHADERCACHE_SOCKET");
}
END_TEST

/* An open folder stands in for a bind mount: both stay with the folder, not with its name. */
START_TEST(the_sockets_own_folder_outlives_a_restart)
{
    convert_numbered(client, 1);
    const int folder = open("cache/run", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char socket[64];
    snprintf(socket, sizeof socket, "/proc/self/fd/%d/socket", folder);
    shc_client *sandboxed = new_client(&(shc_client_settings){
        .directory = "/nonexistent", .socket = socket, .flags = SHC_CLIENT_NO_START});
    ck_assert_int_eq(convert_numbered(sandboxed, 1), SHC_SERVED_MEMORY);
    ck_assert_int_eq(shell(nullptr, "ls cache/run | grep -v ^socket"), 1);
    restart();
    convert_numbered(client, 2);
    ck_assert_int_eq(convert_numbered(sandboxed, 2), SHC_SERVED_MEMORY);
    shc_client_destroy(&sandboxed);
}
END_TEST

START_TEST(a_daemon_whose_socket_is_hidden_is_named_as_the_cause)
{
    convert_numbered(client, 1);
    const uint32_t timeout_ms = 20000;
    shc_client *sandboxed =
        new_client(&(shc_client_settings){.socket = "elsewhere", .timeout_ms = timeout_ms});
    const int64_t start_ms = monotonic_ms();
    for (int call = 0; call < 20; call++)
        assert_refused(sandboxed, &(shc_request){.code = "", .size = 1}, SHC_ERROR_NO_DAEMON,
                       "is locked by another daemon, whose socket is not at");
    ck_assert_int_lt(monotonic_ms() - start_ms, timeout_ms);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    shc_client_destroy(&sandboxed);
}
END_TEST

static void *convert_one_in_thread(void *status)
{
    *(shc_status *)status = try_shader(client, 1);
    return nullptr;
}

static bool convert_several(uint32_t first)
{
    for (uint32_t round = 0; round < 40; round++)
        if (try_shader(client, first + round % 20) != SHC_OK)
            return false;
    return true;
}

START_TEST(a_fork_in_mid_request_gives_each_process_its_own_answers)
{
    setenv("SHADERCACHE_WORKERS", "1", 1);
    convert_numbered(client, 0);
    const pid_t worker = worker_of(daemon_pid());
    ck_assert(worker && kill(worker, SIGSTOP) == 0);
    pthread_t thread;
    shc_status status;
    ck_assert(pthread_create(&thread, nullptr, convert_one_in_thread, &status) == 0);
    AWAIT(statistic("jobs_running") == 1);
    const pid_t children[] = {start_child(convert_several, 1), start_child(convert_several, 100)};
    kill(worker, SIGCONT);
    ck_assert(convert_several(200));
    pthread_join(thread, nullptr);
    ck_assert_int_eq(status, SHC_OK);
    finish_child(children[0]);
    finish_child(children[1]);
    ck_assert_int_eq(statistic("conversions"), 61);
}
END_TEST

START_TEST(the_daemon_keeps_nothing_of_its_launchers)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && mkdir("launch", 0700) == 0);
    const int lock = open("lock", O_RDWR | O_CREAT, 0600);
    ck_assert(flock(lock, LOCK_EX) == 0);
    const pid_t launcher = fork();
    if (launcher == 0) {
        for (int descriptor = 0; descriptor < 3; descriptor++)
            dup2(ends[1], descriptor);
        dup2(ends[1], 900);
        setenv("LD_LIBRARY_PATH", "/the/games/own", 1);
        _exit(chdir("launch") == 0 ? (int)try_shader(client, 1) : 1);
    }
    close(ends[1]);
    close(lock);
    finish_child(launcher);
    struct pollfd end = {ends[0], POLLIN, 0};
    ck_assert(poll(&end, 1, 0) == 1 && end.revents == POLLHUP);
    ck_assert_int_eq(shell(nullptr, "flock -n lock true"), 0);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    const pid_t daemon = daemon_pid();
    ck_assert_int_ne(getsid(daemon), getsid(0));
    ck_assert_int_eq(shell(nullptr, "test $(readlink /proc/%d/cwd) = /", (int)daemon), 0);
    ck_assert_int_eq(shell(nullptr, "grep -q /the/games/own /proc/%d/environ", (int)daemon), 1);
}
END_TEST

static bool kill_soon(uint32_t process)
{
    sleep_us(100000);
    return kill((pid_t)process, SIGKILL) == 0;
}

/* Stopped, the daemon leaves the blob half sent. */
START_TEST(a_daemon_that_dies_in_mid_send_raises_no_signal)
{
    signal(SIGPIPE, SIG_DFL);
    const int64_t blocked = process_status(getpid(), "SigBlk");
    static uint8_t data[4 * MIB];
    const shc_blob_name name = {"a", "b", 1};
    ck_assert_int_eq(shc_blob_put(client, &name, data, 1, nullptr), SHC_OK);
    struct buffer before;
    struct buffer after;
    shell(&before, "grep SigCgt /proc/%d/status", (int)getpid());
    const pid_t daemon = daemon_pid();
    ck_assert(kill(daemon, SIGSTOP) == 0);
    const pid_t killer = start_child(kill_soon, (uint32_t)daemon);
    ck_assert_int_eq(shc_blob_put(client, &name, data, sizeof data, nullptr), SHC_OK);
    finish_child(killer);
    ck_assert_int_ne(daemon_pid(), daemon);
    shell(&after, "grep SigCgt /proc/%d/status", (int)getpid());
    ck_assert_str_eq((const char *)before.data, (const char *)after.data);
    ck_assert(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    ck_assert_int_eq(process_status(getpid(), "SigBlk"), blocked);
    buffer_free(&before);
    buffer_free(&after);
}
END_TEST

START_TEST(a_stopped_daemon_costs_a_deadline_and_the_next_call_recovers)
{
    convert_numbered(client, 1);
    shc_client *hasty = new_client(&(shc_client_settings){.timeout_ms = 300});
    AWAIT(try_shader(hasty, 1) == SHC_OK);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    const pid_t daemon = daemon_pid();
    ck_assert(kill(daemon, SIGSTOP) == 0);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    static uint8_t data[4 * MIB];
    struct buffer module = numbered_shader(2);
    assert_refused(hasty, &(shc_request){.code = module.data, .size = module.size},
                   SHC_ERROR_TIMEOUT, "within 300 ms");
    buffer_free(&module);
    const shc_status statuses[] = {
        try_shader(hasty, 3), try_batch(hasty, 4, 1),
        shc_blob_put(hasty, &(shc_blob_name){"a", "b", 1}, data, sizeof data, nullptr)};
    kill(daemon, _i ? SIGKILL : SIGCONT);
    for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
        ck_assert_int_eq(statuses[i], SHC_ERROR_TIMEOUT);
    /* The late answer to shader 2 must not be taken for this one's. */
    ck_assert_int_eq(try_shader(client, 5), SHC_OK);
    AWAIT(try_shader(hasty, 6) == SHC_OK);
    shc_client_destroy(&hasty);
}
END_TEST

START_TEST(a_slow_conversion_delays_no_hit_and_no_other_client)
{
    setenv("SHADERCACHE_WORKERS", "1", 1);
    convert_numbered(client, 1);
    shc_queue *slow = start_slow_conversion(client);
    const pid_t worker = worker_of(daemon_pid());
    ck_assert(kill(worker, SIGSTOP) == 0);
    shc_client *other = new_client(nullptr);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    ck_assert_int_eq(convert_numbered(other, 1), SHC_SERVED_MEMORY);
    ck_assert_int_eq(convert_numbered(other, 2), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(shc_queue_collect(slow, 0, &(shc_completion){}), SHC_MISS);
    shc_queue_destroy(&slow);
    shc_client_destroy(&other);
}
END_TEST

static bool churn(uint32_t count)
{
    put_blobs(0, count);
    json_decref(admin("{\"command\": \"compact\"}"));
    return close(creat("enough", 0600)) == 0;
}

START_TEST(hits_never_wait_for_eviction_or_compaction)
{
    setenv("SHADERCACHE_MAX_SIZE", "1M", 1);
    convert_numbered(client, 1);
    ask("pin", "'all': true");
    convert_numbered(client, 1);
    /* Only a hit that goes over the socket can wait for the daemon. */
    int64_t over_socket = statistic("shared_memory_hits");
    const pid_t churner = start_child(churn, 300);
    for (; access("enough", F_OK) != 0; sleep_us(500), over_socket++)
        ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    finish_child(churner);
    ck_assert_int_gt(statistic("evictions"), 0);
    /* A hit that meets the index as it grows asks over the socket. */
    over_socket -= statistic("shared_memory_hits");
    ck_assert_int_le(over_socket, 2);
}
END_TEST

/* As a package manager does it, with the old file's time. */
static void install_worker(const char *suffix)
{
    ck_assert_int_eq(shell(nullptr,
                           "cp " BUILD_DIR "/shadercache-worker next && printf '%s' >>next && "
                           "touch -r bin/shadercache-worker next && mv next bin/shadercache-worker",
                           suffix),
                     0);
}

START_TEST(a_converter_is_known_by_its_bytes_and_not_its_time)
{
    install_daemon("shadercached");
    install_worker("a");
    const struct hash_text key = key_of(1);
    stop_daemon();
    install_worker("a");
    ck_assert_int_eq(shell(nullptr, "touch -d yesterday bin/shadercache-worker"), 0);
    ck_assert_int_eq(convert_over_the_socket(1), SHC_SERVED_DISK);
    stop_daemon();
    install_worker("b");
    const struct hash_text other = key_of(1);
    ck_assert_str_ne(other.digits, key.digits);
    ck_assert_int_eq(statistic("conversions"), 1);
}
END_TEST

START_TEST(a_new_converter_never_works_under_the_old_identity)
{
    install_daemon("shadercached");
    const struct hash_text old_key = key_of(2);
    ask("evict", "'all': true");
    const pid_t old_daemon = daemon_pid();
    kill_and_wait(worker_of(old_daemon));
    install_worker("new");
    /* The connection is still the old daemon's, which now needs a worker. */
    const struct hash_text key = key_of(2);
    ck_assert_str_ne(key.digits, old_key.digits);
    await_exit(old_daemon);
    ck_assert_int_eq(shell(nullptr, "shadercache show %s 2>&1", key.digits), 0);
    ck_assert_int_eq(shell(nullptr, "shadercache show %s 2>&1", old_key.digits), 1);
}
END_TEST

static bool convert_until_told(uint32_t first)
{
    for (uint32_t number = first; access("enough", F_OK) != 0; number++) {
        if (try_shader(client, number) != SHC_OK || try_batch(client, number - 2, 4) != SHC_OK)
            return false;
        sleep_us(5000);
    }
    return true;
}

START_TEST(running_programs_see_no_error_during_upgrades)
{
    install_daemon("shadercached");
    const pid_t children[] = {start_child(convert_until_told, 10),
                              start_child(convert_until_told, 1000000)};
    for (char suffix[] = "a"; suffix[0] < 'e'; suffix[0]++) {
        AWAIT(statistic("hits") > 10);
        const pid_t daemon = daemon_pid();
        install_worker(suffix);
        await_exit(daemon);
    }
    close(creat("enough", 0600));
    finish_child(children[0]);
    finish_child(children[1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hosts");
    TCase *group = suite_add_fault_group(suite, "hosts");
    tcase_add_test(group, results_arrive_without_a_home);
    tcase_add_loop_test(group, results_arrive_with_a_home_that_cannot_be_written, 0, 2);
    tcase_add_test(group, long_folders_that_differ_only_at_the_end_are_kept_apart);
    tcase_add_test(group, the_sockets_own_folder_outlives_a_restart);
    tcase_add_test(group, a_daemon_whose_socket_is_hidden_is_named_as_the_cause);
    tcase_add_test(group, a_fork_in_mid_request_gives_each_process_its_own_answers);
    tcase_add_test(group, the_daemon_keeps_nothing_of_its_launchers);
    tcase_add_test(group, a_daemon_that_dies_in_mid_send_raises_no_signal);
    tcase_add_loop_test(group, a_stopped_daemon_costs_a_deadline_and_the_next_call_recovers, 0, 2);
    tcase_add_test(group, a_slow_conversion_delays_no_hit_and_no_other_client);
    tcase_add_test(group, hits_never_wait_for_eviction_or_compaction);
    tcase_add_test(group, a_converter_is_known_by_its_bytes_and_not_its_time);
    tcase_add_test(group, a_new_converter_never_works_under_the_old_identity);
    tcase_add_test(group, running_programs_see_no_error_during_upgrades);
    return suite;
}
