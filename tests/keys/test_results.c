/* What a layer gets from the real daemon, with values read off the shaders' sources. */
#include "common/hash.h"
#include "tests/keys/direct.h"
#include "tests/support/cache.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

#define SHADERS SOURCE_DIR "/tests/keys/shaders/"
/* Initializes a list of a request, and its count. */
#define WITH(type, member, count, ...) \
    .member = (const type[]){__VA_ARGS__}, .count = sizeof(const type[]){__VA_ARGS__} / sizeof(type)
#define OPTIONS(...) \
    WITH(shc_option, options, option_count, {SHC_OPTION_MSL_VERSION, 30000}, __VA_ARGS__)
#define BINDINGS(...) WITH(shc_binding, bindings, binding_count, __VA_ARGS__)

static struct buffer module;
static shc_result result;

static void release(void)
{
    shc_result_release(&result);
    buffer_free(&module);
}

static void load(const char *path)
{
    release();
    module = tool_compile_file(path);
}

static shc_status convert(shc_request request)
{
    request.code = module.data;
    request.size = module.size;
    shc_result_release(&result);
    return shc_convert(client, &request, &result);
}

static void assert_converts(shc_request request, const char *text)
{
    ck_assert_msg(convert(request) == SHC_OK, "%s", result.message);
    ck_assert_msg(strstr(result.code, text), "no '%s' in: %.3000s", text, result.code);
}

static void assert_refused(shc_request request, shc_status status, const char *cause)
{
    ck_assert_int_eq(convert(request), status);
    ck_assert_msg(strstr(result.message, cause), "no '%s' in: %s", cause, result.message);
}

START_TEST(outputs_are_the_same_from_every_tier_whatever_they_held)
{
    load(SHADERS "textures.frag");
    struct {
        shc_use bindings[5];
        shc_use inputs[3];
    } uses, expected = {{{1, SHC_TEXTURE_2D}, {}, {}, {1, SHC_TEXTURE_CUBE_ARRAY}, {1, 0}},
                        {{1, 0}, {}, {}}};
    const shc_request request = {
        OPTIONS(),
        BINDINGS({.binding = 1, .texture = 20}, {.binding = 2}, {SHC_STAGE_VERTEX, .binding = 1},
                 {.set = 1, .binding = 5, .texture = 21, .sampler = 9},
                 {.set = SHC_SET_PUSH_CONSTANTS}),
        WITH(shc_variable, inputs, input_count, {.location = 2}, {.location = 3}, {.location = 7}),
        .binding_uses = uses.bindings, .input_uses = uses.inputs};
    static const shc_served tiers[] = {SHC_SERVED_CONVERTED, SHC_SERVED_MEMORY, SHC_SERVED_DISK};
    shc_hash first[2];
    for (size_t i = 0; i < ARRAY_SIZE(tiers); i++) {
        if (tiers[i] == SHC_SERVED_DISK) {
            stop_daemon();
            shc_client_destroy(&client);
            client = new_client(&(shc_client_settings){.application = "another"});
        }
        memset(&uses, (int)(0xff - 0x5a * i), sizeof uses);
        assert_converts(request, "probes [[texture(21)]]");
        ck_assert_int_eq(result.served, tiers[i]);
        ck_assert_mem_eq(&uses, &expected, sizeof uses);
        const shc_hash hashes[] = {result.key, hash_bytes(result.code, result.size)};
        if (i == 0)
            memcpy(first, hashes, sizeof first);
        ck_assert_mem_eq(first, hashes, sizeof first);
        ck_assert(hash_equal(result.code_hash, hashes[1]));
    }
}
END_TEST

