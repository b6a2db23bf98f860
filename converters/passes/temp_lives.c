#include "converters/passes/temp_lives.h"

#include "converters/spirv/dataflow.h"

#include <string.h>

/* Temps whose lanes are solved together, one bit each. */
struct batch {
    struct temp *temps[SPIRV_MAX_LANES];
    struct life *lives[SPIRV_MAX_LANES];
    uint32_t temp_count;
    uint32_t lane_count;
    struct spirv_stretch blocks; /* those that access them */
};

struct solver {
    const struct spirv_flow *flow;
    /* By block: the stretch around it that no backward branch enters or leaves. */
    struct spirv_stretch *loops;
    struct spirv_facts *live;
    struct spirv_facts *written;
    const uint32_t *statement_ends; /* by id */
};

static void extend(struct life *life, uint32_t position)
{
    life->first = life->last ? MIN(life->first, position) : position;
    life->last = MAX(life->last, position);
}

static struct spirv_stretch *find_loops(struct spirv_module *module, const struct spirv_flow *flow)
{
    struct spirv_stretch *loops = SPIRV_NEW(module, struct spirv_stretch, flow->count);
    for (uint32_t first = 0, last = 0, i = 0; i < flow->count; i++) {
        const struct spirv_edges *sources = &flow->blocks[i].predecessors;
        last = MAX(last, sources->count ? sources->blocks[sources->count - 1] : 0);
        if (i < last)
            continue;
        for (uint32_t member = first; member <= i; member++)
            loops[member] = (struct spirv_stretch){first, i};
        first = i + 1;
    }
    return loops;
}

/* SPIRV-Cross prints a value inside the statement that finally uses it. Around some instructions,
 * such as image reads, it overlooks that a variable in that text has been overwritten by then. */
static void find_statement_ends(const struct spirv_flow *flow, uint32_t *ends)
{
    for (const struct spirv_inst *inst = flow->end; inst != flow->function; inst = inst->prev) {
        const uint32_t end = MAX(inst->position, ends[inst->id]);
        for (uint32_t i = 0; i < inst->count; i++)
            if (inst->roles[i] == SPIRV_ROLE_ID)
                ends[inst->operands[i]] = MAX(ends[inst->operands[i]], end);
    }
}

static bool is_in_loop(const struct solver *solver, uint32_t block)
{
    const struct spirv_edges *sources = &solver->flow->blocks[block].predecessors;
    return solver->loops[block].first != solver->loops[block].last ||
           (sources->count && sources->blocks[sources->count - 1] == block);
}

/* Makes each life span its lane's accesses. Says whether that may fall short: only a backward
 * branch can carry a value outside that span, and only to a read that does not follow a write in
 * its own block. */
static bool span_accesses(const struct solver *solver, struct temp *temp)
{
    bool in_loop = false, exposed = false;
    uint64_t overwritten = 0;
    uint32_t block = 0;
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        const struct spirv_inst *inst = access->use.inst;
        if (inst->block != block)
            overwritten = 0;
        block = inst->block;
        in_loop = in_loop || is_in_loop(solver, block);
        exposed = exposed || spirv_lanes_read(access) & ~overwritten;
        overwritten |= spirv_lanes_overwritten(access);
        /* The statement's own store comes after all its reads. */
        const uint32_t last = MAX(solver->statement_ends[inst->id], inst->position + 1) - 1;
        for (uint64_t lanes = spirv_lanes_read(access) | spirv_lanes_perhaps_written(access); lanes;
             lanes &= lanes - 1) {
            extend(&temp->lives[__builtin_ctzll(lanes)], inst->position);
            extend(&temp->lives[__builtin_ctzll(lanes)], last);
        }
    }
    const bool initialized = temp->variable->count > 1;
    for (uint32_t i = 0; initialized && i < temp->lane_count; i++)
        extend(&temp->lives[i], solver->flow->function->position);
    return exposed && (in_loop || temp->persistent);
}

static void pose(const struct solver *solver, const struct temp *temp, uint32_t shift)
{
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        struct spirv_facts *live = &solver->live[access->use.inst->block];
        live->gen |= spirv_lanes_read(access) << shift & ~live->kill;
        live->kill |= spirv_lanes_overwritten(access) << shift;
        solver->written[access->use.inst->block].gen |= spirv_lanes_perhaps_written(access)
                                                        << shift;
    }
    if (temp->variable->count > 1)
        solver->written[0].entering |=
            spirv_lanes((struct spirv_place){.lane_count = (uint8_t)temp->lane_count}) << shift;
}

