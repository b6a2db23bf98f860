#include "converters/spirv/grammar.h"

#include "common/util.h"

#include <string.h>

struct walk {
    const uint32_t *operands;
    uint8_t *roles;
    size_t at;
    size_t count;
    bool wide_cases;
    bool has_unknown;
};

static enum spirv_fit walk_pattern(struct walk *walk, const struct spirv_pattern *pattern);

static enum spirv_fit take(struct walk *walk, enum spirv_role role)
{
    if (walk->at == walk->count)
        return SPIRV_TOO_SHORT;
    walk->roles[walk->at++] = (uint8_t)role;
    return SPIRV_FITS;
}

static enum spirv_fit take_rest(struct walk *walk, enum spirv_role role)
{
    while (walk->at < walk->count)
        take(walk, role);
    return role == SPIRV_ROLE_UNKNOWN ? SPIRV_FITS_WITH_UNKNOWN : SPIRV_FITS;
}

static enum spirv_fit take_string(struct walk *walk)
{
    while (take(walk, SPIRV_ROLE_LITERAL) == SPIRV_FITS) {
        const uint32_t word = walk->operands[walk->at - 1];
        const bool has_zero_byte = (word - 0x01010101U) & ~word & 0x80808080U;
        if (has_zero_byte)
            return SPIRV_FITS;
    }
    return SPIRV_TOO_SHORT;
}

static enum spirv_fit take_parameters(struct walk *walk, uint8_t enum_index, uint32_t value)
{
    const struct spirv_enumerant *first = &spirv_enumerants[spirv_enums[enum_index].first];
    const size_t count = spirv_enums[enum_index].count;
    /* Values are sorted and distinct, so none stands later than at its own number. */
    for (size_t i = value < count ? value + 1 : count; i && first[i - 1].value >= value; i--)
        if (first[i - 1].value == value)
            return walk_pattern(walk, &spirv_patterns[first[i - 1].pattern]);
    for (size_t i = 0; i < count; i++)
        if (spirv_patterns[first[i].pattern].form != SPIRV_FORM_END)
            return take_rest(walk, SPIRV_ROLE_UNKNOWN);
    /* No value of this kind has parameters, so the operands after it keep their meaning. Readers
     * count on those being there, and on their ids being checked. */
    walk->has_unknown = true;
    return SPIRV_FITS;
}

static enum spirv_fit take_mask_parameters(struct walk *walk, uint8_t enum_index, uint32_t mask)
{
    enum spirv_fit fit = SPIRV_FITS;
    for (; mask && fit == SPIRV_FITS; mask &= mask - 1)
        fit = take_parameters(walk, enum_index, mask & -mask);
    return fit;
}

static enum spirv_fit take_embedded(struct walk *walk, uint32_t opcode)
{
    const struct spirv_shape shape = spirv_shape_of(opcode);
    /* Refusing to nest also bounds the recursion. */
    if (!shape.known || opcode == SpvOpSpecConstantOp)
        return take_rest(walk, SPIRV_ROLE_UNKNOWN);
    return walk_pattern(walk, &spirv_patterns[shape.pattern]);
}

