/* The entries of a request's lists. Include <shadercache.h> rather than this file.
 *
 * Order does not matter, and entries that cannot affect the shader are ignored, so a caller can
 * pass a whole pipeline layout. Two different entries for something that the shader uses are an
 * error. Enums that SPIRV-Cross also has keep its values. */
#ifndef SHADERCACHE_LISTS_H
#define SHADERCACHE_LISTS_H

#include <stdint.h>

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

/* The set of the push constants, whose binding is 0. */
#define SHC_SET_PUSH_CONSTANTS 0xffffffffU
/* Bindings that place a set's argument buffer, and the converter's own buffers inside it. */
#define SHC_BINDING_SWIZZLE_BUFFER 0xfffffffeU
#define SHC_BINDING_BUFFER_SIZE_BUFFER 0xfffffffdU
#define SHC_BINDING_ARGUMENT_BUFFER 0xfffffffcU

typedef enum shc_resource_type {
    SHC_RESOURCE_BUFFER = 0,
    SHC_RESOURCE_IMAGE = 1,
    SHC_RESOURCE_SAMPLER = 2,
    SHC_RESOURCE_SAMPLED_IMAGE = 3
} shc_resource_type;

/* MSL: the Metal indices of a descriptor. One without an entry gets them assigned. */
typedef struct shc_binding {
    shc_stage stage;
    uint32_t set;
    uint32_t binding;
    /* Needed in padded argument buffers. */
    shc_resource_type type;
    /* Needed, and not 0, in padded argument buffers and for runtime arrays. */
    uint32_t count;
    uint32_t buffer;
    uint32_t texture;
    uint32_t sampler;
} shc_binding;

typedef enum shc_filter {
    SHC_FILTER_NEAREST = 0,
    SHC_FILTER_LINEAR = 1
} shc_filter;

typedef enum shc_mip_filter {
    SHC_MIP_FILTER_NONE = 0,
    SHC_MIP_FILTER_NEAREST = 1,
    SHC_MIP_FILTER_LINEAR = 2
} shc_mip_filter;

typedef enum shc_address {
    SHC_ADDRESS_CLAMP_TO_ZERO = 0,
    SHC_ADDRESS_CLAMP_TO_EDGE = 1,
    SHC_ADDRESS_CLAMP_TO_BORDER = 2,
    SHC_ADDRESS_REPEAT = 3,
    SHC_ADDRESS_MIRRORED_REPEAT = 4
} shc_address;

typedef enum shc_compare {
    SHC_COMPARE_NEVER = 0,
    SHC_COMPARE_LESS = 1,
    SHC_COMPARE_LESS_EQUAL = 2,
    SHC_COMPARE_GREATER = 3,
    SHC_COMPARE_GREATER_EQUAL = 4,
    SHC_COMPARE_EQUAL = 5,
    SHC_COMPARE_NOT_EQUAL = 6,
    SHC_COMPARE_ALWAYS = 7
} shc_compare;

typedef enum shc_border {
    SHC_BORDER_TRANSPARENT_BLACK = 0,
    SHC_BORDER_OPAQUE_BLACK = 1,
    SHC_BORDER_OPAQUE_WHITE = 2
} shc_border;

typedef enum shc_resolution {
    SHC_RESOLUTION_444 = 0,
    SHC_RESOLUTION_422 = 1,
    SHC_RESOLUTION_420 = 2
} shc_resolution;

typedef enum shc_chroma_offset {
    SHC_CHROMA_COSITED_EVEN = 0,
    SHC_CHROMA_MIDPOINT = 1
} shc_chroma_offset;

typedef enum shc_swizzle {
    SHC_SWIZZLE_IDENTITY = 0,
    SHC_SWIZZLE_ZERO = 1,
    SHC_SWIZZLE_ONE = 2,
    SHC_SWIZZLE_R = 3,
    SHC_SWIZZLE_G = 4,
    SHC_SWIZZLE_B = 5,
    SHC_SWIZZLE_A = 6
} shc_swizzle;

typedef enum shc_ycbcr_model {
    SHC_YCBCR_RGB_IDENTITY = 0,
    SHC_YCBCR_IDENTITY = 1,
    SHC_YCBCR_BT_709 = 2,
    SHC_YCBCR_BT_601 = 3,
    SHC_YCBCR_BT_2020 = 4
} shc_ycbcr_model;

typedef enum shc_ycbcr_range {
    SHC_YCBCR_RANGE_FULL = 0,
    SHC_YCBCR_RANGE_NARROW = 1
} shc_ycbcr_range;

/* MSL: an immutable sampler, written into the shader as a constexpr sampler. */
typedef struct shc_sampler {
    shc_stage stage;
    uint32_t set;
    uint32_t binding;
    uint32_t pixel_coordinates;
    shc_filter min_filter;
    shc_filter mag_filter;
    shc_mip_filter mip_filter;
    shc_address s_address;
    shc_address t_address;
    shc_address r_address;
    shc_border border_color;
    uint32_t compare_enable;
    shc_compare compare_func;
    uint32_t lod_clamp_enable;
    float lod_clamp_min;
    float lod_clamp_max;
    uint32_t anisotropy_enable;
    uint32_t max_anisotropy;
    uint32_t ycbcr_conversion_enable;
    /* Up to 3; 0 means 1. */
    uint32_t planes;
    shc_resolution resolution;
    shc_filter chroma_filter;
    shc_chroma_offset x_chroma_offset;
    shc_chroma_offset y_chroma_offset;
    shc_swizzle swizzle_r;
    shc_swizzle swizzle_g;
    shc_swizzle swizzle_b;
    shc_swizzle swizzle_a;
    shc_ycbcr_model ycbcr_model;
    shc_ycbcr_range ycbcr_range;
    /* Bits per component; 0 means 8. */
    uint32_t bpc;
} shc_sampler;

