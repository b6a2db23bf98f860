/* The result record: what a worker writes and every tier keeps. It is flat and fixed-width, is read
 * in place from 8-byte-aligned memory, and can gain fields without breaking older readers. */
#ifndef COMMON_REQUEST_RESULT_H
#define COMMON_REQUEST_RESULT_H

#include "common/buffer.h"
#include "common/request/normalize.h"

/* Points a zeroed result's code, hash, note and facts into the record; false if it is malformed. */
bool result_read(struct span record, shc_result *result);

/* Fills the request's output arrays from a record that result_read accepted. `normalized` is NULL,
 * or this request's, which only makes it faster. */
void result_fill_outputs(struct span record, const shc_request *request,
                         const struct normalized *normalized);

#endif
