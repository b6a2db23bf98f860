/* The size on disk, and compacting, exporting and importing, beside tar and zstd. */
#include "bench/latency.h"
#include "bench/suites.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <zstd.h>

/* Published for the whole of corpus/engine and its MSL; not measured here. */
#define FOSSILIZE_ENGINE_BYTES 26.1e6
#define ENGINE_TARGET_BYTES 8e6

#define ARCHIVER "tar and zstd -3"

static double file_bytes(const char *path)
{
    time_program(ARGUMENTS("du", "-sb", path), "size");
    struct buffer size = load_file("size");
    const double bytes = strtod((const char *)size.data, nullptr);
    buffer_free(&size);
    return bytes;
}

/* Returns its size when compressed alone, as caches do that keep a file or a row for each. */
static double save_plain(const char *path, struct span content)
{
    save_file(path, content);
    const size_t bound = ZSTD_compressBound(content.size);
    void *compressed = malloc(bound);
    REQUIRE(compressed);
    const size_t size = ZSTD_compress(compressed, bound, content.data, content.size, 3);
    REQUIRE(!ZSTD_isError(size));
    free(compressed);
    return (double)size;
}

/* Inputs and results are apart, which suits the archiver best. */
static double save_plain_files(const struct workload *workload)
{
    time_program(ARGUMENTS("rm", "-rf", "plain", "unpacked"), nullptr);
    REQUIRE(mkdir("plain", S_IRWXU) == 0 && mkdir("unpacked", S_IRWXU) == 0);
    double total = 0;
    for (size_t i = 0; i < workload->count; i++) {
        const struct shader *shader = &workload->shaders[i];
        total += save_plain(text("plain/input-%06zu", i),
                            span_of(shader->request.code, shader->request.size));
        total += save_plain(text("plain/result-%06zu", i), shader->expected);
    }
    return total;
}

static void fill_cache(const struct workload *workload)
{
    rig_new_cache();
    shc_client *client = rig_client("game");
    convert_batch(client, workload);
    shc_client_destroy(&client);
    rig_stop_daemon();
}

static void require_cached(const struct workload *workload)
{
    rig_stop_daemon();
    shc_client *client = rig_client("game");
    for (size_t i = 0; i < workload->count; i++)
        REQUIRE(convert_checked(client, &workload->shaders[i]) != SHC_SERVED_CONVERTED);
    shc_client_destroy(&client);
    rig_stop_daemon();
}

struct cost {
    double elapsed_us;
    double cpu_us;
};

static struct cost cost_of(const char *const *arguments)
{
    const pid_t daemon = (pid_t)rig_statistic("pid");
    const double daemon_before = process_cpu_us(daemon);
    const double start = now_us();
    const double own = finish_process(start_program(arguments, nullptr));
    const double elapsed = now_us() - start;
    return (struct cost){elapsed, own + process_cpu_us(daemon) - daemon_before};
}

static void report_cost(const char *what, struct cost ours, const char *peer_name, struct cost peer)
{
    report((struct comparison){what, ours.elapsed_us, peer_name, peer.elapsed_us, 0, UNIT_US});
    report((struct comparison){"Its CPU time", ours.cpu_us, peer_name, peer.cpu_us, 0, UNIT_US});
}

static void report_size(const char *what, double ours, const char *peer_name, double peer)
{
    report((struct comparison){what, ours, peer_name, peer, 0, UNIT_BYTES});
}

void bench_packs(const struct workload *workload)
{
    report_heading("Size on disk, and packs: %s", workload->name);
    const double one_by_one = save_plain_files(workload);
    fill_cache(workload);
    report_size("The folder as first written", file_bytes("cache"), "each file with zstd -3",
                one_by_one);
    const struct cost archiving =
        cost_of(ARGUMENTS("sh", "-c", "tar -c --sort=name plain | zstd -3 > plain.tar.zst"));
    const struct cost compacting = cost_of(ARGUMENTS(CLI, "compact"));
    require_cached(workload);
    const double compacted = file_bytes("cache");
    report_size("The folder after `compact`", compacted, "each file with zstd -3", one_by_one);
    if (strcmp(workload->name, "engine") == 0) {
        report_size("The same", compacted, "Fossilize's archive (a published figure)",
                    FOSSILIZE_ENGINE_BYTES);
        report((struct comparison){"The same", compacted, "the limit", ENGINE_TARGET_BYTES, 1,
                                   UNIT_BYTES});
    }
    report_cost("`compact`", compacting, ARCHIVER, archiving);
    report_cost("`export`", cost_of(ARGUMENTS(CLI, "export", "all.pack")), ARCHIVER, archiving);
    report_size("The pack", file_bytes("all.pack"), ARCHIVER, file_bytes("plain.tar.zst"));
    rig_new_cache();
    const struct cost unpacking =
        cost_of(ARGUMENTS("sh", "-c", "zstd -dc plain.tar.zst | tar -x -C unpacked"));
    report_cost("`import`", cost_of(ARGUMENTS(CLI, "import", "all.pack")), "zstd -d and tar",
                unpacking);
    require_cached(workload);
}

static void measure_hits(const struct workload *workload, const char *what, shc_served tier)
{
    fill_cache(workload);
    shc_client *client = rig_client("game");
    convert_batch(client, workload);
    const double before = hit_p99(client, workload, tier, 0);
    const pid_t compacting = start_program(ARGUMENTS(CLI, "compact"), nullptr);
    const double during = hit_p99(client, workload, tier, compacting);
    finish_process(compacting);
    /* A workload that fits the least shared memory has no hits on disk. */
    if (before > 0 && during > 0)
        report((struct comparison){what, during, "the same when quiet", before, 2, UNIT_US});
    shc_client_destroy(&client);
    rig_stop_daemon();
}

void bench_compaction(const struct workload *workload)
{
    report_heading("Hits during `compact`: %s", workload->name);
    measure_hits(workload, "p99 from shared memory", SHC_SERVED_MEMORY);
    setenv("SHADERCACHE_MEMORY_SIZE", "256K", 1);
    measure_hits(workload, "p99 from disk", SHC_SERVED_DISK);
    unsetenv("SHADERCACHE_MEMORY_SIZE");
}
