/* Reading whole files. Errors do not name the file, so the caller can. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "common/buffer.h"
#include "common/error.h"

#include <sys/stat.h>

/* Appends a file of at most LIMIT_INPUT_BYTES; "-" is standard input. `known` is NULL, or its
 * status, which saves asking again. */
bool file_read(const char *path, const struct stat *known, struct buffer *bytes,
               struct error *error);

#endif
