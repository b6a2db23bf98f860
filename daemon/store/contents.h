/* Byte strings, each stored once, compressed, under the hash that verifies it. */
#ifndef DAEMON_STORE_CONTENTS_H
#define DAEMON_STORE_CONTENTS_H

#include "daemon/bytes.h"
#include "daemon/store/database.h"

/* What a content was first stored as. The values are stored. */
enum content_class {
    CONTENT_INPUT = 0,
    CONTENT_RESULT = 1,
    CONTENT_BLOB = 2,
    CONTENT_REQUEST = 3,
    CONTENT_SUMMARY = 4
};

struct content {
    int64_t id;
    shc_hash hash;
};

/* The id, or 0. */
int64_t content_find(struct database *db, shc_hash hash);
/* NULL bytes give a zeroed content. */
struct content content_write(struct database *db, enum content_class content_class,
                             const struct bytes *plain);
/* The plain bytes, which match `hash`. NULL with `db->failed` unset: missing or damaged. */
struct bytes *content_read(struct database *db, int64_t id, shc_hash *hash);
/* The same, from a query that has READ_COLUMNS from its column `first` on. */
struct bytes *content_from_query(struct database *db, sqlite3_stmt *row, int first, shc_hash *hash);
#define READ_COLUMNS(table) \
    table ".hash, " table ".size, " table ".codec, " table ".dictionary, " table ".data"
#define READ_COLUMN_COUNT 5
/* Deletes the content if it is damaged, so that storing it again mends it. */
void content_remove_if_damaged(struct database *db, int64_t id);

/* Unloads the dictionaries; each is loaded again when it is needed. */
void contents_forget_dictionaries(struct database *db);

#endif
