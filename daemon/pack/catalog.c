#include "daemon/pack/catalog.h"

#define BATCH_BYTES ((size_t)2 << 20)

void catalog_append(struct catalog *catalog, shc_hash key, uint32_t uses, uint32_t position)
{
    const struct listed listed = {key, uses, position};
    buffer_append(&catalog->listing, &listed, sizeof listed);
}

static uint32_t uses_of(const struct row *row)
{
    return (uint32_t)MIN((uint64_t)row->uses, UINT32_MAX);
}

static bool list_row(struct scan *scan, struct database *, const struct row *row)
{
    struct catalog *catalog = CONTAINER_OF(scan, struct catalog, scan);
    catalog_append(catalog, row->key, uses_of(row), (uint32_t)catalog_count(catalog));
    return true;
}

static bool list_rows(struct chore *chore, struct database *db)
{
    scan_step(&CONTAINER_OF(chore, struct catalog, chore)->scan, db);
    return false;
}

bool catalog_list_store(struct catalog *catalog)
{
    catalog->scan.visit = list_row;
    while (!catalog->scan.finished) {
        if (!chore_goes_on(&catalog->chore, 0, 0) || !chore_in_store(&catalog->chore, list_rows))
            return false;
    }
    return !catalog->listing.failed || error_out_of_memory(&catalog->chore.error);
}

static void clear_batch(struct catalog *catalog)
{
    while (catalog->batch_count)
        pack_entry_unref(&catalog->batch[--catalog->batch_count]);
    catalog->batch_bytes = 0;
}

static bool wants_more(const struct catalog *catalog)
{
    const size_t limit = catalog->batch_limit ? catalog->batch_limit : BATCH_ENTRIES;
    return catalog->next < catalog_count(catalog) && catalog->batch_count < limit &&
           catalog->batch_bytes < BATCH_BYTES;
}

static void add_to_batch(struct catalog *catalog, struct pack_entry entry)
{
    for (enum pack_part part = 0; part < PART_COUNT; part++)
        catalog->batch_bytes += bytes_span(*pack_entry_part(&entry, part)).size;
    catalog->batch[catalog->batch_count++] = entry;
}

static struct bytes *read_applications(struct database *db, int64_t id)
{
    struct buffer names = {};
    sqlite3_stmt *query = row_applications(db, id);
    while (sql_next(db, query) && names.size < PACK_APPLICATIONS_BYTES - LIMIT_NAME_BYTES) {
        const struct span name = column_span(query, 0);
        if (name.size <= LIMIT_NAME_BYTES) {
            buffer_append(&names, name.data, name.size);
            buffer_append(&names, "", 1);
        }
    }
    struct bytes *bytes = names.failed ? nullptr : bytes_copy(buffer_span(&names));
    if (!bytes)
        database_out_of_memory(db);
    buffer_free(&names);
    return bytes;
}

static bool read_rows(struct chore *chore, struct database *db)
{
    struct catalog *catalog = CONTAINER_OF(chore, struct catalog, chore);
    while (wants_more(catalog)) {
        struct row row;
        struct pack_entry entry = {};
        if (!row_by_key(db, catalog_listed(catalog)[catalog->next++].key, &row)) {
            /* It has been evicted since it was listed. */
        } else if ((catalog->with_payloads ? row_read_whole : row_read_recipe)(db, &row,
                                                                               &entry.entry)) {
            entry.applications = read_applications(db, row.id);
            entry.uses = uses_of(&row);
            entry.pinned = row.pinned;
            add_to_batch(catalog, entry);
        } else {
            catalog->unreadable++;
        }
        if (database_step_is_over(db))
            break;
    }
    return wants_more(catalog);
}

bool catalog_read_store(struct catalog *catalog)
{
    clear_batch(catalog);
    return chore_in_store(&catalog->chore, read_rows);
}

bool catalog_read_pack(struct catalog *catalog, const struct pack *pack, struct codec *codec,
                       unsigned parts)
{
    clear_batch(catalog);
    bool ok = true;
    while (ok && wants_more(catalog)) {
        struct pack_entry entry;
        ok = pack_read_entry(pack, codec, catalog_listed(catalog)[catalog->next++].position, parts,
                             &entry, &catalog->chore.error);
        add_to_batch(catalog, entry);
    }
    return ok;
}

void catalog_free(struct catalog *catalog)
{
    clear_batch(catalog);
    buffer_free(&catalog->listing);
}

void row_take_marks(struct database *db, int64_t id, const struct pack_entry *entry)
{
    const struct span names = bytes_span(entry->applications);
    for (size_t at = 0; at < names.size; at += strlen((const char *)names.data + at) + 1)
        row_attribute(db, id, (const char *)names.data + at);
    sql_run(db, "UPDATE entries SET uses = ?2 WHERE id = ?1 AND uses < ?2",
            VALUES(sql_int(id), sql_int(entry->uses)));
    if (entry->pinned)
        row_set_pinned(db, id, true);
}

struct pack *chore_open_pack(struct chore *chore, int file, struct bytes *memory)
{
    struct pack *pack = pack_open(file, memory, &chore->error);
    for (uint32_t i = 0; pack && i < pack->trailer.content_count; i++) {
        if (!chore_goes_on(chore, 0, 0) || !pack_check_content(pack, i + 1, &chore->error)) {
            pack_close(pack);
            return nullptr;
        }
    }
    return pack;
}
