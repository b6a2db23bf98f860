/* The SQLite connection, for code that runs on the store's thread.
 *
 * The first failure is remembered and turns every later call into one that finds and does nothing,
 * so a step makes all its calls and the thread checks once, rolling the step back. Nothing read
 * from the file is trusted: any column can hold any value. */
#ifndef DAEMON_STORE_DATABASE_H
#define DAEMON_STORE_DATABASE_H

#include "common/error.h"
#include "common/hash.h"
#include "daemon/codec/codec.h"

#include <sqlite3.h>
#include <stdatomic.h>

#define PAGE_BYTES 4096U

struct key_filter;

struct database {
    sqlite3 *connection; /* NULL while the file cannot be opened */
    bool failed;
    bool damaged; /* once the step is over, the file is rebuilt from what can be read */
    struct error error;

    struct codec codec;
    struct buffer scratch;
    struct buffer dictionaries; /* those loaded so far */
    struct buffer statements;   /* those prepared so far */

    /* See totals in the schema. */
    int64_t clock;
    int64_t entry_bytes;
    uint64_t file_bytes;
    uint64_t free_bytes; /* unused pages within file_bytes */
    uint64_t log_bytes;
    uint64_t max_log_bytes;
    uint64_t max_bytes; /* of the file and the log together */

    /* What the step under way has done. Code that writes adds an estimate to `written`. */
    uint64_t step_started_ns;
    uint64_t written;
    bool step_is_long;
    struct buffer removed;  /* keys */
    size_t removed_earlier; /* how much of `removed` a rollback leaves */

    struct key_filter *keys;
    atomic_bool lookup_waiting;
    _Atomic uint64_t busy_until_ns; /* until when more lookups and puts are to be expected */
};

enum open_mode {
    OPEN_STORE,
    OPEN_SALVAGE /* for reading whatever a damaged file still holds */
};

/* `path` is NULL for a database in memory. A failure leaves `failed`, `damaged` and `error` set; a
 * newer format is SHC_ERROR_UNSUPPORTED. */
bool database_open(struct database *db, const char *path, enum open_mode mode);
/* The struct can be opened again. */
void database_close(struct database *db);
/* Frees what is only kept for speed. */
void database_trim(struct database *db);

/* True if the file system may lack room for a step's log. */
bool database_disk_is_short(const struct database *db);

void database_begin(struct database *db);
/* Commits, or after a failure rolls back and returns false. */
bool database_end(struct database *db);
/* Ends all queries. */
void database_reset_queries(struct database *db);
/* Forgets a failure, `damaged` included. */
void database_forgive(struct database *db);
/* Moves the log into the file and empties it. Not within a transaction. */
void database_checkpoint(struct database *db);
/* The same once the log is half full, when it keeps its size on disk, or the disk is short. */
void database_bound_log(struct database *db);

/* For bulk work on a store that is quiet and has room. Keys fall on the indexes' pages at random,
 * so short steps would write nearly a page for each, and more of them the larger the store is. */
void database_lengthen_step(struct database *db);
/* True once a step has written or lasted enough, or holds up a lookup. */
bool database_step_is_over(const struct database *db);
bool database_batch_is_full(const struct database *db);

/* These return false, except for a `code` that means success. */
bool database_check(struct database *db, int code);
bool database_out_of_memory(struct database *db);
bool database_found_damage(struct database *db, const char *what);

struct sql_value {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    struct span bytes; /* not copied */
};

static inline struct sql_value sql_int(int64_t value)
{
    return (struct sql_value){.type = SQLITE_INTEGER, .integer = value};
}

/* NULL for 0. */
static inline struct sql_value sql_id(int64_t id)
{
    return (struct sql_value){.type = id ? SQLITE_INTEGER : SQLITE_NULL, .integer = id};
}

static inline struct sql_value sql_blob(struct span bytes)
{
    return (struct sql_value){.type = SQLITE_BLOB, .bytes = bytes};
}

/* NULL for NULL. */
static inline struct sql_value sql_hash(const shc_hash *hash)
{
    return sql_blob(span_of(hash, hash ? sizeof *hash : 0));
}

static inline struct sql_value sql_text(const char *text)
{
    return (struct sql_value){.type = SQLITE_TEXT, .bytes = span_of(text, text ? strlen(text) : 0)};
}

#define VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {}})

/* `sql` must be a constant, since its address finds the prepared statement; using it again ends
 * the earlier query. `values` is VALUES(...) or NULL. Returns NULL after a failure. */
sqlite3_stmt *sql_query(struct database *db, const char *sql, const struct sql_value *values);
/* Moves to the next row, if there is one. Accepts NULL. */
bool sql_next(struct database *db, sqlite3_stmt *query);
/* A query at its first row, or NULL. */
sqlite3_stmt *sql_row(struct database *db, const char *sql, const struct sql_value *values);
/* The first column of the first row, or 0. */
int64_t sql_integer(struct database *db, const char *sql, const struct sql_value *values);
bool sql_run(struct database *db, const char *sql, const struct sql_value *values);
/* Runs statements that are not worth keeping prepared; `sql` need not be a constant. */
bool sql_script(struct database *db, const char *sql);

/* Valid until the query moves on. */
struct span column_span(sqlite3_stmt *query, int column);
const char *column_text(sqlite3_stmt *query, int column);
/* Zero unless the column holds a hash. */
shc_hash column_hash(sqlite3_stmt *query, int column);

#endif
