#ifndef DAEMON_ENTRY_H
#define DAEMON_ENTRY_H

#include "common/hot_table.h"
#include "daemon/bytes.h"

/* What it takes to do a conversion again. */
struct recipe {
    shc_hash input_hash;
    shc_language language;
    struct bytes *input;
    struct bytes *request; /* normalized and encoded */
};

/* Something cached. A callee that keeps one takes references of its own, with entry_ref. */
struct entry {
    enum entry_kind kind;
    shc_hash key;
    struct bytes *payload; /* a summary, a result record or a blob's data */
    uint32_t cost_us;      /* the CPU time that making it took */
    shc_hash summary_key;  /* given only with a prefetched result */

    /* The rest is given when storing, and is not returned by a lookup. */
    shc_hash identity;
    struct recipe recipe;  /* of a summary, only the input's hash and language */
    struct bytes *summary; /* of a result's input, if its language has one */
    shc_target target;
    shc_stage stage;
    struct bytes *blob_space;
};

static inline struct entry entry_ref(const struct entry *entry)
{
    bytes_ref(entry->payload);
    bytes_ref(entry->recipe.input);
    bytes_ref(entry->recipe.request);
    bytes_ref(entry->summary);
    bytes_ref(entry->blob_space);
    return *entry;
}

static inline void entry_unref(struct entry *entry)
{
    bytes_unref(entry->payload);
    bytes_unref(entry->recipe.input);
    bytes_unref(entry->recipe.request);
    bytes_unref(entry->summary);
    bytes_unref(entry->blob_space);
    *entry = (struct entry){};
}

#endif
