#include "cli/entries.h"
#include "cli/format.h"
#include "cli/table.h"

#include <inttypes.h>

#define DEFAULT_LIMIT 50
#define MOST_PER_CALL 10000U

static void add_row(struct table *table, const json_t *entry)
{
    const bool is_blob = strcmp(string_at(entry, "kind"), "blob") == 0;
    struct buffer users = {};
    append_plain(&users, json_object_get(entry, "applications"));
    const bool is_pinned = is_true_at(entry, "pinned");
    if (!is_blob && !is_true_at(entry, "current"))
        buffer_printf(&users, " (from another converter)");
    TABLE_ROW(table, format_key(string_at(entry, "key")).text, is_pinned ? "*" : "",
              is_blob ? "-" : string_at(entry, "language"),
              is_blob ? "blob" : string_at(entry, "target"),
              is_blob ? "-" : string_at(entry, "stage"), format_size(number_at(entry, "size")).text,
              is_blob ? "-" : format_duration(number_at(entry, "cost_us")).text,
              format_count(number_at(entry, "uses")).text,
              format_age(number_at(entry, "used_ms")).text, (const char *)users.data);
    buffer_free(&users);
}

struct listing {
    uint64_t to_skip;
    uint64_t to_show;
    uint64_t shown;
};

static void print_entries(const struct cli *cli, const json_t *entries, struct listing *listing)
{
    struct table table = {.columns = "lllllrrrrl"};
    size_t index;
    const json_t *entry;
    json_array_foreach (entries, index, entry) {
        if (listing->to_skip) {
            listing->to_skip--;
            continue;
        }
        if (!cli->json && !listing->shown)
            TABLE_ROW(&table, "KEY", "PIN", "FROM", "TARGET", "STAGE", "SIZE", "COST", "USES",
                      "LAST USED", "APPLICATIONS");
        if (cli->json)
            print_json(entry, false);
        else
            add_row(&table, entry);
        listing->shown++;
    }
    table_print(&table);
}

/* Leaves "after" in the arguments if there is more. */
static bool list(struct cli *cli, json_t *arguments, struct listing *listing)
{
    do {
        const uint64_t wanted = listing->to_skip + listing->to_show - listing->shown;
        json_object_set_new(arguments, "limit",
                            json_integer((json_int_t)MIN(wanted, MOST_PER_CALL)));
        json_t *page = call_daemon(cli, (struct call){.name = "list",
                                                      .arguments = json_incref(arguments),
                                                      .progress = "Sorting"});
        if (!page)
            return false;
        print_entries(cli, json_object_get(page, "entries"), listing);
        json_object_del(arguments, "after");
        if (*string_at(page, "next"))
            json_object_set(arguments, "after", json_object_get(page, "next"));
        json_decref(page);
        if (!flush_output(&cli->error))
            return false;
    } while (json_object_get(arguments, "after") && listing->shown < listing->to_show);
    return true;
}

static bool run(struct cli *cli)
{
    uint64_t limit = DEFAULT_LIMIT;
    uint64_t page = 1;
    if (!flag_count(cli, "limit", &limit) || !flag_count(cli, "page", &page))
        return false;
    if (flag_value(cli, "all") && (flag_value(cli, "limit") || flag_value(cli, "page")))
        return usage_error(cli, "--all goes with neither --limit nor --page");
    json_t *arguments = json_pack("{ss* sb}", "sort", flag_value(cli, "sort"), "reverse",
                                  flag_value(cli, "reverse") != nullptr);
    struct listing listing = {.to_skip = (page - 1) * limit,
                              .to_show = flag_value(cli, "all") ? INT64_MAX : limit};
    const bool succeeded = filter_add(cli, arguments) && list(cli, arguments, &listing);
    if (succeeded && json_object_get(arguments, "after"))
        fprintf(stderr, "There are more: add --page %" PRIu64 " or --all.\n", page + 1);
    else if (succeeded && !listing.shown && !cli->json && output_is_terminal())
        puts("No entries.");
    json_decref(arguments);
    return succeeded;
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "sort", .value = "ORDER", .help = "what to sort by, latest or largest first (default: used)", .choices = "used, created, size, cost, uses"},
    {.name = "reverse", .help = "turn the order round", .letter = 'r'},
    {.name = "limit", .value = "N", .help = "entries on a page (default: 50)", .letter = 'n'},
    {.name = "page", .value = "N", .help = "the page to show, from 1"},
    {.name = "all", .help = "show every page", .letter = 'a'},
    {}
};
/* clang-format on */

const struct command ls_command = {
    .name = "ls",
    .summary = "List stored entries",
    .details = "The last used come first. SIZE is before compression, and COST is the CPU time "
               "that the conversion took.\n\n"
               "Example: shadercache ls --target msl --sort cost -n 10",
    .flags = {filter_flags, flags},
    .run = run};
