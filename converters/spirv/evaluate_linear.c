/* Operations that mix the components of float vectors and matrices. */
#include "converters/spirv/evaluate_parts.h"

#include "common/util.h"

#include <math.h>

struct numbers {
    uint32_t count;
    double at[EVAL_MAX_COMPONENTS];
};

static double product(struct arithmetic *a, double x, double y)
{
    return float_round(a, x * y);
}

/* `left` has `rows` rows; the other sizes follow. A dot product has one row, and an outer product
 * as many as `left` has components. */
static bool multiply(struct arithmetic *a, const struct numbers *left, uint32_t rows,
                     const struct numbers *right, struct numbers *out)
{
    const uint32_t inner = left->count / rows;
    if (out->count * inner != right->count * rows || out->count % rows)
        return false;
    for (uint32_t i = 0; i < out->count; i++) {
        const double *row = &left->at[i % rows], *column = &right->at[i / rows * inner];
        out->at[i] = product(a, row[0], column[0]);
        for (uint32_t k = 1; k < inner; k++)
            out->at[i] = float_round(a, out->at[i] + product(a, row[k * rows], column[k]));
    }
    return true;
}

static double dot(struct arithmetic *a, const struct numbers *x, const struct numbers *y)
{
    struct numbers sum = {.count = 1};
    a->failed |= !multiply(a, x, 1, y, &sum);
    return sum.at[0];
}

static double length(struct arithmetic *a, const struct numbers *x)
{
    return float_round(a, sqrt(dot(a, x, x)));
}

/* p * x - q * y */
static struct numbers difference(struct arithmetic *a, double p, const struct numbers *x, double q,
                                 const struct numbers *y)
{
    struct numbers out = {.count = x->count};
    for (uint32_t i = 0; i < x->count; i++)
        out.at[i] = float_round(a, product(a, p, x->at[i]) - product(a, q, y->at[i]));
    return out;
}

static double determinant(struct arithmetic *a, const struct numbers *matrix, uint32_t size);

static double cofactor(struct arithmetic *a, const struct numbers *matrix, uint32_t size,
                       uint32_t column, uint32_t row)
{
    struct numbers minor = {};
    for (uint32_t i = 0; i < size * size; i++) {
        if (i / size != column && i % size != row)
            minor.at[minor.count++] = matrix->at[i];
    }
    return ((column + row) % 2 ? -1 : 1) * determinant(a, &minor, size - 1);
}

static double determinant(struct arithmetic *a, const struct numbers *matrix, uint32_t size)
{
    if (size == 1)
        return matrix->at[0];
    double sum = 0;
    for (uint32_t row = 0; row < size; row++)
        sum = float_round(a, sum + product(a, matrix->at[row], cofactor(a, matrix, size, 0, row)));
    return sum;
}

static void invert(struct arithmetic *a, const struct numbers *matrix, uint32_t size,
                   struct numbers *out)
{
    const double divisor = determinant(a, matrix, size);
    for (uint32_t i = 0; i < out->count; i++)
        out->at[i] = cofactor(a, matrix, size, i % size, i / size) / divisor;
}

static void refract(struct arithmetic *a, const struct numbers *in, struct numbers *out)
{
    const double eta = in[2].at[0], cosine = dot(a, &in[1], &in[0]);
    const double k = 1 - product(a, product(a, eta, eta), 1 - product(a, cosine, cosine));
    if (k >= 0)
        *out = difference(a, eta, &in[0], float_round(a, eta * cosine + sqrt(k)), &in[1]);
}

static void scale(const struct numbers *x, double divisor, struct numbers *out)
{
    for (uint32_t i = 0; i < out->count; i++)
        out->at[i] = x->at[i] / divisor;
}

