/* Recent failures, so that a module that crashes or hangs the converter is not tried in a loop.
 * They are kept in memory only, and not for long, so that nothing is marked bad for good. */
#ifndef DAEMON_FAILURES_H
#define DAEMON_FAILURES_H

#include "daemon/outcome.h"

#define MAX_FAILURES 256

struct failure;

struct failures {
    /* Those that cost a worker have a ring of their own, so that refusals cannot push them out. */
    struct failure_ring {
        struct failure *places[MAX_FAILURES];
        size_t next;
    } rings[2];
};

void failures_remember(struct failures *failures, shc_hash key, const struct outcome *outcome,
                       uint64_t now_ms);
/* The outcome is valid until the next failure is remembered. */
bool failures_recall(const struct failures *failures, shc_hash key, uint64_t now_ms,
                     struct outcome *outcome);
void failures_free(struct failures *failures);

#endif
