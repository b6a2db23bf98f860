/* {"command": "pin" or "unpin", and "keys", a filter or "all"} gives {"matched", "changed"}.
 * The first steps of what was converted from source follow, and count if they change. */
#include "daemon/admin/selection.h"

struct pinning {
    struct selection selection;
    bool pinned;
    json_int_t matched, changed;
    bool is_scanned;
    struct buffer modules; /* shc_hash: the matches' inputs that came from source */
};

static bool visit(struct scan *scan, struct database *db, const struct row *row)
{
    struct pinning *pinning = CONTAINER_OF(scan, struct pinning, selection.scan);
    pinning->matched++;
    if (row->pinned != pinning->pinned) {
        row_set_pinned(db, row->id, pinning->pinned);
        pinning->changed++;
    }
    shc_hash module;
    if (row_find_source_module(db, row, &module))
        buffer_append(&pinning->modules, &module, sizeof module);
    return !pinning->modules.failed || database_out_of_memory(db);
}

/* Returns true if there are more. */
static bool pin_sources(struct pinning *pinning, struct database *db)
{
    const shc_hash *modules = (const shc_hash *)pinning->modules.data;
    while (pinning->modules.size) {
        pinning->modules.size -= sizeof *modules;
        const int64_t changed = sources_follow_pins(
            db, modules[pinning->modules.size / sizeof *modules], pinning->pinned);
        pinning->matched += changed;
        pinning->changed += changed;
        if (database_step_is_over(db))
            break;
    }
    return pinning->modules.size;
}

static bool step(struct selection *selection, struct database *db)
{
    struct pinning *pinning = (struct pinning *)selection;
    if (!pinning->is_scanned) {
        pinning->is_scanned = !selection_step(selection, db);
        if (pinning->is_scanned)
            hashes_sort_unique(&pinning->modules);
        return true;
    }
    if (pin_sources(pinning, db))
        return true;
    /* Unlike a result, a pin cannot be made again after a power cut. */
    database_end(db);
    database_checkpoint(db);
    return false;
}

static void done(struct selection *selection)
{
    struct pinning *pinning = (struct pinning *)selection;
    buffer_free(&pinning->modules);
    selection_end(selection,
                  json_pack("{sI sI}", "matched", pinning->matched, "changed", pinning->changed),
                  nullptr);
}

static void start(struct admin_call *call, bool pinned)
{
    struct selection *selection = selection_new(call, sizeof(struct pinning));
    if (!selection)
        return;
    ((struct pinning *)selection)->pinned = pinned;
    selection->scan.visit = visit;
    selection->step = step;
    selection->done = done;
    if (selection_is_explicit(selection))
        selection_run(selection);
    else
        done(selection);
}

void admin_pin(struct admin_call *call)
{
    start(call, true);
}

void admin_unpin(struct admin_call *call)
{
    start(call, false);
}
