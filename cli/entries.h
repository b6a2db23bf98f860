/* What the commands that act on stored entries share. */
#ifndef CLI_ENTRIES_H
#define CLI_ENTRIES_H

#include "cli/cli.h"
#include "cli/text.h"

#define KEY_HELP "A KEY may be cut down to its first four or more digits."

/* An admin command's arguments: the keys among the operands, the filter flags and --all. */
json_t *selection_from_flags(struct cli *cli);

#endif
