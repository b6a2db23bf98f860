/* Which blocks of a function can run. The caller visits the live blocks in reverse postorder and
 * learns the value of conditions as it goes; in structured code one such visit is enough. */
#ifndef CONVERTERS_PASSES_SPECIALIZE_BRANCHES_H
#define CONVERTERS_PASSES_SPECIALIZE_BRANCHES_H

#include "converters/spirv/flow.h"

struct branch_block {
    const struct spirv_block *flow;
    struct spirv_inst *merge;
    uint32_t place;              /* in the order, from 1; 0 if it is unreachable */
    struct branch_block *header; /* of the construct around it */
    struct branch_block *only;   /* the one successor that it can take, if so */
    /* The dominator tree, with a second pointer that makes climbing logarithmic. */
    const struct branch_block *dominator, *leap;
    uint32_t depth;
    bool placed, in_continue, live, decided, dissolved, named;
};

struct branches {
    struct spirv_module *module;
    struct spirv_flow flow;
    struct branch_block *blocks; /* as in `flow` */
    /* If false, every reachable block stays live and dominates only itself. */
    bool structured;
    bool decided;
};

struct branches branches_start(struct spirv_module *module, struct spirv_inst *function);
/* Call it when the block's instructions, its condition among them, have been folded. */
void branches_leave(struct branches *branches, struct branch_block *block);
/* Rewrites the function without its dead edges and blocks, and says whether it had to. */
bool branches_cut(struct branches *branches);
/* After a cut: if a function with a result now ends in `discard`, puts a return behind that. GLSL
 * refuses a function that has none, and Metal runs on after a discard. */
void branches_keep_a_return(const struct branches *branches);

bool branches_dominates(const struct branch_block *dominator, const struct branch_block *block);
/* While `to` is being visited, a back edge counts as live. */
bool branches_may_come_from(const struct branches *branches, uint32_t label,
                            const struct branch_block *to);

#endif
