/* The layout of shared memory, the same for 32- and 64-bit processes.
 *
 * The daemon alone writes the index and the segments. It appends a record to a segment, never to
 * change it, and then publishes its place in one atomic slot. Slots move when the index grows or
 * loses an entry, so a reader may miss what is there, but it compares the whole key in the record,
 * so it never finds the wrong one. */
#ifndef COMMON_HOT_TABLE_H
#define COMMON_HOT_TABLE_H

#include "common/hash.h"
#include "common/mailbox.h"
#include "common/platform/platform.h"
#include "common/request/normalize.h"

#define HOT_LAYOUT_VERSION 1U
#define HOT_TABLE_VERSION (HOT_LAYOUT_VERSION << 16 | KEY_RULE_VERSION)

#define HOT_MAX_SEGMENTS 1024U
#define HOT_MAX_SLOTS (1U << 20)
#define HOT_MAX_RECORDS (HOT_MAX_SLOTS / 2)
#define HOT_RECORD_ALIGNMENT 64U
/* Threads of a client spread over this many cache lines for what they must write. */
#define HOT_LANES 16U

/* The values are stored. */
enum entry_kind : uint32_t {
    ENTRY_SUMMARY = 0,
    ENTRY_RESULT = 1,
    ENTRY_BLOB = 2
};

/* A payload is kept in two parts. The lead, which a hit reads, follows the record; the body (a
 * result's code, a blob's data) lies towards the segment's end, and a NUL follows it. So the leads
 * of many entries share a page. */
struct hot_record {
    shc_hash key;
    enum entry_kind kind;
    uint32_t lead_size;
    uint32_t ticket; /* its bit in a hit log */
    uint32_t cost_us;
    uint32_t body_offset;
    uint32_t body_size;
    /* In a summary, where its input's latest result was: a slot's value under the bits of the key
     * that choose the slot. It changes at any time, and is good only for prefetching. */
    uint64_t hint;
};

struct hot_index {
    struct life_sign life;
    shc_hash identity;
    atomic_uint_least32_t closed;
    atomic_uint_least32_t slot_mask;
    /* Counts retired segments, so that clients know when to unmap some. */
    atomic_uint_least32_t retirements;
    /* The serial number of each live segment, at that number modulo the array's size. */
    alignas(64) atomic_uint_least32_t serials[HOT_MAX_SEGMENTS];
    /* Linear probing. From the top: 16 bits of the key, a segment's serial number (never 0 and
     * never reused), and the record's offset in units of its alignment. */
    alignas(64) atomic_uint_least64_t slots[HOT_MAX_SLOTS];
};

static inline uint64_t hot_slot_make(shc_hash key, uint32_t serial, size_t offset)
{
    return key.high >> 48 << 48 | (uint64_t)serial << 16 | offset / HOT_RECORD_ALIGNMENT;
}

static inline uint32_t hot_slot_serial(uint64_t slot)
{
    return (uint32_t)(slot >> 16);
}

static inline size_t hot_slot_offset(uint64_t slot)
{
    return (size_t)(slot & 0xffff) * HOT_RECORD_ALIGNMENT;
}

#define HOT_HINT_SHIFT 44

static inline uint64_t hot_hint_make(uint64_t slot, shc_hash key)
{
    return key.low << HOT_HINT_SHIFT | slot % (UINT64_C(1) << HOT_HINT_SHIFT);
}

struct hot_probe {
    uint32_t position;
    uint32_t mask;
    uint32_t steps;
};

static inline struct hot_probe hot_probe_start(const struct hot_index *index, shc_hash key)
{
    const uint32_t mask =
        atomic_load_explicit(&index->slot_mask, memory_order_relaxed) % HOT_MAX_SLOTS;
    return (struct hot_probe){((uint32_t)key.low - 1) & mask, mask, 0};
}

/* Stops at the next slot that may be the key's, and returns it, or at an empty one. */
static inline uint64_t hot_probe_next(const struct hot_index *index, shc_hash key,
                                      struct hot_probe *probe)
{
    while (probe->steps++ <= probe->mask) {
        probe->position = (probe->position + 1) & probe->mask;
        const uint64_t slot =
            atomic_load_explicit(&index->slots[probe->position], memory_order_acquire);
        if (slot == 0 || slot >> 48 == key.high >> 48)
            return slot;
    }
    return 0;
}

/* What a client writes: its hits, and prefetches. The daemon drains it, and trusts nothing in it.
 */
struct hit_log {
    struct {
        alignas(64) atomic_uint_least64_t hits;
        atomic_uint_least64_t saved_us;
    } lanes[HOT_LANES];
    atomic_uint_least32_t tickets[HOT_MAX_RECORDS / 32];
    struct mailbox mailbox;
};

#endif
