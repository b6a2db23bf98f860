/* Float operations on one component. They compute in double, which gives the correctly rounded
 * half or single for the four basic operations and the square root. */
#include "converters/spirv/evaluate_parts.h"

#include "common/util.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define HALF_MIN 0x1p-14
#define HALF_MAX 65504.0

static double decode_half(uint64_t word)
{
    const int exponent = (int)(word >> 10 & 31), fraction = (int)(word & 1023);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent < 31)
        magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return word >> 15 ? -magnitude : magnitude;
}

static uint64_t encode_half(double number)
{
    const uint64_t sign = signbit(number) ? 0x8000 : 0;
    if (!(fabs(number) < HALF_MAX + 16))
        return sign | (isnan(number) ? 0x7e00 : 0x7c00);
    const int exponent = ilogb(fmax(fabs(number), HALF_MIN));
    /* The leading one, and a carry out of the fraction, add to the exponent's field. */
    return sign | (uint64_t)((exponent + 14) * 1024 + lrint(ldexp(fabs(number), 10 - exponent)));
}

double float_decode(uint64_t word, uint32_t width)
{
    float single;
    double number;
    memcpy(&single, &word, sizeof single);
    memcpy(&number, &word, sizeof number);
    return width == 64 ? number : width == 32 ? single : decode_half(word);
}

bool eval_encode_float(double number, uint32_t width, uint64_t *word)
{
    const float single = (float)number;
    *word = width == 16 ? encode_half(number) : 0;
    if (width == 32)
        memcpy(word, &single, sizeof single);
    else if (width == 64)
        memcpy(word, &number, sizeof number);
    return isfinite(float_decode(*word, width)) || !isfinite(number);
}

static bool is_denormal(double number, uint32_t width)
{
    return number != 0 && fabs(number) < (width == 64 ? DBL_MIN : width == 32 ? FLT_MIN : HALF_MIN);
}

bool eval_is_ordinary_float(uint64_t word, uint32_t width)
{
    const double number = float_decode(word, width);
    return isfinite(number) && !is_denormal(number, width);
}

double float_read(struct arithmetic *arithmetic, uint64_t word)
{
    arithmetic->failed |= !eval_is_ordinary_float(word, arithmetic->width);
    return float_decode(word, arithmetic->width);
}

uint64_t float_write(struct arithmetic *arithmetic, double number)
{
    uint64_t word;
    arithmetic->failed |= !eval_encode_float(number, arithmetic->width, &word) ||
                          !isfinite(number) || is_denormal(number, arithmetic->width);
    return word;
}

double float_round(struct arithmetic *arithmetic, double number)
{
    return float_decode(float_write(arithmetic, number), arithmetic->width);
}

/* The comparisons come in pairs, ordered and then unordered. */
static bool compare(uint32_t code, const uint64_t *in, uint32_t width, uint64_t *out)
{
    const double a = float_decode(in[0], width), b = float_decode(in[1], width);
    const bool holds[] = {a == b, a != b, (a < b), (a > b), a <= b, a >= b};
    const uint32_t index = code - SpvOpFOrdEqual;
    *out = isunordered(a, b) ? index % 2 : holds[index / 2];
    return !is_denormal(a, width) && !is_denormal(b, width);
}

static bool to_integer(double number, uint32_t width, bool is_signed, uint64_t *out)
{
    const double whole = trunc(number), limit = ldexp(1, (int)width - is_signed);
    if (!(whole < limit && whole >= (is_signed ? -limit : 0)))
        return false;
    *out = is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    return true;
}

static double from_integer(uint64_t word, uint32_t from, uint32_t to, bool is_signed)
{
    const bool negative = is_signed && eval_signed(word, from) < 0;
    const uint64_t magnitude = negative ? -word & eval_mask(from) : word;
    /* Through a double, a large integer would be rounded twice. */
    const double number = to == 32 ? (double)(float)magnitude : (double)magnitude;
    return negative ? -number : number;
}

/* The functions below return a NaN for what is undefined, as libm does outside a domain. */

static double of_one(uint32_t code, double x)
{
    static double (*const library[])(double) = {
        [GLSLstd450RoundEven] = rint, [GLSLstd450Trunc] = trunc, [GLSLstd450Floor] = floor,
        [GLSLstd450Ceil] = ceil,      [GLSLstd450Sin] = sin,     [GLSLstd450Cos] = cos,
        [GLSLstd450Tan] = tan,        [GLSLstd450Asin] = asin,   [GLSLstd450Acos] = acos,
        [GLSLstd450Atan] = atan,      [GLSLstd450Sinh] = sinh,   [GLSLstd450Cosh] = cosh,
        [GLSLstd450Tanh] = tanh,      [GLSLstd450Asinh] = asinh, [GLSLstd450Acosh] = acosh,
        [GLSLstd450Atanh] = atanh,    [GLSLstd450Exp] = exp,     [GLSLstd450Log] = log,
        [GLSLstd450Exp2] = exp2,      [GLSLstd450Log2] = log2,   [GLSLstd450Sqrt] = sqrt};
    const uint32_t index = code - GLSL(Bad);
    switch (code) {
    case SpvOpFConvert:
        return x;
    case GLSL(Round): /* the device picks the direction of a half */
        return x - floor(x) == 0.5 ? NAN : rint(x);
    case GLSL(FSign):
        return x == 0 ? (signbit(x) ? NAN : 0) : copysign(1, x);
    case GLSL(Fract):
        return x - floor(x);
    case GLSL(Radians):
        return x * (M_PI / 180);
    case GLSL(Degrees):
        return x * (180 / M_PI);
    case GLSL(InverseSqrt):
        return 1 / sqrt(x);
    default:
        return index < ARRAY_SIZE(library) && library[index] ? library[index](x) : NAN;
    }
}

