#include "bench/workload.h"

#include "bench/direct.h"
#include "bench/measure.h"
#include "bench/rig.h"

#include <stdlib.h>
#include <sys/stat.h>

#define BATCH_WINDOW 64

/* A pipeline layout for two stages. Its first 64 entries cover 24 bindings of set 0 and 8 of set 1;
 * the rest add further sets. */
static const shc_binding *layout(void)
{
    static shc_binding bindings[MOST_BINDINGS];
    for (uint32_t i = 0; i < MOST_BINDINGS; i++) {
        const uint32_t slot = i / 2;
        bindings[i] = (shc_binding){.stage = i % 2 ? SHC_STAGE_FRAGMENT : SHC_STAGE_VERTEX,
                                    .set = slot < 24   ? 0
                                           : slot < 32 ? 1
                                                       : 1 + slot / 32,
                                    .binding = slot < 24   ? slot
                                               : slot < 32 ? slot - 24
                                                           : slot % 32,
                                    .count = 1,
                                    .buffer = slot,
                                    .texture = slot,
                                    .sampler = slot};
    }
    return bindings;
}

static bool load_shader(const char *path, struct shader *shader)
{
    static const shc_option version = {SHC_OPTION_MSL_VERSION, SHC_MSL_VERSION(2, 3)};
    static shc_use uses[MOST_BINDINGS];
    struct buffer module = load_file(path);
    *shader = (struct shader){.path = path,
                              .request = {.code = module.data,
                                          .size = module.size,
                                          .options = &version,
                                          .option_count = 1,
                                          .bindings = layout(),
                                          .binding_count = USUAL_BINDINGS,
                                          .binding_uses = uses}};
    const char *expected = direct_msl(&shader->request);
    shader->expected = span_of(expected, expected ? strlen(expected) : 0);
    return expected && shc_module_create(module.data, module.size, &shader->module) == SHC_OK;
}

/* A stage that Metal lacks is refused, and a pass makes the text differ from the peer's. */
static bool is_comparable(shc_client *client, const struct shader *shader)
{
    shc_result result;
    const bool comparable =
        shc_convert(client, &shader->request, &result) == SHC_OK && !result.facts.passes;
    if (comparable)
        require_text(shader, result.code, result.size);
    shc_result_release(&result);
    return comparable;
}

struct workload workload_load(const char *name, const char *folder)
{
    time_program(
        ARGUMENTS("sh", "-c", "find \"$0\" -name '*.spv' -print0 | LC_ALL=C sort -z", folder),
        "paths");
    const struct buffer paths = load_file("paths");
    struct buffer shaders = {};
    shc_client *client = rig_client("loader");
    for (size_t at = 0; at < paths.size; at += strlen((char *)paths.data + at) + 1) {
        struct shader shader;
        if (load_shader((char *)paths.data + at, &shader) && is_comparable(client, &shader))
            buffer_append(&shaders, &shader, sizeof shader);
    }
    shc_client_destroy(&client);
    if (!shaders.size)
        errx(1, "no .spv file under %s converts to MSL", folder);
    return (struct workload){name, folder, (struct shader *)shaders.data,
                             shaders.size / sizeof(struct shader), false};
}

struct workload workload_generate(const char *name, size_t module_size, size_t count)
{
    /* About what one function below takes in SPIR-V. */
    constexpr size_t FUNCTION_BYTES = 850;
    const char *folder = text("generated-%zu", module_size);
    mkdir(folder, S_IRWXU);
    for (size_t number = 0; number < count; number++) {
        struct buffer source = {};
        buffer_printf(&source, "#version 450\nlayout(binding = 0) uniform U { vec4 tints[16]; };\n"
                               "layout(binding = 1) uniform sampler2D image;\n"
                               "layout(location = 0) in vec4 start;\n"
                               "layout(location = 0) out vec4 colour;\n");
        const size_t functions = module_size / FUNCTION_BYTES + 1;
        for (size_t i = 0; i < functions; i++)
            buffer_printf(&source,
                          "vec4 step%zu(vec4 c) { vec4 t = texture(image, c.xy * %zu.%zu);\n"
                          "  for (int i = 0; i < 4; i++) t = mix(t, tints[i + %zu], c.w);\n"
                          "  return t.x > c.z ? t : c; }\n",
                          i, number, i, i % 12);
        buffer_printf(&source, "void main() { vec4 c = start;\n");
        for (size_t i = 0; i < functions; i++)
            buffer_printf(&source, "c = step%zu(c);\n", i);
        buffer_printf(&source, "colour = c; }\n");
        save_file("generated.frag", buffer_span(&source));
        buffer_free(&source);
        time_program(ARGUMENTS("glslangValidator", "-V", "generated.frag", "-o",
                               text("%s/%zu.frag.spv", folder, number)),
                     nullptr);
    }
    return workload_load(name, folder);
}

void require_text(const struct shader *shader, const void *found, size_t size)
{
    if (size != shader->expected.size || memcmp(found, shader->expected.data, size) != 0)
        errx(1, "%s: the text differs from SPIRV-Cross's", shader->path);
}

static shc_served check_result(const struct shader *shader, shc_status status, shc_result *result)
{
    if (status != SHC_OK)
        errx(1, "%s: %s", shader->path, result->message);
    require_text(shader, result->code, result->size);
    const shc_served served = result->served;
    shc_result_release(result);
    return served;
}

shc_served convert_checked(shc_client *client, const struct shader *shader)
{
    shc_result result;
    return check_result(shader, shc_convert(client, &shader->request, &result), &result);
}

void convert_batch(shc_client *client, const struct workload *workload)
{
    shc_queue *queue;
    REQUIRE(shc_queue_create(client, &queue) == SHC_OK);
    for (size_t submitted = 0, collected = 0; collected < workload->count; collected++) {
        for (; submitted < MIN(workload->count, collected + BATCH_WINDOW); submitted++)
            REQUIRE(shc_queue_submit(queue, &workload->shaders[submitted].request,
                                     SHC_PRIORITY_NORMAL, submitted) == SHC_OK);
        shc_completion done;
        REQUIRE(shc_queue_collect(queue, -1, &done) == SHC_OK);
        check_result(&workload->shaders[done.tag], done.status, &done.result);
    }
    shc_queue_destroy(&queue);
}

void shuffle(size_t *order, size_t count)
{
    static unsigned short seed[3];
    for (size_t i = 0; i < count; i++) {
        const size_t other = (size_t)nrand48(seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}
