/* {"command": "explain"}, with an encoded request (sized) and its input as data, gives
 * request_explain's members and "stored". For a request that is not stored it adds "cause" and
 * "nearest"; for a stored one that has a second step, its module comes back as data. Nothing is
 * converted or counted. */
#include "common/chain.h"
#include "common/request/result.h"
#include "daemon/admin/admin.h"
#include "daemon/daemon.h"

#include <stdlib.h>

/* Bounds the time for which one explanation holds up the store. */
#define MAX_COMPARED 4096

struct explain_call {
    struct store_task task;
    struct admin_call *call;
    struct decoded_request decoded;
    struct buffer summary;
    struct key_basis basis;
    struct normalized normalized;
    bool was_evicted;
    json_t *answer;
    struct bytes *module;
};

/* In the store or in a read-only pack. */
static bool find_result(const struct explain_call *explain, struct database *db,
                        struct entry *found)
{
    struct row row;
    const shc_hash key = explain->normalized.key;
    return (row_by_key(db, key, &row) && row_read_payload(db, &row, found)) ||
           layers_find(&explain->call->daemon->layers, &db->codec, ENTRY_RESULT, key, found);
}

static json_t *seek_nearest(const struct explain_call *explain, struct database *db)
{
    const struct wanted wanted = {explain->normalized.key, explain->basis.input,
                                  explain->basis.identity, explain->normalized.request};
    const struct nearest nearest = nearest_find(db, &wanted, MAX_COMPARED);
    const enum miss_cause cause = explain->was_evicted ? MISS_EVICTED : miss_cause_of(&nearest);
    json_t *found = json_pack("{sb ss so}", "stored", false, "cause", miss_cause_name(cause),
                              "nearest", nearest_to_json(&nearest, wanted.request));
    bytes_unref(nearest.request);
    return found;
}

static bool explain_step(struct store_task *task, struct database *db)
{
    struct explain_call *explain = CONTAINER_OF(task, struct explain_call, task);
    const shc_request *request = &explain->decoded.request;
    explain->answer = request_explain(request, &explain->basis, &task->error);
    task->failed = !explain->answer;
    if (task->failed)
        return false;
    struct entry entry = {};
    shc_result result = {};
    const bool is_stored = find_result(explain, db, &entry);
    if (is_stored && chain_has_second_step(request) &&
        result_read(bytes_span(entry.payload), &result))
        explain->module = bytes_slice(entry.payload, span_of(result.code, result.size));
    entry_unref(&entry);
    if (json_object_update_new(explain->answer, is_stored ? json_pack("{sb}", "stored", true)
                                                          : seek_nearest(explain, db)) != 0)
        task->failed = !error_out_of_memory(&task->error);
    return false;
}

static void on_explained(struct store_task *task)
{
    struct explain_call *explain = CONTAINER_OF(task, struct explain_call, task);
    if (task->failed)
        admin_fail(explain->call, &task->error);
    else
        admin_reply(explain->call, json_incref(explain->answer), explain->module);
    json_decref(explain->answer);
    bytes_unref(explain->module);
    normalized_free(&explain->normalized);
    buffer_free(&explain->summary);
    decoded_request_free(&explain->decoded);
    free(explain);
}

static bool make_key(struct explain_call *explain, struct error *error)
{
    struct reader reader = reader_of(bytes_span(explain->call->data));
    if (!request_decode(reader_sized(&reader), &explain->decoded, error))
        return false;
    const shc_request *request = &explain->decoded.request;
    if (language_has_summary(request->language) &&
        !summary_scan(request->language, reader.rest, &explain->summary, error))
        return false;
    explain->basis = (struct key_basis){explain->call->daemon->build.identity,
                                        hash_span(reader.rest), buffer_span(&explain->summary)};
    return request_normalize(request, &explain->basis, &explain->normalized, error);
}

void admin_explain(struct admin_call *call)
{
    struct explain_call *explain = calloc(1, sizeof *explain);
    if (!explain) {
        admin_reply(call, nullptr, nullptr);
        return;
    }
    explain->call = call;
    explain->task = (struct store_task){.step = explain_step, .done = on_explained};
    if (make_key(explain, &explain->task.error)) {
        explain->was_evicted = misses_was_evicted(&call->daemon->misses, explain->normalized.key);
        store_run(call->daemon->store, &explain->task);
    } else {
        explain->task.failed = true;
        on_explained(&explain->task);
    }
}
