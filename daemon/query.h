/* One request on its way to a result: its input's summary, its key, the validator's verdict if it
 * asks for one, shared memory, and at last a flight. */
#ifndef DAEMON_QUERY_H
#define DAEMON_QUERY_H

#include "daemon/outcome.h"
#include "daemon/store/store.h"

#include <sys/queue.h>

struct flight;
struct share;

struct query {
    /* Set by the caller, who keeps the query and its references until `done`. The request need not
     * be normalized, and the input may be NULL or else must have its hash. */
    struct daemon *daemon;
    struct recipe recipe;
    struct share *share;
    const char *application; /* NULL attributes the result to nobody */
    shc_priority priority;
    bool is_lookup; /* never converts */
    /* Nobody has asked for it, so it pushes nothing out of shared memory. */
    bool is_speculative;
    /* Called exactly once, perhaps before query_start returns. */
    void (*done)(struct query *query, const struct outcome *outcome);

    /* Zero at the start. */
    struct bytes *summary;
    struct bytes *normalized;
    shc_target target;
    shc_stage stage;
    bool has_sought_summary;
    bool is_cancelled;
    struct store_lookup lookup;
    struct flight *flight;
    LIST_ENTRY(query) fellow;
};

void query_start(struct query *query);
/* Hastens `done`, which may come now or later. */
void query_cancel(struct query *query);

/* Whether what the query finds belongs in shared memory. */
bool query_may_publish(const struct query *query);

/* For flights: ends the query, or goes on with it once its module has been validated. */
void query_finish(struct query *query, const struct outcome *outcome);
void query_resume(struct query *query, struct bytes *validated_summary);

#endif
