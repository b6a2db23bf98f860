/* Which list entries can change a result; docs/keys.md states the rule in words. Each judge_*
 * decides on a copy of one entry, and clears the members of it that cannot matter. */
#include "common/request/encoding.h"
#include "common/request/rule.h"

#define INLINE static inline __attribute__((always_inline))
/* Sets from here up hold the buffers that SPIRV-Cross adds, and last the push constants. */
#define FIRST_PSEUDO_SET 0xfffffff0U
#define MAX_ENTRY_WORDS (sizeof(shc_sampler) / sizeof(uint32_t))

/* ---- Bringing a list into canonical form ---- */

/* A list whose entries are plain words. */
struct shape {
    enum tag tag;
    size_t size;
    /* Entries start with a stage, set and binding; otherwise with `key_words` that identify them.
     */
    bool placed;
    size_t key_words;
    enum reason (*judge)(const struct rule *rule, void *entry);
    /* A quick test that never rejects what `judge` keeps. May be NULL. */
    bool (*may_matter)(const struct rule *rule, const uint32_t *entry);
};

/* The kept entries of one list, at the end of the canonical form. */
struct kept {
    uint32_t *words;
    size_t count;
    size_t start; /* of the list's heading */
    bool ascending;
};

INLINE uint64_t key_of(const struct shape *shape, const uint32_t *entry)
{
    if (shape->placed)
        return pair_key(entry[1], entry[2]);
    return pair_key(entry[0], shape->key_words > 1 ? entry[1] : 0);
}

INLINE bool for_this_stage(const struct rule *rule, uint32_t stage)
{
    /* An unknown stage stays, for the worker to refuse. */
    return (stage == rule->stage) | (stage - 1 >= SHC_STAGE_CALLABLE);
}

INLINE enum reason judge(const struct rule *rule, const struct shape *shape, uint32_t *entry)
{
    if (shape->placed) {
        if (!for_this_stage(rule, entry[0]))
            return REASON_OTHER_STAGE;
        if (entry[0] == rule->stage)
            entry[0] = SHC_STAGE_ANY;
    }
    return shape->judge(rule, entry);
}

INLINE size_t next_candidate(const struct rule *rule, const struct shape *shape,
                             const uint32_t *entries, size_t index, size_t count)
{
    if (shape->may_matter && !rule->observer)
        while (index < count &&
               !shape->may_matter(rule, entries + index * (shape->size / sizeof *entries)))
            index++;
    return index;
}

/* Appends the entries that matter, in the caller's order. */
INLINE struct kept collect(const struct rule *rule, const struct shape *shape, const void *entries,
                           size_t count)
{
    struct normalized *normalized = rule->normalized;
    struct buffer *out = &normalized->canonical;
    struct kept kept = {.start = out->size, .ascending = true};
    const uint32_t heading[] = {list_heading(shape->tag, lists[shape->tag].column_count), 0};
    buffer_append(out, heading, sizeof heading);
    const bool has_uses = shape->tag == TAG_BINDINGS || shape->tag == TAG_REMAPS;
    uint64_t previous = 0;
    for (size_t i = 0; (i = next_candidate(rule, shape, entries, i, count)) < count; i++) {
        if (!buffer_reserve(out, shape->size))
            return (struct kept){.start = kept.start, .ascending = true};
        uint32_t *entry = (uint32_t *)(out->data + out->size);
        memcpy(entry, (const uint8_t *)entries + i * shape->size, shape->size);
        const enum reason reason = judge(rule, shape, entry);
        rule_report(rule, shape->tag, i, reason, entry);
        /* An input without effect can still contradict another, so it goes only after sorting. */
        if (!reason_keeps(reason) && reason != REASON_AS_DECLARED)
            continue;
        kept.ascending &= !kept.count || key_of(shape, entry) > previous;
        previous = key_of(shape, entry);
        if (has_uses && kept.count < ARRAY_SIZE(normalized->kept))
            normalized->kept[kept.count] = (uint16_t)i;
        kept.count++;
        out->size += shape->size;
    }
    if (has_uses)
        normalized->kept_count = kept.count;
    kept.words = (uint32_t *)(out->data + out->size - kept.count * shape->size);
    return kept;
}

