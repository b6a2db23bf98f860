#ifndef CONVERTERS_SPIRV_STRUCTURE_H
#define CONVERTERS_SPIRV_STRUCTURE_H

#include "common/error.h"

/* Checks, in one scan of words in native byte order, that every instruction parses and every id
 * is defined once. What the grammar lacks (version, opcode, enumerant, capability, extension or
 * instruction set) is accepted and sets `has_unknown`: the validator cannot judge such a module. */
bool spirv_check_structure(const uint32_t *words, size_t count, bool *has_unknown,
                           struct error *error);

/* The same check, which also leaves the spirv_role of each operand at its word's index in `roles`.
 */
bool spirv_scan(const uint32_t *words, size_t count, uint8_t *roles, bool *has_unknown,
                struct error *error);

#endif
