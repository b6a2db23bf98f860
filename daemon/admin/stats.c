/* {"command": "stats"} gives the store's figures merged with the daemon's counters since its start.
 * {"command": "count-bypass"} counts a drop-in's run that went to the real program. */
#include "common/json/json.h"
#include "daemon/admin/admin.h"
#include "daemon/daemon.h"

#include <stdlib.h>
#include <unistd.h>

struct stats_call {
    struct miss_waiter waiter;
    struct store_report report;
    struct admin_call *call;
};

static json_t *tally_json(const struct tally *tally)
{
    const uint64_t *served = tally->served;
    const uint64_t hits =
        served[SHC_SERVED_MEMORY] + served[SHC_SERVED_DISK] + served[SHC_SERVED_REMOTE];
    const uint64_t misses = served[SHC_SERVED_CONVERTED] + served[SHC_SERVED_NONE];
    return json_pack(
        "{sI sI s{sI sI sI} sf sI}", "hits", (json_int_t)hits, "misses", (json_int_t)misses,
        "hits_by_tier", "memory", (json_int_t)served[SHC_SERVED_MEMORY], "disk",
        (json_int_t)served[SHC_SERVED_DISK], "remote", (json_int_t)served[SHC_SERVED_REMOTE],
        "hit_rate", hits ? (double)hits / (double)(hits + misses) : 0.0, "saved_us",
        (json_int_t)tally->saved_us);
}

/* The totals, with each application's own under "clients". */
static json_t *tallies_json(const struct applications *applications)
{
    struct tally total = {};
    json_t *clients = json_object();
    const struct application *application;
    LIST_FOREACH (application, &applications->all, link) {
        uint64_t requests = 0;
        for (size_t tier = 0; tier < TIER_COUNT; tier++) {
            total.served[tier] += application->tally.served[tier];
            requests += application->tally.served[tier];
        }
        total.saved_us += application->tally.saved_us;
        if (requests)
            json_object_set_new(clients, application->name, tally_json(&application->tally));
    }
    json_t *totals = tally_json(&total);
    json_object_set_new(totals, "clients", clients);
    return totals;
}

static json_t *latencies_json(const struct counters *counters)
{
    json_t *tiers = json_object();
    for (uint32_t tier = SHC_SERVED_MEMORY; tier < TIER_COUNT; tier++) {
        const struct latencies *latencies = &counters->latencies[tier];
        json_t *buckets = json_array();
        for (size_t i = 0; i < LATENCY_BUCKETS; i++)
            json_array_append_new(buckets, json_integer((json_int_t)latencies->buckets[i]));
        json_object_set_new(
            tiers, name_of(NAMES_SERVED, tier),
            json_pack("{so sI}", "buckets", buckets, "total_us", (json_int_t)latencies->total_us));
    }
    return tiers;
}

static json_t *causes_json(const struct misses *misses)
{
    json_t *causes = json_object();
    for (enum miss_cause cause = 0; cause < MISS_CAUSE_COUNT; cause++)
        json_object_set_new(causes, miss_cause_name(cause),
                            json_integer((json_int_t)misses->counts[cause]));
    return causes;
}

static json_t *daemon_json(const struct daemon *daemon)
{
    const struct counters *counters = &daemon->counters;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"pid", (uint64_t)getpid()},
        {"uptime_ms", uv_now(&daemon->loop) - daemon->started_ms},
        {"conversions", counters->conversions},
        {"compilations", counters->compilations},
        {"validations", counters->validations},
        {"failures", counters->failures},
        {"worker_deaths", counters->worker_deaths},
        {"bypasses", counters->bypasses},
        {"shared_memory_hits", counters->shared_memory_hits},
        {"memory_bytes", daemon->hot.bytes},
        {"memory_max_bytes", daemon->hot.max_bytes},
        {"connections", daemon->listener.session_count},
        {"jobs_running", daemon->pool.running},
        {"jobs_queued", daemon->pool.schedule.queued},
    };
    json_t *stats =
        json_pack("{ss ss so}", "version", PACKAGE_VERSION, "converter",
                  hash_format(daemon->build.identity).digits, "latency", latencies_json(counters));
    json_object_set_new(stats, "packs", layers_report(&daemon->layers));
    json_object_set_new(stats, "misses_by_cause", causes_json(&daemon->misses));
    json_object_set_new(stats, "remote", remote_report(daemon->remote));
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        json_object_set_new(stats, numbers[i].name, json_integer((json_int_t)numbers[i].value));
    return stats;
}

static void on_store_report(struct store_report *report, json_t *stats)
{
    struct stats_call *pending = CONTAINER_OF(report, struct stats_call, report);
    const struct daemon *daemon = pending->call->daemon;
    if (json_object_update_new(stats, tallies_json(&daemon->applications)) != 0 ||
        json_object_update_new(stats, daemon_json(daemon)) != 0) {
        json_decref(stats);
        stats = nullptr;
    }
    admin_reply(pending->call, stats, nullptr);
    free(pending);
}

static void on_misses_settled(struct miss_waiter *waiter)
{
    struct stats_call *pending = CONTAINER_OF(waiter, struct stats_call, waiter);
    if (!store_report(pending->call->daemon->store, &pending->report))
        on_store_report(&pending->report, nullptr);
}

void admin_stats(struct admin_call *call)
{
    struct stats_call *pending = malloc(sizeof *pending);
    if (!pending) {
        admin_reply(call, nullptr, nullptr);
        return;
    }
    *pending = (struct stats_call){{.done = on_misses_settled}, {on_store_report}, call};
    misses_settle(call->daemon, &pending->waiter);
}

void admin_count_bypass(struct admin_call *call)
{
    call->daemon->counters.bypasses++;
    admin_reply(call, json_object(), nullptr);
}
