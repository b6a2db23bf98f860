#include "converters/spirv/annotations.h"
#include "converters/spirv/module.h"
#include "converters/spirv/structure.h"

#include <string.h>

/* The earliest section in which a known instruction may stand. */
static enum spirv_section section_of(uint32_t opcode)
{
    switch (opcode) {
    case SpvOpNop:
    case SpvOpCapability:
        return SPIRV_CAPABILITIES;
    case SpvOpExtension:
        return SPIRV_EXTENSIONS;
    case SpvOpExtInstImport:
    case SpvOpMemoryModel:
    case SpvOpSamplerImageAddressingModeNV:
        return SPIRV_IMPORTS;
    case SpvOpEntryPoint:
        return SPIRV_ENTRY_POINTS;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        return SPIRV_EXECUTION_MODES;
    case SpvOpString:
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
        return SPIRV_SOURCES;
    case SpvOpName:
    case SpvOpMemberName:
        return SPIRV_NAMES;
    case SpvOpModuleProcessed:
        return SPIRV_PROCESSES;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
    case SpvOpDecorationGroup:
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate:
        return SPIRV_DECORATIONS;
    case SpvOpFunction:
        return SPIRV_FUNCTIONS;
    default:
        return SPIRV_GLOBALS;
    }
}

static void reset(struct spirv_module *module, const uint32_t *header)
{
    memcpy(module->header, header, sizeof module->header);
    module->bound = MAX(header[SPIRV_BOUND_WORD], 1);
    module->id_capacity = module->bound + module->bound / 8 + 16;
    module->ids = SPIRV_NEW(module, struct spirv_id, module->id_capacity);
    module->interned_capacity = 0;
    module->nothing = SPIRV_NEW(module, struct spirv_inst, 1);
    module->nothing->operands = SPIRV_NEW(module, uint32_t, 4);
    for (size_t i = 0; i <= SPIRV_SECTION_COUNT; i++)
        module->heads[i] =
            (struct spirv_inst){.prev = i ? &module->heads[i - 1] : nullptr, .section = (uint8_t)i};
    for (size_t i = 0; i < SPIRV_SECTION_COUNT; i++)
        module->heads[i].next = &module->heads[i + 1];
}

static void append(struct spirv_module *module, struct spirv_inst *inst, enum spirv_section section)
{
    inst->section = (uint8_t)section;
    inst->next = &module->heads[section + 1];
    inst->prev = inst->next->prev;
    inst->prev->next = inst;
    inst->next->prev = inst;
    spirv_index(module, inst);
}

static void apply_group(struct spirv_module *module, const struct spirv_inst *use, size_t *budget)
{
    const bool to_members = use->opcode == SpvOpGroupMemberDecorate;
    for (size_t i = 1; i < use->count; i += 1U + to_members) {
        SPIRV_FOR_ANNOTATIONS (source, module, use->operands[0]) {
            if (*budget <= source->count)
                spirv_fail(module, SHC_ERROR_LIMIT,
                           "decoration groups expand to over 64 times the module's size");
            *budget -= source->count + 1U;
            if (source->opcode != SpvOpName)
                spirv_copy_annotation(module, source, use->operands[i],
                                      to_members ? use->operands[i + 1] : SPIRV_WHOLE);
        }
    }
}

static void expand_groups(struct spirv_module *module, size_t budget)
{
    SPIRV_FOR_SECTION (inst, module, SPIRV_DECORATIONS) {
        if (inst->opcode == SpvOpGroupDecorate || inst->opcode == SpvOpGroupMemberDecorate) {
            apply_group(module, inst, &budget);
            spirv_remove(module, inst);
        }
    }
    SPIRV_FOR_SECTION (inst, module, SPIRV_DECORATIONS)
        if (inst->opcode == SpvOpDecorationGroup)
            spirv_remove(module, inst);
}

void spirv_load(struct spirv_module *module, const uint32_t *words, size_t count)
{
    uint8_t *roles = SPIRV_NEW(module, uint8_t, count);
    if (!spirv_scan(words, count, roles, &module->has_unknown, module->error))
        spirv_unwind(module);
    reset(module, words);
    uint32_t *copy = memcpy(SPIRV_NEW(module, uint32_t, count), words, count * sizeof *words);
    size_t total = 0;
    SPIRV_FOR_RAW (at, words, count)
        total++;
    struct spirv_inst *inst = SPIRV_NEW(module, struct spirv_inst, total);
    struct spirv_inst *unplaced = inst;
    enum spirv_section section = SPIRV_CAPABILITIES;

    SPIRV_FOR_RAW (at, words, count) {
        const struct spirv_shape shape = spirv_shape_of(spirv_raw_opcode(at));
        const size_t head = 1U + shape.has_type + shape.has_id;
        inst->opcode = (uint16_t)spirv_raw_opcode(at);
        inst->count = (uint16_t)(spirv_raw_length(at) - head);
        inst->type = shape.has_type ? at[1] : 0;
        inst->id = shape.has_id ? at[head - 1] : 0;
        inst->operands = copy + (at - words) + head;
        inst->roles = roles + (at - words) + head;
        inst++;
        /* An unknown instruction waits for the next known one, so that what a pass appends to an
         * early section cannot land behind an unknown type. */
        if (!shape.known && section < SPIRV_GLOBALS)
            continue;
        if (section != SPIRV_FUNCTIONS)
            section = MAX(section, section_of(spirv_raw_opcode(at)));
        for (; unplaced < inst - 1; unplaced++)
            append(module, unplaced, MIN(section, SPIRV_GLOBALS));
        append(module, unplaced++, section);
    }
    for (; unplaced < inst; unplaced++)
        append(module, unplaced, SPIRV_GLOBALS);
    expand_groups(module, 64 * count);
}
