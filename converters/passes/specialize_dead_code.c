/* Marks what the entry points need and removes the rest. Inputs, outputs and resources stay
 * declared even if unused, since other stages and the caller's layouts count on them. */
#include "converters/passes/specialize.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/evaluate.h"

struct waiting_store {
    const struct spirv_inst *store;
    struct waiting_store *next;
};

struct mark {
    bool live;
    uint32_t variable; /* the Function or Private variable that this pointer points into */
    struct waiting_store *stores; /* that matter only if this variable is read */
};

struct sweep {
    struct spirv_module *module;
    struct mark *marks;
    uint32_t *pending;
    size_t pending_count;
};

static bool is_between(uint32_t opcode, SpvOp first, SpvOp last)
{
    return opcode >= first && opcode <= last;
}

static bool is_private_variable(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpVariable && (inst->operands[0] == SpvStorageClassFunction ||
                                             inst->operands[0] == SpvStorageClassPrivate);
}

static bool has_no_effect(const struct spirv_module *module, const struct spirv_inst *inst)
{
    const uint32_t op = inst->opcode;
    switch (op) {
    case SpvOpLoad:
        return !is_volatile_access(inst);
    case SpvOpVariable:
        return is_private_variable(inst) || inst->operands[0] == SpvStorageClassWorkgroup;
    case SpvOpExtInst:
        return spirv_is_glsl(module, inst) && inst->operands[1] != GLSLstd450Modf &&
               inst->operands[1] != GLSLstd450Frexp;
    case SpvOpUndef:
    case SpvOpArrayLength:
    case SpvOpPhi:
    case SpvOpCopyLogical:
    case SpvOpFunction:
        return true;
    default:
        return inst->id &&
               (spirv_is_access_chain(inst) || is_between(op, SpvOpTypeVoid, SpvOpSpecConstantOp) ||
                is_between(op, SpvOpVectorExtractDynamic, SpvOpFwidthCoarse));
    }
}

static void need(struct sweep *sweep, uint32_t id)
{
    if (id >= sweep->module->bound || sweep->marks[id].live)
        return;
    sweep->marks[id].live = true;
    sweep->pending[sweep->pending_count++] = id;
}

static void need_operands(struct sweep *sweep, const struct spirv_inst *inst)
{
    need(sweep, inst->type);
    for (uint32_t i = 0; i < inst->count; i++)
        if (inst->roles[i] != SPIRV_ROLE_LITERAL)
            need(sweep, inst->operands[i]);
}

static void need_instruction(struct sweep *sweep, const struct spirv_inst *inst)
{
    if (inst->id)
        need(sweep, inst->id);
    else
        need_operands(sweep, inst);
}

static struct mark *unread_target(const struct sweep *sweep, const struct spirv_inst *inst)
{
    if (inst->opcode != SpvOpStore || is_volatile_access(inst))
        return nullptr;
    const uint32_t variable = sweep->marks[inst->operands[0]].variable;
    return variable && !sweep->marks[variable].live ? &sweep->marks[variable] : nullptr;
}

static void need_body(struct sweep *sweep, const struct spirv_inst *function)
{
    for (const struct spirv_inst *inst = function->next; inst->opcode != SpvOpFunctionEnd;
         inst = inst->next) {
        struct mark *target = unread_target(sweep, inst);
        if (target) {
            struct waiting_store *waiting = SPIRV_NEW(sweep->module, struct waiting_store, 1);
            *waiting = (struct waiting_store){inst, target->stores};
            target->stores = waiting;
        } else if (!has_no_effect(sweep->module, inst)) {
            need_instruction(sweep, inst);
        }
    }
}

static void follow_needs(struct sweep *sweep)
{
    while (sweep->pending_count) {
        const uint32_t id = sweep->pending[--sweep->pending_count];
        const struct spirv_inst *inst = spirv_def(sweep->module, id);
        need_operands(sweep, inst);
        SPIRV_FOR_ANNOTATIONS (annotation, sweep->module, id)
            need_operands(sweep, annotation);
        for (const struct waiting_store *at = sweep->marks[id].stores; at; at = at->next)
            need_operands(sweep, at->store);
        if (inst->opcode == SpvOpFunction)
            need_body(sweep, inst);
    }
}

/* Nothing need name the WorkgroupSize constant for it to count, nor anything exported. */
static bool makes_needed(const struct spirv_inst *annotation)
{
    const SpvDecoration kind = spirv_decoration_kind(annotation);
    return kind == SpvDecorationLinkageAttributes ||
           (kind == SpvDecorationBuiltIn && !spirv_annotates_member(annotation));
}

static void need_roots(struct sweep *sweep)
{
    uint32_t function = 0;
    SPIRV_FOR_ALL (inst, sweep->module) {
        if (is_private_variable(inst))
            sweep->marks[inst->id].variable = inst->id;
        else if (spirv_is_access_chain(inst))
            sweep->marks[inst->id].variable = sweep->marks[inst->operands[0]].variable;

        if (inst->opcode == SpvOpFunction) {
            function = inst->id;
        } else if (inst->opcode == SpvOpFunctionEnd) {
            function = 0;
        } else if (function) {
            if (!spirv_shape_of(inst->opcode).known)
                need(sweep, function);
        } else if (inst->opcode == SpvOpEntryPoint) {
            need(sweep, inst->operands[1]);
        } else if (spirv_is_annotation(inst) ? makes_needed(inst)
                                             : !has_no_effect(sweep->module, inst)) {
            need_instruction(sweep, inst);
        }
    }
}