/* Takes one operand; at least one word is left. */
static enum spirv_fit take_operand(struct walk *walk, struct spirv_pattern pattern)
{
    const uint32_t word = walk->operands[walk->at];
    switch ((enum spirv_form)pattern.form) {
    case SPIRV_FORM_ID:
        return take(walk, SPIRV_ROLE_ID);
    case SPIRV_FORM_STRING:
        return take_string(walk);
    case SPIRV_FORM_NUMBER:
        return take_rest(walk, SPIRV_ROLE_LITERAL);
    case SPIRV_FORM_OPCODE:
        take(walk, SPIRV_ROLE_LITERAL);
        return take_embedded(walk, word);
    case SPIRV_FORM_CASE:
        take(walk, SPIRV_ROLE_LITERAL);
        if (walk->wide_cases)
            take(walk, SPIRV_ROLE_LITERAL);
        return take(walk, SPIRV_ROLE_ID);
    case SPIRV_FORM_ID_AND_LITERAL:
    case SPIRV_FORM_TWO_IDS:
        take(walk, SPIRV_ROLE_ID);
        return take(walk, pattern.form == SPIRV_FORM_TWO_IDS ? SPIRV_ROLE_ID : SPIRV_ROLE_LITERAL);
    case SPIRV_FORM_ENUM:
        take(walk, SPIRV_ROLE_LITERAL);
        return take_parameters(walk, pattern.enum_index, word);
    case SPIRV_FORM_MASK:
        take(walk, SPIRV_ROLE_LITERAL);
        return take_mask_parameters(walk, pattern.enum_index, word);
    default:
        return take(walk, SPIRV_ROLE_LITERAL);
    }
}

static enum spirv_fit walk_pattern(struct walk *walk, const struct spirv_pattern *pattern)
{
    while (pattern->form != SPIRV_FORM_END) {
        if (walk->at == walk->count)
            return pattern->quantity == SPIRV_ONE ? SPIRV_TOO_SHORT : SPIRV_FITS;
        const enum spirv_fit fit = take_operand(walk, *pattern);
        if (fit != SPIRV_FITS)
            return fit;
        pattern += pattern->quantity != SPIRV_ANY;
    }
    return SPIRV_FITS;
}

enum spirv_fit spirv_classify(uint32_t opcode, const uint32_t *operands, size_t count, bool unusual,
                              uint8_t *roles)
{
    struct walk walk = {.operands = operands, .count = count, .wide_cases = unusual};
    walk.roles = roles;
    const struct spirv_shape shape = spirv_shape_of(opcode);
    if (!shape.known)
        return take_rest(&walk, SPIRV_ROLE_UNKNOWN);
    const enum spirv_fit fit = walk_pattern(&walk, &spirv_patterns[shape.pattern]);
    if (opcode == SpvOpExtInst && unusual && fit == SPIRV_FITS)
        memset(roles + 2, SPIRV_ROLE_UNKNOWN, count - 2);
    if (fit == SPIRV_FITS && walk.has_unknown)
        return take_rest(&walk, SPIRV_ROLE_UNKNOWN);
    return fit == SPIRV_FITS && walk.at < count ? SPIRV_TOO_LONG : fit;
}

static bool is_listed(const char *name, const char *const *list)
{
    while (*list && strcmp(*list, name) != 0)
        list++;
    return *list;
}

bool spirv_is_debug_set(const char *name)
{
    return starts_with(name, "NonSemantic.Shader.DebugInfo.") ||
           starts_with(name, "OpenCL.DebugInfo.") || strcmp(name, "DebugInfo") == 0;
}

bool spirv_set_takes_only_ids(const char *name)
{
    static const char *const sets[] = {"GLSL.std.450",
                                       "SPV_AMD_gcn_shader",
                                       "SPV_AMD_shader_ballot",
                                       "SPV_AMD_shader_explicit_vertex_parameter",
                                       "SPV_AMD_shader_trinary_minmax",
                                       nullptr};
    return is_listed(name, sets) || starts_with(name, "NonSemantic.");
}

bool spirv_is_known_set(const char *name)
{
    static const char *const sets[] = {"DebugInfo", "OpenCL.DebugInfo.100", "OpenCL.std", nullptr};
    return spirv_set_takes_only_ids(name) || is_listed(name, sets);
}

bool spirv_is_known_extension(const char *name)
{
    return is_listed(name, spirv_extensions);
}

const char *spirv_opcode_name(uint32_t opcode)
{
    for (const struct spirv_opcode_name *row = spirv_opcode_names; row->name; row++)
        if (row->opcode == opcode)
            return row->name;
    return "an unknown instruction";
}
