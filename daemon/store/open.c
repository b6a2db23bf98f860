/* Opening a database: its settings, its format and the migrations.
 *
 * The header's user_version is the format, and its application_id a seal over that number and the
 * schema's text. Every release must seal alike: the seal is what tells a newer store, which must
 * not be touched, from a damaged one, which must not stop the daemon. */
#include "daemon/store/database.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const char *const migrations[] = {
#include "schema/migrations.inc"
};

#define FORMAT ((int64_t)ARRAY_SIZE(migrations))

static int64_t compute_seal(struct database *db, int64_t version)
{
    uint64_t sum = hash_bytes(&version, sizeof version).low;
    sqlite3_stmt *query =
        sql_query(db, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL", nullptr);
    while (sql_next(db, query))
        sum += hash_span(column_span(query, 0)).low;
    return (int64_t)(sum & INT32_MAX);
}

static void migrate(struct database *db, int64_t version)
{
    /* A new store has nothing to lose, so its first user need not wait for the disk. Going through
     * the log makes the tables appear whole or not at all, even so. */
    if (version == 0)
        sql_script(db, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
                       "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL;"
                       "PRAGMA journal_mode = WAL");
    sql_script(db, "BEGIN");
    for (; version < FORMAT; version++)
        sql_script(db, migrations[version]);
    char sql[128];
    snprintf(sql, sizeof sql,
             "PRAGMA user_version = %" PRId64 "; PRAGMA application_id = %" PRId64 "; COMMIT",
             FORMAT, compute_seal(db, FORMAT));
    sql_script(db, sql);
}

static void check_format(struct database *db, const char *path)
{
    const int64_t version = sql_integer(db, "PRAGMA user_version", nullptr);
    const int64_t seal = sql_integer(db, "PRAGMA application_id", nullptr);
    const bool is_new = !version && !sql_integer(db, "SELECT count(*) FROM sqlite_schema", nullptr);
    const bool is_sealed = version > 0 && seal == compute_seal(db, version);
    if (db->failed) {
        db->damaged |= sqlite3_errcode(db->connection) == SQLITE_ERROR;
    } else if (!is_new && !is_sealed) {
        database_found_damage(db, "its schema has changed");
    } else if (version > FORMAT) {
        db->failed = true;
        error_set(&db->error, SHC_ERROR_UNSUPPORTED,
                  "%s has format %" PRId64 ", newer than this release's %" PRId64
                  ": upgrade shadercache, or set SHADERCACHE_DIR to another folder",
                  path, version, FORMAT);
    } else if (version < FORMAT) {
        migrate(db, version);
    }
}

static int note_log_size(void *context, sqlite3 *, const char *, int pages)
{
    struct database *db = context;
    db->log_bytes = (uint64_t)pages * PAGE_BYTES;
    return SQLITE_OK;
}

static void set_up_store(struct database *db, const char *path)
{
    check_format(db, path);
    sql_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                   "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY");
    sqlite3_wal_hook(db->connection, note_log_size, db);
    db->clock = sql_integer(db, "SELECT clock FROM totals", nullptr);
    db->entry_bytes = sql_integer(db, "SELECT entry_bytes FROM totals", nullptr);
}

/* SQLite would make the file readable by all; its log copies the mode. */
static bool create_privately(struct database *db, const char *path)
{
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return error_set_errno(&db->error, SHC_ERROR_STORAGE, "cannot open %s", path);
    close(file);
    return true;
}

static bool has_log(const char *path)
{
    char log[PATH_MAX + 8];
    snprintf(log, sizeof log, "%s-wal", path);
    return access(log, F_OK) == 0;
}

bool database_open(struct database *db, const char *path, enum open_mode mode)
{
    db->damaged = false;
    db->failed = path && !create_privately(db, path);
    if (db->failed)
        return false;
    const bool had_log = path && has_log(path);
    if (database_check(db, sqlite3_open_v2(path ? path : ":memory:", &db->connection,
                                           SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr))) {
        /* An exclusive lock keeps other hosts out, and the log's index in private memory. */
        sql_script(db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cell_size_check = ON");
        if (mode == OPEN_STORE)
            set_up_store(db, path);
        else /* makes SQLite put up with a truncated file and a broken schema */
            sql_script(db, "PRAGMA writable_schema = ON; PRAGMA query_only = ON");
    }
    if (!db->failed)
        return true;
    if (db->connection && had_log)
        sqlite3_db_config(db->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    database_close(db);
    return false;
}
