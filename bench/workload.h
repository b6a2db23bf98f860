/* A set of modules, each with its request for MSL and the text that SPIRV-Cross gives for it. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "client-lib/shadercache.h"
#include "common/buffer.h"

#define USUAL_BINDINGS 64
#define MOST_BINDINGS 512

struct shader {
    const char *path;
    shc_request request;
    shc_module *module;
    struct span expected;
};

struct workload {
    const char *name;
    const char *folder;
    struct shader *shaders;
    size_t count;
    /* The targets are stated for the main workload; on the others they are only a comparison. */
    bool is_main;
};

/* Takes the .spv files under a folder that convert to MSL unchanged by any pass. */
struct workload workload_load(const char *name, const char *folder);
/* Generates modules of about this size into a folder, and loads them. */
struct workload workload_generate(const char *name, size_t module_size, size_t count);

static inline double workload_target(const struct workload *workload, double target)
{
    return workload->is_main ? target : 0;
}

/* Converts through the cache, requires the right text, and says where it came from. */
shc_served convert_checked(shc_client *client, const struct shader *shader);
/* The same for all, through a queue. */
void convert_batch(shc_client *client, const struct workload *workload);

void require_text(const struct shader *shader, const void *found, size_t size);

/* The same orders in every run. */
void shuffle(size_t *order, size_t count);

#endif
