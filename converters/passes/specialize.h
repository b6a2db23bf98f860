/* The parts of the specialize pass. */
#ifndef CONVERTERS_PASSES_SPECIALIZE_H
#define CONVERTERS_PASSES_SPECIALIZE_H

#include "converters/passes/pass.h"

struct folder {
    struct spirv_module *module;
    bool for_text, rounds_to_zero;
    /* Without these a narrow type is for storage only, and may have no constants. */
    bool has_int8, has_int16, has_float16;
};

struct folder fold_start(struct spirv_module *module, shc_target target);
/* A constant or an earlier value that equals the result of `inst`, or 0. For modf and frexp with
 * an out-parameter, `stored` gets the constant that they write. */
uint32_t fold_instruction(const struct folder *folder, const struct spirv_inst *inst,
                          uint32_t *stored);

/* Folds the code of every function and cuts the branches that cannot be taken. The folded
 * instructions stay, without their uses. */
bool propagate_constants(const struct folder *folder);

/* Removes the functions, values, variables, types and capabilities that nothing needs. */
void remove_dead_code(struct spirv_module *module);

/* The value of a constant that must be positive, or 0 if it is not a constant. */
uint64_t read_size(struct spirv_module *module, uint32_t id, const char *what);

/* Notes the arrays that specialization constants size, before those are fixed; NULL if none. */
struct resized_type *find_resized_arrays(struct spirv_module *module);
/* Fails if one of them no longer fits its layout or its code. */
void settle_resized_arrays(struct spirv_module *module, struct resized_type *types,
                           shc_target target);

static inline bool is_spec_constant(const struct spirv_inst *inst)
{
    return inst->opcode >= SpvOpSpecConstantTrue && inst->opcode <= SpvOpSpecConstantOp;
}

static inline bool is_volatile_access(const struct spirv_inst *inst)
{
    return spirv_operand(inst, inst->opcode == SpvOpStore ? 2 : 1) & SpvMemoryAccessVolatileMask;
}

#endif
