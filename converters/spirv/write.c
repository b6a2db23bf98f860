#include "converters/spirv/module.h"

#include <string.h>

enum progress {
    WAITING,
    /* Named by OpTypeForwardPointer, so its users may come first. */
    ANNOUNCED,
    STARTED
};

struct frame {
    const struct spirv_inst *inst;
    size_t operand;
};

struct writer {
    struct spirv_module *module;
    uint32_t *end;
    uint8_t *progress; /* by id */
    struct frame *stack;
};

static uint32_t length_of(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpNop ? 0 : 1U + (inst->type != 0) + (inst->id != 0) + inst->count;
}

static void put(struct writer *writer, const struct spirv_inst *inst)
{
    if (inst->opcode == SpvOpNop)
        return;
    *writer->end++ = length_of(inst) << SpvWordCountShift | inst->opcode;
    if (inst->type)
        *writer->end++ = inst->type;
    if (inst->id)
        *writer->end++ = inst->id;
    for (size_t i = 0; i < inst->count; i++)
        *writer->end++ = inst->operands[i];
}

/* The next global that the frame's instruction names and that is not yet written. */
static const struct spirv_inst *next_need(const struct writer *writer, struct frame *frame)
{
    const struct spirv_inst *inst = frame->inst;
    while (frame->operand <= inst->count) {
        const size_t i = frame->operand++;
        if (i < inst->count && inst->roles[i] != SPIRV_ROLE_ID)
            continue;
        const struct spirv_inst *need =
            spirv_def(writer->module, i < inst->count ? inst->operands[i] : inst->type);
        if (need->section == SPIRV_GLOBALS && writer->progress[need->id] == WAITING)
            return need;
    }
    return nullptr;
}

static void put_global(struct writer *writer, const struct spirv_inst *inst)
{
    if (inst->id && writer->progress[inst->id] == STARTED)
        return;
    if (inst->opcode == SpvOpTypeForwardPointer && writer->progress[inst->operands[0]] == WAITING)
        writer->progress[inst->operands[0]] = ANNOUNCED;
    size_t depth = 0;
    do {
        if (inst) {
            writer->progress[inst->id] = STARTED;
            writer->stack[depth++] = (struct frame){inst, 0};
        } else {
            put(writer, writer->stack[--depth].inst);
        }
        inst = depth ? next_need(writer, &writer->stack[depth - 1]) : nullptr;
    } while (depth);
}

const uint32_t *spirv_write(struct spirv_module *module, size_t *count)
{
    size_t globals = 0;
    *count = SPIRV_HEADER_WORDS;
    SPIRV_FOR_ALL (inst, module) {
        *count += length_of(inst);
        globals += inst->section == SPIRV_GLOBALS;
    }
    uint32_t *words = SPIRV_NEW(module, uint32_t, *count);
    memcpy(words, module->header, sizeof module->header);
    words[SPIRV_BOUND_WORD] = module->bound;
    struct writer writer = {module, words + SPIRV_HEADER_WORDS,
                            SPIRV_NEW(module, uint8_t, module->bound),
                            SPIRV_NEW(module, struct frame, globals)};
    SPIRV_FOR_ALL (inst, module) {
        if (inst->section == SPIRV_GLOBALS)
            put_global(&writer, inst);
        else
            put(&writer, inst);
    }
    return words;
}
