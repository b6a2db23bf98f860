/* Choosing entries, and going through them step by step on the store's thread. */
#ifndef DAEMON_STORE_SCAN_H
#define DAEMON_STORE_SCAN_H

#include "daemon/store/rows.h"

#include <jansson.h>

/* An entry must meet every part that is set. Zeroed, it matches all. */
struct filter {
    const char *application;
    uint32_t kinds; /* masks of 1 << value; only results have a target or stage */
    uint32_t targets;
    uint32_t stages;
    int64_t used_before_ms;
    int64_t used_since_ms;
    bool only_pinned;
    bool with_sources; /* a first step also has the targets and stages of its second steps */
    const shc_hash *other_identity; /* results of any converter but this */
};

/* Reads "application", "kind" (result or blob), "target", "stage", "older_than" and "newer_than"
 * (seconds since the last use) and "pinned" from an object, which must outlive the filter. */
bool filter_from_json(json_t *arguments, struct filter *filter, struct error *error);
bool filter_is_empty(const struct filter *filter);

enum scan_order {
    SCAN_OLDEST_FIRST, /* by when they were stored; with an application, by its first use */
    SCAN_NEWEST_FIRST,
    SCAN_LAST_USED_FIRST,
    SCAN_LAST_USED_LAST,
    SCAN_EVICTION_ORDER /* leaves out pinned entries */
};

/* Zero it, then set the first three. */
struct scan {
    struct filter filter;
    enum scan_order order;
    /* May change or remove the row. Returns false to end the step after it. */
    bool (*visit)(struct scan *scan, struct database *db, const struct row *row);

    uint64_t examined; /* for progress, out of `total`; both count rows that do not match */
    uint64_t total;
    bool finished;
    bool has_position;
    int64_t position[2];
};

/* Skips up to and including a row, given by its id and, in an order of use, its `used_ms` or else
 * 0. Not for the order of eviction or of an application's first use. */
void scan_start_after(struct scan *scan, int64_t used_ms, int64_t id);

/* Visits matching rows until the step is over. Returns true if there may be more. */
bool scan_step(struct scan *scan, struct database *db);

/* Finds the one entry whose key starts with these hexadecimal digits, at least four. */
bool row_by_abbreviation(struct database *db, const char *digits, struct row *row,
                         struct error *error);

#endif
