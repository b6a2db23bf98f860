#include "common/request/reflection.h"
#include "common/json/values.h"

static const char *const scalars[] = {"other", "bool", "int", "uint", "float"};
static const char *const spacings[] = {"none", "equal", "fractional_even", "fractional_odd"};
static const char *const windings[] = {"none", "clockwise", "counter_clockwise"};
static const char *const descriptors[] = {"sampler",
                                          "combined_image_sampler",
                                          "sampled_image",
                                          "storage_image",
                                          "uniform_texel_buffer",
                                          "storage_texel_buffer",
                                          "uniform_buffer",
                                          "storage_buffer",
                                          "input_attachment",
                                          "acceleration_structure",
                                          "atomic_counter",
                                          "push_constants"};

#define NAME_IN(names, value) ((uint32_t)(value) < ARRAY_SIZE(names) ? (names)[value] : "unknown")
#define NUMBER(row, member) #member, (json_int_t)(row)->member
#define FLAG(row, member) #member, (row)->member != 0

static json_t *variables_to_json(const shc_reflection *tables, shc_range range)
{
    json_t *array = json_array();
    for (size_t i = 0; i < range.count; i++) {
        const shc_variable_info *row = &tables->variables[range.first + i];
        array =
            array_with(array, json_pack("{so so sI so ss sI sI sI sI sb sb}", "name",
                                        json_text(tables->names + row->name), "location",
                                        index_to_json(row->location), NUMBER(row, component),
                                        "builtin", word_to_json(TYPE_BUILTIN, row->builtin),
                                        "scalar", NAME_IN(scalars, row->scalar), NUMBER(row, bits),
                                        NUMBER(row, vecsize), NUMBER(row, columns),
                                        NUMBER(row, count), FLAG(row, per_patch), FLAG(row, used)));
    }
    return array;
}

static json_t *members_to_json(const shc_reflection *tables, shc_range range)
{
    json_t *array = json_array();
    for (size_t i = 0; i < range.count; i++) {
        const shc_member_info *row = &tables->members[range.first + i];
        array =
            array_with(array, json_pack("{so sI sI}", "name", json_text(tables->names + row->name),
                                        NUMBER(row, offset), NUMBER(row, size)));
    }
    return array;
}

static json_t *resources_to_json(const shc_reflection *tables, shc_range range)
{
    json_t *array = json_array();
    for (size_t i = 0; i < range.count; i++) {
        const shc_resource_info *row = &tables->resources[range.first + i];
        array = array_with(array, json_pack("{so ss so sI sI sb so so sI so}", "name",
                                            json_text(tables->names + row->name), "descriptor",
                                            NAME_IN(descriptors, row->descriptor), "set",
                                            word_to_json(TYPE_SET, row->set), NUMBER(row, binding),
                                            NUMBER(row, count), FLAG(row, used), "texture_type",
                                            word_to_json(TYPE_TEXTURE, row->texture_type),
                                            "input_attachment",
                                            index_to_json(row->input_attachment), NUMBER(row, size),
                                            "members", members_to_json(tables, row->members)));
    }
    return array;
}

static json_t *entry_point_to_json(const shc_reflection *tables, const shc_entry_info *row)
{
    json_t *object = json_pack("{so so}", "name", json_text(tables->names + row->name), "stage",
                               word_to_json(TYPE_STAGE, row->stage));
    if (row->workgroup.size[0])
        object = object_with(object, "workgroup", workgroup_to_json(&row->workgroup));
    const shc_tessellation *modes = &row->tessellation;
    if (row->stage == SHC_STAGE_TESS_CONTROL || row->stage == SHC_STAGE_TESS_EVALUATION)
        object = object_with(object, "tessellation",
                             json_pack("{so ss ss sb sI}", "patch_kind",
                                       word_to_json(TYPE_PATCH_KIND, modes->patch_kind), "spacing",
                                       NAME_IN(spacings, modes->spacing), "winding",
                                       NAME_IN(windings, modes->winding), FLAG(modes, point_mode),
                                       NUMBER(modes, control_points)));
    object = object_with(object, "inputs", variables_to_json(tables, row->inputs));
    object = object_with(object, "outputs", variables_to_json(tables, row->outputs));
    return object_with(object, "resources", resources_to_json(tables, row->resources));
}

/* As a value of `spec_values` would give it. */
static json_t *default_to_json(const shc_constant_info *row)
{
    shc_spec_value value = {.kind = SHC_SPEC_BITS, .bits = row->default_bits};
    const uint32_t low = (uint32_t)value.bits;
    if (row->scalar == SHC_SCALAR_BOOL)
        return json_boolean(value.bits);
    if (row->scalar == SHC_SCALAR_FLOAT && row->bits == 32)
        return word_to_json(TYPE_REAL, low);
    if (row->scalar == SHC_SCALAR_FLOAT && row->bits == 64)
        value.kind = SHC_SPEC_REAL;
    if (row->scalar == SHC_SCALAR_UINT && value.bits <= INT64_MAX)
        value.kind = SHC_SPEC_INTEGER;
    if (row->scalar == SHC_SCALAR_INT && row->bits - 1 < 64) {
        const uint32_t spare = 64 - row->bits;
        return json_integer((int64_t)(value.bits << spare) >> spare);
    }
    return column_to_json(&lists[TAG_SPEC_VALUES].columns[1], (const uint8_t *)&value);
}

json_t *reflection_to_json(struct span code, struct error *error)
{
    shc_reflection tables;
    if (!reflection_read(code, &tables)) {
        error_set(error, SHC_ERROR_INVALID, "the result is not a reflection");
        return nullptr;
    }
    json_t *entry_points = json_array();
    for (size_t i = 0; i < tables.entry_point_count; i++)
        entry_points =
            array_with(entry_points, entry_point_to_json(&tables, &tables.entry_points[i]));
    json_t *constants = json_array();
    for (size_t i = 0; i < tables.constant_count; i++) {
        const shc_constant_info *row = &tables.constants[i];
        constants = array_with(
            constants, json_pack("{so sI ss sI so}", "name", json_text(tables.names + row->name),
                                 NUMBER(row, id), "scalar", NAME_IN(scalars, row->scalar),
                                 NUMBER(row, bits), "default", default_to_json(row)));
    }
    json_t *object = object_with(json_object(), "entry_points", entry_points);
    object = object_with(object, "constants", constants);
    if (!object)
        error_out_of_memory(error);
    return object;
}
