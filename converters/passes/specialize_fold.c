/* Puts one instruction to the evaluator. Arrays and structs, which it does not know, are taken
 * apart and put together here. */
#include "converters/passes/specialize.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

/* Each insertion copies the composites along its path, so large ones are left alone. */
enum {
    MAX_INSERT_PARTS = 64,
    MAX_INSERT_DEPTH = 8
};

struct folder fold_start(struct spirv_module *module, shc_target target)
{
    struct folder folder = {.module = module, .for_text = target != SHC_TARGET_SPIRV};
    SPIRV_FOR_SECTION (inst, module, SPIRV_CAPABILITIES) {
        const uint32_t capability = inst->opcode == SpvOpCapability ? inst->operands[0] : 0;
        folder.rounds_to_zero |= capability == SpvCapabilityRoundingModeRTZ;
        folder.has_int8 |= capability == SpvCapabilityInt8;
        folder.has_int16 |= capability == SpvCapabilityInt16;
        folder.has_float16 |= capability == SpvCapabilityFloat16;
    }
    return folder;
}

static size_t count_constants(const struct spirv_module *module, struct spirv_words ids)
{
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++)
        count += spirv_is_constant(spirv_def(module, ids.data[i]));
    return count;
}

static uint32_t declare(const struct folder *folder, uint32_t type,
                        const struct eval_operand *value)
{
    const struct spirv_numeric numeric = spirv_numeric_of(folder->module, type);
    if (!numeric.scalar || numeric.count != value->count)
        return 0;
    const bool has_16 =
        numeric.scalar->opcode == SpvOpTypeInt ? folder->has_int16 : folder->has_float16;
    if ((numeric.width == 8 && !folder->has_int8) || (numeric.width == 16 && !has_16))
        return 0;
    /* A literal may not keep such bits: a compiler is free to read a denormal as zero. */
    const bool is_float_literal = folder->for_text && numeric.scalar->opcode == SpvOpTypeFloat;
    for (uint32_t i = 0; is_float_literal && i < value->count; i++)
        if (!eval_is_ordinary_float(value->words[i], numeric.width))
            return 0;
    return spirv_numeric_constant(folder->module, type, value->words);
}

static uint32_t extract(struct spirv_module *module, struct spirv_words operands)
{
    uint32_t part = operands.data[0];
    for (size_t i = 1; part && i < operands.count; i++)
        part = spirv_constant_part(module, part, operands.data[i]);
    return spirv_is_constant(spirv_def(module, part)) ? part : 0;
}

static uint32_t insert(struct spirv_module *module, uint32_t object, uint32_t whole,
                       struct spirv_words path)
{
    if (!path.count)
        return object;
    const uint32_t type = spirv_def(module, whole)->type, count = spirv_part_count(module, type);
    if (count > MAX_INSERT_PARTS || path.data[0] >= count)
        return 0;
    uint32_t parts[MAX_INSERT_PARTS];
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = spirv_constant_part(module, whole, i);
        if (i == path.data[0])
            parts[i] = insert(module, object, parts[i],
                              (struct spirv_words){path.data + 1, path.count - 1});
        if (!parts[i])
            return 0;
    }
    return spirv_intern(module, SpvOpConstantComposite, type, (struct spirv_words){parts, count});
}

static bool is_decorated(const struct folder *folder, const struct spirv_inst *inst,
                         SpvDecoration kind)
{
    return spirv_find_decoration(folder->module, inst->id, SPIRV_WHOLE, kind);
}

