/* A chore that lists entries and then goes through them in batches. */
#ifndef DAEMON_PACK_CATALOG_H
#define DAEMON_PACK_CATALOG_H

#include "daemon/chore.h"
#include "daemon/pack/pack.h"
#include "daemon/store/scan.h"

#define BATCH_ENTRIES 2048U

struct listed {
    shc_hash key;
    uint32_t uses;
    uint32_t position;
};

struct catalog {
    struct chore chore;
    struct scan scan;
    bool with_payloads;
    size_t batch_limit; /* 0, or fewer than BATCH_ENTRIES */

    struct buffer listing; /* of struct listed */
    size_t next;           /* in the listing */
    uint64_t unreadable;

    struct pack_entry batch[BATCH_ENTRIES];
    size_t batch_count;
    size_t batch_bytes;
};

static inline struct listed *catalog_listed(const struct catalog *catalog)
{
    return (struct listed *)catalog->listing.data;
}

static inline size_t catalog_count(const struct catalog *catalog)
{
    return catalog->listing.size / sizeof(struct listed);
}

/* Check `listing.failed` after the last. */
void catalog_append(struct catalog *catalog, shc_hash key, uint32_t uses, uint32_t position);
/* Lists the stored entries that meet `scan.filter`, oldest first. */
bool catalog_list_store(struct catalog *catalog);

/* Replaces the batch with the next stored entries, leaving out those that have gone or are damaged.
 */
bool catalog_read_store(struct catalog *catalog);
/* The same from a pack, whose index is `position`. A damaged entry fails the chore. */
bool catalog_read_pack(struct catalog *catalog, const struct pack *pack, struct codec *codec,
                       unsigned parts);
void catalog_free(struct catalog *catalog);

/* As pack_open, but it checks every content too. */
struct pack *chore_open_pack(struct chore *chore, int file, struct bytes *memory);

/* Gives a row the applications, the use count and the pin of an entry, taking none away. */
void row_take_marks(struct database *db, int64_t id, const struct pack_entry *entry);

#endif
