/* Computes what an instruction gives for operands that are known, or partly known.
 *
 * Moves keep every bit. Arithmetic rounds to nearest at each step. Whatever SPIR-V leaves undefined
 * or to the device (division by zero, a shift past the width, arithmetic on or to a NaN, an
 * infinity or a denormal) has no result here, so that the instruction stays as it is. */
#ifndef CONVERTERS_SPIRV_EVALUATE_H
#define CONVERTERS_SPIRV_EVALUATE_H

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdint.h>

enum {
    EVAL_MAX_COMPONENTS = 16,
    EVAL_MAX_OPERANDS = 4,
};

/* A scalar, a vector, or a matrix by columns. It has no type: the operation says how to read it. */
struct eval_operand {
    uint32_t count;
    uint32_t value; /* the id of a run-time value, or 0 if `words` hold a constant */
    uint64_t words[EVAL_MAX_COMPONENTS]; /* a component each, zero-extended; true is 1 */
};

struct eval_operation {
    SpvOp op;
    enum GLSLstd450 extended; /* if `op` is OpExtInst */
    uint32_t operand_count;
    uint32_t widths[EVAL_MAX_OPERANDS]; /* bits in a component of each operand; 1 for Booleans */
    uint32_t result_width, result_count;
    uint32_t rows;           /* of the first operand if that is a matrix, or else 1 */
    const uint32_t *indices; /* of OpVectorShuffle */
    bool keep_rounding;      /* the module asks for another rounding: do no float arithmetic */
};

/* Counts and widths are at least 1. results[1] is the second
 * member or the out-parameter of modf, frexp and the extended integer operations; for the others
 * its count is 0. A result may be one of the run-time operands. */
bool evaluate(const struct eval_operation *operation, const struct eval_operand *operands,
              struct eval_operand results[2]);

/* Converts a number to a float of `width` bits, unless it is too large for that. */
bool eval_encode_float(double number, uint32_t width, uint64_t *word);

/* False for a NaN, an infinity or a denormal. */
bool eval_is_ordinary_float(uint64_t word, uint32_t width);

static inline uint64_t eval_mask(uint32_t width)
{
    return width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
}

static inline int64_t eval_signed(uint64_t word, uint32_t width)
{
    return (int64_t)(word >> (width - 1) ? word | ~eval_mask(width) : word);
}

#endif
