/* Whole runs of the command against whole runs of spirv-cross. */
#include "bench/suites.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SINGLE_RUNS 200
#define BATCH_ROUNDS 5

#define SPIRV_CROSS(path) ARGUMENTS("spirv-cross", "--msl", "--msl-version", "20300", path)
#define CONVERT(...) \
    ARGUMENTS(CLI, "convert", "--to", "msl", "--set", "msl_version=2.3", __VA_ARGS__)

static void measure_single(const struct workload *workload)
{
    struct samples ours = {0};
    struct samples peer = {0};
    const size_t runs = MIN(workload->count, SINGLE_RUNS);
    for (size_t run = 0; run < runs; run++) {
        const char *path = workload->shaders[run * workload->count / runs].path;
        time_program(CONVERT(path), "ours");
        time_program(SPIRV_CROSS(path), "theirs");
        require_same_files("ours", "theirs");
        samples_add(&ours, time_program(CONVERT(path), NULL));
        samples_add(&peer, time_program(SPIRV_CROSS(path), NULL));
    }
    report((struct comparison){"One process that hits", samples_median(&ours), "spirv-cross",
                               samples_median(&peer), workload_target(workload, 0.25), UNIT_US});
}

/* As make -j would run it. */
static double time_spirv_cross_on_all_cores(const struct workload *workload, const char *folder)
{
    const size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    mkdir(folder, S_IRWXU);
    const double start = now_us();
    for (size_t i = 0; i < workload->count + cores; i++) {
        int status;
        if (i >= cores && i - cores < workload->count)
            REQUIRE(wait(&status) > 0 && status == 0);
        if (i < workload->count)
            start_program(SPIRV_CROSS(workload->shaders[i].path), text("%s/%zu.metal", folder, i));
    }
    return now_us() - start;
}

/* Each run writes to a new folder. */
static const char *new_output(void)
{
    static unsigned runs;
    return text("output-%u", runs++);
}

static double time_batch(const char *folder, const char *validation)
{
    return time_program(CONVERT(folder, "--validate", validation, "-o", new_output()), NULL);
}

static void measure_batches(const struct workload *workload)
{
    const char *peer_name = "spirv-cross on all cores";
    const double peer = time_spirv_cross_on_all_cores(workload, new_output());
    rig_new_cache();
    report((struct comparison){"A cold batch, not validated, as spirv-cross does it",
                               time_batch(workload->folder, "structure"), peer_name, peer, 1 / 1.5,
                               UNIT_US});
    rig_new_cache();
    report((struct comparison){"A cold batch, fully validated",
                               time_batch(workload->folder, "full"), peer_name, peer, 0, UNIT_US});
    struct samples restarted = {0};
    struct samples running = {0};
    for (size_t round = 0; round < BATCH_ROUNDS; round++) {
        rig_stop_daemon();
        samples_add(&restarted, time_batch(workload->folder, "full"));
        samples_add(&running, time_batch(workload->folder, "full"));
        REQUIRE(rig_statistic("conversions") == 0);
    }
    report((struct comparison){"A batch with the daemon stopped", samples_median(&restarted),
                               peer_name, peer, 1 / 40.0, UNIT_US});
    report((struct comparison){"A batch with the daemon running", samples_median(&running),
                               peer_name, peer, 0, UNIT_US});
    const char *results = new_output();
    time_program(CONVERT(workload->folder, "-o", results), NULL);
    report((struct comparison){"The same", samples_median(&running), "`cp -r` of the results",
                               time_program(ARGUMENTS("cp", "-r", results, new_output()), NULL), 0,
                               UNIT_US});
}

void bench_processes(const struct workload *workload)
{
    report_heading("The command: %s", workload->name);
    if (workload->is_main)
        measure_batches(workload);
    measure_single(workload);
}
