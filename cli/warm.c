#include "cli/pack.h"
#include "cli/text.h"

static bool run(struct cli *cli)
{
    const struct call call = {.name = "warm", .progress = "Converting"};
    if (cli->operand_count)
        return call_with_packs(cli, call, print_warming);
    json_t *answer = call_daemon(cli, call);
    if (!answer)
        return false;
    if (cli->json)
        print_json(answer, true);
    else if (number_at(answer, "requests"))
        print_warming(answer);
    else
        puts("No result is from another converter build.");
    const bool succeeded = warming_succeeded(cli, answer);
    json_decref(answer);
    return succeeded;
}

const struct command warm_command = {
    .name = "warm",
    .operands = "[PACK]...",
    .summary = "Convert ahead of time: a pack's requests, or those of an older converter",
    .details = "Without a pack, it redoes the stored requests whose results come from another "
               "converter build, most used first, and retires the old results. The daemon also "
               "does that unasked after an upgrade.",
    .run = run};
