/* The converters as a program would call them without a cache: the peer, and the oracle. */
#ifndef BENCH_DIRECT_H
#define BENCH_DIRECT_H

#include "common/shadercache-types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Converts to MSL 2.3 with the request's bindings. Returns text from malloc, or NULL. */
char *direct_msl(const shc_request *request);
/* The same for Vulkan's GLSL 4.50, or ESSL 3.20 if that is the target, and for shader model 5.1. */
char *direct_glsl(const shc_request *request);
char *direct_hlsl(const shc_request *request);

/* The front ends return a module from malloc, or NULL. glslang takes a fragment shader in GLSL or
 * HLSL, followed by a NUL. */
void *direct_glslang(const shc_request *request, size_t *size);
void *direct_assembler(const shc_request *request, size_t *size);
void *direct_vkd3d(const shc_request *request, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
