/* Removes names, source text, line numbers and debug instruction sets.
 *
 *     OpName %tint "tint"
 *     OpLine %file 12 0                  =>     OpStore %tint %red
 *     OpStore %tint %red
 *
 * Other non-semantic instructions, such as debug printf, stay with the strings they need. */
#include "converters/passes/pass.h"

static bool is_debug_set(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpExtInstImport && spirv_is_debug_set(spirv_string(inst, 0));
}

static bool is_debug(const struct spirv_module *module, const struct spirv_inst *inst)
{
    switch (inst->opcode) {
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpString:
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpModuleProcessed:
    case SpvOpLine:
    case SpvOpNoLine:
        return true;
    case SpvOpExtInst:
        return is_debug_set(spirv_def(module, inst->operands[0]));
    default:
        return is_debug_set(inst);
    }
}

/* Marks, by id, the debug instructions that something which stays names, directly or not. */
static const bool *find_needed(struct spirv_module *module)
{
    bool *needed = SPIRV_NEW(module, bool, module->bound);
    const struct spirv_inst **pending = nullptr;
    size_t count = 0;
    SPIRV_FOR_ALL (root, module) {
        if (!is_debug(module, root))
            SPIRV_PUSH(module, pending, count, root);
        while (count) {
            const struct spirv_inst *inst = pending[--count];
            for (size_t i = 0; i < inst->count; i++) {
                if (inst->roles[i] == SPIRV_ROLE_LITERAL)
                    continue;
                const struct spirv_inst *named = spirv_def(module, inst->operands[i]);
                if (is_debug(module, named) && !needed[named->id]) {
                    needed[named->id] = true;
                    SPIRV_PUSH(module, pending, count, named);
                }
            }
        }
    }
    return needed;
}

bool strip_debug_run(struct pass_job *job)
{
    struct spirv_module *module = job->module;
    const bool *needed = find_needed(module);
    bool changed = false;
    /* Backwards, so that an instruction set outlasts the instructions that it identifies. */
    for (struct spirv_inst *inst = &module->heads[SPIRV_SECTION_COUNT]; inst; inst = inst->prev) {
        if (is_debug(module, inst) && !needed[inst->id]) {
            pass_will_rewrite(job);
            spirv_remove(module, inst);
            changed = true;
        }
    }
    return changed;
}
