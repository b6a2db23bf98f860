/* A summary is what one scan of an input learns: all that the relevance rule needs to know of it.
 * It is flat and fixed-width, and readers check its bounds, as it lies in shared memory. */
#ifndef COMMON_REQUEST_SUMMARY_H
#define COMMON_REQUEST_SUMMARY_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/request/pairs.h"

enum verdict : uint32_t {
    VERDICT_NONE,
    VERDICT_VALID,
    /* The module uses something that the validator does not know; its structure is sound. */
    VERDICT_BEYOND_VALIDATOR
};

static inline bool language_has_summary(shc_language language)
{
    return language == SHC_LANGUAGE_SPIRV || language == SHC_LANGUAGE_DXBC;
}

/* Takes linear time on any bytes, and names the cause where they are not the language at all. */
bool summary_scan(shc_language language, struct span input, struct buffer *summary,
                  struct error *error);

/* The verdict is a summary's first word; a scan leaves VERDICT_NONE. */
static inline enum verdict summary_verdict(struct span summary)
{
    struct reader reader = reader_of(summary);
    return (enum verdict)reader_u32(&reader);
}

/* Both hashes are already uniform, so the hit path need not hash again. */
static inline shc_hash summary_key(shc_hash identity, shc_hash input, shc_language language)
{
    return (shc_hash){(identity.low ^ input.low) + language, identity.high ^ input.high};
}

/* ---- The summary of a SPIR-V module ---- */

/* What the variables at one set and binding are. Push constants have their pseudo-set. */
enum resource_flag {
    RESOURCE_DECLARED = 1 << 0,
    /* A function body or an entry point names it. */
    RESOURCE_USED = 1 << 1,
    /* The kinds of Metal index that it takes. */
    RESOURCE_BUFFER = 1 << 2,
    RESOURCE_TEXTURE = 1 << 3,
    RESOURCE_SAMPLER = 1 << 4,
    RESOURCE_ARRAY = 1 << 5,
    RESOURCE_RUNTIME_ARRAY = 1 << 6
};

enum module_flag {
    MODULE_TAKES_ARRAY_LENGTH = 1 << 0,
    /* A function takes a descriptor as a parameter. */
    MODULE_PASSES_DESCRIPTORS = 1 << 1,
    MODULE_USES_TEXTURE = 1 << 2,
    MODULE_USES_POINT_SIZE = 1 << 3,
    MODULE_HAS_FRAG_DEPTH = 1 << 4,
    MODULE_HAS_STENCIL_REF = 1 << 5
};

/* The sets that can have an argument buffer. Older releases of SPIRV-Cross stop at 8, and for them
 * the rule keeps more of the later sets than it needs to. */
#define BUFFERED_SETS 16U
#define FILTER_ROWS 8U
#define SUMMARY_LOCATIONS 32U

/* Followed by the resources (set, binding, resource_flag) and the specialization constants (id, 0,
 * 0) as sorted pairs, then each entry point's stage and sized name. */
struct summary {
    enum verdict verdict;
    uint32_t flags;
    uint16_t used_sets; /* a bit for each of the BUFFERED_SETS */
    uint16_t declared_sets;
    uint32_t resource_count;
    uint32_t spec_count;
    /* A filter that passes every declared resource. Sets are taken modulo 8, bits modulo 32. */
    uint32_t highest_binding; /* pseudo-bindings aside */
    uint32_t binding_bits[FILTER_ROWS];
    /* The fewest components of any input that is read at a location; 0 if none is. */
    uint8_t input_width[SUMMARY_LOCATIONS];
    uint32_t output_locations; /* a bit for each that is declared, modulo 32 */
};

/* SHC_STAGE_ANY for an execution model that is no shader stage. */
shc_stage stage_of_execution_model(uint32_t model);

#endif
