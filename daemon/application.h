/* What has been served, in all and to each application, since the daemon started. */
#ifndef DAEMON_APPLICATION_H
#define DAEMON_APPLICATION_H

#include "common/buffer.h"
#include "common/shadercache-types.h"

#include <sys/queue.h>

#define TIER_COUNT (SHC_SERVED_CONVERTED + 1)
/* Bucket i holds latencies of at most 2^i µs; the last holds the rest. */
#define LATENCY_BUCKETS 26

struct tally {
    /* By shc_served. SHC_SERVED_NONE counts misses that gave no result. */
    uint64_t served[TIER_COUNT];
    uint64_t saved_us;
};

struct latencies {
    uint64_t buckets[LATENCY_BUCKETS];
    uint64_t total_us;
};

struct counters {
    /* Of requests over the socket, by shc_served. */
    struct latencies latencies[TIER_COUNT];
    uint64_t shared_memory_hits;
    uint64_t conversions;
    uint64_t compilations; /* the conversions that made a module from a source */
    uint64_t validations;
    uint64_t failures;
    uint64_t worker_deaths;
    uint64_t bypasses; /* runs of a drop-in that went to the real program */
};

struct application {
    struct tally tally;
    bool wants_prefetch; /* a launch has asked for shared memory since the last one */
    bool was_prefetched;
    LIST_ENTRY(application) link;
    char name[]; /* valid UTF-8, but otherwise untrusted */
};

struct applications {
    LIST_HEAD(, application) all;
    size_t count;
};

/* Adds it if need be; past a limit, new names share one record. NULL without memory. */
struct application *applications_find(struct applications *applications, struct span given);
void applications_free(struct applications *applications);

/* Counts a request over the socket that arrived at `started_ns`, by uv_hrtime. */
void count_answer(struct counters *counters, struct application *application, shc_served served,
                  uint32_t cost_us, uint64_t started_ns);

#endif
