/* A varying taken apart into leaves: the parts that hold no struct. */
#ifndef CONVERTERS_PASSES_INHERIT_QUALIFIERS_FLATTEN_H
#define CONVERTERS_PASSES_INHERIT_QUALIFIERS_FLATTEN_H

#include "converters/passes/inherit_qualifiers.h"

struct piece {
    uint32_t type;
    struct piece *parts; /* NULL in a leaf */
    uint32_t count;
    /* Where a leaf now is: a variable, and a member of it or SPIRV_WHOLE. */
    uint32_t variable, member;
};

struct flattened {
    struct spirv_module *module;
    const struct varying *varying;
    uint32_t depth; /* of its type */
    /* The outer array dimensions, such as the vertex, that every new variable has too. */
    uint32_t dimensions;
    struct piece root; /* what is inside them */
};

/* Makes an instruction that used the varying use the leaves. */
void redirect_access(const struct flattened *flattened, const struct access *access);

#endif
