/* SPIRV-Tools' optimizer, which has no C interface. */
#ifndef CONVERTERS_PASSES_OPTIMIZER_H
#define CONVERTERS_PASSES_OPTIMIZER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct optimized {
    /* The caller frees them. NULL on failure, and then `problem` says why. */
    uint32_t *words;
    size_t count;
    char problem[512];
};

/* Runs the recipe of `spirv-opt -O` on a module that is known to be valid. */
struct optimized optimizer_run(const uint32_t *words, size_t count);

#ifdef __cplusplus
}
#endif

#endif
