/* Normalizes a request's single fields and options, and makes the key. The lists are in
 * relevance.c. */
#include "common/request/normalize.h"

#include "common/hash.h"
#include "common/request/encoding.h"
#include "common/request/rule.h"

uint32_t default_passes(shc_target target, shc_stage stage)
{
    if (!target_is_text(target))
        return 0;
    const bool retains = FOR_TARGET(target) & FOR_GL && stage == SHC_STAGE_GEOMETRY;
    return SHC_PASS_INHERIT_QUALIFIERS | (retains ? SHC_PASS_RETAIN_GEOMETRY_OUTPUTS : 0);
}

static bool check_request(const shc_request *request, struct error *error)
{
    if (!request_check_shape(request, error))
        return false;
    if (request->language > field_types[TYPE_LANGUAGE].max)
        return error_set(error, SHC_ERROR_UNSUPPORTED, "unknown language %u", request->language);
    if (request->target > SHC_TARGET_REFLECTION)
        return error_set(error, SHC_ERROR_UNSUPPORTED, "unknown target %u", request->target);
    if (request->stage > SHC_STAGE_CALLABLE)
        return error_set(error, SHC_ERROR_INVALID, "unknown stage %u", request->stage);
    if (request->validation > SHC_VALIDATE_FULL)
        return error_set(error, SHC_ERROR_INVALID, "unknown validation %u", request->validation);
    return request->passes <= SHC_PASS_ALL ||
           error_set(error, SHC_ERROR_UNSUPPORTED, "unknown passes in 0x%x", request->passes);
}

bool rule_damaged_summary(struct error *error)
{
    return error_set(error, SHC_ERROR_STORAGE, "the module's summary is damaged");
}

/* Leaves `reader` at the entry points. */
static bool open_summary(struct rule *rule, struct reader *reader)
{
    const void *summary = reader_take(reader, sizeof *rule->summary);
    if (!summary || (uintptr_t)summary % alignof(struct summary))
        return rule_damaged_summary(rule->error);
    rule->summary = summary;
    rule->resources = pairs_take(reader, rule->summary->resource_count);
    rule->spec_ids = pairs_take(reader, rule->summary->spec_count);
    return !reader->failed || rule_damaged_summary(rule->error);
}

[[gnu::cold]] static bool refuse_entry_point(const struct rule *rule, const char *name,
                                             size_t matches, struct reader reader)
{
    if (!reader.rest.size)
        return error_set(rule->error, SHC_ERROR_INVALID, "the module has no entry point");
    struct buffer text = {};
    buffer_printf(&text, matches ? "there are several entry points" : "there is no entry point");
    if (name)
        buffer_printf(&text, " named \"%.200s\"", name);
    if (rule->request->stage)
        buffer_printf(&text, " for the %s stage",
                      field_enum_name(TYPE_STAGE, rule->request->stage));
    const char *separator = matches ? "; choose by name or stage from" : "; the module has";
    for (; reader.rest.size && text.size < sizeof rule->error->message && !text.failed;
         separator = ",") {
        const char *stage = field_enum_name(TYPE_STAGE, reader_u32(&reader));
        buffer_printf(&text, "%s \"%.200s\" (%s)", separator, reader_sized(&reader).data, stage);
    }
    if (text.failed)
        error_out_of_memory(rule->error);
    else
        error_set(rule->error, SHC_ERROR_INVALID, "%s", text.data);
    buffer_free(&text);
    return false;
}

/* Sets the stage. The name is left empty where the module has no other entry point. */
static bool choose_entry_point(struct rule *rule, const struct reader entry_points,
                               struct span *chosen)
{
    const shc_request *request = rule->request;
    const char *name =
        request->entry_point && *request->entry_point ? request->entry_point : nullptr;
    size_t count = 0;
    size_t matches = 0;
    for (struct reader reader = entry_points; reader.rest.size; count++) {
        const shc_stage stage = reader_u32(&reader);
        const struct span candidate = reader_sized(&reader);
        if (reader.failed || stage > SHC_STAGE_CALLABLE)
            return rule_damaged_summary(rule->error);
        if ((request->stage && request->stage != stage) ||
            (name && strcmp(name, (const char *)candidate.data) != 0))
            continue;
        matches++;
        rule->stage = stage;
        *chosen = candidate;
    }
    /* Other targets take the module as a whole. */
    const bool whole = !target_is_text(request->target) && !name && !request->stage;
    if (matches != 1 && !whole)
        return refuse_entry_point(rule, name, matches, entry_points);
    if (matches != 1 || request->target == SHC_TARGET_REFLECTION)
        rule->stage = SHC_STAGE_ANY;
    if (matches != 1 || request->target == SHC_TARGET_REFLECTION || count == 1)
        *chosen = span_of("", 0);
    return true;
}

