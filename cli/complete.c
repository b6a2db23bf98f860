/* The scripts in cli/completion/ ask the program itself, so they cannot fall behind its commands.
 * When nothing is printed they offer file names. */
#include "cli/cli.h"

static void offer(const char *typed, const char *prefix, const char *name, size_t size)
{
    char word[128];
    snprintf(word, sizeof word, "%s%.*s", prefix, (int)size, name);
    if (strncmp(word, typed, strlen(typed)) == 0)
        puts(word);
}

static const struct flag *flag_awaiting_value(const struct command *command, const char *word)
{
    const struct flag *flag;
    for (size_t i = 0; word[0] == '-' && word[1] && (flag = command_flag(command, i)); i++)
        if (word[1] == '-' ? strcmp(word + 2, flag->name) == 0
                           : word[1] == flag->letter && !word[2])
            return flag->value ? flag : NULL;
    return NULL;
}

void print_completions(int count, char **words)
{
    const char *typed = words[count - 1];
    const struct command *command = NULL;
    const struct flag *flag = NULL;
    for (int i = 0; i < count - 1; i++) {
        /* Bash splits --flag=value into three words. */
        if (strcmp(words[i], "=") == 0)
            continue;
        if (!command && !flag)
            command = command_named(words[i]);
        flag = flag ? NULL : flag_awaiting_value(command, words[i]);
    }
    if (flag) {
        for (const char *at = flag->choices; at && *at; at += strspn(at, ", ")) {
            offer(strcmp(typed, "=") == 0 ? "" : typed, "", at, strcspn(at, ","));
            at += strcspn(at, ",");
        }
    } else if (typed[0] == '-') {
        for (size_t i = 0; (flag = command_flag(command, i)); i++)
            offer(typed, "--", flag->name, strlen(flag->name));
    } else if (!command) {
        for (size_t i = 0; commands[i]; i++)
            offer(typed, "", commands[i]->name, strlen(commands[i]->name));
    }
}
