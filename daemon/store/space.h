/* The space that the database takes, on the store's thread. */
#ifndef DAEMON_STORE_SPACE_H
#define DAEMON_STORE_SPACE_H

#include "daemon/store/rows.h"

#define DATABASE_FILE "store.db"

/* Updates `file_bytes` and `free_bytes`, and returns the bytes in use. */
uint64_t space_measure(struct database *db);

/* What `du` shows for the data folder, and for all in it but the database and its log. A store in
 * memory, whose folder is NULL, takes nothing. */
uint64_t space_of_folder(const char *directory);
uint64_t space_beside_database(const char *directory);

/* An estimate of what evicting the entry would free. What it shares with others counts in part. */
uint64_t space_share_of(struct database *db, const struct row *row);

/* Evicts the entries least worth keeping until `target_bytes` are in use or the step is over.
 * Returns their number, which is 0 above the target only when the rest are pinned. */
uint64_t space_evict(struct database *db, uint64_t target_bytes);

/* Takes one step in giving unused pages back to the file system; returns true if more remain. The
 * last step ends the transaction and empties the log. */
bool space_release(struct database *db);

#endif
