/* Compiled with -mavx2, which makes xxHash pick its widest loop. The hash is the same. */
#include "common/hash.h"

#define XXH_INLINE_ALL
#include <immintrin.h>
#include <xxhash.h>

shc_hash hash_bytes_avx2(const void *data, size_t size)
{
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    /* GCC leaves this out below -O2, and the next instruction on a narrower register stalls. */
    _mm256_zeroupper();
    return (shc_hash){hash.low64, hash.high64};
}
