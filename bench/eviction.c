/* A small cap under a stream of conversions: the folder's size, and the hits of another program. */
#include "bench/latency.h"
#include "bench/suites.h"
#include "common/clock.h"
#include "common/location.h"
#include "daemon/store/space.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CAP_BYTES (4 * MIB)
#define SHADERS_IN_USE 32U

/* Converts every file under the folder, refused or not, and notes the cache's largest size. */
static pid_t start_stream(const char *folder, double *peak_bytes)
{
    const pid_t watcher = fork();
    REQUIRE(watcher >= 0);
    if (watcher)
        return watcher;
    const pid_t stream = start_program(
        ARGUMENTS("sh", "-c", "\"$0\" convert \"$1\" --to msl --json 2>&1", CLI, folder), nullptr);
    for (*peak_bytes = 0; !process_has_ended(stream); sleep_us(1000)) {
        const double bytes = (double)space_of_folder("cache");
        *peak_bytes = MAX(*peak_bytes, bytes);
    }
    _exit(EXIT_SUCCESS);
}

struct run {
    double quiet_us, busy_us, peak_bytes;
    int64_t evictions;
};

static struct run run_stream(const struct workload *workload, const char *cap)
{
    const char *corpus = environment_value("SHADERCACHE_CORPUS");
    const bool is_corpus = corpus && strcmp(workload->name, "engine") == 0;
    struct workload in_use = *workload;
    in_use.count = MIN(workload->count, SHADERS_IN_USE);
    double *peak_bytes = mmap(nullptr, sizeof *peak_bytes, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(peak_bytes != MAP_FAILED);
    rig_new_cache();
    setenv("SHADERCACHE_MAX_SIZE", cap, 1);
    shc_client *client = rig_client("game");
    convert_batch(client, &in_use);

    struct run run = {.quiet_us = hit_p99(client, &in_use, SHC_SERVED_MEMORY, 0)};
    const pid_t stream =
        start_stream(is_corpus ? text("%s/..", workload->folder) : workload->folder, peak_bytes);
    run.busy_us = hit_p99(client, &in_use, SHC_SERVED_MEMORY, stream);
    finish_process(stream);
    run.peak_bytes = *peak_bytes;
    run.evictions = rig_statistic("evictions");
    munmap(peak_bytes, sizeof *peak_bytes);
    shc_client_destroy(&client);
    rig_stop_daemon();
    unsetenv("SHADERCACHE_MAX_SIZE");
    return run;
}

void bench_eviction(const struct workload *workload)
{
    report_heading("Converting under a cap of 4 MiB: %s", workload->name);
    const struct run capped = run_stream(workload, "4M");
    const struct run roomy = run_stream(workload, "2G");
    const char *hits = text("Hit p99 during %lld evictions", (long long)capped.evictions);
    report((struct comparison){"The folder at its largest, log included", capped.peak_bytes,
                               "the cap", CAP_BYTES, 1.1, UNIT_BYTES});
    report((struct comparison){hits, capped.busy_us, "the same when quiet", capped.quiet_us, 2,
                               UNIT_US});
    report((struct comparison){"The same", capped.busy_us, "during the same conversions, uncapped",
                               roomy.busy_us, 0, UNIT_US});
}