/* Shell's sort, since qsort may allocate. */
static void sort_entries(const struct shape *shape, const struct kept *kept)
{
    static const uint16_t gaps[] = {19930, 8858, 3937, 1750, 701, 301, 132, 57, 23, 10, 4, 1};
    const size_t width = shape->size / sizeof(uint32_t);
    for (size_t g = 0; g < ARRAY_SIZE(gaps); g++) {
        const size_t step = gaps[g] * width;
        for (size_t next = step; next < kept->count * width; next += width) {
            const uint64_t key = key_of(shape, &kept->words[next]);
            if (key_of(shape, &kept->words[next - step]) <= key)
                continue;
            uint32_t moved[MAX_ENTRY_WORDS];
            memcpy(moved, &kept->words[next], shape->size);
            size_t at = next;
            for (; at >= step && key_of(shape, &kept->words[at - step]) > key; at -= step)
                memcpy(&kept->words[at], &kept->words[at - step], shape->size);
            memcpy(&kept->words[at], moved, shape->size);
        }
    }
}

static bool refuse_conflict(const struct rule *rule, const struct shape *shape,
                            const uint32_t *entry)
{
    const struct list *list = &lists[shape->tag];
    const size_t first = shape->placed;
    if (!shape->placed && shape->key_words == 1)
        return error_set(rule->error, SHC_ERROR_INVALID, "%s has different entries for %s %u",
                         list->name, list->columns[0].name, entry[0]);
    return error_set(rule->error, SHC_ERROR_INVALID, "%s has different entries for %s %u, %s %u",
                     list->name, list->columns[first].name, entry[first],
                     list->columns[first + 1].name, entry[first + 1]);
}

static bool sort_unique(const struct rule *rule, const struct shape *shape, struct kept *kept)
{
    sort_entries(shape, kept);
    const size_t width = shape->size / sizeof(uint32_t);
    size_t count = 1;
    for (size_t i = 1; i < kept->count; i++) {
        uint32_t *last = &kept->words[(count - 1) * width];
        const uint32_t *entry = &kept->words[i * width];
        if (key_of(shape, entry) != key_of(shape, last)) {
            memmove(last + width, entry, shape->size);
            count++;
        } else if (memcmp(entry, last, shape->size) != 0) {
            return refuse_conflict(rule, shape, entry);
        }
    }
    kept->count = count;
    return true;
}

INLINE void finish(const struct rule *rule, const struct shape *shape, const struct kept *kept)
{
    struct buffer *out = &rule->normalized->canonical;
    out->size = kept->start;
    if (kept->count) {
        kept->words[-1] = (uint32_t)kept->count;
        out->size += 2 * sizeof(uint32_t) + kept->count * shape->size;
    }
}

INLINE bool reduce(const struct rule *rule, const struct shape *shape, const void *entries,
                   size_t count)
{
    if (!count)
        return true;
    struct kept kept = collect(rule, shape, entries, count);
    if (!kept.ascending && !sort_unique(rule, shape, &kept))
        return false;
    finish(rule, shape, &kept);
    return true;
}

/* ---- Resources ---- */

INLINE bool has_set(uint32_t sets, uint32_t set)
{
    return set < BUFFERED_SETS && sets >> set & 1;
}

/* Pseudo-sets and pseudo-bindings are negative, and always pass. */
INLINE bool may_be_declared(const struct rule *rule, const uint32_t *entry)
{
    const uint32_t row = entry[1] % BUFFERED_SETS;
    const bool pseudo_set = (int32_t)entry[1] < 0;
    if ((int32_t)entry[2] > rule->summary->highest_binding[row] && !pseudo_set)
        return false;
    const uint32_t bit = rule->summary->binding_bits[row] >> entry[2] % 32;
    return (bit | (entry[1] | entry[2]) >> 31) & for_this_stage(rule, entry[0]);
}

/* The resource_flag bits of a resource that MSL declares, else 0. */
INLINE uint32_t active_resource(const struct rule *rule, uint32_t set, uint32_t binding)
{
    const struct pair *resource = pairs_find(rule->resources, set, binding);
    if (!resource)
        return 0;
    if (resource->value & RESOURCE_USED)
        return resource->value;
    const bool forced = rule_has(rule, SHC_OPTION_FORCE_ACTIVE_ARGUMENT_BUFFER_RESOURCES);
    return forced && has_set(rule->buffered_sets, set) ? resource->value : 0;
}

static bool is_converter_buffer(const struct rule *rule, uint32_t set, uint32_t binding)
{
    if (set >= FIRST_PSEUDO_SET)
        return set != SHC_SET_PUSH_CONSTANTS;
    if (!has_set(rule->buffered_sets, set))
        return false;
    if (binding == SHC_BINDING_SWIZZLE_BUFFER)
        return rule_has(rule, SHC_OPTION_SWIZZLE_TEXTURE_SAMPLES);
    if (binding == SHC_BINDING_BUFFER_SIZE_BUFFER)
        return rule->summary->flags & MODULE_TAKES_ARRAY_LENGTH;
    return binding == SHC_BINDING_ARGUMENT_BUFFER;
}

