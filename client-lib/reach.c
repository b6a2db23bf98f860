#include "client-lib/reach.h"

#include "client-lib/launch.h"
#include "common/clock.h"
#include "common/location.h"
#include "common/platform/platform.h"

#include <errno.h>
#include <unistd.h>

/* For a daemon that holds the folder to finish starting or stopping, unless half the client's
 * timeout is longer. */
#define LOCK_PATIENCE_MS 3000U
#define RELAUNCH_EVERY_MS 100
#define REST_AFTER_FAILURE_MS 2000

enum attempt {
    ATTEMPT_CONNECTED,
    ATTEMPT_NOBODY,
    ATTEMPT_FAILED
};

static enum attempt try_connect(int socket, const struct location *location, int64_t until_ms,
                                struct error *error)
{
    const char *path = location->socket.sun_path;
    while (connect(socket, (const struct sockaddr *)&location->socket, sizeof location->socket)) {
        /* EAGAIN is a daemon with a full backlog. */
        const bool is_busy = errno == EAGAIN || errno == EINTR;
        if (!is_busy || monotonic_ms() >= until_ms) {
            error_set_errno(error, is_busy ? SHC_ERROR_TIMEOUT : SHC_ERROR_NO_DAEMON,
                            "no daemon answers at %s", path);
            return is_busy ? ATTEMPT_FAILED : ATTEMPT_NOBODY;
        }
        sleep_us(1000);
    }
    uid_t user;
    if (!platform_peer_user(socket, &user) || user != geteuid()) {
        error_set(error, SHC_ERROR_NO_DAEMON, "the daemon at %s belongs to another user", path);
        return ATTEMPT_FAILED;
    }
    return location_check_socket_folder(location, error) ? ATTEMPT_CONNECTED : ATTEMPT_FAILED;
}

static bool start_and_connect(const shc_client *client, int socket, const struct location *location,
                              int64_t until_ms, struct error *error)
{
    const uint32_t patience_ms = MAX(LOCK_PATIENCE_MS, client->timeout_ms / 2);
    int64_t locked_until_ms = 0;
    for (int64_t launch_at_ms = 0;; sleep_us(1000)) {
        if (monotonic_ms() >= launch_at_ms) {
            if (!launch_daemon(client, location, until_ms, error))
                return false;
            launch_at_ms = monotonic_ms() + RELAUNCH_EVERY_MS;
            if (!locked_until_ms)
                locked_until_ms = MIN(until_ms, monotonic_ms() + patience_ms);
        }
        /* Only a failure to connect of another kind replaces what the launch said. */
        struct error refusal;
        const enum attempt attempt = try_connect(socket, location, until_ms, &refusal);
        if (attempt == ATTEMPT_FAILED)
            *error = refusal;
        if (attempt != ATTEMPT_NOBODY || monotonic_ms() >= locked_until_ms)
            return attempt == ATTEMPT_CONNECTED;
    }
}

static bool is_resting(const shc_client *client, struct error *error)
{
    library_lock();
    const bool resting = monotonic_ms() < client->no_start_until_ms;
    if (resting)
        *error = client->start_failure;
    library_unlock();
    return resting;
}

bool reach_daemon(shc_client *client, int socket, bool may_start, struct error *error)
{
    const int64_t until_ms = monotonic_ms() + client->timeout_ms;
    struct location location;
    if (!location_guess(client->directory, client->socket, &location, error))
        return false;
    enum attempt attempt = ATTEMPT_NOBODY;
    if (location.socket.sun_path[0])
        attempt = try_connect(socket, &location, until_ms, error);
    if (attempt == ATTEMPT_NOBODY) {
        if (!location_prepare(client->directory, client->socket, may_start, &location, error))
            return false;
        attempt = try_connect(socket, &location, until_ms, error);
    }
    if (attempt != ATTEMPT_NOBODY)
        return attempt == ATTEMPT_CONNECTED;
    if (!may_start || is_resting(client, error))
        return false;
    if (start_and_connect(client, socket, &location, until_ms, error))
        return true;
    library_lock();
    client->no_start_until_ms = monotonic_ms() + REST_AFTER_FAILURE_MS;
    client->start_failure = *error;
    library_unlock();
    return false;
}
