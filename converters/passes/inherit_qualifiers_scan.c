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

/* Takes the traits of an id, which arrays and pointers get from what they hold, from the first four
 * words at an instruction. Opcodes follow one another unpredictably, so it branches on none. */
static uint8_t traits_given(const uint32_t *at, const uint8_t *traits, uint32_t bound)
{
    const uint32_t opcode = spirv_raw_opcode(at);
    const bool decorates = opcode == SpvOpDecorate;
    const bool qualifies =
        at[2] - SpvDecorationNoPerspective <= SpvDecorationInvariant - SpvDecorationNoPerspective;
    const bool points = (opcode == SpvOpTypePointer) & is_varying_storage(at[2]);
    return (uint8_t)((decorates & (at[2] == SpvDecorationBlock)) * TRAIT_BLOCK |
                     (decorates & qualifies) * TRAIT_QUALIFIED |
                     ((opcode == SpvOpMemberDecorate) & (at[3] == SpvDecorationBuiltIn)) *
                         TRAIT_BUILTIN |
                     (opcode == SpvOpTypeArray) * traits[MIN(at[2], bound)] |
                     points * traits[MIN(at[3], bound)]);
}

/* Entry `bound` of `traits` stands for every id out of bounds. */
static bool finds_cause(const struct pass_plan *plan, const uint32_t *words, size_t count,
                        uint8_t *traits, uint32_t bound)
{
    SPIRV_FOR_RAW (at, words, count) {
        const uint32_t opcode = spirv_raw_opcode(at);
        if (opcode == SpvOpFunction || words + count - at < 4)
            break;
        if (opcode == SpvOpGroupDecorate)
            return true;
        uint8_t *own = &traits[MIN(at[1], bound)];
        *own |= traits_given(at, traits, bound);
        if (opcode == SpvOpTypeStruct) {
            *own |= TRAIT_STRUCT;
            for (uint32_t i = 2; i < spirv_raw_length(at); i++)
                *own |= traits[MIN(at[i], bound)] & TRAIT_STRUCT ? TRAIT_NESTS : 0;
        }
        const bool declares_struct =
            (opcode == SpvOpVariable) & ((*own & (TRAIT_STRUCT | TRAIT_BUILTIN)) == TRAIT_STRUCT);
        if (declares_struct && (*own & TRAIT_NESTS || traits[MIN(at[2], bound)] & TRAIT_QUALIFIED ||
                                wants_flattening(plan, *own & TRAIT_BLOCK, false)))
            return true;
    }
    return false;
}

bool inherit_qualifiers_may_apply(const struct pass_plan *plan, const uint32_t *words, size_t count)
{
    const uint32_t bound = count > SPIRV_BOUND_WORD ? words[SPIRV_BOUND_WORD] : 0;
    uint8_t *traits = bound && bound <= SPIRV_MAX_BOUND ? calloc(bound + 1, 1) : nullptr;
    const bool applies = !traits || finds_cause(plan, words, count, traits, bound);
    free(traits);
    return applies;
}
