/* Temporary files that stand in for pipes, where a file must be read twice or out of order. */
#ifndef CLI_SPOOL_H
#define CLI_SPOOL_H

#include "common/error.h"

/* A file without a name, or -1. */
int spool_open(struct error *error);
/* Copies from where `from` stands to its end. An error names `to` as `what`. */
bool spool_copy(int from, int to, const char *what, struct error *error);

#endif
