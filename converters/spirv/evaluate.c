#include "converters/spirv/evaluate_parts.h"

#include <string.h>

/* A scalar stands for every component. */
static uint64_t component(const struct eval_operand *operand, uint32_t index)
{
    return operand->words[operand->count == 1 ? 0 : index];
}

static bool is_splat(const struct eval_operand *operand, uint64_t word)
{
    if (operand->value)
        return false;
    for (uint32_t i = 0; i < operand->count; i++) {
        if (operand->words[i] != word)
            return false;
    }
    return true;
}

static bool choose(const struct eval_operand *operand, struct eval_operand *result)
{
    *result = *operand;
    return true;
}

/* x op neutral is x, and x op absorbing is absorbing. Floats have no such laws: x * 0 may be a NaN
 * and x + 0 loses the sign of -0. */
static bool apply_laws(const struct eval_operand *in, uint64_t neutral, const uint64_t *absorbing,
                       struct eval_operand *result)
{
    for (int i = 0; i < 2; i++) {
        if (is_splat(&in[i], neutral))
            return choose(&in[1 - i], result);
        if (absorbing && is_splat(&in[i], *absorbing))
            return choose(&in[i], result);
    }
    return false;
}

static bool shuffle(const struct eval_operation *operation, const struct eval_operand *in,
                    struct eval_operand *result)
{
    for (uint32_t i = 0; i < result->count; i++) {
        const bool second = operation->indices[i] >= in[0].count;
        const uint32_t index = operation->indices[i] - (second ? in[0].count : 0);
        if (in[second].value || index >= in[second].count)
            return false;
        result->words[i] = in[second].words[index];
    }
    return true;
}

static bool evaluate_partly_known(const struct eval_operation *operation,
                                  const struct eval_operand *in, struct eval_operand *result)
{
    const uint64_t zero = 0, ones = eval_mask(operation->result_width);
    switch (operation->op) {
    case SpvOpSelect:
        if (is_splat(&in[0], 1) || (in[1].value && in[1].value == in[2].value))
            return choose(&in[1], result);
        return is_splat(&in[0], 0) && choose(&in[2], result);
    case SpvOpVectorShuffle:
        return shuffle(operation, in, result);
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd:
        return apply_laws(in, ones, &zero, result);
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr:
        return apply_laws(in, 0, &ones, result);
    case SpvOpIMul:
        return apply_laws(in, 1, &zero, result);
    case SpvOpIAdd:
    case SpvOpBitwiseXor:
        return apply_laws(in, 0, nullptr, result);
    case SpvOpISub:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return is_splat(&in[1], 0) && choose(&in[0], result);
    default:
        return false;
    }
}

/* Lower-numbered components hold the lower bits. */
static bool bitcast(const struct eval_operation *operation, const struct eval_operand *in,
                    struct eval_operand *result)
{
    uint8_t bytes[sizeof in->words];
    const uint32_t from = operation->widths[0] / 8, to = operation->result_width / 8;
    if (in->count * from != result->count * to)
        return false;
    for (uint32_t i = 0; i < in->count; i++)
        memcpy(bytes + i * from, &in->words[i], from);
    for (uint32_t i = 0; i < result->count; i++) {
        result->words[i] = 0;
        memcpy(&result->words[i], bytes + i * to, to);
    }
    return true;
}

static bool concatenate(const struct eval_operation *operation, const struct eval_operand *in,
                        struct eval_operand *result)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        for (uint32_t j = 0; j < in[i].count && count < result->count; j++)
            result->words[count++] = in[i].words[j];
    }
    return count == result->count;
}

static bool has_second_result(uint32_t code)
{
    return (code >= SpvOpIAddCarry && code <= SpvOpSMulExtended) || code == GLSL(Modf) ||
           code == GLSL(ModfStruct) || code == GLSL(Frexp) || code == GLSL(FrexpStruct);
}

static bool each_component(const struct eval_operation *operation, const struct eval_operand *in,
                           struct eval_operand results[2])
{
    for (uint32_t i = 0; i < results[0].count; i++) {
        uint64_t words[EVAL_MAX_OPERANDS] = {}, out[2] = {};
        for (uint32_t j = 0; j < operation->operand_count; j++)
            words[j] = component(&in[j], i);
        if (!evaluate_integer(operation, words, out) && !evaluate_float(operation, words, out))
            return false;
        results[0].words[i] = out[0] & eval_mask(operation->result_width);
        results[1].words[i] = out[1];
    }
    if (has_second_result(eval_code(operation)))
        results[1].count = results[0].count;
    return true;
}

static bool evaluate_known(const struct eval_operation *operation, const struct eval_operand *in,
                           struct eval_operand results[2])
{
    struct eval_operand *result = &results[0];
    switch (eval_code(operation)) {
    case SpvOpVectorShuffle:
        return shuffle(operation, in, result);
    case SpvOpCompositeConstruct:
        return concatenate(operation, in, result);
    case SpvOpBitcast:
    case GLSL(PackDouble2x32):
    case GLSL(UnpackDouble2x32):
        return bitcast(operation, in, result);
    case SpvOpVectorExtractDynamic:
        if (in[1].words[0] >= in[0].count)
            return false;
        result->words[0] = in[0].words[in[1].words[0]];
        return true;
    case SpvOpVectorInsertDynamic:
        if (in[2].words[0] >= in[0].count)
            return false;
        *result = in[0];
        result->words[in[2].words[0]] = in[1].words[0];
        return true;
    case SpvOpTranspose:
        for (uint32_t i = 0, rows = operation->rows; i < in->count; i++)
            result->words[i % rows * (in->count / rows) + i / rows] = in->words[i];
        return in->count == result->count;
    case SpvOpAny:
        result->words[0] = !is_splat(in, 0);
        return true;
    case SpvOpAll:
        result->words[0] = is_splat(in, 1);
        return true;
    default:
        return each_component(operation, in, results) || evaluate_linear(operation, in, result);
    }
}

bool evaluate(const struct eval_operation *operation, const struct eval_operand *operands,
              struct eval_operand results[2])
{
    results[0].count = operation->result_count;
    results[0].value = results[1].value = results[1].count = 0;
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        if (operands[i].value)
            return evaluate_partly_known(operation, operands, results);
    }
    return operation->operand_count && evaluate_known(operation, operands, results);
}
