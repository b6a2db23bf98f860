/* Threads that take the jobs 0, 1, 2... in turn as their owner offers them. The owner works too, so
 * all gets done even with no thread. Only the owner calls these functions. */
#ifndef CLI_CREW_H
#define CLI_CREW_H

#include <pthread.h>
#include <stdatomic.h>

/* More would only queue for the folder's lock. */
#define CREW_MAX_THREADS 3U
/* The most jobs from the first that is not yet done to the last on offer. */
#define CREW_MAX_JOBS 256U

struct crew {
    void (*work)(struct crew *crew, size_t job);
    pthread_t threads[CREW_MAX_THREADS];
    size_t thread_count;
    pthread_mutex_t lock;
    pthread_cond_t has_offer;
    pthread_cond_t has_done;
    size_t offered;
    size_t taken;
    bool is_dismissed;
    atomic_bool is_done[CREW_MAX_JOBS];
};

/* Starts up to `threads`, leaving a core to the owner. */
void crew_start(struct crew *crew, size_t threads, void (*work)(struct crew *crew, size_t job));
/* Offers the next job. If the threads have enough to do, the caller does the oldest. */
void crew_offer(struct crew *crew);
/* Both are for a job that has been offered. The second works until it is done. */
bool crew_has_done(const struct crew *crew, size_t job);
void crew_await(struct crew *crew, size_t job);
/* Waits for the jobs that have begun, and drops the rest. */
void crew_dismiss(struct crew *crew);

#endif