/* Extends each lane to the first block that it is carried into, or the last it is carried out of. A
 * lane that cannot have been written yet carries nothing, even if it is read later. */
static void extend_to_blocks(const struct solver *solver, const struct batch *batch, bool to_first)
{
    uint64_t seen = 0;
    for (uint32_t n = 0; n <= batch->blocks.last - batch->blocks.first; n++) {
        const uint32_t i = to_first ? batch->blocks.first + n : batch->blocks.last - n;
        const struct spirv_block *block = &solver->flow->blocks[i];
        const uint64_t carried = to_first ? solver->live[i].leaving & solver->written[i].entering
                                          : solver->live[i].entering & solver->written[i].leaving;
        for (uint64_t lanes = carried & ~seen; lanes; lanes &= lanes - 1)
            extend(batch->lives[__builtin_ctzll(lanes)],
                   (to_first ? block->label : block->terminator)->position);
        seen |= carried;
    }
}

static void solve_batch(const struct solver *solver, struct batch *batch)
{
    for (uint32_t i = 0, shift = 0; i < batch->temp_count; shift += batch->temps[i++]->lane_count)
        pose(solver, batch->temps[i], shift);
    /* No way from one access to another leaves the loops around them. */
    const struct spirv_stretch posed = batch->blocks;
    const struct spirv_stretch limit =
        spirv_cover(solver->loops[posed.first], solver->loops[posed.last]);
    batch->blocks = spirv_solve(
        solver->flow, &(struct spirv_problem){SPIRV_BACKWARD, solver->live, posed, limit, nullptr});
    spirv_solve(solver->flow, &(struct spirv_problem){SPIRV_FORWARD, solver->written, posed, limit,
                                                      solver->live});
    extend_to_blocks(solver, batch, true);
    extend_to_blocks(solver, batch, false);

    for (uint32_t i = 0, shift = 0; i < batch->temp_count; shift += batch->temps[i++]->lane_count) {
        struct temp *temp = batch->temps[i];
        const struct spirv_place all = {.lane_count = (uint8_t)temp->lane_count};
        temp->read_before_written =
            temp->persistent && solver->live[0].leaving >> shift & spirv_lanes(all);
    }
    const size_t size = (batch->blocks.last - batch->blocks.first + 1) * sizeof(struct spirv_facts);
    memset(&solver->live[batch->blocks.first], 0, size);
    memset(&solver->written[batch->blocks.first], 0, size);
    batch->temp_count = batch->lane_count = 0;
}

static void add_to_batch(const struct solver *solver, struct batch *batch, struct temp *temp)
{
    if (batch->lane_count + temp->lane_count > SPIRV_MAX_LANES)
        solve_batch(solver, batch);
    const struct spirv_access *list = temp->accesses.list;
    const bool from_start = temp->persistent || temp->variable->count > 1;
    const struct spirv_stretch blocks = {from_start ? 0 : list->use.inst->block,
                                         list[temp->accesses.count - 1].use.inst->block};
    batch->blocks = batch->temp_count ? spirv_cover(batch->blocks, blocks) : blocks;
    batch->temps[batch->temp_count++] = temp;
    for (uint32_t i = 0; i < temp->lane_count; i++)
        batch->lives[batch->lane_count++] = &temp->lives[i];
}

void find_temp_lives(struct spirv_module *module, const struct spirv_flow *flow, struct temp *temps,
                     size_t count, uint32_t *scratch)
{
    const struct solver solver = {flow, find_loops(module, flow),
                                  SPIRV_NEW(module, struct spirv_facts, flow->count),
                                  SPIRV_NEW(module, struct spirv_facts, flow->count), scratch};
    find_statement_ends(flow, scratch);
    struct batch batch = {};
    for (struct temp *temp = temps; temp < temps + count; temp++) {
        temp->lives = SPIRV_NEW(module, struct life, temp->lane_count);
        if (span_accesses(&solver, temp))
            add_to_batch(&solver, &batch, temp);
    }
    if (batch.temp_count)
        solve_batch(&solver, &batch);
}
