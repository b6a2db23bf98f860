/* The functions that an entry point runs. */
#ifndef CONVERTERS_SPIRV_CALLS_H
#define CONVERTERS_SPIRV_CALLS_H

#include "converters/spirv/flow.h"

struct spirv_call_tree {
    /* Each after those that it calls, so the root is last. */
    struct spirv_flow *functions;
    uint32_t count;
    /* By function id: its index plus one, or 0 if it is not in the tree. */
    uint32_t *ranks;
};

struct spirv_call_tree spirv_find_call_tree(struct spirv_module *module, uint32_t root);

/* Gives the tree its own copy of each function that another entry point runs too, so that it can
 * be edited freely. Says whether there was any; the tree must then be found again. */
bool spirv_unshare_call_tree(struct spirv_module *module, const struct spirv_call_tree *tree);

#endif
