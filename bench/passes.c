/* What the structure check and the passes cost, beside a conversion and SPIRV-Tools' optimizer. */
#include "converters/passes/passes.h"
#include "bench/direct.h"
#include "bench/suites.h"
#include "converters/passes/optimizer.h"
#include "converters/spirv/structure.h"
#include "converters/spirv/tools.h"

#include <glob.h>
#include <stdlib.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    FIRST_FOUR = SHC_PASS_SPECIALIZE | SHC_PASS_INHERIT_QUALIFIERS |
                 SHC_PASS_RETAIN_GEOMETRY_OUTPUTS | SHC_PASS_COMPACT_TEMPS,
    /* Beyond this the optimizer takes minutes. */
    MOST_TO_OPTIMIZE = 128 * KIB,
    GROWTH_ROUNDS = 9
};

#define IDLE_TARGET 0.02
#define OPTIMIZER_TARGET 0.1
#define GROWTH_TARGET 2

/* For work that is long enough to be interrupted. Reading this clock takes a system call. */
static double cpu_us(void)
{
    struct timespec time;
    REQUIRE(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double time_passes(uint32_t passes, shc_target target, struct span module, bool *changed)
{
    /* The idle default passes take less time than cpu_us itself. */
    double (*const clock_us)(void) = passes == FIRST_FOUR ? cpu_us : now_us;
    const struct pass_plan plan = {.passes = passes, .target = target};
    struct pass_output output;
    struct error error;
    const double start = clock_us();
    if (!passes_run(&plan, (const uint32_t *)module.data, module.size / 4, &output, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    free(output.words);
    *changed = output.changed;
    return clock_us() - start;
}

static double time_structure(struct span module)
{
    struct error error;
    bool has_unknown;
    const double start = now_us();
    REQUIRE(spirv_check_structure((const uint32_t *)module.data, module.size / 4, &has_unknown,
                                  &error));
    return now_us() - start;
}

static double time_optimizer(struct span module)
{
    const double start = cpu_us();
    const struct optimized optimized =
        optimizer_run((const uint32_t *)module.data, module.size / 4);
    REQUIRE(optimized.words);
    free(optimized.words);
    return cpu_us() - start;
}

static double take_median(struct samples *samples)
{
    const double median = samples_median(samples);
    samples_free(samples);
    return median;
}

static void measure_against_conversion(const struct workload *workload)
{
    struct samples direct = {}, structure = {}, idle = {}, all = {};
    for (size_t i = 0; i < workload->count; i++) {
        const shc_request *request = &workload->shaders[i].request;
        const struct span module = span_of(request->code, request->size);
        bool changed;
        samples_add(&structure, time_structure(module));
        samples_add(&idle,
                    time_passes(SHC_PASS_INHERIT_QUALIFIERS, SHC_TARGET_MSL, module, &changed));
        REQUIRE(!changed);
        samples_add(&all, time_passes(FIRST_FOUR, SHC_TARGET_MSL, module, &changed));
        const double start = cpu_us();
        free(direct_msl(request));
        samples_add(&direct, cpu_us() - start);
    }
    const char *peer = "SPIRV-Cross to MSL";
    const double conversion = take_median(&direct);
    report((struct comparison){"Structure check", take_median(&structure), peer, conversion, 0,
                               UNIT_US});
    report((struct comparison){"Default passes with nothing to do", take_median(&idle), peer,
                               conversion, IDLE_TARGET, UNIT_US});
    report((struct comparison){"The first four passes", take_median(&all), peer, conversion, 0,
                               UNIT_US});
}

static void measure_against_optimizer(const struct workload *workload)
{
    double ours = 0, peer = 0;
    for (size_t i = 0; i < workload->count; i++) {
        const shc_request *request = &workload->shaders[i].request;
        const struct span module = span_of(request->code, request->size);
        bool changed;
        if (module.size > MOST_TO_OPTIMIZE)
            continue;
        ours += time_passes(FIRST_FOUR, SHC_TARGET_MSL, module, &changed);
        peer += time_optimizer(module);
    }
    if (peer > 0)
        report((struct comparison){"The first four passes, all modules", ours,
                                   "`spirv-opt -O` in process", peer, OPTIMIZER_TARGET, UNIT_US});
}

/* Metal has no geometry stage, so the workload itself leaves these out. */
static void measure_geometry(const struct workload *workload)
{
    glob_t found;
    if (glob(text("%s/*/*.geom.spv", workload->folder), 0, nullptr, &found) != 0)
        return;
    struct samples direct = {}, idle = {};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer module = load_file(found.gl_pathv[i]);
        bool changed;
        const double ours =
            time_passes(SHC_PASS_INHERIT_QUALIFIERS | SHC_PASS_RETAIN_GEOMETRY_OUTPUTS,
                        SHC_TARGET_GLSL, buffer_span(&module), &changed);
        const double start = cpu_us();
        char *converted = direct_glsl(&(shc_request){.code = module.data, .size = module.size});
        if (converted && !changed) {
            samples_add(&direct, cpu_us() - start);
            samples_add(&idle, ours);
        }
        free(converted);
        buffer_free(&module);
    }
    globfree(&found);
    if (idle.values.size)
        report((struct comparison){"Default passes with nothing to do, geometry shaders",
                                   take_median(&idle), "SPIRV-Cross to GLSL", take_median(&direct),
                                   IDLE_TARGET, UNIT_US});
}

static const char prologue[] =
    "OpCapability Geometry OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint Geometry %main \"main\" %out %in\n"
    "OpExecutionMode %main InputPoints OpExecutionMode %main OutputPoints\n"
    "OpExecutionMode %main OutputVertices 1 OpDecorate %mode SpecId 0\n"
    "OpDecorate %out Location 0 OpDecorate %in BuiltIn PrimitiveId\n"
    "%void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %int = OpTypeInt 32 1\n"
    "%temp = OpTypePointer Function %int %output = OpTypePointer Output %int\n"
    "%input = OpTypePointer Input %int %mode = OpSpecConstant %int 3\n"
    "%out = OpVariable %output Output %in = OpVariable %input Input\n"
    "%main = OpFunction %void None %fn %start = OpLabel\n";

/* @ stands for the number of the step, and # for the next one's. */
static const char step[] =
    "%b@ = OpLabel OpStore %v@ %mode OpBranch %head@\n"
    "%head@ = OpLabel %x@ = OpLoad %int %v@ %twice@ = OpIAdd %int %mode %mode\n"
    "%more@ = OpSLessThan %bool %x@ %limit OpLoopMerge %done@ %body@ None\n"
    "OpBranchConditional %more@ %body@ %done@\n"
    "%body@ = OpLabel %y@ = OpIAdd %int %x@ %twice@ OpStore %v@ %y@\n"
    "OpStore %out %y@ OpBranch %head@\n"
    "%done@ = OpLabel OpEmitVertex OpBranch %b#\n";

/* One function of many loops, each with a variable, a sum to fold and an emit: work for the flow
 * graph and the solver, where time would first grow faster than size. */
static struct buffer make_module(size_t steps, bool in_one_loop)
{
    struct buffer text = {}, module = {};
    buffer_printf(&text, "%s", prologue);
    for (size_t i = 0; i < steps; i++)
        buffer_printf(&text, "%%v%zu = OpVariable %%temp Function\n", i);
    buffer_printf(&text, "%%limit = OpLoad %%int %%in %%again = OpIEqual %%bool %%limit %%mode\n"
                         "OpBranch %%outer %%outer = OpLabel\n");
    if (in_one_loop)
        buffer_printf(&text, "OpLoopMerge %%end %%b%zu None\n", steps);
    buffer_printf(&text, "OpBranch %%b0\n");
    for (size_t i = 0; i < steps; i++) {
        for (const char *c = step; *c; c++) {
            if (*c == '@' || *c == '#')
                buffer_printf(&text, "%zu", i + (*c == '#'));
            else
                buffer_append(&text, c, 1);
        }
    }
    buffer_printf(&text, "%%b%zu = OpLabel %s %%end %%end = OpLabel OpReturn OpFunctionEnd\n",
                  steps, in_one_loop ? "OpBranchConditional %again %outer" : "OpBranch");
    struct error error;
    if (text.failed || !spirv_assemble(buffer_span(&text), &module, &error))
        errx(EXIT_FAILURE, "%s", text.failed ? "out of memory" : error.message);
    buffer_free(&text);
    return module;
}

/* Left to itself, malloc would serve only the small job from pages that it already has. */
static double time_on_fresh_pages(const struct buffer *module)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    bool changed;
    return time_passes(FIRST_FOUR, SHC_TARGET_GLSL, buffer_span(module), &changed);
}

static void measure_growth(size_t size, bool in_one_loop)
{
    struct buffer sample = make_module(100, in_one_loop);
    const size_t steps = size * 100 / sample.size + 1;
    struct buffer small = make_module(steps, in_one_loop);
    struct buffer large = make_module(10 * steps + steps / 4, in_one_loop);
    struct samples small_times = {}, large_times = {};
    for (size_t i = 0; i < GROWTH_ROUNDS; i++) {
        samples_add(&small_times, time_on_fresh_pages(&small));
        samples_add(&large_times, time_on_fresh_pages(&large));
    }
    const double scale = (double)large.size / (double)small.size;
    report((struct comparison){text("The first four passes, %zu KB of loops %s", large.size / 1000,
                                    in_one_loop ? "within one loop" : "in a row"),
                               take_median(&large_times),
                               text("%zu KB, scaled linearly", small.size / 1000),
                               take_median(&small_times) * scale, GROWTH_TARGET, UNIT_US});
    buffer_free(&sample);
    buffer_free(&small);
    buffer_free(&large);
}

void bench_passes(const struct workload *workload)
{
    report_heading("Passes: %s", workload->name);
    measure_against_conversion(workload);
    measure_against_optimizer(workload);
    measure_geometry(workload);
    if (!workload->is_main)
        return;
    size_t largest = 0;
    for (size_t i = 0; i < workload->count; i++)
        largest = MAX(largest, workload->shaders[i].request.size);
    measure_growth(largest, false);
    measure_growth(largest, true);
}
