#include "daemon/schedule.h"

#include <stdlib.h>

#define MAX_PASSED_OVER 32

static size_t rank_of(shc_priority priority)
{
    static const size_t ranks[] = {
        [SHC_PRIORITY_URGENT] = 0, [SHC_PRIORITY_NORMAL] = 1, [SHC_PRIORITY_BACKGROUND] = 2};
    return ranks[priority];
}

struct share *share_new(void)
{
    struct share *share = calloc(1, sizeof *share);
    if (!share)
        return nullptr;
    for (size_t rank = 0; rank < RANK_COUNT; rank++)
        TAILQ_INIT(&share->jobs[rank]);
    return share_ref(share);
}

struct share *share_ref(struct share *share)
{
    share->references++;
    return share;
}

void share_unref(struct share *share)
{
    if (share && --share->references == 0)
        free(share);
}

bool job_would_gain(const struct job *job, const struct share *share, shc_priority priority)
{
    return priority == job->priority ? share->queued + 1 < job->share->queued
                                     : rank_of(priority) < rank_of(job->priority);
}

void schedule_init(struct schedule *schedule)
{
    *schedule = (struct schedule){};
    for (size_t rank = 0; rank < RANK_COUNT; rank++)
        TAILQ_INIT(&schedule->turns[rank]);
}

void schedule_add(struct schedule *schedule, struct job *job)
{
    struct share *share = job->share;
    const size_t rank = rank_of(job->priority);
    if (TAILQ_EMPTY(&share->jobs[rank]))
        TAILQ_INSERT_TAIL(&schedule->turns[rank], share, turns[rank]);
    TAILQ_INSERT_TAIL(&share->jobs[rank], job, link);
    job->is_queued = true;
    share->queued++;
    schedule->queued++;
}

void schedule_remove(struct schedule *schedule, struct job *job)
{
    struct share *share = job->share;
    const size_t rank = rank_of(job->priority);
    TAILQ_REMOVE(&share->jobs[rank], job, link);
    if (TAILQ_EMPTY(&share->jobs[rank]))
        TAILQ_REMOVE(&schedule->turns[rank], share, turns[rank]);
    job->is_queued = false;
    share->queued--;
    schedule->queued--;
}

static struct share *first_in_turn(const struct schedule *schedule, size_t rank, bool unserved_only)
{
    struct share *share = TAILQ_FIRST(&schedule->turns[rank]);
    while (share && unserved_only && share->running)
        share = TAILQ_NEXT(share, turns[rank]);
    return share;
}

struct job *schedule_take(struct schedule *schedule, bool unserved_only)
{
    struct share *chosen = nullptr;
    size_t chosen_rank = 0;
    for (size_t rank = 0; rank < RANK_COUNT; rank++) {
        struct share *share = first_in_turn(schedule, rank, unserved_only);
        if (share && (!chosen || ++schedule->passed_over[rank] > MAX_PASSED_OVER)) {
            chosen = share;
            chosen_rank = rank;
        }
    }
    if (!chosen)
        return nullptr;
    schedule->passed_over[chosen_rank] = 0;
    TAILQ_REMOVE(&schedule->turns[chosen_rank], chosen, turns[chosen_rank]);
    TAILQ_INSERT_TAIL(&schedule->turns[chosen_rank], chosen, turns[chosen_rank]);
    struct job *job = TAILQ_FIRST(&chosen->jobs[chosen_rank]);
    schedule_remove(schedule, job);
    return job;
}
