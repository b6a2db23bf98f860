/* The evaluator's parts. Each takes constant operands, and returns false for an operation that is
 * not its own as for one that has no result. */
#ifndef CONVERTERS_SPIRV_EVALUATE_PARTS_H
#define CONVERTERS_SPIRV_EVALUATE_PARTS_H

#include "converters/spirv/evaluate.h"

/* One number space for core and GLSL.std.450 operations, so that one switch takes both. */
#define GLSL(name) (0x10000 + GLSLstd450##name)

static inline uint32_t eval_code(const struct eval_operation *operation)
{
    return operation->op == SpvOpExtInst ? GLSL(Bad) + operation->extended : operation->op;
}

/* Float arithmetic at one width. It remembers having met a number that it must not fold. */
struct arithmetic {
    uint32_t width;
    bool failed;
};

/* Exact, for any bit pattern. */
double float_decode(uint64_t word, uint32_t width);
/* These three fail on a NaN, an infinity or a denormal. */
double float_read(struct arithmetic *arithmetic, uint64_t word);
double float_round(struct arithmetic *arithmetic, double number);
uint64_t float_write(struct arithmetic *arithmetic, double number);

/* One component of a component-wise operation; `out` has room for both results. */
bool evaluate_integer(const struct eval_operation *operation, const uint64_t *in, uint64_t *out);
bool evaluate_float(const struct eval_operation *operation, const uint64_t *in, uint64_t *out);

/* Products, geometric functions and packing. */
bool evaluate_linear(const struct eval_operation *operation, const struct eval_operand *operands,
                     struct eval_operand *result);

#endif
