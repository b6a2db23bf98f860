/* {"command": "misses", "application", "limit"} gives {"misses": [...], "total"}, the latest first.
 * With "key", which may be abbreviated, it gives the latest miss of that key, explained in full. */
#include "daemon/admin/admin.h"
#include "daemon/daemon.h"

#include <stdlib.h>
#include <strings.h>

struct misses_call {
    struct miss_waiter waiter;
    struct admin_call *call;
};

static json_t *miss_to_json(const struct miss *miss)
{
    return json_pack("{sI ss ss? ss ss ss ss so so*}", "time_ms", (json_int_t)miss->time_ms,
                     "application", miss->application, "key",
                     miss->normalized ? hash_format(miss->key).digits : nullptr, "input_hash",
                     hash_format(miss->input_hash).digits, "target",
                     name_of(NAMES_TARGET, miss->target), "stage",
                     name_of(NAMES_STAGE, miss->stage), "cause", miss_cause_name(miss->cause),
                     "nearest", nearest_to_json(&miss->nearest, bytes_span(miss->normalized)),
                     "error", miss->failure ? json_text(miss->failure) : nullptr);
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
    const struct miss *found = nullptr;
    const struct miss *miss;
    TAILQ_FOREACH_REVERSE (miss, &misses->recent, miss_list, link) {
        if (!miss->normalized || !is_of(miss, application) ||
            strncasecmp(hash_format(miss->key).digits, digits, strlen(digits)) != 0)
            continue;
        if (found && !hash_equal(found->key, miss->key)) {
            error_set(error, SHC_ERROR_INVALID, "the key %s is ambiguous: it could be %s or %s",
                      digits, hash_format(found->key).digits, hash_format(miss->key).digits);
            return nullptr;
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
    json_t *answer = nullptr;
    if (request_decode(bytes_span(miss->request), &decoded, error))
        answer = request_explain(&decoded.request, &basis, error);
    decoded_request_free(&decoded);
    if (!answer || json_object_update_new(answer, miss_to_json(miss)) == 0)
        return answer;
    json_decref(answer);
    error_out_of_memory(error);
    return nullptr;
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
                    nullptr);
        return;
    }
    struct error error;
    const struct miss *miss = find_miss(&daemon->misses, application, digits, &error);
    json_t *answer = miss ? explain_miss(miss, daemon->build.identity, &error) : nullptr;
    if (answer)
        admin_reply(call, answer, nullptr);
    else
        admin_fail(call, &error);
}

void admin_misses(struct admin_call *call)
{
    struct misses_call *pending = malloc(sizeof *pending);
    if (!pending) {
        admin_reply(call, nullptr, nullptr);
        return;
    }
    *pending = (struct misses_call){{.done = on_settled}, call};
    misses_settle(call->daemon, &pending->waiter);
}
