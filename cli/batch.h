/* Converts many files on all the daemon's workers, and hands the results over in their order. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/inputs.h"

struct batch {
    struct cli *cli;
    const struct inputs *inputs;
    const shc_request *request; /* without an input */
    /* Prints or writes a result. A failure is reported as that file's, and the batch goes on. */
    bool (*deliver)(struct batch *batch, const struct input_file *file, const shc_request *request,
                    const shc_result *result, struct error *error);

    size_t served[SHC_SERVED_CONVERTED + 1]; /* SHC_SERVED_NONE counts the failures */
};

/* False if any file failed. Only losing the daemon or standard output ends it early. */
bool batch_run(struct batch *batch);

/* On standard error, and under --json as a line too. `partial` is NULL or a failure's text. */
void report_failure(const struct cli *cli, const char *path, const char *message,
                    const char *partial);

#endif
