/* The vkd3d shim against the function that it stands in for. */
#include "bench/suites.h"
#include "common/clock.h"
#include "common/location.h"
#include "tests/sources/dxbc_sample.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <vkd3d_shader.h>

#define GENERATED 200
#define HIT_ROUNDS 20
/* Between compiles a game builds a pipeline, which takes at least this long. */
#define PAUSE_US 500

static PFN_vkd3d_shader_compile shim_compile;

static double time_call(PFN_vkd3d_shader_compile compile, struct buffer dxbc,
                        struct vkd3d_shader_code *code)
{
    const struct vkd3d_shader_compile_info info = {.source = {dxbc.data, dxbc.size},
                                                   .source_type = VKD3D_SHADER_SOURCE_DXBC_TPF,
                                                   .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY};
    const double start = now_us();
    REQUIRE(compile(&info, code, nullptr) == VKD3D_OK);
    return now_us() - start;
}

/* Each goes first for every other shader, as the second finds the processor's caches warm. */
static void race(const char *what, const struct buffer *shaders, size_t count, size_t rounds,
                 uint32_t pause_us)
{
    const PFN_vkd3d_shader_compile functions[] = {shim_compile, vkd3d_shader_compile};
    struct samples times[2] = {};
    for (size_t i = 0; i < count * rounds; i++) {
        struct vkd3d_shader_code codes[2];
        for (size_t turn = i; turn < i + 2; turn++) {
            if (pause_us)
                sleep_us(pause_us);
            samples_add(&times[turn % 2],
                        time_call(functions[turn % 2], shaders[i % count], &codes[turn % 2]));
        }
        REQUIRE(codes[0].size == codes[1].size &&
                memcmp(codes[0].code, codes[1].code, codes[0].size) == 0);
        vkd3d_shader_free_shader_code(&codes[0]);
        vkd3d_shader_free_shader_code(&codes[1]);
    }
    report((struct comparison){what, samples_median(&times[0]), "vkd3d_shader_compile",
                               samples_median(&times[1]), 0, UNIT_US});
}

static void measure(const char *name, const struct buffer *shaders, size_t count)
{
    const int64_t expected = rig_statistic("conversions") + (int64_t)count;
    race(text("A miss, %s", name), shaders, count, 1, PAUSE_US);
    for (int waits = 0; rig_statistic("conversions") < expected; waits++) {
        REQUIRE(waits < 3000);
        sleep_us(10000);
    }
    race(text("A hit, %s", name), shaders, count, HIT_ROUNDS, 0);
    REQUIRE(rig_statistic("conversions") == expected);
}

static void measure_generated(size_t size)
{
    struct buffer shaders[GENERATED];
    for (uint32_t i = 0; i < GENERATED; i++)
        shaders[i] = dxbc_sample(i, size);
    measure(text("%zu bytes", shaders[0].size), shaders, GENERATED);
    for (size_t i = 0; i < GENERATED; i++)
        buffer_free(&shaders[i]);
}

static void measure_corpus(const char *corpus)
{
    glob_t found;
    if (!corpus || glob(text("%s/dxbc/*/*.dxbc", corpus), 0, nullptr, &found) != 0)
        return;
    struct buffer *shaders = calloc(found.gl_pathc, sizeof *shaders);
    REQUIRE(shaders);
    for (size_t i = 0; i < found.gl_pathc; i++)
        shaders[i] = load_file(found.gl_pathv[i]);
    measure("the corpus", shaders, found.gl_pathc);
    for (size_t i = 0; i < found.gl_pathc; i++)
        buffer_free(&shaders[i]);
    free(shaders);
    globfree(&found);
}

void bench_shim(const struct workload *)
{
    report_heading("The vkd3d shim");
    rig_new_cache();
    void *shim = dlopen(SHIM_PATH, RTLD_NOW);
    void *function = shim ? dlsym(shim, "vkd3d_shader_compile") : nullptr;
    REQUIRE(function);
    memcpy(&shim_compile, &function, sizeof function);
    measure_corpus(environment_value("SHADERCACHE_CORPUS"));
    measure_generated(0);
    measure_generated(8 * KIB);
}
