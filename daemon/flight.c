#include "daemon/flight.h"

#include "daemon/daemon.h"
#include "daemon/query.h"

#include <stdlib.h>

struct flight {
    struct daemon *daemon;
    enum flight_kind kind;
    /* Filled from the first query; the payload comes last. */
    struct entry entry;
    LIST_HEAD(, query) waiters;
    LIST_ENTRY(flight) neighbour;
    struct store_lookup lookup;
    struct remote_lookup remote_lookup;
    bool is_with_workers;
    struct job job;
};

static void detach(struct query *query)
{
    LIST_REMOVE(query, fellow);
    query->flight = nullptr;
}

static struct query *take_waiter(struct flight *flight)
{
    struct query *query = LIST_FIRST(&flight->waiters);
    if (query)
        detach(query);
    return query;
}

static void flight_free(struct flight *flight)
{
    entry_unref(&flight->entry);
    free(flight);
}

static void land(struct flight *flight, const struct outcome *outcome)
{
    LIST_REMOVE(flight, neighbour);
    for (struct query *query; (query = take_waiter(flight));)
        query_finish(query, outcome);
    flight_free(flight);
}

static void publish(struct flight *flight)
{
    const struct query *query = LIST_FIRST(&flight->waiters);
    if (!query || LIST_NEXT(query, fellow) || query_may_publish(query))
        hot_publish(&flight->daemon->hot, &flight->entry);
}

/* Answers first and stores after, so that no reply waits for the store's thread to wake. */
static void land_result(struct flight *flight, struct bytes *record, uint32_t cost_us,
                        shc_served served)
{
    struct daemon *daemon = flight->daemon;
    struct entry *entry = &flight->entry;
    entry->payload = bytes_ref(record);
    entry->cost_us = cost_us;
    publish(flight);
    hot_hint(&daemon->hot,
             summary_key(entry->identity, entry->recipe.input_hash, entry->recipe.language),
             entry->key);
    LIST_REMOVE(flight, neighbour);
    const struct outcome outcome = {.kind = OUTCOME_FOUND,
                                    .payload = record,
                                    .key = entry->key,
                                    .served = served,
                                    .cost_us = cost_us};
    bool needs_storing = served != SHC_SERVED_DISK;
    for (struct query *query; (query = take_waiter(flight)); needs_storing = false) {
        const char *application = query->application;
        query_finish(query, &outcome);
        if (needs_storing)
            store_put(daemon->store, entry, application);
        else if (application)
            store_note_uses(daemon->store, application, &entry->key, 1);
    }
    if (needs_storing)
        store_put(daemon->store, entry, nullptr);
    flight_free(flight);
}

static void land_verdict(struct flight *flight, enum verdict verdict)
{
    struct entry *entry = &flight->entry;
    entry->payload = bytes_copy(bytes_span(entry->summary));
    if (!entry->payload) {
        const struct outcome outcome = outcome_no_memory();
        land(flight, &outcome);
        return;
    }
    memcpy(entry->payload->data, &verdict, sizeof verdict);
    hot_publish(&flight->daemon->hot, entry);
    store_put(flight->daemon->store, entry, nullptr);
    LIST_REMOVE(flight, neighbour);
    for (struct query *query; (query = take_waiter(flight));)
        query_resume(query, entry->payload);
    flight_free(flight);
}

/* Ends the flight as a job ended, here or on another machine. */
static void land_job(struct flight *flight, const struct outcome *outcome, shc_served served)
{
    struct daemon *daemon = flight->daemon;
    if (outcome->kind != OUTCOME_FOUND) {
        failures_remember(&daemon->failures, flight->entry.key, outcome, uv_now(&daemon->loop));
        land(flight, outcome);
    } else if (flight->kind == FLIGHT_VERDICT) {
        land_verdict(flight, outcome->verdict);
    } else {
        land_result(flight, outcome->payload, outcome->cost_us, served);
    }
}

static struct subject subject_of(const struct flight *flight)
{
    return (struct subject){flight->entry.key, flight->kind == FLIGHT_VERDICT};
}

static void on_job_done(struct job *job, const struct outcome *outcome)
{
    struct flight *flight = CONTAINER_OF(job, struct flight, job);
    struct daemon *daemon = flight->daemon;
    if (outcome->kind == OUTCOME_FOUND && flight->kind == FLIGHT_VERDICT) {
        daemon->counters.validations++;
    } else if (outcome->kind == OUTCOME_FOUND) {
        daemon->counters.conversions++;
        daemon->counters.compilations += flight->entry.recipe.language != SHC_LANGUAGE_SPIRV;
    }
    remote_put(daemon->remote, subject_of(flight), outcome);
    land_job(flight, outcome, SHC_SERVED_CONVERTED);
}

static void dismiss_lookups(struct flight *flight)
{
    LIST_HEAD(, query) lookups = {nullptr};
    for (struct query *query = LIST_FIRST(&flight->waiters), *next; query; query = next) {
        next = LIST_NEXT(query, fellow);
        if (query->is_lookup) {
            detach(query);
            LIST_INSERT_HEAD(&lookups, query, fellow);
        }
    }
    for (struct query *query = LIST_FIRST(&lookups), *next; query; query = next) {
        next = LIST_NEXT(query, fellow);
        query_finish(query, &(struct outcome){.kind = OUTCOME_ABSENT});
    }
}