typedef enum shc_format {
    SHC_FORMAT_OTHER = 0,
    SHC_FORMAT_UINT8 = 1,
    SHC_FORMAT_UINT16 = 2,
    SHC_FORMAT_ANY16 = 3,
    SHC_FORMAT_ANY32 = 4
} shc_format;

typedef enum shc_rate {
    SHC_RATE_PER_VERTEX = 0,
    SHC_RATE_PER_PRIMITIVE = 1,
    SHC_RATE_PER_PATCH = 2
} shc_rate;

/* A SPIR-V BuiltIn as a `builtin` field holds it, since Position is 0 and 0 means none. */
#define SHC_BUILTIN(spirv_builtin) ((uint32_t)(spirv_builtin) + 1U)

/* MSL: what the previous stage or a vertex buffer supplies, or what the next stage expects. */
typedef struct shc_variable {
    uint32_t location;
    uint32_t component;
    shc_format format;
    /* 0 or SHC_BUILTIN(...). A builtin with several entries starts at their lowest location. */
    uint32_t builtin;
    uint32_t vecsize;
    shc_rate rate;
    /* The caller's own note of the vertex buffer; it never affects the result. */
    uint32_t binding;
} shc_variable;

/* MSL: a buffer in an argument buffer whose offset is element `index` of the dynamic offsets. */
typedef struct shc_dynamic_buffer {
    shc_stage stage;
    uint32_t set;
    uint32_t binding;
    uint32_t index;
} shc_dynamic_buffer;

/* MSL: a uniform block that lies in its argument buffer. */
typedef struct shc_inline_block {
    shc_stage stage;
    uint32_t set;
    uint32_t binding;
} shc_inline_block;

/* GLSL, ESSL and HLSL: moves a descriptor. In HLSL a set is a space and a binding a register. */
typedef struct shc_remap {
    shc_stage stage;
    uint32_t set;
    uint32_t binding;
    uint32_t new_set;
    uint32_t new_binding;
    /* HLSL: the `s` register of a sampler, whether separate or combined with an image. */
    uint32_t sampler_set;
    uint32_t sampler_binding;
} shc_remap;

/* HLSL: the semantic of a vertex input. The first entry for a location counts. */
typedef struct shc_semantic {
    uint32_t location;
    const char *name;
} shc_semantic;

/* Each comment names the members of shc_edit that the kind reads. */
typedef enum shc_edit_kind {
    /* Requires the extension `text`. */
    SHC_EDIT_EXTENSION = 0,
    /* Calls the chosen entry point `text`. */
    SHC_EDIT_RENAME_ENTRY_POINT = 1,
    /* Calls the variable at location `first` `text`. */
    SHC_EDIT_RENAME_INPUT = 2,
    SHC_EDIT_RENAME_OUTPUT = 3,
    /* Declares the variable `name` with the type `text`. */
    SHC_EDIT_RETYPE_VARIABLE = 4,
    /* Puts `text`, of `first` components, for the input, output or input attachment `name`. */
    SHC_EDIT_REPLACE_VARIABLE = 5,
    /* Drops the output at location `first` and component `second`. */
    SHC_EDIT_MASK_LOCATION = 6,
    /* Drops the output whose SPIR-V BuiltIn is `first`. */
    SHC_EDIT_MASK_BUILTIN = 7,
    /* GLSL and ESSL: reads input attachment `first` from the color output at location `second`. */
    SHC_EDIT_FRAMEBUFFER_FETCH = 8,
    /* MSL: ends the names of combined samplers with `text`. */
    SHC_EDIT_SAMPLER_SUFFIX = 9,
    /* HLSL: gives the vertex input `name` the semantic `text`. */
    SHC_EDIT_NAMED_SEMANTIC = 10,
    /* HLSL: puts the base vertex and instance at register `first` in space `second`. */
    SHC_EDIT_BASE_VERTEX_REGISTER = 11,
    /* HLSL: writes no register for the resources in `first`, a mask of HLSLBindingFlags. */
    SHC_EDIT_AUTO_BINDING = 12
} shc_edit_kind;

/* Text targets: a change to what the converter declares. Edits apply in order, and all count in the
 * key. */
typedef struct shc_edit {
    shc_edit_kind kind;
    uint32_t first;
    uint32_t second;
    const char *name;
    const char *text;
} shc_edit;

/* MTLTextureType plus one. */
typedef enum shc_texture_type {
    SHC_TEXTURE_NONE = 0,
    SHC_TEXTURE_1D = 1,
    SHC_TEXTURE_1D_ARRAY = 2,
    SHC_TEXTURE_2D = 3,
    SHC_TEXTURE_2D_ARRAY = 4,
    SHC_TEXTURE_2D_MULTISAMPLE = 5,
    SHC_TEXTURE_CUBE = 6,
    SHC_TEXTURE_CUBE_ARRAY = 7,
    SHC_TEXTURE_3D = 8,
    SHC_TEXTURE_2D_MULTISAMPLE_ARRAY = 9,
    SHC_TEXTURE_BUFFER = 10
} shc_texture_type;

/* What a conversion tells of one list entry. */
typedef struct shc_use {
    /* 1 if the converted shader uses the entry, else 0. */
    uint8_t used;
    /* The shc_texture_type that MSL declares for a used binding. */
    uint8_t texture_type;
} shc_use;

#endif