/* The kinds of index that an entry's own type claims in a padded argument buffer. */
INLINE uint32_t claimed_kinds(const shc_binding *entry)
{
    if (entry->type == SHC_RESOURCE_BUFFER)
        return RESOURCE_BUFFER;
    return (entry->type != SHC_RESOURCE_SAMPLER ? RESOURCE_TEXTURE : 0U) |
           (entry->type != SHC_RESOURCE_IMAGE ? RESOURCE_SAMPLER : 0U);
}

INLINE bool is_padding(const struct rule *rule, const shc_binding *entry)
{
    if (!has_set(rule->padded_sets, entry->set))
        return false;
    const uint32_t kinds = claimed_kinds(entry);
    const uint32_t highest = rule->highest_slot[entry->set];
    return (kinds & RESOURCE_BUFFER && entry->buffer <= highest) ||
           (kinds & RESOURCE_TEXTURE && entry->texture <= highest) ||
           (kinds & RESOURCE_SAMPLER && entry->sampler <= highest);
}

INLINE void clear_other_indices(shc_binding *entry, uint32_t kinds)
{
    entry->buffer &= kinds & RESOURCE_BUFFER ? UINT32_MAX : 0;
    entry->texture &= kinds & RESOURCE_TEXTURE ? UINT32_MAX : 0;
    entry->sampler &= kinds & RESOURCE_SAMPLER ? UINT32_MAX : 0;
}

INLINE enum reason judge_binding(const struct rule *rule, void *copy)
{
    shc_binding *entry = copy;
    uint32_t flags = active_resource(rule, entry->set, entry->binding);
    enum reason reason = REASON_USED;
    if (!flags && is_converter_buffer(rule, entry->set, entry->binding)) {
        flags = RESOURCE_BUFFER;
        reason = REASON_CONVERTER_BUFFER;
    } else if (!flags) {
        if (!is_padding(rule, entry))
            return REASON_UNUSED;
        reason = REASON_PADDING;
    }

    if (has_set(rule->padded_sets, entry->set)) {
        flags |= claimed_kinds(entry);
    } else {
        entry->type = SHC_RESOURCE_BUFFER;
        /* Newer releases of SPIRV-Cross size every array in an argument buffer by its count. */
        const bool resized = flags & RESOURCE_ARRAY && has_set(rule->buffered_sets, entry->set);
        if (!(flags & RESOURCE_RUNTIME_ARRAY) && !resized)
            entry->count = 1;
    }
    clear_other_indices(entry, flags);
    return reason;
}

INLINE bool may_pad(const struct rule *rule, const uint32_t *entry)
{
    return may_be_declared(rule, entry) ||
           (is_padding(rule, (const shc_binding *)entry) && for_this_stage(rule, entry[0]));
}

static const struct shape binding_shape = {TAG_BINDINGS, sizeof(shc_binding), .placed = true,
                                           .judge = judge_binding, .may_matter = may_be_declared};
static const struct shape padded_shape = {TAG_BINDINGS, sizeof(shc_binding), .placed = true,
                                          .judge = judge_binding, .may_matter = may_pad};

/* Padding fills the slots below the highest one in use. That one is unknown if a resource has no
 * entry, since the converter then chooses its slot. */
static void find_highest_slots(struct rule *rule, const struct kept *used)
{
    uint32_t missing[BUFFERED_SETS] = {0};
    for (size_t i = 0; i < rule->resources.count; i++) {
        const struct pair *resource = &rule->resources.items[i];
        if (resource->major < BUFFERED_SETS)
            missing[resource->major] += !!active_resource(rule, resource->major, resource->minor);
    }
    memset(rule->highest_slot, 0, sizeof rule->highest_slot);
    for (size_t i = 0; i < used->count; i++) {
        const shc_binding *entry = (const shc_binding *)used->words + i;
        if (entry->set >= BUFFERED_SETS || entry->binding == SHC_BINDING_ARGUMENT_BUFFER)
            continue;
        missing[entry->set] -= entry->binding < SHC_BINDING_ARGUMENT_BUFFER;
        const uint32_t slot = MAX(entry->buffer, MAX(entry->texture, entry->sampler));
        rule->highest_slot[entry->set] = MAX(rule->highest_slot[entry->set], slot);
    }
    for (size_t set = 0; set < BUFFERED_SETS; set++)
        if (missing[set])
            rule->highest_slot[set] = UINT32_MAX;
}

