#include "common/request/fields.h"

#include "common/bounds.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define NAME_COUNT(...) (sizeof NAMES(__VA_ARGS__) / sizeof(const char *) - 1)
/* clang-format off */
#define ENUM(...) {FIELD_ENUM, 0, NAME_COUNT(__VA_ARGS__) - 1, NAMES(__VA_ARGS__)}
#define RANGE(kind, min, max) {kind, min, max, nullptr}
/* clang-format on */

const struct field_type field_types[TYPE_COUNT] = {
    [TYPE_NUMBER] = RANGE(FIELD_NUMBER, 0, UINT32_MAX),
    [TYPE_MASK] = RANGE(FIELD_MASK, 0, UINT32_MAX),
    [TYPE_BOOL] = RANGE(FIELD_BOOL, 0, 1),
    [TYPE_VERSION] = RANGE(FIELD_VERSION, 10000, 99999),
    [TYPE_REAL] = RANGE(FIELD_REAL, 0, UINT32_MAX),
    [TYPE_SPEC] = RANGE(FIELD_SPEC, 0, SHC_SPEC_REAL),
    [TYPE_TEXT] = RANGE(FIELD_TEXT, 0, 0),
    [TYPE_BYTES] = RANGE(FIELD_BYTES, 0, 0),
    [TYPE_SET] = {FIELD_SLOT, 0, UINT32_MAX, NAMES("push_constants")},
    [TYPE_BINDING] = {FIELD_SLOT, 0, UINT32_MAX,
                      NAMES("", "swizzle_buffer", "buffer_size_buffer", "argument_buffer")},
    [TYPE_BUILTIN] = {FIELD_BUILTIN, 0, INT32_MAX,
                      NAMES("position", "point_size", "", "clip_distance", "cull_distance",
                            "vertex_id", "instance_id", "primitive_id", "invocation_id", "layer",
                            "viewport_index", "tess_level_outer", "tess_level_inner", "tess_coord",
                            "patch_vertices", "frag_coord", "point_coord", "front_facing",
                            "sample_id", "sample_position", "sample_mask", "", "frag_depth",
                            "helper_invocation", "num_workgroups", "workgroup_size", "workgroup_id",
                            "local_invocation_id", "global_invocation_id", "local_invocation_index",
                            "", "", "", "", "", "", "subgroup_size", "", "num_subgroups", "",
                            "subgroup_id", "subgroup_local_invocation_id", "vertex_index",
                            "instance_index")},
    [TYPE_PASSES] = {FIELD_BITS, 0, SHC_PASS_ALL,
                     NAMES("specialize", "inherit-qualifiers", "retain-geometry-outputs",
                           "compact-temps", "strip-debug", "optimize")},
    [TYPE_LANGUAGE] = ENUM("spirv", "glsl", "hlsl", "dxbc", "spvasm"),
    [TYPE_TARGET] = ENUM("msl", "glsl", "essl", "hlsl", "spirv", "reflection"),
    [TYPE_VALIDATION] = ENUM("structure", "full"),
    [TYPE_STAGE] = ENUM("any", "vertex", "tess_control", "tess_evaluation", "geometry", "fragment",
                        "compute", "task", "mesh", "ray_generation", "intersection", "any_hit",
                        "closest_hit", "miss", "callable"),
    [TYPE_SERVED] = ENUM("none", "memory", "disk", "remote", "converted"),
    [TYPE_PRECISION] = ENUM("dont_care", "lowp", "mediump", "highp"),
    [TYPE_PLATFORM] = ENUM("ios", "macos"),
    [TYPE_TIER] = ENUM("tier1", "tier2"),
    [TYPE_INDEX_TYPE] = ENUM("none", "uint16", "uint32"),
    [TYPE_PATCH_KIND] = ENUM("none", "triangles", "quads", "isolines"),
    [TYPE_SHADER_MODEL] = RANGE(FIELD_NUMBER, 30, 99),
    [TYPE_RESOURCE] = ENUM("buffer", "image", "sampler", "sampled_image"),
    [TYPE_FILTER] = ENUM("nearest", "linear"),
    [TYPE_MIP_FILTER] = ENUM("none", "nearest", "linear"),
    [TYPE_ADDRESS] =
        ENUM("clamp_to_zero", "clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat"),
    [TYPE_BORDER] = ENUM("transparent_black", "opaque_black", "opaque_white"),
    [TYPE_COMPARE] = ENUM("never", "less", "less_equal", "greater", "greater_equal", "equal",
                          "not_equal", "always"),
    [TYPE_PLANES] = RANGE(FIELD_NUMBER, 0, 3),
    [TYPE_BPC] = RANGE(FIELD_NUMBER, 0, 32),
    [TYPE_RESOLUTION] = ENUM("444", "422", "420"),
    [TYPE_CHROMA_OFFSET] = ENUM("cosited_even", "midpoint"),
    [TYPE_SWIZZLE] = ENUM("identity", "zero", "one", "r", "g", "b", "a"),
    [TYPE_YCBCR_MODEL] = ENUM("rgb_identity", "ycbcr_identity", "bt_709", "bt_601", "bt_2020"),
    [TYPE_YCBCR_RANGE] = ENUM("full", "narrow"),
    [TYPE_COMPONENT] = RANGE(FIELD_NUMBER, 0, 3),
    [TYPE_FORMAT] = ENUM("other", "uint8", "uint16", "any16", "any32"),
    [TYPE_VECSIZE] = RANGE(FIELD_NUMBER, 0, 4),
    [TYPE_RATE] = ENUM("per_vertex", "per_primitive", "per_patch"),
    [TYPE_TEXTURE] = ENUM("none", "1d", "1d_array", "2d", "2d_array", "2d_multisample", "cube",
                          "cube_array", "3d", "2d_multisample_array", "buffer"),
    [TYPE_EDIT] =
        ENUM("extension", "rename_entry_point", "rename_input", "rename_output", "retype_variable",
             "replace_variable", "mask_location", "mask_builtin", "framebuffer_fetch",
             "sampler_suffix", "named_semantic", "base_vertex_register", "auto_binding"),
    [TYPE_BYTE] = RANGE(FIELD_NUMBER, 0, UINT8_MAX),
    [TYPE_SOURCE_RULES] = ENUM("auto", "vulkan", "opengl", "relaxed"),
    [TYPE_REGISTER] =
        ENUM("srv", "uav", "cbv", "sampler", "uav_counter", "push_constants", "combined_sampler"),
    [TYPE_REGISTER_VIEW] = ENUM("any", "buffer", "image"),
    [TYPE_OUTPUT_PRIMITIVE] = ENUM("none", "point", "line", "triangle_cw", "triangle_ccw"),
    [TYPE_PARTITIONING] = ENUM("none", "integer", "pow2", "fractional_odd", "fractional_even"),
};

