/* A Bloom filter of the stored keys, which any thread may use. Keys are hashes already. A removed
 * key stays in it, which costs only a lookup. */
#ifndef DAEMON_STORE_KEY_FILTER_H
#define DAEMON_STORE_KEY_FILTER_H

#include "common/hash.h"

#include <stdatomic.h>

#define KEY_FILTER_WORDS (256 * KIB / sizeof(uint32_t))

struct key_filter {
    _Atomic uint32_t words[KEY_FILTER_WORDS];
};

static inline uint32_t key_filter_bits(shc_hash key)
{
    return 1U << (key.high & 31) | 1U << (key.high >> 5 & 31) | 1U << (key.high >> 10 & 31);
}

static inline void key_filter_add(struct key_filter *filter, shc_hash key)
{
    filter->words[key.low % KEY_FILTER_WORDS] |= key_filter_bits(key);
}

static inline bool key_filter_may_hold(const struct key_filter *filter, shc_hash key)
{
    const uint32_t bits = key_filter_bits(key);
    return (filter->words[key.low % KEY_FILTER_WORDS] & bits) == bits;
}

#endif
