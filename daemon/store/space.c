#include "daemon/store/space.h"

#include "daemon/store/rows.h"

#include <stdio.h>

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
