#include "common/json/values.h"

#include "common/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define BITS_PREFIX "bits:"

/* Those of extensions, whose numbers lie far beyond the field's own list of names. */
static const struct {
    uint32_t builtin;
    const char *name;
} late_builtins[] = {
    {SpvBuiltInSubgroupEqMask, "subgroup_eq_mask"},
    {SpvBuiltInSubgroupGeMask, "subgroup_ge_mask"},
    {SpvBuiltInSubgroupGtMask, "subgroup_gt_mask"},
    {SpvBuiltInSubgroupLeMask, "subgroup_le_mask"},
    {SpvBuiltInSubgroupLtMask, "subgroup_lt_mask"},
    {SpvBuiltInBaseVertex, "base_vertex"},
    {SpvBuiltInBaseInstance, "base_instance"},
    {SpvBuiltInDrawIndex, "draw_index"},
    {SpvBuiltInPrimitiveShadingRateKHR, "primitive_shading_rate"},
    {SpvBuiltInDeviceIndex, "device_index"},
    {SpvBuiltInViewIndex, "view_index"},
    {SpvBuiltInShadingRateKHR, "shading_rate"},
    {SpvBuiltInFragStencilRefEXT, "frag_stencil_ref"},
    {SpvBuiltInFullyCoveredEXT, "fully_covered"},
    {SpvBuiltInBaryCoordKHR, "bary_coord"},
    {SpvBuiltInBaryCoordNoPerspKHR, "bary_coord_no_persp"},
    {SpvBuiltInFragSizeEXT, "frag_size"},
    {SpvBuiltInFragInvocationCountEXT, "frag_invocation_count"},
    {SpvBuiltInPrimitivePointIndicesEXT, "primitive_point_indices"},
    {SpvBuiltInPrimitiveLineIndicesEXT, "primitive_line_indices"},
    {SpvBuiltInPrimitiveTriangleIndicesEXT, "primitive_triangle_indices"},
    {SpvBuiltInCullPrimitiveEXT, "cull_primitive"},
    {SpvBuiltInLaunchIdKHR, "launch_id"},
    {SpvBuiltInLaunchSizeKHR, "launch_size"},
    {SpvBuiltInWorldRayOriginKHR, "world_ray_origin"},
    {SpvBuiltInWorldRayDirectionKHR, "world_ray_direction"},
    {SpvBuiltInObjectRayOriginKHR, "object_ray_origin"},
    {SpvBuiltInObjectRayDirectionKHR, "object_ray_direction"},
    {SpvBuiltInRayTminKHR, "ray_tmin"},
    {SpvBuiltInRayTmaxKHR, "ray_tmax"},
    {SpvBuiltInInstanceCustomIndexKHR, "instance_custom_index"},
    {SpvBuiltInObjectToWorldKHR, "object_to_world"},
    {SpvBuiltInWorldToObjectKHR, "world_to_object"},
    {SpvBuiltInHitKindKHR, "hit_kind"},
    {SpvBuiltInIncomingRayFlagsKHR, "incoming_ray_flags"},
    {SpvBuiltInRayGeometryIndexKHR, "ray_geometry_index"},
};

/* ---- Reading ---- */

static bool expected(const char *what, const char *text, struct error *error)
{
    return error_set(error, SHC_ERROR_INVALID, "\"%.200s\" is not %s", text, what);
}

/* Decimal, or hexadecimal after 0x. */
static bool parse_unsigned(const char *text, uint64_t max, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno && *value <= max;
}

static bool parse_word(const char *text, uint32_t *word, struct error *error)
{
    uint64_t value;
    if (!parse_unsigned(text, UINT32_MAX, &value))
        return expected("a whole number from 0 to 4294967295", text, error);
    *word = (uint32_t)value;
    return true;
}

static bool parse_real(const char *text, double *real)
{
    char *end;
    errno = 0;
    *real = strtod(text, &end);
    return end != text && !*end && !(errno && isinf(*real));
}

/* Reads up to `parts` numbers below `base`, with dots between them, as the digits of one number. */
static bool parse_dotted(const char *text, uint32_t base, uint32_t parts, uint32_t *word)
{
    *word = 0;
    for (uint32_t i = 0; i < parts; i++) {
        *word *= base;
        if (i && !*text)
            continue;
        if (i && *text++ != '.')
            return false;
        if (!isdigit((unsigned char)*text))
            return false;
        char *end;
        const unsigned long part = strtoul(text, &end, 10);
        if (part >= base)
            return false;
        *word += (uint32_t)part;
        text = end;
    }
    return !*text;
}

