#include "daemon/remote/resolver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct search {
    atomic_uint references;
    uv_mutex_t lock;
    uv_cond_t ended;
    bool has_ended;
    int failure;
    struct addrinfo *addresses;
    char port[12];
    char host[];
};

static void search_unref(struct search *search)
{
    if (!search || atomic_fetch_sub(&search->references, 1) != 1)
        return;
    if (search->addresses)
        freeaddrinfo(search->addresses);
    uv_cond_destroy(&search->ended);
    uv_mutex_destroy(&search->lock);
    free(search);
}

static void *run_search(void *argument)
{
    struct search *search = argument;
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    search->failure = getaddrinfo(search->host, search->port, &hints, &search->addresses);
    uv_mutex_lock(&search->lock);
    search->has_ended = true;
    uv_cond_signal(&search->ended);
    uv_mutex_unlock(&search->lock);
    search_unref(search);
    return nullptr;
}

static struct search *start_search(const char *host, uint32_t port)
{
    const size_t size = strlen(host) + 1;
    struct search *search = calloc(1, sizeof *search + size);
    pthread_t thread;
    if (!search)
        return nullptr;
    atomic_init(&search->references, 2);
    memcpy(search->host, host, size);
    snprintf(search->port, sizeof search->port, "%u", port);
    if (uv_mutex_init(&search->lock) || uv_cond_init(&search->ended) ||
        pthread_create(&thread, nullptr, run_search, search)) {
        free(search);
        return nullptr;
    }
    pthread_detach(thread);
    return search;
}

const struct addrinfo *resolver_find(struct resolver *resolver, const char *host, uint32_t port,
                                     uint32_t wait_ms, struct error *error)
{
    if (!resolver->search && !(resolver->search = start_search(host, port))) {
        error_out_of_memory(error);
        return nullptr;
    }
    struct search *search = resolver->search;
    uv_mutex_lock(&search->lock);
    while (!search->has_ended &&
           uv_cond_timedwait(&search->ended, &search->lock, wait_ms * UINT64_C(1000000)) == 0) {
    }
    const bool has_ended = search->has_ended;
    uv_mutex_unlock(&search->lock);
    if (has_ended && !search->failure)
        return search->addresses;
    error_set(error, SHC_ERROR_TIMEOUT, "cannot find the host: %s",
              has_ended ? gai_strerror(search->failure) : "the name service is slow");
    if (has_ended)
        resolver_forget(resolver);
    return nullptr;
}

void resolver_forget(struct resolver *resolver)
{
    search_unref(resolver->search);
    resolver->search = nullptr;
}
