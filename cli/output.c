#include "cli/output.h"

#include "cli/cli.h"
#include "common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static char temporary[PATH_MAX];
static volatile sig_atomic_t has_temporary;

static void remove_temporary(void)
{
    if (has_temporary)
        unlink(temporary);
    has_temporary = false;
}

/* Returns a number that no other running process has. */
static long guard_temporaries(void)
{
    static long process;
    if (!process) {
        on_fatal_signal(remove_temporary);
        atexit(remove_temporary);
        process = getpid();
    }
    return process;
}

static int open_temporary(const char *beside, mode_t mode)
{
    const char *slash = strrchr(beside, '/');
    const int folder_size = slash ? (int)(slash - beside) + 1 : 0;
    for (unsigned attempt = 0;; attempt++) {
        if ((size_t)snprintf(temporary, sizeof temporary, "%.*s.shadercache-%ld-%u", folder_size,
                             beside, guard_temporaries(), attempt) >= sizeof temporary) {
            errno = ENAMETOOLONG;
            return -1;
        }
        has_temporary = true;
        const int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        has_temporary = file >= 0;
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

static bool cannot_write(const char *path, struct error *error)
{
    return error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", path);
}

/* Such as /dev/stdout, which may lead to a file that the shell has opened for appending. */
static bool names_descriptor(const char *path)
{
    return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/");
}

static bool open_over(struct output *output, const char *path, const struct stat *existing,
                      struct error *error)
{
    *output = (struct output){path, -1, NULL};
    if (existing && (!S_ISREG(existing->st_mode) || names_descriptor(path))) {
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (!existing || access(path, W_OK) == 0) {
        /* A symbolic link stays one. */
        output->resolved = existing ? realpath(path, NULL) : strdup(path);
        if (output->resolved)
            output->descriptor =
                open_temporary(output->resolved, existing ? existing->st_mode & 0777 : 0666);
    }
    if (output->descriptor >= 0)
        return true;
    cannot_write(path, error);
    free(output->resolved);
    return false;
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    struct stat status;
    return open_over(output, path, stat(path, &status) == 0 ? &status : NULL, error);
}

bool output_finish(struct output *output, bool is_whole, struct error *error)
{
    const bool is_closed = close(output->descriptor) == 0;
    if (is_whole && (!is_closed || (output->resolved && rename(temporary, output->resolved) != 0)))
        is_whole = cannot_write(output->path, error);
    if (!is_whole)
        remove_temporary();
    has_temporary = false;
    free(output->resolved);
    return is_whole;
}

/* Renewing the time of a file that already holds these bytes costs a fraction of replacing it. */
static bool touch_if_equal(const char *path, const struct stat *existing, struct span bytes)
{
    if (!S_ISREG(existing->st_mode) || (uint64_t)existing->st_size != bytes.size ||
        names_descriptor(path))
        return false;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    uint8_t part[64 * KIB];
    size_t same = 0;
    for (ssize_t got; same < bytes.size; same += (size_t)got) {
        got = read(file, part, MIN(sizeof part, bytes.size - same));
        if (got <= 0 || memcmp(part, bytes.data + same, (size_t)got) != 0)
            break;
    }
    const bool is_touched = same == bytes.size && futimens(file, NULL) == 0;
    close(file);
    return is_touched;
}

bool file_replace(const char *path, const struct stat *existing, struct span bytes,
                  struct error *error)
{
    if (existing && touch_if_equal(path, existing, bytes))
        return true;
    struct output output;
    return open_over(&output, path, existing, error) &&
           output_finish(&output, write_all(output.descriptor, bytes) || cannot_write(path, error),
                         error);
}

static bool make_parents(const char *path)
{
    char *folder = checked(strdup(path));
    bool made = true;
    for (char *slash = folder; made && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = mkdir(folder, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(folder);
    return made;
}

static enum creation create_whole(const char *path, struct span bytes, struct error *error)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = open(path, flags, 0666);
    if (file < 0 && errno == ENOENT && make_parents(path))
        file = open(path, flags, 0666);
    if (file < 0 && errno == EEXIST)
        return CREATION_EXISTS;
    bool is_whole = (file >= 0 && write_all(file, bytes)) || cannot_write(path, error);
    if (file >= 0 && close(file) != 0 && is_whole)
        is_whole = cannot_write(path, error);
    if (file >= 0 && !is_whole)
        unlink(path);
    return is_whole ? CREATION_DONE : CREATION_FAILED;
}

enum creation file_create(const char *path, struct span bytes, struct error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const enum creation creation = create_whole(path, bytes, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return creation;
}
