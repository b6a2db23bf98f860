/* DXBC written word by word, as no free compiler here produces it. */
#ifndef TESTS_SOURCES_DXBC_SAMPLE_H
#define TESTS_SOURCES_DXBC_SAMPLE_H

#include "common/buffer.h"

#define SHIM_PATH BUILD_DIR "/.libs/libshadercache-vkd3d.so"

/* A pixel shader of at least `size` bytes, different for each `number`, that reads b0, b2, t1 and
 * s3. */
struct buffer dxbc_sample(uint32_t number, size_t size);
/* Gives changed DXBC its right checksum. */
void dxbc_seal(struct buffer *dxbc);

#endif
