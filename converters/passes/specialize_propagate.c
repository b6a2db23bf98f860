/* Carries constants through the values, phis and Function variables of each function. */
#include "converters/passes/specialize.h"

#include "converters/passes/specialize_branches.h"
#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

struct variable {
    /* The block of the write that was visited last, and its constant or 0. */
    const struct branch_block *written_in;
    uint32_t constant;
    uint32_t last_write; /* the latest place in the order that may write it */
    bool escapes;
};

struct fact {
    uint32_t replacement;
    struct variable *variable; /* that this pointer points into */
};

struct propagation {
    const struct folder *folder;
    struct spirv_module *module;
    struct fact *facts;
    uint32_t bound; /* of `facts`; later ids are new constants */
    struct branches branches;
    const struct branch_block *block;
    uint32_t last_loop; /* the place of the last loop header visited */
    bool changed;
};

static struct variable *variable_at(const struct propagation *p, const struct spirv_inst *inst,
                                    uint32_t operand)
{
    const uint32_t id = inst->operands[operand];
    return inst->roles[operand] != SPIRV_ROLE_LITERAL && id < p->bound ? p->facts[id].variable
                                                                       : nullptr;
}

static bool only_reads(const struct spirv_inst *inst)
{
    return (inst->opcode == SpvOpLoad && !is_volatile_access(inst)) || spirv_is_access_chain(inst);
}

/* Whether an instruction that takes a pointer is done with it afterwards. */
static bool keeps_no_pointer(const struct propagation *p, const struct spirv_inst *inst,
                             uint32_t operand)
{
    if (inst->opcode == SpvOpFunctionCall)
        return !spirv_pointee(p->module, inst->type);
    return (inst->opcode == SpvOpStore && operand == 0) || inst->opcode == SpvOpCopyMemory ||
           spirv_is_glsl(p->module, inst);
}

static void find_writes(struct propagation *p, const struct branch_block *block)
{
    SPIRV_FOR_BLOCK (inst, block->flow) {
        if (inst->opcode == SpvOpVariable)
            p->facts[inst->id].variable = SPIRV_NEW(p->module, struct variable, 1);
        else if (spirv_is_access_chain(inst))
            p->facts[inst->id].variable = variable_at(p, inst, 0);
        for (uint32_t i = only_reads(inst) ? inst->count : 0; i < inst->count; i++) {
            struct variable *variable = variable_at(p, inst, i);
            if (variable) {
                variable->last_write = block->place;
                variable->escapes |= !keeps_no_pointer(p, inst, i);
            }
        }
    }
}

static void note_write(const struct propagation *p, uint32_t pointer, uint32_t value)
{
    struct variable *variable = p->facts[pointer].variable;
    if (!variable)
        return;
    const bool known = spirv_def(p->module, pointer)->opcode == SpvOpVariable &&
                       spirv_is_constant(spirv_def(p->module, value));
    variable->written_in = p->block;
    variable->constant = known ? value : 0;
}

/* The last write visited is the one that a load sees if it dominates the load, unless a loop
 * that began since then can bring a later write round. */
static uint32_t content_of(const struct propagation *p, const struct variable *variable)
{
    if (!variable || !variable->constant || variable->escapes ||
        !branches_dominates(variable->written_in, p->block))
        return 0;
    const uint32_t written = variable->written_in->place;
    return p->last_loop <= written || variable->last_write <= written ? variable->constant : 0;
}

static uint32_t fold_load(const struct propagation *p, const struct spirv_inst *load)
{
    uint32_t value = content_of(p, variable_at(p, load, 0));
    const struct spirv_inst *pointer = spirv_def(p->module, load->operands[0]);
    if (!value || pointer->opcode == SpvOpVariable)
        return value;
    if (spirv_def(p->module, pointer->operands[0])->opcode != SpvOpVariable)
        return 0;
    for (uint32_t i = 1, index; value && i < pointer->count; i++) {
        const bool known = spirv_constant_index(p->module, pointer->operands[i], &index);
        value = known ? spirv_constant_part(p->module, value, index) : 0;
    }
    return spirv_is_constant(spirv_def(p->module, value)) ? value : 0;
}

