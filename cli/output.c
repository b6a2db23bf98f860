#include "cli/output.h"

#include "cli/cli.h"
#include "cli/files.h"
#include "cli/signals.h"
#include "common/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define CREATE_FLAGS (O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC)

static const struct output *volatile guarded;

static void remove_guarded(void)
{
    if (guarded && guarded->resolved)
        unlink(guarded->temporary);
}

static int open_temporary(const char *beside, mode_t mode, char name[PATH_MAX])
{
    static atomic_uint serial;
    for (;;) {
        if (snprintf(name, PATH_MAX, "%.*s.shadercache-%ld-%u", (int)name_offset(beside), beside,
                     (long)getpid(), serial++) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int file = open(name, CREATE_FLAGS, mode);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

static bool cannot_write(const char *path, struct error *error)
{
    return error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", path);
}

/* /dev/stderr may lead to a file that the shell has opened for appending. */
static bool is_stream(const char *path, const struct stat *existing)
{
    return existing && (!S_ISREG(existing->st_mode) || starts_with(path, "/dev/std") ||
                        starts_with(path, "/dev/fd/"));
}

static bool open_over(struct output *output, const char *path, const struct stat *existing,
                      struct error *error)
{
    *output = (struct output){.path = path, .descriptor = -1};
    if (is_stream(path, existing)) {
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (!existing || access(path, W_OK) == 0) {
        /* A symbolic link stays one. */
        char *resolved = existing ? realpath(path, nullptr) : strdup(path);
        const mode_t mode = existing ? existing->st_mode & 0777 : 0666;
        output->descriptor = resolved ? open_temporary(resolved, mode, output->temporary) : -1;
        output->resolved = resolved;
        /* The umask must not take from a mode that the user has chosen. */
        if (existing && output->descriptor >= 0)
            fchmod(output->descriptor, mode);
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
    const struct stat *existing = stat(path, &status) == 0 ? &status : nullptr;
    if (is_stream(path, existing))
        return open_over(output, path, existing, error);
    on_fatal_signal(remove_guarded);
    atexit(remove_guarded);
    signals_hold();
    guarded = open_over(output, path, existing, error) ? output : nullptr;
    signals_release();
    return guarded != nullptr;
}

bool output_finish(struct output *output, bool is_whole, struct error *error)
{
    const bool is_closed = close(output->descriptor) == 0;
    if (is_whole &&
        (!is_closed || (output->resolved && rename(output->temporary, output->resolved) != 0)))
        is_whole = cannot_write(output->path, error);
    if (!is_whole && output->resolved)
        unlink(output->temporary);
    if (guarded == output)
        guarded = nullptr;
    free(output->resolved);
    return is_whole;
}

bool file_touch_if_equal(const char *path, const struct stat *existing, struct span bytes)
{
    if (is_stream(path, existing) || (uint64_t)existing->st_size != bytes.size)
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
    const bool is_touched = same == bytes.size && futimens(file, nullptr) == 0;
    close(file);
    return is_touched;
}

bool file_replace(const char *path, const struct stat *existing, struct span bytes,
                  struct error *error)
{
    /* A pipe may never take it all. */
    const bool holds_signals = !is_stream(path, existing);
    if (holds_signals)
        signals_hold();
    struct output output;
    const bool is_whole =
        open_over(&output, path, existing, error) &&
        output_finish(&output, write_all(output.descriptor, bytes) || cannot_write(path, error),
                      error);
    if (holds_signals)
        signals_release();
    return is_whole;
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
    int file = open(path, CREATE_FLAGS, 0666);
    if (file < 0 && errno == ENOENT && make_parents(path))
        file = open(path, CREATE_FLAGS, 0666);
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
    signals_hold();
    const enum creation creation = create_whole(path, bytes, error);
    signals_release();
    return creation;
}
