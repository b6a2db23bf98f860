/* The state of one normalization, shared by the files that hold the rule. */
#ifndef COMMON_REQUEST_RULE_H
#define COMMON_REQUEST_RULE_H

#include "common/request/normalize.h"
#include "common/request/summary.h"

struct rule {
    const shc_request *request;
    struct normalized *normalized;
    struct rule_observer *observer;
    struct error *error;

    const struct summary *summary;
    const struct dxbc_summary *dxbc;
    struct pairs resources;
    struct pairs spec_ids;

    uint32_t scope; /* one bit */
    shc_stage stage;
    /* A bit for each option in the key, then for each other need that is met. A flag that defaults
     * to false is in the key if it is on. */
    uint64_t options[OPTION_WORDS + 1];

    /* Bits of the sets that the shader reaches through an argument buffer, and of those padded. */
    uint32_t buffered_sets;
    uint32_t padded_sets;
    uint32_t highest_slot[BUFFERED_SETS];
};

static inline bool rule_has(const struct rule *rule, uint32_t option)
{
    return rule->options[option / 64] >> option % 64 & 1;
}

/* For one stage or a vector of them. An unknown stage stays, for the worker to refuse. */
#define STAGE_APPLIES(rule, given) \
    (((given) == (uint32_t)(rule)->stage) | ((given) - 1 >= (uint32_t)SHC_STAGE_CALLABLE))

static inline bool for_this_stage(const struct rule *rule, uint32_t stage)
{
    return STAGE_APPLIES(rule, stage);
}

static inline void rule_report(const struct rule *rule, enum tag tag, size_t index,
                               enum reason reason, const void *kept)
{
    if (__builtin_expect(rule->observer != nullptr, 0))
        rule->observer->decided(rule->observer, tag, index, reason, kept);
}

/* Appends what matters of every list but the options. */
bool rule_reduce_lists(struct rule *rule);
/* Its parts for MSL. */
bool rule_reduce_resources(struct rule *rule);
bool rule_reduce_interface(const struct rule *rule);

bool rule_damaged_summary(struct error *error);

/* For the other languages. The first sets the scope and the stage. */
bool rule_open_source(struct rule *rule, struct span summary, struct span *entry_point);
void rule_reduce_registers(const struct rule *rule);
/* Appends what stands for the includes in the key. */
void rule_digest_includes(const struct rule *rule);

#endif
