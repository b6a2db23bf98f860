/* What the Vulkan harness must know of a module, read without the code under test. */
#ifndef TESTS_DRIVER_REFLECT_H
#define TESTS_DRIVER_REFLECT_H

#include "tests/driver/driver.h"

enum slot_kind {
    SLOT_UNUSED,
    SLOT_UNIFORM,
    SLOT_STORAGE,
};

struct slots {
    enum slot_kind kinds[DRIVER_SETS][DRIVER_BINDINGS];
};

/* Adds the module's buffers; false if it has a resource of another kind or out of range. */
bool reflect_slots(struct span module, struct slots *slots);
/* The size in bytes of a specialization constant. */
size_t reflect_constant_size(struct span module, uint32_t spec_id);

#endif
