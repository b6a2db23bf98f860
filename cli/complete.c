/* The scripts in cli/completion/ ask the program itself, so they cannot fall behind its commands.
 * When nothing is printed they offer file names. */
#include "cli/cli.h"
#include "common/request/fields.h"

#include <stdarg.h>

static void offer(const char *typed, const char *format, ...) PRINTF_LIKE(2, 3);

static void offer(const char *typed, const char *format, ...)
{
    char word[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    if (starts_with(word, typed))
        puts(word);
}

static void offer_values(const struct flag *flag, const char *typed)
{
    for (const char *at = flag->choices; at && *at; at += strspn(at, ", ")) {
        offer(typed, "%.*s", (int)strcspn(at, ","), at);
        at += strcspn(at, ",");
    }
    for (size_t id = 1; strcmp(flag->name, "set") == 0 && option_names[id]; id++)
        offer(typed, "%s=", option_names[id]);
    const char *const *stages = field_types[TYPE_STAGE].names;
    for (size_t stage = 1; strcmp(flag->name, "stage") == 0 && stages[stage]; stage++)
        offer(typed, "%s", stages[stage]);
}

static const struct flag *flag_awaiting_value(const struct command *command, const char *word)
{
    const struct flag *flag;
    for (size_t i = 0; word[0] == '-' && word[1] && (flag = command_flag(command, i)); i++)
        if (word[1] == '-' ? strcmp(word + 2, flag->name) == 0
                           : word[1] == flag->letter && !word[2])
            return flag->value ? flag : nullptr;
    return nullptr;
}

void print_completions(int count, char **words)
{
    const char *typed = words[count - 1];
    const struct command *command = nullptr;
    const struct flag *flag = nullptr;
    for (int i = 0; i < count - 1; i++) {
        /* Bash splits --flag=value into three words. */
        if (strcmp(words[i], "=") == 0)
            continue;
        if (!command && !flag)
            command = command_named(words[i]);
        flag = flag ? nullptr : flag_awaiting_value(command, words[i]);
    }
    if (flag) {
        offer_values(flag, strcmp(typed, "=") == 0 ? "" : typed);
    } else if (typed[0] == '-') {
        for (size_t i = 0; (flag = command_flag(command, i)); i++)
            offer(typed, "--%s", flag->name);
    } else if (!command) {
        for (size_t i = 0; commands[i]; i++)
            offer(typed, "%s", commands[i]->name);
    }
}
