/* What the Vulkan harness must know of a module, read without the code under test. */
#ifndef TESTS_DRIVER_REFLECT_H
#define TESTS_DRIVER_REFLECT_H

#include "tests/driver/driver.h"

#include <vulkan/vulkan.h>

enum {
    SLOT_MAX_DESCRIPTORS = 16
};

struct slot {
    uint32_t count; /* of descriptors, which all show the same memory; 0 if it is unused */
    VkDescriptorType type;
    VkFormat format; /* of an image */
};

struct slots {
    struct slot at[DRIVER_SETS][DRIVER_BINDINGS];
};

/* Adds the module's resources; false if one is of an unsupported kind or out of range. */
bool reflect_slots(struct span module, struct slots *slots);
/* The size in bytes of a specialization constant. */
size_t reflect_constant_size(struct span module, uint32_t spec_id);

#endif
