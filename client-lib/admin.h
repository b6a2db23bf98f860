/* Calls for the project's own programs, which link the library statically. */
#ifndef CLIENT_LIB_ADMIN_H
#define CLIENT_LIB_ADMIN_H

#include "client-lib/shadercache.h"
#include "common/buffer.h"
#include "common/error.h"

struct admin_request {
    const char *json; /* an object whose "command" the daemon knows */
    struct span data;
    const int *file; /* a descriptor to send along, or NULL */
    /* May be NULL. */
    void (*on_progress)(struct admin_request *request, uint64_t done, uint64_t total);
};

struct admin_answer {
    const char *json;
    struct span data;
    void *storage; /* for the caller to free */
};

bool client_admin(shc_client *client, struct admin_request *request, struct admin_answer *answer,
                  struct error *error);

/* Returns once everything is on disk and the daemon is gone. It starts none. */
bool client_stop_daemon(shc_client *client, bool *was_running, struct error *error);

#endif
