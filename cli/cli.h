/* What every command is given. A command is one file that defines a `struct command`, and a row in
 * the table in commands.c; its help and its shell completion follow from that. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "client-lib/admin.h"

#include <jansson.h>
#include <stdio.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_NO_DAEMON = 3
};

static inline bool status_is_no_daemon(shc_status status)
{
    return status == SHC_ERROR_NO_DAEMON || status == SHC_ERROR_TIMEOUT;
}

/* A list of flags ends with a zeroed one. */
struct flag {
    const char *name;
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    char letter;
    const char *choices; /* the only values allowed, with ", " between them */
};

struct cli;

struct command {
    const char *name;
    const char *operands; /* as help shows them; NULL if it takes none */
    const char *summary;
    const char *details;
    const struct flag *flags[4]; /* besides common_flags */
    size_t min_operands;
    size_t max_operands; /* 0: any number */
    /* It requests shaders as an application does, and opens its client itself. */
    bool converts;
    /* On failure, cli->error gives the exit status, and is printed unless its message is empty. */
    bool (*run)(struct cli *cli);
};

struct argument {
    const struct flag *flag;
    const char *value; /* "" for a switch */
};

struct cli {
    const struct command *command;
    struct argument *arguments; /* the flags given, in order */
    size_t argument_count;
    char **operands;
    size_t operand_count;
    bool json;
    shc_client *client;
    struct error error;
    bool is_misused;
};

/* ---- commands.c ---- */

/* Ends with NULL. */
extern const struct command *const commands[];
extern const struct flag common_flags[];
/* NULL if there is none. */
const struct command *command_named(const char *name);
/* The command's own flags and then the common ones; NULL past the end. `command` may be NULL. */
const struct flag *command_flag(const struct command *command, size_t index);

/* ---- arguments.c ---- */

/* Leaves cli->command NULL only if --help or --version is given. */
bool arguments_parse(struct cli *cli, int count, char **words);

/* ---- flags.c ---- */

/* The value last given to a flag, or NULL. */
const char *flag_value(const struct cli *cli, const char *name);
/* Each value of a repeatable flag, and then NULL. Start with `*cursor` at 0. */
const char *flag_next(const struct cli *cli, const char *name, size_t *cursor);
/* Refuses a second value, for a flag where it would look as if both counted. */
bool flag_is_single(struct cli *cli, const char *name);
/* These leave the value alone if the flag is not given. */
bool flag_count(struct cli *cli, const char *name, uint64_t *count);
bool flag_size(struct cli *cli, const char *name, uint64_t *bytes);
bool flag_duration(struct cli *cli, const char *name, double *seconds);

/* Both return false, for exit status 2. The second keeps the message that cli->error has. */
bool usage_error(struct cli *cli, const char *format, ...) PRINTF_LIKE(2, 3);
bool flag_error(struct cli *cli, const char *name);

/* ---- filter.c ---- */

extern const struct flag filter_flags[];
/* Adds the filter flags that were given to an admin command's arguments. */
bool filter_add(struct cli *cli, json_t *arguments);

/* ---- call.c ---- */

/* An admin command. Only `name` is needed. */
struct call {
    const char *name;
    json_t *arguments;    /* the call takes this reference over */
    const char *progress; /* the label of a progress bar, such as "Verifying" */
    struct span data;
    const int *file;
    struct buffer *answer_data; /* gets the bytes that come with the answer */
};

/* Returns the answer, or NULL with cli->error set. */
json_t *call_daemon(struct cli *cli, struct call call);
/* Calls, and prints the answer as JSON under --json, or else through `print`. */
bool call_and_print(struct cli *cli, struct call call, void (*print)(json_t *answer));

/* ---- help.c, complete.c ---- */

/* For the whole program if `command` is NULL. */
void print_help(const struct command *command);
/* Prints what may replace the last of the words that follow the program's name. */
void print_completions(int count, char **words);

/* ---- main.c ---- */

/* Replaces cli->client. `flags` is a mask of shc_client_flag. */
bool open_client(struct cli *cli, uint32_t flags);
/* Ends the program if `memory` is NULL. JSON values are allocated through it too. */
void *checked(void *memory);

#endif
