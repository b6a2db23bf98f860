/* Integer and Boolean operations on one component. The caller cuts out[0] to the result's width. */
#include "converters/spirv/evaluate_parts.h"

#include "common/util.h"

static bool give(uint64_t *out, uint64_t word)
{
    *out = word;
    return true;
}

static bool divide_signed(uint32_t code, int64_t a, int64_t b, uint32_t width, uint64_t *out)
{
    const int64_t lowest = eval_signed(UINT64_C(1) << (width - 1), width);
    if (b == 0 || (b == -1 && a == lowest))
        return false;
    if (code == SpvOpSDiv)
        return give(out, (uint64_t)(a / b));
    /* Vulkan leaves the remainder of a negative operand undefined. */
    return a >= 0 && b > 0 && give(out, (uint64_t)(a % b));
}

static bool bit_field(uint32_t code, const uint64_t *in, uint32_t width, uint64_t *out)
{
    const bool insert = code == SpvOpBitFieldInsert;
    const uint64_t offset = in[insert ? 2 : 1], count = in[insert ? 3 : 2];
    if (offset > width || count > width - offset)
        return false;
    if (count == 0)
        return give(out, insert ? in[0] : 0);
    const uint64_t mask = eval_mask((uint32_t)count), field = in[0] >> offset & mask;
    if (insert)
        return give(out, (in[0] & ~(mask << offset)) | (in[1] & mask) << offset);
    const bool extend = code == SpvOpBitFieldSExtract;
    return give(out, extend ? (uint64_t)eval_signed(field, (uint32_t)count) : field);
}

static uint64_t reverse_bits(uint64_t word, uint32_t width)
{
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < width; i++)
        reversed = reversed << 1 | (word >> i & 1);
    return reversed;
}

static uint64_t highest_bit(uint64_t word)
{
    return word ? (uint64_t)(63 - __builtin_clzll(word)) : UINT64_MAX;
}

static bool multiply_extended(uint64_t a, uint64_t b, uint32_t width, uint64_t *out)
{
    if (width > 32)
        return false;
    out[1] = a * b >> width & eval_mask(width);
    return give(out, a * b);
}

static bool compare(uint32_t code, const uint64_t *in, int64_t a, int64_t b, uint64_t *out)
{
    switch (code) {
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        return give(out, a == b);
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        return give(out, a != b);
    case SpvOpULessThan:
        return give(out, in[0] < in[1]);
    case SpvOpULessThanEqual:
        return give(out, in[0] <= in[1]);
    case SpvOpUGreaterThan:
        return give(out, in[0] > in[1]);
    case SpvOpUGreaterThanEqual:
        return give(out, in[0] >= in[1]);
    case SpvOpSLessThan:
        return give(out, a < b);
    case SpvOpSLessThanEqual:
        return give(out, a <= b);
    case SpvOpSGreaterThan:
        return give(out, a > b);
    case SpvOpSGreaterThanEqual:
        return give(out, a >= b);
    default:
        return false;
    }
}

static bool extended(uint32_t code, const uint64_t *in, uint32_t width, uint64_t *out)
{
    const int64_t a = eval_signed(in[0], width), b = eval_signed(in[1], width),
                  c = eval_signed(in[2], width);
    switch (code) {
    case GLSL(SAbs):
        return give(out, a < 0 ? -in[0] : in[0]);
    case GLSL(SSign):
        return give(out, a < 0 ? UINT64_MAX : a > 0);
    case GLSL(UMin):
        return give(out, MIN(in[0], in[1]));
    case GLSL(UMax):
        return give(out, MAX(in[0], in[1]));
    case GLSL(SMin):
        return give(out, (uint64_t)MIN(a, b));
    case GLSL(SMax):
        return give(out, (uint64_t)MAX(a, b));
    case GLSL(UClamp):
        return in[1] <= in[2] && give(out, MIN(MAX(in[0], in[1]), in[2]));
    case GLSL(SClamp):
        return b <= c && give(out, (uint64_t)MIN(MAX(a, b), c));
    case GLSL(FindILsb):
        return give(out, highest_bit(in[0] & -in[0]));
    case GLSL(FindUMsb):
        return give(out, highest_bit(in[0]));
    case GLSL(FindSMsb):
        return give(out, highest_bit((uint64_t)(a < 0 ? ~a : a)));
    default:
        return compare(code, in, a, b, out);
    }
}

bool evaluate_integer(const struct eval_operation *operation, const uint64_t *in, uint64_t *out)
{
    const uint32_t code = eval_code(operation), width = operation->widths[0];
    const int64_t a = eval_signed(in[0], width), b = eval_signed(in[1], width);
    switch (code) {
    case SpvOpSelect:
        return give(out, in[0] ? in[1] : in[2]);
    case SpvOpUConvert:
        return give(out, in[0]);
    case SpvOpSConvert:
        return give(out, (uint64_t)a);
    case SpvOpSNegate:
        return give(out, -in[0]);
    case SpvOpIAddCarry:
        out[1] = in[1] > eval_mask(width) - in[0];
        return give(out, in[0] + in[1]);
    case SpvOpIAdd:
        return give(out, in[0] + in[1]);
    case SpvOpISubBorrow:
        out[1] = in[0] < in[1];
        return give(out, in[0] - in[1]);
    case SpvOpISub:
        return give(out, in[0] - in[1]);
    case SpvOpIMul:
        return give(out, in[0] * in[1]);
    case SpvOpUMulExtended:
        return multiply_extended(in[0], in[1], width, out);
    case SpvOpSMulExtended:
        return multiply_extended((uint64_t)a, (uint64_t)b, width, out);
    case SpvOpUDiv:
        return in[1] && give(out, in[0] / in[1]);
    case SpvOpUMod:
        return in[1] && give(out, in[0] % in[1]);
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide_signed(code, a, b, width, out);
    case SpvOpShiftLeftLogical:
        return in[1] < width && give(out, in[0] << in[1]);
    case SpvOpShiftRightLogical:
        return in[1] < width && give(out, in[0] >> in[1]);
    case SpvOpShiftRightArithmetic:
        return in[1] < width && give(out, (uint64_t)(a >> in[1]));
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return give(out, in[0] & in[1]);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return give(out, in[0] | in[1]);
    case SpvOpBitwiseXor:
        return give(out, in[0] ^ in[1]);
    case SpvOpNot:
    case SpvOpLogicalNot:
        return give(out, ~in[0]);
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return bit_field(code, in, width, out);
    case SpvOpBitReverse:
        return give(out, reverse_bits(in[0], width));
    case SpvOpBitCount:
        return give(out, (uint64_t)__builtin_popcountll(in[0]));
    default:
        return extended(code, in, width, out);
    }
}
