/* Crowds of clients that check every byte, while the daemon is killed or just runs on. */
#include "tests/faults/support.h"

#include <stdatomic.h>
#include <sys/stat.h>

#define MAX_CLIENTS 256

static struct crowd {
    atomic_bool is_dismissed;
    atomic_uint arrived; /* members that have had their first answer */
    atomic_uint newest;
    atomic_uint answers;
    atomic_uint shortages;
    /* Fixed before it starts. */
    uint32_t size;
    uint32_t pause_us;
    uint32_t novelty_percent;
    pid_t leader;
    pid_t members[MAX_CLIENTS];
} *crowd;

/* Some are new, most are recent, and a few may have been evicted. */
static uint32_t choose_number(uint64_t *seed)
{
    const uint32_t roll = random_below(seed, 100);
    const uint32_t newest = roll < crowd->novelty_percent ? ++crowd->newest : crowd->newest;
    if (roll < crowd->novelty_percent)
        return newest;
    return newest - random_below(seed, roll < 97 ? MIN(newest, 100) : newest);
}

static shc_status ask_something(shc_client *user, uint64_t *seed)
{
    const uint32_t number = choose_number(seed);
    if (number % 4 == 1) {
        struct buffer blob = numbered_blob(number);
        const shc_status status = try_blob(user, number, buffer_span(&blob));
        buffer_free(&blob);
        return status;
    }
    return random_below(seed, 20) ? try_shader(user, number) : try_batch(user, number, 4);
}

/* The first keeps one client throughout; the others are relaunched now and then. */
static bool act_as_member(uint32_t index)
{
    uint64_t seed = index;
    char name[32];
    snprintf(name, sizeof name, "game %u", index % 8);
    const shc_client_settings settings = {
        .application = name, .flags = index % 4 == 3 ? SHC_CLIENT_NO_SHARED_MEMORY : 0};
    shc_client *user = new_client(&settings);
    for (bool is_first = true; !crowd->is_dismissed && getppid() == crowd->leader;
         is_first = false) {
        const shc_status status = ask_something(user, &seed);
        crowd->arrived += is_first;
        if (status != SHC_OK && !is_shortage(status))
            ck_abort_msg("a client got: %s", shc_status_name(status));
        atomic_fetch_add(status == SHC_OK ? &crowd->answers : &crowd->shortages, 1);
        if (index && random_below(&seed, 200) == 0) {
            shc_client_destroy(&user);
            user = new_client(&settings);
        }
        sleep_us(random_below(&seed, 2 * crowd->pause_us));
    }
    return true;
}

static void gather(uint32_t size, uint32_t pause_us, uint32_t novelty_percent)
{
    crowd = shared_zeroes(sizeof *crowd);
    *crowd = (struct crowd){.newest = 1,
                            .size = size,
                            .pause_us = pause_us,
                            .novelty_percent = novelty_percent,
                            .leader = getpid()};
    for (uint32_t i = 0; i < size; i++)
        crowd->members[i] = start_child(act_as_member, i);
    AWAIT(crowd->arrived == size);
}

static void dismiss(void)
{
    crowd->is_dismissed = true;
    for (uint32_t i = 0; i < crowd->size; i++)
        finish_child(crowd->members[i]);
}

/* Stopping the daemon first keeps its successor from starting before the damage is done. */
static bool damage_store(pid_t daemon, uint64_t *seed)
{
    const char *path = random_below(seed, 3) ? STORE_FILE : STORE_FILE "-wal";
    ck_assert(kill(daemon, SIGSTOP) == 0);
    AWAIT(shell(nullptr, "ps -L -o stat= -p %d | grep -qv T", (int)daemon) != 0);
    struct stat status;
    const bool has_bytes = stat(path, &status) == 0 && status.st_size > 0;
    if (has_bytes)
        damage_file(path, seed);
    return has_bytes;
}

START_TEST(kills_and_damage_give_no_wrong_byte_and_no_hang)
{
    setenv("SHADERCACHE_MAX_SIZE", "4M", 1);
    setenv("SHADERCACHE_MEMORY_SIZE", "512K", 1);
    install_daemon("shadercached");
    const uint32_t wanted = tests_are_long() ? 1000 : 30;
    uint32_t daemons = 0;
    uint32_t workers = 0;
    uint32_t damages = 0;
    uint64_t seed = 1;
    gather(4, 2000, 15);
    for (pid_t daemon = 0, killed = 0; daemons + workers < wanted || !workers || !damages;) {
        const pid_t previous = daemon;
        AWAIT((daemon = daemon_pid()) && daemon != killed);
        ck_assert_msg(previous == killed || previous == daemon, "a daemon ended by itself");
        /* Half must show that the crowd has recovered, and live long enough to commit. */
        const bool lives_long = random_below(&seed, 2);
        const uint32_t answers = crowd->answers;
        sleep_us(random_below(&seed, lives_long ? 250000 : 20000));
        AWAIT(!lives_long || crowd->answers > answers + 20);
        const uint32_t roll = random_below(&seed, 10);
        if (roll < 3) {
            const pid_t worker = worker_of(daemon);
            workers += worker && kill(worker, SIGKILL) == 0;
            continue;
        }
        damages += roll < 5 && damage_store(daemon, &seed);
        ck_assert_msg(kill(daemon, SIGKILL) == 0, "a daemon ended by itself");
        killed = daemon;
        daemons++;
    }
    dismiss();
    restart();
    for (uint32_t number = 0; number <= crowd->newest; number += 7)
        ck_assert_int_eq(try_shader(client, number), SHC_OK);
    ck_assert_int_eq(
        shell(nullptr, "shadercache verify --repair && shadercache verify --reconvert"), 0);
    report("killed %u daemons and %u workers, with %u damages: %u right answers, %u errors",
           daemons, workers, damages, crowd->answers, crowd->shortages);
}
END_TEST

