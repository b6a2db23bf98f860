/* What SHC_TARGET_REFLECTION tells of a module. Include <shadercache.h> rather than this file.
 *
 * The tables lie in the result itself. A `name` is an offset into shc_reflection.names, and a
 * shc_range selects rows of the table of the same name. */
#ifndef SHADERCACHE_REFLECTION_H
#define SHADERCACHE_REFLECTION_H

#include "shadercache-types.h"

typedef struct shc_range {
    uint32_t first;
    uint32_t count;
} shc_range;

typedef enum shc_scalar {
    SHC_SCALAR_OTHER = 0,
    SHC_SCALAR_BOOL = 1,
    SHC_SCALAR_INT = 2,
    SHC_SCALAR_UINT = 3,
    SHC_SCALAR_FLOAT = 4
} shc_scalar;

typedef enum shc_spacing {
    SHC_SPACING_NONE = 0,
    SHC_SPACING_EQUAL = 1,
    SHC_SPACING_FRACTIONAL_EVEN = 2,
    SHC_SPACING_FRACTIONAL_ODD = 3
} shc_spacing;

typedef enum shc_winding {
    SHC_WINDING_NONE = 0,
    SHC_WINDING_CLOCKWISE = 1,
    SHC_WINDING_COUNTER_CLOCKWISE = 2
} shc_winding;

/* Zero where this stage leaves a mode to the other tessellation stage. */
typedef struct shc_tessellation {
    shc_patch_kind patch_kind;
    shc_spacing spacing;
    shc_winding winding;
    uint32_t point_mode;
    uint32_t control_points;
} shc_tessellation;

typedef struct shc_entry_info {
    uint32_t name;
    shc_stage stage;
    shc_workgroup workgroup;
    shc_tessellation tessellation;
    /* Both are rows of `variables`. */
    shc_range inputs;
    shc_range outputs;
    shc_range resources;
} shc_entry_info;

/* An input or output. Structs and blocks appear as their members, and the array over a
 * primitive's vertices is left out. */
typedef struct shc_variable_info {
    uint32_t name;
    uint32_t location; /* or SHC_NONE */
    uint32_t component;
    uint32_t builtin; /* 0 or SHC_BUILTIN(...) */
    shc_scalar scalar;
    uint32_t bits;
    uint32_t vecsize;
    uint32_t columns;
    uint32_t count; /* of array elements; 1 without an array */
    uint32_t per_patch;
    uint32_t used;
} shc_variable_info;

/* The first eight equal VkDescriptorType's. */
typedef enum shc_descriptor {
    SHC_DESCRIPTOR_SAMPLER = 0,
    SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER = 1,
    SHC_DESCRIPTOR_SAMPLED_IMAGE = 2,
    SHC_DESCRIPTOR_STORAGE_IMAGE = 3,
    SHC_DESCRIPTOR_UNIFORM_TEXEL_BUFFER = 4,
    SHC_DESCRIPTOR_STORAGE_TEXEL_BUFFER = 5,
    SHC_DESCRIPTOR_UNIFORM_BUFFER = 6,
    SHC_DESCRIPTOR_STORAGE_BUFFER = 7,
    SHC_DESCRIPTOR_INPUT_ATTACHMENT = 8,
    SHC_DESCRIPTOR_ACCELERATION_STRUCTURE = 9,
    SHC_DESCRIPTOR_ATOMIC_COUNTER = 10,
    /* Its set is SHC_SET_PUSH_CONSTANTS. */
    SHC_DESCRIPTOR_PUSH_CONSTANTS = 11
} shc_descriptor;

typedef struct shc_resource_info {
    uint32_t name;
    shc_descriptor descriptor;
    uint32_t set;
    uint32_t binding;
    uint32_t count; /* 0 for a runtime array */
    uint32_t used;
    /* As the module declares it; options can change what MSL declares. */
    shc_texture_type texture_type;
    uint32_t input_attachment; /* or SHC_NONE */
    /* A block's bytes, without a runtime array at its end. */
    uint32_t size;
    shc_range members;
} shc_resource_info;

typedef struct shc_member_info {
    uint32_t name;
    uint32_t offset;
    uint32_t size;
} shc_member_info;

typedef struct shc_constant_info {
    uint32_t name;
    uint32_t id;
    shc_scalar scalar;
    uint32_t bits;
    uint64_t default_bits;
} shc_constant_info;

typedef struct shc_reflection {
    const shc_constant_info *constants; /* the specialization constants */
    size_t constant_count;
    const shc_entry_info *entry_points;
    size_t entry_point_count;
    const shc_variable_info *variables;
    size_t variable_count;
    const shc_resource_info *resources;
    size_t resource_count;
    const shc_member_info *members;
    size_t member_count;
    const char *names;
    uintptr_t reserved[8];
} shc_reflection;

#endif
