/* What a pass sees. To add one, declare its functions here and give it a row in passes.c.
 *
 * NAME_may_apply, which is optional, looks at the raw words of the original module, which may be
 * malformed, and says false only if there is surely nothing to do; then the module is never loaded.
 * NAME_run says whether it changed the module, and reports errors with spirv_fail. */
#ifndef CONVERTERS_PASSES_PASS_H
#define CONVERTERS_PASSES_PASS_H

#include "converters/passes/passes.h"
#include "converters/spirv/module.h"

struct pass_job {
    const struct pass_plan *plan;
    struct spirv_module *module;
};

/* Call it before the first edit. The caller may take the chance to validate the module, which is
 * slow, so a default pass waits until it knows that it has work. Does not return on a refusal. */
void pass_will_rewrite(struct pass_job *job);

bool specialize_run(struct pass_job *job);
bool inherit_qualifiers_may_apply(const struct pass_plan *plan, const uint32_t *words,
                                  size_t count);
bool inherit_qualifiers_run(struct pass_job *job);
bool retain_geometry_outputs_may_apply(const struct pass_plan *plan, const uint32_t *words,
                                       size_t count);
bool retain_geometry_outputs_run(struct pass_job *job);
bool compact_temps_run(struct pass_job *job);
bool strip_debug_run(struct pass_job *job);
bool optimize_run(struct pass_job *job);

#endif
