/* Compaction: stored contents are compressed again, with dictionaries trained on the store. */
#ifndef DAEMON_STORE_COMPACT_H
#define DAEMON_STORE_COMPACT_H

#include "daemon/chore.h"

/* Answers the call. Without one, it does only what is worth doing unasked, while the store is
 * idle. */
void compact_start(struct daemon *daemon, struct admin_call *call);

#endif
