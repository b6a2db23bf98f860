/* The loop's side of the store: it only queues work and delivers what has finished. */
#include "daemon/pack/layers.h"
#include "daemon/store/private.h"
#include "daemon/store/space.h"

#include <stdio.h>
#include <stdlib.h>

#define COMMIT_DELAY_NS (100 * MILLISECOND_NS)
#define BUSY_NS (500 * MILLISECOND_NS)
#define BEHIND_BYTES (16 * MIB)
#define MAX_QUEUED_USES 65536U
#define MEMORY_STORE_BYTES (32 * MIB)

static bool deliver(struct store *store)
{
    struct task_queue finished = STAILQ_HEAD_INITIALIZER(finished);
    uv_mutex_lock(&store->lock);
    STAILQ_CONCAT(&finished, &store->finished);
    uv_mutex_unlock(&store->lock);
    const bool any = !STAILQ_EMPTY(&finished);
    for (struct store_task *task; (task = STAILQ_FIRST(&finished));) {
        STAILQ_REMOVE_HEAD(&finished, link);
        task->done(task);
    }
    return any;
}

static bool has_turned_over(const struct store *store)
{
    return store->settings.on_turnover && store->turnover_bytes > store->settings.max_bytes / 8;
}

static void on_wake(uv_async_t *handle)
{
    struct store *store = CONTAINER_OF(handle, struct store, wake_loop);
    if (has_turned_over(store)) {
        store->turnover_bytes = 0;
        store->settings.on_turnover(store->settings.daemon);
    }
    deliver(store);
}

static void free_store(uv_handle_t *handle)
{
    struct store *store = CONTAINER_OF(handle, struct store, wake_loop);
    uv_cond_destroy(&store->wake_thread);
    uv_mutex_destroy(&store->lock);
    free(store);
}

static bool configure(struct store *store, const struct store_settings *settings,
                      struct error *error)
{
    store->settings = *settings;
    if (!settings->directory) {
        store->settings.max_bytes = MIN(settings->max_bytes, MEMORY_STORE_BYTES);
    } else if (strlen(settings->directory) + 32 > PATH_MAX) {
        return error_set(error, SHC_ERROR_LIMIT, "the data folder's name is too long");
    } else {
        snprintf(store->directory, PATH_MAX, "%s", settings->directory);
        snprintf(store->path, PATH_MAX, "%s/" DATABASE_FILE, settings->directory);
        store->settings.directory = store->directory;
    }
    store->db.max_log_bytes = MIN(MAX(store->settings.max_bytes / 8, 256 * KIB), 8 * MIB);
    store->db.max_bytes = store->settings.max_bytes;
    store->db.keys = &store->keys;
    STAILQ_INIT(&store->lookups);
    STAILQ_INIT(&store->urgent_tasks);
    STAILQ_INIT(&store->tasks);
    STAILQ_INIT(&store->finished);
    TAILQ_INIT(&store->writes);
    return true;
}

static bool start(struct store *store, struct error *error)
{
    store_connect(store);
    if (store->problem.status == SHC_ERROR_UNSUPPORTED)
        *error = store->problem;
    else if (uv_thread_create(&store->thread, store_thread, store))
        error_out_of_memory(error);
    else
        return true;
    database_close(&store->salvage.source);
    database_close(&store->db);
    return false;
}

struct store *store_open(uv_loop_t *loop, const struct store_settings *settings,
                         struct error *error)
{
    /* Counting its allocations would cost SQLite a lock for each. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct store *store = calloc(1, sizeof *store);
    if (!store || uv_mutex_init(&store->lock) || uv_cond_init(&store->wake_thread) ||
        uv_async_init(loop, &store->wake_loop, on_wake)) {
        free(store);
        error_out_of_memory(error);
        return nullptr;
    }
    store->last_request_ms = uv_now(loop);
    if (configure(store, settings, error) && start(store, error))
        return store;
    uv_close((uv_handle_t *)&store->wake_loop, free_store);
    return nullptr;
}

static void fail_queued(struct store *store, struct task_queue *queue)
{
    struct store_task *task;
    STAILQ_FOREACH (task, queue, link)
        task->failed = !error_set(&task->error, SHC_ERROR_NO_DAEMON, "the daemon is stopping");
    STAILQ_CONCAT(&store->finished, queue);
}

void store_close(struct store *store)
{
    uv_mutex_lock(&store->lock);
    store->closing = true;
    uv_cond_signal(&store->wake_thread);
    uv_mutex_unlock(&store->lock);
    uv_thread_join(&store->thread);
    /* Callbacks may queue more. */
    do {
        fail_queued(store, &store->lookups);
        fail_queued(store, &store->urgent_tasks);
        fail_queued(store, &store->tasks);
    } while (deliver(store));
    /* An empty write gives outdated blobs a last chance to be removed. */
    if (store->outdated_blobs.size)
        store_note_uses(store, "", &(shc_hash){}, 1);
    while (!TAILQ_EMPTY(&store->writes))
        commit_writes(store);
    deliver(store);
    database_close(&store->salvage.source);
    database_close(&store->db);
    buffer_free(&store->db.removed);
    buffer_free(&store->outdated_blobs);
    uv_close((uv_handle_t *)&store->wake_loop, free_store);
}

