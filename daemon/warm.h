/* Converting requests before anybody asks, most used first and at background priority. */
#ifndef DAEMON_WARM_H
#define DAEMON_WARM_H

#include "daemon/admin/admin.h"
#include "daemon/store/database.h"

/* So many requests are under way at once. */
#define WARM_BATCH_ENTRIES 64U

/* On the store's thread, before this daemon's first put: whether results of another build may be
 * stored. It takes no search to say no. */
bool warm_is_due(struct database *db, shc_hash identity);

/* Redoes the requests of other builds, and retires their results. `call` may be NULL. */
void warm_stale(struct daemon *daemon, struct admin_call *call);

struct warm_source {
    int file; /* or -1 */
    struct bytes *memory;
    /* Gets the results, in place of the pack's own applications. May be NULL. */
    const char *application;
    bool trusts_pins;
};

/* Borrows nothing from `source`. `call` may be NULL; the work goes on if it leaves. */
bool warm_from_pack(struct daemon *daemon, const struct warm_source *source,
                    struct admin_call *call, struct error *error);

#endif