static bool parse_named(enum field_type_id type, const char *text, uint32_t *word,
                        struct error *error)
{
    const enum field_kind kind = field_types[type].kind;
    if (kind == FIELD_BUILTIN && names_equal(text, "none")) {
        *word = 0;
        return true;
    }
    for (size_t i = 0; kind == FIELD_BUILTIN && i < ARRAY_SIZE(late_builtins); i++) {
        if (names_equal(text, late_builtins[i].name)) {
            *word = SHC_BUILTIN(late_builtins[i].builtin);
            return true;
        }
    }
    /* Names go first, as some are numerals. */
    if (type_name_find(type, text, "value", word, error)) {
        *word = kind == FIELD_SLOT ? ~*word : kind == FIELD_BITS ? 1U << *word : *word;
    } else if (!isdigit((unsigned char)text[*text == '-']) || !parse_word(text, word, error)) {
        return false;
    }
    *word += kind == FIELD_BUILTIN && *word != UINT32_MAX;
    return true;
}

static bool parse_value(enum field_type_id type, const char *text, uint32_t *word,
                        struct error *error)
{
    if (field_types[type].names)
        return parse_named(type, text, word, error);
    if (type == TYPE_BOOL)
        return parse_bool(text, word) || expected("true or false", text, error);
    if (type == TYPE_VERSION)
        return ((parse_dotted(text, 100, 3, word) || parse_word(text, word, error)) &&
                field_check(type, *word, error)) ||
               expected("a version such as 2.3 or 20300", text, error);
    if (type == TYPE_SHADER_MODEL && parse_dotted(text, 10, 2, word))
        return true;
    if (type != TYPE_REAL)
        return parse_word(text, word, error);
    double real;
    if (!parse_real(text, &real))
        return expected("a number", text, error);
    const float narrow = (float)real;
    memcpy(word, &narrow, sizeof narrow);
    return true;
}

static bool scalar_from_json(enum field_type_id type, const json_t *json, uint32_t *word,
                             struct error *error)
{
    char number[32];
    const char *text = number;
    if (json_is_string(json))
        text = json_string_value(json);
    else if (json_is_boolean(json))
        text = json_is_true(json) ? "true" : "false";
    else if (json_is_number(json))
        snprintf(number, sizeof number, "%.15g", json_number_value(json));
    else
        return error_set(error, SHC_ERROR_INVALID, "expected a single value");
    return parse_value(type, text, word, error) && field_check(type, *word, error);
}

bool word_from_json(enum field_type_id type, const json_t *json, uint32_t *word,
                    struct error *error)
{
    if (field_types[type].kind != FIELD_BITS || !json_is_array(json))
        return scalar_from_json(type, json, word, error);
    *word = 0;
    for (size_t i = 0; i < json_array_size(json); i++) {
        uint32_t bit = 0;
        if (!scalar_from_json(type, json_array_get(json, i), &bit, error))
            return false;
        *word |= bit;
    }
    return true;
}

static void set_real(shc_spec_value *value, double real)
{
    value->kind = SHC_SPEC_REAL;
    memcpy(&value->bits, &real, sizeof real);
}

static bool parse_spec(const char *text, shc_spec_value *value, struct error *error)
{
    const bool negative = *text == '-';
    uint32_t flag;
    double real;
    if (strncasecmp(text, BITS_PREFIX, strlen(BITS_PREFIX)) == 0) {
        value->kind = SHC_SPEC_BITS;
        return parse_unsigned(text + strlen(BITS_PREFIX), UINT64_MAX, &value->bits) ||
               expected("a pattern of up to 64 bits", text, error);
    }
    if (parse_unsigned(text + negative, UINT64_MAX, &value->bits)) {
        if (value->bits > (uint64_t)INT64_MAX + negative)
            return expected("a signed 64-bit number; write larger ones after \"" BITS_PREFIX "\"",
                            text, error);
        value->bits = negative ? -value->bits : value->bits;
    } else if (parse_bool(text, &flag)) {
        value->bits = flag;
    } else if (parse_real(text, &real)) {
        set_real(value, real);
    } else {
        return expected("a number, true or false", text, error);
    }
    return true;
}

static bool spec_from_json(const json_t *json, struct buffer *out, struct error *error)
{
    shc_spec_value value = {.kind = SHC_SPEC_INTEGER};
    if (json_is_real(json))
        set_real(&value, json_real_value(json));
    else if (json_is_integer(json) || json_is_boolean(json))
        value.bits = (uint64_t)json_integer_value(json) + json_is_true(json);
    else if (!json_is_string(json))
        return error_set(error, SHC_ERROR_INVALID, "expected a number, true or false");
    else if (!parse_spec(json_string_value(json), &value, error))
        return false;
    buffer_append_u32(out, value.kind);
    buffer_append(out, &value.bits, sizeof value.bits);
    return true;
}

bool column_from_json(const struct column *column, const json_t *json, struct buffer *out,
                      struct error *error)
{
    const enum field_kind kind = column_kind(column);
    if (json_is_null(json))
        json = nullptr;
    if (kind == FIELD_SPEC)
        return spec_from_json(json, out, error);
    if (kind >= FIELD_TEXT) {
        if (json && !json_is_string(json))
            return error_set(error, SHC_ERROR_INVALID, "expected a string");
        buffer_append_sized(out, span_of(json_string_value(json), json_string_length(json)));
        return true;
    }
    uint32_t word = column->omitted;
    if (json && !word_from_json(column->type, json, &word, error))
        return false;
    buffer_append_u32(out, word);
    return true;
}

