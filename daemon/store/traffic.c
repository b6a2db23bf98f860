/* Lookups and batched commits, on the store's thread. */
#include "daemon/pack/layers.h"
#include "daemon/store/contents.h"
#include "daemon/store/private.h"

#include <stdlib.h>

static struct bytes *queued_payload(const struct entry *entry, const struct store_lookup *lookup)
{
    if (entry->kind == lookup->kind && hash_equal(entry->key, lookup->key))
        return entry->payload;
    if (lookup->kind == ENTRY_SUMMARY && hash_equal(entry_summary_key(entry), lookup->key))
        return entry->summary;
    return nullptr;
}

static bool find_queued(struct store *store, struct find *find)
{
    const struct store_lookup *lookup = find->lookup;
    struct write *write;
    uv_mutex_lock(&store->lock);
    TAILQ_FOREACH_REVERSE (write, &store->writes, write_queue, link) {
        struct bytes *payload = queued_payload(&write->entry, lookup);
        if (payload) {
            find->found = (struct entry){.kind = lookup->kind,
                                         .key = lookup->key,
                                         .payload = bytes_ref(payload),
                                         .cost_us = write->entry.cost_us};
            break;
        }
    }
    uv_mutex_unlock(&store->lock);
    return find->found.payload;
}

/* Returns false if it met a damaged entry, which `mend` removes. */
static bool find_stored(struct database *db, struct find *find, bool mend)
{
    const struct store_lookup *lookup = find->lookup;
    struct row row;
    bool sound = true;
    if (lookup->kind == ENTRY_SUMMARY) {
        const int64_t input = content_find(db, lookup->input_hash);
        sound = !input || summary_read(db, input, &find->found) || !summary_is_damaged(db, input);
        if (!sound && mend)
            summary_remove(db, input);
    } else if (row_by_key(db, lookup->key, &row)) {
        sound = row_read_payload(db, &row, &find->found) || db->failed;
        if (!sound && mend)
            row_remove_damaged(db, &row);
    }
    /* The checksum has tied the payload to these two, whatever the index said. */
    if (find->found.kind != lookup->kind || !hash_equal(find->found.key, lookup->key))
        entry_unref(&find->found);
    return sound;
}

bool is_outdated(const struct store *store, shc_hash key)
{
    const shc_hash *keys = (const shc_hash *)store->outdated_blobs.data;
    for (size_t i = 0; i < store->outdated_blobs.size / sizeof *keys; i++)
        if (hash_equal(keys[i], key))
            return true;
    return false;
}

static void look_up(struct store *store, struct find *find)
{
    if (find_queued(store, find) || is_outdated(store, find->lookup->key))
        return;
    store->counts.damaged += !find_stored(&store->db, find, true);
    store->wants_keys |= !find->found.payload;
    struct database *source = &store->salvage.source;
    if (!find->found.payload && source->connection) {
        find_stored(source, find, false);
        database_reset_queries(source);
        database_forgive(source);
    }
    if (!find->found.payload && store->settings.layers)
        layers_find(store->settings.layers, &store->db.codec, find->lookup->kind, find->lookup->key,
                    &find->found);
}

static struct find *next_lookup(struct store *store)
{
    if (!store->db.lookup_waiting)
        return nullptr;
    uv_mutex_lock(&store->lock);
    struct store_task *task = STAILQ_FIRST(&store->lookups);
    STAILQ_REMOVE_HEAD(&store->lookups, link);
    store->db.lookup_waiting = !STAILQ_EMPTY(&store->lookups);
    uv_mutex_unlock(&store->lock);
    return CONTAINER_OF(task, struct find, task);
}

void serve_lookups(struct store *store)
{
    struct find *find;
    /* Bounded, so that no flood of lookups keeps puts from the disk. */
    for (int served = 0; served < 64 && (find = next_lookup(store)); served++) {
        database_begin(&store->db);
        look_up(store, find);
        const uint32_t generation = store->generation;
        if (store->db.failed || store->db.written) {
            store_end_step(store);
            database_begin(&store->db);
        }
        if (generation != store->generation && !find->found.payload)
            look_up(store, find);
        store_finish(store, &find->task);
        store_end_step(store);
    }
}

void refuse_lookups(struct store *store)
{
    for (struct find *find; (find = next_lookup(store));)
        store_finish(store, &find->task);
}

