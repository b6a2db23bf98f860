/* {"command": "show", "key", "part"} gives what `list` says of the entry and, for a result, its
 * "config", "input_hash", "input_size" and facts. The data that comes with the answer is the part:
 * "result" (the code or the blob), "input" or "none". Showing an entry is no use of it. */
#include "common/json/json.h"
#include "common/request/result.h"
#include "daemon/admin/selection.h"
#include "daemon/daemon.h"

struct showing {
    struct selection selection;
    const char *key;
    bool wants_result, wants_input;
    json_t *answer;
    struct bytes *data;
};

static bool describe_result(const struct entry *entry, const shc_request *request,
                            shc_result result, json_t *answer)
{
    json_t *facts = json_object();
    /* The code goes as data, which need not be escaped. */
    const size_t size = result.size;
    result.code = "";
    result.size = 0;
    const bool described =
        facts && result_to_json(request, &result, facts) &&
        json_object_update_missing(answer, facts) == 0 &&
        json_object_update_new(
            answer, json_pack("{so ss sI sI}", "config", request_to_json(request), "input_hash",
                              hash_format(entry->recipe.input_hash).digits, "input_size",
                              (json_int_t)bytes_span(entry->recipe.input).size, "code_size",
                              (json_int_t)size)) == 0;
    json_decref(facts);
    json_object_del(answer, "code");
    json_object_del(answer, "served");
    return described;
}

static bool show_result(struct showing *showing, const struct entry *entry, struct error *error)
{
    struct decoded_request decoded;
    shc_result result = {};
    bool shown = request_decode(bytes_span(entry->recipe.request), &decoded, error) &&
                 (result_read(bytes_span(entry->payload), &result) ||
                  error_set(error, SHC_ERROR_STORAGE, "the result's record is malformed"));
    if (shown) {
        showing->data = showing->wants_input
                            ? bytes_ref(entry->recipe.input)
                            : bytes_slice(entry->payload, span_of(result.code, result.size));
        shown =
            (showing->data && describe_result(entry, &decoded.request, result, showing->answer)) ||
            error_out_of_memory(error);
    }
    decoded_request_free(&decoded);
    return shown;
}

static bool show(struct showing *showing, struct database *db, struct entry *entry)
{
    struct error *error = &showing->selection.task.error;
    struct row row;
    if (!row_by_abbreviation(db, showing->key, &row, error))
        return false;
    if (!row_read_whole(db, &row, entry))
        return error_set(error, SHC_ERROR_STORAGE,
                         "the entry %s is damaged; `shadercache verify --repair` removes it",
                         hash_format(row.key).digits);
    showing->answer = row_to_json(db, &row, showing->selection.call->daemon->build.identity);
    if (!showing->answer)
        return error_out_of_memory(error);
    if (row.kind != ENTRY_BLOB)
        return show_result(showing, entry, error);
    showing->data = bytes_ref(entry->payload);
    return !showing->wants_input || error_set(error, SHC_ERROR_INVALID, "a blob has no input");
}

static bool step(struct selection *selection, struct database *db)
{
    struct entry entry = {};
    selection->task.failed = !show((struct showing *)selection, db, &entry);
    entry_unref(&entry);
    return false;
}

static void done(struct selection *selection)
{
    const struct showing *showing = (struct showing *)selection;
    struct bytes *data = showing->data;
    selection_end(selection, showing->answer,
                  showing->wants_result || showing->wants_input ? data : nullptr);
    bytes_unref(data);
}

static bool read_arguments(struct showing *showing)
{
    struct selection *selection = &showing->selection;
    const char *part = "result";
    json_error_t cause;
    if (json_unpack_ex(selection->call->arguments, &cause, 0, "{ss s?s}", "key", &showing->key,
                       "part", &part))
        return selection_refuse(selection, cause.text);
    showing->wants_result = strcmp(part, "result") == 0;
    showing->wants_input = strcmp(part, "input") == 0;
    return showing->wants_result || showing->wants_input || strcmp(part, "none") == 0 ||
           selection_refuse(selection, "the part must be result, input or none");
}

void admin_show(struct admin_call *call)
{
    struct selection *selection = selection_new(call, sizeof(struct showing));
    if (!selection)
        return;
    selection->step = step;
    selection->done = done;
    if (read_arguments((struct showing *)selection))
        selection_run(selection);
    else
        done(selection);
}
