/* getaddrinfo with a deadline. A search that misses it goes on in a thread of its own, which
 * nothing waits for, and the next call takes it up. */
#ifndef DAEMON_REMOTE_RESOLVER_H
#define DAEMON_REMOTE_RESOLVER_H

#include "common/error.h"

#include <netdb.h>

/* Zeroed means fresh. It serves one host and port. */
struct resolver {
    struct search *search;
};

/* The addresses last until resolver_forget. */
const struct addrinfo *resolver_find(struct resolver *resolver, const char *host, uint32_t port,
                                     uint32_t wait_ms, struct error *error);
void resolver_forget(struct resolver *resolver);

#endif
