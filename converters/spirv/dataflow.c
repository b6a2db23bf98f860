#include "converters/spirv/dataflow.h"

#define NO_BLOCK UINT32_MAX

static void wait_for_visit(struct spirv_facts *facts, uint32_t block, uint32_t *top)
{
    facts[block].waiting = true;
    facts[block].next_waiting = *top;
    *top = block;
}

void spirv_solve(const struct spirv_flow *flow, enum spirv_direction direction, uint32_t first,
                 uint32_t last, struct spirv_facts *facts)
{
    const bool forward = direction == SPIRV_FORWARD;
    uint32_t top = NO_BLOCK;
    for (uint32_t i = 0; i <= last - first; i++)
        wait_for_visit(facts, forward ? last - i : first + i, &top);

    /* A block waits again only on gaining a fact, so it is visited at most 65 times. */
    while (top != NO_BLOCK) {
        const struct spirv_block *block = &flow->blocks[top];
        struct spirv_facts *own = &facts[top];
        top = own->next_waiting;
        own->waiting = false;
        own->leaving = (own->entering & ~own->kill) | own->gen;

        const struct spirv_edges *edges = forward ? &block->successors : &block->predecessors;
        for (uint32_t i = 0; i < edges->count; i++) {
            const uint32_t next = edges->blocks[i];
            if (next < first || next > last || !(own->leaving & ~facts[next].entering))
                continue;
            facts[next].entering |= own->leaving;
            if (!facts[next].waiting)
                wait_for_visit(facts, next, &top);
        }
    }
}
