#include "daemon/store/database.h"

#include "daemon/store/contents.h"

#include <sys/statvfs.h>
#include <uv.h>

#define STEP_NS 3000000U
#define LONG_STEP_NS 150000000U
#define LONG_STEP_BYTES (48 * (uint64_t)MIB)

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

bool database_out_of_memory(struct database *db)
{
    return database_check(db, SQLITE_NOMEM);
}

bool database_found_damage(struct database *db, const char *what)
{
    if (db->failed)
        return false;
    db->failed = db->damaged = true;
    return error_set(&db->error, SHC_ERROR_STORAGE, "the store is damaged (%s)", what);
}

/* After a failed commit or checkpoint, only the log or the file itself knows. */
static int system_cause(sqlite3 *connection)
{
    int cause = sqlite3_system_errno(connection);
    sqlite3_file *log = nullptr;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    if (!cause && log && log->pMethods && log->pMethods->xFileControl)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (!cause)
        sqlite3_file_control(connection, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

bool database_check(struct database *db, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (db->failed)
        return false;
    /* No statement breaks a constraint in a sound file, and the file was opened for writing. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_CONSTRAINT ||
        code == SQLITE_MISMATCH || code == SQLITE_TOOBIG || code == SQLITE_READONLY)
        return database_found_damage(db, sqlite3_errstr(code));
    db->failed = true;
    if (code == SQLITE_NOMEM)
        return error_out_of_memory(&db->error);
    if (code == SQLITE_FULL)
        return error_set(&db->error, SHC_ERROR_STORAGE, "the disk is full");
    const int cause = code == SQLITE_IOERR ? system_cause(db->connection) : 0;
    error_set(&db->error, SHC_ERROR_STORAGE, "%s",
              cause ? strerror(cause) : sqlite3_errmsg(db->connection));
    return error_prefix(&db->error, "cannot use the store");
}

void database_forgive(struct database *db)
{
    db->failed = !db->connection;
    db->damaged = false;
}

static sqlite3_stmt *prepare(struct database *db, const char *sql)
{
    const struct statement *known = (const struct statement *)db->statements.data;
    for (size_t i = 0; i < db->statements.size / sizeof *known; i++) {
        if (known[i].sql == sql) {
            sqlite3_reset(known[i].prepared);
            return known[i].prepared;
        }
    }
    struct statement statement = {sql, nullptr};
    db->statements.failed = false;
    if (!buffer_reserve(&db->statements, sizeof statement))
        database_out_of_memory(db);
    else if (database_check(
                 db, sqlite3_prepare_v2(db->connection, sql, -1, &statement.prepared, nullptr)))
        buffer_append(&db->statements, &statement, sizeof statement);
    return statement.prepared;
}

static int bind_value(sqlite3_stmt *query, int at, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(query, at, value->integer);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(query, at, value->bytes.data, value->bytes.size, SQLITE_STATIC);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(query, at, (const char *)value->bytes.data, value->bytes.size,
                                   SQLITE_STATIC, SQLITE_UTF8);
    default:
        return sqlite3_bind_null(query, at);
    }
}

sqlite3_stmt *sql_query(struct database *db, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *query = db->failed ? nullptr : prepare(db, sql);
    for (int i = 0; query && values && values[i].type; i++)
        if (!database_check(db, bind_value(query, i + 1, &values[i])))
            return nullptr;
    return query;
}

bool sql_next(struct database *db, sqlite3_stmt *query)
{
    if (db->failed)
        return false;
    const int code = sqlite3_step(query);
    return database_check(db, code) && code == SQLITE_ROW;
}

sqlite3_stmt *sql_row(struct database *db, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *query = sql_query(db, sql, values);
    return sql_next(db, query) ? query : nullptr;
}

int64_t sql_integer(struct database *db, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *query = sql_row(db, sql, values);
    const int64_t value = query ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    return value;
}

bool sql_run(struct database *db, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *query = sql_query(db, sql, values);
    while (sql_next(db, query))
        continue;
    return !db->failed;
}

bool sql_script(struct database *db, const char *sql)
{
    return !db->failed &&
           database_check(db, sqlite3_exec(db->connection, sql, nullptr, nullptr, nullptr));
}

struct span column_span(sqlite3_stmt *query, int column)
{
    const void *data = sqlite3_column_blob(query, column);
    return span_of(data, data ? (size_t)sqlite3_column_bytes(query, column) : 0);
}

const char *column_text(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

shc_hash column_hash(sqlite3_stmt *query, int column)
{
    const struct span bytes = column_span(query, column);
    shc_hash hash = {};
    if (bytes.size == sizeof hash)
        memcpy(&hash, bytes.data, sizeof hash);
    return hash;
}

void database_reset_queries(struct database *db)
{
    const struct statement *known = (const struct statement *)db->statements.data;
    for (size_t i = 0; i < db->statements.size / sizeof *known; i++)
        if (sqlite3_stmt_busy(known[i].prepared))
            sqlite3_reset(known[i].prepared);
}

static bool disk_lacks(const struct database *db, uint64_t bytes)
{
    const char *path = db->connection ? sqlite3_db_filename(db->connection, "main") : nullptr;
    struct statvfs disk;
    return path && statvfs(path, &disk) == 0 && (uint64_t)disk.f_bavail * disk.f_frsize < bytes;
}

bool database_disk_is_short(const struct database *db)
{
    return disk_lacks(db, db->max_log_bytes);
}

/* Grows the file before a commit, so that the log can be emptied even if the disk then fills. */
static void reserve_pages(struct database *db)
{
    int chunk = PAGE_BYTES; /* without one, SQLite ignores the hint */
    sqlite3_int64 size = sql_integer(db, "PRAGMA page_count", nullptr) * PAGE_BYTES;
    sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_CHUNK_SIZE, &chunk);
    if (sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_SIZE_HINT, &size) != SQLITE_OK &&
        database_disk_is_short(db))
        database_check(db, SQLITE_FULL);
}

void database_begin(struct database *db)
{
    db->step_started_ns = uv_hrtime();
    db->written = 0;
    db->step_is_long = false;
    db->removed_earlier = db->removed.size;
    sql_run(db, "BEGIN", nullptr);
}

bool database_end(struct database *db)
{
    if (!db->connection)
        return false;
    database_reset_queries(db);
    if (sqlite3_txn_state(db->connection, "main") == SQLITE_TXN_WRITE) {
        sql_run(db, "UPDATE totals SET clock = ?1 WHERE clock IS NOT ?1",
                VALUES(sql_int(db->clock)));
        db->entry_bytes = sql_integer(db, "SELECT entry_bytes FROM totals", nullptr);
        reserve_pages(db);
    }
    if (!sqlite3_get_autocommit(db->connection))
        sql_run(db, "COMMIT", nullptr);
    if (db->failed) {
        sqlite3_exec(db->connection, "ROLLBACK", nullptr, nullptr, nullptr);
        contents_forget_dictionaries(db);
        db->removed.size = MIN(db->removed.size, db->removed_earlier);
    }
    db->removed_earlier = db->removed.size;
    if (db->scratch.capacity > MIB)
        buffer_free(&db->scratch);
    return !db->failed;
}

static void checkpoint(struct database *db, int mode)
{
    database_reset_queries(db);
    if (!db->failed && database_check(db, sqlite3_wal_checkpoint_v2(db->connection, "main", mode,
                                                                    nullptr, nullptr)))
        db->log_bytes = 0;
}

void database_checkpoint(struct database *db)
{
    checkpoint(db, SQLITE_CHECKPOINT_TRUNCATE);
}

void database_bound_log(struct database *db)
{
    /* Writing over the log is cheaper than growing it again, unless the entries need its room. */
    if (db->log_bytes > db->max_log_bytes || (db->log_bytes && database_disk_is_short(db)))
        checkpoint(db, SQLITE_CHECKPOINT_TRUNCATE);
    else if (db->log_bytes >= db->max_log_bytes / 2)
        checkpoint(db, SQLITE_CHECKPOINT_RESTART);
}

void database_lengthen_step(struct database *db)
{
    /* What it writes lands in the log and in the file. */
    const uint64_t room = 2 * LONG_STEP_BYTES + db->max_log_bytes;
    db->step_is_long = uv_hrtime() >= db->busy_until_ns && db->file_bytes + room <= db->max_bytes &&
                       !disk_lacks(db, room) && sql_script(db, "PRAGMA cache_size = -16000");
}

bool database_batch_is_full(const struct database *db)
{
    return db->failed ||
           db->written >= (db->step_is_long ? LONG_STEP_BYTES : db->max_log_bytes / 4);
}

bool database_step_is_over(const struct database *db)
{
    return database_batch_is_full(db) || db->lookup_waiting ||
           uv_hrtime() - db->step_started_ns > (db->step_is_long ? LONG_STEP_NS : STEP_NS);
}

void database_trim(struct database *db)
{
    codec_free(&db->codec);
    buffer_free(&db->scratch);
    contents_forget_dictionaries(db);
    if (!db->connection)
        return;
    sqlite3_exec(db->connection, "PRAGMA cache_size = -2000", nullptr, nullptr, nullptr);
    sqlite3_db_release_memory(db->connection);
}

void database_close(struct database *db)
{
    database_trim(db);
    const struct statement *known = (const struct statement *)db->statements.data;
    for (size_t i = 0; i < db->statements.size / sizeof *known; i++)
        sqlite3_finalize(known[i].prepared);
    buffer_free(&db->statements);
    sqlite3_close(db->connection);
    db->connection = nullptr;
    db->failed = true;
    db->file_bytes = db->free_bytes = db->log_bytes = 0;
}
