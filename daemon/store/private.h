/* What the files that make up the store share. */
#ifndef DAEMON_STORE_PRIVATE_H
#define DAEMON_STORE_PRIVATE_H

#include "daemon/store/key_filter.h"
#include "daemon/store/rows.h"
#include "daemon/store/task.h"

#include <limits.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
/* So much waiting to be written is worth a commit without delay. */
#define BATCH_BYTES (2 * MIB)
#define USES_PER_WRITE 8U

/* A put, or else some uses. */
struct write {
    TAILQ_ENTRY(write) link;
    size_t bytes;
    struct entry entry;
    size_t use_count;
    shc_hash used[USES_PER_WRITE];
    bool has_application;
    char application[];
};

struct find {
    struct store_task task;
    struct store_lookup *lookup;
    struct entry found;
};

/* Copies what a damaged file still holds into its successor. */
struct salvage {
    struct database source; /* open while there is more to copy */
    int64_t cursor;
    uint32_t failures; /* in a row */
};

struct recent_prefetch {
    shc_hash application;
    uint64_t until_ms;
};

STAILQ_HEAD(task_queue, store_task);
TAILQ_HEAD(write_queue, write);

struct store {
    struct store_settings settings;
    char directory[PATH_MAX];
    char path[PATH_MAX]; /* empty for a store in memory */
    uv_thread_t thread;

    /* The loop's own. */
    uv_async_t wake_loop;
    uint64_t last_request_ms;
    uint64_t turnover_bytes; /* put since on_turnover */
    struct recent_prefetch prefetches[32];
    unsigned running_prefetches;
    unsigned unforeseen_reads;

    /* Under the lock. A write stays queued until it is committed, so that lookups see it. */
    uv_mutex_t lock;
    uv_cond_t wake_thread;
    struct task_queue lookups, urgent_tasks, tasks, finished;
    struct write_queue writes;
    uint64_t writes_queued, writes_done;
    uint64_t commit_at_ns;

    atomic_bool closing;
    atomic_size_t queued_bytes;
    atomic_size_t queued_uses;
    atomic_bool keys_complete;
    struct key_filter keys;

    /* The thread's own. */
    struct database db;
    uint32_t generation;
    uint32_t step_ticks;
    bool has_just_committed;
    struct salvage salvage;
    int64_t key_cursor;
    bool wants_keys;              /* a lookup has missed, so the filter is worth filling */
    struct buffer outdated_blobs; /* keys whose replacement could not be written */
    bool shrinking;
    bool full_of_pins;
    uint64_t retry_at_ns; /* after a failure, upkeep rests until then */
    uint64_t tidy_at_ns;  /* 0 when there is nothing to tidy */
    struct error problem; /* why nothing is being stored, unless its status is SHC_OK */
    struct {
        uint64_t evicted, repairs, damaged, not_stored;
    } counts;
};

/* thread.c */
void store_thread(void *argument);
/* Hands a task back to the loop. */
void store_finish(struct store *store, struct store_task *task);
/* Ends the transaction, reports removals, and sees to the log and to any damage. */
bool store_end_step(struct store *store);

/* traffic.c */
void serve_lookups(struct store *store);
/* Answers the waiting lookups with misses, without touching the database. */
void refuse_lookups(struct store *store);
void commit_writes(struct store *store);
/* True for a stored blob that a later put should have replaced. */
bool is_outdated(const struct store *store, shc_hash key);

/* repair.c */
/* Opens the file, or a new one in place of a damaged one. */
void store_connect(struct store *store);
void store_repair(struct store *store);
void salvage_step(struct store *store);

/* upkeep.c */
/* These take one step, or return false if none is due. */
bool make_room(struct store *store, uint64_t incoming_bytes);
bool keep_house(struct store *store);
/* True if the store can hold no more, whatever is evicted, or this entry is too large for it. */
bool lacks_room(struct store *store, uint64_t bytes);

#endif
