/* One transaction would hold up lookups and outgrow the size cap, so a merge goes in steps and
 * notes each key that it adds in the table `importing`. The last step empties the table. Until then
 * a failure, or after a crash the next start, removes what it names. */
#include "daemon/pack/merge.h"

#include "common/request/result.h"
#include "daemon/daemon.h"

static struct merge *merge_of(struct chore *chore)
{
    return CONTAINER_OF(chore, struct merge, catalog.chore);
}

static bool list_usable(struct merge *merge)
{
    struct catalog *catalog = &merge->catalog;
    for (uint32_t i = 0; i < merge->pack->trailer.entry_count; i++) {
        const struct pack_entry_row *row = &merge->pack->entries[i];
        if (pack_row_is_usable(row, catalog->chore.daemon->build.identity))
            catalog_append(catalog, row->key, row->uses, i);
    }
    return !catalog->listing.failed || error_out_of_memory(&catalog->chore.error);
}

static bool read_batch(struct merge *merge)
{
    struct catalog *catalog = &merge->catalog;
    if (!chore_goes_on(&catalog->chore, catalog->next, catalog_count(catalog)) ||
        !catalog_read_pack(catalog, merge->pack, &merge->codec, PACK_ALL_PARTS))
        return false;
    for (size_t i = 0; i < catalog->batch_count; i++) {
        const struct entry *entry = &catalog->batch[i].entry;
        if (entry->kind == ENTRY_RESULT &&
            !result_read(bytes_span(entry->payload), &(shc_result){0}))
            return error_set(&catalog->chore.error, SHC_ERROR_STORAGE,
                             "the pack is damaged: a result is malformed");
    }
    return true;
}

bool merge_check(struct merge *merge)
{
    bool ok = list_usable(merge);
    while (ok && merge->catalog.next < catalog_count(&merge->catalog))
        ok = read_batch(merge);
    return ok;
}

static void defer_marks(struct merge *merge, struct database *db, const struct pack_entry *entry)
{
    struct pack_entry *marks = buffer_extend(&merge->deferred, sizeof *marks);
    if (marks)
        *marks = (struct pack_entry){.entry.key = entry->entry.key,
                                     .applications = bytes_ref(entry->applications),
                                     .uses = entry->uses,
                                     .pinned = entry->pinned};
    else
        database_out_of_memory(db);
}

/* Pins wait for the end too, so that only entries that have found room get them. */
static void write_entry(struct merge *merge, struct database *db, struct pack_entry entry)
{
    struct row row;
    const bool is_present = row_by_key(db, entry.entry.key, &row);
    merge->present += is_present;
    if (is_present || entry.pinned)
        defer_marks(merge, db, &entry);
    const size_t size = entry.entry.payload->size + bytes_span(entry.entry.recipe.input).size;
    if (is_present || size > merge->catalog.chore.daemon->settings.max_size / 4)
        return;
    if (entry.entry.kind == ENTRY_BLOB)
        entry.entry.identity = (shc_hash){0};
    entry.pinned = false;
    row_take_marks(db, entry_write(db, &entry.entry), &entry);
    sql_run(db, "INSERT INTO importing VALUES (?)", VALUES(sql_hash(&entry.entry.key)));
}

static bool write_batch(struct chore *chore, struct database *db)
{
    struct merge *merge = merge_of(chore);
    do
        write_entry(merge, db, merge->catalog.batch[merge->written++]);
    while (merge->written < merge->catalog.batch_count && !database_step_is_over(db));
    return merge->written < merge->catalog.batch_count;
}

static bool commit(struct chore *chore, struct database *db)
{
    struct merge *merge = merge_of(chore);
    const struct pack_entry *marks = (const struct pack_entry *)merge->deferred.data;
    for (size_t i = 0; i < merge->deferred.size / sizeof *marks; i++) {
        struct row row;
        if (row_by_key(db, marks[i].entry.key, &row))
            row_take_marks(db, row.id, &marks[i]);
    }
    merge->imported =
        (uint64_t)sql_integer(db, "SELECT count(*) FROM importing JOIN entries USING (key)", NULL);
    sql_run(db, "DELETE FROM importing", NULL);
    return false;
}

bool merge_take_back(struct database *db)
{
    sqlite3_stmt *query;
    while ((query = sql_row(db, "SELECT rowid, key FROM importing ORDER BY rowid DESC", NULL))) {
        const int64_t note = sqlite3_column_int64(query, 0);
        const shc_hash key = column_hash(query, 1);
        sqlite3_reset(query);
        struct row row;
        if (row_by_key(db, key, &row))
            row_remove(db, &row);
        if (sql_run(db, "DELETE FROM importing WHERE rowid = ?", VALUES(sql_int(note))) &&
            !sqlite3_changes(db->connection))
            return database_found_damage(db, "a note of an import is out of place");
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static bool take_back(struct chore *chore, struct database *db)
{
    (void)chore;
    return merge_take_back(db);
}

bool merge_apply(struct merge *merge)
{
    struct catalog *catalog = &merge->catalog;
    struct chore *chore = &catalog->chore;
    /* An earlier failure may have lasted through its own taking back. */
    bool ok = list_usable(merge) && chore_in_store(chore, take_back);
    for (; ok && catalog->next < catalog_count(catalog); merge->written = 0)
        ok = read_batch(merge) && chore_in_store(chore, write_batch);
    if (ok && chore_in_store(chore, commit))
        return true;
    const struct error cause = chore->error;
    chore->task = (struct store_task){0};
    chore_in_store(chore, take_back);
    chore->error = cause;
    return false;
}

void merge_free(struct merge *merge)
{
    struct pack_entry *marks = (struct pack_entry *)merge->deferred.data;
    for (size_t i = 0; i < merge->deferred.size / sizeof *marks; i++)
        pack_entry_unref(&marks[i]);
    buffer_free(&merge->deferred);
    catalog_free(&merge->catalog);
    codec_free(&merge->codec);
    pack_close(merge->pack);
}
