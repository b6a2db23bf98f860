/* Where the ids stand in a SPIR-V instruction, as far as the transform cares. */
#ifndef DAEMON_CODEC_SHAPES_H
#define DAEMON_CODEC_SHAPES_H

#include <stdint.h>

/* One letter an operand, the last of which repeats: `i` an id, `r` the id that is defined, `n` a
 * small number, `w` a word of text or of a constant. */
const char *shape_of(uint32_t opcode);

#endif