static void apply_uses(struct database *db, const struct write *write)
{
    for (size_t i = 0; i < write->use_count; i++)
        row_note_use(db,
                     sql_integer(db, "SELECT id FROM entries WHERE key = ?",
                                 VALUES(sql_hash(&write->used[i]))),
                     write->application);
}

static void remove_by_key(struct database *db, shc_hash key)
{
    struct row row;
    if (row_by_key(db, key, &row))
        row_remove(db, &row);
}

static void remove_outdated_blobs(struct store *store)
{
    const shc_hash *keys = (const shc_hash *)store->outdated_blobs.data;
    for (size_t i = 0; i < store->outdated_blobs.size / sizeof *keys; i++)
        remove_by_key(&store->db, keys[i]);
}

/* Returns false for a put that has no room. */
static bool apply(struct store *store, const struct write *write)
{
    struct database *db = &store->db;
    if (write->use_count) {
        apply_uses(db, write);
    } else if (lacks_room(store, write->bytes)) {
        if (write->entry.kind == ENTRY_BLOB)
            remove_by_key(db, write->entry.key);
        return false;
    } else {
        entry_write_for(db, &write->entry, write->has_application ? write->application : nullptr);
    }
    return true;
}

static struct write *write_after(struct store *store, struct write *write)
{
    uv_mutex_lock(&store->lock);
    write = write ? TAILQ_NEXT(write, link) : TAILQ_FIRST(&store->writes);
    uv_mutex_unlock(&store->lock);
    return write;
}

static bool is_large(const struct store *store, const struct write *write)
{
    return write->bytes > store->db.max_log_bytes / 2;
}

struct batch {
    size_t writes, puts, stored;
};

/* A large write has had room made for it, so it can only come first. */
static struct batch apply_batch(struct store *store)
{
    struct batch batch = {};
    struct write *write = write_after(store, nullptr);
    /* If the last checkpoint failed and this one does too, the log must not go on growing. */
    database_bound_log(&store->db);
    database_begin(&store->db);
    remove_outdated_blobs(store);
    do {
        const bool applied = apply(store, write);
        batch.writes++;
        batch.puts += !write->use_count;
        batch.stored += !write->use_count && applied;
        for (struct find *find; !store->db.failed && (find = next_lookup(store));) {
            look_up(store, find);
            store_finish(store, &find->task);
        }
        write = write_after(store, write);
    } while (write && !is_large(store, write) && !database_batch_is_full(&store->db));
    return batch;
}

static void note_outdated_blob(struct store *store, shc_hash key)
{
    struct row older;
    const bool may_exist = row_by_key(&store->db, key, &older) || store->db.failed;
    database_forgive(&store->db);
    if (may_exist && !is_outdated(store, key))
        buffer_append(&store->outdated_blobs, &key, sizeof key);
}

static void retire(struct store *store, size_t count, bool committed)
{
    for (; count; count--) {
        uv_mutex_lock(&store->lock);
        struct write *write = TAILQ_FIRST(&store->writes);
        TAILQ_REMOVE(&store->writes, write, link);
        store->queued_bytes -= write->bytes;
        store->queued_uses -= write->use_count ? USES_PER_WRITE : 0;
        store->writes_done++;
        uv_mutex_unlock(&store->lock);
        if (!committed && write->entry.kind == ENTRY_BLOB)
            note_outdated_blob(store, write->entry.key);
        entry_unref(&write->entry);
        free(write);
    }
}

void commit_writes(struct store *store)
{
    if (!store->db.connection && uv_hrtime() >= store->retry_at_ns)
        store_connect(store);
    const struct write *first = write_after(store, nullptr);
    if (make_room(store, is_large(store, first) ? first->bytes : 0))
        return;

    const uint32_t generation = store->generation;
    struct batch batch = apply_batch(store);
    bool committed = store_end_step(store);
    if (!committed && generation != store->generation) {
        batch = apply_batch(store);
        committed = store_end_step(store);
    }
    if (!committed)
        store->problem = store->db.error;
    else if (batch.stored && batch.stored == batch.puts)
        store->problem.status = SHC_OK;
    store->counts.not_stored += batch.puts - (committed ? batch.stored : 0);
    /* Pins that leave no room for a large entry may still leave room for others. */
    store->full_of_pins = false;
    if (committed)
        buffer_free(&store->outdated_blobs);
    retire(store, batch.writes, committed);
}
