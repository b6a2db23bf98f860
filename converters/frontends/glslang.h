/* glslang, whose C interface can set neither an entry point nor file names. */
#ifndef CONVERTERS_FRONTENDS_GLSLANG_H
#define CONVERTERS_FRONTENDS_GLSLANG_H

#ifdef __cplusplus
extern "C" {
#endif

#include "common/buffer.h"
#include "common/shadercache-types.h"

enum glsl_profile {
    PROFILE_NONE,
    PROFILE_CORE,
    PROFILE_COMPATIBILITY,
    PROFILE_ES
};

struct register_shifts {
    uint32_t cbv;
    uint32_t srv;
    uint32_t uav;
    uint32_t sampler;
};

struct glslang_job {
    /* Gives the language, stage, entry point and includes. */
    const shc_request *request;
    struct span text;
    const char *preamble;
    shc_source_rules rules; /* not SHC_RULES_AUTO */
    uint32_t vulkan_minor;
    /* GLSL's #version, which must be one that exists. */
    uint32_t version;
    enum glsl_profile profile;
    struct register_shifts shifts;
};

/* Appends the module or, on failure, glslang's log and a NUL. */
bool glslang_run(const struct glslang_job *job, struct buffer *module, struct buffer *log);

#ifdef __cplusplus
}
#endif

#endif
