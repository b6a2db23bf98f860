#include "daemon/store/space.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_FILES_COUNTED 10000
#define EMPTY_STORE_BYTES (20 * (int64_t)PAGE_BYTES)

static uint64_t add_up_files(const char *directory, bool with_database)
{
    char *const roots[] = {(char *)directory, NULL};
    FTS *walk =
        directory ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    if (!walk)
        return 0;
    uint64_t total = 0;
    const FTSENT *file;
    for (int count = 0; count < MAX_FILES_COUNTED && (file = fts_read(walk)); count++)
        if (file->fts_info != FTS_DP && file->fts_info != FTS_NS && file->fts_info != FTS_ERR &&
            (with_database || strncmp(file->fts_name, DATABASE_FILE, strlen(DATABASE_FILE)) != 0))
            total += (uint64_t)file->fts_statp->st_blocks * 512;
    fts_close(walk);
    return total;
}

uint64_t space_of_folder(const char *directory)
{
    return add_up_files(directory, true);
}

uint64_t space_beside_database(const char *directory)
{
    return add_up_files(directory, false);
}

uint64_t space_measure(struct database *db)
{
    const uint64_t pages = (uint64_t)sql_integer(db, "PRAGMA page_count", NULL);
    const uint64_t unused = (uint64_t)sql_integer(db, "PRAGMA freelist_count", NULL);
    if (unused && unused >= pages)
        database_found_damage(db, "it has more unused pages than pages");
    if (!db->failed) {
        db->file_bytes = pages * PAGE_BYTES;
        db->free_bytes = unused * PAGE_BYTES;
    }
    return db->file_bytes - db->free_bytes;
}

/* Counting stops where a further sharer no longer matters. */
#define SHARE_OF(column)                                                      \
    "coalesce((SELECT length(data) FROM contents WHERE id = e." column ") / " \
    "(SELECT count(*) FROM (SELECT 1 FROM entries WHERE " column " = e." column " LIMIT 64)), 0)"

uint64_t space_share_of(struct database *db, const struct row *row)
{
    const int64_t contents =
        sql_integer(db,
                    "SELECT " SHARE_OF("payload") "+" SHARE_OF("input") "+" SHARE_OF(
                        "request") " FROM entries e WHERE id = ?",
                    VALUES(sql_int(row->id)));
    /* Rows, indexes and the unused parts of pages are spread evenly. */
    const int64_t overhead = sql_integer(
        db,
        "SELECT (? - stored_bytes - (SELECT total(length(data)) FROM dictionaries)) / entries FROM "
        "totals",
        VALUES(sql_int((int64_t)(db->file_bytes - db->free_bytes) - EMPTY_STORE_BYTES)));
    return (uint64_t)contents + (uint64_t)MAX(overhead, 0);
}

uint64_t space_evict(struct database *db, uint64_t target_bytes)
{
    uint64_t count = 0;
    while (space_measure(db) > target_bytes && !(count && database_step_is_over(db))) {
        sqlite3_stmt *query = sql_row(
            db, "SELECT " ROW_COLUMNS " FROM entries e WHERE NOT pinned ORDER BY priority", NULL);
        if (!query)
            break;
        struct row row;
        row_from_query(query, &row);
        sqlite3_reset(query);
        row_remove(db, &row);
        count++;
    }
    return count;
}

bool space_release(struct database *db)
{
    space_measure(db);
    const uint64_t before = db->free_bytes;
    if (!before) {
        database_end(db);
        database_checkpoint(db);
        return false;
    }
    /* Moving a page rewrites it, its parent and a map of parents. */
    char sql[64];
    snprintf(sql, sizeof sql, "PRAGMA incremental_vacuum(%u)",
             (unsigned)MIN(db->max_log_bytes / 4 / PAGE_BYTES / 3, 128));
    sql_script(db, sql);
    space_measure(db);
    if (db->free_bytes >= before)
        database_found_damage(db, "its unused pages cannot be freed");
    return !db->failed;
}
