#include "converters/passes/specialize_branches.h"

#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

static struct branch_block *block_of(const struct branches *branches, uint32_t label)
{
    const struct spirv_inst *inst = spirv_def(branches->module, label);
    if (inst->block >= branches->flow.count || branches->flow.blocks[inst->block].label != inst)
        spirv_fail(branches->module, SHC_ERROR_INVALID, "%%%u is not a block of function %%%u",
                   label, branches->flow.function->id);
    return &branches->blocks[inst->block];
}

static struct branch_block *in_order(const struct branches *branches, uint32_t index)
{
    return &branches->blocks[branches->flow.order.blocks[index]];
}

/* NULL unless the block heads a loop. */
static struct branch_block *continue_of(const struct branches *branches,
                                        const struct branch_block *block)
{
    const bool loops = block->merge && block->merge->opcode == SpvOpLoopMerge;
    return loops ? block_of(branches, block->merge->operands[1]) : nullptr;
}

/* Back edges lead to loop headers, and a continue construct that can start can also end. */
static bool is_structured(const struct branches *branches, const struct branch_block *block)
{
    bool has_back_edge = false;
    const struct spirv_edges *sources = &block->flow->predecessors;
    for (uint32_t i = 0; i < sources->count; i++)
        has_back_edge |= branches->blocks[sources->blocks[i]].place >= block->place;
    const struct branch_block *next_round = continue_of(branches, block);
    return has_back_edge == (next_round && next_round->place);
}

struct branches branches_start(struct spirv_module *module, struct spirv_inst *function)
{
    struct branches branches = {module, spirv_build_flow(module, function), .structured = true};
    const struct spirv_flow *flow = &branches.flow;
    branches.blocks = SPIRV_NEW(module, struct branch_block, flow->count);
    for (uint32_t i = 0; i < flow->count; i++)
        branches.blocks[i] = (struct branch_block){.flow = &flow->blocks[i],
                                                   .merge = spirv_find_merge(&flow->blocks[i])};
    for (uint32_t i = 0; i < flow->order.count; i++)
        in_order(&branches, i)->place = i + 1;
    for (uint32_t i = 0; i < flow->order.count; i++)
        branches.structured &= is_structured(&branches, in_order(&branches, i));
    /* An unknown instruction may branch, or define an id that something else names. */
    SPIRV_FOR_BETWEEN (inst, function, module->has_unknown ? flow->end : function->next)
        branches.structured &= spirv_shape_of(inst->opcode).known;
    for (uint32_t i = 0; i < flow->order.count; i++)
        in_order(&branches, i)->live = i == 0 || !branches.structured;
    return branches;
}

static const struct branch_block *climb(const struct branch_block *block, uint32_t depth)
{
    while (block->depth > depth)
        block = block->leap->depth >= depth ? block->leap : block->dominator;
    return block;
}

bool branches_dominates(const struct branch_block *dominator, const struct branch_block *block)
{
    return climb(block, dominator->depth) == dominator;
}

static const struct branch_block *common_dominator(const struct branch_block *a,
                                                   const struct branch_block *b)
{
    a = climb(a, b->depth);
    b = climb(b, a->depth);
    while (a != b) {
        const bool apart = a->leap != b->leap;
        a = apart ? a->leap : a->dominator;
        b = apart ? b->leap : b->dominator;
    }
    return a;
}

static void take_edge(const struct branch_block *from, struct branch_block *to)
{
    const struct branch_block *parent = to->live ? common_dominator(from, to->dominator) : from;
    const struct branch_block *up = parent->leap;
    /* Two leaps of equal length join into one, as in a skew binary number. */
    const bool joins = up && up->leap && parent->depth - up->depth == up->depth - up->leap->depth;
    to->live = true;
    to->dominator = parent;
    to->depth = parent->depth + 1;
    to->leap = joins ? up->leap : parent;
}

static void place(struct branch_block *block, struct branch_block *header, bool in_continue)
{
    if (block->placed)
        return;
    block->placed = true;
    block->header = header;
    block->in_continue = in_continue;
}

/* The label that a branch on a constant takes, or 0. */
static uint32_t taken_label(const struct spirv_module *module, const struct spirv_inst *branch)
{
    if (branch->opcode != SpvOpBranchConditional && branch->opcode != SpvOpSwitch)
        return 0;
    struct eval_operand selector;
    spirv_read_operand(module, branch->operands[0], &selector);
    if (selector.value)
        return 0;
    if (branch->opcode == SpvOpBranchConditional)
        return branch->operands[selector.words[0] ? 1 : 2];
    const uint32_t width =
        spirv_numeric_of(module, spirv_def(module, branch->operands[0])->type).width;
    for (uint32_t i = 2, size = width > 32 ? 2 : 1; i + size < branch->count; i += size + 1) {
        const uint64_t literal = (uint64_t)branch->operands[i + 1] << 32 | branch->operands[i];
        if ((literal & eval_mask(width)) == selector.words[0])
            return branch->operands[i + size];
    }
    return branch->operands[1];
}

