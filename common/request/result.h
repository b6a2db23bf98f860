/* The result record: what a worker writes and every tier keeps. It is flat and fixed-width, is read
 * in place from 8-byte-aligned memory, and can gain fields without breaking older readers. */
#ifndef COMMON_REQUEST_RESULT_H
#define COMMON_REQUEST_RESULT_H

#include "common/buffer.h"
#include "common/request/normalize.h"

/* Points a zeroed result's code, hash, note and facts into the record; false if it is malformed. */
bool result_read(struct span record, shc_result *result);

/* How much of a record comes before its code. */
size_t result_lead_size(struct span record);
/* Zeroes if the record, or its lead, is too short to have one. */
shc_hash result_code_hash(struct span record);
/* As result_read, for a record cut there. */
bool result_read_parts(struct span lead, struct span body, shc_result *result);

/* Fills the request's output arrays from a record, or its lead, that was read. `normalized` is
 * NULL, or this request's, which only makes it faster. */
void result_fill_outputs(struct span record, const shc_request *request,
                         const struct normalized *normalized);

/* What result_fill_outputs works from. Both are buffers of `struct pair`, in any order. */
struct result_uses {
    struct buffer resources; /* set, binding and shc_texture_type */
    struct buffer interface; /* interface_use, and a location or SHC_BUILTIN() */
};

enum interface_use {
    USE_INPUT_LOCATION,
    USE_OUTPUT_LOCATION,
    USE_INPUT_BUILTIN,
    USE_OUTPUT_BUILTIN
};

/* Appends the record that result_read turns back into `result`, and computes its hash. Sorts
 * `uses`, which may be NULL. */
bool result_write(const shc_result *result, struct result_uses *uses, struct buffer *out,
                  struct error *error);

#endif
