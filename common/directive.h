/* Finds the preprocessor lines of GLSL and HLSL, without evaluating any of them. */
#ifndef COMMON_DIRECTIVE_H
#define COMMON_DIRECTIVE_H

#include "common/buffer.h"

struct span text_without_bom(struct span text);

/* Moves `text`, which starts at a line, past the next `#name` outside comments. `operands` gets the
 * rest of that line. */
bool directive_find(struct span *text, const char *name, struct span *operands);

/* Takes a word, a number or a sign from the operands if it is the next. */
bool directive_take(struct span *operands, const char *token);
/* Takes "name" or <name>. */
bool directive_take_file_name(struct span *operands, struct span *name);

#endif
