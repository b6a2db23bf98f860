/* Writing whole files, so that a failure leaves no part of one behind. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "common/buffer.h"
#include "common/error.h"

#include <limits.h>
#include <sys/stat.h>

static inline bool names_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* A file that gets its name only once it is whole: a failure or a signal leaves what was there
 * before. Devices and pipes are written directly. One may be open at a time. */
struct output {
    const char *path;
    int descriptor;
    char *resolved; /* where the finished file goes; NULL when writing directly */
    char temporary[PATH_MAX];
};

bool output_open(struct output *output, const char *path, struct error *error);
/* Closes it. Returns false, with `error` as it was, if `is_whole` is. */
bool output_finish(struct output *output, bool is_whole, struct error *error);

/* Any number of threads may call the rest. */

/* Renews the time of a file that holds just these bytes, for a fraction of the cost of replacing
 * it. Were the time left alone, make would run the command again and again. */
bool file_touch_if_equal(const char *path, const struct stat *existing, struct span bytes);
/* Writes through an output. `existing` is the status of what is there, or NULL if nothing is. */
bool file_replace(const char *path, const struct stat *existing, struct span bytes,
                  struct error *error);

enum creation {
    CREATION_DONE,
    CREATION_FAILED,
    CREATION_EXISTS
};

/* Makes a new file, and the folders that lead to it. With nothing to lose it writes in place, which
 * takes half the time of an output; signals wait, and a failure removes it. */
enum creation file_create(const char *path, struct span bytes, struct error *error);

#endif
