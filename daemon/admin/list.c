/* {"command": "list", a filter, "sort", "reverse", "limit", "after"} gives {"entries", "next",
 * "total"}: one page, and what "after" must be for the next, or null after the last.
 *
 * Where an index has the order, the scan ends with the page. Otherwise it sees every entry that
 * the filter allows, and keeps only the best so far. */
#include "daemon/admin/selection.h"
#include "daemon/daemon.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_PAGE_ENTRIES 50
#define MAX_PAGE_ENTRIES 10000
/* Going through so few entries of an application beats looking for them among all others. */
#define FEW_ENTRIES 20000

enum sort {
    SORT_USED,
    SORT_CREATED,
    SORT_SIZE,
    SORT_COST,
    SORT_USES
};

static const char *const sort_names[] = {[SORT_USED] = "used",
                                         [SORT_CREATED] = "created",
                                         [SORT_SIZE] = "size",
                                         [SORT_COST] = "cost",
                                         [SORT_USES] = "uses"};

/* An entry's place in the listing: the lowest comes first. */
struct rank {
    int64_t value, id;
};

struct listing {
    struct selection selection;
    enum sort sort;
    bool is_reversed;
    size_t limit;
    bool has_start;
    struct rank start; /* the last of the page before */
    bool is_planned, is_in_order, is_chosen;
    struct buffer best;
    size_t described;
    json_t *entries;
    json_int_t total;
};

/* Turns a column's value into a part of a rank, and back. */
static int64_t orient(const struct listing *listing, int64_t value)
{
    return listing->is_reversed ? value : ~value;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static size_t best_count(const struct listing *listing)
{
    return listing->best.size / sizeof(struct rank);
}

/* One more than a page tells whether there is another. */
static void keep_best(struct listing *listing)
{
    if (listing->best.size)
        qsort(listing->best.data, best_count(listing), sizeof(struct rank), compare_ranks);
    listing->best.size = MIN(best_count(listing), listing->limit + 1) * sizeof(struct rank);
}

static bool visit(struct scan *scan, struct database *db, const struct row *row)
{
    struct listing *listing = CONTAINER_OF(scan, struct listing, selection.scan);
    const int64_t values[] = {[SORT_USED] = row->used_ms,
                              [SORT_CREATED] = 0, /* ids rise with time, whatever the clock does */
                              [SORT_SIZE] = row->size,
                              [SORT_COST] = row->cost_us,
                              [SORT_USES] = row->uses};
    const struct rank rank = {orient(listing, values[listing->sort]), orient(listing, row->id)};
    if (listing->has_start && compare_ranks(&rank, &listing->start) <= 0)
        return true;
    buffer_append(&listing->best, &rank, sizeof rank);
    if (listing->best.failed)
        return database_out_of_memory(db);
    if (best_count(listing) > 2 * (listing->limit + 1))
        keep_best(listing);
    listing->is_chosen = listing->is_in_order && best_count(listing) > listing->limit;
    return !listing->is_chosen;
}

static void plan(struct listing *listing, struct database *db)
{
    struct scan *scan = &listing->selection.scan;
    const char *application = scan->filter.application;
    listing->is_planned = true;
    listing->total = entry_count(db);
    if (listing->sort > SORT_CREATED || listing->selection.keys ||
        (application && application_entry_count(db, application) < FEW_ENTRIES))
        return;
    if (listing->sort == SORT_USED)
        scan->order = listing->is_reversed ? SCAN_LAST_USED_LAST : SCAN_LAST_USED_FIRST;
    else if (!listing->is_reversed)
        scan->order = SCAN_NEWEST_FIRST;
    else if (application) /* its entries come in the order of its first use */
        return;
    listing->is_in_order = true;
    if (listing->has_start)
        scan_start_after(scan, orient(listing, listing->start.value),
                         orient(listing, listing->start.id));
}

static bool describe_some(struct listing *listing, struct database *db)
{
    const struct rank *best = (const struct rank *)listing->best.data;
    const shc_hash identity = listing->selection.call->daemon->build.identity;
    while (listing->described < MIN(best_count(listing), listing->limit)) {
        struct row row;
        if (row_by_id(db, orient(listing, best[listing->described++].id), &row) &&
            json_array_append_new(listing->entries, row_to_json(db, &row, identity)) != 0)
            return database_out_of_memory(db);
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static bool step(struct selection *selection, struct database *db)
{
    struct listing *listing = (struct listing *)selection;
    if (!listing->is_planned)
        plan(listing, db);
    if (!listing->is_chosen) {
        if (selection_step(selection, db))
            return true;
        listing->is_chosen = true;
        keep_best(listing);
    }
    return describe_some(listing, db);
}

static void done(struct selection *selection)
{
    struct listing *listing = (struct listing *)selection;
    json_t *next = json_null();
    if (best_count(listing) > listing->limit) {
        const struct rank *last = (const struct rank *)listing->best.data + listing->limit - 1;
        next = json_sprintf("%" PRId64 ".%" PRId64, orient(listing, last->value),
                            orient(listing, last->id));
    }
    buffer_free(&listing->best);
    selection_end(
        selection,
        json_pack("{so so sI}", "entries", listing->entries, "next", next, "total", listing->total),
        nullptr);
}

static bool read_start(struct listing *listing, const char *after)
{
    char *end;
    listing->start.value = orient(listing, strtoll(after, &end, 10));
    listing->has_start = *end == '.';
    if (listing->has_start)
        listing->start.id = orient(listing, strtoll(end + 1, &end, 10));
    return (listing->has_start && !*end) ||
           selection_refuse(&listing->selection, "\"after\" is not what an earlier page gave");
}

static bool read_arguments(struct listing *listing)
{
    struct selection *selection = &listing->selection;
    const char *sort = sort_names[SORT_USED], *after = nullptr;
    json_int_t limit = DEFAULT_PAGE_ENTRIES;
    json_error_t cause;
    if (json_unpack_ex(selection->call->arguments, &cause, 0, "{s?s s?s s?I}", "sort", &sort,
                       "after", &after, "limit", &limit))
        return selection_refuse(selection, cause.text);
    if (limit < 1 || limit > MAX_PAGE_ENTRIES)
        return selection_refuse(selection, "a page has 1 to 10000 entries");
    listing->limit = (size_t)limit;
    listing->is_reversed = admin_flag(selection->call, "reverse");
    while (strcmp(sort, sort_names[listing->sort]) != 0)
        if (++listing->sort == ARRAY_SIZE(sort_names))
            return selection_refuse(selection, "sort by used, created, size, cost or uses");
    return !after || read_start(listing, after);
}

void admin_list(struct admin_call *call)
{
    struct selection *selection = selection_new(call, sizeof(struct listing));
    if (!selection)
        return;
    struct listing *listing = (struct listing *)selection;
    listing->entries = json_array();
    selection->scan.visit = visit;
    selection->step = step;
    selection->done = done;
    if (read_arguments(listing))
        selection_run(selection);
    else
        done(selection);
}
