/* Names and decorations. Remove one with spirv_remove. */
#ifndef CONVERTERS_SPIRV_ANNOTATIONS_H
#define CONVERTERS_SPIRV_ANNOTATIONS_H

#include "converters/spirv/module.h"

/* In place of a member's index: the id itself. */
#define SPIRV_WHOLE UINT32_MAX

/* The names and decorations of an id and of its members, newest first. Removed ones are OpNop. */
#define SPIRV_FOR_ANNOTATIONS(inst, module, id)                                              \
    for (struct spirv_inst * (inst) = (id) < (module)->bound ? (module)->ids[id].annotations \
                                                             : nullptr;                      \
         inst; (inst) = (inst)->next_annotation)

static inline bool spirv_annotates_member(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpMemberName || inst->opcode == SpvOpMemberDecorate ||
           inst->opcode == SpvOpMemberDecorateString;
}

static inline bool spirv_is_annotation(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpName || inst->opcode == SpvOpDecorate ||
           inst->opcode == SpvOpDecorateId || inst->opcode == SpvOpDecorateString ||
           spirv_annotates_member(inst);
}

/* The member that an annotation is about, or SPIRV_WHOLE. */
static inline uint32_t spirv_annotated_member(const struct spirv_inst *inst)
{
    return spirv_annotates_member(inst) ? inst->operands[1] : SPIRV_WHOLE;
}

/* SpvDecorationMax for anything but a decoration. */
SpvDecoration spirv_decoration_kind(const struct spirv_inst *inst);
/* A decoration's first parameter, or 0. */
uint32_t spirv_decoration_value(const struct spirv_inst *inst);

/* NULL if there is none. Takes time in proportion to the annotations of `id`. */
struct spirv_inst *spirv_find_decoration(const struct spirv_module *module, uint32_t id,
                                         uint32_t member, SpvDecoration kind);
/* `decoration` is the kind followed by its literal parameters. */
void spirv_decorate(struct spirv_module *module, uint32_t id, uint32_t member,
                    struct spirv_words decoration);
/* Adds RelaxedPrecision. */
void spirv_relax(struct spirv_module *module, uint32_t id);
/* Gives `id`, or a member of it, the same name or decoration. */
void spirv_copy_annotation(struct spirv_module *module, const struct spirv_inst *source,
                           uint32_t id, uint32_t member);

/* "" if there is none. */
const char *spirv_name(const struct spirv_module *module, uint32_t id, uint32_t member);
void spirv_add_name(struct spirv_module *module, uint32_t id, uint32_t member, const char *name);

#endif
