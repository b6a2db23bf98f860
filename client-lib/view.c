#include "client-lib/view.h"

#include <stdlib.h>

void view_install(shc_client *client, int index, int log)
{
    struct mapping *index_mapping = mapping_open(index, sizeof(struct hot_index), SHARE_READ_ONLY);
    struct mapping *log_mapping = mapping_open(log, sizeof(struct hit_log), SHARE_WRITABLE);
    struct view *view = index_mapping && log_mapping ? calloc(1, sizeof *view) : nullptr;
    if (!view) {
        reclaim_retire(index_mapping);
        reclaim_retire(log_mapping);
        return;
    }
    view->index = index_mapping->base;
    view->log = log_mapping->base;
    view->retirements_seen = atomic_load(&view->index->retirements);
    view->index_mapping = index_mapping;
    view->log_mapping = log_mapping;
    index_mapping->companion = view;
    atomic_store(&client->view, view);
}

static bool is_live(const struct view *view, uint32_t serial)
{
    return atomic_load(&view->index->serials[serial % HOT_MAX_SEGMENTS]) == serial;
}

void view_add_segment(shc_client *client, uint32_t serial, int segment)
{
    struct view *view = atomic_load(&client->view);
    if (!view || !view_is_alive(view) || !is_live(view, serial))
        return;
    _Atomic(struct mapping *) *place = &view->segments[serial % HOT_MAX_SEGMENTS];
    const struct mapping *present = atomic_load(place);
    if (present && present->serial == serial)
        return;
    struct mapping *mapping = mapping_open(segment, sizeof(struct hot_record), SHARE_READ_ONLY);
    if (!mapping)
        return;
    mapping->serial = serial;
    reclaim_retire(atomic_exchange(place, mapping));
}

void view_tidy(struct view *view)
{
    atomic_store(&view->retirements_seen, atomic_load(&view->index->retirements));
    for (size_t i = 0; i < HOT_MAX_SEGMENTS; i++) {
        const struct mapping *mapping = atomic_load(&view->segments[i]);
        if (mapping && !is_live(view, mapping->serial))
            reclaim_retire(atomic_exchange(&view->segments[i], nullptr));
    }
}

void view_retire(shc_client *client)
{
    struct view *view = atomic_exchange(&client->view, nullptr);
    client->view_link = nullptr;
    if (!view)
        return;
    for (size_t i = 0; i < HOT_MAX_SEGMENTS; i++)
        reclaim_retire(atomic_load(&view->segments[i]));
    reclaim_retire(view->log_mapping);
    reclaim_retire(view->index_mapping);
}
