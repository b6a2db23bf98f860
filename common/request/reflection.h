/* The code of a reflection result: a header, then the tables in the order of shc_reflection, then
 * the names. */
#ifndef COMMON_REQUEST_REFLECTION_H
#define COMMON_REQUEST_REFLECTION_H

#include "common/buffer.h"
#include "common/shadercache-reflection.h"

#define REFLECTION_MAGIC 0x31666572U /* "ref1" */

struct reflection_header {
    uint32_t magic;
    uint32_t constant_count;
    uint32_t entry_point_count;
    uint32_t variable_count;
    uint32_t resource_count;
    uint32_t member_count;
};

/* Checks every name and range, so that readers need not. `code` must be 8-byte aligned. */
bool reflection_read(struct span code, shc_reflection *reflection);

#endif
