/* {"command": "evict", "dry_run", and "keys", a filter, "all" or "to_size"} gives {"evicted",
 * "bytes", "pinned_kept", "dry_run", "disk_bytes", "keys"}. With "to_size", which a filter may
 * narrow, the entries least worth keeping go until the folder is no larger. */
#include "daemon/admin/selection.h"
#include "daemon/daemon.h"
#include "daemon/store/space.h"

enum stage {
    STAGE_MEASURE,
    STAGE_EVICT,
    STAGE_COUNT_PINS, /* that kept the folder above "to_size" */
    STAGE_RELEASE
};

struct eviction {
    struct selection selection;
    const char *directory;
    enum stage stage;
    bool is_dry_run;
    bool has_size;
    uint64_t size;
    uint64_t expected_bytes; /* in a dry run, what the folder would take by now */
    uint64_t other_bytes;    /* of the folder, what is not the database */
    json_int_t evicted, bytes, pinned_kept, disk_bytes;
    json_t *keys;
};

static bool is_small_enough(struct eviction *eviction, struct database *db)
{
    return eviction->has_size &&
           (eviction->is_dry_run ? eviction->expected_bytes
                                 : space_measure(db) + eviction->other_bytes) <= eviction->size;
}

static bool visit(struct scan *scan, struct database *db, const struct row *row)
{
    struct eviction *eviction = CONTAINER_OF(scan, struct eviction, selection.scan);
    if (row->pinned) {
        eviction->pinned_kept++;
        return true;
    }
    eviction->evicted++;
    eviction->bytes += row->size;
    if (json_array_size(eviction->keys) < MAX_LISTED_KEYS)
        json_array_append_new(eviction->keys, json_string(hash_format(row->key).digits));
    if (!eviction->is_dry_run) {
        row_remove(db, row);
    } else if (eviction->has_size) {
        const uint64_t share = space_share_of(db, row);
        eviction->expected_bytes -= MIN(share, eviction->expected_bytes);
    }
    return !is_small_enough(eviction, db);
}

static void measure(struct eviction *eviction, struct database *db)
{
    const uint64_t used = space_measure(db);
    eviction->other_bytes = space_beside_database(eviction->directory);
    eviction->expected_bytes = used + eviction->other_bytes;
}

static enum stage evict_some(struct eviction *eviction, struct database *db)
{
    struct selection *selection = &eviction->selection;
    if (is_small_enough(eviction, db))
        return STAGE_RELEASE;
    if (!eviction->is_dry_run)
        database_lengthen_step(db);
    if (selection_step(selection, db))
        return STAGE_EVICT;
    if (!eviction->has_size)
        return STAGE_RELEASE;
    selection->scan.filter.only_pinned = true;
    selection->scan.order = SCAN_OLDEST_FIRST;
    selection_rewind(selection);
    return STAGE_COUNT_PINS;
}

static bool step(struct selection *selection, struct database *db)
{
    struct eviction *eviction = (struct eviction *)selection;
    switch (eviction->stage) {
    case STAGE_MEASURE:
        measure(eviction, db);
        eviction->stage = STAGE_EVICT;
        break;
    case STAGE_EVICT:
        eviction->stage = evict_some(eviction, db);
        break;
    case STAGE_COUNT_PINS:
        eviction->stage = selection_step(selection, db) ? STAGE_COUNT_PINS : STAGE_RELEASE;
        break;
    case STAGE_RELEASE:
        if (!eviction->is_dry_run && space_release(db))
            break;
        eviction->disk_bytes = (json_int_t)space_of_folder(eviction->directory);
        return false;
    }
    return true;
}

static void done(struct selection *selection)
{
    const struct eviction *eviction = (struct eviction *)selection;
    /* Memory may also hold what could not be stored. Pinned entries come back from the disk. */
    if (admin_flag(selection->call, "all") && !eviction->is_dry_run && !selection->task.failed)
        hot_clear(&selection->call->daemon->hot);
    selection_end(selection,
                  json_pack("{sI sI sI sb sI so}", "evicted", eviction->evicted, "bytes",
                            eviction->bytes, "pinned_kept", eviction->pinned_kept, "dry_run",
                            eviction->is_dry_run, "disk_bytes", eviction->disk_bytes, "keys",
                            eviction->keys),
                  nullptr);
}

static bool read_size(struct eviction *eviction, const json_t *size)
{
    struct selection *selection = &eviction->selection;
    if (!json_is_integer(size) || json_integer_value(size) < 0)
        return selection_refuse(selection, "\"to_size\" must be a number of bytes");
    if (selection->keys || admin_flag(selection->call, "all"))
        return selection_refuse(selection, "a size cannot go with keys or --all");
    eviction->has_size = true;
    eviction->size = (uint64_t)json_integer_value(size);
    selection->scan.order = SCAN_EVICTION_ORDER;
    return true;
}

void admin_evict(struct admin_call *call)
{
    struct selection *selection = selection_new(call, sizeof(struct eviction));
    if (!selection)
        return;
    struct eviction *eviction = (struct eviction *)selection;
    eviction->directory = store_settings(call->daemon->store)->directory;
    eviction->is_dry_run = admin_flag(selection->call, "dry_run");
    eviction->keys = json_array();
    selection->task.frees_space = !eviction->is_dry_run;
    selection->scan.visit = visit;
    selection->step = step;
    selection->done = done;
    const json_t *size = json_object_get(call->arguments, "to_size");
    if (size ? read_size(eviction, size) : selection_is_explicit(selection))
        selection_run(selection);
    else
        done(selection);
}