START_TEST(callers_with_other_lists_share_a_result)
{
    load(SHADERS "attributes.vert");
    assert_converts(
        (shc_request){OPTIONS(), BINDINGS({.binding = 2, .buffer = 5}, {.set = 1, .buffer = 6})},
        "camera [[buffer(5)]]");
    shc_use uses[4];
    assert_converts(
        (shc_request){OPTIONS({SHC_OPTION_ENABLE_FRAG_OUTPUT_MASK, 1},
                              {SHC_OPTION_BUFFER_SIZE_BUFFER_INDEX, 7}),
                      BINDINGS({SHC_STAGE_FRAGMENT, .binding = 2},
                               {SHC_STAGE_VERTEX, 1, 0, .buffer = 6, .texture = 3}, {.set = 4},
                               {.binding = 2, .count = 9, .buffer = 5}),
                      WITH(shc_variable, inputs, input_count, {0, .vecsize = 3, .binding = 4}),
                      .entry_point = "main", .binding_uses = uses},
        "camera [[buffer(5)]]");
    ck_assert_int_eq(result.served, SHC_SERVED_MEMORY);
    ck_assert_mem_eq(uses, ((shc_use[]){{}, {1, 0}, {}, {1, 0}}), sizeof uses);
    ck_assert_uint_eq(result.facts.flags, SHC_FACT_POSITION_INVARIANT);
}
END_TEST

START_TEST(a_compute_shader_tells_its_workgroup_macros_and_indices)
{
    load(SHADERS "buffers.comp");
    assert_converts((shc_request){OPTIONS(), BINDINGS({.buffer = 9})},
                    "#define SPIRV_CROSS_CONSTANT_ID_7 3");
    ck_assert_str_eq(result.function_name, "main0");
    ck_assert_mem_eq(&result.facts.workgroup,
                     (&(shc_workgroup){{8, 2, 1}, {4, SHC_NONE, SHC_NONE}}), sizeof(shc_workgroup));
    ck_assert_uint_eq(result.facts.flags, SHC_FACT_NEEDS_BUFFER_SIZE_BUFFER);
    ck_assert_uint_eq(result.macro_count, 1);
    ck_assert_mem_eq(result.macros, (&(shc_macro){7, 0, 1, "SPIRV_CROSS_CONSTANT_ID_7"}),
                     sizeof(shc_macro));
    char settings[64] = "no index for set 0, binding 2";
    for (size_t i = 0; i < result.assigned_binding_count; i++)
        if (result.assigned_bindings[i].set == 0 && result.assigned_bindings[i].binding == 2)
            snprintf(settings, sizeof settings, "settings [[buffer(%u)]]",
                     result.assigned_bindings[i].buffer);
    ck_assert_msg(strstr(result.code, settings), "%s", settings);

    assert_converts((shc_request){OPTIONS(), WITH(shc_spec_value, spec_values, spec_value_count,
                                                  {4, SHC_SPEC_BITS, 32})},
                    "kernel");
    ck_assert_mem_eq(&result.facts.workgroup,
                     (&(shc_workgroup){{32, 2, 1}, {SHC_NONE, SHC_NONE, SHC_NONE}}),
                     sizeof(shc_workgroup));
}
END_TEST

START_TEST(physical_addresses_are_reported)
{
    module = tool_compile("comp", "#version 450\n#extension GL_EXT_buffer_reference : require\n"
                                  "layout(buffer_reference) buffer Cell { int value; };\n"
                                  "layout(push_constant) uniform Push { Cell cell; };\n"
                                  "void main() { cell.value = 1; }");
    assert_converts((shc_request){OPTIONS()}, "device Cell*");
    ck_assert_uint_eq(result.facts.flags, SHC_FACT_USES_PHYSICAL_ADDRESSES);
}
END_TEST

START_TEST(a_builtin_with_several_entries_starts_at_the_lowest)
{
    load(SHADERS "patch.tese");
    assert_converts((shc_request){OPTIONS(), WITH(shc_variable, inputs, input_count,
                                                  {9, .builtin = SHC_BUILTIN(SpvBuiltInPosition)},
                                                  {8, .builtin = SHC_BUILTIN(SpvBuiltInPosition)})},
                    "gl_Position [[attribute(8)]]");
}
END_TEST

