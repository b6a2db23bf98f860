/* {"command": "pin" or "unpin", and "keys", a filter or "all"} gives {"matched", "changed"}. */
#include "daemon/admin/selection.h"

struct pinning {
    struct selection selection;
    bool pinned;
    json_int_t matched, changed;
};

static bool visit(struct scan *scan, struct database *db, const struct row *row)
{
    struct pinning *pinning = CONTAINER_OF(scan, struct pinning, selection.scan);
    pinning->matched++;
    if (row->pinned != pinning->pinned) {
        row_set_pinned(db, row->id, pinning->pinned);
        pinning->changed++;
    }
    return true;
}

static bool step(struct selection *selection, struct database *db)
{
    if (selection_step(selection, db))
        return true;
    /* Unlike a result, a pin cannot be made again after a power cut. */
    database_end(db);
    database_checkpoint(db);
    return false;
}

static void done(struct selection *selection)
{
    const struct pinning *pinning = (struct pinning *)selection;
    selection_end(selection,
                  json_pack("{sI sI}", "matched", pinning->matched, "changed", pinning->changed),
                  NULL);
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
