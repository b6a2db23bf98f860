#include "cli/report.h"

#include "cli/format.h"
#include "cli/table.h"
#include "cli/text.h"
#include "common/location.h"
#include "common/units.h"

#include <stdlib.h>

#define HISTOGRAM_COLUMNS 40U

#define COUNT(object, name) format_count(number_at(object, name)).text
#define SIZE(object, name) format_size(number_at(object, name)).text

json_t *report_fetch(struct cli *cli)
{
    static const char *const groups[] = {"clients", "entries_by_application"};
    const char *name = flag_value(cli, "application");
    json_t *stats = call_daemon(cli, (struct call){.name = "stats"});
    for (size_t i = 0; stats && name && i < ARRAY_SIZE(groups); i++) {
        json_t *only = json_object();
        json_object_set(only, name, json_object_get(json_object_get(stats, groups[i]), name));
        json_object_set_new(stats, groups[i], only);
    }
    return stats;
}

static uint64_t requests_of(const json_t *tally)
{
    return number_at(tally, "hits") + number_at(tally, "misses");
}

/* "12 options, 3 bindings", leaving out zeroes. With a whole, also their shares of it. */
static void append_parts(struct buffer *text, json_t *parts, uint64_t whole)
{
    const char *separator = ": ";
    const char *name;
    json_t *value;
    json_object_foreach (parts, name, value) {
        const uint64_t count = (uint64_t)json_integer_value(value);
        if (!count)
            continue;
        buffer_printf(text, "%s%s %s", separator, format_count(count).text, name);
        if (whole)
            buffer_printf(text, " (%s)", format_share(count, whole).text);
        separator = ", ";
    }
}

static void add_split(struct table *table, const char *label, uint64_t count, json_t *parts,
                      uint64_t whole)
{
    struct buffer text = {};
    buffer_printf(&text, "%s", format_count(count).text);
    append_parts(&text, parts, whole);
    TABLE_ROW(table, label, checked(text.data));
    buffer_free(&text);
}

static void add_traffic(struct table *table, json_t *stats)
{
    const uint64_t hits = number_at(stats, "hits");
    table_add_pair(table, "Hit rate", "%s of %s", format_share(hits, requests_of(stats)).text,
                   format_count(requests_of(stats)).text);
    add_split(table, "Hits", hits, json_object_get(stats, "hits_by_tier"), requests_of(stats));
    add_split(table, "Misses", number_at(stats, "misses"),
              json_object_get(stats, "misses_by_cause"), 0);
    table_add_pair(table, "Conversions", "%s done, %s failed, %s running, %s waiting",
                   COUNT(stats, "conversions"), COUNT(stats, "failures"),
                   COUNT(stats, "jobs_running"), COUNT(stats, "jobs_queued"));
    if (number_at(stats, "compilations"))
        table_add_pair(table, "", "%s compiled a source to SPIR-V, which is an entry of its own",
                       COUNT(stats, "compilations"));
    TABLE_ROW(table, "Time saved", format_duration(number_at(stats, "saved_us")).text);
}

static void add_store(struct table *table, const json_t *stats)
{
    table_add_pair(table, "Entries", "%s (%s blobs, %s pinned)", COUNT(stats, "entries"),
                   COUNT(stats, "blobs"), COUNT(stats, "pinned"));
    if (is_true_at(stats, "in_memory"))
        TABLE_ROW(table, "On disk", "nothing: there is no usable data folder");
    else
        table_add_pair(table, "On disk", "%s of %s", SIZE(stats, "disk_bytes"),
                       SIZE(stats, "max_bytes"));
    const char *cap = environment_value("SHADERCACHE_MAX_SIZE");
    uint64_t wanted;
    if (cap && parse_size(cap, &wanted, &(struct error){}) &&
        wanted != number_at(stats, "max_bytes"))
        table_add_pair(table, "", "SHADERCACHE_MAX_SIZE=%s applies after 'shadercache stop'", cap);
    const uint64_t compressed = number_at(stats, "compressed_bytes");
    if (compressed)
        table_add_pair(table, "Compression", "%.1fx, %s in %s",
                       (double)number_at(stats, "raw_bytes") / (double)compressed,
                       SIZE(stats, "raw_bytes"), format_size(compressed).text);
    table_add_pair(table, "Shared memory", "%s of %s", SIZE(stats, "memory_bytes"),
                   SIZE(stats, "memory_max_bytes"));
}

static void add_other_tiers(struct table *table, const json_t *stats)
{
    size_t index;
    const json_t *pack;
    json_array_foreach (json_object_get(stats, "packs"), index, pack) {
        if (*string_at(pack, "error"))
            table_add_pair(table, "Pack", "%s is not used: %s", string_at(pack, "file"),
                           string_at(pack, "error"));
        else
            table_add_pair(table, "Pack", "%s: %s entries, %s to convert, %s damaged reads",
                           string_at(pack, "file"), COUNT(pack, "entries"), COUNT(pack, "requests"),
                           COUNT(pack, "damaged_reads"));
    }
    const json_t *remote = json_object_get(stats, "remote");
    if (!json_is_object(remote))
        return;
    table_add_pair(table, "Remote", "%s is %s%s: %s hits, %s misses, %s writes",
                   string_at(remote, "address"), is_true_at(remote, "up") ? "up" : "down",
                   is_true_at(remote, "read_only") ? ", read-only" : "", COUNT(remote, "hits"),
                   COUNT(remote, "misses"), COUNT(remote, "writes"));
    if (*string_at(remote, "last_error"))
        TABLE_ROW(table, "Remote's last error", string_at(remote, "last_error"));
}

