/* Which outputs of a geometry entry point must outlive an emit. */
#ifndef CONVERTERS_PASSES_OUTPUT_LIVES_H
#define CONVERTERS_PASSES_OUTPUT_LIVES_H

#include "converters/spirv/accesses.h"
#include "converters/spirv/calls.h"

/* An output variable, or one member of an output block. */
struct output {
    struct spirv_inst *variable;
    /* Literal indexes from the variable: any array elements, then the member. */
    struct spirv_words path;
    uint32_t type;
    /* The block's type, or 0. */
    uint32_t block;
    /* Those that the entry point runs. */
    struct spirv_accesses accesses;
};

struct outputs {
    struct output *list;
    size_t count;
};

static inline bool is_emit(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpEmitVertex || inst->opcode == SpvOpEmitStreamVertex;
}

/* The outputs with a component that is written somewhere, and that an emit or a read can observe
 * after an earlier emit without a write in between. */
struct outputs find_stale_outputs(struct spirv_module *module, const struct spirv_inst *entry_point,
                                  const struct spirv_call_tree *tree);

/* The member's decoration, else the variable's, else NULL. */
const struct spirv_inst *output_decoration(const struct spirv_module *module,
                                           const struct output *output, SpvDecoration kind);

#endif