START_TEST(what_would_hang_or_abort_the_converter_says_what_to_supply)
{
    load(SHADERS "bindless.frag");
    if (!direct_has_option(SHC_OPTION_RUNTIME_ARRAY_RICH_DESCRIPTOR)) {
        const char *cause = "set 1, binding 2 is a runtime array: give it an entry in bindings";
        assert_refused((shc_request){OPTIONS()}, SHC_ERROR_INVALID, cause);
        assert_refused((shc_request){OPTIONS(), BINDINGS({.set = 1, .binding = 2})},
                       SHC_ERROR_INVALID, cause);
    }
    const shc_binding textures = {
        .set = 1, .binding = 2, SHC_RESOURCE_SAMPLED_IMAGE, 4, .texture = 1, .sampler = 5};
    shc_binding bindings[] = {textures, {.set = 1, .binding = 0}, {.count = 1}};
    const shc_request padded = {OPTIONS({SHC_OPTION_ARGUMENT_BUFFERS, 1},
                                        {SHC_OPTION_ARGUMENT_BUFFERS_TIER, 1},
                                        {SHC_OPTION_PAD_ARGUMENT_BUFFER_RESOURCES, 1}),
                                .bindings = bindings, .binding_count = ARRAY_SIZE(bindings)};
    assert_refused(padded, SHC_ERROR_INVALID,
                   "set 1, binding 0 has a count of 0 in a padded argument buffer: give");
    bindings[1].count = 1;
    assert_converts(padded, "_m0_pad [[id(0)]]");
}
END_TEST

START_TEST(contradictions_and_unknown_values_are_refused)
{
    load(SHADERS "textures.frag");
    assert_refused((shc_request){OPTIONS(), BINDINGS({.binding = 1}, {SHC_STAGE_FRAGMENT,
                                                                      .binding = 1, .texture = 2})},
                   SHC_ERROR_INVALID, "bindings has different entries for set 0, binding 1");
    assert_converts(
        (shc_request){OPTIONS(), BINDINGS({.binding = 2}, {.binding = 2, .texture = 2})}, "main0");
    assert_refused(
        (shc_request){OPTIONS({SHC_OPTION_ARGUMENT_BUFFERS, 1}),
                      WITH(shc_inline_block, inline_blocks, inline_block_count, {.set = 1})},
        SHC_ERROR_INVALID, "set 1, binding 0 is not a block");
    assert_refused((shc_request){OPTIONS({SHC_OPTION_CAPTURE_OUTPUT_TO_BUFFER, 1},
                                         {SHC_OPTION_PAD_FRAGMENT_OUTPUT_COMPONENTS, 1}),
                                 WITH(shc_variable, outputs, output_count, {.location = 2})},
                   SHC_ERROR_INVALID, "location 2 is to be padded: give its entry a vecsize");
    assert_refused((shc_request){OPTIONS({SHC_OPTION_PLATFORM, 7})}, SHC_ERROR_INVALID,
                   "option platform: 7 is not in the range");
    assert_refused((shc_request){OPTIONS({(shc_option_id)9999, 1})}, SHC_ERROR_UNSUPPORTED,
                   "unknown option id 9999");
    assert_refused((shc_request){OPTIONS(), BINDINGS({(shc_stage)99, .binding = 1})},
                   SHC_ERROR_INVALID, "stage in bindings");
    assert_refused((shc_request){.entry_point = "mian"}, SHC_ERROR_INVALID,
                   "the module has \"main\" (fragment)");
    const shc_request newer = {OPTIONS({SHC_OPTION_READWRITE_TEXTURE_FENCES, 1})};
    if (direct_has_option(SHC_OPTION_READWRITE_TEXTURE_FENCES))
        assert_converts(newer, "main0");
    else
        assert_refused(newer, SHC_ERROR_UNSUPPORTED,
                       "readwrite_texture_fences needs a newer SPIRV-Cross");
}
END_TEST

