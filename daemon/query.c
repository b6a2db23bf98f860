#include "daemon/query.h"

#include "common/chain.h"
#include "common/request/encoding.h"
#include "daemon/daemon.h"

void query_finish(struct query *query, const struct outcome *outcome)
{
    struct outcome own = *outcome;
    own.summary = query->summary;
    bytes_unref(query->normalized);
    query->summary = query->normalized = nullptr;
    query->done(query, &own);
    bytes_unref(own.summary);
}

static void finish_as(struct query *query, enum outcome_kind kind)
{
    query_finish(query, &(struct outcome){.kind = kind});
}

static void fail(struct query *query, const struct error *error)
{
    query_finish(query, &(struct outcome){.kind = OUTCOME_FAILED, .error = error});
}

static shc_hash key_of_summary(const struct query *query)
{
    return summary_key(query->daemon->build.identity, query->recipe.input_hash,
                       query->recipe.language);
}

bool query_may_publish(const struct query *query)
{
    return !query->is_speculative || query->daemon->hot.bytes < query->daemon->hot.max_bytes / 2;
}

static void publish_summary(const struct query *query)
{
    const struct entry entry = {
        .kind = ENTRY_SUMMARY, .key = key_of_summary(query), .payload = query->summary};
    if (query_may_publish(query))
        hot_publish(&query->daemon->hot, &entry);
}

static void on_stored_summary(struct store_lookup *lookup, const struct entry *found)
{
    struct query *query = CONTAINER_OF(lookup, struct query, lookup);
    /* One that was published meanwhile may have a newer verdict. */
    if (found && !hot_find(&query->daemon->hot, ENTRY_SUMMARY, lookup->key)) {
        query->summary = bytes_ref(found->payload);
        publish_summary(query);
    }
    if (query->is_cancelled)
        finish_as(query, OUTCOME_CANCELLED);
    else
        query_start(query);
}

static bool seek_stored_summary(struct query *query)
{
    struct store *store = query->daemon->store;
    if (query->has_sought_summary)
        return false;
    query->has_sought_summary = true;
    query->lookup = (struct store_lookup){.kind = ENTRY_SUMMARY,
                                          .key = key_of_summary(query),
                                          .input_hash = query->recipe.input_hash,
                                          .done = on_stored_summary};
    return store_may_hold(store, query->lookup.key) && store_find(store, &query->lookup);
}

static bool scan_input(struct query *query, struct error *error)
{
    struct buffer summary = {};
    bool scanned =
        summary_scan(query->recipe.language, bytes_span(query->recipe.input), &summary, error);
    if (scanned) {
        query->summary = summary.failed ? nullptr : bytes_copy(buffer_span(&summary));
        scanned = query->summary || error_out_of_memory(error);
    }
    buffer_free(&summary);
    if (scanned)
        publish_summary(query);
    return scanned;
}

/* False if the query has ended, or will start again once the store has answered. */
static bool obtain_summary(struct query *query)
{
    if (query->summary || !language_has_summary(query->recipe.language))
        return true;
    struct error error;
    const struct hot_record *record =
        hot_find(&query->daemon->hot, ENTRY_SUMMARY, key_of_summary(query));
    if (record) {
        query->summary = hot_copy(&query->daemon->hot, record);
        if (query->summary)
            return true;
        fail(query, outcome_no_memory().error);
    } else if (seek_stored_summary(query)) {
        return false;
    } else if (!query->recipe.input) {
        finish_as(query, OUTCOME_NEEDS_INPUT);
    } else if (scan_input(query, &error)) {
        return true;
    } else {
        fail(query, &error);
    }
    return false;
}

static void seek_result(struct query *query, shc_hash key, struct span normalized)
{
    struct daemon *daemon = query->daemon;
    const struct hot_record *record = hot_find(&daemon->hot, ENTRY_RESULT, key);
    struct bytes *copy = record ? hot_copy(&daemon->hot, record) : bytes_copy(normalized);
    if (!copy) {
        fail(query, outcome_no_memory().error);
    } else if (record) {
        if (query->application)
            store_note_uses(daemon->store, query->application, &key, 1);
        query_finish(query, &(struct outcome){.kind = OUTCOME_FOUND,
                                              .payload = copy,
                                              .key = key,
                                              .served = SHC_SERVED_MEMORY,
                                              .cost_us = record->cost_us});
        bytes_unref(copy);
    } else {
        query->normalized = copy;
        flight_join(query, FLIGHT_RESULT, key);
    }
}

static void make_key(struct query *query, const shc_request *request)
{
    const struct key_basis basis = {query->daemon->build.identity, query->recipe.input_hash,
                                    bytes_span(query->summary)};
    struct normalized normalized;
    struct error error;
    if (!request_normalize(request, &basis, &normalized, &error)) {
        fail(query, &error);
    } else if (chain_needs_verdict(request) && summary_verdict(basis.summary) == VERDICT_NONE) {
        flight_join(query, FLIGHT_VERDICT, key_of_summary(query));
    } else {
        query->target =
            request->language == SHC_LANGUAGE_SPIRV ? request->target : SHC_TARGET_SPIRV;
        query->stage = normalized.stage;
        seek_result(query, normalized.key, normalized.request);
    }
    normalized_free(&normalized);
}

void query_start(struct query *query)
{
    /* The request points into these bytes, which `done` may let go of. */
    struct bytes *encoded = bytes_ref(query->recipe.request);
    struct decoded_request decoded;
    struct error error;
    if (!request_decode(bytes_span(encoded), &decoded, &error)) {
        fail(query, &error);
    } else {
        query->recipe.language = decoded.request.language;
        if (obtain_summary(query))
            make_key(query, &decoded.request);
    }
    decoded_request_free(&decoded);
    bytes_unref(encoded);
}

void query_resume(struct query *query, struct bytes *validated_summary)
{
    bytes_unref(query->summary);
    query->summary = bytes_ref(validated_summary);
    query_start(query);
}

void query_cancel(struct query *query)
{
    query->is_cancelled = true;
    if (query->flight) {
        flight_leave(query);
        finish_as(query, OUTCOME_CANCELLED);
    }
}
