/* The installed programs. The converters are all linked into the worker, so the hash of that file
 * is their identity, whatever its date and on whichever machine. */
#ifndef DAEMON_BUILD_H
#define DAEMON_BUILD_H

#include "common/error.h"

#include <limits.h>
#include <sys/stat.h>

struct program_file {
    char path[PATH_MAX];
    struct stat status;
    shc_hash hash;
};

struct build {
    struct program_file worker;
    struct program_file daemon;
    shc_hash identity;
};

bool build_identify(struct build *build, struct error *error);
/* False once either program has other content than at the start. */
bool build_is_current(struct build *build);

#endif
