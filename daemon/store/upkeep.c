/* What the store does of its own accord: staying within its cap, and housekeeping. */
#include "daemon/heap.h"
#include "daemon/store/private.h"
#include "daemon/store/space.h"

/* For the folder itself and the daemon's other files. */
#define OTHER_FILES_BYTES (16 * KIB)

/* The file's share of the cap. The log stays below its own share by more than a batch adds. */
static uint64_t file_limit(const struct store *store)
{
    const uint64_t cap = store->settings.max_bytes;
    return cap - MIN(store->db.max_log_bytes * 5 / 4 + OTHER_FILES_BYTES, cap / 2);
}

/* An entry is on disk twice while it moves from the log to the file. */
static bool is_too_large(const struct store *store, uint64_t bytes)
{
    return bytes > file_limit(store) / 2;
}

bool lacks_room(struct store *store, uint64_t bytes)
{
    if (is_too_large(store, bytes))
        error_set(&store->problem, SHC_ERROR_LIMIT,
                  "an entry is too large for the size cap (SHADERCACHE_MAX_SIZE)");
    else if (store->full_of_pins)
        error_set(&store->problem, SHC_ERROR_LIMIT,
                  "pinned entries fill the size cap (SHADERCACHE_MAX_SIZE)");
    else /* eviction may be resting after a failure, which is the problem then */
        return store->db.file_bytes - store->db.free_bytes > file_limit(store);
    return true;
}

static bool is_resting(struct store *store)
{
    if (store->retry_at_ns && uv_hrtime() >= store->retry_at_ns)
        store->retry_at_ns = 0;
    return store->retry_at_ns || !store->db.connection;
}

static bool end_upkeep(struct store *store)
{
    const uint32_t generation = store->generation;
    const bool committed = store_end_step(store);
    if (!committed && generation == store->generation) {
        store->problem = store->db.error;
        store->retry_at_ns = uv_hrtime() + SECOND_NS;
    }
    return committed;
}

static void evict(struct store *store, uint64_t target)
{
    struct database *db = &store->db;
    database_begin(db);
    /* Going a little below the target makes for fewer and fuller steps. */
    const uint64_t count = space_evict(db, target - MIN(target, db->max_log_bytes / 8));
    if (end_upkeep(store)) {
        store->counts.evicted += count;
        store->full_of_pins = !count;
    }
}

static void shrink(struct store *store)
{
    database_begin(&store->db);
    store->shrinking = space_release(&store->db);
    store->shrinking &= end_upkeep(store);
}

bool make_room(struct store *store, uint64_t incoming_bytes)
{
    const struct database *db = &store->db;
    if (is_resting(store) || is_too_large(store, incoming_bytes))
        return false;
    const uint64_t target = file_limit(store) - 2 * incoming_bytes;
    /* Pages that the next batch will fill again are not worth giving back. */
    const uint64_t slack = db->max_log_bytes / 4;
    if (db->file_bytes - db->free_bytes > target && !store->full_of_pins)
        evict(store, target);
    else if (store->shrinking || (db->free_bytes && db->file_bytes > target + slack))
        shrink(store);
    else
        return false;
    return true;
}

static void scan_keys(struct store *store)
{
    struct database *db = &store->db;
    database_begin(db);
    sqlite3_stmt *query = sql_query(db,
                                    "SELECT id, e.key, s.key FROM entries e LEFT JOIN summaries s "
                                    "USING (input) WHERE id > ? ORDER BY id",
                                    VALUES(sql_int(store->key_cursor)));
    bool more = true;
    while (!database_step_is_over(db) && (more = sql_next(db, query))) {
        if (sqlite3_column_int64(query, 0) <= store->key_cursor)
            database_found_damage(db, "its entries are out of order");
        store->key_cursor = sqlite3_column_int64(query, 0);
        key_filter_add(&store->keys, column_hash(query, 1));
        key_filter_add(&store->keys, column_hash(query, 2));
    }
    if (end_upkeep(store) && !more)
        store->keys_complete = true;
}

/* Once nothing has happened for a while, gives back unused pages, the log and memory. */
static void tidy(struct store *store)
{
    shrink(store);
    if (store->shrinking) {
        store->shrinking = false;
        store->tidy_at_ns = uv_hrtime();
    } else {
        store->tidy_at_ns = 0;
        database_trim(&store->db);
        heap_give_back();
    }
}

bool keep_house(struct store *store)
{
    if (!store->db.connection)
        store->tidy_at_ns = 0;
    if (is_resting(store))
        return false;
    if (!store->keys_complete && store->wants_keys)
        scan_keys(store);
    else if (store->tidy_at_ns && uv_hrtime() >= store->tidy_at_ns)
        tidy(store);
    else
        return false;
    return true;
}
