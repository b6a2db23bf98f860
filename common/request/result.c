#include "common/request/result.h"

#include "common/bounds.h"
#include "common/hash.h"
#include "common/request/pairs.h"

#define NEAR_LOCATIONS 64U

/* Followed, from `size` on, by the used resources, the function's name and the note as sized text,
 * the rest of the interface, the macros, the assigned bindings and the assigned locations. The code
 * comes last, so that a hit need not touch it. A later release can add to the header, and add
 * sections before the code. */
struct header {
    uint32_t size;
    uint32_t code_offset;
    uint32_t code_size;
    uint32_t resource_count;
    shc_hash code_hash;
    /* The inputs, then the outputs, that are used at the first locations. */
    uint64_t near_locations[2];
    shc_facts facts;
    uint32_t interface_count;
    uint32_t macro_count;
    uint32_t assigned_binding_count;
    uint32_t assigned_location_count;
};

static_assert(sizeof(struct header) == 104, "the record is the same on every platform");

/* Moves the first locations from the sorted `interface` into the header. */
static void split_interface(struct buffer *interface, struct header *header)
{
    const uint32_t count = pairs_sort(interface);
    struct pair *uses = (struct pair *)interface->data;
    for (uint32_t i = 0; i < count; i++) {
        if (uses[i].major <= USE_OUTPUT_LOCATION && uses[i].minor < NEAR_LOCATIONS)
            header->near_locations[uses[i].major] |= (uint64_t)1 << uses[i].minor;
        else
            uses[header->interface_count++] = uses[i];
    }
    interface->size = header->interface_count * sizeof *uses;
}

static void append_text(struct buffer *out, const char *text)
{
    buffer_append_sized(out, span_of(text, text ? strlen(text) : 0));
}

bool result_write(const shc_result *result, struct result_uses *uses, struct buffer *out,
                  struct error *error)
{
    static const uint8_t zeroes[sizeof(uint64_t)];
    if (result->size > LIMIT_RESULT_BYTES)
        return error_set(error, SHC_ERROR_LIMIT, "the result exceeds the limit of %u MiB",
                         LIMIT_RESULT_BYTES / MIB);
    struct result_uses none = {};
    uses = uses ? uses : &none;
    struct header header = {
        .size = sizeof header,
        .code_size = (uint32_t)result->size,
        .resource_count = pairs_sort(&uses->resources),
        .code_hash = hash_bytes(result->code, result->size),
        .facts = result->facts,
        .macro_count = (uint32_t)result->macro_count,
        .assigned_binding_count = (uint32_t)result->assigned_binding_count,
        .assigned_location_count = (uint32_t)result->assigned_location_count,
    };
    split_interface(&uses->interface, &header);

    const size_t start = out->size;
    buffer_reserve(out, result->size + KIB);
    buffer_append(out, &header, sizeof header);
    buffer_append(out, uses->resources.data, uses->resources.size);
    append_text(out, result->function_name);
    append_text(out, result->message);
    buffer_append(out, uses->interface.data, uses->interface.size);
    buffer_append(out, result->macros, result->macro_count * sizeof *result->macros);
    buffer_append(out, result->assigned_bindings,
                  result->assigned_binding_count * sizeof *result->assigned_bindings);
    buffer_append(out, result->assigned_locations,
                  result->assigned_location_count * sizeof *result->assigned_locations);
    buffer_append(out, zeroes, (out->size - start) % sizeof zeroes);
    header.code_offset = (uint32_t)(out->size - start);
    buffer_append(out, result->code, result->size);
    buffer_append(out, zeroes, 1);
    if (out->failed || uses->resources.failed || uses->interface.failed)
        return error_out_of_memory(error);
    memcpy(out->data + start, &header, sizeof header);
    return true;
}

struct view {
    const struct header *header;
    struct pairs resources;
    struct span function_name;
    struct span note;
    struct pairs interface;
    struct reader rest;
};

size_t result_lead_size(struct span record)
{
    struct reader reader = reader_of(record);
    reader_take(&reader, offsetof(struct header, code_offset));
    const size_t offset = reader_u32(&reader);
    return offset <= record.size && offset % sizeof(uint64_t) == 0 ? offset : 0;
}

shc_hash result_code_hash(struct span record)
{
    struct reader reader = reader_of(record);
    shc_hash hash;
    reader_take(&reader, offsetof(struct header, code_hash));
    reader_copy(&reader, &hash, sizeof hash);
    return hash;
}

