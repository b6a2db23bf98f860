/* The one description of a request's fields. The encoding, the key, JSON, explanations and the
 * manual's option list all come from it. */
#ifndef COMMON_REQUEST_FIELDS_H
#define COMMON_REQUEST_FIELDS_H

#include "common/buffer.h"
#include "common/error.h"

enum field_kind {
    FIELD_NUMBER,
    FIELD_MASK,
    FIELD_BOOL,
    FIELD_ENUM,
    FIELD_VERSION,
    FIELD_REAL,
    FIELD_SLOT,    /* a number, where names[i] stands for ~i */
    FIELD_BUILTIN, /* 0 or SHC_BUILTIN(i), where names[i] stands for i */
    FIELD_BITS,    /* names[i] stands for bit i */
    /* The kinds above are one word each. */
    FIELD_SPEC,  /* a shc_spec_kind and its 64 bits */
    FIELD_TEXT,  /* a const char *, where NULL means empty */
    FIELD_BYTES, /* a pointer followed by a size_t */
};

enum field_type_id {
    TYPE_NUMBER,
    TYPE_MASK,
    TYPE_BOOL,
    TYPE_VERSION,
    TYPE_REAL,
    TYPE_SPEC,
    TYPE_TEXT,
    TYPE_BYTES,
    TYPE_SET,
    TYPE_BINDING,
    TYPE_BUILTIN,
    TYPE_PASSES,
    TYPE_LANGUAGE,
    TYPE_TARGET,
    TYPE_VALIDATION,
    TYPE_STAGE,
    TYPE_SERVED,
    TYPE_PRECISION,
    TYPE_PLATFORM,
    TYPE_TIER,
    TYPE_INDEX_TYPE,
    TYPE_PATCH_KIND,
    TYPE_SHADER_MODEL,
    TYPE_RESOURCE,
    TYPE_FILTER,
    TYPE_MIP_FILTER,
    TYPE_ADDRESS,
    TYPE_BORDER,
    TYPE_COMPARE,
    TYPE_PLANES,
    TYPE_BPC,
    TYPE_RESOLUTION,
    TYPE_CHROMA_OFFSET,
    TYPE_SWIZZLE,
    TYPE_YCBCR_MODEL,
    TYPE_YCBCR_RANGE,
    TYPE_COMPONENT,
    TYPE_FORMAT,
    TYPE_VECSIZE,
    TYPE_RATE,
    TYPE_TEXTURE,
    TYPE_EDIT,
    TYPE_BYTE,
    TYPE_SOURCE_RULES,
    TYPE_REGISTER,
    TYPE_REGISTER_VIEW,
    TYPE_OUTPUT_PRIMITIVE,
    TYPE_PARTITIONING,
    TYPE_COUNT
};

struct field_type {
    enum field_kind kind;
    uint32_t min;
    uint32_t max;
    const char *const *names; /* NULL, or ended by NULL; "" marks a gap */
};

extern const struct field_type field_types[TYPE_COUNT];

/* "unknown" for a value outside the enum. */
const char *field_enum_name(enum field_type_id type, uint32_t value);

/* A field's scope: the targets that it affects when the input is SPIR-V, and the source languages
 * whose front end it affects. */
#define FOR_TARGET(target) (1U << (target))
#define FOR_LANGUAGE(language) (1U << (7 + (language)))
#define FOR_MSL FOR_TARGET(SHC_TARGET_MSL)
#define FOR_GLSL FOR_TARGET(SHC_TARGET_GLSL)
#define FOR_GL (FOR_GLSL | FOR_TARGET(SHC_TARGET_ESSL))
#define FOR_HLSL FOR_TARGET(SHC_TARGET_HLSL)
#define FOR_TEXT (FOR_MSL | FOR_GL | FOR_HLSL)
#define FOR_SPIRV_INPUT 0xffU
#define FROM_HLSL FOR_LANGUAGE(SHC_LANGUAGE_HLSL)
#define FROM_SOURCE (FOR_LANGUAGE(SHC_LANGUAGE_GLSL) | FROM_HLSL)
#define FROM_DXBC FOR_LANGUAGE(SHC_LANGUAGE_DXBC)

