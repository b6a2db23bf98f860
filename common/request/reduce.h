/* Brings a list into canonical form: the entries that its judge keeps, sorted and without twins.
 * A judge decides on a copy of one entry, and clears the members of it that cannot matter. All of
 * this is on the path of a hit, and is inlined so that each list gets a loop of its own. */
#ifndef COMMON_REQUEST_REDUCE_H
#define COMMON_REQUEST_REDUCE_H

#include "common/request/encoding.h"
#include "common/request/sieve.h"

#define MAX_ENTRY_WORDS (sizeof(shc_sampler) / sizeof(uint32_t))

/* A list whose entries are plain words. */
struct shape {
    enum tag tag;
    size_t size;
    /* Entries start with a stage, set and binding, or else with `key_words` that identify them. */
    bool placed;
    size_t key_words;
    enum reason (*judge)(const struct rule *rule, void *entry);
    /* As in sieve.h; it never rejects what `judge` keeps. May be NULL. */
    uint64_t (*sieve)(const struct rule *rule, const void *entries, size_t entry_size,
                      size_t count);
};

/* The kept entries of one list, at the end of the canonical form. */
struct kept {
    uint32_t *words;
    size_t count;
    size_t start; /* of the list's heading */
    bool ascending;
};

INLINE uint64_t key_of(const struct shape *shape, const uint32_t *entry)
{
    if (shape->placed)
        return pair_key(entry[1], entry[2]);
    return pair_key(entry[0], shape->key_words > 1 ? entry[1] : 0);
}

INLINE enum reason judge(const struct rule *rule, const struct shape *shape, uint32_t *entry)
{
    if (shape->placed) {
        if (!for_this_stage(rule, entry[0]))
            return REASON_OTHER_STAGE;
        if (entry[0] == rule->stage)
            entry[0] = SHC_STAGE_ANY;
    }
    return shape->judge(rule, entry);
}

/* Walks the entries that a list's sieve passes. */
struct candidates {
    const uint8_t *entries;
    size_t count;
    size_t sieved;
    uint64_t bits; /* of the last SIEVE_ENTRIES before `sieved` */
};

INLINE bool next_candidate(const struct rule *rule, const struct shape *shape,
                           struct candidates *walk, size_t *index)
{
    while (!walk->bits) {
        if (walk->sieved >= walk->count)
            return false;
        const size_t count = MIN(walk->count - walk->sieved, SIEVE_ENTRIES);
        walk->bits =
            shape->sieve && !rule->observer
                ? shape->sieve(rule, walk->entries + walk->sieved * shape->size, shape->size, count)
                : sieve_everything(count);
        walk->sieved += SIEVE_ENTRIES;
    }
    *index = walk->sieved - SIEVE_ENTRIES + (size_t)__builtin_ctzll(walk->bits);
    walk->bits &= walk->bits - 1;
    return true;
}

/* Appends the entries that matter, in the caller's order. */
INLINE struct kept collect(const struct rule *rule, const struct shape *shape, const void *entries,
                           size_t count)
{
    struct normalized *normalized = rule->normalized;
    struct buffer *out = &normalized->canonical;
    struct kept kept = {.start = out->size, .ascending = true};
    const uint32_t heading[] = {list_heading(shape->tag, lists[shape->tag].column_count), 0};
    buffer_append(out, heading, sizeof heading);
    const bool has_uses = shape->tag == TAG_BINDINGS || shape->tag == TAG_REMAPS;
    uint64_t previous = 0;
    struct candidates walk = {.entries = entries, .count = count};
    for (size_t i; next_candidate(rule, shape, &walk, &i);) {
        if (!buffer_reserve(out, shape->size))
            return (struct kept){.start = kept.start, .ascending = true};
        /* Word by word into a local, so that the judge can work in registers. */
        uint32_t entry[MAX_ENTRY_WORDS];
#pragma GCC unroll 32
        for (size_t word = 0; word < shape->size / sizeof *entry; word++)
            memcpy(&entry[word], walk.entries + i * shape->size + word * sizeof *entry,
                   sizeof *entry);
        const enum reason reason = judge(rule, shape, entry);
        uint32_t *stored = (uint32_t *)(out->data + out->size);
#pragma GCC unroll 32
        for (size_t word = 0; word < shape->size / sizeof *entry; word++)
            stored[word] = entry[word];
        rule_report(rule, shape->tag, i, reason, stored);
        /* An input without effect can still contradict another, so it goes only after sorting. */
        if (!reason_keeps(reason) && reason != REASON_AS_DECLARED)
            continue;
        kept.ascending &= !kept.count || key_of(shape, entry) > previous;
        previous = key_of(shape, entry);
        if (has_uses && kept.count < ARRAY_SIZE(normalized->kept))
            normalized->kept[kept.count] = (uint16_t)i;
        kept.count++;
        out->size += shape->size;
    }
    if (has_uses)
        normalized->kept_count = kept.count;
    kept.words = (uint32_t *)(out->data + out->size - kept.count * shape->size);
    return kept;
}

bool refuse_conflict(const struct rule *rule, const struct shape *shape, const uint32_t *entry);
/* Refuses two different entries for one thing. */
bool sort_unique(const struct rule *rule, const struct shape *shape, struct kept *kept);

INLINE void finish(const struct rule *rule, const struct shape *shape, const struct kept *kept)
{
    struct buffer *out = &rule->normalized->canonical;
    out->size = kept->start;
    if (kept->count) {
        kept->words[-1] = (uint32_t)kept->count;
        out->size += 2 * sizeof(uint32_t) + kept->count * shape->size;
    }
}

INLINE bool reduce(const struct rule *rule, const struct shape *shape, const void *entries,
                   size_t count)
{
    if (!count)
        return true;
    struct kept kept = collect(rule, shape, entries, count);
    if (!kept.ascending && !sort_unique(rule, shape, &kept))
        return false;
    finish(rule, shape, &kept);
    return true;
}

#endif
