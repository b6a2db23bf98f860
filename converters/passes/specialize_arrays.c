/* Arrays whose length is a specialization constant. Explicit offsets never move, so a new length
 * must fit in the room that the default left. */
#include "converters/passes/specialize.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/tools.h"
#include "converters/spirv/types.h"

#include <stdlib.h>

struct resized_type {
    bool resized;
    /* For a type with an explicit layout that holds such an array: where its last element starts,
     * plus one. */
    uint64_t reach;
};

struct resized_type *find_resized_arrays(struct spirv_module *module)
{
    struct resized_type *types = nullptr;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS) {
        if (inst->opcode == SpvOpTypeArray &&
            is_spec_constant(spirv_def(module, inst->operands[1]))) {
            types = types ? types : SPIRV_NEW(module, struct resized_type, module->bound);
            types[inst->id].resized = true;
        }
    }
    return types;
}

static uint32_t stride_of(const struct spirv_module *module, uint32_t array)
{
    const struct spirv_inst *stride =
        spirv_find_decoration(module, array, SPIRV_WHOLE, SpvDecorationArrayStride);
    return stride ? spirv_decoration_value(stride) : 0;
}

static void check_room(struct spirv_module *module, const struct resized_type *types, uint32_t type,
                       uint64_t room)
{
    if (types[type].reach > room)
        spirv_fail(module, SHC_ERROR_INVALID,
                   "the specialization values give a block's %s more than the %u bytes that its "
                   "offsets leave",
                   spirv_describe_type(module, type), (uint32_t)room);
}

static void check_array(struct spirv_module *module, struct resized_type *types,
                        const struct spirv_inst *array)
{
    const uint32_t element = array->operands[0], stride = stride_of(module, array->id);
    if (types[array->id].resized)
        read_size(module, array->operands[1], "the length of an array");
    if (!stride || (!types[array->id].resized && !types[element].reach))
        return;
    check_room(module, types, element, stride);
    const uint64_t length = MAX(spirv_part_count(module, array->id), 1);
    types[array->id].reach = (length - 1) * stride + MAX(types[element].reach, 1);
}

struct member {
    uint32_t offset, type;
};

static int compare_offsets(const void *a, const void *b)
{
    const uint32_t left = ((const struct member *)a)->offset,
                   right = ((const struct member *)b)->offset;
    return (left > right) - (left < right);
}

static void check_struct(struct spirv_module *module, struct resized_type *types,
                         const struct spirv_inst *structure, bool fill_gaps)
{
    struct member *members = nullptr;
    size_t count = 0;
    SPIRV_FOR_ANNOTATIONS (inst, module, structure->id)
        if (spirv_decoration_kind(inst) == SpvDecorationOffset)
            SPIRV_PUSH(module, members, count,
                       (struct member){spirv_decoration_value(inst),
                                       spirv_operand(structure, spirv_annotated_member(inst))});
    if (!count)
        return;
    qsort(members, count, sizeof *members, compare_offsets);
    for (size_t i = 0; i + 1 < count; i++) {
        const uint32_t type = members[i].type, room = members[i + 1].offset - members[i].offset;
        check_room(module, types, type, room);
        const uint32_t stride = fill_gaps && types[type].resized ? stride_of(module, type) : 0;
        if (stride && room / stride > spirv_part_count(module, type))
            spirv_def(module, type)->operands[1] = spirv_uint_constant(module, room / stride);
    }
    const struct member last = members[count - 1];
    if (types[last.type].reach)
        types[structure->id].reach = last.offset + types[last.type].reach;
}

/* Whether a length may change unnoticed, as no such array is copied or built whole. */
static bool are_only_indexed(struct spirv_module *module, const struct resized_type *types)
{
    SPIRV_FOR_ALL (inst, module)
        if (inst->opcode == SpvOpCopyLogical ||
            (spirv_def(module, inst->type)->opcode == SpvOpTypeArray && types[inst->type].resized &&
             stride_of(module, inst->type)))
            return false;
    return true;
}

void settle_resized_arrays(struct spirv_module *module, struct resized_type *types,
                           shc_target target)
{
    /* ESSL cannot state an offset, so there a shortened array fills the room up to the next member.
     */
    const bool fill_gaps = target == SHC_TARGET_ESSL && are_only_indexed(module, types);
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS) {
        if (inst->opcode == SpvOpTypeArray)
            check_array(module, types, inst);
        else if (inst->opcode == SpvOpTypeStruct)
            check_struct(module, types, inst, fill_gaps);
    }
    size_t count;
    const uint32_t *words = spirv_write(module, &count);
    if (!module->has_unknown && !spirv_validate(words, count, module->error)) {
        error_prefix(module->error,
                     "the specialization values give an array a length that its code contradicts");
        spirv_unwind(module);
    }
}
