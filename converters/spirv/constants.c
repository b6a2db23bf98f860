#include "converters/spirv/constants.h"

#include "converters/spirv/types.h"

struct spirv_numeric spirv_numeric_of(const struct spirv_module *module, uint32_t type)
{
    const struct spirv_inst *inst = spirv_def(module, type);
    uint64_t count = 1;
    uint32_t rows = 1;
    if (inst->opcode == SpvOpTypeMatrix) {
        count = inst->operands[1];
        inst = spirv_def(module, inst->operands[0]);
        rows = inst->opcode == SpvOpTypeVector ? inst->operands[1] : 0;
    }
    if (inst->opcode == SpvOpTypeVector) {
        count *= inst->operands[1];
        inst = spirv_def(module, inst->operands[0]);
    }
    const uint32_t width = inst->opcode == SpvOpTypeBool ? 1 : spirv_operand(inst, 0);
    const bool wide = width == 16 || width == 32 || width == 64;
    /* A second operand of OpTypeFloat names an encoding other than IEEE 754. */
    const bool known = inst->opcode == SpvOpTypeBool ||
                       (inst->opcode == SpvOpTypeInt && (wide || width == 8)) ||
                       (inst->opcode == SpvOpTypeFloat && wide && inst->count == 1);
    if (!known || !rows || !count || count > EVAL_MAX_COMPONENTS)
        return (struct spirv_numeric){nullptr, 1, 1, 1};
    return (struct spirv_numeric){inst, width, (uint32_t)count, rows};
}

static bool read_words(const struct spirv_module *module, const struct spirv_inst *constant,
                       uint32_t count, uint64_t *words)
{
    switch (constant->opcode) {
    case SpvOpConstantNull:
    case SpvOpConstantFalse:
        return true;
    case SpvOpConstantTrue:
        words[0] = 1;
        return true;
    case SpvOpConstant:
        words[0] = (uint64_t)spirv_operand(constant, 1) << 32 | constant->operands[0];
        return true;
    case SpvOpConstantComposite:
        if (constant->count < 2 || count % constant->count)
            return false;
        for (uint32_t i = 0, step = count / constant->count; step && i < constant->count; i++)
            if (!read_words(module, spirv_def(module, constant->operands[i]), step,
                            words + i * step))
                return false;
        return true;
    default:
        return false;
    }
}

void spirv_read_operand(const struct spirv_module *module, uint32_t id,
                        struct eval_operand *operand)
{
    const struct spirv_inst *inst = spirv_def(module, id);
    const struct spirv_numeric type = spirv_numeric_of(module, inst->type);
    *operand = (struct eval_operand){.count = type.count};
    if (!type.scalar || !read_words(module, inst, type.count, operand->words))
        operand->value = id;
    for (uint32_t i = 0; i < type.count; i++)
        operand->words[i] &= eval_mask(type.width);
}

uint32_t spirv_numeric_constant(struct spirv_module *module, uint32_t type, const uint64_t *words)
{
    const struct spirv_numeric numeric = spirv_numeric_of(module, type);
    const uint32_t count = spirv_part_count(module, type);
    if (count) {
        uint32_t parts[EVAL_MAX_COMPONENTS];
        for (uint32_t i = 0; i < count; i++)
            parts[i] = spirv_numeric_constant(module, spirv_part_type(module, type, i),
                                              words + i * numeric.rows);
        return spirv_intern(module, SpvOpConstantComposite, type,
                            (struct spirv_words){parts, count});
    }
    if (numeric.width == 1)
        return spirv_intern(module, *words ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                            SPIRV_NO_WORDS);
    uint64_t word = *words & eval_mask(numeric.width);
    if (numeric.scalar->opcode == SpvOpTypeInt && numeric.scalar->operands[1])
        word = (uint64_t)eval_signed(word, numeric.width);
    const uint32_t halves[] = {(uint32_t)word, (uint32_t)(word >> 32)};
    return spirv_intern(module, SpvOpConstant, type,
                        (struct spirv_words){halves, numeric.width == 64 ? 2 : 1});
}

uint32_t spirv_constant_part(struct spirv_module *module, uint32_t id, uint32_t index)
{
    const struct spirv_inst *whole = spirv_def(module, id);
    if (whole->opcode == SpvOpConstantComposite || whole->opcode == SpvOpSpecConstantComposite)
        return spirv_operand(whole, index);
    if (whole->opcode != SpvOpConstantNull || index >= spirv_part_count(module, whole->type))
        return 0;
    const uint32_t type = spirv_part_type(module, whole->type, index);
    if (spirv_numeric_of(module, type).scalar)
        return spirv_numeric_constant(module, type, (const uint64_t[EVAL_MAX_COMPONENTS]){});
    return spirv_intern(module, SpvOpConstantNull, type, SPIRV_NO_WORDS);
}

uint32_t spirv_take_part(struct spirv_module *module, struct spirv_inst *before, uint32_t whole,
                         uint32_t index)
{
    const uint32_t constant = spirv_constant_part(module, whole, index);
    if (constant)
        return constant;
    const struct spirv_inst *inst = spirv_def(module, whole);
    if (inst->opcode == SpvOpCompositeConstruct && index < inst->count &&
        inst->count == spirv_part_count(module, inst->type))
        return inst->operands[index];
    if (!before)
        spirv_fail(module, SHC_ERROR_UNSUPPORTED,
                   "cannot take apart the initializer %%%u, an %s of type %s", whole,
                   spirv_opcode_name(inst->opcode), spirv_describe_type(module, inst->type));
    return spirv_insert(module, before, SpvOpCompositeExtract,
                        spirv_part_type(module, inst->type, index), SPIRV_WORDS(whole, index))
        ->id;
}
