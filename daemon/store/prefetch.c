/* Reads entries into the daemon's memory before they are asked for: those that an application used
 * before, or the neighbours of one that it has just read. A few batches take turns: the thread
 * fills some while the loop empties others, which also bounds the memory in flight. */
#include "daemon/store/contents.h"
#include "daemon/store/private.h"

#include <stdlib.h>

#define BATCH_ENTRIES 128U
#define PREFETCH_BATCH_BYTES (768 * KIB)
#define BATCH_COUNT 4U
/* Tiny entries would run shared memory out of slots long before they filled it. */
#define LEAST_CHARGE_BYTES KIB
/* Processes of one name that start within this time share a prefetch. */
#define SHARED_FOR_MS 30000U
/* Entries are neighbours within aligned runs of this many ids. Reading a run costs about as much as
 * the single reads that come before it, so a wrong guess at most doubles the work. */
#define NEIGHBOURS 256
#define READS_PER_GUESS 16U

struct batch {
    struct store_task task;
    struct prefetch *prefetch;
    struct entry entries[BATCH_ENTRIES];
    size_t count;
    size_t bytes;
    bool is_last;
};

struct prefetch {
    struct store *store;
    struct batch batches[BATCH_COUNT];
    unsigned running; /* the loop's own */
    /* The thread's own. */
    int64_t cursor; /* a use's id, or an entry's */
    int64_t last_neighbour;
    uint64_t bytes_left;
    int64_t last_input;
    shc_hash around;
    char application[]; /* empty for the neighbours of `around` */
};

/* Every start of a game waits for this, so one query reads it all. */
/* clang-format off */
#define SELECT_ROWS(cursor, tables, condition) \
    "SELECT " cursor ", e.size, e.cost_us, e.kind, e.input, e.identity, " \
    "e.key, e.checksum, " READ_COLUMNS("p") ", s.key, s.checksum, " READ_COLUMNS("c") \
    " FROM " tables " CROSS JOIN contents p ON p.id = e.payload" \
    " LEFT JOIN summaries s ON s.input = e.input LEFT JOIN contents c ON c.id = s.payload" \
    " WHERE " condition " AND " cursor " > ? ORDER BY " cursor
/* clang-format on */

enum {
    COLUMN_CURSOR,
    COLUMN_SIZE,
    COLUMN_COST,
    COLUMN_KIND,
    COLUMN_INPUT,
    COLUMN_IDENTITY,
    /* Each of these begins a key, a checksum and a content. */
    COLUMN_ENTRY,
    COLUMN_SUMMARY = COLUMN_ENTRY + 2 + READ_COLUMN_COUNT
};

static bool batch_is_full(const struct batch *batch)
{
    return batch->count + 2 > BATCH_ENTRIES || batch->bytes >= PREFETCH_BATCH_BYTES;
}

/* A damaged entry is left for a lookup to remove. */
static void add_entry(struct batch *batch, struct database *db, sqlite3_stmt *query, int first,
                      struct entry entry)
{
    shc_hash hash;
    entry.key = column_hash(query, first);
    entry.payload = content_from_query(db, query, first + 2, &hash);
    if (!entry_keep_if_bound(&entry, &hash, sqlite3_column_int64(query, first + 1)))
        return;
    const size_t size = entry.payload->size;
    batch->entries[batch->count++] = entry;
    batch->bytes += size;
    batch->prefetch->bytes_left -= MIN(MAX(size, LEAST_CHARGE_BYTES), batch->prefetch->bytes_left);
}

static void add_row(struct batch *batch, struct database *db, sqlite3_stmt *query)
{
    struct prefetch *prefetch = batch->prefetch;
    const enum entry_kind kind = (enum entry_kind)sqlite3_column_int(query, COLUMN_KIND);
    const int64_t input = sqlite3_column_int64(query, COLUMN_INPUT);
    const bool is_current =
        kind == ENTRY_BLOB
            ? !is_outdated(prefetch->store, column_hash(query, COLUMN_ENTRY))
            : hash_equal(column_hash(query, COLUMN_IDENTITY), prefetch->store->settings.identity);
    if (!is_current || (uint64_t)sqlite3_column_int64(query, COLUMN_SIZE) > prefetch->bytes_left)
        return;
    if (input != prefetch->last_input && sqlite3_column_type(query, COLUMN_SUMMARY) != SQLITE_NULL)
        add_entry(batch, db, query, COLUMN_SUMMARY, (struct entry){.kind = ENTRY_SUMMARY});
    prefetch->last_input = input;
    const uint32_t cost_us = (uint32_t)sqlite3_column_int64(query, COLUMN_COST);
    add_entry(batch, db, query, COLUMN_ENTRY,
              (struct entry){.kind = kind,
                             .cost_us = cost_us,
                             .summary_key = column_hash(query, COLUMN_SUMMARY)});
}

