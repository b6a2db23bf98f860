#include "cli/entries.h"
#include "cli/format.h"

static void print(json_t *answer)
{
    const bool is_dry = is_true_at(answer, "dry_run");
    const json_t *keys = json_object_get(answer, "keys");
    const uint64_t count = number_at(answer, "evicted");
    for (size_t i = 0; is_dry && i < json_array_size(keys); i++) {
        print_safe(json_string_value(json_array_get(keys, i)));
        putchar('\n');
    }
    if (is_dry && count > json_array_size(keys))
        printf("and %s more\n", format_count(count - json_array_size(keys)).text);
    printf("%s %s, %s before compression.", is_dry ? "Would evict" : "Evicted",
           format_entries(count).text, format_size(number_at(answer, "bytes")).text);
    if (!is_dry)
        printf(" The cache now takes %s.", format_size(number_at(answer, "disk_bytes")).text);
    putchar('\n');
    if (number_at(answer, "pinned_kept"))
        printf("Kept because pinned: %s. See 'shadercache unpin'.\n",
               format_entries(number_at(answer, "pinned_kept")).text);
}

static bool run(struct cli *cli)
{
    uint64_t size = 0;
    const bool has_size = flag_value(cli, "to-size") != nullptr;
    if (has_size && (cli->operand_count || flag_value(cli, "all")))
        return usage_error(cli, "--to-size goes with neither keys nor --all");
    json_t *arguments = flag_size(cli, "to-size", &size) ? selection_from_flags(cli) : nullptr;
    if (!arguments)
        return false;
    if (has_size)
        json_object_set_new(arguments, "to_size", json_integer((json_int_t)MIN(size, INT64_MAX)));
    if (!json_object_size(arguments)) {
        json_decref(arguments);
        return usage_error(cli, "say what to evict: keys, a filter, --to-size or --all");
    }
    json_object_set_new(arguments, "dry_run", json_boolean(flag_value(cli, "dry-run")));
    json_t *answer = call_daemon(
        cli, (struct call){.name = "evict", .arguments = arguments, .progress = "Evicting"});
    if (!answer)
        return false;
    if (cli->json)
        print_json(answer, true);
    else
        print(answer);
    const bool is_refused = cli->operand_count && number_at(answer, "pinned_kept");
    json_decref(answer);
    return !is_refused || error_set(&cli->error, SHC_ERROR_INVALID, "a named entry is pinned");
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "to-size", .value = "SIZE", .help = "evict what is least worth keeping until the cache takes this much, such as 500M"},
    {.name = "all", .help = "evict everything"},
    {.name = "dry-run", .help = "only say what would go", .letter = 'n'},
    {}
};
/* clang-format on */

const struct command evict_command = {.name = "evict",
                                      .operands = "[KEY]...",
                                      .summary = "Remove entries",
                                      .details =
                                          "Pinned entries stay. " KEY_HELP "\n\n"
                                          "Example: shadercache evict --older-than 30d --dry-run",
                                      .flags = {filter_flags, flags},
                                      .run = run};
