#include "common/location.h"

#include "common/hash.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_IN_DIRECTORY "%s/run/socket"

const char *environment_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

/* Leaves the path empty rather than cut short. */
PRINTF_LIKE(3, 4) static bool format_path(char *path, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path, size, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= size)
        path[0] = '\0';
    return path[0] != '\0';
}

static bool make_absolute(char *path, size_t size, const char *start, const char *tail)
{
    char current[PATH_MAX];
    if (start[0] == '/')
        return format_path(path, size, "%s%s", start, tail);
    return getcwd(current, sizeof current) &&
           format_path(path, size, "%s/%s%s", current, start, tail);
}

static bool name_directory(const char *given, struct location *location, struct error *error)
{
    const char *tail = "";
    if (!given)
        given = environment_value("SHADERCACHE_DIR");
    if (!given) {
        const char *cache = environment_value("XDG_CACHE_HOME");
        const bool has_cache = cache && cache[0] == '/';
        given = has_cache ? cache : environment_value("HOME");
        tail = has_cache ? "/shadercache" : "/.cache/shadercache";
    }
    location->directory[0] = '\0';
    return !given || make_absolute(location->directory, sizeof location->directory, given, tail) ||
           error_set(error, SHC_ERROR_INVALID, "the data folder's path is too long: %s", given);
}

static const char *chosen_socket(const char *given)
{
    return given ? given : environment_value("SHADERCACHE_SOCKET");
}

bool location_guess(const char *directory, const char *socket, struct location *location,
                    struct error *error)
{
    location->directory_is_usable = false;
    location->socket = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *path = location->socket.sun_path;
    const size_t size = sizeof location->socket.sun_path;
    if (!name_directory(directory, location, error))
        return false;
    socket = chosen_socket(socket);
    if (socket)
        return make_absolute(path, size, socket, "") ||
               error_set(error, SHC_ERROR_INVALID,
                         "a socket's absolute path is limited to %zu bytes: %s", size - 1, socket);
    if (location->directory[0])
        format_path(path, size, SOCKET_IN_DIRECTORY, location->directory);
    return true;
}

static void make_folders(char *path)
{
    if (mkdir(path, S_IRWXU) == 0 || errno != ENOENT)
        return;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

static bool refuse_owner(const char *path, const struct stat *status, struct error *error)
{
    return error_set(error, SHC_ERROR_NO_DAEMON, "%s belongs to another user (uid %lu)", path,
                     (unsigned long)status->st_uid);
}

bool location_check_socket_folder(const struct location *location, struct error *error)
{
    struct sockaddr_un copy = location->socket;
    const char *folder = dirname(copy.sun_path);
    struct stat status;
    return stat(folder, &status) != 0 || status.st_uid == geteuid() || status.st_uid == 0 ||
           refuse_owner(folder, &status, error);
}

static bool prepare_directory(struct location *location, bool create, struct error *error)
{
    struct stat status;
    if (!location->directory[0])
        return true;
    if (create)
        make_folders(location->directory);
    if (stat(location->directory, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    location->directory_is_usable = access(location->directory, R_OK | W_OK | X_OK) == 0;
    return status.st_uid == geteuid() || refuse_owner(location->directory, &status, error);
}

static bool use_temporary_socket(struct location *location, bool create, struct error *error)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/tmp/shadercache-%lu", (unsigned long)geteuid());
    if (create)
        mkdir(folder, S_IRWXU);
    struct stat status;
    if (lstat(folder, &status) == 0 && status.st_uid != geteuid())
        return refuse_owner(folder, &status, error);
    const shc_hash name = hash_bytes(location->directory, strlen(location->directory));
    format_path(location->socket.sun_path, sizeof location->socket.sun_path, "%s/%s/socket", folder,
                hash_format(name).digits);
    return true;
}

bool location_prepare(const char *directory, const char *socket, bool create,
                      struct location *location, struct error *error)
{
    if (!location_guess(directory, socket, location, error) ||
        !prepare_directory(location, create, error))
        return false;
    /* Every name of a folder must lead to one socket, and only its real name is the same for all.
     */
    char real[PATH_MAX];
    if (location->directory_is_usable && realpath(location->directory, real))
        memcpy(location->directory, real, strlen(real) + 1);
    if (!chosen_socket(socket) &&
        !(location->directory_is_usable &&
          format_path(location->socket.sun_path, sizeof location->socket.sun_path,
                      SOCKET_IN_DIRECTORY, location->directory)) &&
        !use_temporary_socket(location, create, error))
        return false;
    if (create) {
        struct sockaddr_un copy = location->socket;
        make_folders(dirname(copy.sun_path));
    }
    return location_check_socket_folder(location, error);
}
