/* Types and constants. A question that makes no sense for an id is answered with 0. */
#ifndef CONVERTERS_SPIRV_TYPES_H
#define CONVERTERS_SPIRV_TYPES_H

#include "converters/spirv/module.h"

/* What a pointer type points to. */
uint32_t spirv_pointee(const struct spirv_module *module, uint32_t pointer_type);
/* The members, components, columns or elements of a composite type; 0 too for an array whose
 * length is not a plain constant. */
uint32_t spirv_part_count(const struct spirv_module *module, uint32_t type);
/* The index matters only for a struct. */
uint32_t spirv_part_type(const struct spirv_module *module, uint32_t type, uint32_t index);
/* Whether `id` is an integer OpConstant or OpConstantNull whose bits fit in 32. */
bool spirv_constant_index(const struct spirv_module *module, uint32_t id, uint32_t *value);

/* The id of an undecorated type (not a struct), constant (not a specialization constant) or
 * OpUndef with this content, declared now if the module has none. */
uint32_t spirv_intern(struct spirv_module *module, SpvOp opcode, uint32_t type,
                      struct spirv_words operands);
uint32_t spirv_pointer_type(struct spirv_module *module, SpvStorageClass storage, uint32_t pointee);
uint32_t spirv_uint_constant(struct spirv_module *module, uint32_t value);
/* Lets spirv_intern find a global; spirv_insert and spirv_rewrite call it. */
void spirv_offer_for_interning(struct spirv_module *module, struct spirv_inst *inst);

/* For messages: "array of 3 vectors of 4 32-bit floats". The text belongs to the module. */
const char *spirv_describe_type(struct spirv_module *module, uint32_t type);

#endif
