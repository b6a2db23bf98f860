/* The daemon's answer to "stats", in the forms that `stats` and `top` print. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/cli.h"

/* With --application, it leaves the other applications out. NULL with cli->error set on failure. */
json_t *report_fetch(struct cli *cli);

void report_overview(json_t *stats);
/* The busiest first. With `earlier` stats, adds each one's requests a second since. */
void report_applications(json_t *stats, json_t *earlier, size_t max_rows);
void report_latencies(json_t *stats);
void report_prometheus(json_t *stats);

#endif
