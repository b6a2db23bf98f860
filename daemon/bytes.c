#include "daemon/bytes.h"

#include <stdlib.h>

#define HEADER_SIZE ALIGN_UP(sizeof(struct bytes), 8)

struct bytes *bytes_new(size_t size)
{
    struct bytes *bytes = size <= SIZE_MAX - HEADER_SIZE ? malloc(HEADER_SIZE + size) : nullptr;
    if (bytes)
        *bytes = (struct bytes){(uint8_t *)bytes + HEADER_SIZE, size, 1, nullptr, false};
    return bytes;
}

struct bytes *bytes_copy(struct span content)
{
    struct bytes *bytes = bytes_new(content.size);
    if (bytes && content.size)
        memcpy(bytes->data, content.data, content.size);
    return bytes;
}

struct bytes *bytes_slice(struct bytes *whole, struct span part)
{
    struct bytes *slice = malloc(sizeof *slice);
    if (slice)
        *slice = (struct bytes){(uint8_t *)part.data, part.size, 1, bytes_ref(whole), false};
    return slice;
}

struct bytes *bytes_adopt(uint8_t *data, size_t size)
{
    struct bytes *bytes = bytes_new(0);
    if (bytes) {
        bytes->data = data;
        bytes->size = size;
        bytes->adopted = true;
    }
    return bytes;
}

struct bytes *bytes_ref(struct bytes *bytes)
{
    if (bytes)
        atomic_fetch_add_explicit(&bytes->references, 1, memory_order_relaxed);
    return bytes;
}

void bytes_unref(struct bytes *bytes)
{
    while (bytes && atomic_fetch_sub_explicit(&bytes->references, 1, memory_order_acq_rel) == 1) {
        struct bytes *whole = bytes->whole;
        if (bytes->adopted)
            free(bytes->data);
        free(bytes);
        bytes = whole;
    }
}
