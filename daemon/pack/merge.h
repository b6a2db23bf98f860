/* Merging a pack's results and blobs into the store, all or nothing. */
#ifndef DAEMON_PACK_MERGE_H
#define DAEMON_PACK_MERGE_H

#include "daemon/pack/catalog.h"

struct merge {
    struct catalog catalog; /* of the pack's entries that this build can use as they are */
    struct pack *pack;
    struct codec codec;
    size_t written;         /* of the batch */
    struct buffer deferred; /* of uint32_t: the entries whose marks could not be taken back */
    uint64_t imported, present;
};

/* Wholly decodes the entries that merge_apply would take, instead of applying them. */
bool merge_check(struct merge *merge);
/* An entry that the store has already is kept, and only gains marks. */
bool merge_apply(struct merge *merge);
void merge_free(struct merge *merge);

/* On the store's thread: a step in taking back an unfinished merge. True if there is more. */
bool merge_take_back(struct database *db);

#endif
