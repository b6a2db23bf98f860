#include "converters/spirv/accesses.h"

#include "converters/spirv/types.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* SPIR-V's own limit for structs. It also ends the descent into a cyclic type. */
    MAX_TYPE_DEPTH = 255,
    /* Entries of lane_counts, besides the counts themselves. */
    NOT_COUNTED = 0,
    ONE_WIDE_LANE = SPIRV_MAX_LANES + 1,
    NOT_DATA
};

struct spirv_tracer spirv_tracer_new(struct spirv_module *module)
{
    return (struct spirv_tracer){.module = module,
                                 .uses = spirv_find_uses(module),
                                 .lane_counts = SPIRV_NEW(module, uint8_t, module->bound)};
}

static uint32_t lanes_of_entry(uint8_t entry)
{
    return entry == NOT_DATA ? 0 : entry == ONE_WIDE_LANE ? 1 : entry;
}

static uint8_t count_lanes(struct spirv_tracer *tracer, uint32_t type, uint32_t depth)
{
    if (type >= tracer->uses.bound || depth > MAX_TYPE_DEPTH)
        return NOT_DATA;
    uint8_t *entry = &tracer->lane_counts[type];
    if (*entry != NOT_COUNTED)
        return *entry;
    *entry = NOT_DATA;
    const struct spirv_inst *inst = spirv_def(tracer->module, type);
    if (inst->opcode >= SpvOpTypeBool && inst->opcode <= SpvOpTypeFloat)
        return *entry = 1;

    const bool is_struct = inst->opcode == SpvOpTypeStruct;
    uint64_t total = 0;
    for (uint32_t i = 0; i < (is_struct ? inst->count : 1U); i++) {
        const uint8_t part =
            count_lanes(tracer, spirv_part_type(tracer->module, type, i), depth + 1);
        if (part == NOT_DATA)
            return NOT_DATA;
        total += lanes_of_entry(part);
    }
    if (!is_struct)
        total *= spirv_part_count(tracer->module, type);
    return *entry = total && total <= SPIRV_MAX_LANES ? (uint8_t)total : ONE_WIDE_LANE;
}

uint32_t spirv_lane_count(struct spirv_tracer *tracer, uint32_t type)
{
    return lanes_of_entry(count_lanes(tracer, type, 0));
}

/* Narrows a place within the traced part by one index. */
static void narrow(struct spirv_tracer *tracer, struct spirv_place *place, bool constant,
                   uint32_t index)
{
    const struct spirv_module *module = tracer->module;
    place->exact = place->exact && constant && index < spirv_part_count(module, place->type) &&
                   count_lanes(tracer, place->type, 0) <= SPIRV_MAX_LANES;
    if (!place->exact)
        return;
    for (uint32_t i = 0; i <= index; i++) {
        place->first_lane = (uint8_t)(place->first_lane + (i ? place->lane_count : 0));
        place->lane_count =
            (uint8_t)spirv_lane_count(tracer, spirv_part_type(module, place->type, i));
    }
}

/* Returns false if the chain leads away from the traced part. */
static bool follow_chain(struct spirv_tracer *tracer, const struct spirv_inst *chain,
                         struct spirv_words path, struct spirv_place *place)
{
    for (size_t i = 1; i < chain->count; i++, place->depth++) {
        uint32_t index;
        const bool constant = spirv_constant_index(tracer->module, chain->operands[i], &index);
        if (place->depth >= path.count) {
            narrow(tracer, place, constant, index);
        } else if (!constant) {
            place->exact = false;
            place->perhaps_outside = true;
        } else if (index != path.data[place->depth]) {
            return false;
        }
        place->type = spirv_part_type(tracer->module, place->type, index);
    }
    return true;
}

static enum spirv_access_kind extended_kind(const struct spirv_module *module,
                                            const struct spirv_use *use)
{
    const struct spirv_inst *set = spirv_def(module, use->inst->operands[0]);
    const char *name = set->opcode == SpvOpExtInstImport ? spirv_string(set, 0) : "";
    const uint32_t number = use->inst->operands[1];
    if (spirv_is_glsl(module, use->inst) && use->operand == 3 &&
        (number == GLSLstd450Modf || number == GLSLstd450Frexp))
        return SPIRV_WRITES;
    return spirv_is_debug_set(name) ? SPIRV_DESCRIBES : SPIRV_ESCAPES;
}

static enum spirv_access_kind kind_of(const struct spirv_module *module,
                                      const struct spirv_use *use)
{
    const uint32_t opcode = use->inst->opcode;
    if (opcode == SpvOpExtInst)
        return extended_kind(module, use);
    if (opcode == SpvOpFunctionCall)
        return SPIRV_LENDS;
    if (opcode == SpvOpCopyMemory && use->operand == 1)
        return SPIRV_READS;
    if (use->operand != 0 || !use->function)
        return SPIRV_ESCAPES;
    switch (opcode) {
    case SpvOpLoad:
        return SPIRV_READS;
    case SpvOpStore:
    case SpvOpCopyMemory:
        return SPIRV_WRITES;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCopyObject:
        return SPIRV_DERIVES;
    default:
        return SPIRV_ESCAPES;
    }
}

static void add_uses(struct spirv_tracer *tracer, size_t *count, uint32_t pointer,
                     struct spirv_place place)
{
    SPIRV_FOR_USES (use, &tracer->uses, pointer)
        if (use->inst->opcode != SpvOpEntryPoint)
            SPIRV_PUSH(tracer->module, tracer->found, *count,
                       (struct spirv_access){*use, kind_of(tracer->module, use), place});
}

static int compare_accesses(const void *left, const void *right)
{
    const struct spirv_access *a = left, *b = right;
    if (a->use.inst != b->use.inst)
        return a->use.inst->position < b->use.inst->position ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind
                              : (int)a->use.operand - (int)b->use.operand;
}

struct spirv_accesses spirv_trace(struct spirv_tracer *tracer, const struct spirv_inst *variable,
                                  struct spirv_words path)
{
    struct spirv_module *module = tracer->module;
    struct spirv_place root = {.type = spirv_pointee(module, variable->type), .exact = true};
    uint32_t part = root.type;
    for (size_t i = 0; i < path.count; i++)
        part = spirv_part_type(module, part, path.data[i]);
    root.lane_count = (uint8_t)MAX(spirv_lane_count(tracer, part), 1);

    /* Each chain has one base, so those that start at the variable form a tree. */
    size_t count = 0, kept = 0;
    bool sorted = true;
    add_uses(tracer, &count, variable->id, root);
    for (size_t i = 0; i < count; i++) {
        const struct spirv_access access = tracer->found[i];
        if (access.kind == SPIRV_DERIVES) {
            struct spirv_place place = access.place;
            if (!follow_chain(tracer, access.use.inst, path, &place))
                continue;
            add_uses(tracer, &count, access.use.inst->id, place);
        }
        sorted = sorted && (!kept || compare_accesses(&tracer->found[kept - 1], &access) < 0);
        tracer->found[kept++] = access;
    }

    struct spirv_access *list = SPIRV_NEW(module, struct spirv_access, kept);
    if (kept)
        memcpy(list, tracer->found, kept * sizeof *list);
    if (!sorted)
        qsort(list, kept, sizeof *list, compare_accesses);
    return (struct spirv_accesses){list, kept};
}
