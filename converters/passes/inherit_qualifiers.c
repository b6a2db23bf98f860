/* Carries Flat, NoPerspective, Centroid, Sample, Patch and Invariant to the innermost members of
 * the structs that pass between stages, where SPIRV-Cross looks for them.
 *
 *     in Varyings { flat Pair hard; } v;    =>    MSL:   struct Pair { flat vec4 colour; ... }
 *                                                 ESSL:  flat in vec4 io_Varyings_hard_colour; ...
 */
#include "converters/passes/inherit_qualifiers.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/types.h"

/* In the order of enum qualifier's bits. */
static const SpvDecoration decorations[] = {SpvDecorationFlat,     SpvDecorationNoPerspective,
                                            SpvDecorationCentroid, SpvDecorationSample,
                                            SpvDecorationPatch,    SpvDecorationInvariant};

uint32_t qualifier_of(SpvDecoration decoration)
{
    for (uint32_t i = 0; i < ARRAY_SIZE(decorations); i++)
        if (decorations[i] == decoration)
            return 1U << i;
    return 0;
}

void add_qualifiers(struct spirv_module *module, uint32_t id, uint32_t member, uint32_t qualifiers)
{
    for (uint32_t i = 0; i < ARRAY_SIZE(decorations); i++)
        if (qualifiers >> i & 1)
            spirv_decorate(module, id, member, SPIRV_WORDS(decorations[i]));
}

uint32_t member_qualifiers(const struct type_facts *structure, uint32_t member, uint32_t inherited)
{
    const uint32_t echo = structure->echoes_invariant ? QUALIFIER_INVARIANT : 0;
    return inherited | (structure->declared[member] & ~echo);
}

static void study_struct(const struct inheritance *pass, const struct spirv_inst *type)
{
    struct type_facts facts = {.base = type->id,
                               .unplaced = !type->count,
                               .declared = SPIRV_NEW(pass->module, uint8_t, type->count)};
    for (uint32_t i = 0; i < type->count; i++) {
        const struct type_facts *member = &pass->types[type->operands[i]];
        facts.depth = MAX(facts.depth, member->depth + 1);
        facts.parts = MIN(facts.parts + member->parts + 1, MAX_VARYING_PARTS + 1);
        facts.unplaced |= member->unplaced;
        facts.nests |= member->base != 0;
    }
    SPIRV_FOR_ANNOTATIONS (inst, pass->module, type->id) {
        const SpvDecoration kind = spirv_decoration_kind(inst);
        facts.is_block |= kind == SpvDecorationBlock;
        facts.is_builtin |= kind == SpvDecorationBuiltIn;
        if (spirv_annotated_member(inst) < type->count)
            facts.declared[spirv_annotated_member(inst)] |= (uint8_t)qualifier_of(kind);
    }
    pass->types[type->id] = facts;
}

/* Types come after their parts; one that does not would let the later walks go round in circles. */
static void study_types(const struct inheritance *pass)
{
    SPIRV_FOR_SECTION (inst, pass->module, SPIRV_GLOBALS)
        if (inst->opcode == SpvOpTypeStruct || inst->opcode == SpvOpTypeArray)
            pass->types[inst->id].depth = MAX_VARYING_DEPTH;
    SPIRV_FOR_SECTION (inst, pass->module, SPIRV_GLOBALS) {
        if (inst->opcode == SpvOpTypeStruct) {
            study_struct(pass, inst);
        } else if (inst->opcode == SpvOpTypeArray) {
            const struct type_facts element = pass->types[inst->operands[0]];
            const uint64_t length = spirv_part_count(pass->module, inst->id);
            const uint64_t parts = length ? length * (element.parts + 1) : UINT64_MAX;
            pass->types[inst->id] = (struct type_facts){
                .base = element.base,
                .depth = element.depth + 1,
                .parts = element.base ? (uint32_t)MIN(parts, MAX_VARYING_PARTS + 1) : 0,
                .unplaced = element.unplaced || !length};
        }
    }
}

static uint32_t variable_qualifiers(const struct spirv_module *module, uint32_t id)
{
    uint32_t qualifiers = 0;
    SPIRV_FOR_ANNOTATIONS (inst, module, id)
        qualifiers |= qualifier_of(spirv_decoration_kind(inst));
    return qualifiers;
}

/* glslang repeats the Invariant of a variable or member on all the members of its struct type,
 * and so on the type's other users too. Such marks are not the members' own. */
