/* Shaders: the scans of SPIR-V, DXBC and source text, the structure check, and the passes. */
#include "common/directive.h"
#include "common/request/summary.h"
#include "converters/passes/passes.h"
#include "converters/spirv/extent.h"
#include "converters/spirv/structure.h"
#include "converters/spirv/tools.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>

static bool scan(shc_language language, struct span shader)
{
    struct buffer summary = {};
    struct error error = {};
    const bool scanned = summary_scan(language, shader, &summary, &error);
    PROMISE(scanned ? summary.size % sizeof(uint32_t) == 0 : error.message[0] != '\0');
    buffer_free(&summary);
    return scanned;
}

static void scan_directives(struct span shader)
{
    struct span operands;
    struct span name;
    for (struct span text = text_without_bom(shader); directive_find(&text, "include", &operands);)
        if (directive_take(&operands, "once") || directive_take_file_name(&operands, &name))
            touch(operands.data, operands.size);
}

/* As in a worker, passes may read any sound module, but rewrite only a valid one. */
static enum pass_consent if_valid(void *context, struct error *error)
{
    const struct span *module = context;
    return spirv_validate((const uint32_t *)module->data, module->size / sizeof(uint32_t), error)
               ? PASS_GO_ON
               : PASS_FAIL;
}

static bool run_passes(const struct module_head *head, struct span module)
{
    const uint32_t *words = (const uint32_t *)module.data;
    const size_t count = module.size / sizeof *words;
    struct error error;
    bool has_unknown = false;
    if (!spirv_check_structure(words, count, &has_unknown, &error))
        return false;
    spirv_check_extents(words, count, head->target == SHC_TARGET_MSL, &error);
    /* The optimizer is SPIRV-Tools' own. */
    const struct pass_plan plan = {
        .passes = head->passes & SHC_PASS_ALL & ~(uint32_t)SHC_PASS_OPTIMIZE,
        .target = (shc_target)(head->target % (SHC_TARGET_SPIRV + 1)),
        .spec_values = &head->spec_value,
        .spec_value_count = head->spec_value.bits != 0,
        .before_rewrite = if_valid,
        .context = &module,
    };
    struct pass_output output;
    if (!passes_run(&plan, words, count, &output, &error))
        return false;
    PROMISE(!output.changed == !output.words);
    if (output.words)
        PROMISE_THAT(spirv_validate(output.words, output.count, &error), error.message);
    free(output.words);
    return output.changed;
}

bool fuzz_modules(struct span input)
{
    struct reader reader = reader_of(input);
    struct module_head head;
    reader_copy(&reader, &head, sizeof head);
    if (reader.failed)
        return false;
    if (scan(SHC_LANGUAGE_SPIRV, reader.rest))
        return run_passes(&head, reader.rest);
    scan_directives(reader.rest);
    return scan(SHC_LANGUAGE_DXBC, reader.rest);
}
