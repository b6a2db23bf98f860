/* Where `convert -o` puts each result. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/inputs.h"

struct destination {
    /* The identities of the files that were read, sorted. */
    struct buffer protected;
};

/* Gives each input its output, or a problem if an earlier one has the same. `path` is a folder if
 * it is one already, ends in '/', or the inputs are several or come from a folder. */
bool destination_plan(struct cli *cli, const char *path, shc_target target, struct inputs *inputs,
                      struct destination *destination);
/* Refuses to replace an input. */
bool destination_write(struct destination *destination, const char *path, struct span bytes,
                       struct error *error);
void destination_free(struct destination *destination);

#endif
