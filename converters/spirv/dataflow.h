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

/* `facts` is indexed by block. Only blocks `first` to `last` and the edges among them take part. */
void spirv_solve(const struct spirv_flow *flow, enum spirv_direction direction, uint32_t first,
                 uint32_t last, struct spirv_facts *facts);

#endif
