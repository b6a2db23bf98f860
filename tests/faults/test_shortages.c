/* Fails the Nth allocation or socket call, for every N, in the library and in the daemon: that call
 * alone, and every call from there on. A request may then fail, but never wrongly, for good or by a
 * crash. A short run takes a sample of the daemon's calls. */
#include "tests/faults/inject.h"
#include "tests/faults/support.h"
#include "tests/store/fixture.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    SHORTAGE_LASTS = 2,
    MODES = 4
};

static const char *const mode_names[MODES] = {"one allocation", "one socket call",
                                              "all later allocations", "all later socket calls"};

static void arm(struct plan *armed, int mode, uint32_t call)
{
    *armed = (struct plan){.shortage = (enum shortage)(mode % SHORTAGE_LASTS),
                           .first = call,
                           .last = mode & SHORTAGE_LASTS ? UINT32_MAX : call};
}

static shc_status try_stats(shc_client *user)
{
    struct admin_answer answer;
    struct error error;
    if (!client_admin(user, &(struct admin_request){.json = "{\"command\": \"stats\"}"}, &answer,
                      &error))
        return error.status;
    free(answer.storage);
    return SHC_OK;
}

/* Stored and new shaders and blobs, by every path. Returns how many calls failed. */
static uint32_t play(shc_client *user, uint32_t fresh)
{
    const shc_status statuses[] = {try_shader(user, 0),
                                   try_shader(user, fresh * 4),
                                   try_shader(user, fresh * 4),
                                   try_batch(user, fresh * 4, 2),
                                   try_blob(user, 0, span_of("stored", 6)),
                                   try_blob(user, fresh, span_of(&fresh, sizeof fresh)),
                                   try_blob(user, fresh, span_of(&fresh, sizeof fresh)),
                                   try_stats(user)};
    uint32_t failures = 0;
    for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
        if (statuses[i] != SHC_OK && !is_shortage(statuses[i]))
            ck_abort_msg("round %u, call %zu: %s", fresh, i, shc_status_name(statuses[i]));
        failures += statuses[i] != SHC_OK;
    }
    return failures;
}

/* After a failed start a client rests, so it may take a moment to recover. */
START_TEST(the_library_survives)
{
    ck_assert_uint_eq(play(client, 1), 0);
    shc_client_destroy(&client);
    const int64_t descriptors = descriptor_count(getpid());
    struct plan own;
    uint32_t failures = 0;
    uint32_t call = 0;
    do {
        shc_client *user;
        arm(&own, _i, ++call);
        plan = &own;
        if (shc_client_create(&(shc_client_settings){.timeout_ms = HANG_MS}, &user) == SHC_OK)
            failures += play(user, call + 1);
        plan = nullptr;
        if (user)
            AWAIT(play(user, call + 1) == 0);
        shc_client_destroy(&user);
        ck_assert_int_eq(descriptor_count(getpid()), descriptors);
    } while (own.calls >= call);
    report("the library, %s: %u rounds, %u failed calls", mode_names[_i], call, failures);
    ck_assert_uint_gt(failures, 0);
    client = new_client(nullptr);
}
END_TEST

START_TEST(the_library_survives_while_starting_the_daemon)
{
    struct plan own;
    for (uint32_t call = 1; call <= 16; call++) {
        restart();
        arm(&own, _i, call);
        plan = &own;
        const shc_status status = try_shader(client, call);
        plan = nullptr;
        ck_assert(status == SHC_OK || is_shortage(status));
        shc_client *other = new_client(nullptr);
        ck_assert_int_eq(try_shader(other, call), SHC_OK);
        shc_client_destroy(&other);
    }
}
END_TEST

static struct plan *share_plan(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/plan", scratch);
    setenv(PLAN_VARIABLE, path, 1);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ck_assert(ftruncate(file, sizeof(struct plan)) == 0);
    struct plan *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ck_assert(shared != MAP_FAILED);
    close(file);
    return shared;
}

/* A daemon that can accept nobody is silent, so a lasting shortage ends after a while. */
static bool end_shortage_soon(uint32_t)
{
    struct plan *shared = share_plan();
    while (shared->calls < shared->first)
        sleep_us(2000);
    sleep_us(100000);
    shared->last = 0;
    return true;
}

START_TEST(the_daemon_survives)
{
    struct plan *shared = share_plan();
    install_daemon("tests/faults/faulty-daemon");
    ck_assert_uint_eq(play(client, 1), 0);
    stop_daemon();
    ck_assert_int_eq(shell(nullptr, "cp " STORE_FILE " first.db"), 0);
    const bool is_memory = _i % SHORTAGE_LASTS == SHORTAGE_OF_MEMORY;
    const uint32_t spread = tests_are_long() ? 1 : is_memory ? 600 : 16;
    uint64_t seed = (uint64_t)_i;
    uint32_t failures = 0;
    uint32_t rounds = 0;
    uint32_t call = 0;
    /* Timing changes the number of calls, so one round that ends early proves little. */
    for (uint32_t unreached = 0; unreached < (tests_are_long() ? 50 : 1); rounds++) {
        call += 1 + random_below(&seed, spread);
        struct buffer first = read_file("first.db");
        save(STORE_FILE, buffer_span(&first));
        buffer_free(&first);
        arm(shared, _i, call);
        const pid_t healer = _i & SHORTAGE_LASTS ? start_child(end_shortage_soon, 0) : 0;
        shc_client *user = new_client(nullptr);
        failures += play(user, 2);
        shc_client_destroy(&user);
        unreached += shared->calls < call;
        shared->last = 0;
        if (healer)
            ck_assert(kill(healer, SIGKILL) == 0 && waitpid(healer, nullptr, 0) == healer);
        ck_assert_msg(play(client, 2) == 0, "no recovery from failing call %u", call);
        ck_assert_msg(statistic("repairs") == 0 && statistic("damaged_entries") == 0,
                      "failing call %u was taken for damage", call);
        restart();
        ck_assert_msg(!shared->crash, "failing call %u raised signal %d", call, shared->crash);
    }
    report("the daemon, %s: %u rounds up to call %u, %u failed calls", mode_names[_i], rounds, call,
           failures);
    ck_assert_uint_gt(rounds, 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("shortages");
    TCase *group = suite_add_fault_group(suite, "library");
    tcase_add_loop_test(group, the_library_survives, 0, MODES);
    tcase_add_loop_test(group, the_library_survives_while_starting_the_daemon, 0, SHORTAGE_LASTS);
    for (int mode = 0; mode < MODES; mode++)
        tcase_add_loop_test(suite_add_fault_group(suite, mode_names[mode]), the_daemon_survives,
                            mode, mode + 1);
    return suite;
}
