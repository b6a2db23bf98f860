/* The flow graph of one function, as of one moment. */
#ifndef CONVERTERS_SPIRV_FLOW_H
#define CONVERTERS_SPIRV_FLOW_H

#include "converters/spirv/module.h"

/* Indexes of blocks. An edge taken by several cases of a switch is listed once. */
struct spirv_edges {
    uint32_t *blocks;
    uint32_t count;
};

struct spirv_block {
    struct spirv_inst *label;
    struct spirv_inst *terminator;
    /* The next block's label, or the function's end. */
    struct spirv_inst *end;
    /* Branches only: a merge instruction makes no edge. */
    struct spirv_edges successors;
    struct spirv_edges predecessors;
    bool reachable;
};

struct spirv_flow {
    struct spirv_inst *function;
    struct spirv_inst *end;
    /* In the module's order, the entry first. A declaration has none. */
    struct spirv_block *blocks;
    uint32_t count;
    /* The reachable blocks in reverse postorder. */
    struct spirv_edges order;
};

/* Sets `block` in each instruction. Fails if the function has no end or a branch leaves it. */
struct spirv_flow spirv_build_flow(struct spirv_module *module, struct spirv_inst *function);

/* Its OpSelectionMerge or OpLoopMerge, or NULL. */
struct spirv_inst *spirv_find_merge(const struct spirv_block *block);

/* Everything after the label, the terminator included. */
#define SPIRV_FOR_BLOCK(inst, block) SPIRV_FOR_BETWEEN (inst, (block)->label, (block)->end)

#endif
