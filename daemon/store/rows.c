#include "daemon/store/rows.h"

#include "common/clock.h"
#include "common/request/result.h"
#include "common/request/summary.h"
#include "daemon/store/contents.h"
#include "daemon/store/key_filter.h"

void row_from_query(sqlite3_stmt *query, struct row *row)
{
    int column = 0;
    row->id = sqlite3_column_int64(query, column++);
    row->key = column_hash(query, column++);
    row->kind = (enum entry_kind)sqlite3_column_int(query, column++);
    row->payload = sqlite3_column_int64(query, column++);
    row->input = sqlite3_column_int64(query, column++);
    row->request = sqlite3_column_int64(query, column++);
    row->checksum = sqlite3_column_int64(query, column++);
    row->recipe_checksum = sqlite3_column_int64(query, column++);
    row->size = (uint32_t)sqlite3_column_int64(query, column++);
    row->cost_us = (uint32_t)sqlite3_column_int64(query, column++);
    row->identity = column_hash(query, column++);
    row->language = (shc_language)sqlite3_column_int(query, column++);
    row->target = (shc_target)sqlite3_column_int(query, column++);
    row->stage = (shc_stage)sqlite3_column_int(query, column++);
    row->created_ms = sqlite3_column_int64(query, column++);
    row->used_ms = sqlite3_column_int64(query, column++);
    row->uses = sqlite3_column_int64(query, column++);
    row->pinned = sqlite3_column_int(query, column++);
    const struct span space = column_span(query, column);
    row->space_size = MIN(space.size, LIMIT_NAME_BYTES);
    row->space[row->space_size] = 0;
    if (row->space_size)
        memcpy(row->space, space.data, row->space_size);
}

static bool take_row(sqlite3_stmt *query, struct row *row)
{
    if (query)
        row_from_query(query, row);
    sqlite3_reset(query);
    return query;
}

bool row_by_id(struct database *db, int64_t id, struct row *row)
{
    return take_row(
        sql_row(db, "SELECT " ROW_COLUMNS " FROM entries e WHERE id = ?", VALUES(sql_int(id))),
        row);
}

bool row_by_key(struct database *db, shc_hash key, struct row *row)
{
    return take_row(
        sql_row(db, "SELECT " ROW_COLUMNS " FROM entries e WHERE key = ?", VALUES(sql_hash(&key))),
        row);
}

static int64_t payload_checksum(shc_hash key, enum entry_kind kind, shc_hash payload)
{
    const shc_hash parts[] = {key, {kind, 0}, payload};
    return (int64_t)hash_bytes(parts, sizeof parts).low;
}

static int64_t recipe_checksum(const struct entry *entry, shc_hash input, shc_hash request)
{
    const shc_hash parts[] = {entry->key,
                              {entry->kind, entry->recipe.language},
                              {entry->target, entry->stage},
                              entry->identity,
                              input,
                              request,
                              hash_span(bytes_span(entry->blob_space))};
    return (int64_t)hash_bytes(parts, sizeof parts).low;
}

static bool discard(struct entry *entry)
{
    entry_unref(entry);
    return false;
}

bool entry_keep_if_bound(struct entry *entry, const shc_hash *payload_hash, int64_t checksum)
{
    return (entry->payload &&
            checksum == payload_checksum(entry->key, entry->kind, *payload_hash)) ||
           discard(entry);
}

/* Reads the payload of an entry whose key and kind are set. */
static bool read_bound_payload(struct database *db, int64_t content, int64_t checksum,
                               struct entry *entry)
{
    shc_hash hash;
    entry->payload = content_read(db, content, &hash);
    return entry_keep_if_bound(entry, &hash, checksum);
}

static void name_entry(const struct row *row, struct entry *entry)
{
    entry->kind = row->kind;
    entry->key = row->key;
    entry->cost_us = row->cost_us;
}

bool row_read_payload(struct database *db, const struct row *row, struct entry *entry)
{
    name_entry(row, entry);
    return read_bound_payload(db, row->payload, row->checksum, entry);
}

bool summary_read(struct database *db, int64_t input, struct entry *entry)
{
    sqlite3_stmt *query = sql_row(
        db, "SELECT key, payload, checksum FROM summaries WHERE input = ?", VALUES(sql_int(input)));
    if (!query)
        return false;
    *entry = (struct entry){.kind = ENTRY_SUMMARY, .key = column_hash(query, 0)};
    return read_bound_payload(db, sqlite3_column_int64(query, 1), sqlite3_column_int64(query, 2),
                              entry);
}

bool summary_is_damaged(struct database *db, int64_t input)
{
    struct entry summary = {};
    const bool is_readable = summary_read(db, input, &summary);
    entry_unref(&summary);
    return !is_readable &&
           sql_integer(db, "SELECT 1 FROM summaries WHERE input = ?", VALUES(sql_int(input)));
}

shc_hash entry_summary_key(const struct entry *entry)
{
    return summary_key(entry->identity, entry->recipe.input_hash, entry->recipe.language);
}

