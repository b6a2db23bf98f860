/* The store's statistics. They come from running totals, so their cost does not grow with it. */
#include "common/json/json.h"
#include "daemon/store/private.h"
#include "daemon/store/space.h"

#include <stdlib.h>

struct report_task {
    struct store_task task;
    struct store *store;
    struct store_report *report;
    json_t *stats;
};

static json_t *entries_by_application(struct database *db)
{
    json_t *counts = json_object();
    sqlite3_stmt *query = sql_query(
        db, "SELECT name, entries FROM applications ORDER BY entries DESC LIMIT 256", nullptr);
    /* A name that damage has made invalid is left out. */
    while (sql_next(db, query))
        json_object_set_new(counts, column_text(query, 0),
                            json_integer(sqlite3_column_int64(query, 1)));
    return counts;
}

static bool gather(struct store_task *task, struct database *db)
{
    struct report_task *report = CONTAINER_OF(task, struct report_task, task);
    struct store *store = report->store;
    json_int_t totals[5] = {};
    sqlite3_stmt *query = sql_row(
        db, "SELECT entries, blobs, pinned, plain_bytes, stored_bytes FROM totals", nullptr);
    for (int i = 0; query && i < (int)ARRAY_SIZE(totals); i++)
        totals[i] = sqlite3_column_int64(query, i);
    json_t *applications = entries_by_application(db);
    /* An empty log makes the size on disk one that lasts. */
    if (database_end(db))
        database_checkpoint(db);

    const struct error *problem = db->failed ? &db->error : &store->problem;
    report->stats = json_pack(
        "{sI sI sI sI sI sI sI sI sI sI sI sb sb so? so}", "entries", totals[0], "blobs", totals[1],
        "pinned", totals[2], "raw_bytes", totals[3], "compressed_bytes", totals[4], "disk_bytes",
        (json_int_t)space_of_folder(store->settings.directory), "max_bytes",
        (json_int_t)MIN(store->settings.max_bytes, INT64_MAX), "evictions",
        (json_int_t)store->counts.evicted, "not_stored", (json_int_t)store->counts.not_stored,
        "damaged_entries", (json_int_t)store->counts.damaged, "repairs",
        (json_int_t)store->counts.repairs, "repairing",
        db->damaged || store->salvage.source.connection, "in_memory", !store->path[0],
        "not_storing", problem->status == SHC_OK ? nullptr : json_text(problem->message),
        "entries_by_application", applications);
    return false;
}

static void on_gathered(struct store_task *task)
{
    struct report_task *report = CONTAINER_OF(task, struct report_task, task);
    report->report->done(report->report, report->stats);
    free(report);
}

bool store_report(struct store *store, struct store_report *report)
{
    struct report_task *task = malloc(sizeof *task);
    if (!task)
        return false;
    *task = (struct report_task){
        {.step = gather, .done = on_gathered, .urgent = true}, store, report, nullptr};
    store_run(store, &task->task);
    return true;
}
