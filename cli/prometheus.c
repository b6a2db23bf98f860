/* The text exposition format, version 0.0.4. */
#include "cli/cli.h"
#include "cli/report.h"
#include "cli/text.h"

#include <inttypes.h>

struct metric {
    const char *name; /* a counter if it ends in _total, and otherwise a gauge */
    const char *field;
    const char *help;
    const char *label;  /* if the field is an object: what its members' names are */
    const char *member; /* if those members are objects too: which of theirs to give */
    double per_unit;    /* if the field is not in the metric's unit */
};

/* clang-format off */
static const struct metric metrics[] = {
    {.name = "hits_total", .field = "hits_by_tier", .help = "Requests answered from the cache.", .label = "tier"},
    {.name = "misses_total", .field = "misses", .help = "Requests that the cache could not answer."},
    {.name = "miss_causes_total", .field = "misses_by_cause", .help = "Misses by what set them apart from the nearest entry.", .label = "cause"},
    {.name = "conversions_total", .field = "conversions", .help = "Conversions done."},
    {.name = "compilations_total", .field = "compilations", .help = "Conversions that compiled a source to SPIR-V."},
    {.name = "validations_total", .field = "validations", .help = "Modules that passed the validator."},
    {.name = "failures_total", .field = "failures", .help = "Requests that failed."},
    {.name = "worker_deaths_total", .field = "worker_deaths", .help = "Workers that crashed or passed a limit."},
    {.name = "bypasses_total", .field = "bypasses", .help = "Runs of a drop-in that went to the real program."},
    {.name = "evictions_total", .field = "evictions", .help = "Entries evicted."},
    {.name = "not_stored_total", .field = "not_stored", .help = "Results that could not be stored."},
    {.name = "damaged_entries_total", .field = "damaged_entries", .help = "Damaged entries removed."},
    {.name = "saved_seconds_total", .field = "saved_us", .help = "Conversion time that hits have saved.", .per_unit = 1e6},
    {.name = "uptime_seconds", .field = "uptime_ms", .help = "Time since the daemon started.", .per_unit = 1e3},
    {.name = "entries", .field = "entries", .help = "Stored results and blobs."},
    {.name = "blobs", .field = "blobs", .help = "Stored blobs."},
    {.name = "pinned_entries", .field = "pinned", .help = "Pinned entries."},
    {.name = "disk_bytes", .field = "disk_bytes", .help = "Size of the data folder."},
    {.name = "disk_max_bytes", .field = "max_bytes", .help = "Cap on the data folder."},
    {.name = "raw_bytes", .field = "raw_bytes", .help = "Stored contents before compression."},
    {.name = "compressed_bytes", .field = "compressed_bytes", .help = "Stored contents after compression."},
    {.name = "memory_bytes", .field = "memory_bytes", .help = "Shared memory in use."},
    {.name = "memory_max_bytes", .field = "memory_max_bytes", .help = "Cap on shared memory."},
    {.name = "connections", .field = "connections", .help = "Open connections."},
    {.name = "jobs_running", .field = "jobs_running", .help = "Jobs that workers are running."},
    {.name = "jobs_queued", .field = "jobs_queued", .help = "Jobs that wait for a worker."},
    {.name = "application_hits_total", .field = "clients", .help = "Hits by application.", .label = "application", .member = "hits"},
    {.name = "application_misses_total", .field = "clients", .help = "Misses by application.", .label = "application", .member = "misses"},
    {.name = "application_entries", .field = "entries_by_application", .help = "Entries that an application uses.", .label = "application"},
};