/* Writes the columns of TAG_REQUEST. A front end yields plain SPIR-V, whatever is to follow. */
static void write_request(const struct rule *rule, struct span entry_point)
{
    const shc_request *request = rule->request;
    shc_target target = SHC_TARGET_SPIRV;
    uint32_t passes = 0;
    if (request->language == SHC_LANGUAGE_SPIRV) {
        target = request->target;
        passes = request->passes | (request->spec_value_count ? SHC_PASS_SPECIALIZE : 0);
    }
    const uint32_t no_passes = request->no_passes & default_passes(target, rule->stage) & ~passes;
    const uint32_t columns[] = {request->language, target, SHC_VALIDATE_STRUCTURE,
                                rule->stage,       passes, no_passes};
    struct buffer *out = &rule->normalized->canonical;
    buffer_append_u32(out, list_heading(TAG_REQUEST, ARRAY_SIZE(columns) + 1));
    buffer_append_u32(out, 1);
    buffer_append(out, columns, sizeof columns);
    if (entry_point.size)
        buffer_append_sized(out, entry_point);
    else
        buffer_append(out, &(uint64_t){}, sizeof(uint64_t));
}

static inline enum reason judge_option(const struct rule *rule, shc_option option)
{
    const struct option_rule *row = &option_rules[option.id];
    if (!(row->scope & rule->scope))
        return REASON_OTHER_TARGET;
    if (option.value == row->fallback)
        return REASON_DEFAULT;
    if (!(row->stages >> rule->stage & 1))
        return REASON_OTHER_STAGE;
    return REASON_APPLIES;
}

/* Marks the options that stand, and notes where in the caller's list each is. */
static bool select_options(struct rule *rule, uint16_t positions[OPTION_LIMIT])
{
    const shc_option *options = rule->request->options;
    uint64_t seen[OPTION_WORDS] = {};
    for (size_t i = rule->request->option_count; i--;) {
        const uint32_t id = options[i].id;
        if (!id || id >= OPTION_LIMIT)
            return error_set(rule->error, SHC_ERROR_UNSUPPORTED, "unknown option id %u", id);
        const uint64_t bit = (uint64_t)1 << id % 64;
        const enum reason reason =
            seen[id / 64] & bit ? REASON_OVERRIDDEN : judge_option(rule, options[i]);
        seen[id / 64] |= bit;
        rule_report(rule, TAG_OPTIONS, i, reason, &options[i]);
        if (reason_keeps(reason)) {
            rule->options[id / 64] |= bit;
            positions[id] = (uint16_t)i;
        }
    }
    return true;
}

static inline void meet(struct rule *rule, enum need need, bool is_met)
{
    rule->options[OPTION_WORDS] |= (uint64_t)is_met << need % 64;
}

static inline bool has_dynamic_buffer(const struct rule *rule)
{
    for (size_t i = 0; i < rule->request->dynamic_buffer_count; i++)
        if (for_this_stage(rule, rule->request->dynamic_buffers[i].stage))
            return true;
    return false;
}

static inline void check_conditions(struct rule *rule)
{
    const uint32_t module = rule->summary->flags;
    const bool captures = rule->stage == SHC_STAGE_TESS_CONTROL ||
                          rule_has(rule, SHC_OPTION_CAPTURE_OUTPUT_TO_BUFFER);
    meet(rule, NEED_CAPTURE, captures || rule_has(rule, SHC_OPTION_VERTEX_FOR_TESSELLATION));
    meet(rule, NEED_PARAMETERS,
         rule_has(rule, NEED_CAPTURE) || rule_has(rule, SHC_OPTION_DISPATCH_BASE) ||
             rule_has(rule, SHC_OPTION_INSTANCE_RELATIVE_PATCH_ID));
    meet(rule, NEED_LEVELS,
         rule->stage == SHC_STAGE_TESS_CONTROL || rule_has(rule, SHC_OPTION_RAW_BUFFER_TESE_INPUT));
    meet(rule, NEED_ARRAY_LENGTH, module & MODULE_TAKES_ARRAY_LENGTH);
    meet(rule, NEED_SWIZZLING,
         module & MODULE_USES_TEXTURE && rule_has(rule, SHC_OPTION_SWIZZLE_TEXTURE_SAMPLES));
    meet(rule, NEED_DYNAMIC_BUFFER, has_dynamic_buffer(rule));
    meet(rule, NEED_POINT_SIZE,
         module & MODULE_USES_POINT_SIZE || rule_has(rule, SHC_OPTION_ENABLE_POINT_SIZE_DEFAULT));
    meet(rule, NEED_FRAG_DEPTH,
         module & MODULE_HAS_FRAG_DEPTH ||
             rule_has(rule, SHC_OPTION_INPUT_ATTACHMENT_IS_DS_ATTACHMENT));
    meet(rule, NEED_STENCIL_REF, module & MODULE_HAS_STENCIL_REF);
}

