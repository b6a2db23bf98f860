/* Misses against converting in process. The two take turns, as the machine's speed drifts. */
#include "bench/direct.h"
#include "bench/suites.h"

#include <stdlib.h>
#include <unistd.h>

#define BATCH_ROUNDS 5
#define LAUNCHES 4
#define TURN 16

static double time_direct(const struct shader *shader)
{
    const double start = now_us();
    char *converted = direct_msl(&shader->request);
    require_text(shader, converted, strlen(converted));
    free(converted);
    return now_us() - start;
}

static double time_all_direct(const struct workload *workload)
{
    double total = 0;
    for (size_t i = 0; i < workload->count; i++)
        total += time_direct(&workload->shaders[i]);
    return total;
}

static void measure_single(const struct workload *workload)
{
    rig_new_cache();
    shc_client *client = rig_client("game");
    struct samples ours = {};
    struct samples direct = {};
    for (size_t first = 0; first < workload->count; first += TURN) {
        const size_t end = MIN(first + TURN, workload->count);
        for (size_t i = first; i < end; i++)
            samples_add(&direct, time_direct(&workload->shaders[i]));
        for (size_t i = first; i < end; i++) {
            const double start = now_us();
            REQUIRE(convert_checked(client, &workload->shaders[i]) == SHC_SERVED_CONVERTED);
            samples_add(&ours, now_us() - start);
        }
    }
    shc_client_destroy(&client);
    /* Small shaders may take 100 µs more. */
    const double peer = samples_median(&direct);
    report((struct comparison){"One miss", samples_median(&ours), "SPIRV-Cross in process", peer,
                               workload->is_main || peer > 1000 ? 1 : 1 + 100 / peer, UNIT_US});
}

/* From no daemon at all until everything is on disk. */
static double time_cold_batch(const struct workload *workload)
{
    rig_new_cache();
    const double start = now_us();
    shc_client *client = rig_client("game");
    convert_batch(client, workload);
    shc_client_destroy(&client);
    rig_stop_daemon();
    const double took = now_us() - start;
    REQUIRE(rig_statistic("entries") == (int64_t)workload->count);
    return took;
}

static double measure_batch(const struct workload *workload)
{
    struct samples ours = {};
    struct samples direct = {};
    for (size_t round = 0; round < BATCH_ROUNDS; round++) {
        samples_add(&direct, time_all_direct(workload));
        samples_add(&ours, time_cold_batch(workload));
    }
    report((struct comparison){"A cold batch, daemon start to on disk", samples_median(&ours),
                               "SPIRV-Cross in process, one thread", samples_median(&direct),
                               workload_target(workload, 0.5), UNIT_US});
    return samples_median(&direct);
}

static void measure_launches(const struct workload *workload, double direct_us)
{
    rig_new_cache();
    pid_t games[LAUNCHES];
    for (size_t game = 0; game < LAUNCHES; game++) {
        games[game] = fork();
        if (games[game] != 0)
            continue;
        shc_client *client = rig_client("game");
        for (size_t i = 0; i < workload->count; i++)
            convert_checked(client, &workload->shaders[i]);
        _exit(0);
    }
    double cpu_us = 0;
    for (size_t game = 0; game < LAUNCHES; game++)
        cpu_us += finish_process(games[game]);
    REQUIRE(rig_statistic("conversions") == (int64_t)workload->count);
    cpu_us += process_cpu_us((pid_t)rig_statistic("pid"));
    report((struct comparison){"Four cold launches together, CPU of all processes", cpu_us,
                               "each converting for itself", LAUNCHES * direct_us,
                               workload_target(workload, 1 / 3.0), UNIT_US});
}

void bench_misses(const struct workload *workload)
{
    report_heading("Misses: %s", workload->name);
    measure_single(workload);
    measure_launches(workload, measure_batch(workload));
}
