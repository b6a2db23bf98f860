/* Long work beside the requests: compaction, export, import and warming. A chore runs as straight
 * code on a thread of its own, and waits while the store's thread or the loop does a step for it.
 * Chores with the same `run` take turns, which bounds threads and memory. */
#ifndef DAEMON_CHORE_H
#define DAEMON_CHORE_H

#include "daemon/admin/admin.h"
#include "daemon/store/task.h"

struct chore;

struct chores {
    uv_async_t wake_loop;
    TAILQ_HEAD(, chore) list;
};

typedef void chore_errand(struct chore *chore);
/* As the step of a store_task. */
typedef bool chore_step(struct chore *chore, struct database *db);

struct chore {
    /* On the chore's thread. Returns false with `error` set. */
    bool (*run)(struct chore *chore);
    /* On the loop, exactly once, even if `run` never was. The chore is freed after it. */
    void (*end)(struct chore *chore, bool succeeded);
    struct daemon *daemon;
    /* May be NULL. It is told of progress, and its leaving stops the chore, unless that outlives.
     */
    struct admin_call *call;
    bool outlives_call;
    /* It stops as soon as the store has other work. */
    bool only_when_idle;
    size_t held_bytes; /* while it waits for its turn */
    struct error error;

    /* The rest is chore.c's. */
    TAILQ_ENTRY(chore) link;
    bool started, succeeded, errand_failed;
    uv_thread_t thread;
    uv_sem_t resumed;
    _Atomic(chore_errand *) errand;
    chore_step *step;
    struct store_task task;
    uint64_t done, total, reported_ns, quiet_ms;
};

/* ---- On the loop ---- */

void chores_open(struct daemon *daemon);

/* Makes a struct of `size` bytes that starts with a copy of `draft` and is otherwise zero. Without
 * memory or with too much waiting, it sets the draft's error and fails its call. */
struct chore *chore_new(size_t size, struct chore *draft);
/* May end the chore before it returns. */
void chore_start(struct chore *chore);
/* Ends an errand. */
void chore_resume(struct chore *chore);
/* For `end`: gives the call, if there is one, the answer or the error. Takes over `answer`. */
void chore_answer(struct chore *chore, bool succeeded, json_t *answer, struct bytes *data);

/* ---- On the chore's thread. These return false, with `error` set, when it should give up. ---- */

/* Waits while the loop runs `errand`, until that calls chore_resume, at once or later. */
bool chore_on_loop(struct chore *chore, chore_errand *errand);
/* Waits while the store's thread calls `step`, for as long as that returns true. */
bool chore_in_store(struct chore *chore, chore_step *step);
/* The same for a step too long for lookups to wait behind: it first waits a little for a lull. */
bool chore_in_lull(struct chore *chore, chore_step *step);
/* Reports progress, and notices when the chore is no longer wanted. */
bool chore_goes_on(struct chore *chore, uint64_t done, uint64_t total);

#endif
