#include "daemon/build.h"

#include "common/hash.h"
#include "common/request/normalize.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#define WORKER_NAME "shadercache-worker"
/* File times are coarse: a file this new could change again under the same stamp. */
#define SETTLED_SECONDS 2

struct memo {
    struct file_stamp stamp;
    shc_hash hash;
    shc_hash checksum; /* of the above */
};

static bool take_stamp(const char *path, struct file_stamp *stamp)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    *stamp = (struct file_stamp){status.st_dev, status.st_ino, status.st_size,
                                 status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    return true;
}

static bool is_unchanged(const char *path, const struct file_stamp *stamp)
{
    struct file_stamp now;
    return take_stamp(path, &now) && memcmp(&now, stamp, sizeof now) == 0;
}

/* Read rather than mapped, as a file being replaced may shrink. */
static bool hash_file(const char *path, shc_hash *hash)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct {
        shc_hash so_far;
        uint8_t bytes[64 * KIB];
    } block;
    block.so_far = (shc_hash){};
    ssize_t got;
    while ((got = read(file, block.bytes, sizeof block.bytes)) > 0)
        block.so_far = hash_bytes(&block, sizeof block.so_far + (size_t)got);
    close(file);
    *hash = block.so_far;
    return got == 0;
}

static shc_hash checksum_of(const struct memo *memo)
{
    return hash_bytes(memo, offsetof(struct memo, checksum));
}

/* `notes` may be -1. A memo that is lost or damaged costs only the hashing. */
static bool hash_worker(const struct program_file *worker, int notes, shc_hash *hash)
{
    struct memo memo;
    if (pread(notes, &memo, sizeof memo, 0) == sizeof memo &&
        hash_equal(memo.checksum, checksum_of(&memo)) &&
        memcmp(&memo.stamp, &worker->stamp, sizeof memo.stamp) == 0) {
        *hash = memo.hash;
        return true;
    }
    const bool is_settled = time(nullptr) - worker->stamp.changed_seconds > SETTLED_SECONDS;
    if (!hash_file(worker->path, hash))
        return false;
    memo = (struct memo){.stamp = worker->stamp, .hash = *hash};
    memo.checksum = checksum_of(&memo);
    if (is_settled && is_unchanged(worker->path, &worker->stamp))
        (void)!pwrite(notes, &memo, sizeof memo, 0);
    return true;
}

static bool try_worker(struct program_file *worker, const char *folder, const char *relative)
{
    const int length = snprintf(worker->path, PATH_MAX, "%s%s/" WORKER_NAME, folder, relative);
    return length < PATH_MAX && take_stamp(worker->path, &worker->stamp);
}

static bool find_worker(struct build *build)
{
    char copy[PATH_MAX];
    memcpy(copy, build->daemon.path, sizeof copy);
    const char *folder = dirname(copy);
    /* The build tree, an installation that may have been moved, and the configured place. */
    return try_worker(&build->worker, folder, "") ||
           try_worker(&build->worker, folder, "/../libexec/" PACKAGE) ||
           try_worker(&build->worker, PKGLIBEXECDIR, "");
}

static int open_notes(const char *directory)
{
    char path[PATH_MAX + 16];
    if (!directory)
        return -1;
    snprintf(path, sizeof path, "%s/worker-hash", directory);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
}

bool build_identify(struct build *build, const char *directory, struct error *error)
{
    struct program_file *daemon = &build->daemon;
    size_t size = sizeof daemon->path;
    if (uv_exepath(daemon->path, &size) != 0 || !take_stamp(daemon->path, &daemon->stamp))
        return error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot find the daemon's own program");
    const int notes = open_notes(directory);
    shc_hash worker;
    const bool is_hashed = find_worker(build) && hash_worker(&build->worker, notes, &worker);
    if (is_hashed) {
        const uint64_t parts[] = {worker.low, worker.high, KEY_RULE_VERSION};
        build->identity = hash_bytes(parts, sizeof parts);
    } else {
        error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot read %s", build->worker.path);
    }
    if (notes >= 0)
        close(notes);
    return is_hashed;
}

bool build_is_current(const struct build *build)
{
    return is_unchanged(build->worker.path, &build->worker.stamp) &&
           is_unchanged(build->daemon.path, &build->daemon.stamp);
}
