#include "common/request/fields.h"
#include "converters/passes/pass.h"

#include <stdlib.h>
#include <string.h>

struct pass {
    shc_pass bit;
    bool (*may_apply)(const struct pass_plan *plan, const uint32_t *words, size_t count);
    bool (*run)(struct pass_job *job);
};

/* In the order in which they run. */
static const struct pass passes[] = {
    {SHC_PASS_SPECIALIZE, nullptr, specialize_run},
    {SHC_PASS_INHERIT_QUALIFIERS, inherit_qualifiers_may_apply, inherit_qualifiers_run},
    {SHC_PASS_RETAIN_GEOMETRY_OUTPUTS, retain_geometry_outputs_may_apply,
     retain_geometry_outputs_run},
    {SHC_PASS_COMPACT_TEMPS, nullptr, compact_temps_run},
    {SHC_PASS_STRIP_DEBUG, nullptr, strip_debug_run},
    {SHC_PASS_OPTIMIZE, nullptr, optimize_run},
};

struct run {
    struct pass_job job;
    struct spirv_words input;
    uint32_t wanted;
    const struct pass *current;
    bool asked;
    enum pass_consent consent;
    struct pass_output *output;
};

void pass_will_rewrite(struct pass_job *job)
{
    struct run *run = CONTAINER_OF(job, struct run, job);
    if (run->asked || !job->plan->before_rewrite)
        return;
    run->asked = true;
    run->consent = job->plan->before_rewrite(job->plan->context, job->module->error);
    if (run->consent != PASS_GO_ON)
        spirv_unwind(job->module);
}

static void run_passes(struct spirv_module *module, void *context)
{
    struct run *run = context;
    run->job.module = module;
    spirv_load(module, run->input.data, run->input.count);
    uint32_t changed = 0;
    for (size_t i = 0; i < ARRAY_SIZE(passes); i++) {
        run->current = &passes[i];
        if (run->wanted & passes[i].bit && passes[i].run(&run->job)) {
            pass_will_rewrite(&run->job);
            changed |= passes[i].bit;
        }
    }
    run->current = nullptr;
    if (!changed)
        return;
    size_t count;
    const uint32_t *words = spirv_write(module, &count);
    uint32_t *copy = malloc(count * sizeof *words);
    if (!copy) {
        error_out_of_memory(module->error);
        spirv_unwind(module);
    }
    *run->output = (struct pass_output){changed, memcpy(copy, words, count * sizeof *words), count};
}

bool passes_run(const struct pass_plan *plan, const uint32_t *words, size_t count,
                struct pass_output *output, struct error *error)
{
    *output = (struct pass_output){};
    struct run run = {.job.plan = plan, .input = {words, count}, .output = output};
    for (const struct pass *pass = passes; pass < passes + ARRAY_SIZE(passes); pass++)
        if (plan->passes & pass->bit && (!pass->may_apply || pass->may_apply(plan, words, count)))
            run.wanted |= pass->bit;
    if (!run.wanted || spirv_with_module(run_passes, &run, error))
        return true;
    if (run.current && run.consent != PASS_FAIL)
        error_prefix(error, "pass %s",
                     field_types[TYPE_PASSES].names[__builtin_ctz(run.current->bit)]);
    return false;
}
