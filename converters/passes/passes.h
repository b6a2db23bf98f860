/* Runs the bundled passes over a module. */
#ifndef CONVERTERS_PASSES_PASSES_H
#define CONVERTERS_PASSES_PASSES_H

#include "common/error.h"

enum pass_consent {
    PASS_GO_ON,
    /* passes_run fails with the error that the callback set. */
    PASS_FAIL
};

struct pass_plan {
    /* shc_pass bits: exactly what runs, with defaults already applied. */
    uint32_t passes;
    shc_target target;
    /* NULL or "", and SHC_STAGE_ANY, match every entry point. */
    const char *entry_point;
    shc_stage stage;
    const shc_spec_value *spec_values;
    size_t spec_value_count;
    /* What the converter will do to the declarations afterwards. */
    const shc_edit *edits;
    size_t edit_count;
    /* The converter will zero variables that have no initializer, and the code may count on it. */
    bool zeroes_variables;
    /* Called at most once, before a pass first rewrites the module. May be NULL. */
    enum pass_consent (*before_rewrite)(void *context, struct error *error);
    void *context;
};

struct pass_output {
    /* The shc_pass bits of the passes that changed the module. */
    uint32_t changed;
    /* NULL if none did; otherwise the caller frees it. */
    uint32_t *words;
    size_t count;
};

/* `words` are in native byte order and may hold anything. */
bool passes_run(const struct pass_plan *plan, const uint32_t *words, size_t count,
                struct pass_output *output, struct error *error);

#endif
