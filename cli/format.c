#include "cli/format.h"

#include "common/clock.h"
#include "common/util.h"

#include <inttypes.h>
#include <stdio.h>

#define SHOWN_KEY_DIGITS 12

struct short_text format_count(uint64_t count)
{
    char digits[21];
    const int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text out = {};
    for (int from = 0, to = 0; from < size; from++) {
        if (from && (size - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits[from];
    }
    return out;
}

struct unit {
    const char *name;
    double per_next; /* 0 in the last */
};

static struct short_text format_in(const struct unit *units, uint64_t amount)
{
    const struct unit *unit = units;
    double value = (double)amount;
    for (; unit->per_next > 0 && value >= unit->per_next; unit++)
        value /= unit->per_next;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit != units && value < 100, value, unit->name);
    return out;
}

struct short_text format_size(uint64_t bytes)
{
    static const struct unit units[] = {
        {"B", 1024}, {"KiB", 1024}, {"MiB", 1024}, {"GiB", 1024}, {"TiB", 0}};
    return format_in(units, bytes);
}

struct short_text format_duration(uint64_t us)
{
    static const struct unit units[] = {{"us", 1000}, {"ms", 1000}, {"s", 60},
                                        {"min", 60},  {"h", 24},    {"d", 0}};
    return format_in(units, us);
}

struct short_text format_age(uint64_t time_ms)
{
    static const struct unit units[] = {{"s", 60}, {"min", 60}, {"h", 24}, {"d", 0}};
    const uint64_t now_ms = (uint64_t)wall_clock_ms();
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.24s ago",
             format_in(units, (now_ms - MIN(time_ms, now_ms)) / 1000).text);
    return out;
}

struct short_text format_share(uint64_t part, uint64_t whole)
{
    struct short_text out = {"-"};
    if (whole)
        snprintf(out.text, sizeof out.text, "%.1f%%", 100.0 * (double)part / (double)whole);
    return out;
}

struct short_text format_key(const char *key)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*s", SHOWN_KEY_DIGITS, *key ? key : "-");
    return out;
}

struct short_text format_entries(uint64_t count)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.23s %s", format_count(count).text,
             count == 1 ? "entry" : "entries");
    return out;
}