/* From SPIR-V 1.4 on, an entry point lists the Private and Workgroup variables too. */
static void trim_interface(const struct sweep *sweep, struct spirv_inst *entry)
{
    uint32_t *kept = SPIRV_NEW(sweep->module, uint32_t, entry->count);
    size_t count = 0;
    for (uint32_t i = 0; i < entry->count; i++)
        if (entry->roles[i] != SPIRV_ROLE_ID || sweep->marks[entry->operands[i]].live ||
            !spirv_def(sweep->module, entry->operands[i])->id)
            kept[count++] = entry->operands[i];
    spirv_rewrite(sweep->module, entry, SpvOpEntryPoint, 0, (struct spirv_words){kept, count});
}

static void remove_unmarked(const struct sweep *sweep)
{
    bool in_dead_function = false;
    SPIRV_FOR_ALL (inst, sweep->module) {
        const bool dead =
            inst->id ? !sweep->marks[inst->id].live : unread_target(sweep, inst) != nullptr;
        const bool ends_function = inst->opcode == SpvOpFunctionEnd;
        in_dead_function |= dead && inst->opcode == SpvOpFunction;
        if (inst->opcode == SpvOpEntryPoint)
            trim_interface(sweep, inst);
        else if (dead || in_dead_function)
            spirv_remove(sweep->module, inst);
        in_dead_function &= !ends_function;
    }
}

/* The capabilities that only certain instructions need, with the type's width or the number of the
 * GLSL.std.450 function where that matters. */
static const struct capability_need {
    SpvCapability capability;
    SpvOp first, last;
    uint32_t least, most;
} capability_needs[] = {
    {SpvCapabilityFloat16, SpvOpTypeFloat, SpvOpTypeFloat, 16, 16},
    {SpvCapabilityFloat64, SpvOpTypeFloat, SpvOpTypeFloat, 64, 64},
    {SpvCapabilityInt8, SpvOpTypeInt, SpvOpTypeInt, 8, 8},
    {SpvCapabilityInt16, SpvOpTypeInt, SpvOpTypeInt, 16, 16},
    {SpvCapabilityInt64, SpvOpTypeInt, SpvOpTypeInt, 64, 64},
    {SpvCapabilityInt64Atomics, SpvOpTypeInt, SpvOpTypeInt, 64, 64},
    {SpvCapabilityImageQuery, SpvOpImageQuerySizeLod, SpvOpImageQuerySamples, 0, 0},
    {SpvCapabilityDerivativeControl, SpvOpDPdxFine, SpvOpFwidthCoarse, 0, 0},
    {SpvCapabilitySparseResidency, SpvOpImageSparseSampleImplicitLod, SpvOpImageSparseRead, 0, 0},
    {SpvCapabilityInterpolationFunction, SpvOpExtInst, SpvOpExtInst,
     GLSLstd450InterpolateAtCentroid, GLSLstd450InterpolateAtOffset},
};

static bool is_needed(struct spirv_module *module, const struct capability_need *rule)
{
    SPIRV_FOR_ALL (inst, module) {
        if (!is_between(inst->opcode, rule->first, rule->last))
            continue;
        const uint32_t detail = spirv_operand(inst, inst->opcode == SpvOpExtInst);
        if (!rule->most || (detail >= rule->least && detail <= rule->most))
            return true;
    }
    return false;
}

static struct spirv_inst *find_capability(struct spirv_module *module, SpvCapability capability)
{
    SPIRV_FOR_SECTION (inst, module, SPIRV_CAPABILITIES)
        if (inst->opcode == SpvOpCapability && inst->operands[0] == capability)
            return inst;
    return nullptr;
}

static void remove_capability_if_unneeded(struct spirv_module *module,
                                          const struct capability_need *rule)
{
    struct spirv_inst *declared = find_capability(module, rule->capability);
    if (!declared || is_needed(module, rule))
        return;
    const bool implies_shader = rule->first != SpvOpTypeFloat && rule->first != SpvOpTypeInt;
    if (implies_shader && !find_capability(module, SpvCapabilityShader))
        declared->operands[0] = SpvCapabilityShader;
    else
        spirv_remove(module, declared);
}

void remove_dead_code(struct spirv_module *module)
{
    struct sweep sweep = {module, SPIRV_NEW(module, struct mark, module->bound),
                          SPIRV_NEW(module, uint32_t, module->bound), 0};
    need_roots(&sweep);
    follow_needs(&sweep);
    remove_unmarked(&sweep);
    for (size_t i = 0; !module->has_unknown && i < ARRAY_SIZE(capability_needs); i++)
        remove_capability_if_unneeded(module, &capability_needs[i]);
}
