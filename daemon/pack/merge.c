/* One transaction would hold up lookups and outgrow the size cap, so a merge goes in steps and
 * notes each entry that it adds in the table `importing`. The last step empties the table. Until
 * then a failure, or after a crash the next start, removes what it names. */
#include "daemon/pack/merge.h"

#include "common/request/result.h"
#include "daemon/daemon.h"

static struct merge *merge_of(struct chore *chore)
{
    return CONTAINER_OF(chore, struct merge, catalog.chore);
}

/* Pinned entries come last, so that the rest cannot push them out of a full store. */
static bool list_usable(struct merge *merge)
{
    struct catalog *catalog = &merge->catalog;
    for (int pinned = 0; pinned <= 1; pinned++) {
        for (uint32_t i = 0; i < merge->pack->trailer.entry_count; i++) {
            const struct pack_entry_row *row = &merge->pack->entries[i];
            if ((row->pinned != 0) == pinned &&
                pack_row_is_usable(row, catalog->chore.daemon->build.identity))
                catalog_append(catalog, row->key, row->uses, i);
        }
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
            !result_read(bytes_span(entry->payload), &(shc_result){}))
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

/* Pins wait for the end too, so that only entries that have found room get them. */
static void write_entry(struct merge *merge, struct database *db, struct pack_entry entry,
                        uint32_t index)
{
    struct row row;
    const bool is_present = row_by_key(db, entry.entry.key, &row);
    merge->present += is_present;
    if (is_present || entry.pinned)
        buffer_append_u32(&merge->deferred, index);
    if (merge->deferred.failed)
        database_out_of_memory(db);
    const size_t size = entry.entry.payload->size + bytes_span(entry.entry.recipe.input).size;
    if (is_present || size > db->max_bytes / 4)
        return;
    if (entry.entry.kind == ENTRY_BLOB)
        entry.entry.identity = (shc_hash){};
    entry.pinned = false;
    const int64_t id = entry_write(db, &entry.entry);
    row_take_marks(db, id, &entry);
    sql_run(db, "INSERT INTO importing VALUES (?)", VALUES(sql_int(id)));
}

static bool write_batch(struct chore *chore, struct database *db)
{
    struct merge *merge = merge_of(chore);
    const struct catalog *catalog = &merge->catalog;
    const struct listed *listed = catalog_listed(catalog) + catalog->next - catalog->batch_count;
    database_lengthen_step(db);
    do
        write_entry(merge, db, catalog->batch[merge->written], listed[merge->written].position);
    while (++merge->written < catalog->batch_count && !database_step_is_over(db));
    return merge->written < catalog->batch_count;
}

static void take_deferred_marks(struct merge *merge, struct database *db, uint32_t index)
{
    struct row row;
    struct pack_entry marks;
    if (!row_by_key(db, merge->pack->entries[index].key, &row))
        return;
    if (pack_read_entry(merge->pack, &merge->codec, index, 1U << PART_APPLICATIONS, &marks,
                        &db->error))
        row_take_marks(db, row.id, &marks);
    else
        db->failed = true;
    pack_entry_unref(&marks);
}

static bool commit(struct chore *chore, struct database *db)
{
    struct merge *merge = merge_of(chore);
    for (struct reader indexes = reader_of(buffer_span(&merge->deferred)); indexes.rest.size;)
        take_deferred_marks(merge, db, reader_u32(&indexes));
    merge->imported = (uint64_t)sql_integer(db, "SELECT count(*) FROM importing", nullptr);
    sql_run(db, "DELETE FROM importing", nullptr);
    return false;
}

bool merge_take_back(struct database *db)
{
    sqlite3_stmt *query;
    while ((query = sql_row(db, "SELECT entry FROM importing ORDER BY entry DESC", nullptr))) {
        const int64_t id = sqlite3_column_int64(query, 0);
        sqlite3_reset(query);
        if (sql_run(db, "DELETE FROM importing WHERE entry = ?", VALUES(sql_int(id))) &&
            !sqlite3_changes(db->connection))
            return database_found_damage(db, "a note of an import is out of place");
        /* Somebody has asked for a pinned one to stay. */
        struct row row;
        if (row_by_id(db, id, &row) && !row.pinned)
            row_remove(db, &row);
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static bool take_back(struct chore *, struct database *db)
{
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
    chore->task = (struct store_task){};
    chore_in_store(chore, take_back);
    chore->error = cause;
    return false;
}

void merge_free(struct merge *merge)
{
    buffer_free(&merge->deferred);
    catalog_free(&merge->catalog);
    codec_free(&merge->codec);
    pack_close(merge->pack);
}
