/* The daemon's text and reflection against the spirv-cross program's. */
#include "common/hash.h"
#include "tests/support/cache.h"
#include "tests/support/corpus.h"

static const struct {
    const char *flags;
    shc_target target;
    shc_option option;
} settings[] = {
    {"--msl", SHC_TARGET_MSL, {SHC_OPTION_PLATFORM, 1}},
    {"--msl --msl-version 20300", SHC_TARGET_MSL, {SHC_OPTION_MSL_VERSION, 20300}},
    {"", SHC_TARGET_GLSL, {SHC_OPTION_VULKAN_SEMANTICS, 0}},
    {"--version 330 --no-es", SHC_TARGET_GLSL, {SHC_OPTION_VERSION, 330}},
    {"--vulkan-semantics", SHC_TARGET_GLSL, {SHC_OPTION_VULKAN_SEMANTICS, 1}},
    {"--version 320 --es", SHC_TARGET_ESSL, {SHC_OPTION_VERSION, 320}},
    {"--hlsl --shader-model 50", SHC_TARGET_HLSL, {SHC_OPTION_SHADER_MODEL, 50}},
};

/* The hash of the program's text for each conversion in turn, or zero where there is none. */
static struct buffer expected;
static struct reader replay;
static size_t equal, changed, refused, failed;

static shc_status convert(struct span module, size_t setting, shc_result *result)
{
    const shc_request request = {.code = module.data,
                                 .size = module.size,
                                 .target = settings[setting].target,
                                 .options = &settings[setting].option,
                                 .option_count = 1};
    return shc_convert(client, &request, result);
}

static bool run_program(struct span module, const char *flags, struct buffer *text)
{
    char command[128];
    snprintf(command, sizeof command, "exec 2>/dev/null; spirv-cross - %s; exit", flags);
    return tool_run(command, module, text);
}

static void compare_texts(const char *path, struct span module)
{
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        struct buffer text;
        const bool converts = run_program(module, settings[i].flags, &text);
        shc_result result;
        shc_hash hash = {};
        if (convert(module, i, &result) != SHC_OK) {
            const bool is_refusal = strstr(result.message, "cannot express the");
            ck_assert_msg(!converts || is_refusal, "%s %s: %s", path, settings[i].flags,
                          result.message);
            ck_assert_msg(result.message && !strstr(result.message, "crash"), "%s: %s", path,
                          result.message);
            ++*(converts ? &refused : &failed);
        } else if (result.facts.passes) {
            changed++;
        } else if (converts) {
            hash = hash_span(buffer_span(&text));
            ck_assert_msg(hash_equal(hash, hash_bytes(result.code, result.size)), "%s %s differs",
                          path, settings[i].flags);
            equal++;
        }
        buffer_append(&expected, &hash, sizeof hash);
        shc_result_release(&result);
        buffer_free(&text);
    }
}

static void compare_cached(const char *path, struct span module)
{
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        shc_hash hash;
        reader_copy(&replay, &hash, sizeof hash);
        if (!hash.low)
            continue;
        shc_result result;
        ck_assert_msg(convert(module, i, &result) == SHC_OK &&
                          result.served != SHC_SERVED_CONVERTED &&
                          hash_equal(hash, hash_bytes(result.code, result.size)),
                      "%s %s is not cached as it was converted", path, settings[i].flags);
        shc_result_release(&result);
    }
}

static void visit_all(void (*visit)(const char *path, struct span module))
{
    visit_shaders(SOURCE_DIR "/tests/keys/shaders/*.{vert,tesc,tese,geom,frag,comp}", visit);
    visit_corpus("*.spv", 67, visit);
}

START_TEST(text_equals_the_programs_on_a_miss_a_hit_and_after_a_restart)
{
    visit_all(compare_texts);
    for (int round = 0; round < 2; round++) {
        replay = reader_of(buffer_span(&expected));
        visit_all(compare_cached);
        ck_assert(!replay.failed && !replay.rest.size);
        stop_daemon();
    }
    printf("%zu texts equal, %zu changed by a pass, %zu refused stages, %zu failures of both\n",
           equal, changed, refused, failed);
    fflush(stdout);
    ck_assert_uint_gt(equal, 3 * (changed + refused + failed) / 2);
    buffer_free(&expected);
}
END_TEST

static uint32_t number_in(const json_t *object, const char *name)
{
    return (uint32_t)json_integer_value(json_object_get(object, name));
}

static bool has_resource(const shc_reflection *tables, const json_t *resource, bool is_push)
{
    const uint32_t set = is_push ? SHC_SET_PUSH_CONSTANTS : number_in(resource, "set");
    for (const shc_resource_info *row = tables->resources;
         row < tables->resources + tables->resource_count; row++)
        if (row->set == set &&
            (is_push || (row->binding == number_in(resource, "binding") &&
                         row->size == number_in(resource, "block_size"))) &&
            (!tables->names[row->name] ||
             strcmp(tables->names + row->name,
                    json_string_value(json_object_get(resource, "name"))) == 0))
            return true;
    return false;
}

static bool has_variable(const shc_reflection *tables, shc_range rows, const json_t *variable)
{
    for (size_t i = rows.first; i < rows.first + rows.count; i++)
        if (tables->variables[i].location == number_in(variable, "location"))
            return true;
    return !json_object_get(variable, "location");
}

static void compare_reflections(const char *path, struct span module)
{
    static const char *const kinds[] = {"push_constants",
                                        "ubos",
                                        "ssbos",
                                        "textures",
                                        "separate_images",
                                        "separate_samplers",
                                        "images",
                                        "subpass_inputs",
                                        "acceleration_structures",
                                        "counters"};
    struct buffer text;
    ck_assert_msg(run_program(module, "--reflect", &text), "%s", path);
    json_t *theirs = json_loads((const char *)text.data, 0, nullptr);
    shc_result result;
    shc_reflection ours;
    ck_assert_msg(shc_reflect(client, &(shc_request){.code = module.data, .size = module.size},
                              &result, &ours) == SHC_OK,
                  "%s: %s", path, result.message);
    size_t count = 0;
    size_t index;
    const json_t *row;
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        json_array_foreach (json_object_get(theirs, kinds[i]), index, row) {
            ck_assert_msg(has_resource(&ours, row, i == 0), "%s: %s[%zu]", path, kinds[i], index);
            count++;
        }
    }
    json_array_foreach (json_object_get(theirs, "inputs"), index, row)
        ck_assert_msg(has_variable(&ours, ours.entry_points->inputs, row), "%s: inputs[%zu]", path,
                      index);
    json_array_foreach (json_object_get(theirs, "outputs"), index, row)
        ck_assert_msg(has_variable(&ours, ours.entry_points->outputs, row), "%s: outputs[%zu]",
                      path, index);
    ck_assert_msg(count == ours.resource_count && ours.entry_point_count == 1 &&
                      json_array_size(json_object_get(theirs, "specialization_constants")) ==
                          ours.constant_count,
                  "%s: the tables differ in length", path);
    shc_result_release(&result);
    json_decref(theirs);
    buffer_free(&text);
}

START_TEST(reflection_agrees_with_the_programs)
{
    visit_all(compare_reflections);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("backends");
    TCase *group = suite_add_cache_group(suite, "program");
    if (tests_are_long())
        tcase_set_timeout(group, 7200);
    tcase_add_test(group, text_equals_the_programs_on_a_miss_a_hit_and_after_a_restart);
    tcase_add_test(group, reflection_agrees_with_the_programs);
    return suite;
}