/* Judges an option by the others that stand, and fixes the bits of it that cannot matter. */
static inline enum reason judge_in_context(const struct rule *rule, shc_option *option)
{
    const uint32_t need = option_rules[option->id].needs;
    if (need && !rule_has(rule, need))
        return need < OPTION_LIMIT ? REASON_NEEDS_OPTION : REASON_NO_EFFECT;
    if (option->id == SHC_OPTION_ENABLE_FRAG_OUTPUT_MASK && !rule_has(rule, NEED_CAPTURE))
        option->value |= ~rule->summary->output_locations;
    return option->value == option_rules[option->id].fallback ? REASON_NO_EFFECT : REASON_APPLIES;
}

static bool write_options(struct rule *rule)
{
    uint16_t positions[OPTION_LIMIT];
    if (!select_options(rule, positions))
        return false;
    if (rule->scope == FOR_MSL)
        check_conditions(rule);
    struct buffer *out = &rule->normalized->canonical;
    if (!buffer_reserve(out, OPTION_LIMIT * sizeof(shc_option)))
        return error_out_of_memory(rule->error);
    uint32_t *words = (uint32_t *)(out->data + out->size);
    uint32_t count = 0;
    for (uint32_t w = 0; w < OPTION_WORDS; w++) {
        for (uint64_t bits = rule->options[w]; bits; bits &= bits - 1) {
            const uint32_t id = w * 64 + (uint32_t)__builtin_ctzll(bits);
            shc_option option = rule->request->options[positions[id]];
            const enum reason reason = judge_in_context(rule, &option);
            if (reason_keeps(reason)) {
                memcpy(&words[2 * ++count], &option, sizeof option);
            } else {
                rule->options[w] &= ~((uint64_t)1 << id % 64);
                rule_report(rule, TAG_OPTIONS, positions[id], reason, nullptr);
            }
        }
    }
    words[0] = list_heading(TAG_OPTIONS, 2);
    words[1] = count;
    out->size += count ? (count + 1) * sizeof(shc_option) : 0;
    return true;
}

static bool has_includes(const shc_request *request)
{
    return request->include_count && FOR_LANGUAGE(request->language) & FROM_SOURCE;
}

/* Leaves the includes out of the normalized request. */
static bool make_key(const shc_request *request, const struct key_basis *basis,
                     struct rule_observer *observer, struct normalized *normalized,
                     struct error *error)
{
    struct buffer *out = &normalized->canonical;
    *out = buffer_over(normalized->storage, sizeof normalized->storage);
    normalized->kept_count = normalized->resource_cursor = 0;
    if (!check_request(request, error))
        return false;

    /* Assigned one by one, as clearing all of it takes a noticeable part of a hit. */
    struct rule rule;
    rule.request = request;
    rule.normalized = normalized;
    rule.observer = observer;
    rule.error = error;
    rule.stage = request->stage;
    memset(rule.options, 0, sizeof rule.options);
    struct span entry_point = span_of("", 0);
    if (request->language == SHC_LANGUAGE_SPIRV) {
        rule.scope = FOR_TARGET(request->target);
        struct reader summary = reader_of(basis->summary);
        if (!open_summary(&rule, &summary) || !choose_entry_point(&rule, summary, &entry_point))
            return false;
    } else if (!rule_open_source(&rule, basis->summary, &entry_point)) {
        return false;
    }

    const shc_hash origin[] = {basis->identity, basis->input};
    buffer_append(out, origin, sizeof origin);
    write_request(&rule, entry_point);
    if (!write_options(&rule) || !rule_reduce_lists(&rule))
        return false;
    const size_t size = out->size;
    if (has_includes(request))
        rule_digest_includes(&rule);
    if (out->failed)
        return error_out_of_memory(error);
    normalized->key = hash_bytes(out->data, out->size);
    normalized->stage = rule.stage;
    out->size = size;
    return true;
}

bool request_make_key(const shc_request *request, const struct key_basis *basis,
                      struct normalized *normalized, struct error *error)
{
    return make_key(request, basis, nullptr, normalized, error);
}

bool request_normalize_observed(const shc_request *request, const struct key_basis *basis,
                                struct rule_observer *observer, struct normalized *normalized,
                                struct error *error)
{
    if (!make_key(request, basis, observer, normalized, error))
        return false;
    struct buffer *out = &normalized->canonical;
    if (has_includes(request))
        list_encode(request, TAG_INCLUDES, out);
    const size_t origin_size = sizeof basis->identity + sizeof basis->input;
    normalized->request = span_of(out->data + origin_size, out->size - origin_size);
    return !out->failed || error_out_of_memory(error);
}

bool request_normalize(const shc_request *request, const struct key_basis *basis,
                       struct normalized *normalized, struct error *error)
{
    return request_normalize_observed(request, basis, nullptr, normalized, error);
}

void normalized_free(struct normalized *normalized)
{
    if (!normalized->canonical.borrowed)
        buffer_free(&normalized->canonical);
}
