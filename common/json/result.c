#include "common/hash.h"
#include "common/json/values.h"

/* In the order of shc_fact's bits. */
static const char *const fact_names[] = {
    "rasterization_disabled",
    "position_invariant",
    "uses_physical_addresses",
    "needs_swizzle_buffer",
    "needs_output_buffer",
    "needs_patch_output_buffer",
    "needs_buffer_size_buffer",
    "needs_dynamic_offset_buffer",
    "needs_dispatch_base_buffer",
    "needs_view_range_buffer",
    "needs_input_threadgroup_memory",
    "needs_draw_id_buffer",
    "needs_depth_clip_state_buffer",
};

bool request_add_outputs(shc_request *request, struct buffer *storage, struct error *error)
{
    const size_t count = request->binding_count + request->input_count + request->output_count +
                         request->remap_count;
    shc_use *uses = buffer_extend(storage, count * sizeof *uses);
    if (!uses)
        return error_out_of_memory(error);
    memset(uses, 0, count * sizeof *uses);
    request->binding_uses = uses;
    request->input_uses = request->binding_uses + request->binding_count;
    request->output_uses = request->input_uses + request->input_count;
    request->remap_uses = request->output_uses + request->output_count;
    return true;
}

static json_t *with_uses(json_t *object, const shc_request *request, enum tag tag,
                         const shc_use *uses)
{
    if (!uses)
        return object;
    const struct entries entries = request_list(request, tag);
    json_t *array = json_array();
    for (size_t i = 0; i < entries.count; i++) {
        json_t *entry = entry_to_json(tag, entries.data + i * lists[tag].entry_size);
        entry = object_with(entry, "out_used", json_boolean(uses[i].used));
        if (tag == TAG_BINDINGS)
            entry = object_with(entry, "out_texture_type",
                                word_to_json(TYPE_TEXTURE, uses[i].texture_type));
        array = array_with(array, entry);
    }
    return object_with(object, lists[tag].name, array);
}

static json_t *macros_to_json(const shc_result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->macro_count; i++) {
        const shc_macro *macro = &result->macros[i];
        array = array_with(array, json_pack("{sI so sb sb}", "spec_id", (json_int_t)macro->spec_id,
                                            "name", json_text(macro->name), "is_float",
                                            macro->is_float, "is_signed", macro->is_signed));
    }
    return array;
}

static json_t *assigned_bindings_to_json(const shc_result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->assigned_binding_count; i++) {
        const shc_assigned_binding *entry = &result->assigned_bindings[i];
        array = array_with(
            array, json_pack("{so so so so so}", "set", word_to_json(TYPE_SET, entry->set),
                             "binding", word_to_json(TYPE_BINDING, entry->binding), "buffer",
                             index_to_json(entry->buffer), "texture", index_to_json(entry->texture),
                             "sampler", index_to_json(entry->sampler)));
    }
    return array;
}

static json_t *assigned_locations_to_json(const shc_result *result)
{
    json_t *array = json_array();
    for (size_t i = 0; i < result->assigned_location_count; i++) {
        const shc_assigned_location *entry = &result->assigned_locations[i];
        array = array_with(array, json_pack("{so sb so}", "builtin",
                                            word_to_json(TYPE_BUILTIN, entry->builtin), "is_output",
                                            entry->is_output != 0, "location",
                                            index_to_json(entry->location)));
    }
    return array;
}

static json_t *with_text_facts(json_t *object, const shc_result *result)
{
    object = object_with(object, "function_name", json_text(result->function_name));
    object = object_with(object, "workgroup", workgroup_to_json(&result->facts.workgroup));
    for (size_t i = 0; i < ARRAY_SIZE(fact_names); i++)
        object = object_with(object, fact_names[i], json_boolean(result->facts.flags >> i & 1));
    object = object_with(object, "fast_math", index_to_json(result->facts.fast_math));
    object = object_with(object, "macros", macros_to_json(result));
    object = object_with(object, "assigned_bindings", assigned_bindings_to_json(result));
    return object_with(object, "assigned_locations", assigned_locations_to_json(result));
}

bool result_to_json(const shc_request *request, const shc_result *result, json_t *object)
{
    const bool is_text = target_is_text(request->target);
    object = json_incref(object);
    object = object_with(object, "key", json_string(hash_format(result->key).digits));
    object = object_with(object, "served", word_to_json(TYPE_SERVED, result->served));
    if (is_text)
        object = object_with(object, "code", bytes_to_json(span_of(result->code, result->size)));
    object = object_with(object, "code_hash", json_string(hash_format(result->code_hash).digits));
    object = object_with(object, "size", json_integer((json_int_t)result->size));
    object = object_with(object, "passes", passes_to_json(result->facts.passes));
    if (result->message)
        object = object_with(object, "note", json_text(result->message));
    object = object_with(object, "stage", word_to_json(TYPE_STAGE, result->facts.stage));
    if (is_text)
        object = with_text_facts(object, result);
    object = with_uses(object, request, TAG_BINDINGS, request->binding_uses);
    object = with_uses(object, request, TAG_INPUTS, request->input_uses);
    object = with_uses(object, request, TAG_OUTPUTS, request->output_uses);
    object = with_uses(object, request, TAG_REMAPS, request->remap_uses);
    const bool whole = object != nullptr;
    json_decref(object);
    return whole;
}
