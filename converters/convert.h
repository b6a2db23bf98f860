/* What a worker does for one job. */
#ifndef CONVERTERS_CONVERT_H
#define CONVERTERS_CONVERT_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/request/summary.h"

/* Runs the full validator on a SPIR-V module of either byte order. */
bool convert_validate(struct span module, enum verdict *verdict, struct error *error);

/* Writes a SPIR-V module of either byte order as assembly text. */
bool convert_disassemble(struct span module, struct buffer *text, struct error *error);

/* Converts a word-aligned input by an encoded, normalized request. `verdict` is what is known of
 * the module. `out` gets the result record or, on failure, any text written so far. */
bool convert_run(struct span input, struct span request, enum verdict verdict, struct buffer *out,
                 struct error *error);

#endif
