/* Recognizes, in one scan of the raw declarations, a module with no struct between stages that the
 * pass could change. */
#include "converters/passes/inherit_qualifiers.h"

#include <stdlib.h>

enum trait {
    TRAIT_STRUCT = 1 << 0,
    TRAIT_NESTS = 1 << 1,
    TRAIT_BLOCK = 1 << 2,
    TRAIT_BUILTIN = 1 << 3,
    TRAIT_QUALIFIED = 1 << 4
};

/* Notes the traits of an id, which arrays and pointers take from what they hold, and says whether
 * the instruction gives the pass cause to look closer. */
static bool scan_instruction(const struct pass_plan *plan, const uint32_t *at, uint8_t *traits,
                             uint32_t bound)
{
    const uint32_t length = spirv_raw_length(at);
    if (length < 3 || at[1] >= bound)
        return false;
    const uint32_t third = length > 3 ? at[3] : 0;
    uint8_t *own = &traits[at[1]];
    switch (spirv_raw_opcode(at)) {
    case SpvOpGroupDecorate:
        return true;
    case SpvOpDecorate:
        *own |= at[2] == SpvDecorationBlock ? TRAIT_BLOCK
                : qualifier_of(at[2])       ? TRAIT_QUALIFIED
                                            : 0;
        return false;
    case SpvOpMemberDecorate:
        *own |= third == SpvDecorationBuiltIn ? TRAIT_BUILTIN : 0;
        return false;
    case SpvOpTypeStruct:
        *own |= TRAIT_STRUCT;
        for (uint32_t i = 2; i < length; i++)
            *own |= at[i] < bound && traits[at[i]] & TRAIT_STRUCT ? TRAIT_NESTS : 0;
        return false;
    case SpvOpTypeArray:
        *own = at[2] < bound ? traits[at[2]] : 0;
        return false;
    case SpvOpTypePointer:
        *own = third < bound && is_varying_storage(at[2]) ? traits[third] : 0;
        return false;
    case SpvOpVariable:
        return (*own & (TRAIT_STRUCT | TRAIT_BUILTIN)) == TRAIT_STRUCT && at[2] < bound &&
               (*own & TRAIT_NESTS || traits[at[2]] & TRAIT_QUALIFIED ||
                wants_flattening(plan, *own & TRAIT_BLOCK, false));
    default:
        return false;
    }
}

bool inherit_qualifiers_may_apply(const struct pass_plan *plan, const uint32_t *words, size_t count)
{
    const uint32_t bound = count > SPIRV_BOUND_WORD ? words[SPIRV_BOUND_WORD] : 0;
    uint8_t *traits = bound && bound <= SPIRV_MAX_BOUND ? calloc(bound, 1) : NULL;
    bool applies = !traits;
    SPIRV_FOR_RAW (at, words, count) {
        if (applies || spirv_raw_opcode(at) == SpvOpFunction)
            break;
        applies = scan_instruction(plan, at, traits, bound);
    }
    free(traits);
    return applies;
}
