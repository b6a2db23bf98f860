/* What export, import and warm share. The daemon takes packs only as regular files, so one that
 * comes from a pipe or goes to one passes through a temporary file. */
#ifndef CLI_PACK_H
#define CLI_PACK_H

#include "cli/cli.h"

/* Sends an admin command with each operand as its pack, and prints the answers. With several packs
 * all are checked first, so that a damaged one changes nothing. Takes over `call.arguments`. */
bool call_with_packs(struct cli *cli, struct call call, void (*print)(json_t *answer));

struct tally_line {
    const char *name; /* of a count in the answer */
    const char *words;
    const char *singular; /* of the total */
};

/* "3 entries: 2 imported, 1 present". The first line is the total, and a zeroed one ends them. */
void print_tally(const json_t *answer, const struct tally_line *lines);

/* For the answer to "warm". The second is false, with cli->error set, if a request failed. */
void print_warming(json_t *answer);
bool warming_succeeded(struct cli *cli, const json_t *answer);

#endif
