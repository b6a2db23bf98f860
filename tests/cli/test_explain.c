/* explain, reflect, and the causes that stats counts. */
#include "tests/cli/support.h"

#include <stdlib.h>

static void save_bindings(const char *path, unsigned texture)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"bindings\": [{\"binding\": 1, \"texture\": %u}, {\"binding\": 7},"
             "{\"stage\": \"vertex\", \"binding\": 1}]}",
             texture);
    save_text(path, text);
}

static json_t *field_named(const char *name)
{
    size_t index;
    json_t *field;
    json_array_foreach (member_at(0, "fields"), index, field)
        if (strcmp(json_string_value(json_object_get(field, "field")), name) == 0)
            return field;
    ck_abort_msg("no field %s in %s", name, out);
    return nullptr;
}

static void assert_field(const char *name, bool kept, const char *reason)
{
    ck_assert(json_is_true(json_object_get(field_named(name), "kept")) == kept);
    assert_has(json_string_value(json_object_get(field_named(name), "reason")), reason);
}

START_TEST(explain_gives_the_key_and_counts_nothing)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    save_bindings("c.json", 3);
    run(0, "shadercache explain a.spv -t msl -c c.json -s flip_vert_y=1 -s version=450 --json");
    ck_assert(json_is_false(member_at(0, "stored")) && json_is_null(member_at(0, "nearest")));
    ck_assert_str_eq(text_at(0, "cause"), "new_input");
    assert_field("bindings[0]", true, "uses it");
    assert_field("bindings[1]", false, "does not use it");
    assert_field("bindings[2]", false, "this stage");
    assert_field("options.flip_vert_y", false, "this stage");
    assert_field("options.version", false, "this target");
    char *predicted = strdup(text_at(0, "key"));
    ck_assert_int_eq(statistic("misses") + statistic("hits") + statistic("entries"), 0);

    const struct key key = convert("a.spv -t msl -c c.json");
    ck_assert_str_eq(key.digits, predicted);
    free(predicted);
    run(0, "shadercache stop && shadercache explain a.spv -t msl -c c.json");
    assert_has(out, "it would hit");
    assert_has(out, "NOT IN THE KEY");
}
END_TEST

START_TEST(explain_finds_the_nearest_of_many)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    save_bindings("three.json", 3);
    save_bindings("four.json", 4);
    convert("a.spv -t glsl");
    const struct key nearest = convert("a.spv -t msl -c three.json -s msl_version=2.3");
    convert("a.spv -t msl -c three.json -s msl_version=2.1");
    convert("a.spv -t msl");
    run(0, "shadercache explain a.spv -t msl -c four.json -s msl_version=2.3 --json");
    ck_assert_str_eq(text_at(0, "cause"), "bindings");
    ck_assert_str_eq(text_at(0, "nearest.key"), nearest.digits);
    ck_assert_int_eq(integer_at(0, "nearest.compared"), 4);
    ck_assert_uint_eq(json_array_size(member_at(0, "nearest.changes")), 1);
    ck_assert_int_eq(integer_at(0, "nearest.changes.0.stored"), 3);
    ck_assert_int_eq(integer_at(0, "nearest.changes.0.requested"), 4);
    run(0, "shadercache explain a.spv -t msl -c four.json -s msl_version=2.3 | tr -s ' '");
    assert_has(out, "bindings[set 0, binding 1].texture 3 4\n");
}
END_TEST

START_TEST(a_source_is_explained_in_two_steps)
{
    run(0, "shadercache explain " EXAMPLES "/scale.comp -t msl --json");
    ck_assert_str_eq(text_at(0, "from"), "glsl");
    ck_assert(json_is_false(member_at(0, "stored")) && !member_at(1, ""));
    convert(EXAMPLES "/scale.comp -t msl");
    run(0, "shadercache explain " EXAMPLES "/scale.comp -t msl -s msl_version=2.2 --json");
    ck_assert(json_is_true(member_at(0, "stored")));
    ck_assert_str_eq(text_at(1, "nearest.changes.0.field"), "options.msl_version");
    run(0, "shadercache explain " EXAMPLES "/scale.comp -t msl -D FAST --json");
    ck_assert_str_eq(text_at(0, "cause"), "source");
}
END_TEST

static const char *const causes[][2] = {
    {"new_input", "-t msl"},
    {"options", "-t msl -s msl_version=2.3"},
    {"bindings", "-t msl -c bindings.json"},
    {"passes", "-t msl --pass optimize"},
    {"specialization", "-t msl --spec 0=3"},
    {"target", "-t hlsl -s shader_model=50"},
};

START_TEST(every_miss_is_counted_under_its_cause)
{
    save_compiled("a.spv", EXAMPLES "/scale.comp");
    save_text("bindings.json", "{\"bindings\": [{\"buffer\": 5}]}");
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        run(0, "shadercache convert a.spv a.spv %s --application once >/dev/null", causes[i][1]);
    run(1, "shadercache convert a.spv -t msl --entry other");
    run(0,
        "shadercache evict --target hlsl && shadercache convert a.spv -t hlsl -s shader_model=50");
    shc_result result;
    ck_assert_int_eq(shc_blob_get(client, &(shc_blob_name){"space", "key", 3}, &result), SHC_MISS);
    shc_result_release(&result);

    run(0, "shadercache stats --json");
    json_t *counts = member_at(0, "misses_by_cause");
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        ck_assert_msg(json_integer_value(json_object_get(counts, causes[i][0])) == 1, "%s: %s",
                      causes[i][0], out);
    ck_assert_int_eq(integer_at(0, "misses_by_cause.failed"), 1);
    ck_assert_int_eq(integer_at(0, "misses_by_cause.evicted"), 1);
    ck_assert_int_eq(integer_at(0, "misses_by_cause.blob"), 1);
    int64_t sum = 0;
    const char *name;
    json_t *count;
    json_object_foreach (counts, name, count)
        sum += json_integer_value(count);
    ck_assert_int_eq(sum, integer_at(0, "misses"));
}
END_TEST