/* What is usually nothing is shown only when it is something. */
static void add_events(struct table *table, const json_t *stats)
{
    static const char *const events[][2] = {
        {"evictions", "Evicted"},           {"not_stored", "Not stored"},
        {"damaged_entries", "Damaged"},     {"repairs", "Repairs"},
        {"worker_deaths", "Worker deaths"}, {"bypasses", "Bypasses"}};
    for (size_t i = 0; i < ARRAY_SIZE(events); i++)
        if (number_at(stats, events[i][0]))
            TABLE_ROW(table, events[i][1], COUNT(stats, events[i][0]));
    if (*string_at(stats, "not_storing"))
        TABLE_ROW(table, "Not storing", string_at(stats, "not_storing"));
}

void report_overview(json_t *stats)
{
    struct table table = {.columns = "ll"};
    table_add_pair(&table, "Daemon", "version %s, pid %ju, up %s, %s connected",
                   string_at(stats, "version"), (uintmax_t)number_at(stats, "pid"),
                   format_duration(number_at(stats, "uptime_ms") * 1000).text,
                   COUNT(stats, "connections"));
    add_traffic(&table, stats);
    add_store(&table, stats);
    add_other_tiers(&table, stats);
    add_events(&table, stats);
    table_print(&table);
}

struct user {
    const char *name;
    const json_t *tally;
    uint64_t recent;
    uint64_t entries;
};

static int compare_users(const void *left, const void *right)
{
    const struct user *a = left;
    const struct user *b = right;
    const uint64_t ranks[][2] = {{a->recent, b->recent},
                                 {requests_of(a->tally), requests_of(b->tally)},
                                 {a->entries, b->entries}};
    for (size_t i = 0; i < ARRAY_SIZE(ranks); i++)
        if (ranks[i][0] != ranks[i][1])
            return ranks[i][0] > ranks[i][1] ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Applications that have asked since the daemon started, or that have entries from before. */
static struct user *list_users(json_t *stats, const json_t *earlier, size_t *count)
{
    json_t *clients = json_object_get(stats, "clients");
    json_t *entries = json_object_get(stats, "entries_by_application");
    struct user *users =
        checked(calloc(json_object_size(clients) + json_object_size(entries) + 1, sizeof *users));
    const char *name;
    json_t *value;
    *count = 0;
    json_object_foreach (clients, name, value) {
        const uint64_t before =
            requests_of(json_object_get(json_object_get(earlier, "clients"), name));
        users[(*count)++] =
            (struct user){name, value, requests_of(value) - before, number_at(entries, name)};
    }
    json_object_foreach (entries, name, value)
        if (!json_object_get(clients, name))
            users[(*count)++] = (struct user){name, nullptr, 0, number_at(entries, name)};
    qsort(users, *count, sizeof *users, compare_users);
    return users;
}

void report_applications(json_t *stats, json_t *earlier, size_t max_rows)
{
    size_t count;
    struct user *users = list_users(stats, earlier, &count);
    const uint64_t elapsed_ms = number_at(stats, "uptime_ms") - number_at(earlier, "uptime_ms");
    struct table table = {.columns = earlier ? "lrrrrrr" : "lrrrrr"};
    if (count) {
        putchar('\n');
        TABLE_ROW(&table, "APPLICATION", "HITS", "MISSES", "HIT RATE", "SAVED", "ENTRIES",
                  "PER SECOND");
    }
    for (const struct user *user = users; user < users + MIN(count, max_rows); user++)
        TABLE_ROW(&table, user->name, COUNT(user->tally, "hits"), COUNT(user->tally, "misses"),
                  format_share(number_at(user->tally, "hits"), requests_of(user->tally)).text,
                  format_duration(number_at(user->tally, "saved_us")).text,
                  format_count(user->entries).text,
                  format_count(user->recent * 1000 / MAX(elapsed_ms, 1)).text);
    table_print(&table);
    free(users);
}

static uint64_t bucket_at(const json_t *buckets, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(buckets, index));
}

static void print_histogram(const char *tier, const json_t *latencies)
{
    const json_t *buckets = json_object_get(latencies, "buckets");
    const size_t count = MIN(json_array_size(buckets), 63);
    size_t first = count;
    size_t end = 0;
    uint64_t total = 0;
    uint64_t largest = 1;
    for (size_t i = 0; i < count; i++) {
        first = bucket_at(buckets, i) ? MIN(first, i) : first;
        end = bucket_at(buckets, i) ? i + 1 : end;
        total += bucket_at(buckets, i);
        largest = MAX(largest, bucket_at(buckets, i));
    }
    if (!total)
        return;
    printf("\nLatency over the socket, %s (mean %s)\n", tier,
           format_duration(number_at(latencies, "total_us") / total).text);
    struct table table = {.columns = "lrrl", .indent = 2};
    for (size_t i = first; i < end; i++) {
        char bar[HISTOGRAM_COLUMNS + 1] = {};
        memset(bar, '#', (bucket_at(buckets, i) * HISTOGRAM_COLUMNS + largest - 1) / largest);
        const bool is_last = i && i + 1 == count;
        TABLE_ROW(&table, is_last ? "over" : "up to",
                  format_duration(UINT64_C(1) << (is_last ? i - 1 : i)).text,
                  format_count(bucket_at(buckets, i)).text, bar);
    }
    table_print(&table);
}

void report_latencies(json_t *stats)
{
    const char *tier;
    json_t *latencies;
    json_object_foreach (json_object_get(stats, "latency"), tier, latencies)
        print_histogram(tier, latencies);
}
