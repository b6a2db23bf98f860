/* The storage transform gives back any bytes exactly, and its decoder survives any bytes. */
#include "daemon/codec/transform.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>

static bool decodes_to(struct span encoded, size_t size, const uint8_t *expected)
{
    uint8_t *copy = exact_copy(encoded);
    uint8_t *plain = malloc(MAX(size, 1));
    PROMISE(plain);
    const bool decoded = transform_decode(span_of(copy, encoded.size), plain, size) == CODEC_OK &&
                         (!expected || memcmp(plain, expected, size) == 0);
    free(plain);
    free(copy);
    return decoded;
}

/* The input is taken as plain bytes, and then as a size followed by encoded bytes. */
bool fuzz_transform(struct span input)
{
    struct buffer encoded = {};
    PROMISE(transform_encode(input, &encoded));
    PROMISE(encoded.size <= transform_bound(input.size));
    PROMISE(decodes_to(buffer_span(&encoded), input.size, input.data));
    buffer_free(&encoded);

    struct reader reader = reader_of(input);
    const uint32_t size = reader_u32(&reader);
    return size <= 4 * FUZZ_MAX_BYTES && decodes_to(reader.rest, size, nullptr);
}
