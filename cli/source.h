/* The one place that knows the kinds of input files, and where a file's bytes become a request. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "cli/cli.h"

#include <sys/stat.h>

struct source {
    struct buffer bytes;
    struct buffer includes;
    struct buffer included_files; /* of struct file_identity */
    struct buffer defines;
    struct buffer define_names;
    shc_request request; /* points into this struct's buffers */
};

/* For every command that loads sources. */
extern const struct flag source_flags[];

/* Whether a file in a folder is a shader to convert. */
bool source_is_shader(const struct cli *cli, const char *name);
/* How much of a file's name stays in its output's, before the target's extension. */
size_t source_stem_size(const char *name);

/* Reads a file ("-" is standard input) and gives `base` that input. `source` is zeroed, but for
 * any room in `bytes`. Errors do not name the file. */
bool source_load(const struct cli *cli, const char *path, const struct stat *status,
                 const shc_request *base, struct source *source, struct error *error);
void source_free(struct source *source);

/* A copy of a message, to be freed, that names the file where it said SHC_SOURCE_NAME. */
char *source_name_in(const char *message, const char *name);

#endif
