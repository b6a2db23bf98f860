#include "daemon/misses.h"

#include "common/chain.h"
#include "common/clock.h"
#include "daemon/daemon.h"

#include <stdlib.h>

#define MAX_WAITING_BYTES (16 * MIB)
#define MAX_RECENT_BYTES (4 * MIB)
#define MAX_RECENT 256
/* Keeps the cost of a miss the same however many variants its module has. */
#define MAX_COMPARED 64

void misses_open(struct misses *misses)
{
    TAILQ_INIT(&misses->waiting);
    TAILQ_INIT(&misses->recent);
    STAILQ_INIT(&misses->waiters);
}

static size_t weight_of(const struct miss *miss)
{
    return sizeof *miss + bytes_span(miss->summary).size + bytes_span(miss->request).size +
           bytes_span(miss->normalized).size + bytes_span(miss->nearest.request).size;
}

static void miss_free(struct miss *miss)
{
    bytes_unref(miss->summary);
    bytes_unref(miss->request);
    bytes_unref(miss->normalized);
    bytes_unref(miss->nearest.request);
    free(miss->failure);
    free(miss);
}

void misses_close(struct misses *misses)
{
    TAILQ_CONCAT(&misses->recent, &misses->waiting, link);
    for (struct miss *miss = TAILQ_FIRST(&misses->recent), *next; miss; miss = next) {
        next = TAILQ_NEXT(miss, link);
        miss_free(miss);
    }
}

static uint32_t eviction_mark(shc_hash key)
{
    return (uint32_t)key.high | 1;
}

void misses_note_eviction(struct misses *misses, shc_hash key)
{
    misses->evicted[key.low % EVICTIONS_REMEMBERED] = eviction_mark(key);
}

bool misses_was_evicted(const struct misses *misses, shc_hash key)
{
    return misses->evicted[key.low % EVICTIONS_REMEMBERED] == eviction_mark(key);
}

/* Returns whether the request had to wait for the validator. */
static bool make_key(struct miss *miss, shc_hash identity)
{
    const struct key_basis basis = {identity, miss->input_hash, bytes_span(miss->summary)};
    struct decoded_request decoded;
    struct normalized normalized;
    struct error ignored;
    if (request_decode(bytes_span(miss->request), &decoded, &ignored)) {
        miss->target = decoded.request.target;
        if (request_normalize(&decoded.request, &basis, &normalized, &ignored)) {
            miss->normalized = bytes_copy(normalized.request);
            miss->key = normalized.key;
            miss->stage = normalized.stage;
        }
        normalized_free(&normalized);
    }
    const bool lacks_verdict =
        chain_needs_verdict(&decoded.request) && summary_verdict(basis.summary) == VERDICT_NONE;
    decoded_request_free(&decoded);
    return lacks_verdict;
}

/* MISS_UNEXAMINED where only the store can tell. */
static enum miss_cause evident_cause(struct misses *misses, const struct miss *miss,
                                     const struct outcome *outcome, uint64_t started_ns)
{
    if (outcome->kind == OUTCOME_FAILED)
        return MISS_FAILED;
    if (outcome->kind == OUTCOME_FOUND) {
        /* Those who shared a conversion are answered one after another. */
        if (hash_equal(miss->key, misses->last_converted) && started_ns < misses->last_converted_ns)
            return MISS_IN_FLIGHT;
        misses->last_converted = miss->key;
        misses->last_converted_ns = uv_hrtime();
    }
    return misses_was_evicted(misses, miss->key) ? MISS_EVICTED : MISS_UNEXAMINED;
}

void misses_note(struct daemon *daemon, const char *application, const struct recipe *recipe,
                 const struct outcome *outcome, uint64_t started_ns)
{
    if (outcome->kind != OUTCOME_FAILED && outcome->kind != OUTCOME_ABSENT &&
        outcome->served != SHC_SERVED_CONVERTED)
        return;
    struct misses *misses = &daemon->misses;
    struct miss *miss = misses->waiting_bytes < MAX_WAITING_BYTES ? malloc(sizeof *miss) : nullptr;
    if (!miss) {
        misses->counts[outcome->kind == OUTCOME_FAILED ? MISS_FAILED : MISS_UNEXAMINED]++;
        return;
    }
    /* A copy, as the request shares its memory with the input. */
    *miss = (struct miss){.application = application,
                          .time_ms = wall_clock_ms(),
                          .input_hash = recipe->input_hash,
                          .summary = bytes_ref(outcome->summary),
                          .request = bytes_copy(bytes_span(recipe->request)),
                          .failure = outcome->error ? strdup(outcome->error->message) : nullptr};
    const bool lacks_verdict = make_key(miss, daemon->build.identity);
    miss->cause = lacks_verdict && outcome->kind == OUTCOME_ABSENT
                      ? MISS_NOT_VALIDATED
                      : evident_cause(misses, miss, outcome, started_ns);
    TAILQ_INSERT_TAIL(&misses->waiting, miss, link);
    misses->waiting_bytes += weight_of(miss);
    misses->noted++;
}

