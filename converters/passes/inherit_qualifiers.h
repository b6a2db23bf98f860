/* The parts of the inherit-qualifiers pass. */
#ifndef CONVERTERS_PASSES_INHERIT_QUALIFIERS_H
#define CONVERTERS_PASSES_INHERIT_QUALIFIERS_H

#include "converters/passes/pass.h"
#include "converters/spirv/uses.h"

/* A set of qualifiers has a bit for each. */
enum qualifier {
    QUALIFIER_FLAT = 1 << 0,
    QUALIFIER_NO_PERSPECTIVE = 1 << 1,
    QUALIFIER_CENTROID = 1 << 2,
    QUALIFIER_SAMPLE = 1 << 3,
    QUALIFIER_PATCH = 1 << 4,
    QUALIFIER_INVARIANT = 1 << 5
};

/* Far beyond what fits between two stages on any device. */
enum {
    MAX_VARYING_DEPTH = 256,
    MAX_VARYING_PARTS = 4096
};

struct type_facts {
    uint32_t base; /* the struct that this is or is an array of, or 0 */
    uint32_t depth;
    /* The members of its structs and the elements of its arrays of structs, through every level,
     * up to MAX_VARYING_PARTS + 1, which also stands for unknown. */
    uint32_t parts;
    /* It holds an empty struct or an array of unknown length, so its leaves have no locations. */
    bool unplaced;

    /* The rest is for structs. */
    uint8_t *declared; /* each member's qualifiers */
    /* Its members are Invariant only because one of its users is. */
    bool echoes_invariant;
    bool under_invariant, is_block, is_builtin, nests;
    struct type_instance *instances;
};

/* An instruction that takes a pointer into a varying, and where in the varying that points. */
struct access {
    struct spirv_inst *inst;
    uint32_t operand;
    uint32_t pointee; /* its type before the pass */
    struct spirv_words path;
};

/* An Input or Output variable that holds a struct. */
struct varying {
    struct spirv_inst *variable;
    uint32_t type;
    SpvStorageClass storage;
    uint32_t qualifiers;
    bool per_vertex;
    /* The instructions that derive a pointer, each after its source, and those that use one. */
    struct access *pointers, *accesses;
    size_t pointer_count, access_count;
    /* The variables that take its place in entry points, if any. */
    uint32_t *successors;
    size_t successor_count;
};

struct inheritance {
    struct pass_job *job;
    struct spirv_module *module;
    struct type_facts *types; /* by id, for the original types */
    uint32_t bound;
};

static inline bool is_varying_storage(uint32_t storage)
{
    return (storage == SpvStorageClassInput) | (storage == SpvStorageClassOutput);
}

/* SPIRV-Cross prints no qualifiers inside a GLSL or HLSL struct. Two stages link only if both
 * flatten or neither does, and their qualifiers may differ, so the type alone must decide. */
static inline bool wants_flattening(const struct pass_plan *plan, bool is_block, bool nests)
{
    const shc_target target = plan->target;
    return (target == SHC_TARGET_GLSL || target == SHC_TARGET_ESSL || target == SHC_TARGET_HLSL) &&
           (nests || !is_block);
}

uint32_t qualifier_of(SpvDecoration decoration);
void add_qualifiers(struct spirv_module *module, uint32_t id, uint32_t member, uint32_t qualifiers);
uint32_t member_qualifiers(const struct type_facts *structure, uint32_t member, uint32_t inherited);

/* With `before` NULL this works on constants, and adds no code. */
uint32_t join_parts(struct spirv_module *module, struct spirv_inst *before, uint32_t type,
                    struct spirv_words parts);
/* Makes `inst` compute what the new, still unused instruction `made` does, in its place. */
void take_over(struct spirv_module *module, struct spirv_inst *inst, uint32_t made);

/* The type that is like `type` but has these qualifiers on every member, at every depth. */
uint32_t qualified_type(struct inheritance *pass, uint32_t type, uint32_t qualifiers);
void push_down(struct inheritance *pass, const struct varying *varying);

/* Returns false, having changed nothing, for a varying that it cannot take apart. */
bool flatten(struct inheritance *pass, struct varying *varying);

#endif
