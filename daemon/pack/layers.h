/* Read-only packs under the cache: what the store lacks is looked for in them, and is not copied.
 */
#ifndef DAEMON_PACK_LAYERS_H
#define DAEMON_PACK_LAYERS_H

#include "daemon/pack/pack.h"

#include <jansson.h>

struct layer {
    char *path;
    struct pack *pack; /* NULL if it could not be opened */
    struct error problem;
    uint32_t usable;
    uint32_t requests; /* that are left to convert */
    atomic_uint damaged_reads;
};

/* Unchanged once open, so any thread may read it. Zeroed means none. */
struct layers {
    struct buffer all;    /* of struct layer */
    struct buffer places; /* sorted by key */
};

static inline size_t count_layers(const struct layers *layers)
{
    return layers->all.size / sizeof(struct layer);
}

static inline struct layer *layer_at(const struct layers *layers, size_t number)
{
    return (struct layer *)layers->all.data + number;
}

/* `paths` is NULL, or packs and folders of them with colons between. A pack that cannot be used is
 * only noted, as the cache works without it. False without memory. */
bool layers_open(struct layers *layers, const char *paths, shc_hash identity);
void layers_close(struct layers *layers);

bool layers_hold(const struct layers *layers, shc_hash key);
/* Fills a zeroed entry as a lookup does, from the first pack whose copy is sound. */
bool layers_find(const struct layers *layers, struct codec *codec, enum entry_kind kind,
                 shc_hash key, struct entry *found);

/* An array with each pack's "file", "entries", "requests", "damaged_reads" and any "error". */
json_t *layers_report(const struct layers *layers);

#endif
