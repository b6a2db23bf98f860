/* The one search for a key that all its queries wait on: through the store and the remote, and
 * then by a worker. */
#ifndef DAEMON_FLIGHT_H
#define DAEMON_FLIGHT_H

#include "common/shadercache-types.h"

#include <sys/queue.h>

struct flight;
struct query;

enum flight_kind {
    FLIGHT_RESULT,
    FLIGHT_VERDICT /* under the summary's key */
};

struct flights {
    LIST_HEAD(, flight) buckets[2048];
};

/* Ends in query_finish or query_resume, perhaps before it returns. */
void flight_join(struct query *query, enum flight_kind kind, shc_hash key);
/* Work that has not begun is dropped once nobody waits for it. */
void flight_leave(struct query *query);

#endif