void branches_leave(struct branches *branches, struct branch_block *block)
{
    if (!branches->structured)
        return;
    struct branch_block *next_round = continue_of(branches, block);
    if (block->merge)
        place(block_of(branches, block->merge->operands[0]), block->header, block->in_continue);
    if (next_round)
        place(next_round, block, true);

    /* A continue construct stays whole, because its loop must keep the back edge. */
    const struct spirv_inst *branch = block->flow->terminator;
    const uint32_t taken =
        block->in_continue || next_round == block ? 0 : taken_label(branches->module, branch);
    block->decided = taken != 0;
    branches->decided |= block->decided;
    if (taken || branch->opcode == SpvOpBranch)
        block->only = block_of(branches, taken ? taken : branch->operands[0]);

    for (uint32_t i = 0; i < block->flow->successors.count; i++) {
        struct branch_block *next = &branches->blocks[block->flow->successors.blocks[i]];
        if (next->place <= block->place || (block->only && block->only != next))
            continue;
        place(next, block->merge ? block : block->header, block->in_continue);
        take_edge(block, next);
    }
}

static bool is_live_edge(const struct branch_block *from, const struct branch_block *to)
{
    return from->live && (!from->only || from->only == to);
}

bool branches_may_come_from(const struct branches *branches, uint32_t label,
                            const struct branch_block *to)
{
    const struct branch_block *from = block_of(branches, label);
    return from->place >= to->place || is_live_edge(from, to);
}

/* The first block that needs a construct in order to reach its merge block, because it does so
 * conditionally or from an inner construct. NULL if there is none. */
static const struct branch_block *first_early_exit(const struct branches *branches,
                                                   const struct branch_block *header)
{
    const struct branch_block *merge = block_of(branches, header->merge->operands[0]),
                              *first = nullptr;
    for (uint32_t i = 0; i < merge->flow->predecessors.count; i++) {
        const struct branch_block *from = &branches->blocks[merge->flow->predecessors.blocks[i]];
        if (!is_live_edge(from, merge))
            continue;
        const struct branch_block *owner = from;
        while (owner && (!owner->merge || owner->dissolved))
            owner = owner->header;
        if ((!from->only || owner != header) && (!first || from->place < first->place))
            first = from;
    }
    return first;
}

static bool can_dissolve(const struct branches *branches, const struct branch_block *header)
{
    const struct branch_block *next_round = continue_of(branches, header);
    return header->only && !(next_round && next_round->live) && !first_early_exit(branches, header);
}

static void trim_phi(const struct branches *branches, const struct branch_block *block,
                     struct spirv_inst *phi)
{
    uint32_t *kept = SPIRV_NEW(branches->module, uint32_t, phi->count + 2U);
    size_t count = 0;
    for (uint32_t i = 0; i + 1 < phi->count; i += 2) {
        if (is_live_edge(block_of(branches, phi->operands[i + 1]), block)) {
            kept[count++] = phi->operands[i];
            kept[count++] = phi->operands[i + 1];
        }
    }
    /* What is left of a dead continue construct still branches here. */
    const struct branch_block *next_round = continue_of(branches, block);
    if (next_round && !next_round->live && !block->dissolved) {
        kept[count++] = phi->id;
        kept[count++] = next_round->flow->label->id;
    }
    spirv_rewrite(branches->module, phi, SpvOpPhi, phi->type, (struct spirv_words){kept, count});
}

static void cut_branch(const struct branches *branches, const struct branch_block *block)
{
    struct spirv_module *module = branches->module;
    struct spirv_inst *branch = block->flow->terminator;
    const uint32_t target = block->only->flow->label->id;
    const bool stays = block->merge && !block->dissolved && !continue_of(branches, block);
    if (stays && branch->opcode == SpvOpSwitch) {
        /* SPIRV-Cross prints a switch with no case as a loop, which would catch a `continue`. */
        const bool wide =
            spirv_numeric_of(module, spirv_def(module, branch->operands[0])->type).width > 32;
        const uint32_t operands[] = {branch->operands[0], target, 0, wide ? 0 : target, target};
        spirv_rewrite(module, branch, SpvOpSwitch, 0, (struct spirv_words){operands, 4U + wide});
        return;
    }
    /* Only its own blocks can leave an `if`, so the first that may do so becomes its header. */
    if (stays)
        spirv_move(block->merge, first_early_exit(branches, block)->flow->terminator);
    spirv_rewrite(module, branch, SpvOpBranch, 0, SPIRV_WORDS(target));
}

