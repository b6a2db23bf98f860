/* The daemon's hold on its data folder and its socket. */
#ifndef DAEMON_RESIDENCE_H
#define DAEMON_RESIDENCE_H

#include "common/location.h"

#include <sys/stat.h>

struct residence {
    struct location location;
    int directory_lock; /* -1 when the cache is in memory */
    int socket_lock;
    int listener;
    struct stat socket_file;
    bool is_activated; /* the socket is a service manager's, and outlives us */
    bool is_taken;     /* by another daemon, which is why residence_take failed */
};

bool residence_take(struct residence *residence, const char *directory, const char *socket,
                    struct error *error);
/* NULL when the cache is in memory. */
const char *residence_directory(const struct residence *residence);
/* False once the socket has been removed, as with its folder: no client can find us any more. */
bool residence_is_reachable(const struct residence *residence);
void residence_stop_listening(struct residence *residence);
void residence_unlock(struct residence *residence);

#endif
