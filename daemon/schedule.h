/* Which job goes next: the most urgent, with clients taking turns, and a rare turn for a priority
 * that would otherwise starve. */
#ifndef DAEMON_SCHEDULE_H
#define DAEMON_SCHEDULE_H

#include "common/protocol.h"
#include "daemon/outcome.h"

#include <sys/queue.h>

#define RANK_COUNT 3

/* A validation or conversion for a worker. The caller keeps it, and what it points to. */
struct job {
    enum message_type type;
    struct bytes *input;
    struct bytes *request; /* normalized; NULL for a validation */
    enum verdict verdict;
    struct share *share;
    shc_priority priority;
    void (*done)(struct job *job, const struct outcome *outcome);

    /* Zero at the start. */
    bool is_queued;
    uint32_t attempts;
    TAILQ_ENTRY(job) link;
};

/* The jobs of one client, or of one kind of background work. */
struct share {
    TAILQ_HEAD(, job) jobs[RANK_COUNT];
    TAILQ_ENTRY(share) turns[RANK_COUNT];
    size_t queued;
    size_t running;
    size_t references;
};

struct schedule {
    TAILQ_HEAD(, share) turns[RANK_COUNT];
    uint32_t passed_over[RANK_COUNT];
    size_t queued;
};

struct share *share_new(void);
struct share *share_ref(struct share *share);
void share_unref(struct share *share);

/* Whether the job would start sooner as this client's, at this priority. */
bool job_would_gain(const struct job *job, const struct share *share, shc_priority priority);

void schedule_init(struct schedule *schedule);
void schedule_add(struct schedule *schedule, struct job *job);
void schedule_remove(struct schedule *schedule, struct job *job);
/* Removes the next job, or with `unserved_only` the next of a client that has none running. */
struct job *schedule_take(struct schedule *schedule, bool unserved_only);

#endif
