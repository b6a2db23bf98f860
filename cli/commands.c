#include "cli/cli.h"

extern const struct command convert_command;
extern const struct command reflect_command;
extern const struct command explain_command;
extern const struct command options_command;
extern const struct command stats_command;
extern const struct command top_command;
extern const struct command ls_command;
extern const struct command show_command;
extern const struct command evict_command;
extern const struct command pin_command;
extern const struct command unpin_command;
extern const struct command verify_command;
extern const struct command compact_command;
extern const struct command warm_command;
extern const struct command export_command;
extern const struct command import_command;
extern const struct command stop_command;

/* clang-format off */
const struct command *const commands[] = {
    &convert_command,
    &reflect_command,
    &explain_command,
    &options_command,
    &stats_command,
    &top_command,
    &ls_command,
    &show_command,
    &evict_command,
    &pin_command,
    &unpin_command,
    &verify_command,
    &compact_command,
    &warm_command,
    &export_command,
    &import_command,
    &stop_command,
    nullptr
};

const struct flag common_flags[] = {
    {.name = "json", .help = "print JSON, one value a line"},
    {.name = "dir", .value = "DIR", .help = "the data folder (default: $SHADERCACHE_DIR, else ~/.cache/shadercache)"},
    {.name = "socket", .value = "FILE", .help = "the daemon's socket (default: in the data folder)"},
    {.name = "application", .value = "NAME", .help = "the application to act as, or whose entries to choose"},
    {.name = "help", .help = "show this help", .letter = 'h'},
    {.name = "version", .help = "show the version"},
    {}
};
/* clang-format on */

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

const struct flag *command_flag(const struct command *command, size_t index)
{
    const size_t own = command ? ARRAY_SIZE(command->flags) : 0;
    for (size_t list = 0; list <= own; list++)
        for (const struct flag *flag = list < own ? command->flags[list] : common_flags;
             flag && flag->name; flag++)
            if (index-- == 0)
                return flag;
    return nullptr;
}