const struct option_rule option_rules[OPTION_LIMIT] = {
#define OPTION(id, name, type, fallback, scope, stages, needs, ...) \
    [SHC_OPTION_##id] = {fallback, scope, STAGES_##stages, NEED_##needs, TYPE_##type},
#include "common/request/options.def"
#undef OPTION
};

const char *const option_names[OPTION_LIMIT + 1] = {
    "",
#define OPTION(id, name, ...) [SHC_OPTION_##id] = #name,
#include "common/request/options.def"
#undef OPTION
};

/* clang-format off */
#define COLUMN(entry, name, type) {#name, offsetof(entry, name), TYPE_##type, 0}
/* clang-format on */
#define PLACE(entry) \
    COLUMN(entry, stage, STAGE), COLUMN(entry, set, SET), COLUMN(entry, binding, BINDING)

static const struct column shc_request_columns[] = {
    COLUMN(shc_request, language, LANGUAGE),     COLUMN(shc_request, target, TARGET),
    COLUMN(shc_request, validation, VALIDATION), COLUMN(shc_request, stage, STAGE),
    COLUMN(shc_request, passes, PASSES),         COLUMN(shc_request, no_passes, PASSES),
    COLUMN(shc_request, entry_point, TEXT),
};

static const struct column shc_option_columns[] = {
    COLUMN(shc_option, id, NUMBER),
    COLUMN(shc_option, value, NUMBER),
};

static const struct column shc_spec_value_columns[] = {
    COLUMN(shc_spec_value, id, NUMBER),
    {"value", offsetof(shc_spec_value, kind), TYPE_SPEC, 0},
};

static const struct column uint32_t_columns[] = {{"set", 0, TYPE_NUMBER, 0}};

static const struct column shc_binding_columns[] = {
    PLACE(shc_binding),
    COLUMN(shc_binding, type, RESOURCE),
    {"count", offsetof(shc_binding, count), TYPE_NUMBER, 1},
    COLUMN(shc_binding, buffer, NUMBER),
    COLUMN(shc_binding, texture, NUMBER),
    COLUMN(shc_binding, sampler, NUMBER),
};

static const struct column shc_sampler_columns[] = {
    PLACE(shc_sampler),
    COLUMN(shc_sampler, pixel_coordinates, BOOL),
    COLUMN(shc_sampler, min_filter, FILTER),
    COLUMN(shc_sampler, mag_filter, FILTER),
    COLUMN(shc_sampler, mip_filter, MIP_FILTER),
    COLUMN(shc_sampler, s_address, ADDRESS),
    COLUMN(shc_sampler, t_address, ADDRESS),
    COLUMN(shc_sampler, r_address, ADDRESS),
    COLUMN(shc_sampler, border_color, BORDER),
    COLUMN(shc_sampler, compare_enable, BOOL),
    COLUMN(shc_sampler, compare_func, COMPARE),
    COLUMN(shc_sampler, lod_clamp_enable, BOOL),
    COLUMN(shc_sampler, lod_clamp_min, REAL),
    COLUMN(shc_sampler, lod_clamp_max, REAL),
    COLUMN(shc_sampler, anisotropy_enable, BOOL),
    COLUMN(shc_sampler, max_anisotropy, NUMBER),
    COLUMN(shc_sampler, ycbcr_conversion_enable, BOOL),
    COLUMN(shc_sampler, planes, PLANES),
    COLUMN(shc_sampler, resolution, RESOLUTION),
    COLUMN(shc_sampler, chroma_filter, FILTER),
    COLUMN(shc_sampler, x_chroma_offset, CHROMA_OFFSET),
    COLUMN(shc_sampler, y_chroma_offset, CHROMA_OFFSET),
    COLUMN(shc_sampler, swizzle_r, SWIZZLE),
    COLUMN(shc_sampler, swizzle_g, SWIZZLE),
    COLUMN(shc_sampler, swizzle_b, SWIZZLE),
    COLUMN(shc_sampler, swizzle_a, SWIZZLE),
    COLUMN(shc_sampler, ycbcr_model, YCBCR_MODEL),
    COLUMN(shc_sampler, ycbcr_range, YCBCR_RANGE),
    COLUMN(shc_sampler, bpc, BPC),
};

static const struct column shc_dynamic_buffer_columns[] = {
    PLACE(shc_dynamic_buffer),
    COLUMN(shc_dynamic_buffer, index, NUMBER),
};

static const struct column shc_inline_block_columns[] = {PLACE(shc_inline_block)};

static const struct column shc_variable_columns[] = {
    COLUMN(shc_variable, location, NUMBER), COLUMN(shc_variable, component, COMPONENT),
    COLUMN(shc_variable, format, FORMAT),   COLUMN(shc_variable, builtin, BUILTIN),
    COLUMN(shc_variable, vecsize, VECSIZE), COLUMN(shc_variable, rate, RATE),
    COLUMN(shc_variable, binding, NUMBER),
};

static const struct column shc_remap_columns[] = {
    PLACE(shc_remap),
    COLUMN(shc_remap, new_set, NUMBER),
    COLUMN(shc_remap, new_binding, NUMBER),
    COLUMN(shc_remap, sampler_set, NUMBER),
    COLUMN(shc_remap, sampler_binding, NUMBER),
};

static const struct column shc_semantic_columns[] = {
    COLUMN(shc_semantic, location, NUMBER),
    COLUMN(shc_semantic, name, TEXT),
};

static const struct column shc_edit_columns[] = {
    COLUMN(shc_edit, kind, EDIT), COLUMN(shc_edit, first, NUMBER), COLUMN(shc_edit, second, NUMBER),
    COLUMN(shc_edit, name, TEXT), COLUMN(shc_edit, text, TEXT),
};

static const struct column shc_define_columns[] = {
    COLUMN(shc_define, name, TEXT),
    COLUMN(shc_define, value, TEXT),
};

static const struct column shc_include_columns[] = {
    COLUMN(shc_include, name, TEXT),
    COLUMN(shc_include, text, BYTES),
    COLUMN(shc_include, file, NUMBER),
    COLUMN(shc_include, includer, NUMBER),
};

static const struct column shc_register_columns[] = {
    COLUMN(shc_register, stage, STAGE),
    COLUMN(shc_register, type, REGISTER),
    COLUMN(shc_register, space, NUMBER),
    COLUMN(shc_register, index, NUMBER),
    COLUMN(shc_register, view, REGISTER_VIEW),
    COLUMN(shc_register, set, NUMBER),
    COLUMN(shc_register, binding, NUMBER),
    {"count", offsetof(shc_register, count), TYPE_NUMBER, 1},
    COLUMN(shc_register, sampler_space, NUMBER),
    COLUMN(shc_register, sampler_index, NUMBER),
    COLUMN(shc_register, offset, NUMBER),
};

static const struct column shc_feedback_columns[] = {
    COLUMN(shc_feedback, semantic, TEXT),        COLUMN(shc_feedback, semantic_index, NUMBER),
    COLUMN(shc_feedback, stream, NUMBER),        COLUMN(shc_feedback, component, BYTE),
    COLUMN(shc_feedback, component_count, BYTE), COLUMN(shc_feedback, buffer, BYTE),
};

#define COLUMNS(entry) entry##_columns, ARRAY_SIZE(entry##_columns), sizeof(entry)
#define LIST(tag, member, count, entry, scope, cause) \
    {#member, COLUMNS(entry), offsetof(shc_request, member), offsetof(shc_request, count), scope},
const struct list lists[TAG_COUNT] = {{"request", COLUMNS(shc_request), 0, 0, UINT32_MAX},
                                      REQUEST_LISTS(LIST)};
#undef LIST

const char *field_enum_name(enum field_type_id type, uint32_t value)
{
    return value <= field_types[type].max ? field_types[type].names[value] : "unknown";
}

uint32_t request_option(const shc_request *request, shc_option_id id)
{
    for (size_t i = request->option_count; i--;)
        if (request->options[i].id == id)
            return request->options[i].value;
    return option_rules[id].fallback;
}

struct entries request_list(const shc_request *request, enum tag tag)
{
    const uint8_t *base = (const uint8_t *)request;
    struct entries entries = {base, 1};
    if (tag != TAG_REQUEST) {
        memcpy(&entries.data, base + lists[tag].entries_at, sizeof entries.data);
        memcpy(&entries.count, base + lists[tag].count_at, sizeof entries.count);
    }
    return entries;
}

struct span column_bytes(const struct column *column, const uint8_t *entry)
{
    struct span bytes = span_of(entry + column->offset, sizeof(uint32_t));
    switch (column_kind(column)) {
    case FIELD_SPEC:
        bytes.size += sizeof(uint64_t);
        return bytes;
    case FIELD_TEXT:
        memcpy(&bytes.data, entry + column->offset, sizeof bytes.data);
        bytes.size = bytes.data ? strlen((const char *)bytes.data) : 0;
        break;
    case FIELD_BYTES:
        memcpy(&bytes, entry + column->offset, sizeof bytes);
        break;
    default:
        return bytes;
    }
    return bytes.data ? bytes : span_of("", 0);
}

[[gnu::cold]] static bool refuse_list(enum tag tag, size_t count, struct error *error)
{
    if (count > LIMIT_LIST_ENTRIES)
        return error_set(error, SHC_ERROR_LIMIT, "%s has %zu entries; the limit is %u",
                         lists[tag].name, count, LIMIT_LIST_ENTRIES);
    return error_set(error, SHC_ERROR_INVALID, "%s is NULL but has a count", lists[tag].name);
}

bool request_check_shape(const shc_request *request, struct error *error)
{
#define LIST(tag, member, count, ...)                                                \
    if (request->count && (!request->member || request->count > LIMIT_LIST_ENTRIES)) \
        return refuse_list(TAG_##tag, request->count, error);
    REQUEST_LISTS(LIST)
#undef LIST
    uintptr_t reserved = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < ARRAY_SIZE(request->reserved); i++)
        reserved |= request->reserved[i];
    return !reserved ||
           error_set(error, SHC_ERROR_UNSUPPORTED,
                     "the request's reserved fields are not zero: it was not cleared, or it needs "
                     "a newer libshadercache");
}

bool field_check(enum field_type_id type, uint32_t value, struct error *error)
{
    const struct field_type *range = &field_types[type];
    const uint32_t exponent = 0x7f800000;
    if (range->kind == FIELD_REAL && (value & exponent) == exponent)
        return error_set(error, SHC_ERROR_INVALID, "the value is not a finite number");
    return (value >= range->min && value <= range->max) ||
           error_set(error, SHC_ERROR_INVALID, "%u is not in the range %u to %u", value, range->min,
                     range->max);
}

bool request_check_values(const shc_request *request, struct error *error)
{
    for (size_t i = 0; i < request->option_count; i++) {
        const shc_option *option = &request->options[i];
        if (!option->id || (uint32_t)option->id >= OPTION_LIMIT)
            return error_set(error, SHC_ERROR_UNSUPPORTED, "unknown option id %u", option->id);
        if (!field_check(option_rules[option->id].type, option->value, error))
            return error_prefix(error, "option %s", option_names[option->id]);
    }
    for (enum tag tag = 0; tag < TAG_COUNT; tag++) {
        const struct list *list = &lists[tag];
        const struct entries entries = request_list(request, tag);
        for (size_t i = 0; i < entries.count * list->column_count; i++) {
            const struct column *column = &list->columns[i % list->column_count];
            const uint8_t *entry = entries.data + i / list->column_count * list->entry_size;
            if (column_kind(column) < FIELD_TEXT &&
                !field_check(column->type, column_word(column, entry), error))
                return error_prefix(error, "%s in %s", column->name, list->name);
        }
    }
    return true;
}