/* Slots are compared modulo the size of a bitmap: a false overlap only makes the order count. */
static bool check_padding(const struct rule *rule, const struct kept *kept, bool *overlaps)
{
    uint64_t taken[64] = {0};
    for (size_t i = 0; i < kept->count; i++) {
        const shc_binding *entry = (const shc_binding *)kept->words + i;
        if (!has_set(rule->padded_sets, entry->set))
            continue;
        if (!entry->count)
            return error_set(
                rule->error, SHC_ERROR_INVALID,
                "set %u, binding %u has a count of 0 in a padded argument buffer: give "
                "its number of descriptors as count, or leave the entry out",
                entry->set, entry->binding);
        const uint32_t slots[] = {entry->buffer, entry->texture, entry->sampler};
        for (size_t kind = 0; kind < ARRAY_SIZE(slots); kind++) {
            const uint32_t bit = (slots[kind] + entry->set * 512) % (sizeof taken * 8);
            const uint64_t claim = claimed_kinds(entry) & RESOURCE_BUFFER << kind ? 1 : 0;
            *overlaps |= taken[bit / 64] >> bit % 64 & claim;
            taken[bit / 64] |= claim << bit % 64;
        }
    }
    return true;
}

static bool reduce_padded_bindings(struct rule *rule)
{
    const shc_request *request = rule->request;
    struct buffer *out = &rule->normalized->canonical;
    struct kept kept = collect(rule, &binding_shape, request->bindings, request->binding_count);
    if (!kept.ascending && !sort_unique(rule, &binding_shape, &kept))
        return false;
    find_highest_slots(rule, &kept);
    rule->padded_sets = rule->buffered_sets;

    /* Of two entries that start at one slot the later wins, so then the caller's order stays. */
    for (bool overlaps = false;;) {
        out->size = kept.start;
        kept = collect(rule, &padded_shape, request->bindings, request->binding_count);
        if (overlaps)
            break;
        const bool as_given = kept.ascending;
        if ((!as_given && !sort_unique(rule, &padded_shape, &kept)) ||
            !check_padding(rule, &kept, &overlaps))
            return false;
        if (!overlaps || as_given)
            break;
    }
    finish(rule, &padded_shape, &kept);
    return true;
}

/* SPIRV-Cross takes a function's parameter for a descriptor at set 0, binding 0. */
INLINE bool passes_descriptors(const struct rule *rule)
{
    return rule->summary->flags & MODULE_PASSES_DESCRIPTORS;
}

static enum reason judge_sampler(const struct rule *rule, void *copy)
{
    const shc_sampler *entry = copy;
    if (!entry->set && !entry->binding && passes_descriptors(rule))
        return REASON_APPLIES;
    const uint32_t flags = active_resource(rule, entry->set, entry->binding);
    return flags & (RESOURCE_TEXTURE | RESOURCE_SAMPLER) ? REASON_USED : REASON_UNUSED;
}

static enum reason judge_inline_block(const struct rule *rule, void *copy)
{
    const shc_inline_block *entry = copy;
    if (!has_set(rule->buffered_sets, entry->set))
        return REASON_NO_ARGUMENT_BUFFER;
    return active_resource(rule, entry->set, entry->binding) ? REASON_USED : REASON_UNUSED;
}

static enum reason judge_dynamic_buffer(const struct rule *rule, void *copy)
{
    const shc_dynamic_buffer *entry = copy;
    if (!rule_has(rule, SHC_OPTION_ARGUMENT_BUFFERS))
        return REASON_NO_ARGUMENT_BUFFER;
    const bool used = has_set(rule->buffered_sets, entry->set) &&
                      active_resource(rule, entry->set, entry->binding) & RESOURCE_BUFFER;
    return used ? REASON_USED : REASON_ONLY_EXISTENCE;
}

/* Any entry at all adds the buffer of offsets to the function; one that matches nothing stands for
 * those that are dropped. */
