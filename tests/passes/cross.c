#include "tests/passes/cross.h"

#include <spirv_cross/spirv_cross_c.h>

static bool compile(spvc_context context, struct span module, bool msl)
{
    spvc_parsed_ir parsed;
    spvc_compiler compiler;
    spvc_compiler_options options;
    const char *text;
    return !spvc_context_parse_spirv(context, (const SpvId *)module.data, module.size / 4,
                                     &parsed) &&
           !spvc_context_create_compiler(context, msl ? SPVC_BACKEND_MSL : SPVC_BACKEND_GLSL,
                                         parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &compiler) &&
           !spvc_compiler_create_compiler_options(compiler, &options) &&
           !spvc_compiler_options_set_uint(
               options, msl ? SPVC_COMPILER_OPTION_MSL_VERSION : SPVC_COMPILER_OPTION_GLSL_VERSION,
               msl ? 20300 : 450) &&
           !spvc_compiler_install_compiler_options(compiler, options) &&
           (msl || !spvc_compiler_build_combined_image_samplers(compiler)) &&
           !spvc_compiler_compile(compiler, &text);
}

bool cross_converts(struct span module, shc_target target, struct error *error)
{
    spvc_context context;
    if (spvc_context_create(&context))
        return error_out_of_memory(error);
    const bool ok =
        compile(context, module, target == SHC_TARGET_MSL) ||
        error_set(error, SHC_ERROR_CONVERSION, "%s", spvc_context_get_last_error_string(context));
    spvc_context_destroy(context);
    return ok;
}
