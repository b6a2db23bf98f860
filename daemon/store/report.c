/* The store's statistics. They come from running totals, so their cost does not grow with it. */
#include "daemon/store/private.h"

#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_FILES_COUNTED 10000

struct report_task {
    struct store_task task;
    struct store *store;
    struct store_report *report;
    json_t *stats;
};

/* What `du` shows for the folder. */
static json_int_t disk_bytes(struct store *store)
{
    char *const roots[] = {store->directory, NULL};
    FTS *walk =
        store->path[0] ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!walk)
        return 0;
    json_int_t total = 0;
    const FTSENT *file;
    for (int count = 0; count < MAX_FILES_COUNTED && (file = fts_read(walk)); count++)
        if (file->fts_info != FTS_DP && file->fts_info != FTS_NS && file->fts_info != FTS_ERR)
            total += (json_int_t)file->fts_statp->st_blocks * 512;
    fts_close(walk);
    return total;
}

static json_t *entries_by_application(struct database *db)
{
    json_t *counts = json_object();
    sqlite3_stmt *query = sql_query(
        db, "SELECT name, entries FROM applications ORDER BY entries DESC LIMIT 256", NULL);
    /* A name that damage has made invalid is left out. */
    while (sql_next(db, query))
        json_object_set_new(counts, (const char *)sqlite3_column_text(query, 0),
                            json_integer(sqlite3_column_int64(query, 1)));
    return counts;
}

static bool gather(struct store_task *task, struct database *db)
{
    struct report_task *report = CONTAINER_OF(task, struct report_task, task);
    struct store *store = report->store;
    json_int_t totals[5] = {0};
    sqlite3_stmt *query =
        sql_row(db, "SELECT entries, blobs, pinned, plain_bytes, stored_bytes FROM totals", NULL);
    for (int i = 0; query && i < (int)ARRAY_SIZE(totals); i++)
        totals[i] = sqlite3_column_int64(query, i);
    json_t *applications = entries_by_application(db);
    /* An empty log makes the size on disk one that lasts. */
    if (database_end(db) && db->log_bytes)
        database_checkpoint(db);

    const struct error *problem = db->failed ? &db->error : &store->problem;
    report->stats = json_pack(
        "{sI sI sI sI sI sI sI sI sI sI sI sb sb ss? so}", "entries", totals[0], "blobs", totals[1],
        "pinned", totals[2], "raw_bytes", totals[3], "compressed_bytes", totals[4], "disk_bytes",
        disk_bytes(store), "max_bytes", (json_int_t)MIN(store->settings.max_bytes, INT64_MAX),
        "evictions", (json_int_t)store->counts.evicted, "not_stored",
        (json_int_t)store->counts.not_stored, "damaged_entries", (json_int_t)store->counts.damaged,
        "repairs", (json_int_t)store->counts.repairs, "repairing",
        db->damaged || store->salvage.source.connection, "in_memory", !store->path[0],
        "not_storing", NULL, "entries_by_application", applications);
    if (problem->status != SHC_OK) {
        /* The message may hold a path that is not UTF-8. */
        json_t *reason = json_string(problem->message);
        json_object_set_new(report->stats, "not_storing",
                            reason ? reason : json_string("cannot open the store"));
    }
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
        {.step = gather, .done = on_gathered, .urgent = true}, store, report, NULL};
    store_run(store, &task->task);
    return true;
}