bool row_read_recipe(struct database *db, const struct row *row, struct entry *entry)
{
    name_entry(row, entry);
    entry->identity = row->identity;
    entry->recipe.language = row->language;
    entry->target = row->target;
    entry->stage = row->stage;
    if (row->kind == ENTRY_BLOB) {
        entry->blob_space = bytes_copy(span_of(row->space, row->space_size));
        if (!entry->blob_space)
            database_out_of_memory(db);
    }
    shc_hash request_hash = {};
    if (row->input)
        entry->recipe.input = content_read(db, row->input, &entry->recipe.input_hash);
    if (row->request)
        entry->recipe.request = content_read(db, row->request, &request_hash);
    struct entry summary = {};
    if (summary_read(db, row->input, &summary) && hash_equal(summary.key, entry_summary_key(entry)))
        entry->summary = bytes_ref(summary.payload);
    entry_unref(&summary);

    if (db->failed || (row->input && !entry->recipe.input) ||
        (row->request && !entry->recipe.request) ||
        row->recipe_checksum != recipe_checksum(entry, entry->recipe.input_hash, request_hash))
        return discard(entry);
    return true;
}

bool row_read_whole(struct database *db, const struct row *row, struct entry *entry)
{
    return row_read_recipe(db, row, entry) && row_read_payload(db, row, entry);
}

static void write_summary(struct database *db, int64_t input, shc_hash key,
                          const struct bytes *summary)
{
    /* Under one key, summaries differ only in their verdict, which is never taken back. */
    if (summary_verdict(bytes_span(summary)) == VERDICT_NONE &&
        sql_integer(db, "SELECT 1 FROM summaries WHERE input = ? AND key = ?",
                    VALUES(sql_int(input), sql_hash(&key))))
        return;
    const struct content payload = content_write(db, CONTENT_SUMMARY, summary);
    sql_run(db,
            "INSERT INTO summaries VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT DO UPDATE SET key = ?2, payload = ?3, checksum = ?4",
            VALUES(sql_int(input), sql_hash(&key), sql_int(payload.id),
                   sql_int(payload_checksum(key, ENTRY_SUMMARY, payload.hash))));
    key_filter_add(db->keys, key);
}

/* The clock counts the bytes stored or served, so ordering by it is ordering by recency. On top
 * comes a credit, which nears half of all the bytes held as an entry's cost passes 1 µs a byte. */
static int64_t next_priority(struct database *db, int64_t size, uint32_t cost_us)
{
    /* The masks keep damaged totals from overflowing. */
    const int64_t mask = INT64_MAX / 4;
    db->clock = (db->clock & mask) + size + 1;
    const double share = cost_us / (2.0 * ((double)cost_us + (double)size + 1));
    return db->clock + (int64_t)(share * (double)(db->entry_bytes & mask));
}

static int64_t write_row(struct database *db, const struct entry *entry, struct content input,
                         bool is_used)
{
    const struct content payload = content_write(
        db, entry->kind == ENTRY_BLOB ? CONTENT_BLOB : CONTENT_RESULT, entry->payload);
    const struct content request = content_write(db, CONTENT_REQUEST, entry->recipe.request);
    const int64_t size = (int64_t)entry->payload->size;
    const int64_t id =
        sql_integer(db, "SELECT id FROM entries WHERE key = ?", VALUES(sql_hash(&entry->key)));
    const shc_hash module = result_code_hash(bytes_span(entry->payload));
    const struct sql_value *values =
        VALUES(sql_id(id), sql_hash(&entry->key), sql_int(entry->kind), sql_int(payload.id),
               sql_int(payload_checksum(entry->key, entry->kind, payload.hash)), sql_int(size),
               sql_int(entry->cost_us), sql_hash(&entry->identity), sql_id(input.id),
               sql_id(request.id), sql_int(entry->recipe.language), sql_int(entry->target),
               sql_int(entry->stage), sql_blob(bytes_span(entry->blob_space)),
               sql_int(recipe_checksum(entry, input.hash, request.hash)), sql_int(wall_clock_ms()),
               sql_int(next_priority(db, size, entry->cost_us)), sql_int(is_used),
               sql_hash(is_first_step(entry->kind, entry->recipe.language) ? &module : nullptr));
    db->written += 2 * PAGE_BYTES;
    key_filter_add(db->keys, entry->key);
    const char *const insert =
        "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, "
        "?11, ?12, ?13, ?14, ?15, ?16, ?16, ?18, 0, ?17, ?19)";
    const char *const update =
        "UPDATE entries SET (kind, payload, checksum, size, cost_us, identity, input, request, "
        "language, target, stage, space, recipe_checksum, used, priority, uses, module) = "
        "(?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, uses + ?18, ?19) "
        "WHERE id = ?1 AND key = ?2";
    if (sql_run(db, id ? update : insert, values) && !sqlite3_changes(db->connection))
        database_found_damage(db, "an entry is out of place");
    return id || db->failed ? id : sqlite3_last_insert_rowid(db->connection);
}

