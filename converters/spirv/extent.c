#include "converters/spirv/extent.h"

#include "common/bounds.h"
#include "converters/spirv/grammar.h"

#include <stdlib.h>

/* By id: a constant's value, or the scalars, vectors and matrices in an aggregate or behind a
 * pointer. It is 0 for any other type, which counts as one. */
struct extents {
    uint32_t *values;
    uint32_t bound;
};

static uint64_t extent_of(struct extents extents, uint32_t id)
{
    return id < extents.bound && extents.values[id] ? extents.values[id] : 1;
}

static void note(struct extents extents, uint32_t id, uint64_t value)
{
    if (id < extents.bound)
        extents.values[id] = (uint32_t)MIN(value, UINT32_MAX);
}

static bool is_within(uint64_t extent, uint32_t limit, const char *what, uint32_t id,
                      struct error *error)
{
    return extent <= limit ||
           error_set(error, SHC_ERROR_LIMIT, "the %s %%%u has more than the limit of %u elements",
                     what, id, limit);
}

static bool visit(struct extents extents, const uint32_t *at, bool flattens_interface,
                  struct error *error)
{
    uint64_t sum = 0;
    switch (spirv_raw_opcode(at)) {
    case SpvOpConstant:
    case SpvOpSpecConstant:
        note(extents, at[2], at[3]);
        return true;
    case SpvOpTypeArray:
        note(extents, at[1], extent_of(extents, at[2]) * extent_of(extents, at[3]));
        return true;
    case SpvOpTypeStruct:
        for (size_t i = 2; i < spirv_raw_length(at); i++)
            sum += extent_of(extents, at[i]);
        note(extents, at[1], sum);
        return true;
    case SpvOpTypePointer:
        if (at[2] == SpvStorageClassInput || at[2] == SpvStorageClassOutput)
            note(extents, at[1], extent_of(extents, at[3]));
        return true;
    case SpvOpConstantNull:
        return is_within(extent_of(extents, at[1]), LIMIT_NULL_ELEMENTS, "null constant", at[2],
                         error);
    case SpvOpVariable:
        return !flattens_interface || is_within(extent_of(extents, at[1]), LIMIT_INTERFACE_ELEMENTS,
                                                "input or output", at[2], error);
    default:
        return true;
    }
}

bool spirv_check_extents(const uint32_t *words, size_t count, bool flattens_interface,
                         struct error *error)
{
    const uint32_t bound = words[SPIRV_BOUND_WORD];
    const struct extents extents = {calloc(bound + 1, sizeof(uint32_t)), bound};
    if (!extents.values)
        return error_out_of_memory(error);
    bool fits = true;
    for (const uint32_t *at = words + SPIRV_HEADER_WORDS;
         fits && spirv_raw_fits(at, words + count) && spirv_raw_opcode(at) != SpvOpFunction;
         at += spirv_raw_length(at))
        fits = visit(extents, at, flattens_interface, error);
    free(extents.values);
    return fits;
}
