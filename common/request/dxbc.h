/* The summary of a DXBC container: its stage and the registers that it declares. */
#ifndef COMMON_REQUEST_DXBC_H
#define COMMON_REQUEST_DXBC_H

#include "common/error.h"
#include "common/hash.h"
#include "common/request/pairs.h"

/* The first four shc_register_types are those that a shader declares. */
#define DECLARED_TYPES 4U

/* Followed by sorted pairs: space, index, and a bit for each type declared there. */
struct dxbc_summary {
    uint32_t verdict;
    uint32_t stage;
    uint32_t register_count;
    uint32_t measures_uav; /* whether a bufinfo instruction may name one */
    /* A filter that passes every declared register. Indices are taken modulo 32. */
    uint32_t index_bits[DECLARED_TYPES];
};

/* Whether the bytes start as Direct3D bytecode of any generation does. */
bool is_direct3d_bytecode(struct span input);

bool dxbc_scan(struct span input, struct buffer *summary, struct error *error);

/* The value of SHC_OPTION_DXBC_COMPILER for what vkd3d_shader_get_version returns. */
static inline uint32_t dxbc_compiler_id(const char *version)
{
    return (uint32_t)hash_bytes(version, strlen(version)).low | 1;
}

#endif