const struct store_settings *store_settings(const struct store *store)
{
    return &store->settings;
}

static void note_request(struct store *store)
{
    store->last_request_ms = uv_now(store->wake_loop.loop);
    store->db.busy_until_ns = store->last_request_ms * MILLISECOND_NS + BUSY_NS;
}

uint64_t store_quiet_ms(const struct store *store)
{
    return uv_now(store->wake_loop.loop) - store->last_request_ms;
}

bool store_may_hold(const struct store *store, shc_hash key)
{
    return !store->keys_complete || key_filter_may_hold(&store->keys, key) ||
           (store->settings.layers && layers_hold(store->settings.layers, key));
}

static void enqueue(struct store *store, struct task_queue *queue, struct store_task *task)
{
    task->failed = false;
    uv_mutex_lock(&store->lock);
    task->after_write = task->overtakes_writes ? 0 : store->writes_queued;
    STAILQ_INSERT_TAIL(queue, task, link);
    store->db.lookup_waiting = !STAILQ_EMPTY(&store->lookups);
    uv_mutex_unlock(&store->lock);
    uv_cond_signal(&store->wake_thread);
}

void store_run(struct store *store, struct store_task *task)
{
    enqueue(store, task->urgent ? &store->urgent_tasks : &store->tasks, task);
}

static void on_found(struct store_task *task)
{
    struct find *find = CONTAINER_OF(task, struct find, task);
    find->lookup->done(find->lookup, find->found.payload ? &find->found : nullptr);
    entry_unref(&find->found);
    free(find);
}

bool store_find(struct store *store, struct store_lookup *lookup)
{
    struct find *find = malloc(sizeof *find);
    if (!find)
        return false;
    *find = (struct find){.task.done = on_found, .lookup = lookup};
    note_request(store);
    enqueue(store, &store->lookups, &find->task);
    return true;
}

static struct write *write_new(const char *application)
{
    const size_t length = application ? strlen(application) : 0;
    struct write *write = calloc(1, sizeof *write + length + 1);
    if (!write)
        return nullptr;
    write->has_application = application;
    if (application)
        memcpy(write->application, application, length + 1);
    /* Even the smallest write takes time, and lengthens the search of the queue. */
    write->bytes = KIB;
    return write;
}

static void queue_write(struct store *store, struct write *write)
{
    uv_mutex_lock(&store->lock);
    const size_t before = atomic_fetch_add(&store->queued_bytes, write->bytes);
    const bool fills_batch = before < BATCH_BYTES && before + write->bytes >= BATCH_BYTES;
    if (!before)
        store->commit_at_ns = uv_hrtime() + COMMIT_DELAY_NS;
    TAILQ_INSERT_TAIL(&store->writes, write, link);
    store->writes_queued++;
    uv_mutex_unlock(&store->lock);
    if (!before || fills_batch)
        uv_cond_signal(&store->wake_thread);
}

void store_put(struct store *store, const struct entry *entry, const char *application)
{
    struct write *write = write_new(application);
    if (!write)
        return;
    write->entry = entry_ref(entry);
    write->bytes += entry->payload->size + bytes_span(entry->recipe.input).size +
                    bytes_span(entry->recipe.request).size + bytes_span(entry->summary).size;
    key_filter_add(&store->keys, entry->key);
    if (entry->summary)
        key_filter_add(&store->keys, entry_summary_key(entry));
    note_request(store);
    store->turnover_bytes += write->bytes;
    if (has_turned_over(store))
        uv_async_send(&store->wake_loop);
    queue_write(store, write);
}

bool store_is_behind(const struct store *store)
{
    return store->queued_bytes > BEHIND_BYTES;
}

void store_note_uses(struct store *store, const char *application, const shc_hash *keys,
                     size_t count)
{
    /* A flood of uses is dropped before it can hold up puts. A flood of puts drops none, as that is
     * when eviction most needs them. */
    for (size_t at = 0; at < count && store->queued_uses < MAX_QUEUED_USES; at += USES_PER_WRITE) {
        struct write *write = write_new(application);
        if (!write)
            return;
        write->use_count = MIN(count - at, USES_PER_WRITE);
        memcpy(write->used, keys + at, write->use_count * sizeof *keys);
        store->queued_uses += USES_PER_WRITE;
        queue_write(store, write);
    }
}
