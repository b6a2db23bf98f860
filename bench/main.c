/* bench [FOLDER] [SUITE]... prints a Markdown report. The main workload is the .spv files under
 * FOLDER, else $SHADERCACHE_CORPUS/engine, else generated modules. */
#include "bench/suites.h"
#include "common/location.h"

#include <stdlib.h>

enum inputs {
    MAIN_INPUTS = 1 << 0,
    OTHER_INPUTS = 1 << 1
};

static const struct {
    const char *name;
    void (*run)(const struct workload *workload);
    unsigned inputs;
} suites[] = {
    {"hits", bench_hits, MAIN_INPUTS | OTHER_INPUTS},
    {"misses", bench_misses, MAIN_INPUTS | OTHER_INPUTS},
    {"targets", bench_targets, MAIN_INPUTS | OTHER_INPUTS},
    {"blobs", bench_blobs, MAIN_INPUTS | OTHER_INPUTS},
    {"passes", bench_passes, MAIN_INPUTS | OTHER_INPUTS},
    {"remote", bench_remote, MAIN_INPUTS | OTHER_INPUTS},
    {"eviction", bench_eviction, MAIN_INPUTS},
    {"million", bench_million, MAIN_INPUTS},
    {"starts", bench_starts, MAIN_INPUTS},
    {"packs", bench_packs, MAIN_INPUTS | OTHER_INPUTS},
    {"compaction", bench_compaction, MAIN_INPUTS},
    {"processes", bench_processes, MAIN_INPUTS | OTHER_INPUTS},
    {"spirv-cross", bench_drop_in, MAIN_INPUTS | OTHER_INPUTS},
    {"sources", bench_sources, MAIN_INPUTS},
    {"shim", bench_shim, MAIN_INPUTS},
};

static bool is_chosen[ARRAY_SIZE(suites)];
static bool has_choice;

static bool choose_suite(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
        if (strcmp(name, suites[i].name) == 0)
            return has_choice = is_chosen[i] = true;
    return false;
}

static bool wants(size_t suite, enum inputs inputs)
{
    return (!has_choice || is_chosen[suite]) && suites[suite].inputs & inputs;
}

static void run_suites(struct workload workload, enum inputs inputs)
{
    workload.is_main = inputs == MAIN_INPUTS;
    for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
        if (wants(i, inputs))
            suites[i].run(&workload);
}

static void run_on_other_inputs(const char *corpus)
{
    bool is_wanted = false;
    for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
        is_wanted |= wants(i, OTHER_INPUTS);
    if (!is_wanted)
        return;
    if (corpus) {
        run_suites(workload_load("apps", text("%s/apps", corpus)), OTHER_INPUTS);
        run_suites(workload_load("stages", text("%s/stages", corpus)), OTHER_INPUTS);
    }
    run_suites(workload_generate("generated, 400 KB", 400 * KIB, 8), OTHER_INPUTS);
    run_suites(workload_generate("generated, 4 MB", 4 * MIB, 2), OTHER_INPUTS);
}

int main(int argc, char **argv)
{
    const char *folder = nullptr;
    for (int i = 1; i < argc; i++)
        if (!choose_suite(argv[i]) && !(folder = realpath(argv[i], nullptr)))
            err(2, "%s is no suite and no folder", argv[i]);
    const char *corpus = environment_value("SHADERCACHE_CORPUS");
    corpus = corpus ? realpath(corpus, nullptr) : nullptr;
    setenv("VKD3D_SHADER_DEBUG", "none", 1);
    rig_open();
    if (folder) {
        run_suites(workload_load(strrchr(folder, '/') + 1, folder), MAIN_INPUTS);
    } else {
        run_suites(corpus ? workload_load("engine", text("%s/engine", corpus))
                          : workload_generate("generated, 20 KB", 20 * KIB, 200),
                   MAIN_INPUTS);
        run_on_other_inputs(corpus);
    }
    report_gaps();
    return EXIT_SUCCESS;
}
