/* Work on the store's thread, in steps short enough that lookups hardly wait.
 *
 * Embed a zeroed store_task in a struct of your own, set `step` and `done`, and call store_run on
 * the loop. To report progress, or to do something slow elsewhere, end the task and run it again
 * from `done`. A step works with database.h (SQL), rows.h (entries), scan.h (filters) and space.h.
 */
#ifndef DAEMON_STORE_TASK_H
#define DAEMON_STORE_TASK_H

#include "daemon/store/database.h"
#include "daemon/store/store.h"

#include <sys/queue.h>

struct store_task {
    /* Runs on the store's thread, in a transaction of its own, and returns true to be called
     * again. It should return once database_step_is_over. Between steps, entries come and go and
     * the store is brought within its cap. If the database fails, the step is rolled back and the
     * task ends. A step that calls database_end itself can then do what no transaction allows. */
    bool (*step)(struct store_task *task, struct database *db);
    /* Runs on the loop, exactly once for each store_run, at the latest within store_close. */
    void (*done)(struct store_task *task);
    /* Goes before other work, and does not wait for a repair to end. */
    bool urgent;
    /* It need not see the puts that were queued before it. */
    bool overtakes_writes;
    /* Must work on a full disk, and so goes without the log there. */
    bool frees_space;

    /* Also set when the store closes, or was rebuilt since the task's first step (which changes
     * all ids). A step may set them too, which ends the task without a rollback. */
    bool failed;
    bool met_repair; /* the failure is a rebuild, after which a zeroed task can start over */
    struct error error;

    /* The store's own. */
    STAILQ_ENTRY(store_task) link;
    uint64_t after_write;
    uint32_t generation;
};

/* The task sees every earlier put and use. */
void store_run(struct store *store, struct store_task *task);

/* How long ago the last put or lookup was, for work that waits until the store is idle. */
uint64_t store_quiet_ms(const struct store *store);
const struct store_settings *store_settings(const struct store *store);

#endif