static void find_echoes(const struct inheritance *pass)
{
    struct spirv_module *module = pass->module;
    for (const struct spirv_inst *inst = module->heads[SPIRV_FUNCTIONS].prev;
         inst != &module->heads[SPIRV_GLOBALS]; inst = inst->prev) {
        if (inst->opcode == SpvOpVariable &&
            variable_qualifiers(module, inst->id) & QUALIFIER_INVARIANT)
            pass->types[pass->types[spirv_pointee(module, inst->type)].base].under_invariant = true;
        if (inst->opcode != SpvOpTypeStruct)
            continue;
        struct type_facts *facts = &pass->types[inst->id];
        facts->echoes_invariant = facts->under_invariant;
        for (uint32_t i = 0; i < inst->count; i++) {
            const bool invariant = facts->declared[i] & QUALIFIER_INVARIANT;
            facts->echoes_invariant &= invariant;
            pass->types[pass->types[inst->operands[i]].base].under_invariant |=
                invariant || facts->under_invariant;
        }
    }
}

static bool is_per_vertex(const struct inheritance *pass, const struct varying *varying,
                          uint32_t model)
{
    const struct type_facts *base = &pass->types[pass->types[varying->type].base];
    const bool patch_block = base->is_block && base->parts && base->declared[0] & QUALIFIER_PATCH;
    if (spirv_def(pass->module, varying->type)->opcode != SpvOpTypeArray ||
        varying->qualifiers & QUALIFIER_PATCH || patch_block)
        return false;
    switch (model) {
    case SpvExecutionModelTessellationControl:
        return true;
    case SpvExecutionModelTessellationEvaluation:
    case SpvExecutionModelGeometry:
        return varying->storage == SpvStorageClassInput;
    case SpvExecutionModelMeshNV:
    case SpvExecutionModelMeshEXT:
        return varying->storage == SpvStorageClassOutput;
    default:
        return spirv_find_decoration(pass->module, varying->variable->id, SPIRV_WHOLE,
                                     SpvDecorationPerVertexKHR);
    }
}

static bool needs_flattening(const struct inheritance *pass, const struct varying *varying)
{
    const struct type_facts *base = &pass->types[pass->types[varying->type].base];
    return wants_flattening(pass->job->plan, base->is_block, base->nests);
}

/* NULL if the variable needs no work. */
static struct varying *study_variable(struct inheritance *pass, struct spirv_inst *variable)
{
    if (variable->opcode != SpvOpVariable || !is_varying_storage(variable->operands[0]))
        return nullptr;
    const struct varying varying = {.variable = variable,
                                    .type = spirv_pointee(pass->module, variable->type),
                                    .storage = variable->operands[0],
                                    .qualifiers = variable_qualifiers(pass->module, variable->id)};
    const struct type_facts *facts = &pass->types[varying.type];
    if (!facts->base || pass->types[facts->base].is_builtin)
        return nullptr;
    if (facts->depth >= MAX_VARYING_DEPTH)
        spirv_fail(pass->module, SHC_ERROR_LIMIT,
                   "the type of variable %%%u nests over %d levels deep", variable->id,
                   MAX_VARYING_DEPTH - 1);
    if (!needs_flattening(pass, &varying) &&
        qualified_type(pass, varying.type, varying.qualifiers) == varying.type)
        return nullptr;
    struct varying *kept = SPIRV_NEW(pass->module, struct varying, 1);
    *kept = varying;
    return kept;
}

static bool points_to_varying(const struct spirv_module *module, uint32_t pointer)
{
    return is_varying_storage(
        spirv_operand(spirv_def(module, spirv_def(module, pointer)->type), 0));
}

static void split_copies(struct spirv_module *module)
{
    SPIRV_FOR_SECTION (inst, module, SPIRV_FUNCTIONS) {
        if (inst->opcode != SpvOpCopyMemory || (!points_to_varying(module, inst->operands[0]) &&
                                                !points_to_varying(module, inst->operands[1])))
            continue;
        const uint32_t type = spirv_pointee(module, spirv_def(module, inst->operands[1])->type);
        const uint32_t value =
            spirv_insert(module, inst, SpvOpLoad, type, SPIRV_WORDS(inst->operands[1]))->id;
        spirv_rewrite(module, inst, SpvOpStore, 0, SPIRV_WORDS(inst->operands[0], value));
    }
}

