/* What a request holds and what a result tells. Include <shadercache.h> rather than this file.
 *
 * Zero is the default of every field. Structs grow into their `reserved` tail, which must be
 * zero, so their size never changes. Enum values are stored in packs and never renumbered. */
#ifndef SHADERCACHE_TYPES_H
#define SHADERCACHE_TYPES_H

#include "shadercache-lists.h"
#include "shadercache-options.h"
#include "shadercache-sources.h"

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
    SHC_LANGUAGE_SPIRV = 0,
    /* Source code is UTF-8, and needs a `stage`. */
    SHC_LANGUAGE_GLSL = 1,
    SHC_LANGUAGE_HLSL = 2,
    /* Shader models 4 and 5. */
    SHC_LANGUAGE_DXBC = 3,
    SHC_LANGUAGE_SPIRV_ASSEMBLY = 4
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

typedef enum shc_validation {
    /* Instructions must parse and ids must be defined. */
    SHC_VALIDATE_STRUCTURE = 0,
    /* The SPIR-V validator must pass too. It runs once per module. */
    SHC_VALIDATE_FULL = 1
} shc_validation;

/* Clients take turns within a priority, and no priority is shut out for long. */
typedef enum shc_priority {
    SHC_PRIORITY_NORMAL = 0,
    /* As a blocking call. */
    SHC_PRIORITY_URGENT = 1,
    SHC_PRIORITY_BACKGROUND = 2
} shc_priority;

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
    /* Masks of shc_pass. The target's default passes run unless they are in `no_passes`; those in
     * `passes` always do, as does specialization if there are `spec_values`. */
    uint32_t passes;
    uint32_t no_passes;

    const shc_spec_value *spec_values;
    size_t spec_value_count;
    /* Options left out keep their defaults. Of two with one id, the later counts. */
    const shc_option *options;
    size_t option_count;

    const shc_binding *bindings;
    size_t binding_count;
    const shc_sampler *samplers;
    size_t sampler_count;
    const shc_variable *inputs;
    size_t input_count;
    const shc_variable *outputs;
    size_t output_count;
    /* With argument buffers: sets that get none, and sets whose buffer is in device memory. */
    const uint32_t *discrete_sets;
    size_t discrete_set_count;
    const uint32_t *device_sets;
    size_t device_set_count;
    const shc_dynamic_buffer *dynamic_buffers;
    size_t dynamic_buffer_count;
    const shc_inline_block *inline_blocks;
    size_t inline_block_count;

    const shc_remap *remaps;
    size_t remap_count;
    const shc_semantic *semantics;
    size_t semantic_count;
    const shc_edit *edits;
    size_t edit_count;

    /* GLSL and HLSL source. Of two defines with one name, the later counts. */
    const shc_define *defines;
    size_t define_count;
    const shc_include *includes;
    size_t include_count;

    /* DXBC. Without registers, vkd3d numbers the descriptors itself. */
    const shc_register *registers;
    size_t register_count;
    const shc_feedback *feedback;
    size_t feedback_count;
    /* In bytes, by feedback buffer. */
    const uint32_t *feedback_strides;
    size_t feedback_stride_count;
    /* By render target: the component that each of x, y, z and w takes, a byte each, x lowest. */
    const uint32_t *output_swizzles;
    size_t output_swizzle_count;

    /* Each is NULL or as long as its list. Written on success and never read. */
    shc_use *binding_uses;
    shc_use *input_uses;
    shc_use *output_uses;
    shc_use *remap_uses;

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

/* Bits of shc_facts.flags. A NEEDS bit names a buffer that the caller must bind in Metal. */
typedef enum shc_fact {
    SHC_FACT_RASTERIZATION_DISABLED = 1 << 0,
    SHC_FACT_POSITION_INVARIANT = 1 << 1,
    SHC_FACT_USES_PHYSICAL_ADDRESSES = 1 << 2,
    SHC_FACT_NEEDS_SWIZZLE_BUFFER = 1 << 3,
    SHC_FACT_NEEDS_OUTPUT_BUFFER = 1 << 4,
    SHC_FACT_NEEDS_PATCH_OUTPUT_BUFFER = 1 << 5,
    SHC_FACT_NEEDS_BUFFER_SIZE_BUFFER = 1 << 6,
    SHC_FACT_NEEDS_DYNAMIC_OFFSET_BUFFER = 1 << 7,
    SHC_FACT_NEEDS_DISPATCH_BASE_BUFFER = 1 << 8,
    SHC_FACT_NEEDS_VIEW_RANGE_BUFFER = 1 << 9,
    SHC_FACT_NEEDS_INPUT_THREADGROUP_MEMORY = 1 << 10,
    SHC_FACT_NEEDS_DRAW_ID_BUFFER = 1 << 11,
    SHC_FACT_NEEDS_DEPTH_CLIP_STATE_BUFFER = 1 << 12
} shc_fact;

/* In place of an id, index or location where there is none. */
#define SHC_NONE 0xffffffffU

typedef struct shc_workgroup {
    /* Zeroes in a stage without workgroups. */
    uint32_t size[3];
    /* The specialization constant that overrides each size, or SHC_NONE. */
    uint32_t spec_id[3];
} shc_workgroup;

/* Targets other than text give only `stage` and `passes`. */
typedef struct shc_facts {
    shc_stage stage;
    /* The passes that changed the module. */
    uint32_t passes;
    uint32_t flags;
    /* MSL: the FPFastMathMode bits that the shader allows; SHC_NONE if the converter is too old. */
    uint32_t fast_math;
    shc_workgroup workgroup;
} shc_facts;

/* A specialization constant that the text takes from a preprocessor macro. */
typedef struct shc_macro {
    uint32_t spec_id;
    uint8_t is_float;
    uint8_t is_signed;
    char name[38];
} shc_macro;

/* MSL: the indices, or SHC_NONE, that the converter chose for a resource without an entry. */
typedef struct shc_assigned_binding {
    uint32_t set;
    uint32_t binding;
    uint32_t buffer;
    uint32_t texture;
    uint32_t sampler;
} shc_assigned_binding;

/* MSL: the location that the converter chose for a builtin without an entry. */
typedef struct shc_assigned_location {
    uint32_t builtin; /* SHC_BUILTIN(...) */
    uint32_t is_output;
    uint32_t location;
} shc_assigned_location;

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

    /* The entry point's name in the text; empty for other targets. */
    const char *function_name;
    shc_facts facts;
    const shc_macro *macros;
    size_t macro_count;
    const shc_assigned_binding *assigned_bindings;
    size_t assigned_binding_count;
    const shc_assigned_location *assigned_locations;
    size_t assigned_location_count;

    uintptr_t reserved[8];
    /* The library's own. */
    void *owner[3];
} shc_result;

#endif
