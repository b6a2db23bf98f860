#ifndef CLIENT_LIB_CLIENT_H
#define CLIENT_LIB_CLIENT_H

#include "client-lib/shadercache.h"
#include "common/error.h"

#include <stdatomic.h>
#include <sys/queue.h>

struct link;
struct view;

struct shc_client {
    /* All that a hit reads. It is written under the library's lock. */
    _Atomic(struct view *) view;

    /* Fixed at creation. */
    char *application;
    char *directory;
    char *socket;
    char *daemon;
    uint32_t timeout_ms;
    uint32_t flags;

    /* Under the library's lock. */
    LIST_HEAD(, link) links;
    /* The connection that asked for shared memory. The daemon drains the hit log while it lasts. */
    struct link *view_link;
    /* After a failed start, requests fail at once for a while rather than each try again. */
    int64_t no_start_until_ms;
    struct error start_failure;
    LIST_ENTRY(shc_client) sibling;
};

/* One lock for the whole library. It is never held while waiting, nor taken by a hit, so fork can
 * take it too. */
void library_lock(void);
void library_unlock(void);
/* Must have succeeded before the lock is taken. */
bool library_watch_forks(void);

#endif