static inline bool target_is_text(shc_target target)
{
    return target <= SHC_TARGET_HLSL;
}

/* ---- Options ---- */

#define STAGES_ALL 0xffffU
#define STAGES_VERTEX (1U << SHC_STAGE_VERTEX)
#define STAGES_FRAGMENT (1U << SHC_STAGE_FRAGMENT)
#define STAGES_CONTROL (1U << SHC_STAGE_TESS_CONTROL)
#define STAGES_TESS (STAGES_CONTROL | 1U << SHC_STAGE_TESS_EVALUATION)
#define STAGES_GEOMETRIC \
    (STAGES_VERTEX | STAGES_TESS | 1U << SHC_STAGE_GEOMETRY | 1U << SHC_STAGE_MESH)
#define UNSET UINT32_MAX

/* Ids have no gaps, so one more than the number of rows bounds them. */
enum {
    OPTION_ROW_NONE,
#define OPTION(id, ...) OPTION_ROW_##id,
#include "common/request/options.def"
#undef OPTION
    OPTION_LIMIT
};

#define OPTION_WORDS ((OPTION_LIMIT + 63) / 64)

/* CONDITION(name, its meaning): what an option can need besides another option. */
#define OPTION_CONDITIONS(CONDITION)                                                              \
    CONDITION(ARRAY_LENGTH, "a shader that takes a buffer's length")                              \
    CONDITION(SWIZZLING, "`swizzle_texture_samples` and a shader that uses a texture")            \
    CONDITION(DYNAMIC_BUFFER, "an entry in `dynamic_buffers`")                                    \
    CONDITION(CAPTURE, "outputs that are written to a buffer")                                    \
    CONDITION(PARAMETERS, "outputs in a buffer, `dispatch_base` or `instance_relative_patch_id`") \
    CONDITION(LEVELS, "tessellation control, or `raw_buffer_tese_input`")                         \
    CONDITION(POINT_SIZE, "a shader that uses PointSize, or `enable_point_size_default`")         \
    CONDITION(FRAG_DEPTH, "a shader with FragDepth, or `input_attachment_is_ds_attachment`")      \
    CONDITION(STENCIL_REF, "a shader with a stencil reference output")

enum need {
    NEED_NONE,
#define OPTION(id, ...) NEED_##id = SHC_OPTION_##id,
#include "common/request/options.def"
#undef OPTION
    NEED_LAST_OPTION = OPTION_WORDS * 64 - 1,
#define CONDITION(name, meaning) NEED_##name,
    OPTION_CONDITIONS(CONDITION)
#undef CONDITION
};

/* What a hit reads of an option is apart from its words, to span few cache lines. */
struct option_rule {
    uint32_t fallback;
    uint16_t scope;
    uint16_t stages;
    uint16_t needs;
    uint16_t type;
};

extern const struct option_rule option_rules[OPTION_LIMIT];
/* Ended by NULL; the name of id 0 is "". */
extern const char *const option_names[OPTION_LIMIT + 1];

/* The value that the request gives an option, else its default. */
uint32_t request_option(const shc_request *request, shc_option_id id);

/* ---- Lists ---- */

/* LIST(TAG, member, its count, entry type, scope, cause of a miss). A tag is its row's position,
 * and is stored in packs: add rows at the end. The entry's columns are in fields.c. A list that
 * relevance.c has no rule for enters the key whole and in order wherever it is in scope. */
