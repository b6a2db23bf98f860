/* Reads the command line, and suggests what a mistyped word may have meant. */
#include "cli/cli.h"
#include "common/json/json.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

#define MAX_FLAGS 48
#define MAX_COMMANDS 32
/* getopt_long returns this plus the index for a flag without a letter. */
#define FIRST_CODE 256

/* Also gives the value the choice's own spelling. */
static bool match_choice(const char *choices, char *value)
{
    for (const char *at = choices; *at; at += strspn(at, ", ")) {
        const size_t size = strcspn(at, ",");
        size_t same = 0;
        while (same < size && (tolower((unsigned char)value[same]) == at[same] ||
                               (strchr("-_", at[same]) && strspn(value + same, "-_"))))
            same++;
        if (same == size && !value[size]) {
            memcpy(value, at, size);
            return true;
        }
        at += size;
    }
    return false;
}

static bool add_argument(struct cli *cli, const struct flag *flag, char *value)
{
    /* An unset shell variable must not turn into the default, least of all in a filter. */
    if (value && !*value)
        return usage_error(cli, "--%s has an empty value", flag->name);
    if (value && flag->choices && !match_choice(flag->choices, value))
        return usage_error(cli, "--%s: '%s' is not one of %s", flag->name, value, flag->choices);
    cli->arguments[cli->argument_count++] = (struct argument){flag, value ? value : ""};
    return true;
}

static const struct flag *flag_with_code(const struct command *command, int code)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        if (code == (flag->letter ? flag->letter : FIRST_CODE + (int)i))
            break;
    return flag;
}

/* NULL if no name is near enough to be worth suggesting. */
static const char *likely_name(const char *typed, const char *const *names)
{
    const char *nearest = name_nearest(typed, names);
    return nearest && nearest[0] == tolower((unsigned char)typed[0]) ? nearest : nullptr;
}

static bool refuse_flag(struct cli *cli, const char *word)
{
    const struct flag *flag = flag_with_code(cli->command, optopt);
    if (flag)
        return usage_error(cli, "--%s %s value", flag->name, flag->value ? "needs a" : "takes no");
    const char *advice = cli->command ? "" : "; a command's own flags go after its name";
    if (optopt)
        return usage_error(cli, "unknown flag -%c%s", optopt, advice);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const char *names[MAX_FLAGS + 1] = {};
    for (size_t i = 0; i < MAX_FLAGS && (flag = command_flag(cli->command, i)); i++) {
        names[i] = flag->name;
        if (flag->choices && match_choice(flag->choices, name))
            return usage_error(cli, "unknown flag --%s; did you mean --%s %s?", name, flag->name,
                               name);
    }
    const char *likely = likely_name(name, names);
    return likely ? usage_error(cli, "unknown flag --%s; did you mean --%s?", name, likely)
                  : usage_error(cli, "unknown flag --%s%s", name, advice);
}

/* Without a command yet, stops at the first word that is not a flag. */
static bool read_flags(struct cli *cli, int count, char **words)
{
    struct option options[MAX_FLAGS + 1] = {};
    char letters[2 * MAX_FLAGS + 3] = "+:";
    char *letter = letters + 2;
    const struct flag *flag;
    for (size_t i = 0; i < MAX_FLAGS && (flag = command_flag(cli->command, i)); i++) {
        options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                     nullptr, flag->letter ? flag->letter : FIRST_CODE + (int)i};
        if (flag->letter)
            *letter++ = flag->letter;
        if (flag->letter && flag->value)
            *letter++ = ':';
    }
    optind = 0;
    const char *shorts = cli->command ? letters + 1 : letters;
    for (int code; (code = getopt_long(count, words, shorts, options, nullptr)) != -1;) {
        flag = flag_with_code(cli->command, code);
        if (!flag)
            return refuse_flag(cli, words[optind - 1]);
        if (!add_argument(cli, flag, flag->value ? optarg : nullptr))
            return false;
    }
    cli->operands = words + optind;
    cli->operand_count = (size_t)(count - optind);
    return true;
}

static const char *likely_command(const char *typed)
{
    static const char *const synonyms[][2] = {
        {"clean", "evict"}, {"clear", "evict"}, {"delete", "evict"},    {"remove", "evict"},
        {"rm", "evict"},    {"info", "stats"},  {"compile", "convert"}, {"version", "--version"}};
    for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
        if (strcmp(typed, synonyms[i][0]) == 0)
            return synonyms[i][1];
    const char *names[MAX_COMMANDS + 1] = {};
    for (size_t i = 0; i < MAX_COMMANDS && commands[i]; i++)
        names[i] = commands[i]->name;
    return strpbrk(typed, "./") ? "convert FILE" : likely_name(typed, names);
}

static bool choose_command(struct cli *cli)
{
    const char *name = cli->operands[0];
    cli->command = command_named(name);
    if (cli->command)
        return true;
    const char *likely = likely_command(name);
    return likely ? usage_error(cli, "unknown command '%s'; did you mean '%s'?", name, likely)
                  : usage_error(cli, "unknown command '%s'", name);
}

static bool check_operands(struct cli *cli)
{
    const struct command *command = cli->command;
    if (!command)
        return usage_error(cli, "no command given");
    const size_t most = !command->operands      ? 0
                        : command->max_operands ? command->max_operands
                                                : SIZE_MAX;
    if (cli->operand_count < command->min_operands)
        return usage_error(cli, "%s needs %s", command->name, command->operands);
    return cli->operand_count <= most ||
           usage_error(cli, "unexpected operand '%s'", cli->operands[most]);
}

bool arguments_parse(struct cli *cli, int count, char **words)
{
    /* Letters may be run together, so there can be as many flags as characters. */
    size_t most = 1;
    for (int i = 0; i < count; i++)
        most += words[i][0] == '-' && words[i][1] != '-' ? strlen(words[i]) : 1;
    cli->arguments = checked(malloc(most * sizeof *cli->arguments));
    if (!read_flags(cli, count, words))
        return false;
    if (cli->operand_count && strcmp(cli->operands[0], "help") == 0) {
        cli->arguments[cli->argument_count++] = (struct argument){flag_with_code(nullptr, 'h'), ""};
        cli->operands++;
        cli->operand_count--;
    }
    if (cli->operand_count &&
        (!choose_command(cli) || !read_flags(cli, (int)cli->operand_count, cli->operands)))
        return false;
    cli->json = flag_value(cli, "json") != nullptr;
    return flag_value(cli, "help") || flag_value(cli, "version") || check_operands(cli);
}
