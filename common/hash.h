/* XXH3-128 names all content: modules, results and normalized requests. */
#ifndef COMMON_HASH_H
#define COMMON_HASH_H

#include "common/buffer.h"
#include "common/shadercache-types.h"

shc_hash hash_bytes(const void *data, size_t size);
shc_hash hash_bytes_avx2(const void *data, size_t size);

static inline shc_hash hash_span(struct span bytes)
{
    return hash_bytes(bytes.data, bytes.size);
}

static inline bool hash_equal(shc_hash a, shc_hash b)
{
    return a.low == b.low && a.high == b.high;
}

struct hash_text {
    char digits[33];
};

/* The 16 bytes in memory order, so that a prefix of the text is a prefix of the stored key. */
struct hash_text hash_format(shc_hash hash);

#define MIN_HASH_DIGITS 4U

/* Whether the text is a hash's digits, or enough of the first to stand for it. */
static inline bool is_hash_prefix(const char *text)
{
    const size_t length = strspn(text, "0123456789abcdefABCDEF");
    return !text[length] && length >= MIN_HASH_DIGITS && length <= 2 * sizeof(shc_hash);
}

#endif
