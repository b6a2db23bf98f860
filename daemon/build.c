#include "daemon/build.h"

#include "common/hash.h"
#include "common/request/normalize.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#define WORKER_NAME "shadercache-worker"

/* Read rather than mapped, as a file being replaced may shrink. */
static bool hash_file(const char *path, struct stat *status, shc_hash *hash)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct {
        shc_hash so_far;
        uint8_t bytes[64 * KIB];
    } block;
    block.so_far = (shc_hash){0};
    ssize_t got = fstat(file, status);
    while (got >= 0 && (got = read(file, block.bytes, sizeof block.bytes)) > 0)
        block.so_far = hash_bytes(&block, sizeof block.so_far + (size_t)got);
    close(file);
    *hash = block.so_far;
    return got == 0;
}

static bool try_worker(struct program_file *worker, const char *folder, const char *relative)
{
    const int length = snprintf(worker->path, PATH_MAX, "%s%s/" WORKER_NAME, folder, relative);
    return length < PATH_MAX && hash_file(worker->path, &worker->status, &worker->hash);
}

bool build_identify(struct build *build, struct error *error)
{
    struct program_file *daemon = &build->daemon;
    size_t size = sizeof daemon->path;
    if (uv_exepath(daemon->path, &size) != 0 ||
        !hash_file(daemon->path, &daemon->status, &daemon->hash))
        return error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot read the daemon's own program");
    char copy[PATH_MAX];
    memcpy(copy, daemon->path, sizeof copy);
    const char *folder = dirname(copy);
    /* The build tree, an installation that may have been moved, and the configured place. */
    if (!try_worker(&build->worker, folder, "") &&
        !try_worker(&build->worker, folder, "/../libexec/" PACKAGE) &&
        !try_worker(&build->worker, PKGLIBEXECDIR, ""))
        return error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot read %s", build->worker.path);
    const uint64_t parts[] = {build->worker.hash.low, build->worker.hash.high, KEY_RULE_VERSION};
    build->identity = hash_bytes(parts, sizeof parts);
    return true;
}

/* The change time cannot be set, so it only ever causes a needless look at the content. */
static bool is_unchanged(struct program_file *file)
{
    struct stat now;
    if (stat(file->path, &now) != 0)
        return false;
    if (now.st_ino == file->status.st_ino && now.st_size == file->status.st_size &&
        now.st_ctime == file->status.st_ctime &&
        now.st_ctim.tv_nsec == file->status.st_ctim.tv_nsec)
        return true;
    shc_hash hash;
    if (!hash_file(file->path, &now, &hash) || !hash_equal(hash, file->hash))
        return false;
    file->status = now;
    return true;
}

bool build_is_current(struct build *build)
{
    return is_unchanged(&build->worker) && is_unchanged(&build->daemon);
}
