/* The first moments of a program, with and without a running daemon. */
#include "bench/peers.h"
#include "bench/suites.h"
#include "common/clock.h"

#define FIRST_HIT_ROUNDS 300
#define LAUNCH_ROUNDS 9
/* Lets the daemon finish with the last client, which a program's start would not wait behind. */
#define SETTLE_US 2000

static void read_from_sqlite(const struct shader *shader)
{
    const struct span found = peer_sqlite.get(peer_key(&shader->request));
    require_text(shader, found.data, found.size);
}

static double time_sqlite(const struct shader *shaders, size_t count)
{
    sleep_us(SETTLE_US);
    const double start = now_us();
    peer_sqlite.open();
    for (size_t i = 0; i < count; i++)
        read_from_sqlite(&shaders[i]);
    const double took = now_us() - start;
    peer_sqlite.close();
    return took;
}

static double time_launch(const struct shader *shaders, size_t count, const char *application)
{
    sleep_us(SETTLE_US);
    const double start = now_us();
    shc_client *client = rig_client(application);
    for (size_t i = 0; i < count; i++)
        REQUIRE(convert_checked(client, &shaders[i]) != SHC_SERVED_CONVERTED);
    const double took = now_us() - start;
    shc_client_destroy(&client);
    return took;
}

static void measure_first_hit(const struct workload *workload)
{
    struct samples ours = {};
    struct samples sqlite = {};
    for (size_t round = 0; round < FIRST_HIT_ROUNDS; round++) {
        const struct shader *shader = &workload->shaders[round * 5 % workload->count];
        samples_add(&ours, time_launch(shader, 1, "game"));
        samples_add(&sqlite, time_sqlite(shader, 1));
    }
    report((struct comparison){"Connecting and a first hit", samples_median(&ours),
                               "opening SQLite and one read", samples_median(&sqlite),
                               workload_target(workload, 0.5), UNIT_US});
}

static void measure_launches(const struct workload *workload)
{
    struct samples running = {};
    struct samples stopped = {};
    struct samples sqlite = {};
    for (size_t round = 0; round < LAUNCH_ROUNDS; round++) {
        rig_stop_daemon();
        samples_add(&sqlite, time_sqlite(workload->shaders, workload->count));
        samples_add(&stopped, time_launch(workload->shaders, workload->count, "game"));
        samples_add(&running, time_launch(workload->shaders, workload->count, "game"));
    }
    rig_stop_daemon();
    const double unknown = time_launch(workload->shaders, workload->count, "stranger");
    const double peer = samples_median(&sqlite);
    report((struct comparison){"A whole launch, daemon running", samples_median(&running),
                               peer_sqlite.name, peer, 0, UNIT_US});
    report((struct comparison){"A whole launch, daemon stopped", samples_median(&stopped),
                               peer_sqlite.name, peer, workload_target(workload, 1.25), UNIT_US});
    report((struct comparison){"The same for an unknown application, from disk", unknown,
                               peer_sqlite.name, peer, 0, UNIT_US});
}

static void measure_memory(const struct workload *workload)
{
    /* The store lets go of its caches after two quiet seconds. */
    sleep_us(4000000);
    const pid_t daemon = (pid_t)rig_statistic("pid");
    report((struct comparison){"The idle daemon, resident, without shared segments",
                               process_memory(daemon, "VmRSS") - process_memory(daemon, "RssShmem"),
                               "the limit", 10e6, workload_target(workload, 1), UNIT_BYTES});
}

void bench_starts(const struct workload *workload)
{
    report_heading("Starts: %s", workload->name);
    rig_new_cache();
    shc_client *client = rig_client("game");
    for (size_t i = 0; i < workload->count; i++)
        convert_checked(client, &workload->shaders[i]);
    shc_client_destroy(&client);
    peer_fill(&peer_sqlite, workload);
    peer_sqlite.close();
    measure_memory(workload);
    measure_first_hit(workload);
    measure_launches(workload);
}