static void empty_block(struct spirv_module *module, const struct branch_block *block)
{
    SPIRV_FOR_BLOCK (inst, block->flow)
        spirv_remove(module, inst);
}

/* A merge instruction that stays needs the blocks that it names, however dead. */
static void keep_named(const struct branches *branches, struct branch_block *block, SpvOp opcode,
                       struct spirv_words operands)
{
    if (!block || block->live || block->named)
        return;
    block->named = true;
    spirv_insert(branches->module, block->flow->end, opcode, 0, operands);
}

static void move_block(const struct spirv_block *block, struct spirv_inst *before)
{
    for (struct spirv_inst *inst = block->label, *next; inst; inst = next) {
        next = inst->next->opcode == SpvOpLabel || inst->next->opcode == SpvOpFunctionEnd
                   ? nullptr
                   : inst->next;
        spirv_move(inst, before);
    }
}

/* Blocks must follow their dominators, and cutting edges makes new dominators. */
static void reorder(const struct branches *branches)
{
    struct spirv_inst *first = in_order(branches, 0)->flow->label;
    struct spirv_inst *mark = spirv_insert(branches->module, first, SpvOpNop, 0, SPIRV_NO_WORDS);
    for (uint32_t i = 0; i < branches->flow.order.count; i++)
        if (in_order(branches, i)->live)
            move_block(in_order(branches, i)->flow, mark);
}

static void rewrite_block(const struct branches *branches, const struct branch_block *block)
{
    SPIRV_FOR_BLOCK (inst, block->flow)
        if (inst->opcode == SpvOpPhi)
            trim_phi(branches, block, inst);
    if (block->merge && !block->dissolved) {
        keep_named(branches, continue_of(branches, block), SpvOpBranch,
                   SPIRV_WORDS(block->flow->label->id));
        keep_named(branches, block_of(branches, block->merge->operands[0]), SpvOpUnreachable,
                   SPIRV_NO_WORDS);
    }
}

bool branches_cut(struct branches *branches)
{
    if (!branches->decided)
        return false;
    struct branch_block *const blocks = branches->blocks, *const end =
                                                              blocks + branches->flow.count;
    for (uint32_t i = branches->flow.order.count; i--;) {
        struct branch_block *block = in_order(branches, i);
        block->dissolved = block->live && block->merge && can_dissolve(branches, block);
    }
    for (const struct branch_block *block = blocks; block < end; block++)
        if (!block->live)
            empty_block(branches->module, block);
    for (uint32_t i = 0; i < branches->flow.order.count; i++)
        if (in_order(branches, i)->live)
            rewrite_block(branches, in_order(branches, i));
    reorder(branches);
    for (const struct branch_block *block = blocks; block < end; block++)
        if (block->decided)
            cut_branch(branches, block);
    for (const struct branch_block *block = blocks; block < end; block++) {
        if (block->dissolved)
            spirv_remove(branches->module, block->merge);
        if (!block->live && !block->named)
            spirv_remove(branches->module, block->flow->label);
    }
    return true;
}

void branches_keep_a_return(const struct branches *branches)
{
    struct spirv_module *module = branches->module;
    const uint32_t type = branches->flow.function->type;
    struct spirv_inst *exit = nullptr;
    for (uint32_t i = 0; i < branches->flow.order.count; i++)
        if (in_order(branches, i)->live && !in_order(branches, i)->flow->successors.count)
            exit = in_order(branches, i)->flow->terminator;
    if (!exit || exit->opcode == SpvOpReturnValue ||
        spirv_def(module, type)->opcode == SpvOpTypeVoid)
        return;
    const uint32_t boolean = spirv_intern(module, SpvOpTypeBool, 0, SPIRV_NO_WORDS);
    const uint32_t always = spirv_intern(module, SpvOpConstantTrue, boolean, SPIRV_NO_WORDS);
    const uint32_t nothing = spirv_intern(module, SpvOpUndef, type, SPIRV_NO_WORDS);
    struct spirv_inst *taken = spirv_insert(module, exit, SpvOpLabel, 0, SPIRV_NO_WORDS);
    const struct spirv_inst *merge =
        spirv_insert(module, exit->next, SpvOpLabel, 0, SPIRV_NO_WORDS);
    /* SPIRV-Cross leaves out the return of an OpUndef itself. */
    const struct spirv_inst *copy =
        spirv_insert(module, merge->next, SpvOpCopyObject, type, SPIRV_WORDS(nothing));
    spirv_insert(module, copy->next, SpvOpReturnValue, 0, SPIRV_WORDS(copy->id));
    spirv_insert(module, taken, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, 0));
    spirv_insert(module, taken, SpvOpBranchConditional, 0,
                 SPIRV_WORDS(always, taken->id, merge->id));
}
