/* Rewrites SPIR-V so that equal code gives equal bytes in whichever module it stands, which is what
 * a dictionary needs. It is exact for any bytes at all. Its output is stored for good: a change to
 * it needs a new codec id. */
#ifndef DAEMON_CODEC_TRANSFORM_H
#define DAEMON_CODEC_TRANSFORM_H

#include "daemon/codec/codec.h"

/* No output for `size` plain bytes is longer. */
static inline uint64_t transform_bound(size_t size)
{
    return (uint64_t)size * 2 + 16;
}

/* The number of words up to and including the first SPIR-V magic number, or 0 without one. */
size_t transform_find_module(struct span plain);

/* Appends to `out`. False without memory. */
bool transform_encode(struct span plain, struct buffer *out);
/* Fills exactly `size` bytes, in linear time on any input. */
enum codec_outcome transform_decode(struct span encoded, uint8_t *plain, size_t size);

#endif