/* Either of two zeroes may be the lesser. */
static double extreme(double x, double y, bool greater)
{
    if (x == y && !signbit(x) != !signbit(y))
        return NAN;
    return (greater ? x < y : y < x) ? y : x;
}

/* As devices compute it, which for a large quotient is not the true remainder. */
static double remainder_of(struct arithmetic *a, double x, double y, double (*whole)(double))
{
    return x - float_round(a, y * whole(float_round(a, x / y)));
}

static double of_two(struct arithmetic *a, uint32_t code, double x, double y)
{
    switch (code) {
    case SpvOpFAdd:
        return x + y;
    case SpvOpFSub:
        return x - y;
    case SpvOpFMul:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar:
        return x * y;
    case SpvOpFDiv:
        return x / y;
    case SpvOpFRem:
        return remainder_of(a, x, y, trunc);
    case SpvOpFMod:
        return remainder_of(a, x, y, floor);
    case GLSL(Atan2):
        return x == 0 && y == 0 ? NAN : atan2(x, y);
    case GLSL(Pow):
        return x < 0 || (x == 0 && y <= 0) ? NAN : pow(x, y);
    case GLSL(FMin):
    case GLSL(NMin):
        return extreme(x, y, false);
    case GLSL(FMax):
    case GLSL(NMax):
        return extreme(x, y, true);
    case GLSL(Step):
        return y < x ? 0 : 1;
    default:
        return NAN;
    }
}

static double of_three(struct arithmetic *a, uint32_t code, double x, double y, double z)
{
    switch (code) {
    case GLSL(FClamp):
    case GLSL(NClamp):
        return y <= z ? extreme(extreme(x, y, true), z, false) : NAN;
    case GLSL(FMix):
        return float_round(a, x * float_round(a, 1 - z)) + float_round(a, y * z);
    case GLSL(SmoothStep): {
        const double t = fmin(fmax((z - x) / (y - x), 0), 1);
        return x < y ? t * t * (3 - 2 * t) : NAN;
    }
    case GLSL(Fma):
        return a->width == 32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
    default:
        return NAN;
    }
}

static double compute(struct arithmetic *a, const struct eval_operation *operation,
                      const uint64_t *in, uint64_t *second)
{
    const uint32_t code = eval_code(operation);
    if (code == SpvOpConvertSToF || code == SpvOpConvertUToF)
        return from_integer(in[0], a->width, operation->result_width, code == SpvOpConvertSToF);
    const double x = float_read(a, in[0]);
    switch (code) {
    case SpvOpQuantizeToF16: {
        struct arithmetic half = {.width = 16};
        const double rounded = float_round(&half, x);
        return half.failed ? NAN : rounded;
    }
    case GLSL(Modf):
    case GLSL(ModfStruct): {
        double whole;
        const double fraction = modf(x, &whole);
        *second = float_write(a, whole);
        return fraction;
    }
    case GLSL(Frexp):
    case GLSL(FrexpStruct): {
        int exponent;
        const double significand = frexp(x, &exponent);
        *second = (uint64_t)(int64_t)exponent;
        return significand;
    }
    case GLSL(Ldexp): {
        const int64_t exponent = eval_signed(in[1], operation->widths[1]);
        const int64_t limit = a->width == 64 ? 1024 : a->width == 32 ? 128 : 16;
        return exponent <= limit && exponent >= 2 - limit ? ldexp(x, (int)exponent) : NAN;
    }
    default:
        if (operation->operand_count == 1)
            return of_one(code, x);
        if (operation->operand_count == 2)
            return of_two(a, code, x, float_read(a, in[1]));
        return of_three(a, code, x, float_read(a, in[1]), float_read(a, in[2]));
    }
}

bool evaluate_float(const struct eval_operation *operation, const uint64_t *in, uint64_t *out)
{
    const uint32_t code = eval_code(operation), width = operation->widths[0];
    const uint64_t sign = UINT64_C(1) << (width - 1);
    if (code >= SpvOpFOrdEqual && code <= SpvOpFUnordGreaterThanEqual)
        return compare(code, in, width, out);
    switch (code) {
    case SpvOpFNegate:
        *out = in[0] ^ sign;
        return true;
    case GLSL(FAbs):
        *out = in[0] & ~sign;
        return true;
    case SpvOpIsNan:
        *out = isnan(float_decode(in[0], width)) ? 1U : 0U;
        return true;
    case SpvOpIsInf:
        *out = isinf(float_decode(in[0], width)) ? 1U : 0U;
        return true;
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        return to_integer(float_decode(in[0], width), operation->result_width,
                          code == SpvOpConvertFToS, out);
    default: {
        struct arithmetic arithmetic = {width, operation->keep_rounding};
        const double number = compute(&arithmetic, operation, in, &out[1]);
        arithmetic.width = operation->result_width;
        *out = float_write(&arithmetic, number);
        return !arithmetic.failed;
    }
    }
}
