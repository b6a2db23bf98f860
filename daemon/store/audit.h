/* Checks of the whole file, on the store's thread. They take as long as reading it. */
#ifndef DAEMON_STORE_AUDIT_H
#define DAEMON_STORE_AUDIT_H

#include "daemon/store/database.h"

/* False, with the first complaint, if the pages, indexes or running totals are not as they should
 * be. Entries' checksums are not its concern. */
bool audit_store(struct database *db, struct error *complaint);

#endif
