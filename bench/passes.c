/* What the passes cost, as ratios of CPU time within one run.
 *
 *     passes CORPUS [STRIDE]      takes every STRIDEth module
 */
#include "converters/passes/passes.h"
#include "converters/passes/optimizer.h"
#include "converters/spirv/grammar.h"
#include "converters/spirv/structure.h"
#include "converters/spirv/tools.h"
#include "tests/passes/cross.h"

#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    FIRST_FOUR = SHC_PASS_SPECIALIZE | SHC_PASS_INHERIT_QUALIFIERS |
                 SHC_PASS_RETAIN_GEOMETRY_OUTPUTS | SHC_PASS_COMPACT_TEMPS,
    DEFAULTS = SHC_PASS_INHERIT_QUALIFIERS | SHC_PASS_RETAIN_GEOMETRY_OUTPUTS,
    GROWTH_REPEATS = 8
};

/* Microseconds, summed over modules. */
struct totals {
    size_t modules;
    double convert, structure, first_four, optimize;
    double idle_convert, idle;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static const uint32_t *words_of(struct span module)
{
    return (const uint32_t *)module.data;
}

static double time_passes(uint32_t passes, struct span module, int repeats, uint32_t *changed)
{
    const struct pass_plan plan = {.passes = passes, .target = SHC_TARGET_GLSL};
    struct pass_output output;
    struct error error;
    const double start = now();
    for (int i = 0; i < repeats; i++) {
        if (!passes_run(&plan, words_of(module), module.size / 4, &output, &error))
            errx(EXIT_FAILURE, "%s", error.message);
        free(output.words);
        *changed = output.changed;
    }
    return (now() - start) / repeats;
}

static void measure(struct span module, struct totals *totals)
{
    struct error error;
    bool has_unknown;
    double start = now();
    if (!cross_converts(module, SHC_TARGET_GLSL, &error))
        return;
    const double convert = now() - start;
    totals->modules++;
    totals->convert += convert;

    start = now();
    if (!spirv_check_structure(words_of(module), module.size / 4, &has_unknown, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    totals->structure += now() - start;

    uint32_t changed;
    const double defaults = time_passes(DEFAULTS, module, 1, &changed);
    if (!changed) {
        totals->idle += defaults;
        totals->idle_convert += convert;
    }
    totals->first_four += time_passes(FIRST_FOUR, module, 1, &changed);

    start = now();
    const struct optimized optimized = optimizer_run(words_of(module), module.size / 4);
    totals->optimize += now() - start;
    if (!optimized.words)
        errx(EXIT_FAILURE, "%s", optimized.problem);
    free(optimized.words);
}

/* The result lasts until the next call. */
static struct span read_module(const char *path)
{
    static uint32_t words[MIB];
    FILE *file = fopen(path, "rb");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    const size_t size = fread(words, 1, sizeof words, file);
    if (!feof(file))
        errx(EXIT_FAILURE, "%s: unreadable, or over %zu bytes", path, sizeof words);
    fclose(file);
    return span_of(words, size);
}

/* Returns the size of the largest module. */
static size_t measure_files(const char *corpus, const char *pattern, size_t stride)
{
    char paths[PATH_MAX];
    snprintf(paths, sizeof paths, "%s/%s", corpus, pattern);
    glob_t found;
    if (glob(paths, 0, NULL, &found))
        errx(EXIT_FAILURE, "nothing matches %s", paths);
    struct totals sum = {0};
    size_t largest = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const struct span module = read_module(found.gl_pathv[i]);
        largest = MAX(largest, module.size);
        if (i % stride == 0)
            measure(module, &sum);
    }
    globfree(&found);
    const double count = (double)sum.modules;
    printf("%-18s %7zu %10.0f %9.2f%% %7.2f%% %10.1f %8.0f %7.1fx\n", pattern, sum.modules,
           sum.convert / count, 100 * sum.structure / sum.convert,
           100 * sum.idle / sum.idle_convert, sum.first_four / count, sum.optimize / count,
           sum.optimize / sum.first_four);
    return largest;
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
    struct buffer text = {0}, module = {0};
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

static void measure_growth(size_t largest, bool in_one_loop)
{
    struct buffer sample = make_module(100, in_one_loop);
    const size_t steps = largest * 100 / sample.size + 1;
    buffer_free(&sample);
    double times[2], sizes[2];
    for (size_t i = 0; i < 2; i++) {
        struct buffer module = make_module(i ? 10 * steps + steps / 4 : steps, in_one_loop);
        uint32_t changed;
        times[i] = time_passes(FIRST_FOUR, buffer_span(&module), GROWTH_REPEATS, &changed);
        sizes[i] = (double)module.size;
        buffer_free(&module);
    }
    printf("%-24s %4.0f KB in %5.0f us, %5.0f KB in %6.0f us: %.2fx the time per byte\n",
           in_one_loop ? "loops within one loop" : "loops in a row", sizes[0] / 1e3, times[0],
           sizes[1] / 1e3, times[1], times[1] / sizes[1] / (times[0] / sizes[0]));
}

int main(int argc, char **argv)
{
    const size_t stride = argc == 3 ? strtoul(argv[2], NULL, 10) : 1;
    if (argc < 2 || argc > 3 || !stride)
        errx(2, "usage: passes CORPUS [STRIDE]");
#ifdef __GLIBC__
    /* By default small jobs reuse freed pages and large ones fault in new ones. Treat all alike. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_MAX, 0);
#endif
    puts("Means in us; the structure check and idle default passes as shares of a GLSL conversion");
    printf("%-18s %7s %10s %10s %8s %10s %8s %8s\n", "", "modules", "convert", "structure", "idle",
           "passes 1-4", "-O", "-O / 1-4");
    const size_t largest = measure_files(argv[1], "*/*/*.spv", stride);
    measure_files(argv[1], "*/*/*.geom.spv", stride);
    puts("\nPasses 1-4 on one function as large as the largest module, and on one ten times as "
         "large");
    measure_growth(largest, false);
    measure_growth(largest, true);
    return EXIT_SUCCESS;
}
