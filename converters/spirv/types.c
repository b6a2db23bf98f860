#include "converters/spirv/types.h"

#include "converters/spirv/annotations.h"

#include <stdio.h>
#include <string.h>

uint32_t spirv_pointee(const struct spirv_module *module, uint32_t pointer_type)
{
    const struct spirv_inst *type = spirv_def(module, pointer_type);
    return type->opcode == SpvOpTypePointer ? type->operands[1] : 0;
}

uint32_t spirv_part_count(const struct spirv_module *module, uint32_t type)
{
    const struct spirv_inst *inst = spirv_def(module, type);
    uint32_t length;
    switch (inst->opcode) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return inst->operands[1];
    case SpvOpTypeArray:
        return spirv_constant_index(module, inst->operands[1], &length) ? length : 0;
    case SpvOpTypeStruct:
        return inst->count;
    default:
        return 0;
    }
}

uint32_t spirv_part_type(const struct spirv_module *module, uint32_t type, uint32_t index)
{
    const struct spirv_inst *inst = spirv_def(module, type);
    switch (inst->opcode) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        return inst->operands[0];
    case SpvOpTypeStruct:
        return spirv_operand(inst, index);
    default:
        return 0;
    }
}

bool spirv_constant_index(const struct spirv_module *module, uint32_t id, uint32_t *value)
{
    const struct spirv_inst *constant = spirv_def(module, id);
    *value = spirv_operand(constant, 0);
    return (constant->opcode == SpvOpConstant || constant->opcode == SpvOpConstantNull) &&
           spirv_def(module, constant->type)->opcode == SpvOpTypeInt &&
           spirv_operand(constant, 1) == 0;
}

static bool can_be_shared(const struct spirv_module *module, const struct spirv_inst *inst)
{
    const uint32_t op = inst->opcode;
    if (op >= SpvOpTypeVoid && op <= SpvOpTypeSampledImage)
        return true; /* declaring one of these twice is invalid */
    if (op != SpvOpUndef && op != SpvOpTypeArray && op != SpvOpTypePointer &&
        op != SpvOpTypeFunction && (op < SpvOpConstantTrue || op > SpvOpConstantNull))
        return false;
    SPIRV_FOR_ANNOTATIONS (annotation, module, inst->id)
        if (spirv_decoration_kind(annotation) != SpvDecorationMax)
            return false;
    return true;
}

/* The slot that holds this content, or the empty one where it belongs. An instruction that has
 * changed since it was entered just fails to match. */
static struct spirv_inst **find_slot(const struct spirv_module *module, uint32_t opcode,
                                     uint32_t type, struct spirv_words operands)
{
    const uint64_t spread = 0x9e3779b97f4a7c15U;
    uint64_t hash = ((uint64_t)type << 16 | opcode) * spread;
    for (size_t i = 0; i < operands.count; i++)
        hash = ((hash >> 32 | hash << 32) ^ operands.data[i]) * spread;
    for (size_t at = (size_t)(hash >> 40);; at++) {
        struct spirv_inst **slot = &module->interned[at & (module->interned_capacity - 1)];
        const struct spirv_inst *inst = *slot;
        if (!inst ||
            (inst->opcode == opcode && inst->type == type && inst->count == operands.count &&
             (!operands.count ||
              memcmp(inst->operands, operands.data, operands.count * sizeof(uint32_t)) == 0) &&
             can_be_shared(module, inst)))
            return slot;
    }
}

static void enter(struct spirv_module *module, struct spirv_inst *inst)
{
    if (!can_be_shared(module, inst))
        return;
    struct spirv_inst **slot =
        find_slot(module, inst->opcode, inst->type, spirv_operands_from(inst, 0));
    if (!*slot) {
        *slot = inst;
        module->interned_count++;
    }
}

static void rebuild_table(struct spirv_module *module)
{
    size_t globals = 0;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS)
        globals++;
    for (module->interned_capacity = 64; module->interned_capacity < 4 * globals;)
        module->interned_capacity *= 2;
    module->interned = SPIRV_NEW(module, struct spirv_inst *, module->interned_capacity);
    module->interned_count = 0;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS)
        enter(module, inst);
}

void spirv_offer_for_interning(struct spirv_module *module, struct spirv_inst *inst)
{
    if (module->interned_count >= module->interned_capacity / 2)
        module->interned_capacity = 0; /* the next spirv_intern rebuilds the table */
    else
        enter(module, inst);
}

uint32_t spirv_intern(struct spirv_module *module, SpvOp opcode, uint32_t type,
                      struct spirv_words operands)
{
    if (!module->interned_capacity)
        rebuild_table(module);
    const struct spirv_inst *found = *find_slot(module, opcode, type, operands);
    return (found ? found : spirv_append(module, SPIRV_GLOBALS, opcode, type, operands))->id;
}

uint32_t spirv_pointer_type(struct spirv_module *module, SpvStorageClass storage, uint32_t pointee)
{
    return spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(storage, pointee));
}

uint32_t spirv_uint_constant(struct spirv_module *module, uint32_t value)
{
    const uint32_t type = spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0));
    return spirv_intern(module, SpvOpConstant, type, SPIRV_WORDS(value));
}

static const char *noun_of(const struct spirv_inst *type, bool plural)
{
    switch (type->opcode) {
    case SpvOpTypeBool:
        return plural ? "booleans" : "boolean";
    case SpvOpTypeInt:
        if (type->operands[1])
            return plural ? "signed integers" : "signed integer";
        return plural ? "unsigned integers" : "unsigned integer";
    case SpvOpTypeFloat:
        return plural ? "floats" : "float";
    case SpvOpTypeVector:
        return plural ? "vectors of " : "vector of ";
    case SpvOpTypeMatrix:
        return plural ? "matrices of " : "matrix of ";
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        return plural ? "arrays of " : "array of ";
    case SpvOpTypeStruct:
        return plural ? "structs" : "struct";
    case SpvOpTypePointer:
        return plural ? "pointers to " : "pointer to ";
    default:
        return spirv_opcode_name(type->opcode);
    }
}

const char *spirv_describe_type(struct spirv_module *module, uint32_t type)
{
    const size_t size = 160;
    char *text = SPIRV_NEW(module, char, size);
    bool plural = false;
    for (size_t used = 0; type && used < size;) {
        const struct spirv_inst *inst = spirv_def(module, type);
        const bool is_struct = inst->opcode == SpvOpTypeStruct;
        char width[16] = "";
        char parts[16] = "";
        if (inst->opcode == SpvOpTypeInt || inst->opcode == SpvOpTypeFloat)
            snprintf(width, sizeof width, "%u-bit ", inst->operands[0]);
        if (!is_struct && spirv_part_count(module, type))
            snprintf(parts, sizeof parts, "%u ", spirv_part_count(module, type));
        used += (size_t)snprintf(text + used, size - used, "%s%s%s", width, noun_of(inst, plural),
                                 parts);
        plural = inst->opcode != SpvOpTypePointer;
        type = is_struct ? 0 : plural ? spirv_part_type(module, type, 0) : inst->operands[1];
    }
    return text;
}
