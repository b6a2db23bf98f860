/* Reads what an application used before into the daemon's memory. A few batches take turns: the
 * thread fills some while the loop empties others, which also bounds the memory in flight. */
#include "daemon/store/private.h"
#include "daemon/store/scan.h"

#include <stdlib.h>

#define BATCH_ENTRIES 64U
#define PREFETCH_BATCH_BYTES (256 * KIB)
#define BATCH_COUNT 4U
/* Tiny entries would run shared memory out of slots long before they filled it. */
#define LEAST_CHARGE_BYTES KIB
/* Processes of one name that start within this time share a prefetch. */
#define SHARED_FOR_MS 30000U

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
    struct scan scan;
    struct batch *filling;
    uint64_t bytes_left;
    int64_t last_input;
    char application[];
};

static void keep_entry(struct prefetch *prefetch)
{
    struct batch *batch = prefetch->filling;
    const size_t size = batch->entries[batch->count++].payload->size;
    batch->bytes += size;
    prefetch->bytes_left -= MIN(MAX(size, LEAST_CHARGE_BYTES), prefetch->bytes_left);
}

static bool batch_is_full(const struct batch *batch)
{
    return batch->count + 2 > BATCH_ENTRIES || batch->bytes >= PREFETCH_BATCH_BYTES;
}

/* Damaged entries are left for a lookup to remove. */
static bool read_entry(struct scan *scan, struct database *db, const struct row *row)
{
    struct prefetch *prefetch = CONTAINER_OF(scan, struct prefetch, scan);
    struct batch *batch = prefetch->filling;
    if ((uint64_t)row->size > prefetch->bytes_left || is_outdated(prefetch->store, row->key))
        return true;
    if (row->input != prefetch->last_input &&
        summary_read(db, row->input, &batch->entries[batch->count]))
        keep_entry(prefetch);
    prefetch->last_input = row->input;
    if (row_read_payload(db, row, &batch->entries[batch->count]))
        keep_entry(prefetch);
    /* What is left of the budget would take a long search to fill. */
    scan->finished = prefetch->bytes_left < PAGE_BYTES;
    return !scan->finished && !batch_is_full(batch);
}

static bool fill_batch(struct store_task *task, struct database *db)
{
    struct batch *batch = CONTAINER_OF(task, struct batch, task);
    batch->prefetch->filling = batch;
    scan_step(&batch->prefetch->scan, db);
    batch->is_last = batch->prefetch->scan.finished;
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
    if (!task->failed && !batch->is_last)
        store_run(prefetch->store, task);
    else if (--prefetch->running == 0)
        free(prefetch);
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

void store_prefetch(struct store *store, const char *application, uint64_t max_bytes)
{
    const size_t size = strlen(application) + 1;
    struct prefetch *prefetch =
        claim(store, application) ? calloc(1, sizeof *prefetch + size) : NULL;
    if (!prefetch)
        return;
    memcpy(prefetch->application, application, size);
    prefetch->store = store;
    prefetch->bytes_left = max_bytes;
    prefetch->scan = (struct scan){
        .filter = {.application = prefetch->application, .identity = &store->settings.identity},
        .visit = read_entry};
    for (; prefetch->running < BATCH_COUNT; prefetch->running++) {
        struct batch *batch = &prefetch->batches[prefetch->running];
        batch->prefetch = prefetch;
        batch->task = (struct store_task){.step = fill_batch, .done = empty_batch, .urgent = true};
        store_run(store, &batch->task);
    }
}
