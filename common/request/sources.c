/* The relevance rule for inputs that a front end compiles. Their lists enter the key whole, except
 * for DXBC's registers. */
#include "common/request/dxbc.h"
#include "common/request/encoding.h"
#include "common/request/rule.h"

static bool open_dxbc_summary(struct rule *rule, struct span summary)
{
    struct reader reader = reader_of(summary);
    const void *head = reader_take(&reader, sizeof *rule->dxbc);
    if (!head || (uintptr_t)head % alignof(struct dxbc_summary))
        return rule_damaged_summary(rule->error);
    rule->dxbc = head;
    rule->resources = pairs_take(&reader, rule->dxbc->register_count);
    rule->stage = rule->dxbc->stage;
    if (reader.failed || rule->stage > SHC_STAGE_CALLABLE)
        return rule_damaged_summary(rule->error);
    /* vkd3d 1.2 takes the stride from uninitialized memory there, and reports success. */
    if (rule->dxbc->measures_uav &&
        request_option(rule->request, SHC_OPTION_DXBC_STORAGE_BUFFER_UAVS))
        return error_set(rule->error, SHC_ERROR_UNSUPPORTED,
                         "vkd3d miscompiles bufinfo (GetDimensions) on a UAV that is a storage "
                         "buffer: turn dxbc_storage_buffer_uavs off");
    const shc_stage asked = rule->request->stage;
    return !asked || asked == rule->stage ||
           error_set(rule->error, SHC_ERROR_INVALID, "the DXBC is a %s shader, not a %s shader",
                     field_enum_name(TYPE_STAGE, rule->stage), field_enum_name(TYPE_STAGE, asked));
}

bool rule_open_source(struct rule *rule, struct span summary, struct span *entry_point)
{
    const shc_request *request = rule->request;
    rule->scope = FOR_LANGUAGE(request->language);
    /* Assembly names its own entry points; the second step chooses among them. */
    if (request->language == SHC_LANGUAGE_SPIRV_ASSEMBLY) {
        rule->stage = SHC_STAGE_ANY;
        return true;
    }
    if (request->entry_point && strcmp(request->entry_point, "main") != 0)
        *entry_point = span_of(request->entry_point, strlen(request->entry_point));
    if (request->language == SHC_LANGUAGE_DXBC)
        return open_dxbc_summary(rule, summary);
    return request->stage ||
           error_set(rule->error, SHC_ERROR_INVALID,
                     "the stage is not known: source code needs one (--stage, or an extension "
                     "such as .vert or .frag)");
}

/* Hashing each text where it lies spares a hit from copying them all. */
void rule_digest_includes(const struct rule *rule)
{
    struct buffer *out = &rule->normalized->canonical;
    buffer_append_u32(out, list_heading(TAG_INCLUDES, 0));
    for (size_t i = 0; i < rule->request->include_count; i++) {
        const shc_include *entry = &rule->request->includes[i];
        const char *name = entry->name ? entry->name : "";
        const struct {
            shc_hash name;
            shc_hash text;
            uint32_t file;
            uint32_t includer;
        } digest = {hash_bytes(name, strlen(name)),
                    hash_bytes(entry->text, entry->text ? entry->size : 0), entry->file,
                    entry->includer};
        buffer_append(out, &digest, sizeof digest);
    }
}

static inline bool declares(const struct rule *rule, shc_register_type type, uint32_t space,
                            uint32_t index)
{
    if (!(rule->dxbc->index_bits[type] >> index % 32 & 1))
        return false;
    const struct pair *declared = pairs_find(rule->resources, space, index);
    return declared && declared->value >> type & 1;
}

static inline enum reason judge_register(const struct rule *rule, const shc_register *entry)
{
    static const uint8_t declared_as[] = {SHC_REGISTER_SRV,     SHC_REGISTER_UAV, SHC_REGISTER_CBV,
                                          SHC_REGISTER_SAMPLER, SHC_REGISTER_UAV, SHC_REGISTER_CBV,
                                          SHC_REGISTER_SRV};
    /* An unknown stage or type stays, for the worker to refuse. */
    if (entry->stage > SHC_STAGE_CALLABLE || entry->type >= ARRAY_SIZE(declared_as))
        return REASON_APPLIES;
    if (entry->stage && entry->stage != rule->stage)
        return REASON_OTHER_STAGE;
    /* Releases of vkd3d with descriptor arrays match any register in the entry's range. */
    if (entry->count > 1)
        return REASON_APPLIES;
    const bool is_declared =
        declares(rule, declared_as[entry->type], entry->space, entry->index) ||
        (entry->type == SHC_REGISTER_COMBINED_SAMPLER &&
         declares(rule, SHC_REGISTER_SAMPLER, entry->sampler_space, entry->sampler_index));
    return is_declared ? REASON_DECLARED : REASON_UNDECLARED;
}

static inline shc_register without_ignored_members(const struct rule *rule, shc_register entry)
{
    if (entry.stage == rule->stage)
        entry.stage = SHC_STAGE_ANY;
    entry.count = MAX(entry.count, 1);
    if (entry.type != SHC_REGISTER_COMBINED_SAMPLER)
        entry.sampler_space = entry.sampler_index = 0;
    if (entry.type == SHC_REGISTER_PUSH_CONSTANTS)
        entry.set = entry.binding = 0;
    else
        entry.offset = 0;
    return entry;
}

/* vkd3d numbers descriptors, or counters, by itself only if it is given none at all. Where all were
 * dropped, one that matches nothing stands for them. Both masks have a bit for each type. */
static void add_placeholders(const struct rule *rule, uint32_t given, uint32_t kept)
{
    const uint32_t descriptors = (1U << DECLARED_TYPES) - 1;
    const uint32_t counters = 1U << SHC_REGISTER_UAV_COUNTER;
    shc_register placeholder = {.space = SHC_NONE, .index = SHC_NONE, .count = 1};
    struct buffer *out = &rule->normalized->canonical;
    if (given & descriptors && !(kept & descriptors) && rule->resources.count)
        buffer_append(out, &placeholder, sizeof placeholder);
    placeholder.type = SHC_REGISTER_UAV_COUNTER;
    if (given & counters && !(kept & counters) && rule->dxbc->index_bits[SHC_REGISTER_UAV])
        buffer_append(out, &placeholder, sizeof placeholder);
}

/* The caller's order stays: the first match wins, and push constants are laid out in it. */
void rule_reduce_registers(const struct rule *rule)
{
    struct buffer *out = &rule->normalized->canonical;
    const size_t start = out->size;
    uint32_t heading[] = {list_heading(TAG_REGISTERS, lists[TAG_REGISTERS].column_count), 0};
    if (!buffer_extend(out, sizeof heading))
        return;
    uint32_t given = 0;
    uint32_t kept = 0;
    for (size_t i = 0; i < rule->request->register_count; i++) {
        const shc_register *entry = &rule->request->registers[i];
        const enum reason reason = judge_register(rule, entry);
        given |= 1U << entry->type % 32;
        if (!reason_keeps(reason)) {
            rule_report(rule, TAG_REGISTERS, i, reason, entry);
            continue;
        }
        kept |= 1U << entry->type % 32;
        const shc_register reduced = without_ignored_members(rule, *entry);
        rule_report(rule, TAG_REGISTERS, i, reason, &reduced);
        buffer_append(out, &reduced, sizeof reduced);
    }
    add_placeholders(rule, given, kept);
    heading[1] = (uint32_t)((out->size - start - sizeof heading) / sizeof(shc_register));
    memcpy(out->data + start, heading, sizeof heading);
    if (!heading[1])
        out->size = start;
}