static bool reduce_dynamic_buffers(const struct rule *rule)
{
    static const struct shape shape = {TAG_DYNAMIC_BUFFERS, sizeof(shc_dynamic_buffer),
                                       .placed = true, .judge = judge_dynamic_buffer};
    const shc_request *request = rule->request;
    struct buffer *out = &rule->normalized->canonical;
    const size_t start = out->size;
    if (!reduce(rule, &shape, request->dynamic_buffers, request->dynamic_buffer_count))
        return false;
    if (!rule_has(rule, SHC_OPTION_ARGUMENT_BUFFERS))
        return true;
    for (size_t i = 0; i < request->dynamic_buffer_count && out->size == start; i++) {
        static const shc_dynamic_buffer placeholder = {.set = SHC_NONE, .binding = SHC_NONE};
        if (for_this_stage(rule, request->dynamic_buffers[i].stage))
            list_encode(&(shc_request){.dynamic_buffers = &placeholder, .dynamic_buffer_count = 1},
                        TAG_DYNAMIC_BUFFERS, out);
    }
    return true;
}

/* Keeps those of `sets` that are among `relevant`, and returns their bits. */
static uint32_t reduce_sets(const struct rule *rule, enum tag tag, const uint32_t *sets,
                            size_t count, uint32_t relevant)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const bool matters = has_set(relevant, sets[i]);
        rule_report(rule, tag, i, matters ? REASON_USED : REASON_NO_ARGUMENT_BUFFER, &sets[i]);
        kept |= matters ? 1U << sets[i] : 0;
    }
    if (!kept)
        return 0;
    struct buffer *out = &rule->normalized->canonical;
    buffer_append_u32(out, list_heading(tag, 1));
    buffer_append_u32(out, (uint32_t)__builtin_popcount(kept));
    for (uint32_t bits = kept; bits; bits &= bits - 1)
        buffer_append_u32(out, (uint32_t)__builtin_ctz(bits));
    return kept;
}

static void reduce_argument_buffers(struct rule *rule)
{
    const shc_request *request = rule->request;
    uint32_t sets = 0;
    uint32_t parameters = 0;
    if (rule_has(rule, SHC_OPTION_ARGUMENT_BUFFERS)) {
        const bool forced = rule_has(rule, SHC_OPTION_FORCE_ACTIVE_ARGUMENT_BUFFER_RESOURCES);
        sets = forced ? rule->summary->declared_sets : rule->summary->used_sets;
        parameters = passes_descriptors(rule);
    } else if (!rule->observer) {
        return;
    }
    const uint32_t discrete = reduce_sets(rule, TAG_DISCRETE_SETS, request->discrete_sets,
                                          request->discrete_set_count, sets | parameters);
    reduce_sets(rule, TAG_DEVICE_SETS, request->device_sets, request->device_set_count,
                (sets | parameters) & ~discrete);
    rule->buffered_sets = sets & ~discrete;
}

/* ---- The stage interface ---- */

INLINE bool is_tessellation(const struct rule *rule)
{
    return STAGES_TESS >> rule->stage & 1;
}

INLINE bool has_effect(const shc_variable *input)
{
    return input->format || input->vecsize;
}

/* Outside tessellation an entry can only widen an input or make it unsigned. */
INLINE enum reason judge_input(const struct rule *rule, void *copy)
{
    shc_variable *entry = copy;
    entry->binding = 0;
    if (is_tessellation(rule))
        return REASON_LAYOUT;
    const uint32_t width =
        entry->location < SUMMARY_LOCATIONS ? rule->summary->input_width[entry->location] : 1;
    if (!width)
        return REASON_UNUSED;
    entry->builtin = 0;
    entry->rate = SHC_RATE_PER_VERTEX;
    if (entry->format == SHC_FORMAT_ANY16 || entry->format == SHC_FORMAT_ANY32)
        entry->format = SHC_FORMAT_OTHER;
    entry->vecsize = entry->vecsize > width ? entry->vecsize : 0;
    return has_effect(entry) ? REASON_USED : REASON_AS_DECLARED;
}

static bool reduce_inputs(const struct rule *rule)
{
    static const struct shape shape = {TAG_INPUTS, sizeof(shc_variable), .key_words = 2,
                                       .judge = judge_input};
    struct kept kept = collect(rule, &shape, rule->request->inputs, rule->request->input_count);
    if (!kept.ascending && !sort_unique(rule, &shape, &kept))
        return false;
    if (!is_tessellation(rule)) {
        shc_variable *inputs = (shc_variable *)kept.words;
        const size_t count = kept.count;
        kept.count = 0;
        for (size_t i = 0; i < count; i++)
            if (has_effect(&inputs[i]))
                inputs[kept.count++] = inputs[i];
    }
    finish(rule, &shape, &kept);
    return true;
}

