#include "client-lib/client.h"

#include "client-lib/link.h"
#include "client-lib/reclaim.h"
#include "common/location.h"
#include "common/platform/platform.h"

#include <pthread.h>
#include <stdlib.h>

#define DEFAULT_TIMEOUT_MS 5000U

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shc_client) clients;
static bool watching_forks;

void library_lock(void)
{
    pthread_mutex_lock(&lock);
}

void library_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The child must not read its parent's replies, nor keep its parent's claims alive. */
static void after_fork_in_child(void)
{
    shc_client *client;
    LIST_FOREACH (client, &clients, sibling)
        links_disown(client);
    reclaim_forget_readers();
    library_unlock();
}

static void watch_forks(void)
{
    watching_forks = pthread_atfork(library_lock, library_unlock, after_fork_in_child) == 0;
}

bool library_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return watching_forks;
}

static bool copy_setting(char **copy, const char *given, const char *otherwise)
{
    const char *text = given && *given ? given : otherwise;
    *copy = text ? strdup(text) : nullptr;
    return *copy || !text;
}

shc_status shc_client_create(const shc_client_settings *settings, shc_client **created)
{
    static const shc_client_settings defaults;
    if (!created)
        return SHC_ERROR_INVALID;
    *created = nullptr;
    if (!settings)
        settings = &defaults;
    if (memcmp(settings->reserved, defaults.reserved, sizeof defaults.reserved) != 0)
        return SHC_ERROR_UNSUPPORTED;
    shc_client *client = library_watch_forks() ? calloc(1, sizeof *client) : nullptr;
    if (!client)
        return SHC_ERROR_NO_MEMORY;

    const char *no_start = environment_value("SHADERCACHE_NO_START");
    const char *name = environment_value("SHADERCACHE_APPLICATION");
    client->flags = settings->flags;
    if (no_start && strcmp(no_start, "0") != 0)
        client->flags |= SHC_CLIENT_NO_START;
    client->timeout_ms =
        settings->timeout_ms ? MIN(settings->timeout_ms, INT32_MAX) : DEFAULT_TIMEOUT_MS;
    library_lock();
    LIST_INSERT_HEAD(&clients, client, sibling);
    library_unlock();
    if (!copy_setting(&client->application, settings->application,
                      name ? name : platform_program_name()) ||
        !copy_setting(&client->directory, settings->directory, nullptr) ||
        !copy_setting(&client->socket, settings->socket, nullptr) ||
        !copy_setting(&client->daemon, settings->daemon, environment_value("SHADERCACHE_DAEMON"))) {
        shc_client_destroy(&client);
        return SHC_ERROR_NO_MEMORY;
    }
    *created = client;
    return SHC_OK;
}

void shc_client_destroy(shc_client **destroyed)
{
    shc_client *client = destroyed ? *destroyed : nullptr;
    if (!client)
        return;
    *destroyed = nullptr;
    library_lock();
    LIST_REMOVE(client, sibling);
    links_free(client);
    reclaim_sweep();
    library_unlock();
    free(client->application);
    free(client->directory);
    free(client->socket);
    free(client->daemon);
    free(client);
}

const char *shc_version(void)
{
    return PACKAGE_VERSION;
}

const char *shc_status_name(shc_status status)
{
    static const char *const names[] = {
        [SHC_OK] = "done",
        [SHC_MISS] = "not found",
        [SHC_ERROR_INVALID] = "invalid request",
        [SHC_ERROR_CONVERSION] = "conversion failed",
        [SHC_ERROR_LIMIT] = "limit reached",
        [SHC_ERROR_NO_DAEMON] = "no daemon",
        [SHC_ERROR_TIMEOUT] = "timed out",
        [SHC_ERROR_NO_MEMORY] = "out of memory",
        [SHC_ERROR_UNSUPPORTED] = "not supported",
        [SHC_ERROR_STORAGE] = "storage error",
    };
    return (size_t)status < ARRAY_SIZE(names) ? names[status] : "unknown status";
}