enum miss_cause miss_cause_of(const struct nearest *nearest)
{
    return nearest->request ? (enum miss_cause)nearest->difference.cause : MISS_NEW_INPUT;
}

static bool examine_batch(struct store_task *task, struct database *db)
{
    struct misses *misses = CONTAINER_OF(task, struct misses, task);
    const shc_hash identity = CONTAINER_OF(misses, struct daemon, misses)->build.identity;
    do {
        struct miss *miss = misses->batch[misses->batch_at++];
        if (miss->cause != MISS_UNEXAMINED || !miss->normalized)
            continue;
        const struct wanted wanted = {miss->key, miss->input_hash, identity,
                                      bytes_span(miss->normalized)};
        miss->nearest = nearest_find(db, &wanted, MAX_COMPARED);
        if (!db->failed)
            miss->cause = miss_cause_of(&miss->nearest);
    } while (misses->batch_at < misses->batch_size && !database_step_is_over(db));
    return misses->batch_at < misses->batch_size;
}

static void keep_as_recent(struct misses *misses, struct miss *miss)
{
    while (misses->recent_count >= MAX_RECENT || misses->recent_bytes > MAX_RECENT_BYTES) {
        struct miss *oldest = TAILQ_FIRST(&misses->recent);
        TAILQ_REMOVE(&misses->recent, oldest, link);
        misses->recent_count--;
        misses->recent_bytes -= weight_of(oldest);
        miss_free(oldest);
    }
    TAILQ_INSERT_TAIL(&misses->recent, miss, link);
    misses->recent_count++;
    misses->recent_bytes += weight_of(miss);
}

static void on_examined(struct store_task *task)
{
    struct misses *misses = CONTAINER_OF(task, struct misses, task);
    struct daemon *daemon = CONTAINER_OF(misses, struct daemon, misses);
    for (size_t i = 0; i < misses->batch_size; i++) {
        misses->counts[misses->batch[i]->cause]++;
        keep_as_recent(misses, misses->batch[i]);
    }
    const bool was_full = misses->batch_size == MISS_BATCH;
    misses->examined += misses->batch_size;
    misses->batch_size = 0;
    for (struct miss_waiter *waiter;
         (waiter = STAILQ_FIRST(&misses->waiters)) && waiter->noted <= misses->examined;) {
        STAILQ_REMOVE_HEAD(&misses->waiters, link);
        waiter->done(waiter);
    }
    if (!STAILQ_EMPTY(&misses->waiters) || (was_full && daemon->phase == PHASE_SERVING))
        misses_examine(daemon);
}

void misses_examine(struct daemon *daemon)
{
    struct misses *misses = &daemon->misses;
    if (misses->batch_size || TAILQ_EMPTY(&misses->waiting))
        return;
    for (struct miss *miss;
         misses->batch_size < MISS_BATCH && (miss = TAILQ_FIRST(&misses->waiting));) {
        TAILQ_REMOVE(&misses->waiting, miss, link);
        misses->waiting_bytes -= weight_of(miss);
        misses->batch[misses->batch_size++] = miss;
    }
    misses->batch_at = 0;
    /* Urgent, since statistics wait for it and must answer during a repair. */
    misses->task = (struct store_task){.step = examine_batch, .done = on_examined, .urgent = true};
    store_run(daemon->store, &misses->task);
}

void misses_settle(struct daemon *daemon, struct miss_waiter *waiter)
{
    struct misses *misses = &daemon->misses;
    if (misses->examined == misses->noted) {
        waiter->done(waiter);
        return;
    }
    waiter->noted = misses->noted;
    STAILQ_INSERT_TAIL(&misses->waiters, waiter, link);
    misses_examine(daemon);
}

const char *miss_cause_name(enum miss_cause cause)
{
    static const char *const names[MISS_CAUSE_COUNT] = {[MISS_CONVERTER] = "converter",
                                                        [MISS_NEW_INPUT] = "new_input",
                                                        [MISS_EVICTED] = "evicted",
                                                        [MISS_IN_FLIGHT] = "in_flight",
                                                        [MISS_NOT_VALIDATED] = "not_validated",
                                                        [MISS_FAILED] = "failed",
                                                        [MISS_BLOB] = "blob",
                                                        [MISS_UNEXAMINED] = "unexamined"};
    return names[cause] ? names[cause] : difference_cause_name((enum difference_cause)cause);
}
