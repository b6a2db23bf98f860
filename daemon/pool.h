/* Gives jobs to worker processes, which start on demand and end when idle. There is one for each
 * core, and more for other clients while those are held up by slow jobs. */
#ifndef DAEMON_POOL_H
#define DAEMON_POOL_H

#include "daemon/schedule.h"

#include <uv.h>

struct worker;

struct pool {
    struct daemon *daemon;
    struct schedule schedule;
    LIST_HEAD(, worker) workers;
    size_t size;
    size_t running;
    uv_timer_t slow_check;
    bool is_dispatching;
    bool is_closed;
};

void pool_open(struct pool *pool, struct daemon *daemon);
/* Fails every job, and every later one. */
void pool_close(struct pool *pool);
void pool_tick(struct pool *pool);

/* Calls `done` exactly once, perhaps before returning, unless the job is withdrawn. */
void pool_submit(struct pool *pool, struct job *job);
/* False if a worker has the job already. */
bool pool_withdraw(struct pool *pool, struct job *job);
/* Lets a job that another client now waits on too take that client's turn, if that is sooner. */
void pool_promote(struct pool *pool, struct job *job, struct share *share, shc_priority priority);

/* For workers: the job that one had has ended, or should be given to another. */
void pool_job_ended(struct pool *pool, struct job *job, const struct outcome *outcome);
void pool_job_lost(struct pool *pool, struct job *job);

#endif
