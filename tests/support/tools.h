/* The Khronos command-line tools, as oracles that share no code with the passes. The caller frees
 * every returned buffer; text ends in a NUL. */
#ifndef TESTS_SUPPORT_TOOLS_H
#define TESTS_SUPPORT_TOOLS_H

#include "common/buffer.h"

/* Runs a shell command on `input` and says whether it exits with 0. `output` may be NULL. */
bool tool_run(const char *command, struct span input, struct buffer *output);

/* `kind` is "spvasm" or a GLSL stage ("vert", "comp", ...). Both fail the test on an error. */
struct buffer tool_compile(const char *kind, const char *source);
/* Takes the kind from the file's extension. */
struct buffer tool_compile_file(const char *path);

struct buffer tool_disassemble(struct span module);
/* Runs spirv-cross with `options`, or fails the test. */
struct buffer tool_convert(struct span module, const char *options);
/* Fails the test unless glslangValidator takes `source` as an OpenGL or OpenGL ES shader. */
void tool_assert_compiles(const char *stage, const char *source);

#endif