static inline bool open_record(struct span record, struct view *view)
{
    if (record.size < sizeof(struct header) || (uintptr_t)record.data % alignof(struct header))
        return false;
    const struct header *header = (const struct header *)record.data;
    if (header->size < sizeof *header || header->size % sizeof(uint32_t))
        return false;
    view->header = header;
    view->rest = reader_of(record);
    reader_take(&view->rest, header->size);
    view->resources = pairs_take(&view->rest, header->resource_count);
    view->function_name = reader_sized(&view->rest);
    view->note = reader_sized(&view->rest);
    view->interface = pairs_take(&view->rest, header->interface_count);
    return !view->rest.failed;
}

bool result_read(struct span record, shc_result *result)
{
    const size_t lead = result_lead_size(record);
    return lead && result_read_parts(span_of(record.data, lead),
                                     span_of(record.data + lead, record.size - lead), result);
}

bool result_read_parts(struct span lead, struct span body, shc_result *result)
{
    struct view view;
    if (!open_record(lead, &view) || view.header->code_size >= body.size)
        return false;
    const struct header *header = view.header;
    const shc_macro *macros = reader_take_array(&view.rest, header->macro_count, sizeof *macros);
    const shc_assigned_binding *bindings =
        reader_take_array(&view.rest, header->assigned_binding_count, sizeof *bindings);
    const shc_assigned_location *locations =
        reader_take_array(&view.rest, header->assigned_location_count, sizeof *locations);
    if (view.rest.failed)
        return false;
    for (size_t i = 0; i < header->macro_count; i++)
        if (macros[i].name[sizeof macros[i].name - 1])
            return false;

    result->code = (const char *)body.data;
    result->size = header->code_size;
    result->code_hash = header->code_hash;
    result->message = view.note.size ? (const char *)view.note.data : nullptr;
    result->function_name = (const char *)view.function_name.data;
    result->facts = header->facts;
    result->macros = macros;
    result->macro_count = header->macro_count;
    result->assigned_bindings = bindings;
    result->assigned_binding_count = header->assigned_binding_count;
    result->assigned_locations = locations;
    result->assigned_location_count = header->assigned_location_count;
    return true;
}

/* Bindings and remaps both start with a stage, set and binding. Only a kept entry can be used. */
static inline void fill_resources(const struct view *view, const void *entries, size_t entry_size,
                                  size_t count, const struct normalized *normalized, shc_use *uses)
{
    const bool listed = normalized && normalized->kept_count <= ARRAY_SIZE(normalized->kept);
    const size_t candidates = listed ? normalized->kept_count : count;
    for (size_t i = 0, cursor = 0; i < candidates; i++) {
        const size_t index = listed ? normalized->kept[i] : i;
        shc_inline_block place;
        memcpy(&place, (const uint8_t *)entries + index * entry_size, sizeof place);
        if (place.stage && place.stage != view->header->facts.stage)
            continue;
        const struct pair *used =
            pairs_find_next(view->resources, &cursor, place.set, place.binding);
        if (used)
            uses[index] = (shc_use){1, (uint8_t)used->value};
    }
}

static void fill_interface(const struct view *view, const shc_variable *entries, size_t count,
                           enum interface_use side, shc_use *uses)
{
    const uint64_t near = view->header->near_locations[side];
    for (size_t i = 0; i < count; i++) {
        const shc_variable *entry = &entries[i];
        bool used;
        if (entry->builtin)
            used = pairs_find(view->interface, USE_INPUT_BUILTIN + side, entry->builtin);
        else if (entry->location < NEAR_LOCATIONS)
            used = near >> entry->location & 1;
        else
            used = pairs_find(view->interface, side, entry->location);
        uses[i] = (shc_use){used, SHC_TEXTURE_NONE};
    }
}

void result_fill_outputs(struct span record, const shc_request *request,
                         const struct normalized *normalized)
{
    struct view view;
    if (!open_record(record, &view))
        return;
    if (request->binding_uses) {
        memset(request->binding_uses, 0, request->binding_count * sizeof(shc_use));
        if (request->target == SHC_TARGET_MSL)
            fill_resources(&view, request->bindings, sizeof(shc_binding), request->binding_count,
                           normalized, request->binding_uses);
    }
    if (request->remap_uses) {
        memset(request->remap_uses, 0, request->remap_count * sizeof(shc_use));
        if (request->target != SHC_TARGET_MSL)
            fill_resources(&view, request->remaps, sizeof(shc_remap), request->remap_count,
                           normalized, request->remap_uses);
    }
    if (request->input_uses)
        fill_interface(&view, request->inputs, request->input_count, USE_INPUT_LOCATION,
                       request->input_uses);
    if (request->output_uses)
        fill_interface(&view, request->outputs, request->output_count, USE_OUTPUT_LOCATION,
                       request->output_uses);
}
