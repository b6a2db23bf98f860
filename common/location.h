/* Where a daemon keeps its data and its socket. Client and daemon must agree on both. */
#ifndef COMMON_LOCATION_H
#define COMMON_LOCATION_H

#include "common/error.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

struct location {
    char directory[PATH_MAX]; /* absolute; empty when nothing names one */
    bool directory_is_usable;
    struct sockaddr_un socket;
};

/* Gives the usual places without touching the disk. Either argument overrides the environment.
 * The socket's path is left empty where only location_prepare can tell it. */
bool location_guess(const char *directory, const char *socket, struct location *location,
                    struct error *error);

/* Also settles the socket, creating private folders if `create` is set. Without a usable data
 * folder, or with too long a path, the socket goes under /tmp. Refuses another user's folders. */
bool location_prepare(const char *directory, const char *socket, bool create,
                      struct location *location, struct error *error);

/* Refuses a socket in a folder of another user than this one or root. */
bool location_check_socket_folder(const struct location *location, struct error *error);

/* The variable's value, or NULL if it is unset or empty. */
const char *environment_value(const char *name);

#endif