START_TEST(a_stage_that_the_target_lacks_is_refused)
{
    load(SHADERS "lines.geom");
    assert_refused((shc_request){}, SHC_ERROR_CONVERSION, "MSL cannot express the geometry stage");
    assert_refused((shc_request){.target = SHC_TARGET_ESSL, OPTIONS({SHC_OPTION_VERSION, 300})},
                   SHC_ERROR_CONVERSION, "cannot express the geometry stage");
    load(SHADERS "patch.tesc");
    ck_assert_int_eq(
        convert((shc_request){.target = SHC_TARGET_HLSL, OPTIONS({SHC_OPTION_SHADER_MODEL, 50})}),
        SHC_ERROR_CONVERSION);
}
END_TEST

START_TEST(a_failure_gives_the_text_so_far)
{
    load(SHADERS "textures.frag");
    for (int round = 0; round < 2; round++) {
        assert_refused((shc_request){.target = SHC_TARGET_HLSL}, SHC_ERROR_CONVERSION,
                       "SPIRV-Cross failed");
        ck_assert_msg(result.size && strstr(result.code, "uniform sampler2D albedo"), "%s",
                      result.code);
    }
}
END_TEST

START_TEST(the_example_maps_a_pipeline_layout)
{
    struct buffer output;
    ck_assert_int_eq(shell(&output,
                           "glslangValidator -V --quiet '%s/examples/shaders/textured.frag' && "
                           "'%s/examples/pipeline_layout' frag.spv",
                           SOURCE_DIR, BUILD_DIR),
                     0);
    const char *text = (const char *)output.data;
    ck_assert_msg(strstr(text, "[[texture(0)]]") &&
                      strstr(text, "// bind set 0, binding 1 as texture 0\n") &&
                      !strstr(text, "binding 2"),
                  "%s", text);
    buffer_free(&output);
}
END_TEST

/* ---- Reflection ---- */

static shc_reflection reflection;

static const shc_entry_info *reflect(void)
{
    shc_result_release(&result);
    const shc_request request = {.code = module.data, .size = module.size};
    ck_assert_msg(shc_reflect(client, &request, &result, &reflection) == SHC_OK, "%s",
                  result.message);
    return reflection.entry_points;
}

/* Every row starts with its name. */
static const void *row_named(const void *rows, size_t count, size_t size, const char *name)
{
    const uint8_t *row = rows;
    for (; count && strcmp(reflection.names + *(const uint32_t *)row, name) != 0; count--)
        row += size;
    ck_assert_msg(count, "no row is called %s", name);
    return row;
}