START_TEST(another_converter_is_named_as_the_cause)
{
    save_numbered("a.spv", 1);
    const struct key old = convert("a.spv -t msl");
    /* With a worker that does nothing, the daemon cannot renew the result before we look. */
    run(0,
        "shadercache stop && cp " BUILD_DIR "/shadercached . && cp /bin/true shadercache-worker");
    run(0, "SHADERCACHE_DAEMON=$PWD/shadercached shadercache explain a.spv -t msl --json");
    ck_assert_str_eq(text_at(0, "cause"), "converter");
    ck_assert_str_eq(text_at(0, "nearest.key"), old.digits);
    ck_assert_str_ne(text_at(0, "key"), old.digits);
}
END_TEST

/* The misses follow one another too closely for the store to have written the first. */
START_TEST(a_running_program_s_misses_are_explained)
{
    shc_client *game = new_client(&(shc_client_settings){.application = "game"});
    struct buffer module = numbered_shader(1);
    shc_option option = {SHC_OPTION_MSL_VERSION, 20100};
    const shc_request request = {
        .code = module.data, .size = module.size, .options = &option, .option_count = 1};
    shc_result result;
    ck_assert_int_eq(shc_convert(game, &request, &result), SHC_OK);
    shc_result_release(&result);
    option.value = 20200;
    ck_assert_int_eq(shc_convert(game, &request, &result), SHC_OK);
    shc_result_release(&result);
    option.value = 20300;
    ck_assert_int_eq(shc_lookup(game, &request, &result), SHC_MISS);
    shc_result_release(&result);
    convert_numbered(client, 2);

    run(0, "shadercache explain --application game --json");
    ck_assert(!member_at(3, ""));
    ck_assert_str_eq(text_at(0, "nearest.changes.0.requested"), "2.3");
    ck_assert_str_eq(text_at(1, "nearest.changes.0.stored"), "2.1");
    ck_assert_str_eq(text_at(1, "nearest.key"), text_at(2, "key"));
    ck_assert_str_eq(text_at(2, "cause"), "new_input");
    run(0, "shadercache explain %.8s | tr -s ' '", text_at(1, "key"));
    assert_has(out, "in game");
    assert_has(out, "options.msl_version 2.1 2.2\n");
    run(0, "shadercache explain -n 2");
    ck_assert_uint_eq(count_of(out, "\n"), 3);
    shc_client_destroy(&game);
    buffer_free(&module);
}
END_TEST

START_TEST(only_the_latest_misses_are_kept_but_all_are_counted)
{
    for (uint32_t i = 0; i < 700; i++)
        convert_numbered(client, i);
    run(0, "shadercache explain -n 1000 --json");
    ck_assert_uint_eq(count_of(out, "\n"), 256);
    run(0, "shadercache stats --json");
    ck_assert_int_eq(integer_at(0, "misses_by_cause.new_input"), 700);
}
END_TEST

START_TEST(reflect_describes_and_is_cached)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    save_compiled("b.spv", EXAMPLES "/scale.comp");
    run(0, "shadercache reflect a.spv b.spv | tr -s ' '");
    assert_has(out, "== a.spv\nEntry point main (fragment)\n");
    assert_has(out, " uv 0 float32x2 yes\n");
    assert_has(out, " albedo 0 1 combined_image_sampler 1 yes 2d\n");
    assert_has(out, "Workgroup size=[64, 1, 1]");
    assert_has(out, "FACTOR 0 float32 2");
    run(0, "shadercache reflect b.spv --json");
    ck_assert_str_eq(text_at(0, "served"), "memory");
    ck_assert_str_eq(text_at(0, "entry_points.0.resources.0.descriptor"), "storage_buffer");
    ck_assert_int_eq(statistic("conversions"), 2);
    run(0, "shadercache show %s --only output", text_at(0, "key"));
    assert_has(out, "\"stage\": \"compute\"");
    run(0, "shadercache reflect " EXAMPLES "/transform.vert");
    assert_has(out, "push_constants");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli explain");
    TCase *group = suite_add_cache_group(suite, "explain");
    tcase_add_test(group, explain_gives_the_key_and_counts_nothing);
    tcase_add_test(group, explain_finds_the_nearest_of_many);
    tcase_add_test(group, a_source_is_explained_in_two_steps);
    tcase_add_test(group, every_miss_is_counted_under_its_cause);
    tcase_add_test(group, another_converter_is_named_as_the_cause);
    tcase_add_test(group, a_running_program_s_misses_are_explained);
    tcase_add_test(group, only_the_latest_misses_are_kept_but_all_are_counted);
    tcase_add_test(group, reflect_describes_and_is_cached);
    return suite;
}
