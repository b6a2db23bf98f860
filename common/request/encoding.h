/* A request as tagged fields, on the wire, in the store and in packs. The input itself is not part
 * of it. Later releases read what earlier ones wrote. */
#ifndef COMMON_REQUEST_ENCODING_H
#define COMMON_REQUEST_ENCODING_H

#include "common/buffer.h"
#include "common/error.h"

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
