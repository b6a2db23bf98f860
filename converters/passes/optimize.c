/* Runs SPIRV-Tools' performance recipe, except where it is known to do harm. */
#include "converters/passes/optimizer.h"
#include "converters/passes/pass.h"
#include "converters/spirv/accesses.h"
#include "converters/spirv/tools.h"
#include "converters/spirv/types.h"

#include <string.h>

/* The recipe removes the variables that hold buffer addresses, and SPIRV-Cross needs them to write
 * an atomic operation or an array copy in MSL. */
static bool would_break_msl(const struct spirv_module *module)
{
    SPIRV_FOR_SECTION (inst, module, SPIRV_IMPORTS)
        if (inst->opcode == SpvOpMemoryModel)
            return inst->operands[0] == SpvAddressingModelPhysicalStorageBuffer64;
    return false;
}

/* The recipe takes a read before any write to give whatever suits it. */
static bool add_zero_initializers(struct spirv_module *module)
{
    struct spirv_tracer tracer = spirv_tracer_new(module);
    bool changed = false;
    SPIRV_FOR_ALL (inst, module) {
        const uint32_t storage = spirv_operand(inst, 0), type = spirv_pointee(module, inst->type);
        if (inst->opcode != SpvOpVariable || inst->count > 1 ||
            (storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate) ||
            !spirv_lane_count(&tracer, type))
            continue;
        const uint32_t zero = spirv_intern(module, SpvOpConstantNull, type, SPIRV_NO_WORDS);
        spirv_rewrite(module, inst, SpvOpVariable, inst->type, SPIRV_WORDS(storage, zero));
        changed = true;
    }
    return changed;
}

bool optimize_run(struct pass_job *job)
{
    struct spirv_module *module = job->module;
    /* SPIRV-Tools cannot parse what it does not know. */
    if (module->has_unknown || (job->plan->target == SHC_TARGET_MSL && would_break_msl(module)))
        return false;
    pass_will_rewrite(job);
    const bool zeroed = job->plan->zeroes_variables && add_zero_initializers(module);
    size_t count;
    const uint32_t *words = spirv_write(module, &count);
    if (!job->plan->before_rewrite && !spirv_validate(words, count, module->error))
        spirv_unwind(module);
    uint32_t *input = memcpy(SPIRV_NEW(module, uint32_t, count), words, count * sizeof *words);
    spirv_hide_source_languages(input, count);
    const struct optimized result = optimizer_run(input, count);
    if (!result.words)
        spirv_fail(module, SHC_ERROR_CONVERSION, "%s", result.problem);
    spirv_adopt(module, result.words);
    if (result.count == count && memcmp(result.words, input, count * sizeof *input) == 0)
        return zeroed;
    spirv_load(module, result.words, result.count);
    return true;
}
