#ifndef CLIENT_LIB_LAUNCH_H
#define CLIENT_LIB_LAUNCH_H

#include "client-lib/client.h"
#include "common/location.h"

/* True if a daemon is then running: ours, or one that already had the folder. Either way `error`
 * is left saying why there would be none to connect to. */
bool launch_daemon(const shc_client *client, const struct location *location, int64_t until_ms,
                   struct error *error);

#endif
