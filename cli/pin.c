#include "cli/entries.h"
#include "cli/format.h"

static void print_as(const char *verb, const json_t *answer)
{
    const uint64_t changed = number_at(answer, "changed");
    printf("%s %s", verb, format_entries(changed).text);
    if (number_at(answer, "matched") > changed)
        printf("; no change to %s", format_count(number_at(answer, "matched") - changed).text);
    puts(".");
}

static void print_pinned(json_t *answer)
{
    print_as("Pinned", answer);
}

static void print_unpinned(json_t *answer)
{
    print_as("Unpinned", answer);
}

static bool run(struct cli *cli)
{
    const char *name = cli->command->name;
    const bool pins = strcmp(name, "pin") == 0;
    json_t *arguments = selection_from_flags(cli);
    if (!json_object_size(arguments)) {
        json_decref(arguments);
        return arguments && usage_error(cli, "say what to %s: keys, a filter or --all", name);
    }
    const struct call call = {
        .name = name, .arguments = arguments, .progress = pins ? "Pinning" : "Unpinning"};
    return call_and_print(cli, call, pins ? print_pinned : print_unpinned);
}

static const struct flag flags[] = {{.name = "all", .help = "every entry"}, {}};

const struct command pin_command = {
    .name = "pin",
    .operands = "[KEY]...",
    .summary = "Keep entries from being evicted",
    .details = "Pinned entries still count towards the size cap. " KEY_HELP,
    .flags = {filter_flags, flags},
    .run = run};

const struct command unpin_command = {.name = "unpin",
                                      .operands = "[KEY]...",
                                      .summary = "Let pinned entries be evicted again",
                                      .details = KEY_HELP,
                                      .flags = {filter_flags, flags},
                                      .run = run};
