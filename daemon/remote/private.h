/* What the loop's half of the remote shares with its thread. */
#ifndef DAEMON_REMOTE_PRIVATE_H
#define DAEMON_REMOTE_PRIVATE_H

#include "daemon/remote/connection.h"
#include "daemon/remote/remote.h"

#include <sys/queue.h>

/* A GET for `lookup`, which fills `value`, or without one a SET of `value`. */
struct operation {
    struct subject subject;
    struct value value;
    struct remote_lookup *lookup;
    uint32_t attempts;
    STAILQ_ENTRY(operation) link;
};

STAILQ_HEAD(operations, operation);

struct remote_counts {
    atomic_uint_least64_t hits, misses, damaged, skipped;
    atomic_uint_least64_t writes, writes_queued, writes_refused, writes_dropped;
    atomic_uint_least64_t bytes_read, bytes_written, round_trips, outages;
};

struct remote {
    struct remote_address address;
    bool is_read_only;
    uint32_t expiry_seconds;
    struct remote_counts counts;
    atomic_size_t queued_bytes;
    atomic_bool is_down;

    /* The loop's. What it gathers in one turn goes to the thread together. */
    struct operations gathered;
    uv_prepare_t turn_end;
    uv_async_t wake_loop;
    uv_thread_t thread;
    unsigned open_handles;

    uv_mutex_t lock; /* over this group */
    uv_cond_t wake_thread;
    struct operations lookups, writes, answered;
    struct error last_error;
    bool is_closing;

    /* The thread's. */
    struct connection connection;
    struct codec codec;
    struct buffer encoded;
    uint32_t rest_ms;
    uint64_t retry_at_ns;
};

static inline struct operation *operations_take(struct operations *operations)
{
    struct operation *first = STAILQ_FIRST(operations);
    if (first)
        STAILQ_REMOVE_HEAD(operations, link);
    return first;
}

static inline size_t write_weight(const struct value *value)
{
    return sizeof(struct operation) + bytes_span(value->body).size;
}

void remote_thread(void *argument);

#endif
