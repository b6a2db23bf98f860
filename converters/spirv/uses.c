#include "converters/spirv/uses.h"

#include "converters/spirv/annotations.h"

static bool is_use(const struct spirv_module *module, const struct spirv_inst *inst, uint32_t i)
{
    return inst->roles[i] != SPIRV_ROLE_LITERAL && inst->operands[i] < module->bound;
}

struct spirv_uses spirv_find_uses(struct spirv_module *module)
{
    /* Counted two places on, summed, then advanced while filling, `starts` ends up in place. */
    uint32_t *starts = SPIRV_NEW(module, uint32_t, module->bound + 2);
    uint32_t position = 0;
    SPIRV_FOR_ALL (inst, module) {
        inst->position = ++position;
        for (uint32_t i = spirv_is_annotation(inst); i < inst->count; i++)
            if (is_use(module, inst, i))
                starts[inst->operands[i] + 2]++;
    }
    for (uint32_t id = 0; id < module->bound; id++)
        starts[id + 2] += starts[id + 1];

    struct spirv_use *list = SPIRV_NEW(module, struct spirv_use, starts[module->bound + 1]);
    struct spirv_inst *function = nullptr;
    SPIRV_FOR_ALL (inst, module) {
        if (inst->opcode == SpvOpFunction)
            function = inst;
        else if (inst->opcode == SpvOpFunctionEnd)
            function = nullptr;
        for (uint32_t i = spirv_is_annotation(inst); i < inst->count; i++)
            if (is_use(module, inst, i))
                list[starts[inst->operands[i] + 1]++] = (struct spirv_use){inst, function, i};
    }
    return (struct spirv_uses){list, starts, module->bound};
}
