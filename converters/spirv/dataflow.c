#include "converters/spirv/dataflow.h"

#define NO_BLOCK UINT32_MAX

static void wait_for_visit(struct spirv_facts *facts, uint32_t block, uint32_t *top)
{
    facts[block].waiting = true;
    facts[block].next_waiting = *top;
    *top = block;
}

struct spirv_stretch spirv_solve(const struct spirv_flow *flow, const struct spirv_problem *problem)
{
    const bool forward = problem->direction == SPIRV_FORWARD;
    struct spirv_facts *facts = problem->facts;
    struct spirv_stretch reached = problem->posed;
    uint32_t top = NO_BLOCK;
    for (uint32_t i = 0; i <= reached.last - reached.first; i++)
        wait_for_visit(facts, forward ? reached.last - i : reached.first + i, &top);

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
            const uint64_t gained = own->leaving & ~facts[next].entering &
                                    (problem->within ? problem->within[next].leaving : UINT64_MAX);
            if (!gained || next < problem->limit.first || next > problem->limit.last)
                continue;
            facts[next].entering |= gained;
            reached = spirv_cover(reached, (struct spirv_stretch){next, next});
            if (!facts[next].waiting)
                wait_for_visit(facts, next, &top);
        }
    }
    return reached;
}
