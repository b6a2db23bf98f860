/* The installed programs. The converters are all linked into the worker, so the hash of that file
 * is their identity, whatever its date and on whichever machine. */
#ifndef DAEMON_BUILD_H
#define DAEMON_BUILD_H

#include "common/error.h"

#include <limits.h>

/* Any write to a file, or its replacement, changes this. The change time cannot be set. */
struct file_stamp {
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t changed_seconds;
    int64_t changed_ns;
};

struct program_file {
    char path[PATH_MAX];
    struct file_stamp stamp;
};

struct build {
    struct program_file worker;
    struct program_file daemon;
    shc_hash identity;
};

/* Hashing the worker takes longer than the rest of a start, so the hash is remembered, with the
 * file's stamp, in `directory` unless that is NULL. */
bool build_identify(struct build *build, const char *directory, struct error *error);
/* False once either program has been touched since the start. */
bool build_is_current(const struct build *build);

#endif