/* ---- Writing ---- */

json_t *object_with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return nullptr;
}

json_t *array_with(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return nullptr;
}

json_t *bytes_to_json(struct span bytes)
{
    json_t *text = json_stringn(bytes.size ? (const char *)bytes.data : "", bytes.size);
    char *ascii = text ? nullptr : malloc(bytes.size + 1);
    if (!ascii)
        return text;
    for (size_t i = 0; i < bytes.size; i++)
        ascii[i] = (char)(bytes.data[i] > 127 ? '?' : bytes.data[i]);
    text = json_stringn(ascii, bytes.size);
    free(ascii);
    return text;
}

json_t *index_to_json(uint32_t index)
{
    return index == SHC_NONE ? json_null() : json_integer(index);
}

json_t *passes_to_json(uint32_t passes)
{
    json_t *names = json_array();
    for (; passes; passes &= passes - 1)
        names = array_with(names, json_string(name_of(NAMES_PASS, passes & -passes)));
    return names;
}

/* JSON has no numerals for infinities. */
static json_t *real_to_json(double real)
{
    return isfinite(real) ? json_real(real) : json_sprintf("%g", real);
}

static json_t *name_or_number(enum field_type_id type, uint32_t index, uint32_t number)
{
    const char *const *name = field_types[type].names;
    for (; *name && index; index--)
        name++;
    return *name && **name ? json_string(*name) : json_integer(number);
}

json_t *word_to_json(enum field_type_id type, uint32_t word)
{
    float real;
    switch (field_types[type].kind) {
    case FIELD_BOOL:
        return word <= 1 ? json_boolean(word) : json_integer(word);
    case FIELD_ENUM:
        return name_or_number(type, word, word);
    case FIELD_SLOT:
        return name_or_number(type, ~word, word);
    case FIELD_BUILTIN:
        for (size_t i = 0; i < ARRAY_SIZE(late_builtins); i++)
            if (word == SHC_BUILTIN(late_builtins[i].builtin))
                return json_string(late_builtins[i].name);
        return word ? name_or_number(type, word - 1, word - 1) : json_null();
    case FIELD_BITS:
        return passes_to_json(word);
    case FIELD_VERSION:
        return word % 100 ? json_integer(word)
                          : json_sprintf("%u.%u", word / 10000, word / 100 % 100);
    case FIELD_REAL:
        memcpy(&real, &word, sizeof real);
        return real_to_json(real);
    default:
        return json_integer(word);
    }
}

json_t *option_to_json(shc_option option)
{
    return word_to_json(option_rules[option.id].type, option.value);
}

json_t *option_default_to_json(uint32_t id)
{
    const struct option_rule *rule = &option_rules[id];
    const bool is_unset = rule->fallback == UNSET && rule->type != TYPE_MASK;
    return is_unset ? json_null() : word_to_json(rule->type, rule->fallback);
}

static json_t *spec_to_json(struct span bytes)
{
    struct reader reader = reader_of(bytes);
    const shc_spec_kind kind = reader_u32(&reader);
    union {
        uint64_t bits;
        int64_t integer;
        double real;
    } value;
    reader_copy(&reader, &value, sizeof value);
    if (kind == SHC_SPEC_BITS)
        return json_sprintf(BITS_PREFIX "0x%" PRIx64, value.bits);
    return kind == SHC_SPEC_REAL ? real_to_json(value.real) : json_integer(value.integer);
}

json_t *column_to_json(const struct column *column, const uint8_t *entry)
{
    if (column_kind(column) < FIELD_SPEC)
        return word_to_json(column->type, column_word(column, entry));
    const struct span bytes = column_bytes(column, entry);
    return column_kind(column) == FIELD_SPEC ? spec_to_json(bytes) : bytes_to_json(bytes);
}

json_t *entry_to_json(enum tag tag, const uint8_t *entry)
{
    const struct list *list = &lists[tag];
    if (list->column_count == 1)
        return column_to_json(list->columns, entry);
    json_t *object = json_object();
    for (size_t i = 0; i < list->column_count; i++)
        object =
            object_with(object, list->columns[i].name, column_to_json(&list->columns[i], entry));
    return object;
}

json_t *list_to_json(const shc_request *request, enum tag tag)
{
    const struct entries entries = request_list(request, tag);
    json_t *array = json_array();
    for (size_t i = 0; i < entries.count; i++)
        array = array_with(array, entry_to_json(tag, entries.data + i * lists[tag].entry_size));
    return array;
}

json_t *workgroup_to_json(const shc_workgroup *workgroup)
{
    json_t *sizes = json_array();
    json_t *ids = json_array();
    for (size_t i = 0; i < ARRAY_SIZE(workgroup->size); i++) {
        sizes = array_with(sizes, json_integer(workgroup->size[i]));
        ids = array_with(ids, index_to_json(workgroup->spec_id[i]));
    }
    return object_with(object_with(json_object(), "size", sizes), "spec_ids", ids);
}
