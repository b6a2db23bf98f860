/* Whole runs of shadercache-spirv-cross against the real program, with the same flags. */
#include "bench/suites.h"

#define MOST_RUNS 200
#define DROP_IN (BUILD_DIR "/shadercache-spirv-cross")
#define RUN(program, ...) ARGUMENTS(program, "--msl", "--msl-version", "20300", __VA_ARGS__)

struct contest {
    struct samples ours;
    struct samples real;
};

static void race(struct contest *contest, const char *path, const char *last_flag)
{
    samples_add(&contest->ours, time_program(RUN(DROP_IN, path, last_flag), nullptr));
    samples_add(&contest->real, time_program(RUN("spirv-cross", path, last_flag), nullptr));
}

static void check_text(const char *path)
{
    time_program(RUN(DROP_IN, path), "ours");
    time_program(RUN("spirv-cross", path), "theirs");
    require_same_files("ours", "theirs");
}

static void report_contest(const char *what, struct contest *contest, double target)
{
    report((struct comparison){what, samples_median(&contest->ours), "spirv-cross",
                               samples_median(&contest->real), target, UNIT_US});
    samples_free(&contest->ours);
    samples_free(&contest->real);
}

void bench_drop_in(const struct workload *workload)
{
    report_heading("shadercache-spirv-cross: %s", workload->name);
    rig_new_cache();
    REQUIRE(rig_statistic("entries") == 0); /* and the daemon is running */
    struct contest miss = {}, hit = {}, bypass = {};
    const size_t runs = MIN(workload->count, MOST_RUNS);
    for (size_t run = 0; run < runs; run++) {
        const char *path = workload->shaders[run * workload->count / runs].path;
        race(&miss, path, nullptr);
        check_text(path);
        race(&hit, path, nullptr);
        race(&bypass, path, "--reflect");
    }
    /* A few modules may be equal, which leaves the median a miss. */
    REQUIRE(rig_statistic("conversions") >= (int64_t)(runs - runs / 10));
    REQUIRE(rig_statistic("hits") >= 2 * (int64_t)runs);
    REQUIRE(rig_statistic("bypasses") == (int64_t)runs);
    report_contest("A run that hits", &hit, workload_target(workload, 0.25));
    report_contest("A run that misses", &miss, 0);
    report_contest("A run handed to the real program (--reflect)", &bypass, 0);
}
