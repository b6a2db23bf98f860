/* Seeded requests for one entry point: pipelines as a Vulkan layer would describe them, and
 * arbitrary changes to those. */
#ifndef TESTS_KEYS_DRAFTS_H
#define TESTS_KEYS_DRAFTS_H

#include "common/request/fields.h"
#include "common/shadercache-reflection.h"

struct mode {
    const char *name;
    shc_target target;
    uint32_t stages;
    shc_option options[6];
};

extern const struct mode modes[];
extern const size_t mode_count;

struct subject {
    struct span module;
    shc_reflection reflection;
    const shc_entry_info *entry;
};

/* A request that owns its lists. Zeroed means empty. */
struct draft {
    shc_request request;
    struct buffer lists[TAG_COUNT];
};

/* Draws a pipeline that the shader could be part of. */
void draft_pipeline(struct draft *draft, const struct subject *subject, const struct mode *mode,
                    uint64_t *seed);
/* Makes one change to an option, a list or one member of an entry, all found in the field table. */
void draft_mutate(struct draft *draft, const struct subject *subject, uint64_t *seed);
void draft_copy(struct draft *draft, const struct draft *original);
void draft_free(struct draft *draft);

/* ---- Shared by pipelines.c and mutations.c ---- */

void draft_add(struct draft *draft, enum tag tag, const void *entry);
void draft_set_option(struct draft *draft, shc_option_id id, uint32_t value);
/* Points the request at the lists, after they have changed. */
void draft_link(struct draft *draft);

#endif
