/* An admin command's way through the entries that it names: by "keys", or by a filter. */
#ifndef DAEMON_ADMIN_SELECTION_H
#define DAEMON_ADMIN_SELECTION_H

#include "daemon/admin/admin.h"
#include "daemon/store/scan.h"
#include "daemon/store/task.h"

/* The most keys that an answer lists. */
#define MAX_LISTED_KEYS 1000U

/* The first member of a command's own struct. */
struct selection {
    /* As the step of a store_task; it calls selection_step, and so `scan.visit`. */
    bool (*step)(struct selection *selection, struct database *db);
    /* On the loop, once `step` has returned false or `task.failed` is set. It must call
     * selection_run again, or selection_end. */
    void (*done)(struct selection *selection);
    struct admin_call *call;
    struct scan scan;
    struct store_task task;

    json_t *keys;        /* the call's, or NULL */
    struct buffer named; /* shc_hash: those of `keys` that have been completed */
    bool is_named;
    size_t visited;
    bool has_more;
    uint64_t reported_ns;
};

/* Makes a zeroed struct of `size` bytes, and reads the keys and the filter. After a failure the
 * call has been answered. */
struct selection *selection_new(struct admin_call *call, size_t size);
/* For commands that change entries: false, with the error in `task`, unless the call has keys, a
 * filter or "all". */
bool selection_is_explicit(struct selection *selection);
void selection_run(struct selection *selection);
/* Visits entries until the step is over, and returns true if there may be more. An unknown or
 * ambiguous key fails the task before the first visit. */
bool selection_step(struct selection *selection, struct database *db);
/* Makes selection_step start over. */
void selection_rewind(struct selection *selection);
/* Fails the task, and returns false. */
bool selection_refuse(struct selection *selection, const char *message);
/* Frees it, and gives the call the task's error or else the answer, which it takes over. */
void selection_end(struct selection *selection, json_t *answer, struct bytes *data);

/* Sorts a buffer of shc_hash, and drops the repeats. */
void hashes_sort_unique(struct buffer *hashes);

/* What `list` and `show` say of an entry; NULL without memory. */
json_t *row_to_json(struct database *db, const struct row *row, shc_hash current_identity);

#endif
