/* Runs the drop-in and the real spirv-cross side by side, in a cache group's scratch folder. */
#ifndef TESTS_SPIRV_CROSS_COMPARE_H
#define TESTS_SPIRV_CROSS_COMPARE_H

#include "tests/support/cache.h"

#define DROP_IN "shadercache-spirv-cross"

/* Compiles one of shaders/ to NAME.spv, unless that exists. */
void compile_shader(const char *name);

/* A program's standard output, followed by its standard error and exit status. `command` is shell
 * text in which $X is the program. */
struct buffer transcript(const char *program, const char *command);

/* Asserts that both programs leave the same transcript, and says whether they succeeded. */
bool compare(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
