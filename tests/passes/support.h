#ifndef TESTS_PASSES_SUPPORT_H
#define TESTS_PASSES_SUPPORT_H

#include "converters/passes/passes.h"
#include "tests/support/corpus.h"
#include "tests/support/suite.h"

static inline uint32_t *words_of(const struct buffer *module)
{
    return (uint32_t *)module->data;
}

/* The first instruction with this opcode, or fails the test. */
uint32_t *find_opcode(const struct buffer *module, uint32_t opcode);

/* Makes a module of a file in tests/cases. */
struct buffer load_case(const char *name);
struct buffer assemble(const char *text);

/* Wraps assembly in a compute shader that declares %void, %fn, %bool, %uint, %float, %vec2, the
 * constants %one and %half, and the Function pointer types %uint_p, %float_p and %vec2_p. `code`
 * follows the first label of %main. */
struct buffer assemble_compute(const char *annotations, const char *globals, const char *code);

/* Gives the resulting module, which is a copy if nothing changed. Fails the test on an error or an
 * invalid result. `changed` may be NULL. */
struct buffer run_plan(const struct pass_plan *plan, struct span module, uint32_t *changed);
/* The same for GLSL, and fails the test unless exactly those passes change the module. */
struct buffer run_changing(uint32_t passes, struct span module);
void assert_left_alone(uint32_t passes, struct span module);

size_t count_opcode(struct span module, uint32_t opcode);
size_t count_variables(struct span module, uint32_t storage_class);
/* How often `text` occurs in the disassembly. */
size_t count_text(struct span module, const char *text);

#endif
