/* The store's thread. Each round serves the waiting lookups and then takes a short step of the
 * most pressing work: an urgent task, eviction, commits and other tasks by turns, housekeeping. */
#include "daemon/store/private.h"
#include "daemon/store/space.h"

#include <stdlib.h>

#define TIDY_DELAY_NS (2 * SECOND_NS)
#define PATIENCE_NS (200 * MILLISECOND_NS)
#define OPERATIONS_PER_TICK 10000
/* More than any bounded step takes. */
#define PATIENCE_TICKS 20U

void store_finish(struct store *store, struct store_task *task)
{
    uv_mutex_lock(&store->lock);
    STAILQ_INSERT_TAIL(&store->finished, task, link);
    uv_mutex_unlock(&store->lock);
    uv_async_send(&store->wake_loop);
}

struct removal {
    struct store_task task;
    const struct store_settings *settings;
    struct buffer keys;
};

static void on_removed(struct store_task *task)
{
    struct removal *removal = CONTAINER_OF(task, struct removal, task);
    const shc_hash *keys = (const shc_hash *)removal->keys.data;
    for (size_t i = 0; i < removal->keys.size / sizeof *keys; i++)
        removal->settings->on_evicted(removal->settings->daemon, keys[i]);
    buffer_free(&removal->keys);
    free(removal);
}

/* Without memory, the keys wait for the end of the next step. */
static void report_removals(struct store *store)
{
    store->db.removed.failed = false;
    struct removal *removal = store->db.removed.size ? malloc(sizeof *removal) : nullptr;
    if (!removal)
        return;
    *removal = (struct removal){{.done = on_removed}, &store->settings, store->db.removed};
    store->db.removed = (struct buffer){};
    store_finish(store, &removal->task);
}

bool store_end_step(struct store *store)
{
    struct database *db = &store->db;
    const bool wrote =
        db->connection && sqlite3_txn_state(db->connection, "main") == SQLITE_TXN_WRITE;
    const bool committed = database_end(db);
    report_removals(store);
    if (committed && (wrote || db->written)) {
        space_measure(db);
        database_bound_log(db);
    }
    store->tidy_at_ns = uv_hrtime() + TIDY_DELAY_NS;
    if (db->damaged)
        store_repair(store);
    database_forgive(db);
    return committed;
}

/* Behind a long statement, such as a check of the whole file, converting again is quicker than
 * waiting. The clock alone would take a short step on a stalled machine for one. */
static int on_tick(void *argument)
{
    struct store *store = argument;
    if (++store->step_ticks < PATIENCE_TICKS ||
        uv_hrtime() - store->db.step_started_ns < PATIENCE_NS)
        return 0;
    refuse_lookups(store);
    return store->closing;
}

static bool fail_for_repair(struct store_task *task)
{
    task->failed = task->met_repair = true;
    return error_set(&task->error, SHC_ERROR_STORAGE,
                     "the store was damaged and is being rebuilt; try again");
}

/* Returns true if the task has more to do. */
static bool step_task(struct store *store, struct store_task *task)
{
    struct database *db = &store->db;
    if (!db->connection)
        store_connect(store);
    if (task->generation && task->generation != store->generation)
        return fail_for_repair(task);
    task->generation = store->generation;
    const bool writes_in_place = task->frees_space && database_disk_is_short(db);
    if (writes_in_place)
        sql_script(db, "PRAGMA journal_mode = MEMORY");
    store->step_ticks = 0;
    if (db->connection)
        sqlite3_progress_handler(db->connection, OPERATIONS_PER_TICK, on_tick, store);
    database_begin(db);
    const bool more = task->step(task, db);
    if (db->connection)
        sqlite3_progress_handler(db->connection, 0, nullptr, nullptr);
    const uint32_t generation = store->generation;
    if (!store_end_step(store)) {
        task->failed = true;
        task->error = db->error;
        if (generation != store->generation)
            fail_for_repair(task);
    }
    if (writes_in_place && db->connection)
        sqlite3_exec(db->connection, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    store->full_of_pins = false;
    return more && !task->failed;
}

/* The caller holds the lock. */
static bool waits_for_writes(const struct store *store, const struct task_queue *queue)
{
    return !STAILQ_EMPTY(queue) && STAILQ_FIRST(queue)->after_write > store->writes_done;
}

static bool run_first_task(struct store *store, struct task_queue *queue)
{
    uv_mutex_lock(&store->lock);
    struct store_task *task = waits_for_writes(store, queue) ? nullptr : STAILQ_FIRST(queue);
    if (task)
        STAILQ_REMOVE_HEAD(queue, link);
    uv_mutex_unlock(&store->lock);
    if (!task)
        return false;
    if (step_task(store, task)) {
        uv_mutex_lock(&store->lock);
        STAILQ_INSERT_TAIL(queue, task, link);
        uv_mutex_unlock(&store->lock);
    } else {
        store_finish(store, task);
    }
    return true;
}

static bool commit_if_due(struct store *store)
{
    uv_mutex_lock(&store->lock);
    const bool due =
        !TAILQ_EMPTY(&store->writes) &&
        (store->queued_bytes >= BATCH_BYTES || uv_hrtime() >= store->commit_at_ns ||
         waits_for_writes(store, &store->urgent_tasks) || waits_for_writes(store, &store->tasks));
    uv_mutex_unlock(&store->lock);
    if (due)
        commit_writes(store);
    return due;
}

static bool work(struct store *store)
{
    serve_lookups(store);
    /* A store whose cap was lowered answers reports while it shrinks, and they do not stall it. */
    const bool hurried = run_first_task(store, &store->urgent_tasks);
    if (make_room(store, 0))
        return true;
    /* The task's turn comes in a later round, once there is room for what the commit added. */
    const bool committed = store->has_just_committed;
    store->has_just_committed = !committed && commit_if_due(store);
    if (store->has_just_committed)
        return true;
    if (store->salvage.source.connection) {
        salvage_step(store);
        return true;
    }
    return run_first_task(store, &store->tasks) || committed || hurried || keep_house(store);
}

static void wait_for_work(struct store *store)
{
    const uint64_t now = uv_hrtime();
    uint64_t until = store->tidy_at_ns ? store->tidy_at_ns : UINT64_MAX;
    if (store->retry_at_ns)
        until = store->retry_at_ns;
    uv_mutex_lock(&store->lock);
    if (!TAILQ_EMPTY(&store->writes))
        until = MIN(until, store->queued_bytes >= BATCH_BYTES ? now : store->commit_at_ns);
    if (!store->closing && STAILQ_EMPTY(&store->lookups) && STAILQ_EMPTY(&store->urgent_tasks) &&
        STAILQ_EMPTY(&store->tasks)) {
        if (until == UINT64_MAX)
            uv_cond_wait(&store->wake_thread, &store->lock);
        else if (until > now)
            uv_cond_timedwait(&store->wake_thread, &store->lock, until - now);
    }
    uv_mutex_unlock(&store->lock);
}

void store_thread(void *argument)
{
    struct store *store = argument;
    while (!store->closing)
        if (!work(store))
            wait_for_work(store);
    serve_lookups(store);
}