static void follow_pointer(const struct inheritance *pass, const struct spirv_uses *uses,
                           struct varying *varying, uint32_t pointer, struct spirv_words path)
{
    struct spirv_module *module = pass->module;
    const uint32_t pointee = spirv_pointee(module, spirv_def(module, pointer)->type);
    SPIRV_FOR_USES (use, uses, pointer) {
        struct access access = {use->inst, use->operand, pointee, path};
        if (use->inst->opcode == SpvOpEntryPoint) {
            varying->per_vertex |= is_per_vertex(pass, varying, use->inst->operands[0]);
        } else if (use->operand == 0 &&
                   (spirv_is_access_chain(use->inst) || use->inst->opcode == SpvOpCopyObject)) {
            access.path = spirv_join(module, path, spirv_operands_from(use->inst, 1));
            SPIRV_PUSH(module, varying->pointers, varying->pointer_count, access);
        } else {
            SPIRV_PUSH(module, varying->accesses, varying->access_count, access);
        }
    }
}

static void find_accesses(const struct inheritance *pass, const struct spirv_uses *uses,
                          struct varying *varying)
{
    follow_pointer(pass, uses, varying, varying->variable->id, SPIRV_NO_WORDS);
    for (size_t i = 0; i < varying->pointer_count; i++)
        follow_pointer(pass, uses, varying, varying->pointers[i].inst->id,
                       varying->pointers[i].path);
}

static void update_interface(const struct inheritance *pass, struct varying *const *varyings,
                             struct spirv_inst *entry)
{
    uint32_t *words = nullptr;
    size_t count = 0;
    for (uint32_t i = 0; i < entry->count; i++) {
        const struct varying *varying =
            entry->roles[i] == SPIRV_ROLE_ID ? varyings[entry->operands[i]] : nullptr;
        if (!varying || !varying->successors)
            SPIRV_PUSH(pass->module, words, count, entry->operands[i]);
        for (size_t j = 0; varying && j < varying->successor_count; j++)
            SPIRV_PUSH(pass->module, words, count, varying->successors[j]);
    }
    spirv_rewrite(pass->module, entry, SpvOpEntryPoint, 0, (struct spirv_words){words, count});
}

static uint32_t base_of(const struct inheritance *pass, uint32_t type)
{
    return type < pass->bound ? pass->types[type].base : 0;
}

/* A varying's old block type, if values still have it and no other input or output does, must
 * become a plain struct, or it would not be declared. It leaves its name to its successor. */
static void demote_blocks(const struct inheritance *pass, struct varying *const *varyings)
{
    struct spirv_module *module = pass->module;
    bool *demoted = SPIRV_NEW(module, bool, pass->bound);
    SPIRV_FOR_ALL (inst, module)
        demoted[base_of(pass, inst->type)] = true;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS)
        if (inst->opcode == SpvOpVariable && inst->operands[0] != SpvStorageClassPrivate)
            demoted[base_of(pass, spirv_pointee(module, inst->type))] = false;
    for (uint32_t id = 0; id < pass->bound; id++) {
        const uint32_t base = varyings[id] ? pass->types[varyings[id]->type].base : 0;
        if (!demoted[base] || !pass->types[base].is_block)
            continue;
        demoted[base] = false;
        SPIRV_FOR_ANNOTATIONS (inst, module, base)
            if (inst->opcode == SpvOpName || spirv_decoration_kind(inst) == SpvDecorationBlock)
                spirv_remove(module, inst);
    }
}

bool inherit_qualifiers_run(struct pass_job *job)
{
    struct spirv_module *module = job->module;
    struct inheritance pass = {job, module, SPIRV_NEW(module, struct type_facts, module->bound),
                               module->bound};
    study_types(&pass);
    find_echoes(&pass);
    struct varying **varyings = SPIRV_NEW(module, struct varying *, pass.bound);
    bool found = false;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS) {
        struct varying *varying = study_variable(&pass, inst);
        if (varying) {
            varyings[inst->id] = varying;
            found = true;
        }
    }
    if (!found)
        return false;

    pass_will_rewrite(job);
    split_copies(module);
    const struct spirv_uses uses = spirv_find_uses(module);
    for (uint32_t id = 0; id < pass.bound; id++) {
        if (!varyings[id])
            continue;
        find_accesses(&pass, &uses, varyings[id]);
        if (!needs_flattening(&pass, varyings[id]) || !flatten(&pass, varyings[id]))
            push_down(&pass, varyings[id]);
    }
    SPIRV_FOR_SECTION (inst, module, SPIRV_ENTRY_POINTS)
        if (inst->opcode == SpvOpEntryPoint)
            update_interface(&pass, varyings, inst);
    demote_blocks(&pass, varyings);
    return true;
}
