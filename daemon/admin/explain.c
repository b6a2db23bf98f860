/* {"command": "explain"}, with an encoded request (sized) and its input as data, gives
 * request_explain's members and "stored". For a request that is not stored it adds "cause" and
 * "nearest"; for a stored one that has a second step, its module comes back as data. Nothing is
 * converted or counted.
 *
 * {"command": "misses", "application", "limit"} gives {"misses": [...], "total"}, the latest first.
 * With "key", which may be abbreviated, it gives the latest miss of that key, explained in full. */
#include "common/chain.h"
#include "common/request/result.h"
#include "daemon/admin/admin.h"
#include "daemon/daemon.h"

#include <stdlib.h>
#include <strings.h>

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
    struct entry entry = {0};
    shc_result result = {0};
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
        admin_reply(call, NULL, NULL);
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

/* ---- Recent misses ---- */

struct misses_call {
    struct miss_waiter waiter;
    struct admin_call *call;
};

static json_t *miss_to_json(const struct miss *miss)
{
    return json_pack("{sI ss ss? ss ss ss ss so so*}", "time_ms", (json_int_t)miss->time_ms,
                     "application", miss->application, "key",
                     miss->normalized ? hash_format(miss->key).digits : NULL, "input_hash",
                     hash_format(miss->input_hash).digits, "target",
                     name_of(NAMES_TARGET, miss->target), "stage",
                     name_of(NAMES_STAGE, miss->stage), "cause", miss_cause_name(miss->cause),
                     "nearest", nearest_to_json(&miss->nearest, bytes_span(miss->normalized)),
                     "error", miss->failure ? json_text(miss->failure) : NULL);
}

static bool is_of(const struct miss *miss, const char *application)
{
    return !application || strcmp(miss->application, application) == 0;
}

static json_t *list_misses(const struct misses *misses, const char *application, json_int_t limit)
{
    json_t *list = json_array();
    json_int_t total = 0;
    const struct miss *miss;
    TAILQ_FOREACH_REVERSE (miss, &misses->recent, miss_list, link)
        if (is_of(miss, application) && total++ < limit)
            json_array_append_new(list, miss_to_json(miss));
    return json_pack("{so sI}", "misses", list, "total", total);
}

static const struct miss *find_miss(const struct misses *misses, const char *application,
                                    const char *digits, struct error *error)
{
    const struct miss *found = NULL;
    const struct miss *miss;
    TAILQ_FOREACH_REVERSE (miss, &misses->recent, miss_list, link) {
        if (!miss->normalized || !is_of(miss, application) ||
            strncasecmp(hash_format(miss->key).digits, digits, strlen(digits)) != 0)
            continue;
        if (found && !hash_equal(found->key, miss->key)) {
            error_set(error, SHC_ERROR_INVALID, "the key %s is ambiguous: it could be %s or %s",
                      digits, hash_format(found->key).digits, hash_format(miss->key).digits);
            return NULL;
        }
        /* The miss that caused a conversion says more than those that shared it. */
        if (!found || found->cause == MISS_IN_FLIGHT)
            found = miss;
    }
    if (!found)
        error_set(error, SHC_ERROR_INVALID, "no recent miss has the key %s", digits);
    return found;
}

static json_t *explain_miss(const struct miss *miss, shc_hash identity, struct error *error)
{
    const struct key_basis basis = {identity, miss->input_hash, bytes_span(miss->summary)};
    struct decoded_request decoded;
    json_t *answer = NULL;
    if (request_decode(bytes_span(miss->request), &decoded, error))
        answer = request_explain(&decoded.request, &basis, error);
    decoded_request_free(&decoded);
    if (!answer || json_object_update_new(answer, miss_to_json(miss)) == 0)
        return answer;
    json_decref(answer);
    error_out_of_memory(error);
    return NULL;
}

static void on_settled(struct miss_waiter *waiter)
{
    struct misses_call *pending = CONTAINER_OF(waiter, struct misses_call, waiter);
    struct admin_call *call = pending->call;
    free(pending);
    const struct daemon *daemon = call->daemon;
    const char *application = json_string_value(json_object_get(call->arguments, "application"));
    const char *digits = json_string_value(json_object_get(call->arguments, "key"));
    const json_t *limit = json_object_get(call->arguments, "limit");
    if (!digits) {
        admin_reply(call,
                    list_misses(&daemon->misses, application,
                                limit ? json_integer_value(limit) : INT32_MAX),
                    NULL);
        return;
    }
    struct error error;
    const struct miss *miss = find_miss(&daemon->misses, application, digits, &error);
    json_t *answer = miss ? explain_miss(miss, daemon->build.identity, &error) : NULL;
    if (answer)
        admin_reply(call, answer, NULL);
    else
        admin_fail(call, &error);
}

void admin_misses(struct admin_call *call)
{
    struct misses_call *pending = malloc(sizeof *pending);
    if (!pending) {
        admin_reply(call, NULL, NULL);
        return;
    }
    *pending = (struct misses_call){{.done = on_settled}, call};
    misses_settle(call->daemon, &pending->waiter);
}
