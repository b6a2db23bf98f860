/* Where `convert -o` puts each result, and what it must not replace. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/inputs.h"
#include "cli/receipts.h"
#include "cli/source.h"

struct destination {
    bool is_folder;
    bool has_several_files;
    /* The identities of the inputs and the config file, sorted. */
    struct buffer protected;
    /* Results that look like inputs go among the inputs, and so get receipts. */
    bool keeps_receipts;
    struct receipts receipts;
};

/* Gives each input its output or a problem, and takes earlier results out of the inputs. `path` is
 * a folder if it is one already, ends in '/', or the inputs are several or come from a folder. */
bool destination_plan(struct cli *cli, const char *path, shc_target target, struct inputs *inputs,
                      struct destination *destination);
/* Refuses to replace an input. Any number of threads may call it. */
bool destination_write(const struct destination *destination, const struct input_file *file,
                       const struct source *source, struct span bytes, struct error *error);
void destination_free(struct destination *destination);

#endif
