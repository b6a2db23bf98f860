/* No name tells a source, x.frag.glsl, from the result of converting x.frag.spv. So a folder whose
 * results lie among its inputs gets a hidden list of them: a line for each, which is the hash of
 * its name and contents. A result that has been edited or renamed is thereby the user's own. */
#ifndef CLI_RECEIPTS_H
#define CLI_RECEIPTS_H

#include "common/buffer.h"
#include "common/error.h"

#include <sys/stat.h>

/* Once it is loaded, any number of threads may use it. */
struct receipts {
    char *path;
    struct buffer lines; /* as they were when loaded, sorted */
};

bool receipts_load(struct receipts *receipts, const char *folder, struct error *error);
/* Whether this file is an earlier run's result. */
bool receipts_cover(const struct receipts *receipts, const char *path, const struct stat *status);
/* Call it before writing the result, so that an interruption leaves none without a receipt. */
bool receipts_add(const struct receipts *receipts, const char *path, struct span bytes,
                  struct error *error);
void receipts_free(struct receipts *receipts);

#endif
