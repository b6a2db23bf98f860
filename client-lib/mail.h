#ifndef CLIENT_LIB_MAIL_H
#define CLIENT_LIB_MAIL_H

#include "client-lib/shadercache.h"

/* As shc_queue_prefetch, but at the cost of a copy: the daemon finds the request in shared memory
 * at its next tick, or when the program ends. False if nothing is mapped or there is no room. */
bool mail_prefetch(shc_client *client, const shc_request *request);

#endif
