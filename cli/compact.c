#include "cli/cli.h"
#include "cli/format.h"
#include "cli/text.h"

static void print(json_t *answer)
{
    printf("Compacted the store from %s to %s.\n",
           format_size(number_at(answer, "bytes_before")).text,
           format_size(number_at(answer, "bytes_after")).text);
}

static bool run(struct cli *cli)
{
    return call_and_print(cli, (struct call){.name = "compact", .progress = "Compacting"}, print);
}

const struct command compact_command = {
    .name = "compact",
    .summary = "Compress the store harder, and give the space back",
    .details = "It trains dictionaries on the stored shaders. The daemon also does this when it is "
               "idle. Requests are served meanwhile, and an interruption keeps what has been done.",
    .run = run};
