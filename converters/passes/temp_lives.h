/* When each lane of a function's variables holds a value that matters. */
#ifndef CONVERTERS_PASSES_TEMP_LIVES_H
#define CONVERTERS_PASSES_TEMP_LIVES_H

#include "converters/spirv/accesses.h"
#include "converters/spirv/flow.h"

/* Positions of instructions, both included. A lane that nothing touches has `last` 0. */
struct life {
    uint32_t first;
    uint32_t last;
};

struct temp {
    struct spirv_inst *variable;
    struct spirv_accesses accesses;
    uint32_t lane_count;
    /* What it holds when the function starts matters, such as a value from an earlier call. */
    bool persistent;
    /* Results. A life covers each access, the rest of a statement that reads it, and each point on
     * a way from a write to a read of it. */
    struct life *lives;
    bool read_before_written; /* worked out only if `persistent` */
};

/* Each temp has at least one access, and all are in the function. `scratch` has an entry for
 * each id, starts zeroed, and can serve one function after another. */
void find_temp_lives(struct spirv_module *module, const struct spirv_flow *flow, struct temp *temps,
                     size_t count, uint32_t *scratch);

#endif
