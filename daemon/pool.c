#include "daemon/pool.h"

#include "daemon/daemon.h"
#include "daemon/worker.h"

#define SLOW_MS 100
#define MAX_EXTRA_WORKERS 16
#define IDLE_MS 30000

static void finish(struct job *job, const struct outcome *outcome)
{
    share_unref(job->share);
    job->done(job, outcome);
}

static void fail_closed(struct job *job)
{
    static const struct error error = {SHC_ERROR_NO_DAEMON, "the daemon is stopping"};
    const struct outcome outcome = outcome_passing_failure(&error);
    finish(job, &outcome);
}

static struct job *take_next(struct pool *pool)
{
    if (pool->running < pool->size)
        return schedule_take(&pool->schedule, false);
    const uint64_t now_ms = uv_now(&pool->daemon->loop);
    size_t brisk = 0;
    const struct worker *worker;
    LIST_FOREACH (worker, &pool->workers, link)
        brisk += worker->job && now_ms - worker->since_ms < SLOW_MS;
    const bool has_room = brisk < pool->size && pool->running < pool->size + MAX_EXTRA_WORKERS;
    return has_room ? schedule_take(&pool->schedule, true) : nullptr;
}

/* The one that worked last has the warmest caches. */
static struct worker *find_idle(const struct pool *pool)
{
    struct worker *best = nullptr;
    struct worker *worker;
    LIST_FOREACH (worker, &pool->workers, link)
        if (worker_is_idle(worker) && (!best || worker->since_ms > best->since_ms))
            best = worker;
    return best;
}

static void on_slow_check(uv_timer_t *timer);

static void dispatch(struct pool *pool)
{
    if (pool->is_dispatching)
        return;
    pool->is_dispatching = true;
    for (struct job *job; pool->schedule.queued && (job = take_next(pool));) {
        struct error error;
        struct worker *worker = find_idle(pool);
        if (worker || (worker = worker_start(pool, &error))) {
            pool->running++;
            job->share->running++;
            worker_assign(worker, job);
        } else if (pool->running || pool->daemon->phase != PHASE_SERVING) {
            /* It can wait for a worker that we have, or for the client to find the next daemon. */
            schedule_add(&pool->schedule, job);
            break;
        } else {
            const struct outcome outcome = outcome_passing_failure(&error);
            finish(job, &outcome);
        }
    }
    pool->is_dispatching = false;
    if (pool->schedule.queued && !uv_is_active((uv_handle_t *)&pool->slow_check))
        uv_timer_start(&pool->slow_check, on_slow_check, SLOW_MS / 2, 0);
}

static void on_slow_check(uv_timer_t *timer)
{
    dispatch(CONTAINER_OF(timer, struct pool, slow_check));
}

void pool_open(struct pool *pool, struct daemon *daemon)
{
    const size_t wanted = (size_t)daemon->settings.workers;
    *pool = (struct pool){.daemon = daemon, .size = wanted ? wanted : uv_available_parallelism()};
    schedule_init(&pool->schedule);
    uv_timer_init(&daemon->loop, &pool->slow_check);
}

void pool_close(struct pool *pool)
{
    pool->is_closed = true;
    for (struct job *job; (job = schedule_take(&pool->schedule, false));)
        fail_closed(job);
    struct worker *worker;
    LIST_FOREACH (worker, &pool->workers, link)
        worker_kill(worker);
}

void pool_tick(struct pool *pool)
{
    const uint64_t now_ms = uv_now(&pool->daemon->loop);
    struct worker *worker;
    LIST_FOREACH (worker, &pool->workers, link)
        if (worker->job ? now_ms >= worker->give_up_ms : now_ms - worker->since_ms >= IDLE_MS)
            worker_kill(worker);
}

void pool_submit(struct pool *pool, struct job *job)
{
    share_ref(job->share);
    if (pool->is_closed) {
        fail_closed(job);
        return;
    }
    schedule_add(&pool->schedule, job);
    dispatch(pool);
}

bool pool_withdraw(struct pool *pool, struct job *job)
{
    if (!job->is_queued)
        return false;
    schedule_remove(&pool->schedule, job);
    share_unref(job->share);
    return true;
}

void pool_promote(struct pool *pool, struct job *job, struct share *share, shc_priority priority)
{
    if (job->is_queued && job_would_gain(job, share, priority)) {
        pool_withdraw(pool, job);
        job->share = share;
        job->priority = priority;
        pool_submit(pool, job);
    }
}

static void stop_counting(struct pool *pool, struct job *job)
{
    pool->running--;
    job->share->running--;
}

void pool_job_ended(struct pool *pool, struct job *job, const struct outcome *outcome)
{
    stop_counting(pool, job);
    /* The worker gets its next job before this one's result is dealt with. */
    dispatch(pool);
    finish(job, outcome);
}

void pool_job_lost(struct pool *pool, struct job *job)
{
    struct share *share = job->share;
    stop_counting(pool, job);
    pool_submit(pool, job);
    share_unref(share);
}
