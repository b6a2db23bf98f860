/* The persistent tier. SQLite and zstd run on the store's own thread; these functions are called
 * on the loop, never wait, and call back on the loop, never from within the call. */
#ifndef DAEMON_STORE_STORE_H
#define DAEMON_STORE_STORE_H

#include "common/error.h"
#include "daemon/entry.h"

#include <jansson.h>
#include <uv.h>

struct daemon;
struct layers;
struct store;

struct store_settings {
    const char *directory; /* locked by the caller; NULL keeps the store in memory */
    uint64_t max_bytes;
    shc_hash identity;
    const struct layers *layers; /* where lookups go after the store; may be NULL */
    struct daemon *daemon;       /* only handed to the events */
    /* A result or blob has left the store by eviction or repair. */
    void (*on_evicted)(struct daemon *daemon, shc_hash key);
    /* So much has been stored that eviction needs to hear of the latest uses. May be NULL. */
    void (*on_turnover)(struct daemon *daemon);
    /* A prefetch has read an entry; summaries come before their results. */
    void (*on_prefetched)(struct daemon *daemon, const struct entry *entry);
};

/* Fails only for a store of a newer format or for lack of memory; damage is repaired. */
struct store *store_open(uv_loop_t *loop, const struct store_settings *settings,
                         struct error *error);
/* The one call that waits: commits everything and joins the thread. Callbacks still due are made
 * before it returns. The loop must run once more to close the store's handles. */
void store_close(struct store *store);

/* False only if the key is certainly absent, which spares a new shader the trip to the thread. */
bool store_may_hold(const struct store *store, shc_hash key);

struct store_lookup {
    enum entry_kind kind;
    shc_hash key;
    shc_hash input_hash; /* for a summary */
    /* `found` is NULL for a missing or damaged entry. */
    void (*done)(struct store_lookup *lookup, const struct entry *found);
};

/* Sees every earlier put. The caller keeps `lookup` until it is done. False without memory. */
bool store_find(struct store *store, struct store_lookup *lookup);

/* Commits soon, in a batch, and counts as a use by `application` unless that is NULL. A blob
 * replaces an earlier one. A summary is kept only while a result of its input is, so putting one
 * alone just updates its verdict. */
void store_put(struct store *store, const struct entry *entry, const char *application);
/* True while so much is waiting to be written that the daemon should take no more in. */
bool store_is_behind(const struct store *store);

/* Notes that an application was served these results or blobs. */
void store_note_uses(struct store *store, const char *application, const shc_hash *keys,
                     size_t count);
/* Reads what the application used before, up to `max_bytes`, in the order of its first use. */
void store_prefetch(struct store *store, const char *application, uint64_t max_bytes);
/* Notes that a client had to wait for this entry to be read. When that keeps happening, reads up to
 * `max_bytes` of the entries that were stored at about the same time. */
void store_prefetch_around(struct store *store, shc_hash key, uint64_t max_bytes);

struct store_report {
    /* `stats` (NULL without memory) holds at least entries and disk_bytes; the callee owns it. */
    void (*done)(struct store_report *report, json_t *stats);
};

/* Counts every earlier put. False without memory. */
bool store_report(struct store *store, struct store_report *report);

#endif