#define REQUEST_LISTS(LIST)                                                                     \
    LIST(OPTIONS, options, option_count, shc_option, UINT32_MAX, OPTIONS)                       \
    LIST(SPEC_VALUES, spec_values, spec_value_count, shc_spec_value, FOR_SPIRV_INPUT,           \
         SPECIALIZATION)                                                                        \
    LIST(DISCRETE_SETS, discrete_sets, discrete_set_count, uint32_t, FOR_MSL, BINDINGS)         \
    LIST(DEVICE_SETS, device_sets, device_set_count, uint32_t, FOR_MSL, BINDINGS)               \
    LIST(BINDINGS, bindings, binding_count, shc_binding, FOR_MSL, BINDINGS)                     \
    LIST(SAMPLERS, samplers, sampler_count, shc_sampler, FOR_MSL, BINDINGS)                     \
    LIST(DYNAMIC_BUFFERS, dynamic_buffers, dynamic_buffer_count, shc_dynamic_buffer, FOR_MSL,   \
         BINDINGS)                                                                              \
    LIST(INLINE_BLOCKS, inline_blocks, inline_block_count, shc_inline_block, FOR_MSL, BINDINGS) \
    LIST(INPUTS, inputs, input_count, shc_variable, FOR_MSL, INTERFACE)                         \
    LIST(OUTPUTS, outputs, output_count, shc_variable, FOR_MSL, INTERFACE)                      \
    LIST(REMAPS, remaps, remap_count, shc_remap, FOR_GL | FOR_HLSL, BINDINGS)                   \
    LIST(SEMANTICS, semantics, semantic_count, shc_semantic, FOR_HLSL, INTERFACE)               \
    LIST(EDITS, edits, edit_count, shc_edit, FOR_TEXT, OPTIONS)                                 \
    LIST(DEFINES, defines, define_count, shc_define, FROM_SOURCE, SOURCE)                       \
    LIST(INCLUDES, includes, include_count, shc_include, FROM_SOURCE, SOURCE)                   \
    LIST(REGISTERS, registers, register_count, shc_register, FROM_DXBC, BINDINGS)               \
    LIST(FEEDBACK, feedback, feedback_count, shc_feedback, FROM_DXBC, INTERFACE)                \
    LIST(FEEDBACK_STRIDES, feedback_strides, feedback_stride_count, uint32_t, FROM_DXBC,        \
         INTERFACE)                                                                             \
    LIST(OUTPUT_SWIZZLES, output_swizzles, output_swizzle_count, uint32_t, FROM_DXBC, INTERFACE)

enum tag {
    /* The request's single fields, as a list whose one entry is the shc_request. */
    TAG_REQUEST,
#define LIST(tag, ...) TAG_##tag,
    REQUEST_LISTS(LIST)
#undef LIST
    TAG_COUNT
};

/* Columns are stored by position: add them at the end. */
struct column {
    const char *name;
    uint16_t offset;
    uint8_t type;
    uint8_t omitted; /* its value where JSON leaves it out */
};

struct list {
    const char *name;
    const struct column *columns;
    uint16_t column_count;
    uint16_t entry_size;
    uint16_t entries_at;
    uint16_t count_at;
    uint32_t scope;
};

extern const struct list lists[TAG_COUNT];

struct entries {
    const uint8_t *data;
    size_t count;
};

struct entries request_list(const shc_request *request, enum tag tag);

static inline enum field_kind column_kind(const struct column *column)
{
    return field_types[column->type].kind;
}

static inline uint32_t column_word(const struct column *column, const uint8_t *entry)
{
    uint32_t word;
    memcpy(&word, entry + column->offset, sizeof word);
    return word;
}

/* The bytes that make up a column's value, whatever its kind. */
struct span column_bytes(const struct column *column, const uint8_t *entry);

/* Refuses lists past the limit, NULL lists with a count, and set reserves. */
bool request_check_shape(const shc_request *request, struct error *error);
bool field_check(enum field_type_id type, uint32_t value, struct error *error);
/* Refuses a value outside its field's range. */
bool request_check_values(const shc_request *request, struct error *error);

#endif
