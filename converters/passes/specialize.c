/* Fixes every specialization constant, at the request's value or else at its default, and removes
 * what that makes dead.
 *
 *     layout(constant_id = 0) const int MODE = 0;
 *     if (MODE * 2 == 2) result = colour;            =>     result = colour;
 *     else result = halve(colour);                 MODE = 1
 */
#include "converters/passes/specialize.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_ids(const void *a, const void *b)
{
    const uint32_t left = ((const shc_spec_value *)a)->id, right = ((const shc_spec_value *)b)->id;
    return (left > right) - (left < right);
}

static bool encode_integer(int64_t integer, const struct spirv_numeric *type, uint64_t *word)
{
    *word = (uint64_t)integer & eval_mask(type->width);
    if (type->scalar->opcode == SpvOpTypeInt && type->scalar->operands[1])
        return eval_signed(*word, type->width) == integer;
    return integer >= 0 && *word == (uint64_t)integer;
}

static uint64_t encode(struct spirv_module *module, const shc_spec_value *value, uint32_t type_id)
{
    const struct spirv_numeric type = spirv_numeric_of(module, type_id);
    if (!type.scalar || type.count != 1)
        spirv_fail(module, SHC_ERROR_UNSUPPORTED, "specialization constant %u is of type %s",
                   value->id, spirv_describe_type(module, type_id));
    if (value->kind == SHC_SPEC_BITS)
        return value->bits;
    const bool is_real = value->kind == SHC_SPEC_REAL;
    double real = (double)(int64_t)value->bits;
    if (is_real)
        memcpy(&real, &value->bits, sizeof real);
    uint64_t word = 0;
    bool fits;
    if (type.scalar->opcode == SpvOpTypeFloat)
        fits = eval_encode_float(real, type.width, &word);
    else if (is_real)
        fits = real == trunc(real) && fabs(real) < 0x1p63 &&
               encode_integer((int64_t)real, &type, &word);
    else
        fits = encode_integer((int64_t)value->bits, &type, &word);
    if (!fits)
        spirv_fail(module, SHC_ERROR_INVALID, "%.15g does not fit specialization constant %u (%s)",
                   real, value->id, spirv_describe_type(module, type_id));
    return word;
}

/* In place, so that the constant keeps its name and decorations. */
static void become(struct spirv_module *module, struct spirv_inst *inst, uint32_t constant)
{
    const struct spirv_inst *model = spirv_def(module, constant);
    spirv_rewrite(module, inst, model->opcode, inst->type, spirv_operands_from(model, 0));
}

static void fix_scalar(struct spirv_module *module, struct spirv_inst *inst,
                       const shc_spec_value *values, size_t count)
{
    struct spirv_inst *spec_id;
    const shc_spec_value *value = nullptr;
    while ((spec_id = spirv_find_decoration(module, inst->id, SPIRV_WHOLE, SpvDecorationSpecId))) {
        const shc_spec_value key = {.id = spirv_decoration_value(spec_id)};
        value = bsearch(&key, values, count, sizeof *values, compare_ids);
        spirv_remove(module, spec_id);
    }
    if (value) {
        const uint64_t word = encode(module, value, inst->type);
        become(module, inst, spirv_numeric_constant(module, inst->type, &word));
    } else {
        spirv_rewrite(module, inst, inst->opcode - SpvOpSpecConstantTrue + SpvOpConstantTrue,
                      inst->type, spirv_operands_from(inst, 0));
    }
}

static bool fix_constants(const struct folder *folder, const struct pass_plan *plan)
{
    struct spirv_module *module = folder->module;
    shc_spec_value *values = SPIRV_NEW(module, shc_spec_value, plan->spec_value_count);
    for (size_t i = 0; i < plan->spec_value_count; i++)
        values[i] = plan->spec_values[i];
    qsort(values, plan->spec_value_count, sizeof *values, compare_ids);
    bool changed = false;
    SPIRV_FOR_SECTION (inst, module, SPIRV_GLOBALS) {
        if (!is_spec_constant(inst))
            continue;
        if (inst->opcode <= SpvOpSpecConstant) {
            fix_scalar(module, inst, values, plan->spec_value_count);
        } else {
            const uint32_t constant = fold_instruction(folder, inst, nullptr);
            if (spirv_is_constant(spirv_def(module, constant)))
                become(module, inst, constant);
        }
        changed |= !is_spec_constant(inst);
    }
    return changed;
}

uint64_t read_size(struct spirv_module *module, uint32_t id, const char *what)
{
    struct eval_operand size;
    spirv_read_operand(module, id, &size);
    if (size.value)
        return 0;
    const int64_t number =
        eval_signed(size.words[0], spirv_numeric_of(module, spirv_def(module, id)->type).width);
    if (number <= 0)
        spirv_fail(module, SHC_ERROR_INVALID, "the specialization values make %s %" PRId64, what,
                   number);
    return (uint64_t)number;
}

/* The WorkgroupSize constant overrides LocalSize, but not every consumer knows that. */
static void settle_workgroup_size(struct spirv_module *module)
{
    uint32_t constant = 0;
    SPIRV_FOR_SECTION (inst, module, SPIRV_DECORATIONS)
        if (inst->opcode == SpvOpDecorate && spirv_decoration_kind(inst) == SpvDecorationBuiltIn &&
            spirv_decoration_value(inst) == SpvBuiltInWorkgroupSize)
            constant = inst->operands[0];
    SPIRV_FOR_SECTION (inst, module, SPIRV_EXECUTION_MODES) {
        const uint32_t mode = inst->count == 5 ? inst->operands[1] : SpvExecutionModeMax;
        for (uint32_t axis = 0; axis < 3; axis++) {
            const uint32_t id = mode == SpvExecutionModeLocalSizeId ? inst->operands[2 + axis]
                                : mode == SpvExecutionModeLocalSize
                                    ? spirv_constant_part(module, constant, axis)
                                    : 0;
            const uint64_t size = id ? read_size(module, id, "a side of the workgroup") : 0;
            if (size && mode == SpvExecutionModeLocalSize)
                inst->operands[2 + axis] = (uint32_t)size;
        }
    }
}

bool specialize_run(struct pass_job *job)
{
    struct spirv_module *module = job->module;
    pass_will_rewrite(job);
    const struct folder folder = fold_start(module, job->plan->target);
    struct resized_type *resized = find_resized_arrays(module);
    const bool fixed = fix_constants(&folder, job->plan);
    if (!propagate_constants(&folder) && !fixed)
        return false;
    settle_workgroup_size(module);
    remove_dead_code(module);
    if (resized)
        settle_resized_arrays(module, resized, job->plan->target);
    return true;
}
