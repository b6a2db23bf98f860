/* Socket activation: a service manager listens, and starts the daemon for the first client. */
#ifndef DAEMON_ACTIVATION_H
#define DAEMON_ACTIVATION_H

#include "common/error.h"

#include <sys/un.h>

/* Gives the listening socket that this process was handed and its address, or -1 for none. */
bool activation_take(int *listener, struct sockaddr_un *address, struct error *error);

#endif
