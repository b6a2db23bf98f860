/* Each suite is one file, and prints its own part of the report. */
#ifndef BENCH_SUITES_H
#define BENCH_SUITES_H

#include "bench/measure.h"
#include "bench/rig.h"
#include "bench/workload.h"

/* Where the hit suite draws its chart. */
#define CHART_PATH BUILD_DIR "/hits.svg"

void bench_hits(const struct workload *workload);
void bench_misses(const struct workload *workload);
void bench_targets(const struct workload *workload);
void bench_blobs(const struct workload *workload);
void bench_passes(const struct workload *workload);
void bench_remote(const struct workload *workload);
void bench_packs(const struct workload *workload);
void bench_compaction(const struct workload *workload);
void bench_eviction(const struct workload *workload);
void bench_million(const struct workload *workload);
void bench_starts(const struct workload *workload);
void bench_processes(const struct workload *workload);
void bench_drop_in(const struct workload *workload);
void bench_sources(const struct workload *workload);
void bench_shim(const struct workload *workload);

#endif