static uint32_t fold_phi(const struct propagation *p, const struct spirv_inst *phi)
{
    uint32_t value = 0;
    for (uint32_t i = 0; i + 1 < phi->count; i += 2) {
        if (phi->operands[i] == phi->id ||
            !branches_may_come_from(&p->branches, phi->operands[i + 1], p->block))
            continue;
        if (value && value != phi->operands[i])
            return 0;
        value = phi->operands[i];
    }
    return spirv_find_decoration(p->module, phi->id, SPIRV_WHOLE, SpvDecorationNonUniform) ? 0
                                                                                           : value;
}

static void substitute(const struct propagation *p, struct spirv_inst *inst)
{
    for (uint32_t i = 0; i < inst->count; i++) {
        const uint32_t id = inst->operands[i];
        if (inst->roles[i] == SPIRV_ROLE_ID && id < p->bound && p->facts[id].replacement)
            inst->operands[i] = p->facts[id].replacement;
    }
}

static uint32_t visit(const struct propagation *p, struct spirv_inst *inst)
{
    switch (inst->opcode) {
    case SpvOpVariable:
        note_write(p, inst->id, spirv_operand(inst, 1));
        return 0;
    case SpvOpStore:
        if (variable_at(p, inst, 0))
            note_write(p, inst->operands[0], inst->operands[1]);
        return 0;
    case SpvOpLoad:
        return fold_load(p, inst);
    case SpvOpPhi:
        return fold_phi(p, inst);
    default:
        break;
    }
    uint32_t stored = 0;
    const uint32_t value = fold_instruction(p->folder, inst, &stored);
    for (uint32_t i = only_reads(inst) ? inst->count : 0; i < inst->count; i++)
        if (variable_at(p, inst, i))
            note_write(p, inst->operands[i], stored);
    if (stored) {
        spirv_insert(p->module, inst, SpvOpStore, 0, SPIRV_WORDS(inst->operands[3], stored));
        spirv_rewrite(p->module, inst, SpvOpCopyObject, inst->type, SPIRV_WORDS(value));
    }
    return value;
}

static void propagate_in(struct propagation *p, struct spirv_inst *function)
{
    p->branches = branches_start(p->module, function);
    p->last_loop = 0;
    const struct spirv_edges order = p->branches.flow.order;
    for (uint32_t i = 0; i < order.count; i++)
        find_writes(p, &p->branches.blocks[order.blocks[i]]);
    for (uint32_t i = 0; i < order.count; i++) {
        struct branch_block *block = &p->branches.blocks[order.blocks[i]];
        if (!block->live)
            continue;
        p->block = block;
        if (block->merge && block->merge->opcode == SpvOpLoopMerge)
            p->last_loop = block->place;
        SPIRV_FOR_BLOCK (inst, block->flow) {
            substitute(p, inst);
            const uint32_t value = visit(p, inst);
            if (value) {
                p->facts[inst->id].replacement = value;
                p->changed = true;
            }
        }
        branches_leave(&p->branches, block);
    }
    /* A loop's phis name values that were visited after them. */
    SPIRV_FOR_BETWEEN (inst, function, p->changed ? p->branches.flow.end : function->next)
        if (inst->opcode == SpvOpPhi)
            substitute(p, inst);
    if (!branches_cut(&p->branches))
        return;
    p->changed = true;
    if (p->folder->for_text)
        branches_keep_a_return(&p->branches);
}

bool propagate_constants(const struct folder *folder)
{
    struct spirv_module *module = folder->module;
    struct propagation p = {.folder = folder,
                            .module = module,
                            .facts = SPIRV_NEW(module, struct fact, module->bound),
                            .bound = module->bound};
    SPIRV_FOR_SECTION (inst, module, SPIRV_FUNCTIONS) {
        if (inst->opcode == SpvOpFunction) {
            propagate_in(&p, inst);
            inst = p.branches.flow.end;
        }
    }
    return p.changed;
}
