/* SPIRV-Tools, with our settings and our errors. */
#ifndef CONVERTERS_SPIRV_TOOLS_H
#define CONVERTERS_SPIRV_TOOLS_H

#include "common/buffer.h"
#include "common/error.h"

/* Judges by SPIR-V's own rules with scalar block layout, not by those of one graphics API, and
 * accepts any source language. The message is the validator's alone. */
bool spirv_validate(const uint32_t *words, size_t count, struct error *error);

/* SPIRV-Tools refuses to parse an OpSource whose language is newer than itself. */
void spirv_hide_source_languages(uint32_t *words, size_t count);

/* Appends the module's words. It is SPIR-V 1.0 unless the text has a comment such as
 * "; Version: 1.4", which spirv_disassemble writes. */
bool spirv_assemble(struct span text, struct buffer *module, struct error *error);

/* Appends the text and keeps a NUL after it, which `size` does not count. */
bool spirv_disassemble(const uint32_t *words, size_t count, struct buffer *text,
                       struct error *error);

#endif
