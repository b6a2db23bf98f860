/* A request as tagged fields, on the wire, in the store and in packs. The input itself is not part
 * of it. Later releases read what earlier ones wrote.
 *
 * Each list that has entries is a word of its tag and number of columns, a word that counts the
 * entries, and their columns in turn: words, or text and bytes as buffer_append_sized writes them.
 */
#ifndef COMMON_REQUEST_ENCODING_H
#define COMMON_REQUEST_ENCODING_H

#include "common/request/fields.h"

static inline uint32_t list_heading(enum tag tag, size_t column_count)
{
    return tag | (uint32_t)column_count << 16;
}

/* Appends one list of the request, if it has entries. */
void list_encode(const shc_request *request, enum tag tag, struct buffer *out);

/* Appends whole words. Refuses lists past the limit, NULL lists with a count, and set reserves. */
bool request_encode(const shc_request *request, struct buffer *out, struct error *error);

struct decoded_request {
    shc_request request;
    struct buffer storage;
};

/* `encoded` must be word-aligned and outlive the request. Free it even after a failure. */
bool request_decode(struct span encoded, struct decoded_request *decoded, struct error *error);
void decoded_request_free(struct decoded_request *decoded);

#endif
