#ifndef CLIENT_LIB_REACH_H
#define CLIENT_LIB_REACH_H

#include "client-lib/client.h"

/* Connects the socket to this user's daemon, starting one if need be. */
bool reach_daemon(shc_client *client, int socket, bool may_start, struct error *error);

#endif
