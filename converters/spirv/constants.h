/* Reading and declaring constants. Specialization constants do not count as constants here. */
#ifndef CONVERTERS_SPIRV_CONSTANTS_H
#define CONVERTERS_SPIRV_CONSTANTS_H

#include "converters/spirv/evaluate.h"
#include "converters/spirv/module.h"

static inline bool spirv_is_constant(const struct spirv_inst *inst)
{
    return (inst->opcode >= SpvOpConstantTrue && inst->opcode <= SpvOpConstantComposite) ||
           inst->opcode == SpvOpConstantNull;
}

/* A scalar, vector or matrix type. For any other type `scalar` is NULL and the numbers are 1. */
struct spirv_numeric {
    const struct spirv_inst *scalar;
    uint32_t width, count, rows;
};

struct spirv_numeric spirv_numeric_of(const struct spirv_module *module, uint32_t type);

/* Gives the words of a numeric constant, and for anything else `id` as a run-time value. */
void spirv_read_operand(const struct spirv_module *module, uint32_t id,
                        struct eval_operand *operand);
/* The constant of a numeric type that has these components. */
uint32_t spirv_numeric_constant(struct spirv_module *module, uint32_t type, const uint64_t *words);

/* A part of a composite or null constant, or 0. */
uint32_t spirv_constant_part(struct spirv_module *module, uint32_t id, uint32_t index);
/* A part of any composite, extracted by a new instruction if need be. With `before` NULL that is an
 * error. */
uint32_t spirv_take_part(struct spirv_module *module, struct spirv_inst *before, uint32_t whole,
                         uint32_t index);

#endif
