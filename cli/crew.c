#include "cli/crew.h"

#include "common/util.h"

#include <unistd.h>

/* Enough that no thread runs out while the owner does a job. */
#define BACKLOG_PER_THREAD 16U

/* The lock is held, except during the work. */
static void do_oldest(struct crew *crew)
{
    const size_t job = crew->taken++;
    pthread_mutex_unlock(&crew->lock);
    crew->work(crew, job);
    pthread_mutex_lock(&crew->lock);
    crew->is_done[job % CREW_MAX_JOBS] = true;
    pthread_cond_signal(&crew->has_done);
}

static void *serve(void *argument)
{
    struct crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_dismissed) {
        if (crew->taken < crew->offered)
            do_oldest(crew);
        else
            pthread_cond_wait(&crew->has_offer, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
    return nullptr;
}

void crew_start(struct crew *crew, size_t threads, void (*work)(struct crew *crew, size_t job))
{
    *crew = (struct crew){.work = work,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .has_offer = PTHREAD_COND_INITIALIZER,
                          .has_done = PTHREAD_COND_INITIALIZER};
    const long cores = threads ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
    threads = MIN(threads, CREW_MAX_THREADS);
    while (crew->thread_count < threads && (long)crew->thread_count + 1 < cores &&
           pthread_create(&crew->threads[crew->thread_count], nullptr, serve, crew) == 0)
        crew->thread_count++;
}

void crew_offer(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->is_done[crew->offered++ % CREW_MAX_JOBS] = false;
    if (crew->offered - crew->taken > crew->thread_count * BACKLOG_PER_THREAD)
        do_oldest(crew);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->has_offer);
}

bool crew_has_done(const struct crew *crew, size_t job)
{
    return crew->is_done[job % CREW_MAX_JOBS];
}

void crew_await(struct crew *crew, size_t job)
{
    pthread_mutex_lock(&crew->lock);
    while (!crew_has_done(crew, job)) {
        if (crew->taken < crew->offered)
            do_oldest(crew);
        else
            pthread_cond_wait(&crew->has_done, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}

void crew_dismiss(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    pthread_cond_broadcast(&crew->has_offer);
    pthread_mutex_unlock(&crew->lock);
    while (crew->thread_count)
        pthread_join(crew->threads[--crew->thread_count], nullptr);
}
