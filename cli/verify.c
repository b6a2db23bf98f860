#include "cli/entries.h"
#include "cli/format.h"
#include "cli/table.h"

static void print(const json_t *answer, bool reconverts)
{
    struct table table = {.columns = "ll"};
    size_t index;
    const json_t *problem;
    json_array_foreach (json_object_get(answer, "problems"), index, problem)
        TABLE_ROW(&table, string_at(problem, "key"), string_at(problem, "problem"));
    if (*string_at(answer, "structure"))
        TABLE_ROW(&table, "The store's file", string_at(answer, "structure"));
    table_print(&table);
    printf("Checked %s: %s damaged.\n", format_entries(number_at(answer, "checked")).text,
           format_count(number_at(answer, "damaged")).text);
    if (reconverts)
        printf("Converted %s again: %s came out different, %s skipped.\n",
               format_entries(number_at(answer, "reconverted")).text,
               format_count(number_at(answer, "different")).text,
               format_count(number_at(answer, "skipped")).text);
    if (number_at(answer, "removed"))
        printf("Removed %s.\n", format_entries(number_at(answer, "removed")).text);
    if (is_true_at(answer, "rebuilt"))
        puts("Rebuilt the store from what could be read.");
}

static bool run(struct cli *cli)
{
    const bool reconverts = flag_value(cli, "reconvert") != nullptr;
    const bool repairs = flag_value(cli, "repair") != nullptr;
    json_t *arguments = selection_from_flags(cli);
    if (!arguments)
        return false;
    json_object_set_new(arguments, "reconvert", json_boolean(reconverts));
    json_object_set_new(arguments, "repair", json_boolean(repairs));
    json_t *answer = call_daemon(
        cli, (struct call){.name = "verify", .arguments = arguments, .progress = "Verifying"});
    if (!answer)
        return false;
    if (cli->json)
        print_json(answer, true);
    else
        print(answer, reconverts);
    const bool is_sound = is_true_at(answer, "ok");
    json_decref(answer);
    return is_sound ||
           error_set(&cli->error, SHC_ERROR_STORAGE, "the store has faults%s",
                     repairs ? " that could not be repaired" : "; --repair removes them");
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "reconvert", .help = "also compare each result with a fresh conversion"},
    {.name = "repair", .help = "remove what is wrong, so that it is converted when next needed"},
    {}
};
/* clang-format on */

const struct command verify_command = {
    .name = "verify",
    .operands = "[KEY]...",
    .summary = "Check stored entries against their checksums",
    .details =
        "Without keys or a filter it checks the whole store. The exit status is 1 if a fault "
        "remains. " KEY_HELP,
    .flags = {filter_flags, flags},
    .run = run};
