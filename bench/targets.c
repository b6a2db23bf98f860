/* Misses and hits for the targets other than MSL, against converting in process. */
#include "bench/direct.h"
#include "bench/suites.h"

#include <stdlib.h>

#define MOST_SHADERS 300

static const struct target {
    const char *name;
    shc_target target;
    shc_option options[2];
    size_t option_count;
    /* The targets that give no text are set against a conversion to MSL. */
    char *(*direct)(const shc_request *request);
} targets[] = {
    {"GLSL",
     SHC_TARGET_GLSL,
     {{SHC_OPTION_VERSION, 450}, {SHC_OPTION_VULKAN_SEMANTICS, 1}},
     2,
     direct_glsl},
    {"ESSL",
     SHC_TARGET_ESSL,
     {{SHC_OPTION_VERSION, 320}, {SHC_OPTION_VULKAN_SEMANTICS, 1}},
     2,
     direct_glsl},
    {"HLSL", SHC_TARGET_HLSL, {{SHC_OPTION_SHADER_MODEL, 51}}, 1, direct_hlsl},
    {"SPIR-V", SHC_TARGET_SPIRV, {}, 0, direct_msl},
    {"reflection", SHC_TARGET_REFLECTION, {}, 0, direct_msl},
};

struct times {
    struct samples direct;
    struct samples misses;
    struct samples hits;
};

static double time_call(shc_client *client, const shc_request *request, shc_served served,
                        const char *expected)
{
    shc_result result;
    const double start = now_us();
    REQUIRE(shc_convert(client, request, &result) == SHC_OK);
    const double took = now_us() - start;
    REQUIRE(result.served == served);
    REQUIRE(!expected || result.facts.passes || strcmp(result.code, expected) == 0);
    shc_result_release(&result);
    return took;
}

static void time_shader(shc_client *client, const struct target *target, shc_request request,
                        struct times *times)
{
    request.target = target->target;
    request.options = target->options;
    request.option_count = target->option_count;
    const double start = now_us();
    char *converted = target->direct(&request);
    if (!converted)
        return;
    samples_add(&times->direct, now_us() - start);
    const char *expected = target->direct == direct_msl ? nullptr : converted;
    samples_add(&times->misses, time_call(client, &request, SHC_SERVED_CONVERTED, expected));
    samples_add(&times->hits, time_call(client, &request, SHC_SERVED_MEMORY, expected));
    free(converted);
}

void bench_targets(const struct workload *workload)
{
    report_heading("Other targets: %s", workload->name);
    rig_new_cache();
    shc_client *client = rig_client("game");
    convert_checked(client, &workload->shaders[0]);
    const size_t count = MIN(workload->count, MOST_SHADERS);
    for (const struct target *target = targets; target < targets + ARRAY_SIZE(targets); target++) {
        struct times times = {};
        for (size_t i = 0; i < count; i++)
            time_shader(client, target, workload->shaders[i * workload->count / count].request,
                        &times);
        if (!times.direct.values.size)
            continue;
        const char *peer = target->direct == direct_msl ? "SPIRV-Cross to MSL" : "SPIRV-Cross";
        const double direct = samples_median(&times.direct);
        report((struct comparison){text("A miss for %s", target->name),
                                   samples_median(&times.misses), peer, direct, 0, UNIT_US});
        report((struct comparison){"The hit after it", samples_median(&times.hits), peer, direct, 0,
                                   UNIT_US});
    }
    shc_client_destroy(&client);
}
