/* Why requests missed: a count for each cause, and the latest misses themselves.
 *
 * A miss is only noted, after its reply has gone. A moment later the store's thread examines all
 * that have gathered, comparing each with the other results of its input. */
#ifndef DAEMON_MISSES_H
#define DAEMON_MISSES_H

#include "daemon/outcome.h"
#include "daemon/store/nearest.h"
#include "daemon/store/task.h"

#define MISS_BATCH 256
#define EVICTIONS_REMEMBERED 65536

/* Values below DIFFERENCE_CAUSE_COUNT say what sets a request apart from the nearest entry. */
enum miss_cause {
    MISS_CONVERTER = DIFFERENCE_NONE,
    MISS_NEW_INPUT = DIFFERENCE_CAUSE_COUNT,
    MISS_EVICTED,
    MISS_IN_FLIGHT,
    MISS_NOT_VALIDATED,
    MISS_FAILED,
    MISS_BLOB,
    MISS_UNEXAMINED,
    MISS_CAUSE_COUNT
};

struct miss {
    const char *application;
    int64_t time_ms; /* since 1970 */
    enum miss_cause cause;
    shc_hash input_hash;
    struct bytes *summary;
    struct bytes *request;
    /* NULL, with no key, if the request was refused before it had one. */
    struct bytes *normalized;
    shc_hash key;
    shc_target target;
    shc_stage stage;
    char *failure;
    struct nearest nearest;
    TAILQ_ENTRY(miss) link;
};

struct miss_waiter {
    void (*done)(struct miss_waiter *waiter);
    uint64_t noted;
    STAILQ_ENTRY(miss_waiter) link;
};

struct misses {
    uint64_t counts[MISS_CAUSE_COUNT];
    /* Oldest first. A miss moves from `waiting` through `batch` to `recent`. */
    TAILQ_HEAD(miss_list, miss) waiting, recent;
    struct miss *batch[MISS_BATCH];
    size_t batch_size;
    size_t batch_at;
    size_t waiting_bytes;
    size_t recent_bytes;
    size_t recent_count;
    uint64_t noted;
    uint64_t examined;
    STAILQ_HEAD(, miss_waiter) waiters;
    struct store_task task;
    shc_hash last_converted;
    uint64_t last_converted_ns;
    /* Part of each evicted key, at the place that another part picks. */
    uint32_t evicted[EVICTIONS_REMEMBERED];
};

void misses_open(struct misses *misses);
/* Once the store is closed. */
void misses_close(struct misses *misses);

/* Takes every answer to a client's conversion or lookup, which arrived at `started_ns`. */
void misses_note(struct daemon *daemon, const char *application, const struct recipe *recipe,
                 const struct outcome *outcome, uint64_t started_ns);
void misses_note_eviction(struct misses *misses, shc_hash key);
bool misses_was_evicted(const struct misses *misses, shc_hash key);

/* Starts on what has gathered. */
void misses_examine(struct daemon *daemon);
/* Calls `done`, perhaps before returning, once every miss so far is counted and in `recent`. */
void misses_settle(struct daemon *daemon, struct miss_waiter *waiter);

enum miss_cause miss_cause_of(const struct nearest *nearest);
const char *miss_cause_name(enum miss_cause cause);

#endif
