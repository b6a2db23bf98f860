#include "daemon/daemon.h"
#include "daemon/heap.h"

#include <stdlib.h>

#define MOST_CHORES 64U
#define MOST_HELD_BYTES ((size_t)512 << 20)
#define REPORT_EVERY_NS UINT64_C(50000000)
#define BUSY_WITHIN_MS 500U
#define LULL_MS 4U
#define MOST_WAITS_FOR_A_LULL 16U

static void post(struct chore *chore, chore_errand *errand)
{
    chore->errand = errand;
    uv_async_send(&chore->daemon->chores.wake_loop);
}

static struct chore *skip_to_kind(struct chore *chore, bool (*run)(struct chore *))
{
    while (chore && chore->run != run)
        chore = TAILQ_NEXT(chore, link);
    return chore;
}

static void retire(struct chore *chore)
{
    TAILQ_REMOVE(&chore->daemon->chores.list, chore, link);
    chore->end(chore, chore->succeeded);
    chore->daemon->holds--;
    free(chore);
    heap_give_back();
}

static void take_turn(struct daemon *daemon, bool (*run)(struct chore *));

static void finish(struct chore *chore)
{
    struct daemon *daemon = chore->daemon;
    bool (*run)(struct chore *) = chore->run;
    uv_thread_join(&chore->thread);
    uv_sem_destroy(&chore->resumed);
    retire(chore);
    take_turn(daemon, run);
}

static void work(void *argument)
{
    struct chore *chore = argument;
    chore->succeeded = chore_goes_on(chore, 0, 0) && chore->run(chore);
    post(chore, finish);
}

static void take_turn(struct daemon *daemon, bool (*run)(struct chore *))
{
    struct chore *chore = skip_to_kind(TAILQ_FIRST(&daemon->chores.list), run);
    for (struct chore *next; chore && !chore->started; chore = next) {
        if (uv_sem_init(&chore->resumed, 0) == 0) {
            chore->started = true;
            if (uv_thread_create(&chore->thread, work, chore) == 0)
                return;
            uv_sem_destroy(&chore->resumed);
        }
        error_set(&chore->error, SHC_ERROR_NO_MEMORY, "the daemon cannot start a thread");
        next = skip_to_kind(TAILQ_NEXT(chore, link), run);
        retire(chore);
    }
}

static void refuse_errand(struct chore *chore, shc_status status, const char *why)
{
    chore->errand_failed = !error_set(&chore->error, status, "%s", why);
    chore_resume(chore);
}

static void on_wake(uv_async_t *handle)
{
    const struct daemon *daemon = handle->loop->data;
    for (struct chore *chore = TAILQ_FIRST(&daemon->chores.list); chore;
         chore = TAILQ_NEXT(chore, link)) {
        chore_errand *errand = atomic_exchange(&chore->errand, nullptr);
        if (errand == finish) {
            finish(chore);
            uv_async_send(handle); /* the list has changed, so the rest wait a round */
            return;
        }
        if (errand && daemon->phase != PHASE_SERVING)
            refuse_errand(chore, SHC_ERROR_NO_DAEMON, "the daemon is stopping");
        else if (errand)
            errand(chore);
    }
}

void chores_open(struct daemon *daemon)
{
    TAILQ_INIT(&daemon->chores.list);
    uv_async_init(&daemon->loop, &daemon->chores.wake_loop, on_wake);
}

static bool has_room(struct chore *draft)
{
    size_t count = 0;
    size_t bytes = draft->held_bytes;
    for (const struct chore *chore = TAILQ_FIRST(&draft->daemon->chores.list); chore;
         chore = TAILQ_NEXT(chore, link)) {
        count += chore->run == draft->run;
        bytes += chore->run == draft->run ? chore->held_bytes : 0;
    }
    return (count < MOST_CHORES && bytes <= MOST_HELD_BYTES) ||
           error_set(&draft->error, SHC_ERROR_LIMIT,
                     "too much such work is waiting (the limit is %u commands and %zu MiB)",
                     MOST_CHORES, MOST_HELD_BYTES >> 20);
}

struct chore *chore_new(size_t size, struct chore *draft)
{
    error_out_of_memory(&draft->error);
    struct chore *chore = has_room(draft) ? calloc(1, size) : nullptr;
    if (chore)
        memcpy(chore, draft, sizeof *chore);
    else
        chore_answer(draft, false, nullptr, nullptr);
    return chore;
}

void chore_start(struct chore *chore)
{
    chore->daemon->holds++;
    TAILQ_INSERT_TAIL(&chore->daemon->chores.list, chore, link);
    take_turn(chore->daemon, chore->run);
}

void chore_resume(struct chore *chore)
{
    uv_sem_post(&chore->resumed);
}

void chore_answer(struct chore *chore, bool succeeded, json_t *answer, struct bytes *data)
{
    if (chore->call && succeeded) {
        admin_reply(chore->call, answer, data);
        return;
    }
    json_decref(answer);
    if (chore->call)
        admin_fail(chore->call, &chore->error);
}

bool chore_on_loop(struct chore *chore, chore_errand *errand)
{
    chore->errand_failed = false;
    post(chore, errand);
    uv_sem_wait(&chore->resumed);
    return !chore->errand_failed;
}

static bool take_step(struct store_task *task, struct database *db)
{
    struct chore *chore = CONTAINER_OF(task, struct chore, task);
    return chore->step(chore, db);
}

static void on_steps_done(struct store_task *task)
{
    struct chore *chore = CONTAINER_OF(task, struct chore, task);
    if (task->failed)
        refuse_errand(chore, task->error.status, task->error.message);
    else
        chore_resume(chore);
}

static void run_steps(struct chore *chore)
{
    chore->task.step = take_step;
    chore->task.done = on_steps_done;
    if (chore->only_when_idle && store_quiet_ms(chore->daemon->store) < BUSY_WITHIN_MS)
        refuse_errand(chore, SHC_ERROR_TIMEOUT, "the store is busy");
    else
        store_run(chore->daemon->store, &chore->task);
}

bool chore_in_store(struct chore *chore, chore_step *step)
{
    chore->step = step;
    return chore_on_loop(chore, run_steps);
}

static void measure_quiet(struct chore *chore)
{
    chore->quiet_ms = store_quiet_ms(chore->daemon->store);
    chore_resume(chore);
}

bool chore_in_lull(struct chore *chore, chore_step *step)
{
    for (unsigned waits = 0; waits < MOST_WAITS_FOR_A_LULL; waits++) {
        if (!chore_on_loop(chore, measure_quiet) || chore->quiet_ms >= LULL_MS)
            break;
        uv_sleep(LULL_MS);
    }
    return chore_in_store(chore, step);
}

static void report(struct chore *chore)
{
    if (chore->call && chore->total)
        admin_progress(chore->call, chore->done, chore->total);
    chore_resume(chore);
}

bool chore_goes_on(struct chore *chore, uint64_t done, uint64_t total)
{
    if (chore->call && chore->call->abandoned && !chore->outlives_call)
        return error_set(&chore->error, SHC_ERROR_NO_DAEMON, "the command was interrupted");
    const uint64_t now = uv_hrtime();
    if (now - chore->reported_ns < REPORT_EVERY_NS)
        return true;
    chore->reported_ns = now;
    chore->done = done;
    chore->total = total;
    return chore_on_loop(chore, report);
}
