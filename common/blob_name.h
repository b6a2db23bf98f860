#ifndef COMMON_BLOB_NAME_H
#define COMMON_BLOB_NAME_H

#include "common/bounds.h"
#include "common/error.h"
#include "common/hash.h"

#define BLOB_TAG "shadercacheblob"

/* Writes a blob's name as messages carry it, and gives its key. The leading tag keeps what is
 * hashed apart from any request. */
static inline bool blob_name_encode(struct span space, struct span key, struct buffer *encoded,
                                    shc_hash *hash, struct error *error)
{
    if (space.size > LIMIT_NAME_BYTES || key.size > LIMIT_BLOB_KEY_BYTES)
        return error_set(error, SHC_ERROR_LIMIT,
                         "a blob's namespace is limited to %u bytes and its key to %u",
                         LIMIT_NAME_BYTES, LIMIT_BLOB_KEY_BYTES);
    buffer_append(encoded, BLOB_TAG, sizeof BLOB_TAG);
    buffer_append_sized(encoded, space);
    buffer_append_sized(encoded, key);
    if (encoded->failed)
        return error_out_of_memory(error);
    *hash = hash_span(buffer_span(encoded));
    return true;
}

/* Reads that form, or fails the reader. Returns the key. */
static inline shc_hash blob_name_decode(struct reader *reader, struct span *space)
{
    const struct span start = reader->rest;
    const void *tag = reader_take(reader, sizeof BLOB_TAG);
    *space = reader_sized(reader);
    const struct span key = reader_sized(reader);
    if (!tag || memcmp(tag, BLOB_TAG, sizeof BLOB_TAG) != 0 || space->size > LIMIT_NAME_BYTES ||
        key.size > LIMIT_BLOB_KEY_BYTES)
        reader->failed = true;
    return hash_bytes(start.data, start.size - reader->rest.size);
}

#endif