/* Compares all but the name. */
#define ASSERT_ROW(type, table, wanted, ...)                                               \
    do {                                                                                   \
        const type *row =                                                                  \
            row_named(reflection.table##s, reflection.table##_count, sizeof *row, wanted); \
        ck_assert_mem_eq(row, (&(type){row->name, __VA_ARGS__}), sizeof *row);             \
    } while (0)

START_TEST(reflection_is_cached_and_describes_resources_and_constants)
{
    load(SHADERS "buffers.comp");
    reflect();
    const shc_entry_info *entry = reflect();
    ck_assert_int_eq(result.served, SHC_SERVED_MEMORY);
    ck_assert_int_eq(entry->stage, SHC_STAGE_COMPUTE);
    ck_assert_mem_eq(&entry->workgroup, (&(shc_workgroup){{8, 2, 1}, {4, SHC_NONE, SHC_NONE}}),
                     sizeof(shc_workgroup));
    ASSERT_ROW(shc_constant_info, constant, "SCALE", 9, SHC_SCALAR_FLOAT, 32, 0x3f000000);
    ASSERT_ROW(shc_resource_info, resource, "counters", SHC_DESCRIPTOR_STORAGE_IMAGE, 1, 1, 1, 1,
               SHC_TEXTURE_2D, SHC_NONE, 0, {0, 0});
    ASSERT_ROW(shc_resource_info, resource, "Tables", SHC_DESCRIPTOR_STORAGE_BUFFER, 1, 4, 2, 1,
               SHC_TEXTURE_NONE, SHC_NONE, 16, {row->members.first, 1});
    ASSERT_ROW(shc_member_info, member, "basis", 16, 48);

    load(SHADERS "textures.frag");
    reflect();
    ASSERT_ROW(shc_resource_info, resource, "push", SHC_DESCRIPTOR_PUSH_CONSTANTS,
               SHC_SET_PUSH_CONSTANTS, 0, 1, 1, SHC_TEXTURE_NONE, SHC_NONE, 20,
               {row->members.first, 2});
    ASSERT_ROW(shc_resource_info, resource, "never_sampled", SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER,
               0, 2, 1, 0, SHC_TEXTURE_2D, SHC_NONE, 0, {0, 0});
    assert_converts((shc_request){OPTIONS()}, "main0");
    ck_assert_int_eq(shc_result_reflection(&result, &reflection), SHC_ERROR_INVALID);
}
END_TEST

START_TEST(reflection_describes_the_interface_and_tessellation)
{
    load(SHADERS "attributes.vert");
    reflect();
    ASSERT_ROW(shc_variable_info, variable, "high", 8, 2, 0, SHC_SCALAR_FLOAT, 32, 1, 1, 1, 0, 1);
    ASSERT_ROW(shc_variable_info, variable, "basis", 2, 0, 0, SHC_SCALAR_FLOAT, 32, 3, 3, 1, 0, 1);
    ASSERT_ROW(shc_variable_info, variable, "never_read", 5, 0, 0, SHC_SCALAR_FLOAT, 32, 2, 1, 1, 0,
               0);
    ASSERT_ROW(shc_variable_info, variable, "surface.id", 3, 0, 0, SHC_SCALAR_INT, 32, 1, 1, 1, 0,
               1);
    ASSERT_ROW(shc_variable_info, variable, "gl_ClipDistance", SHC_NONE, 0,
               SHC_BUILTIN(SpvBuiltInClipDistance), SHC_SCALAR_FLOAT, 32, 1, 1, 2, 0, 1);
    load(SHADERS "patch.tesc");
    ck_assert_mem_eq(&reflect()->tessellation, &(shc_tessellation){.control_points = 3},
                     sizeof(shc_tessellation));
    ASSERT_ROW(shc_variable_info, variable, "ids", 2, 0, 0, SHC_SCALAR_INT, 32, 3, 1, 1, 0, 1);
    ASSERT_ROW(shc_variable_info, variable, "center", 3, 0, 0, SHC_SCALAR_FLOAT, 32, 3, 1, 1, 1, 1);
    load(SHADERS "patch.tese");
    const shc_tessellation modes = {SHC_PATCH_QUADS, SHC_SPACING_FRACTIONAL_ODD,
                                    SHC_WINDING_CLOCKWISE, 0, 0};
    ck_assert_mem_eq(&reflect()->tessellation, &modes, sizeof modes);
    load(SHADERS "two_entry_points.spvasm");
    const shc_entry_info *entries = reflect();
    ck_assert_uint_eq(reflection.entry_point_count, 2);
    ck_assert_str_eq(reflection.names + entries[1].name, "shade");
    ck_assert_int_eq(entries[1].stage, SHC_STAGE_FRAGMENT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("results");
    TCase *group = suite_add_cache_group(suite, "layer");
    tcase_add_checked_fixture(group, nullptr, release);
    tcase_add_test(group, outputs_are_the_same_from_every_tier_whatever_they_held);
    tcase_add_test(group, callers_with_other_lists_share_a_result);
    tcase_add_test(group, a_compute_shader_tells_its_workgroup_macros_and_indices);
    tcase_add_test(group, physical_addresses_are_reported);
    tcase_add_test(group, a_builtin_with_several_entries_starts_at_the_lowest);
    tcase_add_test(group, what_would_hang_or_abort_the_converter_says_what_to_supply);
    tcase_add_test(group, contradictions_and_unknown_values_are_refused);
    tcase_add_test(group, a_stage_that_the_target_lacks_is_refused);
    tcase_add_test(group, a_failure_gives_the_text_so_far);
    tcase_add_test(group, the_example_maps_a_pipeline_layout);
    tcase_add_test(group, reflection_is_cached_and_describes_resources_and_constants);
    tcase_add_test(group, reflection_describes_the_interface_and_tessellation);
    return suite;
}
