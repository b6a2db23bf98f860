#include "daemon/residence.h"

#include "common/clock.h"
#include "common/platform/platform.h"
#include "daemon/activation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PREDECESSOR_PATIENCE_MS 30000

/* On NFS the server keeps this lock, so it shuts out other hosts too. */
static int take_lock(const char *start, const char *end)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s%s", start, end);
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    const int cause = errno;
    close(lock);
    errno = cause;
    return -1;
}

static bool refuse_taken(struct residence *residence, const char *path, struct error *error)
{
    residence->is_taken = true;
    return error_set(error, SHC_ERROR_NO_DAEMON, "%s is locked by another daemon", path);
}

/* The lock says that no daemon of ours has the path, but it may name something else of the user's.
 */
static bool remove_stale_socket(const struct sockaddr_un *address, struct error *error)
{
    struct stat status;
    if (stat(address->sun_path, &status) == 0) {
        const int probe = platform_socket();
        const bool is_stale = S_ISSOCK(status.st_mode) &&
                              connect(probe, (const struct sockaddr *)address, sizeof *address) &&
                              errno == ECONNREFUSED;
        close(probe);
        if (!is_stale)
            return error_set(error, SHC_ERROR_INVALID, "%s is in use for something else",
                             address->sun_path);
    }
    unlink(address->sun_path);
    return true;
}

static bool start_listening(struct residence *residence, struct error *error)
{
    const struct sockaddr_un *address = &residence->location.socket;
    residence->socket_lock = take_lock(address->sun_path, ".lock");
    if (residence->socket_lock < 0 && errno == EWOULDBLOCK)
        return refuse_taken(residence, address->sun_path, error);
    if (residence->socket_lock >= 0) {
        if (!remove_stale_socket(address, error))
            return false;
        residence->listener = platform_socket();
    }
    if (residence->listener < 0 ||
        bind(residence->listener, (const struct sockaddr *)address, sizeof *address) != 0 ||
        listen(residence->listener, SOMAXCONN) != 0 ||
        stat(address->sun_path, &residence->socket_file) != 0)
        return error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot listen at %s",
                               address->sun_path);
    return true;
}

/* The library reads no config file, so it finds a socket named there by a link at the usual place.
 */
static void leave_signpost(const struct residence *residence, const char *directory)
{
    struct location usual;
    struct error ignored;
    const char *actual = residence->location.socket.sun_path;
    if (!environment_value("SHADERCACHE_SOCKET") &&
        location_prepare(directory, nullptr, true, &usual, &ignored) &&
        remove_stale_socket(&usual.socket, &ignored) && symlink(actual, usual.socket.sun_path) != 0)
        perror("shadercached: cannot link the socket into the data folder");
}

/* A daemon whose socket the service manager has replaced leaves soon. Failing meanwhile would have
 * the manager start us again and again, and then give the socket up. */
static bool lock_directory(struct residence *residence, struct error *error)
{
    const char *directory = residence->location.directory;
    const int64_t until_ms = monotonic_ms() + PREDECESSOR_PATIENCE_MS;
    while ((residence->directory_lock = take_lock(directory, "/lock")) < 0 &&
           errno == EWOULDBLOCK) {
        if (!residence->is_activated || monotonic_ms() >= until_ms)
            return refuse_taken(residence, directory, error);
        sleep_us(20000);
    }
    return true;
}

bool residence_take(struct residence *residence, const char *directory, const char *socket,
                    struct error *error)
{
    *residence = (struct residence){.directory_lock = -1, .socket_lock = -1, .listener = -1};
    struct location *location = &residence->location;
    struct sockaddr_un handed;
    if (!activation_take(&residence->listener, &handed, error))
        return false;
    residence->is_activated = residence->listener >= 0;
    if (residence->is_activated)
        socket = handed.sun_path;
    if (!location_prepare(directory, socket, true, location, error) ||
        (location->directory_is_usable && !lock_directory(residence, error)))
        return false;
    if (residence->is_activated)
        return stat(socket, &residence->socket_file) == 0 ||
               error_set_errno(error, SHC_ERROR_NO_DAEMON, "%s", socket);
    if (!start_listening(residence, error))
        return false;
    if (socket)
        leave_signpost(residence, directory);
    return true;
}

const char *residence_directory(const struct residence *residence)
{
    return residence->directory_lock >= 0 ? residence->location.directory : nullptr;
}

bool residence_is_reachable(const struct residence *residence)
{
    struct stat now;
    if (stat(residence->location.socket.sun_path, &now) != 0)
        return errno != ENOENT;
    return now.st_dev == residence->socket_file.st_dev &&
           now.st_ino == residence->socket_file.st_ino;
}

void residence_stop_listening(struct residence *residence)
{
    if (residence->listener < 0)
        return;
    if (!residence->is_activated && residence_is_reachable(residence))
        unlink(residence->location.socket.sun_path);
    close(residence->listener);
    residence->listener = -1;
}

void residence_unlock(struct residence *residence)
{
    close(residence->socket_lock);
    close(residence->directory_lock);
}
