/* Whole runs of the command against whole runs of spirv-cross. */
#include "bench/suites.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SINGLE_RUNS 200
#define BATCH_ROUNDS 5
#define PEER_NAME "spirv-cross on all cores"

#define SPIRV_CROSS(path) ARGUMENTS("spirv-cross", "--msl", "--msl-version", "20300", path)
#define CONVERT(...) \
    ARGUMENTS(CLI, "convert", "--to", "msl", "--set", "msl_version=2.3", __VA_ARGS__)

static void measure_single(const struct workload *workload)
{
    struct samples ours = {};
    struct samples peer = {};
    const size_t runs = MIN(workload->count, SINGLE_RUNS);
    for (size_t run = 0; run < runs; run++) {
        const char *path = workload->shaders[run * workload->count / runs].path;
        time_program(CONVERT(path), "ours");
        time_program(SPIRV_CROSS(path), "theirs");
        require_same_files("ours", "theirs");
        samples_add(&ours, time_program(CONVERT(path), nullptr));
        samples_add(&peer, time_program(SPIRV_CROSS(path), nullptr));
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

static double time_batch(const char *folder, const char *validation, const char *output)
{
    return time_program(CONVERT(folder, "--validate", validation, "-o", output), nullptr);
}

static const char *existing_output(void)
{
    return "output";
}

static char memory_folder[] = "/dev/shm/shadercache-bench-XXXXXX";

static const char *output_in_memory(void)
{
    return text("%s/%s", memory_folder, new_output());
}

/* Both sides write to the same kind of place. Returns our time with the daemon running. */
static double measure_cached_batches(const struct workload *workload, const char *place,
                                     const char *(*next_output)(void), double target)
{
    const double peer = time_spirv_cross_on_all_cores(workload, next_output());
    struct samples restarted = {};
    struct samples running = {};
    for (size_t round = 0; round < BATCH_ROUNDS; round++) {
        rig_stop_daemon();
        samples_add(&restarted, time_batch(workload->folder, "full", next_output()));
        samples_add(&running, time_batch(workload->folder, "full", next_output()));
        REQUIRE(rig_statistic("conversions") == 0);
    }
    report((struct comparison){text("A batch %s, daemon stopped", place),
                               samples_median(&restarted), PEER_NAME, peer, target, UNIT_US});
    report((struct comparison){"The same, daemon running", samples_median(&running), PEER_NAME,
                               peer, 0, UNIT_US});
    return samples_median(&running);
}

static void measure_batches(const struct workload *workload)
{
    const double peer = time_spirv_cross_on_all_cores(workload, existing_output());
    rig_new_cache();
    report((struct comparison){"A cold batch, not validated, as spirv-cross does it",
                               time_batch(workload->folder, "structure", new_output()), PEER_NAME,
                               peer, 1 / 1.5, UNIT_US});
    rig_new_cache();
    report((struct comparison){"A cold batch, fully validated",
                               time_batch(workload->folder, "full", existing_output()), PEER_NAME,
                               peer, 0, UNIT_US});
    const double running =
        measure_cached_batches(workload, "into a new folder", new_output, 1 / 40.0);
    const char *results = new_output();
    time_program(CONVERT(workload->folder, "-o", results), nullptr);
    report((struct comparison){"The same", running, "`cp -r` of the results",
                               time_program(ARGUMENTS("cp", "-r", results, new_output()), nullptr),
                               0, UNIT_US});
    measure_cached_batches(workload, "over its earlier results", existing_output, 0);
    if (mkdtemp(memory_folder)) {
        measure_cached_batches(workload, "into a new folder on tmpfs", output_in_memory, 0);
        time_program(ARGUMENTS("rm", "-r", memory_folder), nullptr);
    }
}

void bench_processes(const struct workload *workload)
{
    report_heading("The command: %s", workload->name);
    if (workload->is_main)
        measure_batches(workload);
    measure_single(workload);
}
