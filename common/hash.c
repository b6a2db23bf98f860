#include "common/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

shc_hash hash_bytes(const void *data, size_t size)
{
#if defined(__x86_64__) || defined(__i386__)
    /* Up to this size XXH3 uses no vectors. */
    if (size > XXH3_MIDSIZE_MAX && __builtin_cpu_supports("avx2"))
        return hash_bytes_avx2(data, size);
#endif
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    return (shc_hash){hash.low64, hash.high64};
}

struct hash_text hash_format(shc_hash hash)
{
    static const char digits[] = "0123456789abcdef";
    const uint8_t *bytes = (const uint8_t *)&hash;
    struct hash_text text = {};
    for (size_t i = 0; i < sizeof hash; i++) {
        text.digits[2 * i] = digits[bytes[i] >> 4];
        text.digits[2 * i + 1] = digits[bytes[i] & 15];
    }
    return text;
}
