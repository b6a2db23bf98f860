/* Converts many files on all the daemon's workers, and hands the results over in their order. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "cli/inputs.h"
#include "cli/source.h"

struct batch;

/* The source no longer has its bytes. A failure is reported as that file's, and the batch goes on.
 */
typedef bool batch_step(struct batch *batch, const struct input_file *file,
                        const struct source *source, const shc_result *result, struct error *error);

struct batch {
    struct cli *cli;
    const struct inputs *inputs;
    const shc_request *request; /* without an input */
    /* NULL, or writes a result to its file. */
    batch_step *write;
    bool writes_at_once; /* on several threads, in any order */
    /* Then prints it, in order. */
    batch_step *print;

    size_t served[SHC_SERVED_CONVERTED + 1]; /* SHC_SERVED_NONE counts the failures */
};

/* False if any file failed. Only losing the daemon or standard output ends it early. */
bool batch_run(struct batch *batch);

/* On standard error, and under --json as a line too. `partial` is NULL or a failure's text. */
void report_failure(const struct cli *cli, const char *path, const char *message,
                    const char *partial);

#endif
