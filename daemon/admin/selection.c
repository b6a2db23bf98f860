#include "daemon/admin/selection.h"

#include "common/json/json.h"
#include "daemon/daemon.h"

#include <stdlib.h>

#define REPORT_EVERY_NS UINT64_C(100000000)

bool selection_refuse(struct selection *selection, const char *message)
{
    selection->task.failed = true;
    return error_set(&selection->task.error, SHC_ERROR_INVALID, "%s", message);
}

void selection_end(struct selection *selection, json_t *answer, struct bytes *data)
{
    if (selection->task.failed) {
        json_decref(answer);
        admin_fail(selection->call, &selection->task.error);
    } else {
        admin_reply(selection->call, answer, data);
    }
    buffer_free(&selection->named);
    free(selection);
}

struct selection *selection_new(struct admin_call *call, size_t size)
{
    struct selection *selection = calloc(1, size);
    if (!selection) {
        admin_reply(call, nullptr, nullptr);
        return nullptr;
    }
    selection->call = call;
    selection->keys = json_object_get(call->arguments, "keys");
    struct filter *filter = &selection->scan.filter;
    if (!filter_from_json(call->arguments, filter, &selection->task.error))
        selection->task.failed = true;
    else if (selection->keys && !json_array_size(selection->keys))
        selection_refuse(selection, "\"keys\" must be a list of at least one key");
    else if (selection->keys && !filter_is_empty(filter))
        selection_refuse(selection, "give either keys or a filter, not both");
    else
        return selection;
    selection_end(selection, nullptr, nullptr);
    return nullptr;
}

bool selection_is_explicit(struct selection *selection)
{
    const bool is_narrowed = selection->keys || !filter_is_empty(&selection->scan.filter);
    if (is_narrowed != admin_flag(selection->call, "all"))
        return true;
    return selection_refuse(selection, is_narrowed ? "--all cannot go with keys or a filter"
                                                   : "give keys, a filter or --all");
}

static bool take_step(struct store_task *task, struct database *db)
{
    struct selection *selection = CONTAINER_OF(task, struct selection, task);
    selection->has_more = selection->call->abandoned
                              ? selection_refuse(selection, "the command was interrupted")
                              : selection->step(selection, db);
    return selection->has_more && uv_hrtime() - selection->reported_ns < REPORT_EVERY_NS;
}

static void on_steps_done(struct store_task *task)
{
    struct selection *selection = CONTAINER_OF(task, struct selection, task);
    if (selection->has_more && !task->failed)
        selection_run(selection);
    else
        selection->done(selection);
}

void selection_run(struct selection *selection)
{
    const uint64_t now_ns = uv_hrtime();
    const struct scan *scan = &selection->scan;
    if (now_ns - selection->reported_ns >= REPORT_EVERY_NS) {
        if (scan->total)
            admin_progress(selection->call, MIN(scan->examined, scan->total), scan->total);
        selection->reported_ns = now_ns;
    }
    selection->task.step = take_step;
    selection->task.done = on_steps_done;
    store_run(selection->call->daemon->store, &selection->task);
}

static size_t named_count(const struct selection *selection)
{
    return selection->named.size / sizeof(shc_hash);
}

static int compare_keys(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(shc_hash));
}

void hashes_sort_unique(struct buffer *hashes)
{
    shc_hash *all = (shc_hash *)hashes->data;
    const size_t count = hashes->size / sizeof *all;
    if (!count)
        return;
    qsort(all, count, sizeof *all, compare_keys);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (!hash_equal(all[i], all[kept - 1]))
            all[kept++] = all[i];
    hashes->size = kept * sizeof *all;
}

static bool complete_next_key(struct selection *selection, struct database *db)
{
    const char *digits = json_string_value(json_array_get(selection->keys, named_count(selection)));
    struct row row;
    if (!digits)
        return selection_refuse(selection, "a key must be text");
    selection->task.failed = !row_by_abbreviation(db, digits, &row, &selection->task.error);
    if (selection->task.failed)
        return false;
    buffer_append(&selection->named, &row.key, sizeof row.key);
    if (selection->named.failed)
        return database_out_of_memory(db);
    selection->is_named = named_count(selection) == json_array_size(selection->keys);
    if (selection->is_named)
        hashes_sort_unique(&selection->named);
    return true;
}

static bool step_through_keys(struct selection *selection, struct database *db)
{
    while (!selection->is_named) {
        if (!complete_next_key(selection, db))
            return false;
        if (database_step_is_over(db))
            return true;
    }
    const shc_hash *keys = (const shc_hash *)selection->named.data;
    while (selection->visited < named_count(selection)) {
        struct row row;
        if (!row_by_key(db, keys[selection->visited++], &row))
            continue;
        if (!selection->scan.visit(&selection->scan, db, &row) || database_step_is_over(db))
            return true;
    }
    return false;
}

bool selection_step(struct selection *selection, struct database *db)
{
    return selection->keys ? step_through_keys(selection, db) : scan_step(&selection->scan, db);
}

void selection_rewind(struct selection *selection)
{
    struct scan *scan = &selection->scan;
    *scan = (struct scan){.filter = scan->filter, .order = scan->order, .visit = scan->visit};
    selection->visited = 0;
}

static json_t *applications_json(struct database *db, int64_t id)
{
    json_t *names = json_array();
    sqlite3_stmt *query = row_applications(db, id);
    while (sql_next(db, query))
        json_array_append_new(names, bytes_to_json(column_span(query, 0)));
    return names;
}

json_t *row_to_json(struct database *db, const struct row *row, shc_hash current_identity)
{
    const bool is_blob = row->kind == ENTRY_BLOB;
    json_t *entry =
        json_pack("{ss ss sI sI sI sI sI sb so}", "key", hash_format(row->key).digits, "kind",
                  is_blob ? "blob" : "result", "size", (json_int_t)row->size, "cost_us",
                  (json_int_t)row->cost_us, "created_ms", (json_int_t)row->created_ms, "used_ms",
                  (json_int_t)row->used_ms, "uses", (json_int_t)row->uses, "pinned", row->pinned,
                  "applications", applications_json(db, row->id));
    json_t *details =
        is_blob ? json_pack("{so}", "namespace", json_text(row->space))
                : json_pack("{ss ss ss ss sb}", "language", name_of(NAMES_LANGUAGE, row->language),
                            "target", name_of(NAMES_TARGET, row->target), "stage",
                            name_of(NAMES_STAGE, row->stage), "converter",
                            hash_format(row->identity).digits, "current",
                            hash_equal(row->identity, current_identity));
    if (json_object_update_new(entry, details) == 0)
        return entry;
    json_decref(entry);
    return nullptr;
}