int64_t entry_write_for(struct database *db, const struct entry *entry, const char *application)
{
    if (entry->kind == ENTRY_SUMMARY) {
        const int64_t input = content_find(db, entry->recipe.input_hash);
        if (sql_integer(db, "SELECT 1 FROM entries WHERE input = ?", VALUES(sql_int(input))))
            write_summary(db, input, entry->key, entry->payload);
        return 0;
    }
    const struct content input = content_write(db, CONTENT_INPUT, entry->recipe.input);
    const int64_t id = write_row(db, entry, input, application != nullptr);
    if (input.id && entry->summary)
        write_summary(db, input.id, entry_summary_key(entry), entry->summary);
    if (application)
        row_attribute(db, id, application);
    return id;
}

int64_t entry_count(struct database *db)
{
    return sql_integer(db, "SELECT entries FROM totals", nullptr);
}

int64_t application_find(struct database *db, const char *name)
{
    return sql_integer(db, "SELECT id FROM applications WHERE name = ?", VALUES(sql_text(name)));
}

int64_t application_entry_count(struct database *db, const char *name)
{
    return sql_integer(db, "SELECT entries FROM applications WHERE name = ?",
                       VALUES(sql_text(name)));
}

void row_attribute(struct database *db, int64_t id, const char *application)
{
    int64_t user = application_find(db, application);
    if (!user &&
        sql_run(db, "INSERT INTO applications VALUES (NULL, ?, 0)", VALUES(sql_text(application))))
        user = sqlite3_last_insert_rowid(db->connection);
    sql_run(db, "INSERT OR IGNORE INTO uses VALUES (NULL, ?, ?)",
            VALUES(sql_int(id), sql_int(user)));
}

void row_note_use(struct database *db, int64_t id, const char *application)
{
    sqlite3_stmt *query =
        sql_row(db, "SELECT size, cost_us FROM entries WHERE id = ?", VALUES(sql_int(id)));
    if (!query)
        return;
    const int64_t priority = next_priority(db, (uint32_t)sqlite3_column_int64(query, 0),
                                           (uint32_t)sqlite3_column_int64(query, 1));
    sqlite3_reset(query);
    sql_run(db, "UPDATE entries SET used = ?, uses = uses + 1, priority = ? WHERE id = ?",
            VALUES(sql_int(wall_clock_ms()), sql_int(priority), sql_int(id)));
    row_attribute(db, id, application);
    db->written += 2 * PAGE_BYTES;
}

sqlite3_stmt *row_applications(struct database *db, int64_t id)
{
    return sql_query(db,
                     "SELECT name FROM uses JOIN applications a ON a.id = application "
                     "WHERE entry = ? ORDER BY application",
                     VALUES(sql_int(id)));
}

void row_set_pinned(struct database *db, int64_t id, bool pinned)
{
    sql_run(db, "UPDATE entries SET pinned = ? WHERE id = ?", VALUES(sql_int(pinned), sql_int(id)));
    db->written += 2 * PAGE_BYTES;
}

bool row_find_source_module(struct database *db, const struct row *row, shc_hash *module)
{
    sqlite3_stmt *query =
        sql_row(db, "SELECT hash FROM contents c JOIN entries ON module = hash WHERE c.id = ?",
                VALUES(sql_int(row->input)));
    if (query)
        *module = column_hash(query, 0);
    sqlite3_reset(query);
    return query;
}

int64_t sources_follow_pins(struct database *db, shc_hash module, bool pinned)
{
    sql_run(db,
            "UPDATE entries SET pinned = ?2 WHERE module = ?1 AND pinned != ?2 AND ?2 = EXISTS "
            "(SELECT 1 FROM contents c JOIN entries e ON e.input = c.id "
            "WHERE hash = ?1 AND e.pinned)",
            VALUES(sql_hash(&module), sql_int(pinned)));
    const int64_t changed = db->failed ? 0 : sqlite3_changes(db->connection);
    db->written += (uint64_t)changed * 2 * PAGE_BYTES;
    return changed;
}

static void note_removal(struct database *db, shc_hash key)
{
    buffer_append(&db->removed, &key, sizeof key);
    if (db->removed.failed)
        database_out_of_memory(db);
}

void row_remove(struct database *db, const struct row *row)
{
    note_removal(db, row->key);
    if (sql_run(db, "DELETE FROM entries WHERE id = ?", VALUES(sql_int(row->id))) &&
        !sqlite3_changes(db->connection))
        database_found_damage(db, "an entry is out of place");
    db->written += 6 * PAGE_BYTES;
}

void row_remove_damaged(struct database *db, const struct row *row)
{
    if (summary_is_damaged(db, row->input))
        summary_remove(db, row->input);
    content_remove_if_damaged(db, row->payload);
    content_remove_if_damaged(db, row->input);
    content_remove_if_damaged(db, row->request);
    row_remove(db, row);
}

void summary_remove(struct database *db, int64_t input)
{
    const struct sql_value *values = VALUES(sql_int(input));
    sqlite3_stmt *query = sql_row(db, "SELECT key, payload FROM summaries WHERE input = ?", values);
    if (!query)
        return;
    note_removal(db, column_hash(query, 0));
    const int64_t payload = sqlite3_column_int64(query, 1);
    sqlite3_reset(query);
    content_remove_if_damaged(db, payload);
    sql_run(db, "DELETE FROM summaries WHERE input = ?", values);
}
