/* Runs shaders on Mesa's software drivers: SPIR-V on lavapipe, GLSL and ESSL on llvmpipe.
 * Whatever the driver refuses fails the test. */
#ifndef TESTS_DRIVER_DRIVER_H
#define TESTS_DRIVER_DRIVER_H

#include "common/buffer.h"
#include "common/shadercache-types.h"

constexpr int DRIVER_SETS = 2;
constexpr int DRIVER_BINDINGS = 16;
constexpr int DRIVER_WORDS = 1024;
constexpr int DRIVER_SIDE = 8;

/* What each buffer holds, or under Vulkan each 2D image of 32 by 32 four-byte texels. Push
 * constants are the start of words[0][0]. */
struct driver_memory {
    uint32_t words[DRIVER_SETS][DRIVER_BINDINGS][DRIVER_WORDS];
};

/* Colour output 0, cleared to -1. Both APIs put clip-space y = -1 in row 0. */
struct driver_image {
    float pixels[DRIVER_SIDE][DRIVER_SIDE][4];
};

/* One workgroup of `compute`, or else one triangle with no vertex attributes. The stages are
 * modules whose entry point is "main" for Vulkan, and text for OpenGL. */
struct driver_job {
    struct span compute;
    struct span vertex, control, evaluation, geometry, fragment;
    bool points;                  /* draw one point instead */
    const shc_spec_value *values; /* Vulkan only; of kind SHC_SPEC_BITS */
    size_t value_count;
    struct driver_memory *memory; /* read, and under Vulkan written back; NULL means zeroes */
};

/* Whether struct driver_memory has room for the module's resources, and it neither reads a clock
 * nor needs one of AMD's extensions, which lavapipe lacks. */
bool vulkan_can_compare(struct span module);
void vulkan_dispatch(const struct driver_job *job);
struct driver_image vulkan_draw(const struct driver_job *job);

/* Picks OpenGL or OpenGL ES by the vertex shader's #version, and binds set 0 as uniform buffers.
 * Flat values come from vertex 0, as under Vulkan; but after a geometry or tessellation stage they
 * come from each triangle's last vertex, where Vulkan takes the first. */
struct driver_image opengl_draw(const struct driver_job *job);

/* Fails the test if a channel differs by more than `tolerance`, or if nothing was drawn. */
void assert_same_image(const struct driver_image *actual, const struct driver_image *expected,
                       float tolerance);

#endif
