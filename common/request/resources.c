/* Which entries about descriptors can change MSL. */
#include "common/request/reduce.h"

/* Sets from here up hold the buffers that SPIRV-Cross adds, and last the push constants. */
#define FIRST_PSEUDO_SET 0xfffffff0U

INLINE bool has_set(uint32_t sets, uint32_t set)
{
    return set < BUFFERED_SETS && sets >> set & 1;
}

/* The resource_flag bits of a resource that MSL declares, else 0. */
INLINE uint32_t active_resource(const struct rule *rule, uint32_t set, uint32_t binding)
{
    const struct pair *resource =
        pairs_find_next(rule->resources, &rule->normalized->resource_cursor, set, binding);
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
        return rule_has(rule, NEED_SWIZZLING);
    if (binding == SHC_BINDING_BUFFER_SIZE_BUFFER)
        return rule_has(rule, NEED_ARRAY_LENGTH);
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
    /* Older releases look up the length of a buffer in an argument buffer by its texture index. */
    if (rule_has(rule, NEED_ARRAY_LENGTH) && has_set(rule->buffered_sets, entry->set))
        flags |= RESOURCE_TEXTURE;
    clear_other_indices(entry, flags);
    return reason;
}

static uint64_t sieve_padded(const struct rule *rule, const void *entries, size_t entry_size,
                             size_t count)
{
    const shc_binding *bindings = entries;
    uint64_t passed = sieve_declared(rule, entries, entry_size, count);
    for (size_t i = 0; i < count; i++)
        if (for_this_stage(rule, bindings[i].stage) && is_padding(rule, &bindings[i]))
            passed |= UINT64_C(1) << i;
    return passed;
}

static const struct shape binding_shape = {TAG_BINDINGS, sizeof(shc_binding), .placed = true,
                                           .judge = judge_binding, .sieve = sieve_declared};
static const struct shape padded_shape = {TAG_BINDINGS, sizeof(shc_binding), .placed = true,
                                          .judge = judge_binding, .sieve = sieve_padded};

/* Padding fills the slots below the highest one in use. That one is unknown if a resource has no
 * entry, since the converter then chooses its slot. */
static void find_highest_slots(struct rule *rule, const struct kept *used)
{
    uint32_t missing[BUFFERED_SETS] = {};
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
    uint64_t taken[64] = {};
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
            const uint64_t claim = claimed_kinds(entry) & (uint32_t)RESOURCE_BUFFER << kind ? 1 : 0;
            *overlaps |= taken[bit / 64] >> bit % 64 & claim;
            taken[bit / 64] |= claim << bit % 64;
        }
    }
    return true;
}

/* Takes pseudo-bindings for binding 0. */
INLINE uint32_t folded_binding(const shc_binding *entry)
{
    return (uint32_t)MAX((int32_t)entry->binding, 0);
}

static bool has_entry(const struct kept *sorted, const uint32_t *entry)
{
    const size_t width = sizeof(shc_binding) / sizeof(uint32_t);
    const uint64_t key = key_of(&binding_shape, entry);
    const uint32_t *at = sorted->words;
    for (size_t left = sorted->count; left > 1; left -= left / 2)
        at += key_of(&binding_shape, at + left / 2 * width) <= key ? left / 2 * width : 0;
    return key_of(&binding_shape, at) == key;
}

/* An entry beyond the padding still contradicts one in it for the same binding. */
static bool check_twins(const struct rule *rule, const struct kept *sorted)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < sorted->count; i++)
        highest = MAX(highest, folded_binding((const shc_binding *)sorted->words + i));
    const shc_request *request = rule->request;
    for (size_t i = 0; i < request->binding_count && sorted->count; i++) {
        shc_binding entry = request->bindings[i];
        if (folded_binding(&entry) <= highest && for_this_stage(rule, entry.stage) &&
            has_set(rule->padded_sets, entry.set) && !is_padding(rule, &entry) &&
            has_entry(sorted, (const uint32_t *)&request->bindings[i]) &&
            judge_binding(rule, &entry) == REASON_UNUSED)
            return refuse_conflict(rule, &binding_shape, (const uint32_t *)&request->bindings[i]);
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
        if ((!as_given && !sort_unique(rule, &padded_shape, &kept)) || !check_twins(rule, &kept) ||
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

/* The resource_flag bits of a member of an argument buffer, else 0. */
static uint32_t in_argument_buffer(const struct rule *rule, uint32_t set, uint32_t binding)
{
    if (!has_set(rule->buffered_sets, set))
        return 0;
    return is_converter_buffer(rule, set, binding) ? RESOURCE_BUFFER
                                                   : active_resource(rule, set, binding);
}

static enum reason judge_inline_block(const struct rule *rule, void *copy)
{
    const shc_inline_block *entry = copy;
    if (!has_set(rule->buffered_sets, entry->set))
        return REASON_NO_ARGUMENT_BUFFER;
    return in_argument_buffer(rule, entry->set, entry->binding) ? REASON_USED : REASON_UNUSED;
}

static enum reason judge_dynamic_buffer(const struct rule *rule, void *copy)
{
    const shc_dynamic_buffer *entry = copy;
    const bool used = in_argument_buffer(rule, entry->set, entry->binding) & RESOURCE_BUFFER;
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
    static const shc_dynamic_buffer placeholder = {.set = SHC_NONE, .binding = SHC_NONE};
    static const shc_request only = {.dynamic_buffers = &placeholder, .dynamic_buffer_count = 1};
    if (out->size == start && rule_has(rule, NEED_DYNAMIC_BUFFER))
        list_encode(&only, TAG_DYNAMIC_BUFFERS, out);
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

bool rule_reduce_resources(struct rule *rule)
{
    static const struct shape samplers = {TAG_SAMPLERS, sizeof(shc_sampler), .placed = true,
                                          .judge = judge_sampler};
    static const struct shape blocks = {TAG_INLINE_BLOCKS, sizeof(shc_inline_block), .placed = true,
                                        .judge = judge_inline_block};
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
           reduce(rule, &blocks, request->inline_blocks, request->inline_block_count);
}
