#include "cli/pack.h"
#include "cli/text.h"

static void print_import(json_t *answer)
{
    static const struct tally_line lines[] = {
        {"entries", "entries", "entry"},
        {.name = "imported", "imported"},
        {.name = "present", "already cached"},
        {.name = "no_room", "without room under the size cap"},
        {.name = "queued", "being converted in the background"},
        {.name = "skipped", "skipped (blobs from another build)"},
        {}};
    print_tally(answer, lines);
}

static void print_check(json_t *answer)
{
    static const struct tally_line lines[] = {{"entries", "entries", "entry"}, {}};
    fputs("sound, with ", stdout);
    print_tally(answer, lines);
}

static bool run(struct cli *cli)
{
    const bool checks = flag_value(cli, "check") != nullptr;
    if (!checks && flag_value(cli, "reconvert"))
        return call_with_packs(cli, (struct call){.name = "warm", .progress = "Converting"},
                               print_warming);
    const struct call call = {.name = "import",
                              .arguments = json_pack("{sb}", "check", checks),
                              .progress = checks ? "Checking" : "Importing"};
    return call_with_packs(cli, call, checks ? print_check : print_import);
}

static const struct flag flags[] = {
    {.name = "reconvert", .help = "trust only the inputs and requests, and convert them here"},
    {.name = "check", .help = "only verify the packs"},
    {}};

const struct command import_command = {
    .name = "import",
    .operands = "PACK...",
    .summary = "Merge packs into the cache",
    .details = "Every checksum is verified before anything changes. A pack from another converter "
               "build supplies only its requests, which are converted in the background. The file "
               "- is standard input.",
    .flags = {flags},
    .min_operands = 1,
    .run = run};
