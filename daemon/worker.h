/* The daemon's side of one worker process. Nothing that a worker says is trusted to be well formed.
 */
#ifndef DAEMON_WORKER_H
#define DAEMON_WORKER_H

#include "daemon/channel.h"
#include "daemon/pool.h"

struct worker {
    uv_process_t process;
    struct channel channel;
    struct pool *pool;
    struct job *job;
    uint64_t since_ms; /* since it has had this job, or none */
    uint64_t give_up_ms;
    uint32_t cpu_ms;
    uint32_t open_handles;
    bool is_ready;
    bool is_killed;
    LIST_ENTRY(worker) link;
};

struct worker *worker_start(struct pool *pool, struct error *error);
/* Ends in pool_job_ended or pool_job_lost, later. */
void worker_assign(struct worker *worker, struct job *job);
void worker_kill(struct worker *worker);

static inline bool worker_is_idle(const struct worker *worker)
{
    return !worker->job && !worker->is_killed;
}

#endif