static enum reason judge_output(const struct rule *rule, void *copy)
{
    shc_variable *entry = copy;
    entry->binding = 0;
    const bool captured = rule->stage == SHC_STAGE_TESS_CONTROL ||
                          rule_has(rule, SHC_OPTION_CAPTURE_OUTPUT_TO_BUFFER) ||
                          rule_has(rule, SHC_OPTION_VERTEX_FOR_TESSELLATION);
    return captured ? REASON_LAYOUT : REASON_NOT_CAPTURED;
}

/* ---- Each target's lists ---- */

static bool reduce_msl_lists(struct rule *rule)
{
    static const struct shape samplers = {TAG_SAMPLERS, sizeof(shc_sampler), .placed = true,
                                          .judge = judge_sampler};
    static const struct shape blocks = {TAG_INLINE_BLOCKS, sizeof(shc_inline_block), .placed = true,
                                        .judge = judge_inline_block};
    static const struct shape outputs = {TAG_OUTPUTS, sizeof(shc_variable), .key_words = 2,
                                         .judge = judge_output};
    const shc_request *request = rule->request;
    rule->buffered_sets = 0;
    rule->padded_sets = 0;
    reduce_argument_buffers(rule);
    const bool padded =
        rule->buffered_sets && rule_has(rule, SHC_OPTION_PAD_ARGUMENT_BUFFER_RESOURCES);
    return (padded ? reduce_padded_bindings(rule)
                   : reduce(rule, &binding_shape, request->bindings, request->binding_count)) &&
           reduce(rule, &samplers, request->samplers, request->sampler_count) &&
           (!request->dynamic_buffer_count || reduce_dynamic_buffers(rule)) &&
           reduce(rule, &blocks, request->inline_blocks, request->inline_block_count) &&
           (!request->input_count || reduce_inputs(rule)) &&
           reduce(rule, &outputs, request->outputs, request->output_count);
}

/* GLSL and HLSL declare unused resources too. */
INLINE enum reason judge_remap(const struct rule *rule, void *copy)
{
    shc_remap *entry = copy;
    const struct pair *resource = pairs_find(rule->resources, entry->set, entry->binding);
    if (!resource)
        return REASON_UNDECLARED;
    if (rule->scope != FOR_HLSL || !(resource->value & RESOURCE_SAMPLER))
        entry->sampler_set = entry->sampler_binding = 0;
    return REASON_DECLARED;
}

static enum reason judge_spec_value(const struct rule *rule, void *copy)
{
    const uint32_t *id = copy;
    return pairs_find(rule->spec_ids, *id, 0) ? REASON_DECLARED : REASON_UNDECLARED;
}

/* For a list that is out of scope, or has no rule in this file. */
static void keep_whole_or_drop(const struct rule *rule, enum tag tag)
{
    const bool applies = lists[tag].scope & rule->scope;
    if (applies && tag == TAG_REGISTERS) {
        rule_reduce_registers(rule);
        return;
    }
    if (applies)
        list_encode(rule->request, tag, &rule->normalized->canonical);
    const struct entries entries = request_list(rule->request, tag);
    for (size_t i = 0; rule->observer && i < entries.count; i++)
        rule_report(rule, tag, i, applies ? REASON_APPLIES : REASON_OTHER_TARGET,
                    entries.data + i * lists[tag].entry_size);
}

bool rule_reduce_lists(struct rule *rule)
{
    static const struct shape spec_values = {TAG_SPEC_VALUES, sizeof(shc_spec_value),
                                             .key_words = 1, .judge = judge_spec_value};
    static const struct shape remaps = {TAG_REMAPS, sizeof(shc_remap), .placed = true,
                                        .judge = judge_remap, .may_matter = may_be_declared};
    const shc_request *request = rule->request;
    if (rule->scope & FOR_SPIRV_INPUT &&
        !reduce(rule, &spec_values, request->spec_values, request->spec_value_count))
        return false;
    if (rule->scope & FOR_MSL && !reduce_msl_lists(rule))
        return false;
    if (rule->scope & (FOR_GL | FOR_HLSL) &&
        !reduce(rule, &remaps, request->remaps, request->remap_count))
        return false;

#define LIST(tag, member, count, entry, list_scope, cause)                           \
    if (request->count && (TAG_##tag > TAG_REMAPS || !(rule->scope & (list_scope)))) \
        keep_whole_or_drop(rule, TAG_##tag);
    REQUEST_LISTS(LIST)
#undef LIST
    return true;
}
