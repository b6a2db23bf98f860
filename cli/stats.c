#include "cli/report.h"
#include "cli/text.h"

static bool run(struct cli *cli)
{
    const bool as_prometheus = flag_value(cli, "prometheus") != nullptr;
    if (as_prometheus && cli->json)
        return usage_error(cli, "give either --json or --prometheus");
    json_t *stats = report_fetch(cli);
    if (!stats)
        return false;
    if (cli->json) {
        print_json(stats, true);
    } else if (as_prometheus) {
        report_prometheus(stats);
    } else {
        report_overview(stats);
        report_applications(stats, nullptr, SIZE_MAX);
        report_latencies(stats);
    }
    json_decref(stats);
    return true;
}

static const struct flag flags[] = {
    {.name = "prometheus", .help = "print Prometheus's text format"}, {}};

const struct command stats_command = {
    .name = "stats",
    .summary = "Show hit rates, time saved, sizes and latencies",
    .details = "Requests are counted from the daemon's start; entries and sizes are the store's.",
    .flags = {flags},
    .run = run};
