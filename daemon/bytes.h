/* Immutable bytes that the loop, the store's thread and sockets share by counting references. */
#ifndef DAEMON_BYTES_H
#define DAEMON_BYTES_H

#include "common/buffer.h"

#include <stdatomic.h>

struct bytes {
    uint8_t *data; /* 8-byte-aligned, unless a slice says otherwise */
    size_t size;
    atomic_uint references;
    struct bytes *whole; /* what a slice keeps alive */
    bool adopted;        /* `data` is an allocation of its own */
};

/* These return NULL when memory runs out. */
struct bytes *bytes_new(size_t size);
struct bytes *bytes_copy(struct span content);
struct bytes *bytes_slice(struct bytes *whole, struct span part);
/* Takes over what malloc returned, unless it fails. */
struct bytes *bytes_adopt(uint8_t *data, size_t size);

/* These accept NULL. */
struct bytes *bytes_ref(struct bytes *bytes);
void bytes_unref(struct bytes *bytes);

static inline struct span bytes_span(const struct bytes *bytes)
{
    return bytes ? span_of(bytes->data, bytes->size) : span_of(nullptr, 0);
}

#endif
