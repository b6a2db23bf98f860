/* Repair: a damaged file is set aside and a new one started, so storing goes on at once. Then every
 * entry that can still be read and verified is copied over, step by step; meanwhile lookups try
 * both files. A daemon that finds a file set aside takes the copying up again. */
#include "daemon/store/private.h"
#include "daemon/store/space.h"

#include <errno.h>
#include <stdckdint.h>
#include <stdio.h>
#include <unistd.h>

#define IDS_PER_READ 16U
/* So many ids in a row are tried one by one before the strides start to grow. */
#define PATIENT_FAILURES 20000U

struct file_name {
    char text[PATH_MAX + 16];
};

static struct file_name file_name(const struct store *store, const char *suffix)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", store->path, suffix);
    return name;
}

static void end_salvage(struct store *store)
{
    database_close(&store->salvage.source);
    unlink(file_name(store, ".damaged-wal").text);
    unlink(file_name(store, ".damaged").text);
}

static void begin_salvage(struct store *store)
{
    const struct file_name damaged = file_name(store, ".damaged");
    if (access(damaged.text, F_OK))
        return;
    store->salvage.cursor = 0;
    store->salvage.failures = 0;
    if (!database_open(&store->salvage.source, damaged.text, OPEN_SALVAGE))
        end_salvage(store);
}

static bool set_aside(struct store *store)
{
    store->counts.repairs++;
    if (!store->path[0])
        return true;
    end_salvage(store);
    unlink(file_name(store, "-journal").text);
    if (rename(store->path, file_name(store, ".damaged").text) ||
        (rename(file_name(store, "-wal").text, file_name(store, ".damaged-wal").text) &&
         errno != ENOENT))
        return error_set_errno(&store->db.error, SHC_ERROR_STORAGE,
                               "cannot replace the damaged store %s", store->path);
    return true;
}

static bool open_file(struct store *store)
{
    struct database *db = &store->db;
    if (!database_open(db, store->path[0] ? store->path : nullptr, OPEN_STORE))
        return false;
    space_measure(db);
    if (db->failed)
        database_close(db);
    return db->connection;
}

void store_connect(struct store *store)
{
    struct database *db = &store->db;
    if ((!db->damaged && open_file(store)) ||
        (db->damaged && set_aside(store) && open_file(store))) {
        store->generation++;
        store->problem.status = SHC_OK;
        store->keys_complete = false;
        store->key_cursor = 0;
        if (store->path[0])
            begin_salvage(store);
        store->wants_keys |= !db->entry_bytes;
    } else {
        store->problem = db->error;
        store->retry_at_ns = uv_hrtime() + SECOND_NS;
    }
    store->shrinking = store->full_of_pins = false;
    database_forgive(db);
}

void store_repair(struct store *store)
{
    /* Writing the log into a damaged file could only do more harm. */
    sqlite3_db_config(store->db.connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    database_close(&store->db);
    store_connect(store);
}

static void copy_history(struct database *source, struct database *db, const struct row *row,
                         int64_t id)
{
    sql_run(
        db, "UPDATE entries SET created = ?, used = ?, uses = ? WHERE id = ?",
        VALUES(sql_int(row->created_ms), sql_int(row->used_ms), sql_int(row->uses), sql_int(id)));
    if (row->pinned)
        row_set_pinned(db, id, true);
    sqlite3_stmt *names = row_applications(source, row->id);
    while (sql_next(source, names)) {
        const char *name = (const char *)sqlite3_column_text(names, 0);
        if (name)
            row_attribute(db, id, name);
    }
}

static void copy_entry(struct store *store, int64_t id)
{
    struct database *source = &store->salvage.source;
    struct row row, newer;
    struct entry entry = {};
    if (!row_by_id(source, id, &row) || !row_read_whole(source, &row, &entry))
        store->counts.damaged++;
    else if (!row_by_key(&store->db, row.key, &newer))
        copy_history(source, &store->db, &row, entry_write(&store->db, &entry));
    entry_unref(&entry);
    database_reset_queries(source);
    database_forgive(source);
}

/* Reads the next ids in the order of their pages. Returns false at the end of the table. */
static bool read_ids(struct salvage *salvage, int64_t ids[IDS_PER_READ], size_t *count)
{
    struct database *source = &salvage->source;
    sqlite3_stmt *query = sql_query(source, "SELECT id FROM entries WHERE id > ? ORDER BY id",
                                    VALUES(sql_int(salvage->cursor)));
    for (*count = 0; *count < IDS_PER_READ && sql_next(source, query);)
        ids[(*count)++] = sqlite3_column_int64(query, 0);
    const bool more = query && (source->failed || *count == IDS_PER_READ);
    database_reset_queries(source);
    database_forgive(source);
    return more;
}

static bool copy_some(struct store *store)
{
    struct salvage *salvage = &store->salvage;
    int64_t ids[IDS_PER_READ];
    size_t count;
    const bool more = read_ids(salvage, ids, &count);
    const int64_t start = salvage->cursor;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] <= salvage->cursor)
            continue;
        /* An id that is larger than the next is damaged, and must not take the cursor with it. */
        if (i + 1 < count ? ids[i] >= ids[i + 1] : count == IDS_PER_READ)
            continue;
        copy_entry(store, ids[i]);
        salvage->cursor = ids[i];
        if (database_batch_is_full(&store->db))
            return true;
    }
    salvage->failures = salvage->cursor == start ? salvage->failures + 1 : 0;
    if (!salvage->failures)
        return more;
    const int64_t stride = salvage->failures < PATIENT_FAILURES ? 1 : 1 + salvage->cursor / 64;
    return more && !ckd_add(&salvage->cursor, salvage->cursor, stride);
}

void salvage_step(struct store *store)
{
    struct database *db = &store->db;
    const uint32_t generation = store->generation;
    bool more;
    database_begin(db);
    do
        more = copy_some(store);
    while (more && !database_step_is_over(db));
    /* If the copy cannot be written, the space that the old file takes is the better use. */
    const bool committed = store_end_step(store);
    if (generation == store->generation && !(committed && more))
        end_salvage(store);
}
