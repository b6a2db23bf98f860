/* What the commands that act on stored entries share. */
#ifndef CLI_ENTRIES_H
#define CLI_ENTRIES_H

#include "cli/cli.h"
#include "cli/text.h"

#define KEY_HELP "A KEY may be cut down to its first four or more digits."

/* An admin command's arguments: the keys among the operands, the filter flags and --all. */
json_t *selection_from_flags(struct cli *cli);
/* Whether the text is written as a key, perhaps an abbreviated one. */
bool is_key(const char *text);
/* The first digits, as lists show them. */
struct short_text format_key(const char *key);
/* "1 entry", "1,510 entries". */
struct short_text format_entries(uint64_t count);

#endif