static const struct metric remote_metrics[] = {
    {.name = "remote_up", .field = "up", .help = "Whether the remote tier answers."},
    {.name = "remote_misses_total", .field = "misses", .help = "Lookups that the remote tier could not answer."},
    {.name = "remote_damaged_total", .field = "damaged", .help = "Damaged entries read from the remote tier."},
    {.name = "remote_writes_total", .field = "writes", .help = "Results written to the remote tier."},
    {.name = "remote_dropped_writes_total", .field = "writes_dropped", .help = "Results that were not sent to the remote tier."},
    {.name = "remote_refused_writes_total", .field = "writes_refused", .help = "Results that the remote tier refused."},
    {.name = "remote_read_bytes_total", .field = "bytes_read", .help = "Bytes read from the remote tier."},
    {.name = "remote_written_bytes_total", .field = "bytes_written", .help = "Bytes written to the remote tier."},
    {.name = "remote_outages_total", .field = "outages", .help = "Times that the remote tier went down."},
};
/* clang-format on */

/* Control characters become \xNN as on a terminal. A name's own backslashes become \x5c, so that no
 * two names give one label. */
static void print_label(const char *label, const char *value)
{
    struct buffer safe = {};
    for (const char *at = value; *at;) {
        const size_t size = strcspn(at, "\\");
        text_append_safe(&safe, span_of(at, size), false);
        if (at[size])
            buffer_printf(&safe, "\\x5c");
        at += size + (at[size] != '\0');
    }
    printf("{%s=\"", label);
    for (size_t i = 0; i < safe.size; i++)
        printf(safe.data[i] == '\\' || safe.data[i] == '"' ? "\\%c" : "%c", safe.data[i]);
    printf("\"}");
    buffer_free(&safe);
}

static void print_sample(const struct metric *metric, const char *name, const json_t *value)
{
    printf("shadercache_%s", metric->name);
    if (name)
        print_label(metric->label, name);
    const json_t *sample = metric->member ? json_object_get(value, metric->member) : value;
    const double number = json_is_true(sample) ? 1 : json_number_value(sample);
    printf(" %.15g\n", metric->per_unit > 0 ? number / metric->per_unit : number);
}

static void print_metric(const struct metric *metric, const json_t *stats)
{
    json_t *field = json_object_get(stats, metric->field);
    if (!field)
        return;
    printf("# HELP shadercache_%s %s\n# TYPE shadercache_%s %s\n", metric->name, metric->help,
           metric->name, strstr(metric->name, "_total") ? "counter" : "gauge");
    if (!metric->label)
        print_sample(metric, nullptr, field);
    const char *name;
    json_t *value;
    json_object_foreach (field, name, value)
        print_sample(metric, name, value);
}

#define LATENCY "shadercache_request_duration_seconds"

static void print_histogram(const char *tier, const json_t *latencies)
{
    const json_t *buckets = json_object_get(latencies, "buckets");
    uint64_t count = 0;
    double bound = 1e-6;
    for (size_t i = 0; i < json_array_size(buckets); i++, bound *= 2) {
        count += (uint64_t)json_integer_value(json_array_get(buckets, i));
        if (i + 1 < json_array_size(buckets))
            printf(LATENCY "_bucket{served=\"%s\",le=\"%.6f\"} %" PRIu64 "\n", tier, bound, count);
    }
    printf(LATENCY "_bucket{served=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", tier, count);
    printf(LATENCY "_sum{served=\"%s\"} %.6f\n", tier,
           (double)number_at(latencies, "total_us") / 1e6);
    printf(LATENCY "_count{served=\"%s\"} %" PRIu64 "\n", tier, count);
}

void report_prometheus(json_t *stats)
{
    for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
        print_metric(&metrics[i], stats);
    for (size_t i = 0; i < ARRAY_SIZE(remote_metrics); i++)
        print_metric(&remote_metrics[i], json_object_get(stats, "remote"));
    puts("# HELP " LATENCY " Time to answer a request over the socket.\n"
         "# TYPE " LATENCY " histogram");
    const char *tier;
    json_t *latencies;
    json_object_foreach (json_object_get(stats, "latency"), tier, latencies)
        print_histogram(tier, latencies);
}
