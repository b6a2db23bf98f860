/* What a request holds and what a result tells. Include <shadercache.h> rather than this file.
 *
 * Zero is the default of every field. Structs grow into their `reserved` tail, which must be
 * zero, so their size never changes. Enum values are stored in packs and never renumbered. */
#ifndef SHADERCACHE_TYPES_H
#define SHADERCACHE_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum shc_status {
    SHC_OK = 0,
    /* Not an error: a lookup found nothing, or nothing is ready to collect. */
    SHC_MISS = 1,
    /* The request or its module is malformed. */
    SHC_ERROR_INVALID = 2,
    /* The converter refused the module or crashed on it. */
    SHC_ERROR_CONVERSION = 3,
    /* A size, time or memory limit was reached; the message names it. */
    SHC_ERROR_LIMIT = 4,
    /* No daemon could be reached or started, or it went away. */
    SHC_ERROR_NO_DAEMON = 5,
    SHC_ERROR_TIMEOUT = 6,
    SHC_ERROR_NO_MEMORY = 7,
    /* The daemon or its converters lack something that the request names. */
    SHC_ERROR_UNSUPPORTED = 8,
    /* A file could not be read or written, or is damaged. */
    SHC_ERROR_STORAGE = 9
} shc_status;

typedef struct shc_hash {
    uint64_t low;
    uint64_t high;
} shc_hash;

typedef enum shc_language {
    SHC_LANGUAGE_SPIRV = 0
} shc_language;

typedef enum shc_target {
    SHC_TARGET_MSL = 0,
    SHC_TARGET_GLSL = 1,
    SHC_TARGET_ESSL = 2,
    SHC_TARGET_HLSL = 3,
    SHC_TARGET_SPIRV = 4,
    /* The result describes the module instead of translating it. */
    SHC_TARGET_REFLECTION = 5
} shc_target;

typedef enum shc_stage {
    /* In a request, the entry point's own stage; in a list entry, every stage. */
    SHC_STAGE_ANY = 0,
    SHC_STAGE_VERTEX = 1,
    SHC_STAGE_TESS_CONTROL = 2,
    SHC_STAGE_TESS_EVALUATION = 3,
    SHC_STAGE_GEOMETRY = 4,
    SHC_STAGE_FRAGMENT = 5,
    SHC_STAGE_COMPUTE = 6,
    SHC_STAGE_TASK = 7,
    SHC_STAGE_MESH = 8,
    SHC_STAGE_RAY_GENERATION = 9,
    SHC_STAGE_INTERSECTION = 10,
    SHC_STAGE_ANY_HIT = 11,
    SHC_STAGE_CLOSEST_HIT = 12,
    SHC_STAGE_MISS = 13,
    SHC_STAGE_CALLABLE = 14
} shc_stage;

typedef enum shc_validation {
    /* Instructions must parse and ids must be defined. */
    SHC_VALIDATE_STRUCTURE = 0,
    /* The SPIR-V validator must pass too. It runs once per module. */
    SHC_VALIDATE_FULL = 1
} shc_validation;

/* Bits of a pass mask. */
typedef enum shc_pass {
    SHC_PASS_SPECIALIZE = 1 << 0,
    SHC_PASS_INHERIT_QUALIFIERS = 1 << 1,
    SHC_PASS_RETAIN_GEOMETRY_OUTPUTS = 1 << 2,
    SHC_PASS_COMPACT_TEMPS = 1 << 3,
    SHC_PASS_STRIP_DEBUG = 1 << 4,
    SHC_PASS_OPTIMIZE = 1 << 5,
    SHC_PASS_ALL = (1 << 6) - 1
} shc_pass;

typedef enum shc_spec_kind {
    /* The constant's own bits, as VkSpecializationInfo holds them. */
    SHC_SPEC_BITS = 0,
    /* An int64_t or a double, converted to the constant's type; an error if it does not fit. */
    SHC_SPEC_INTEGER = 1,
    SHC_SPEC_REAL = 2
} shc_spec_kind;

/* The value of one specialization constant. */
typedef struct shc_spec_value {
    uint32_t id;
    shc_spec_kind kind;
    uint64_t bits;
} shc_spec_value;

/* A module whose hash is computed once; see shc_module_create. */
typedef struct shc_module shc_module;

typedef struct shc_request {
    /* The input: a handle, or else `size` bytes at `code`, with any alignment and byte order. */
    const shc_module *module;
    const void *code;
    size_t size;
    shc_language language;

    shc_target target;
    shc_validation validation;
    /* May be left out where the module, or its given stage, has one entry point. */
    const char *entry_point;
    shc_stage stage;
    /* Masks of shc_pass, applied to the target's default passes. */
    uint32_t passes;
    uint32_t no_passes;

    const shc_spec_value *spec_values;
    size_t spec_value_count;

    uintptr_t reserved[16];
} shc_request;

/* Where a result came from. */
typedef enum shc_served {
    SHC_SERVED_NONE = 0,
    SHC_SERVED_MEMORY = 1,
    SHC_SERVED_DISK = 2,
    SHC_SERVED_REMOTE = 3,
    SHC_SERVED_CONVERTED = 4
} shc_served;

/* Every pointer stays valid until shc_result_release, whatever happens to the entry or daemon. */
typedef struct shc_result {
    /* Text followed by a NUL, SPIR-V words, or a blob. After a failed conversion, the text written
     * so far, if any. */
    const char *code;
    size_t size;
    /* Equal for equal code, so that callers can share what they compile from it. */
    shc_hash code_hash;
    shc_hash key;
    shc_served served;
    /* Why the call failed or, on success, a note or NULL. */
    const char *message;

    uintptr_t reserved[8];
    /* The library's own. */
    void *owner[2];
} shc_result;

#endif
