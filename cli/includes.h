/* Finds and reads the files that a source includes, as the daemon opens none. */
#ifndef CLI_INCLUDES_H
#define CLI_INCLUDES_H

#include "cli/source.h"

/* `source->bytes` holds the source, and gets the files' contents and names after it. Conditions are
 * not evaluated, so a file that cannot be found is left for the compiler to miss. */
bool includes_gather(const struct cli *cli, const char *path, struct source *source,
                     struct error *error);

#endif
