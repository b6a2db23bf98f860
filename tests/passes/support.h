#ifndef TESTS_PASSES_SUPPORT_H
#define TESTS_PASSES_SUPPORT_H

#include "converters/passes/passes.h"
#include "tests/support/corpus.h"
#include "tests/support/suite.h"

/* Makes a module of a file in tests/cases. */
struct buffer load_case(const char *name);
struct buffer assemble(const char *text);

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
