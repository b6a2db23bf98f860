#include "cli/cli.h"
#include "cli/text.h"

static bool run(struct cli *cli)
{
    bool was_running;
    if (!client_stop_daemon(cli->client, &was_running, &cli->error))
        return false;
    if (cli->json)
        printf("{\"was_running\":%s}\n", was_running ? "true" : "false");
    else if (output_is_terminal())
        puts(was_running ? "Stopped." : "No daemon was running.");
    return true;
}

const struct command stop_command = {
    .name = "stop",
    .summary = "Stop the daemon",
    .details = "Returns once everything is on disk and the daemon is gone. It succeeds if none is "
               "running.",
    .run = run};