static sqlite3_stmt *select_rest(struct prefetch *prefetch, struct database *db)
{
    if (prefetch->application[0])
        return sql_query(db,
                         SELECT_ROWS("u.id", "uses u CROSS JOIN entries e ON e.id = u.entry",
                                     "u.application = ?"),
                         VALUES(sql_int(application_find(db, prefetch->application)),
                                sql_int(prefetch->cursor)));
    struct row row;
    if (!prefetch->last_neighbour && row_by_key(db, prefetch->around, &row)) {
        prefetch->last_neighbour = row.id | (NEIGHBOURS - 1);
        prefetch->cursor = prefetch->last_neighbour - NEIGHBOURS;
    }
    return sql_query(db, SELECT_ROWS("e.id", "entries e", "e.id <= ?"),
                     VALUES(sql_int(prefetch->last_neighbour), sql_int(prefetch->cursor)));
}

static bool fill_batch(struct store_task *task, struct database *db)
{
    struct batch *batch = CONTAINER_OF(task, struct batch, task);
    struct prefetch *prefetch = batch->prefetch;
    sqlite3_stmt *query = select_rest(prefetch, db);
    /* What is left of the budget in the end would take a long search to fill. */
    for (size_t rows = 1; prefetch->bytes_left >= PAGE_BYTES && sql_next(db, query); rows++) {
        const int64_t id = sqlite3_column_int64(query, COLUMN_CURSOR);
        if (id <= prefetch->cursor)
            return database_found_damage(db, "its rows are out of order");
        prefetch->cursor = id;
        add_row(batch, db, query);
        /* A waiting lookup does not end the batch, which probably holds what it wants. */
        if (batch_is_full(batch) || rows == BATCH_ENTRIES)
            return false;
    }
    batch->is_last = true;
    return false;
}

static void empty_batch(struct store_task *task)
{
    struct batch *batch = CONTAINER_OF(task, struct batch, task);
    struct prefetch *prefetch = batch->prefetch;
    const struct store_settings *settings = &prefetch->store->settings;
    for (size_t i = 0; i < batch->count; i++) {
        settings->on_prefetched(settings->daemon, &batch->entries[i]);
        entry_unref(&batch->entries[i]);
    }
    batch->count = batch->bytes = 0;
    if (!task->failed && !batch->is_last) {
        store_run(prefetch->store, task);
    } else if (--prefetch->running == 0) {
        prefetch->store->running_prefetches--;
        free(prefetch);
    }
}

static bool claim(struct store *store, const char *application)
{
    const shc_hash name = hash_bytes(application, strlen(application));
    const uint64_t now = uv_now(store->wake_loop.loop);
    struct recent_prefetch *oldest = store->prefetches;
    for (size_t i = 0; i < ARRAY_SIZE(store->prefetches); i++) {
        struct recent_prefetch *recent = &store->prefetches[i];
        if (hash_equal(recent->application, name) && now < recent->until_ms)
            return false;
        if (recent->until_ms < oldest->until_ms)
            oldest = recent;
    }
    *oldest = (struct recent_prefetch){name, now + SHARED_FOR_MS};
    return true;
}

static void start(struct store *store, const char *application, shc_hash around, uint64_t max_bytes)
{
    const size_t size = strlen(application) + 1;
    struct prefetch *prefetch = calloc(1, sizeof *prefetch + size);
    if (!prefetch)
        return;
    memcpy(prefetch->application, application, size);
    prefetch->around = around;
    prefetch->store = store;
    prefetch->bytes_left = max_bytes;
    store->running_prefetches++;
    for (; prefetch->running < BATCH_COUNT; prefetch->running++) {
        struct batch *batch = &prefetch->batches[prefetch->running];
        batch->prefetch = prefetch;
        /* Neighbours are old, and each read before them has queued a note of its use. */
        batch->task = (struct store_task){.step = fill_batch,
                                          .done = empty_batch,
                                          .urgent = true,
                                          .overtakes_writes = !application[0]};
        store_run(store, &batch->task);
    }
}

void store_prefetch(struct store *store, const char *application, uint64_t max_bytes)
{
    if (claim(store, application))
        start(store, application, (shc_hash){}, max_bytes);
}

void store_prefetch_around(struct store *store, shc_hash key, uint64_t max_bytes)
{
    if (++store->unforeseen_reads >= READS_PER_GUESS && !store->running_prefetches) {
        store->unforeseen_reads = 0;
        start(store, "", key, max_bytes);
    }
}
