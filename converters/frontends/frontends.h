/* The front ends: each turns one language into a SPIR-V module. */
#ifndef CONVERTERS_FRONTENDS_FRONTENDS_H
#define CONVERTERS_FRONTENDS_FRONTENDS_H

#include "common/buffer.h"
#include "common/error.h"

/* Fills the empty `module`. The request is normalized, and its values are in range. */
bool frontend_compile(const shc_request *request, struct span input, struct buffer *module,
                      struct error *error);

/* GLSL and HLSL. */
bool source_compile(const shc_request *request, struct span input, struct buffer *module,
                    struct error *error);
bool dxbc_compile(const shc_request *request, struct span input, struct buffer *module,
                  struct error *error);

/* Mends a module that glslang has just made by OpenGL's rules. */
bool unbind_loose_uniforms(struct buffer *module, struct error *error);

/* Drops a byte order mark, and refuses what is not 8-bit text. */
bool source_text(struct span *text, struct error *error);

#endif
