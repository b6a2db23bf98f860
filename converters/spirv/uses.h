/* Who names each id, as of one moment: later edits are not reflected. */
#ifndef CONVERTERS_SPIRV_USES_H
#define CONVERTERS_SPIRV_USES_H

#include "converters/spirv/module.h"

struct spirv_use {
    struct spirv_inst *inst;
    /* The OpFunction around it, or NULL. */
    struct spirv_inst *function;
    /* Its role is SPIRV_ROLE_ID or SPIRV_ROLE_UNKNOWN. */
    uint32_t operand;
};

struct spirv_uses {
    struct spirv_use *list;
    uint32_t *starts;
    uint32_t bound;
};

/* Result types and the targets of names and decorations do not count as uses. */
struct spirv_uses spirv_find_uses(struct spirv_module *module);

static inline const struct spirv_use *spirv_first_use(const struct spirv_uses *uses, uint32_t id)
{
    return &uses->list[uses->starts[MIN(id, uses->bound)]];
}

/* In the module's order. */
#define SPIRV_FOR_USES(use, uses, id)                                         \
    for (const struct spirv_use *(use) = spirv_first_use(uses, id),           \
                                *use##_end = spirv_first_use(uses, (id) + 1); \
         (use) < use##_end; (use)++)

#endif