/* `second_type` is that of an out-parameter, or 0. */
static uint32_t compute(const struct folder *folder, const struct spirv_inst *inst,
                        struct eval_operation *operation, struct spirv_words ids,
                        uint32_t second_type, uint32_t *stored)
{
    struct spirv_module *module = folder->module;
    if (ids.count > EVAL_MAX_OPERANDS || !count_constants(module, ids))
        return 0;
    const bool gives_pair = spirv_def(module, inst->type)->opcode == SpvOpTypeStruct;
    const uint32_t first_type = gives_pair ? spirv_part_type(module, inst->type, 0) : inst->type;
    const struct spirv_numeric result = spirv_numeric_of(module, first_type);
    operation->operand_count = (uint32_t)ids.count;
    operation->result_width = result.width;
    operation->result_count = result.count;
    operation->keep_rounding =
        folder->rounds_to_zero || is_decorated(folder, inst, SpvDecorationFPRoundingMode);
    struct eval_operand operands[EVAL_MAX_OPERANDS] = {}, results[2] = {};
    for (size_t i = 0; i < ids.count; i++) {
        const struct spirv_numeric type =
            spirv_numeric_of(module, spirv_def(module, ids.data[i])->type);
        operation->widths[i] = type.width;
        operation->rows = i ? operation->rows : type.rows;
        spirv_read_operand(module, ids.data[i], &operands[i]);
    }
    if (!evaluate(operation, operands, results))
        return 0;
    if (results[0].value) {
        const bool same = spirv_def(module, results[0].value)->type == inst->type;
        return same && !is_decorated(folder, inst, SpvDecorationNonUniform) ? results[0].value : 0;
    }
    const uint32_t first = declare(folder, first_type, &results[0]);
    if (!gives_pair && !second_type)
        return first;
    const uint32_t second = declare(
        folder, gives_pair ? spirv_part_type(module, inst->type, 1) : second_type, &results[1]);
    if (!first || !second)
        return 0;
    if (gives_pair)
        return spirv_intern(module, SpvOpConstantComposite, inst->type, SPIRV_WORDS(first, second));
    *stored = second;
    return first;
}

static uint32_t fold_extended(const struct folder *folder, const struct spirv_inst *inst,
                              uint32_t *stored)
{
    const struct spirv_module *module = folder->module;
    struct spirv_words ids = spirv_operands_from(inst, 2);
    if (!spirv_is_glsl(module, inst) || inst->operands[1] >= GLSLstd450Count)
        return 0;
    struct eval_operation operation = {.op = SpvOpExtInst,
                                       .extended = (enum GLSLstd450)inst->operands[1]};
    uint32_t second_type = 0;
    if (operation.extended == GLSLstd450Modf || operation.extended == GLSLstd450Frexp) {
        second_type = spirv_pointee(module, spirv_def(module, spirv_operand(inst, 3))->type);
        if (!second_type)
            return 0;
        ids.count = MIN(ids.count, 1);
    }
    return compute(folder, inst, &operation, ids, second_type, stored);
}

uint32_t fold_instruction(const struct folder *folder, const struct spirv_inst *inst,
                          uint32_t *stored)
{
    struct spirv_module *module = folder->module;
    const bool wrapped = inst->opcode == SpvOpSpecConstantOp;
    struct eval_operation operation = {.op = wrapped ? inst->operands[0] : inst->opcode};
    struct spirv_words operands = spirv_operands_from(inst, wrapped);
    if (!inst->type || !operands.count)
        return 0;
    const struct spirv_words two = {operands.data, MIN(operands.count, 2)};
    switch (operation.op) {
    case SpvOpExtInst:
        return wrapped ? 0 : fold_extended(folder, inst, stored);
    case SpvOpCopyObject:
    case SpvOpCompositeExtract:
        return extract(module, operands);
    case SpvOpCompositeInsert:
        if (count_constants(module, two) < 2 || operands.count > 2 + MAX_INSERT_DEPTH)
            return 0;
        return insert(module, two.data[0], two.data[1], spirv_operands_from(inst, wrapped + 2U));
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        if (count_constants(module, operands) < operands.count)
            return 0;
        if (spirv_def(module, inst->type)->opcode != SpvOpTypeVector ||
            operands.count == spirv_part_count(module, inst->type))
            return spirv_intern(module, SpvOpConstantComposite, inst->type, operands);
        break;
    case SpvOpVectorShuffle:
        if (operands.count != 2 + spirv_numeric_of(module, inst->type).count ||
            spirv_def(module, inst->type)->opcode != SpvOpTypeVector)
            return 0;
        operation.indices = operands.data + 2;
        operands = two;
        break;
    default:
        if (operation.op < SpvOpVectorExtractDynamic || operation.op > SpvOpBitCount ||
            (operation.op > SpvOpTranspose && operation.op < SpvOpConvertFToU))
            return 0;
    }
    return compute(folder, inst, &operation, operands, 0, stored);
}
