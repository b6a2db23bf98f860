/* Accepts this user's clients, and keeps the list of their sessions. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include "common/error.h"
#include "daemon/hit_drain.h"

#include <sys/queue.h>
#include <uv.h>

struct session;

struct listener {
    struct daemon *daemon;
    uv_poll_t poll;
    TAILQ_HEAD(, session) sessions; /* the longest silent first */
    size_t session_count;
    size_t max_sessions;
    /* Requests that are not yet answered, even those of clients that have gone. */
    size_t outstanding;
    size_t prefetch_bytes;
    /* Made between clients, so that none waits for its own. */
    struct hit_drain spare_drain;
    bool is_resting; /* for lack of descriptors */
};

bool listener_start(struct listener *listener, struct daemon *daemon, struct error *error);
void listener_stop(struct listener *listener);
void listener_end_sessions(struct listener *listener);
void listener_tick(struct listener *listener);
/* Brings counters and recency up to date with hits in shared memory. */
void listener_drain_hits(struct listener *listener);

#endif