/* `out` starts as zeroes. */
static bool compute(struct arithmetic *a, const struct eval_operation *operation,
                    const struct numbers *in, struct numbers *out)
{
    const uint32_t code = eval_code(operation);
    if ((code == GLSL(Determinant) || code == GLSL(MatrixInverse)) &&
        (operation->rows < 2 || operation->rows * operation->rows != in->count))
        return false;
    switch (code) {
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
        return multiply(a, &in[0], 1, &in[1], out);
    case SpvOpOuterProduct:
        return multiply(a, &in[0], in[0].count, &in[1], out);
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
        return multiply(a, &in[0], operation->rows, &in[1], out);
    case GLSL(Determinant):
        out->at[0] = determinant(a, in, operation->rows);
        return true;
    case GLSL(MatrixInverse):
        invert(a, in, operation->rows, out);
        return true;
    case GLSL(Length):
        out->at[0] = length(a, in);
        return true;
    case GLSL(Distance): {
        const struct numbers between = difference(a, 1, &in[0], 1, &in[1]);
        out->at[0] = length(a, &between);
        return true;
    }
    case GLSL(Cross):
        for (uint32_t i = 0; i < 3; i++) {
            const uint32_t j = (i + 1) % 3, k = (i + 2) % 3;
            out->at[i] =
                product(a, in[0].at[j], in[1].at[k]) - product(a, in[1].at[j], in[0].at[k]);
        }
        return true;
    case GLSL(Normalize):
        scale(in, length(a, in), out);
        return true;
    case GLSL(FaceForward):
        scale(in, dot(a, &in[2], &in[1]) < 0 ? 1 : -1, out);
        return true;
    case GLSL(Reflect):
        *out = difference(a, 1, &in[0], 2 * dot(a, &in[1], &in[0]), &in[1]);
        return true;
    case GLSL(Refract):
        refract(a, in, out);
        return true;
    default:
        return false;
    }
}

/* The bits of a packed field, and the integer that stands for 1.0 in it (0 for a half). */
struct packing {
    uint32_t pack, unpack, width;
    bool is_signed;
    double one;
};

static const struct packing packings[] = {
    {GLSL(PackSnorm4x8), GLSL(UnpackSnorm4x8), 8, true, 127},
    {GLSL(PackUnorm4x8), GLSL(UnpackUnorm4x8), 8, false, 255},
    {GLSL(PackSnorm2x16), GLSL(UnpackSnorm2x16), 16, true, 32767},
    {GLSL(PackUnorm2x16), GLSL(UnpackUnorm2x16), 16, false, 65535},
    {GLSL(PackHalf2x16), GLSL(UnpackHalf2x16), 16, true, 0},
};

static uint64_t pack_field(struct arithmetic *a, const struct packing *packing, double number)
{
    if (packing->one == 0) {
        struct arithmetic half = {.width = 16};
        const uint64_t field = float_write(&half, number);
        /* Devices differ in how they round here. */
        a->failed |= half.failed || float_decode(field, 16) != number;
        return field;
    }
    const double clamped = fmin(fmax(number, packing->is_signed ? -1 : 0), 1);
    const double scaled = product(a, clamped, packing->one);
    a->failed |= scaled - floor(scaled) == 0.5;
    return (uint64_t)lrint(scaled) & eval_mask(packing->width);
}

static double unpack_field(const struct packing *packing, uint64_t field)
{
    if (packing->one == 0) {
        struct arithmetic half = {.width = 16};
        const double number = float_read(&half, field);
        return half.failed ? NAN : number;
    }
    const int64_t integer =
        packing->is_signed ? eval_signed(field, packing->width) : (int64_t)field;
    return fmax((double)integer / packing->one, -1);
}

static bool repack(const struct packing *packing, bool pack, const struct eval_operand *in,
                   struct eval_operand *result)
{
    struct arithmetic a = {.width = 32};
    result->words[0] = 0;
    for (uint32_t i = 0, shift = 0; shift < 32; i++, shift += packing->width) {
        const uint64_t field = in->words[0] >> shift & eval_mask(packing->width);
        if (pack)
            result->words[0] |= pack_field(&a, packing, float_read(&a, in->words[i])) << shift;
        else
            result->words[i] = float_write(&a, unpack_field(packing, field));
    }
    return !a.failed;
}

bool evaluate_linear(const struct eval_operation *operation, const struct eval_operand *operands,
                     struct eval_operand *result)
{
    if (operation->keep_rounding)
        return false;
    const uint32_t code = eval_code(operation);
    for (const struct packing *p = packings; p < packings + ARRAY_SIZE(packings); p++) {
        if (code == p->pack || code == p->unpack)
            return repack(p, code == p->pack, operands, result);
    }
    struct arithmetic a = {};
    struct numbers in[EVAL_MAX_OPERANDS] = {}, out = {.count = result->count};
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        a.width = operation->widths[i];
        for (; in[i].count < operands[i].count; in[i].count++)
            in[i].at[in[i].count] = float_read(&a, operands[i].words[in[i].count]);
    }
    a.width = operation->result_width;
    if (!compute(&a, operation, in, &out))
        return false;
    for (uint32_t i = 0; i < out.count; i++)
        result->words[i] = float_write(&a, out.at[i]);
    return !a.failed;
}
