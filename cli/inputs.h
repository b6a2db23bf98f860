/* The files that a command's operands name. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/cli.h"

#include <sys/stat.h>

struct input_file {
    char *path;
    /* The end of `path` that an output folder mirrors. */
    const char *relative;
    struct stat status;
    char *problem;             /* NULL, or why it must not be converted */
    char *output;              /* NULL, or the file for its result */
    struct stat output_status; /* zeroed if it did not exist */
};

struct inputs {
    struct input_file *files;
    size_t count;
    bool has_folder;
};

/* Folders give their shaders at any depth, in order of name, leaving out hidden files and the
 * folder `skipped`, which may be NULL. */
struct inputs inputs_gather(const struct cli *cli, const char *skipped);
void input_file_free(struct input_file *file);
void inputs_free(struct inputs *inputs);

#endif
