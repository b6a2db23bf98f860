/* Which lists can change a result, and the rules for the short ones. docs/keys.md states the whole
 * rule in words. */
#include "common/request/reduce.h"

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
    if (applies && tag != TAG_INCLUDES) /* those are added with the key */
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
                                        .judge = judge_remap, .sieve = sieve_declared};
    const shc_request *request = rule->request;
    if (rule->scope & FOR_SPIRV_INPUT &&
        !reduce(rule, &spec_values, request->spec_values, request->spec_value_count))
        return false;
    if (rule->scope & FOR_MSL && (!rule_reduce_resources(rule) || !rule_reduce_interface(rule)))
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
