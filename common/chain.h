/* Input that is not SPIR-V takes two steps, each cached under its own key: the request as it is
 * yields a module, and that module is then converted by the same request. It counts as one
 * hit or miss: at the first step that misses, or else at the last. */
#ifndef COMMON_CHAIN_H
#define COMMON_CHAIN_H

#include "common/shadercache-types.h"

static inline bool chain_has_second_step(const shc_request *request)
{
    return request->language != SHC_LANGUAGE_SPIRV &&
           (request->target != SHC_TARGET_SPIRV || request->passes || request->spec_value_count ||
            request->validation != SHC_VALIDATE_STRUCTURE);
}

static inline shc_request chain_second_step(const shc_request *request)
{
    shc_request second = *request;
    second.language = SHC_LANGUAGE_SPIRV;
    second.define_count = second.include_count = second.register_count = 0;
    return second;
}

/* Only a module can be validated, so full validation is the second step's concern. */
static inline bool chain_needs_verdict(const shc_request *request)
{
    return request->language == SHC_LANGUAGE_SPIRV && request->validation == SHC_VALIDATE_FULL;
}

#endif
