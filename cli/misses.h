/* The daemon's account of misses, in words. */
#ifndef CLI_MISSES_H
#define CLI_MISSES_H

#include "cli/cli.h"
#include "cli/table.h"

/* The latest misses, of --application if it is given. NULL with cli->error set on failure. */
json_t *misses_fetch(struct cli *cli, uint64_t limit);
/* A line for each miss of such an answer. */
void print_miss_list(const json_t *answer);
/* Adds the cause and the nearest entry to a table of two columns. */
void add_miss_cause(struct table *table, const json_t *miss);
void print_miss_differences(const json_t *miss);

#endif
