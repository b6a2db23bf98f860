#include "converters/spirv/annotations.h"

#include <string.h>

static size_t payload_start(const struct spirv_inst *inst)
{
    return 1U + spirv_annotates_member(inst);
}

static bool is_name(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpName || inst->opcode == SpvOpMemberName;
}

SpvDecoration spirv_decoration_kind(const struct spirv_inst *inst)
{
    if (!spirv_is_annotation(inst) || is_name(inst))
        return SpvDecorationMax;
    return (SpvDecoration)inst->operands[payload_start(inst)];
}

uint32_t spirv_decoration_value(const struct spirv_inst *inst)
{
    return spirv_operand(inst, payload_start(inst) + 1);
}

struct spirv_inst *spirv_find_decoration(const struct spirv_module *module, uint32_t id,
                                         uint32_t member, SpvDecoration kind)
{
    SPIRV_FOR_ANNOTATIONS (inst, module, id)
        if (spirv_annotated_member(inst) == member && spirv_decoration_kind(inst) == kind)
            return inst;
    return nullptr;
}

/* `opcode` is the form for a whole id. */
static void annotate(struct spirv_module *module, SpvOp opcode, uint32_t id, uint32_t member,
                     struct spirv_words payload)
{
    const enum spirv_section section = opcode == SpvOpName ? SPIRV_NAMES : SPIRV_DECORATIONS;
    const uint32_t target[] = {id, member};
    if (member != SPIRV_WHOLE)
        opcode = opcode == SpvOpName             ? SpvOpMemberName
                 : opcode == SpvOpDecorateString ? SpvOpMemberDecorateString
                                                 : SpvOpMemberDecorate;
    const struct spirv_words head = {target, member == SPIRV_WHOLE ? 1 : 2};
    spirv_append(module, section, opcode, 0, spirv_join(module, head, payload));
}

void spirv_decorate(struct spirv_module *module, uint32_t id, uint32_t member,
                    struct spirv_words decoration)
{
    annotate(module, SpvOpDecorate, id, member, decoration);
}

void spirv_copy_annotation(struct spirv_module *module, const struct spirv_inst *source,
                           uint32_t id, uint32_t member)
{
    const SpvOp opcode = source->opcode == SpvOpMemberName             ? SpvOpName
                         : source->opcode == SpvOpMemberDecorate       ? SpvOpDecorate
                         : source->opcode == SpvOpMemberDecorateString ? SpvOpDecorateString
                                                                       : (SpvOp)source->opcode;
    if (opcode != SpvOpNop)
        annotate(module, opcode, id, member, spirv_operands_from(source, payload_start(source)));
}

const char *spirv_name(const struct spirv_module *module, uint32_t id, uint32_t member)
{
    SPIRV_FOR_ANNOTATIONS (inst, module, id)
        if (is_name(inst) && spirv_annotated_member(inst) == member)
            return spirv_string(inst, payload_start(inst));
    return "";
}

void spirv_add_name(struct spirv_module *module, uint32_t id, uint32_t member, const char *name)
{
    const size_t count = spirv_string_words(name);
    const uint32_t *words = memcpy(SPIRV_NEW(module, uint32_t, count), name, strlen(name) + 1);
    annotate(module, SpvOpName, id, member, (struct spirv_words){words, count});
}

void spirv_relax(struct spirv_module *module, uint32_t id)
{
    spirv_decorate(module, id, SPIRV_WHOLE, SPIRV_WORDS(SpvDecorationRelaxedPrecision));
}
