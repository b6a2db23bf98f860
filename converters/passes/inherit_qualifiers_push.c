/* Gives a varying an instance of its type whose members carry the qualifiers. Values keep the old
 * type, so a whole struct is converted part by part as it is loaded or stored. */
#include "converters/passes/inherit_qualifiers.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

struct type_instance {
    uint32_t qualifiers, type;
    struct type_instance *next;
};

uint32_t join_parts(struct spirv_module *module, struct spirv_inst *before, uint32_t type,
                    struct spirv_words parts)
{
    if (before)
        return spirv_insert(module, before, SpvOpCompositeConstruct, type, parts)->id;
    for (size_t i = 0; i < parts.count; i++)
        if (!spirv_is_constant(spirv_def(module, parts.data[i])))
            return spirv_append(module, SPIRV_GLOBALS, SpvOpSpecConstantComposite, type, parts)->id;
    return spirv_intern(module, SpvOpConstantComposite, type, parts);
}

void take_over(struct spirv_module *module, struct spirv_inst *inst, uint32_t made)
{
    struct spirv_inst *model = spirv_def(module, made);
    spirv_rewrite(module, inst, model->opcode, model->type, spirv_operands_from(model, 0));
    spirv_remove(module, model);
}

static uint32_t qualified_struct(struct inheritance *pass, const struct spirv_inst *type,
                                 uint32_t inherited)
{
    struct spirv_module *module = pass->module;
    const struct type_facts *facts = &pass->types[type->id];
    uint32_t *members = SPIRV_NEW(module, uint32_t, type->count);
    bool same = true;
    for (uint32_t i = 0; i < type->count; i++) {
        const uint32_t qualifiers = member_qualifiers(facts, i, inherited);
        members[i] = qualified_type(pass, type->operands[i], qualifiers);
        same &= members[i] == type->operands[i] && qualifiers == facts->declared[i];
    }
    if (same)
        return type->id;
    pass_will_rewrite(pass->job);
    const uint32_t id = spirv_append(module, SPIRV_GLOBALS, SpvOpTypeStruct, 0,
                                     (struct spirv_words){members, type->count})
                            ->id;
    SPIRV_FOR_ANNOTATIONS (inst, module, type->id)
        if (!qualifier_of(spirv_decoration_kind(inst)))
            spirv_copy_annotation(module, inst, id, spirv_annotated_member(inst));
    for (uint32_t i = 0; i < type->count; i++)
        add_qualifiers(module, id, i, member_qualifiers(facts, i, inherited));
    return id;
}

uint32_t qualified_type(struct inheritance *pass, uint32_t type, uint32_t qualifiers)
{
    struct type_facts *facts = &pass->types[type];
    if (!facts->base)
        return type;
    const struct spirv_inst *inst = spirv_def(pass->module, type);
    if (inst->opcode == SpvOpTypeArray) {
        const uint32_t element = qualified_type(pass, inst->operands[0], qualifiers);
        if (element == inst->operands[0])
            return type;
        return spirv_intern(pass->module, SpvOpTypeArray, 0,
                            SPIRV_WORDS(element, inst->operands[1]));
    }
    for (const struct type_instance *known = facts->instances; known; known = known->next)
        if (known->qualifiers == qualifiers)
            return known->type;
    const uint32_t id = qualified_struct(pass, inst, qualifiers);
    struct type_instance *instance = SPIRV_NEW(pass->module, struct type_instance, 1);
    *instance = (struct type_instance){qualifiers, id, facts->instances};
    facts->instances = instance;
    return id;
}

static uint32_t convert(struct spirv_module *module, struct spirv_inst *before, uint32_t value,
                        uint32_t type)
{
    if (spirv_def(module, value)->type == type)
        return value;
    const uint32_t count = spirv_part_count(module, type);
    uint32_t *parts = SPIRV_NEW(module, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = convert(module, before, spirv_take_part(module, before, value, i),
                           spirv_part_type(module, type, i));
    return join_parts(module, before, type, (struct spirv_words){parts, count});
}

static uint32_t type_at(const struct spirv_module *module, uint32_t type, struct spirv_words path)
{
    for (size_t i = 0; i < path.count; i++) {
        uint32_t index;
        spirv_constant_index(module, path.data[i], &index);
        type = spirv_part_type(module, type, index);
    }
    return type;
}

static void check_copyable(const struct inheritance *pass, const struct spirv_inst *inst,
                           uint32_t type)
{
    if (pass->types[type].parts > MAX_VARYING_PARTS)
        spirv_fail(pass->module, SHC_ERROR_LIMIT,
                   "%s copies a whole %s that has over %d parts, or an array length that awaits "
                   "the specialize pass",
                   spirv_opcode_name(inst->opcode), spirv_describe_type(pass->module, type),
                   MAX_VARYING_PARTS);
}

static void convert_access(const struct inheritance *pass, const struct access *access,
                           uint32_t old_type, uint32_t new_type)
{
    struct spirv_module *module = pass->module;
    struct spirv_inst *inst = access->inst;
    if (old_type == new_type || inst->opcode == SpvOpExtInst) /* only debug info takes a struct */
        return;
    if (access->operand != 0 || (inst->opcode != SpvOpLoad && inst->opcode != SpvOpStore))
        spirv_fail(module, SHC_ERROR_UNSUPPORTED, "%s takes a pointer to a whole %s between stages",
                   spirv_opcode_name(inst->opcode), spirv_describe_type(module, old_type));
    check_copyable(pass, inst, old_type);
    if (inst->opcode == SpvOpStore) {
        inst->operands[1] = convert(module, inst, inst->operands[1], new_type);
    } else {
        const uint32_t loaded =
            spirv_insert(module, inst, SpvOpLoad, new_type, spirv_operands_from(inst, 0))->id;
        take_over(module, inst, convert(module, inst, loaded, old_type));
    }
}

void push_down(struct inheritance *pass, const struct varying *varying)
{
    struct spirv_module *module = pass->module;
    const uint32_t type = qualified_type(pass, varying->type, varying->qualifiers);
    if (type == varying->type)
        return;
    struct spirv_inst *variable = varying->variable;
    variable->type = spirv_pointer_type(module, varying->storage, type);
    if (variable->count > 1) {
        check_copyable(pass, variable, varying->type);
        variable->operands[1] = convert(module, nullptr, variable->operands[1], type);
    }
    for (size_t i = 0; i < varying->pointer_count; i++) {
        const struct access *pointer = &varying->pointers[i];
        pointer->inst->type =
            spirv_pointer_type(module, varying->storage, type_at(module, type, pointer->path));
    }
    for (size_t i = 0; i < varying->access_count; i++) {
        const struct access *access = &varying->accesses[i];
        convert_access(pass, access, type_at(module, varying->type, access->path),
                       type_at(module, type, access->path));
    }
}
