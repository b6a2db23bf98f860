#include "converters/spirv/flow.h"

static void find_blocks(struct spirv_module *module, struct spirv_flow *flow)
{
    for (flow->end = flow->function->next; flow->end->opcode != SpvOpFunctionEnd;
         flow->end = flow->end->next) {
        if (!flow->end->next || flow->end->opcode == SpvOpFunction)
            spirv_fail(module, SHC_ERROR_INVALID, "function %%%u has no OpFunctionEnd",
                       flow->function->id);
        flow->count += flow->end->opcode == SpvOpLabel;
        flow->end->block = flow->count ? flow->count - 1 : 0;
    }
    flow->blocks = SPIRV_NEW(module, struct spirv_block, flow->count);
    struct spirv_block *block = nullptr;
    SPIRV_FOR_BETWEEN (inst, flow->function, flow->end) {
        if (inst->opcode == SpvOpLabel) {
            if (block)
                block->end = inst;
            block = &flow->blocks[inst->block];
            *block = (struct spirv_block){.label = inst, .terminator = inst, .end = flow->end};
        } else if (block && inst->opcode != SpvOpNop && inst->opcode != SpvOpLine &&
                   inst->opcode != SpvOpNoLine) {
            block->terminator = inst;
        }
    }
}

static void add_edges(struct spirv_module *module, struct spirv_flow *flow, uint32_t from)
{
    struct spirv_edges *successors = &flow->blocks[from].successors;
    const struct spirv_inst *branch = flow->blocks[from].terminator;
    const bool has_selector =
        branch->opcode == SpvOpBranchConditional || branch->opcode == SpvOpSwitch;
    if (!has_selector && branch->opcode != SpvOpBranch && spirv_shape_of(branch->opcode).known)
        return;
    for (size_t i = has_selector; i < branch->count; i++) {
        if (branch->roles[i] == SPIRV_ROLE_LITERAL)
            continue;
        const struct spirv_inst *label = spirv_def(module, branch->operands[i]);
        if (label->block >= flow->count || flow->blocks[label->block].label != label) {
            if (branch->roles[i] == SPIRV_ROLE_UNKNOWN)
                continue;
            spirv_fail(module, SHC_ERROR_INVALID, "%s leads to %%%u, which is not in its function",
                       spirv_opcode_name(branch->opcode), branch->operands[i]);
        }
        struct spirv_edges *sources = &flow->blocks[label->block].predecessors;
        if (sources->count && sources->blocks[sources->count - 1] == from)
            continue;
        SPIRV_PUSH(module, sources->blocks, sources->count, from);
        SPIRV_PUSH(module, successors->blocks, successors->count, label->block);
    }
}

static void order_blocks(struct spirv_module *module, struct spirv_flow *flow)
{
    uint32_t *stack = SPIRV_NEW(module, uint32_t, flow->count);
    uint32_t *edges_taken = SPIRV_NEW(module, uint32_t, flow->count);
    uint32_t *first = SPIRV_NEW(module, uint32_t, flow->count) + flow->count;
    flow->blocks[0].reachable = true;
    for (uint32_t depth = 1; depth;) {
        const uint32_t index = stack[depth - 1];
        const struct spirv_edges *successors = &flow->blocks[index].successors;
        if (edges_taken[index] == successors->count) {
            *--first = index;
            flow->order.count++;
            depth--;
            continue;
        }
        /* Last edge first, which keeps a loop's body before what follows the loop. */
        const uint32_t next = successors->blocks[successors->count - ++edges_taken[index]];
        if (!flow->blocks[next].reachable) {
            flow->blocks[next].reachable = true;
            stack[depth++] = next;
        }
    }
    flow->order.blocks = first;
}

struct spirv_flow spirv_build_flow(struct spirv_module *module, struct spirv_inst *function)
{
    struct spirv_flow flow = {.function = function};
    find_blocks(module, &flow);
    for (uint32_t i = 0; i < flow.count; i++)
        add_edges(module, &flow, i);
    if (flow.count)
        order_blocks(module, &flow);
    return flow;
}

struct spirv_inst *spirv_find_merge(const struct spirv_block *block)
{
    struct spirv_inst *inst = block->terminator->prev;
    while (inst->opcode == SpvOpNop || inst->opcode == SpvOpLine || inst->opcode == SpvOpNoLine)
        inst = inst->prev;
    return inst->opcode == SpvOpSelectionMerge || inst->opcode == SpvOpLoopMerge ? inst : nullptr;
}
