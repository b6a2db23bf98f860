/* Under OpenGL's rules glslang assigns a binding to every uniform, even to `uniform float f`. Only
 * blocks, samplers and images can have one: SPIRV-Cross would write it out, and no driver accepts
 * that. */
#include "converters/frontends/frontends.h"
#include "converters/spirv/grammar.h"

#include <stdlib.h>

enum role {
    ROLE_NONE,
    ROLE_OPAQUE, /* a type, or an array of or a pointer to it */
    ROLE_LOOSE_UNIFORM
};

static void find_roles(const uint32_t *words, size_t count, uint8_t *roles)
{
    SPIRV_FOR_RAW (at, words, count) {
        switch (spirv_raw_opcode(at)) {
        case SpvOpTypeImage:
        case SpvOpTypeSampler:
        case SpvOpTypeSampledImage:
            roles[at[1]] = ROLE_OPAQUE;
            break;
        case SpvOpTypeArray:
        case SpvOpTypeRuntimeArray:
            roles[at[1]] = roles[at[2]];
            break;
        case SpvOpTypePointer:
            roles[at[1]] = roles[at[3]];
            break;
        case SpvOpVariable:
            if (at[3] == SpvStorageClassUniformConstant && roles[at[1]] != ROLE_OPAQUE)
                roles[at[2]] = ROLE_LOOSE_UNIFORM;
            break;
        default:
            break;
        }
    }
}

bool unbind_loose_uniforms(struct buffer *module, struct error *error)
{
    const uint32_t *words = (const uint32_t *)module->data;
    const size_t count = module->size / sizeof *words;
    uint8_t *roles = calloc(words[SPIRV_BOUND_WORD], sizeof *roles);
    if (!roles)
        return error_out_of_memory(error);
    find_roles(words, count, roles);
    struct buffer kept = {};
    buffer_append(&kept, words, SPIRV_HEADER_WORDS * sizeof *words);
    SPIRV_FOR_RAW (at, words, count)
        if (spirv_raw_opcode(at) != SpvOpDecorate || roles[at[1]] != ROLE_LOOSE_UNIFORM ||
            (at[2] != SpvDecorationBinding && at[2] != SpvDecorationDescriptorSet))
            buffer_append(&kept, at, spirv_raw_length(at) * sizeof *at);
    free(roles);
    buffer_free(module);
    *module = kept;
    return !kept.failed || error_out_of_memory(error);
}