enum {
    PERIODS = 3,
    SAMPLES = 25
};

struct gauge {
    const char *name;
    int64_t slack;
    int64_t samples[PERIODS][SAMPLES];
};

static int compare_samples(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

/* The first period warms up. Medians leave out the peaks of compaction. */
static void assert_flat(struct gauge *gauge)
{
    int64_t medians[PERIODS];
    for (size_t period = 0; period < PERIODS; period++) {
        qsort(gauge->samples[period], SAMPLES, sizeof(int64_t), compare_samples);
        medians[period] = gauge->samples[period][SAMPLES / 2];
    }
    report("%s, median of each third: %ld, %ld, %ld", gauge->name, (long)medians[0],
           (long)medians[1], (long)medians[2]);
    ck_assert_msg(medians[2] <= medians[1] + gauge->slack, "%s grew", gauge->name);
}

static int64_t mapping_count(pid_t process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/maps", (int)process);
    struct buffer maps = read_file(path);
    int64_t count = 0;
    for (const char *at = (const char *)maps.data; (at = strstr(at, "shadercache (")); at++)
        count++;
    buffer_free(&maps);
    return count;
}

START_TEST(memory_and_descriptors_stay_flat_under_a_crowd)
{
    const bool is_long = tests_are_long();
    const int64_t duration_ms = is_long ? 600000 : 4500;
    setenv("SHADERCACHE_MAX_SIZE", is_long ? "4M" : "1M", 1);
    setenv("SHADERCACHE_MEMORY_SIZE", is_long ? "2M" : "512K", 1);
    /* ASan holds on to 256 MiB of freed memory, which would look like growth. */
    const char *given = getenv("ASAN_OPTIONS");
    struct buffer options = {};
    buffer_printf(&options, "%s:quarantine_size_mb=16", given ? given : "");
    setenv("ASAN_OPTIONS", (const char *)options.data, 1);
    buffer_free(&options);
    install_daemon("shadercached");
    const pid_t daemon = daemon_pid();
    put_blobs(1U << 30, (1U << 30) + 300);
    gather(is_long ? MAX_CLIENTS : 32, is_long ? 250000 : 50000, 5);
    /* A short run, like any under a sanitizer, never ends warming up: it shows gross leaks only. */
    const int64_t slack_kib = is_long ? 1024 : 131072;
    struct gauge gauges[] = {{.name = "the daemon's KiB", .slack = slack_kib},
                             {.name = "the daemon's descriptors", .slack = 32},
                             {.name = "the daemon's shared mappings", .slack = 32},
                             {.name = "a client's KiB", .slack = slack_kib / 8},
                             {.name = "a client's descriptors", .slack = 4},
                             {.name = "a client's shared mappings", .slack = 16}};
    const pid_t watched[] = {daemon, crowd->members[0]};
    const int64_t start_ms = monotonic_ms();
    for (int64_t tick = 0; tick < (int64_t)PERIODS * SAMPLES; tick++) {
        const int64_t due_ms = start_ms + duration_ms * (tick + 1) / PERIODS / SAMPLES;
        if (tick % (is_long ? 5 : SAMPLES) == 4)
            json_decref(admin("{\"command\": \"compact\"}"));
        while (monotonic_ms() < due_ms)
            sleep_us(20000);
        for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
            const pid_t process = watched[i / 3];
            gauges[i].samples[tick / SAMPLES][tick % SAMPLES] =
                i % 3 == 0   ? process_status(process, "RssAnon")
                : i % 3 == 1 ? descriptor_count(process)
                             : mapping_count(process);
        }
    }
    dismiss();
    report("%u clients: %u right answers, %ld conversions, %ld evictions", crowd->size,
           crowd->answers, (long)statistic("conversions"), (long)statistic("evictions"));
    for (size_t i = 0; i < ARRAY_SIZE(gauges); i++)
        assert_flat(&gauges[i]);
    ck_assert_uint_eq(crowd->shortages, 0);
    ck_assert_int_eq(statistic("pid"), daemon);
    ck_assert_int_gt(statistic("evictions"), 0);
    ck_assert_int_le(du_bytes(), statistic("max_bytes"));
    AWAIT(statistic("connections") <= 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("endurance");
    tcase_add_test(suite_add_fault_group(suite, "kills"),
                   kills_and_damage_give_no_wrong_byte_and_no_hang);
    tcase_add_test(suite_add_fault_group(suite, "crowd"),
                   memory_and_descriptors_stay_flat_under_a_crowd);
    return suite;
}