/* If so, `outcome` becomes the remembered failure, or is left as it is for a missing input. */
static bool has_failed_or_lacks_input(const struct flight *flight, struct outcome *outcome)
{
    struct daemon *daemon = flight->daemon;
    return failures_recall(&daemon->failures, flight->entry.key, uv_now(&daemon->loop), outcome) ||
           !flight->entry.recipe.input;
}

static void hand_to_workers(struct flight *flight)
{
    struct daemon *daemon = flight->daemon;
    dismiss_lookups(flight);
    struct outcome outcome = {.kind = OUTCOME_NEEDS_INPUT};
    const struct query *first = LIST_FIRST(&flight->waiters);
    if (!first || has_failed_or_lacks_input(flight, &outcome)) {
        land(flight, &outcome);
        return;
    }
    flight->is_with_workers = true;
    flight->job = (struct job){.type = flight->kind == FLIGHT_VERDICT ? MESSAGE_JOB_VALIDATE
                                                                      : MESSAGE_JOB_CONVERT,
                               .input = flight->entry.recipe.input,
                               .request = flight->entry.recipe.request,
                               .verdict = summary_verdict(bytes_span(flight->entry.summary)),
                               .share = first->share,
                               .priority = first->priority,
                               .done = on_job_done};
    const struct query *query;
    LIST_FOREACH (query, &flight->waiters, fellow)
        if (job_would_gain(&flight->job, query->share, query->priority)) {
            flight->job.share = query->share;
            flight->job.priority = query->priority;
        }
    pool_submit(&daemon->pool, &flight->job);
}

static void on_remote_answer(struct remote_lookup *lookup, const struct outcome *outcome)
{
    struct flight *flight = CONTAINER_OF(lookup, struct flight, remote_lookup);
    if (outcome->kind == OUTCOME_ABSENT)
        hand_to_workers(flight);
    else
        land_job(flight, outcome, SHC_SERVED_REMOTE);
}

static void ask_remote(struct flight *flight)
{
    struct daemon *daemon = flight->daemon;
    flight->remote_lookup = (struct remote_lookup){subject_of(flight), on_remote_answer};
    struct outcome outcome = {.kind = OUTCOME_NEEDS_INPUT};
    /* The store keeps a result only with its input, which the remote does not hold. */
    if (remote_is_up(daemon->remote) && has_failed_or_lacks_input(flight, &outcome))
        land(flight, &outcome);
    else if (!remote_find(daemon->remote, &flight->remote_lookup))
        hand_to_workers(flight);
}

static void on_store_answer(struct store_lookup *lookup, const struct entry *found)
{
    struct flight *flight = CONTAINER_OF(lookup, struct flight, lookup);
    if (found)
        land_result(flight, found->payload, found->cost_us, SHC_SERVED_DISK);
    else
        ask_remote(flight);
}

static void take_off(struct flight *flight)
{
    struct store *store = flight->daemon->store;
    flight->lookup = (struct store_lookup){
        .kind = ENTRY_RESULT, .key = flight->entry.key, .done = on_store_answer};
    if (flight->kind != FLIGHT_RESULT || !store_may_hold(store, flight->entry.key) ||
        !store_find(store, &flight->lookup))
        ask_remote(flight);
}

static struct flight *flight_new(const struct query *query, enum flight_kind kind, shc_hash key)
{
    struct flight *flight = calloc(1, sizeof *flight);
    if (!flight)
        return nullptr;
    flight->daemon = query->daemon;
    flight->kind = kind;
    flight->entry = (struct entry){.kind = kind == FLIGHT_RESULT ? ENTRY_RESULT : ENTRY_SUMMARY,
                                   .key = key,
                                   .identity = query->daemon->build.identity,
                                   .recipe = {.input_hash = query->recipe.input_hash,
                                              .language = query->recipe.language,
                                              .request = bytes_ref(query->normalized)},
                                   .summary = bytes_ref(query->summary),
                                   .target = query->target,
                                   .stage = query->stage};
    return flight;
}

void flight_join(struct query *query, enum flight_kind kind, shc_hash key)
{
    struct daemon *daemon = query->daemon;
    const size_t bucket = key.low % ARRAY_SIZE(daemon->flights.buckets);
    struct flight *flight;
    LIST_FOREACH (flight, &daemon->flights.buckets[bucket], neighbour)
        if (flight->kind == kind && hash_equal(flight->entry.key, key))
            break;
    const bool is_new = !flight;
    if (is_new ? !(flight = flight_new(query, kind, key))
               : flight->is_with_workers && query->is_lookup) {
        const struct outcome absent = {.kind = OUTCOME_ABSENT};
        const struct outcome outcome = flight ? absent : outcome_no_memory();
        query_finish(query, &outcome);
        return;
    }
    if (!flight->entry.recipe.input)
        flight->entry.recipe.input = bytes_ref(query->recipe.input);
    query->flight = flight;
    LIST_INSERT_HEAD(&flight->waiters, query, fellow);
    if (is_new) {
        LIST_INSERT_HEAD(&daemon->flights.buckets[bucket], flight, neighbour);
        take_off(flight);
    } else if (flight->is_with_workers) {
        pool_promote(&daemon->pool, &flight->job, query->share, query->priority);
    }
}

void flight_leave(struct query *query)
{
    struct flight *flight = query->flight;
    detach(query);
    if (LIST_EMPTY(&flight->waiters) && flight->is_with_workers &&
        pool_withdraw(&flight->daemon->pool, &flight->job)) {
        LIST_REMOVE(flight, neighbour);
        flight_free(flight);
    }
}
