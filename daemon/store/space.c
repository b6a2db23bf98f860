#include "daemon/store/space.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILES_COUNTED 10000
#define MAX_DEPTH_COUNTED 16
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define EMPTY_STORE_BYTES (26 * (int64_t)PAGE_BYTES)

struct walk {
    bool with_database;
    int files_left;
    uint64_t bytes;
};

/* Takes over the descriptor. glibc's fts would do this, but crashes when an allocation fails. */
static void add_up_folder(struct walk *walk, int descriptor, int depth)
{
    DIR *folder = descriptor >= 0 && depth < MAX_DEPTH_COUNTED ? fdopendir(descriptor) : nullptr;
    if (!folder) {
        close(descriptor);
        return;
    }
    for (const struct dirent *file; walk->files_left-- > 0 && (file = readdir(folder));) {
        const char *name = file->d_name;
        struct stat status;
        if (strcmp(name, "..") == 0 ||
            (!walk->with_database && strncmp(name, DATABASE_FILE, strlen(DATABASE_FILE)) == 0) ||
            fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISDIR(status.st_mode) && strcmp(name, ".") != 0)
            add_up_folder(walk, openat(descriptor, name, FOLDER_FLAGS | O_NOFOLLOW), depth + 1);
        else
            walk->bytes += (uint64_t)status.st_blocks * 512;
    }
    closedir(folder);
}

static uint64_t add_up_files(const char *directory, bool with_database)
{
    struct walk walk = {with_database, MAX_FILES_COUNTED, 0};
    if (directory)
        add_up_folder(&walk, open(directory, FOLDER_FLAGS), 0);
    return walk.bytes;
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
    const uint64_t pages = (uint64_t)sql_integer(db, "PRAGMA page_count", nullptr);
    const uint64_t unused = (uint64_t)sql_integer(db, "PRAGMA freelist_count", nullptr);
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
        sqlite3_stmt *query =
            sql_row(db, "SELECT " ROW_COLUMNS " FROM entries e WHERE NOT pinned ORDER BY priority",
                    nullptr);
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
