/* The one dataflow solver. A fact holds at a point if it holds along some path to it, so a "must"
 * problem is posed as its complement. Facts are solved 64 at a time, which keeps memory in
 * proportion to the function, and lets each batch visit only the blocks that concern it. */
#ifndef CONVERTERS_SPIRV_DATAFLOW_H
#define CONVERTERS_SPIRV_DATAFLOW_H

#include "converters/spirv/flow.h"

enum spirv_direction {
    SPIRV_FORWARD,
    SPIRV_BACKWARD
};

/* One block's facts. Entering and leaving are meant in the direction of the problem. */
struct spirv_facts {
    uint64_t gen;
    uint64_t kill;
    /* The caller sets what holds regardless of other blocks, and the solver adds the rest. */
    uint64_t entering;
    uint64_t leaving;
    uint32_t next_waiting;
    bool waiting;
};

/* Blocks in the module's order, both ends included. */
struct spirv_stretch {
    uint32_t first;
    uint32_t last;
};

struct spirv_problem {
    enum spirv_direction direction;
    /* By block; zero outside `posed`. */
    struct spirv_facts *facts;
    struct spirv_stretch posed;
    /* Facts spread no further than this. */
    struct spirv_stretch limit;
    /* If set, the solution of an opposite problem: a fact enters only blocks that it leaves there.
     */
    const struct spirv_facts *within;
};

/* Returns the blocks that were posed or reached. */
struct spirv_stretch spirv_solve(const struct spirv_flow *flow,
                                 const struct spirv_problem *problem);

static inline struct spirv_stretch spirv_cover(struct spirv_stretch a, struct spirv_stretch b)
{
    return (struct spirv_stretch){MIN(a.first, b.first), MAX(a.last, b.last)};
}

#endif
