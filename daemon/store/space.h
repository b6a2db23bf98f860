/* The space that the database takes, on the store's thread. */
#ifndef DAEMON_STORE_SPACE_H
#define DAEMON_STORE_SPACE_H

#include "daemon/store/database.h"

/* Updates `file_bytes` and `free_bytes`, and returns the bytes in use. */
uint64_t space_measure(struct database *db);

/* Evicts the entries least worth keeping until `target_bytes` are in use or the step is over.
 * Returns their number, which is 0 above the target only when the rest are pinned. */
uint64_t space_evict(struct database *db, uint64_t target_bytes);

/* Takes one step in giving unused pages back to the file system; returns true if more remain. The
 * last step ends the transaction and empties the log. */
bool space_release(struct database *db);

#endif
