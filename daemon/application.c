#include "daemon/application.h"

#include "common/bounds.h"

#include <jansson.h>
#include <stdlib.h>
#include <uv.h>

#define MAX_APPLICATIONS 1024

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != nullptr;
}

static struct application *find_named(const struct applications *applications, const char *name)
{
    struct application *application;
    LIST_FOREACH (application, &applications->all, link)
        if (strcmp(application->name, name) == 0)
            break;
    return application;
}

struct application *applications_find(struct applications *applications, struct span given)
{
    char text[LIMIT_NAME_BYTES + 1] = {};
    memcpy(text, given.data, MIN(given.size, LIMIT_NAME_BYTES));
    if (!is_utf8(text))
        for (char *at = text; *at; at++)
            *at = (char)(*at & 0x80 ? '?' : *at);
    const char *name = text[0] ? text : "(unnamed)";
    struct application *application = find_named(applications, name);
    if (!application && applications->count >= MAX_APPLICATIONS) {
        name = "(others)";
        application = find_named(applications, name);
    }
    if (!application && (application = calloc(1, sizeof *application + strlen(name) + 1))) {
        memcpy(application->name, name, strlen(name) + 1);
        LIST_INSERT_HEAD(&applications->all, application, link);
        applications->count++;
    }
    return application;
}

void applications_free(struct applications *applications)
{
    for (struct application *at = LIST_FIRST(&applications->all), *next; at; at = next) {
        next = LIST_NEXT(at, link);
        free(at);
    }
    *applications = (struct applications){};
}

void count_answer(struct counters *counters, struct application *application, shc_served served,
                  uint32_t cost_us, uint64_t started_ns)
{
    const uint64_t took_us = (uv_hrtime() - started_ns) / 1000;
    size_t bucket = 0;
    while (bucket + 1 < LATENCY_BUCKETS && took_us > UINT64_C(1) << bucket)
        bucket++;
    counters->latencies[served].buckets[bucket]++;
    counters->latencies[served].total_us += took_us;
    application->tally.served[served]++;
    if (served != SHC_SERVED_NONE && served != SHC_SERVED_CONVERTED && cost_us > took_us)
        application->tally.saved_us += cost_us - took_us;
}
