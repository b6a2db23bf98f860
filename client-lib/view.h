/* A client's mappings of one daemon's shared memory. */
#ifndef CLIENT_LIB_VIEW_H
#define CLIENT_LIB_VIEW_H

#include "client-lib/client.h"
#include "client-lib/reclaim.h"

struct view {
    const struct hot_index *index;
    struct hit_log *log;
    atomic_uint_least32_t retirements_seen;
    struct mapping *index_mapping;
    struct mapping *log_mapping;
    _Atomic(struct mapping *) segments[HOT_MAX_SEGMENTS];
};

static inline bool view_is_alive(const struct view *view)
{
    return life_sign_is_alive(&view->index->life) &&
           !atomic_load_explicit(&view->index->closed, memory_order_relaxed);
}

static inline bool view_is_tidy(const struct view *view)
{
    return atomic_load_explicit(&view->index->retirements, memory_order_relaxed) ==
           atomic_load_explicit(&view->retirements_seen, memory_order_relaxed);
}

/* These need the library's lock, and leave the descriptors to the caller. Where memory cannot be
 * mapped they do nothing, and the socket serves instead. */
void view_install(shc_client *client, int index, int log);
void view_add_segment(shc_client *client, uint32_t serial, int segment);
/* Lets go of the segments that the daemon has retired. */
void view_tidy(struct view *view);
void view_retire(shc_client *client);

#endif
