/* Filling a caller's result, from shared memory, a reply or an error. */
#ifndef CLIENT_LIB_RESULT_H
#define CLIENT_LIB_RESULT_H

#include "client-lib/shadercache.h"
#include "common/frame.h"
#include "common/request/normalize.h"

/* What shc_result.owner holds; each may be NULL. */
enum owner {
    OWNER_PIN,     /* a mapping's counter */
    OWNER_STORAGE, /* from malloc */
    OWNER_CLAIM    /* the link that holds a blob's claim */
};

/* In pieces, as GCC would clear the whole with an instruction that is slow to start. */
static inline void result_clear(shc_result *result)
{
    constexpr size_t PIECE = 32;
#pragma GCC unroll 16
    for (size_t at = 0; at < sizeof *result; at += PIECE)
        memset((uint8_t *)result + at, 0, MIN(PIECE, sizeof *result - at));
}

/* Also fills the request's output arrays. A malformed record leaves the result zeroed. */
bool result_take_record(shc_result *result, struct span lead, struct span body,
                        const shc_request *request, const struct normalized *normalized);

static inline void result_take_blob(shc_result *result, struct span data)
{
    result->code = (const char *)data.data;
    result->size = data.size;
}

/* Takes the payload of a RESULT, MISS or FAILURE. `request` is NULL for a blob. */
shc_status result_take_reply(shc_result *result, struct frame *reply, const shc_request *request);
shc_status result_take_error(shc_result *result, const struct error *error);

#endif
