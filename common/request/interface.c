/* Which entries about a stage's inputs and outputs can change MSL. */
#include "common/request/reduce.h"

INLINE bool is_tessellation(const struct rule *rule)
{
    return STAGES_TESS >> rule->stage & 1;
}

/* Whether the inputs are read from a buffer, in which every entry has its place. */
INLINE bool reads_buffer(const struct rule *rule)
{
    return rule_has(rule, rule->stage == SHC_STAGE_TESS_CONTROL ? SHC_OPTION_MULTI_PATCH_WORKGROUP
                                                                : SHC_OPTION_RAW_BUFFER_TESE_INPUT);
}

INLINE bool has_effect(const shc_variable *input)
{
    return input->format || input->vecsize || input->builtin;
}

/* Otherwise an entry can only place a builtin in tessellation, widen an input or make it unsigned.
 */
INLINE enum reason judge_input(const struct rule *rule, void *copy)
{
    shc_variable *entry = copy;
    entry->binding = 0;
    if (reads_buffer(rule) || (is_tessellation(rule) && entry->builtin))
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
    if (!reads_buffer(rule)) {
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
    return rule_has(rule, NEED_CAPTURE) ? REASON_LAYOUT : REASON_NOT_CAPTURED;
}

bool rule_reduce_interface(const struct rule *rule)
{
    static const struct shape outputs = {TAG_OUTPUTS, sizeof(shc_variable), .key_words = 2,
                                         .judge = judge_output};
    const shc_request *request = rule->request;
    return (!request->input_count || reduce_inputs(rule)) &&
           reduce(rule, &outputs, request->outputs, request->output_count);
}
