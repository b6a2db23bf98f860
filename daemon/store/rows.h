/* Reading and writing entries, on the store's thread. A read that returns nothing without setting
 * `db->failed` has met something missing or damaged. */
#ifndef DAEMON_STORE_ROWS_H
#define DAEMON_STORE_ROWS_H

#include "common/bounds.h"
#include "daemon/entry.h"
#include "daemon/store/database.h"

/* A row of the table `entries`, as read: only row_read_* verify anything. */
struct row {
    int64_t id;
    shc_hash key;
    enum entry_kind kind;
    int64_t payload; /* ids of contents, or 0 */
    int64_t input;
    int64_t request;
    int64_t checksum;
    int64_t recipe_checksum;
    int64_t size;
    uint32_t cost_us;
    shc_hash identity;
    shc_language language;
    shc_target target;
    shc_stage stage;
    int64_t created_ms;
    int64_t used_ms;
    int64_t uses;
    bool pinned;
    size_t space_size;
    char space[LIMIT_NAME_BYTES + 1]; /* ends with a NUL */
};

/* What row_from_query expects a query's columns to begin with, where `e` is the table. */
#define ROW_COLUMNS                                                                               \
    "e.id, e.key, e.kind, e.payload, e.input, e.request, e.checksum, e.recipe_checksum, e.size, " \
    "e.cost_us, e.identity, e.language, e.target, e.stage, e.created, e.used, e.uses, e.pinned, " \
    "e.space"
#define ROW_COLUMN_COUNT 19

void row_from_query(sqlite3_stmt *query, struct row *row);
bool row_by_key(struct database *db, shc_hash key, struct row *row);
bool row_by_id(struct database *db, int64_t id, struct row *row);

/* These fill a zeroed entry, for the caller to unref, and leave it zeroed on failure. */
/* What a lookup returns: the kind, key, payload and cost. */
bool row_read_payload(struct database *db, const struct row *row, struct entry *entry);
/* All but the payload. A blob has no input, request or summary; a result may lack its summary. */
bool row_read_recipe(struct database *db, const struct row *row, struct entry *entry);
bool row_read_whole(struct database *db, const struct row *row, struct entry *entry);
/* Unrefs the entry unless it has a payload that the checksum ties to its key and kind. */
bool entry_keep_if_bound(struct entry *entry, const shc_hash *payload_hash, int64_t checksum);
/* The summary of the content `input`, under whichever key it was stored. */
bool summary_read(struct database *db, int64_t input, struct entry *entry);
bool summary_is_damaged(struct database *db, int64_t input);

/* Adds or replaces an entry of any kind, as a use by `application` unless that is NULL. Returns
 * its row's id, if any. */
int64_t entry_write_for(struct database *db, const struct entry *entry, const char *application);

static inline int64_t entry_write(struct database *db, const struct entry *entry)
{
    return entry_write_for(db, entry, nullptr);
}

/* The key of the summary that comes with a result. */
shc_hash entry_summary_key(const struct entry *entry);
int64_t entry_count(struct database *db);

/* 0 if the name is unknown. */
int64_t application_find(struct database *db, const char *name);
int64_t application_entry_count(struct database *db, const char *name);
/* Records that the application uses the entry. */
void row_attribute(struct database *db, int64_t id, const char *application);
/* Also counts the use, and puts off the entry's eviction. */
void row_note_use(struct database *db, int64_t id, const char *application);
/* A query for the names of the applications that use the entry. */
sqlite3_stmt *row_applications(struct database *db, int64_t id);
void row_set_pinned(struct database *db, int64_t id, bool pinned);

/* Source code makes two entries. The first step's result, a module, is the second's input. */
static inline bool is_first_step(enum entry_kind kind, shc_language language)
{
    return kind == ENTRY_RESULT && language != SHC_LANGUAGE_SPIRV;
}

/* True, with the hash of the row's input, if a stored first step gives that. */
bool row_find_source_module(struct database *db, const struct row *row, shc_hash *module);
/* Pins the first steps that give the module if a conversion of it is pinned, or unpins them if
 * none is. Returns how many changed. */
int64_t sources_follow_pins(struct database *db, shc_hash module, bool pinned);

/* The daemon hears of a removal once the step is over. */
void row_remove(struct database *db, const struct row *row);
void row_remove_damaged(struct database *db, const struct row *row);
void summary_remove(struct database *db, int64_t input);

#endif
