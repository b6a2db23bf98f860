/* Small sorted tables keyed by two words, as summaries and results hold them. */
#ifndef COMMON_REQUEST_PAIRS_H
#define COMMON_REQUEST_PAIRS_H

#include "common/buffer.h"

/* Together, the two words of the key compare as one little-endian number. */
struct pair {
    uint32_t minor;
    uint32_t major;
    uint32_t value;
};

struct pairs {
    const struct pair *items;
    size_t count;
};

static inline uint64_t pair_key(uint32_t major, uint32_t minor)
{
    return (uint64_t)major << 32 | minor;
}

static inline void pairs_add(struct buffer *pairs, uint32_t major, uint32_t minor, uint32_t value)
{
    const struct pair pair = {minor, major, value};
    buffer_append(pairs, &pair, sizeof pair);
}

/* Sorts, joins the values of equal keys with OR, and returns the number left. */
uint32_t pairs_sort(struct buffer *pairs);

static inline struct pairs pairs_take(struct reader *reader, size_t count)
{
    const void *items = reader_take_array(reader, count, sizeof(struct pair));
    return (struct pairs){(const struct pair *)items, items ? count : 0};
}

/* Bisects without a branch that depends on the data. */
static inline const struct pair *pairs_find(struct pairs pairs, uint32_t major, uint32_t minor)
{
    if (!pairs.count)
        return nullptr;
    const uint64_t key = pair_key(major, minor);
    const struct pair *at = pairs.items;
    for (size_t left = pairs.count; left > 1; left -= left / 2) {
        const struct pair *middle = at + left / 2;
        at = pair_key(middle->major, middle->minor) <= key ? middle : at;
    }
    return pair_key(at->major, at->minor) == key ? at : nullptr;
}

/* For searches that tend to come in order: tries the pair after the last that was found. */
static inline const struct pair *pairs_find_next(struct pairs pairs, size_t *cursor, uint32_t major,
                                                 uint32_t minor)
{
    if (*cursor < pairs.count && pairs.items[*cursor].major == major &&
        pairs.items[*cursor].minor == minor)
        return &pairs.items[(*cursor)++];
    const struct pair *found = pairs_find(pairs, major, minor);
    if (found)
        *cursor = (size_t)(found - pairs.items) + 1;
    return found;
}

#endif
