/* What the daemon starts of its own accord: recovery, warming, and compaction when idle. */
#ifndef DAEMON_BACKGROUND_H
#define DAEMON_BACKGROUND_H

#include "daemon/store/task.h"

struct background {
    struct store_task opening;
    bool warming_is_due;
    uint64_t compacted_ms; /* when idle compaction was last started, in the loop's time */
};

/* Right after the store has been opened. */
void background_start(struct daemon *daemon);
/* About once a second. */
void background_tick(struct daemon *daemon);

#endif
