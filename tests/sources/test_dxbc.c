/* DXBC through the command, against vkd3d-compiler. test_shim.c covers the interface in depth. */
#include "tests/sources/dxbc_sample.h"
#include "tests/sources/support.h"
#include "tests/support/corpus.h"

#define VKD3D "vkd3d-compiler -o expected.spv "

static void put_sample(const char *path)
{
    struct buffer dxbc = dxbc_sample(1, 0);
    put_bytes(path, buffer_span(&dxbc));
    buffer_free(&dxbc);
}

START_TEST(it_compiles_as_vkd3d_compiler_does)
{
    put_sample("a.bin");
    assert_same_module("a.bin", VKD3D "a.bin");
    assert_same_module("a.bin --set dxbc_strip_debug=true", VKD3D "--strip-debug a.bin");
    assert_prints("a.bin --to msl", "t1.sample(s3, ");
    assert_refuses("a.bin --to msl --stage vertex", "is a fragment shader, not a vertex shader");
}

static void put_registers(const char *first, uint32_t texture_binding)
{
    struct buffer config = {};
    buffer_printf(
        &config,
        "{\"options\": {\"vulkan_semantics\": true}, \"registers\": [%s"
        "{\"type\": \"cbv\", \"index\": 0}, {\"type\": \"cbv\", \"index\": 2, \"binding\": 1},"
        "{\"type\": \"sampler\", \"index\": 3, \"binding\": 2},"
        "{\"type\": \"srv\", \"index\": 1, \"set\": 2, \"binding\": %u}]}",
        first, texture_binding);
    put_bytes("layout.json", buffer_span(&config));
    buffer_free(&config);
}

START_TEST(only_declared_registers_are_in_the_key)
{
#define RUN "a.dxbc --to glsl --config layout.json"
    put_sample("a.dxbc");
    put_registers("", 7);
    assert_prints(RUN, "layout(set = 2, binding = 7) uniform texture2D t1;");
    put_registers(
        "{\"type\": \"cbv\", \"index\": 1}, {\"type\": \"srv\", \"index\": 1, \"space\": 1},"
        "{\"type\": \"uav\", \"index\": 1}, {\"stage\": \"vertex\", \"type\": \"srv\", \"index\": "
        "1},",
        7);
    assert_served(RUN, "memory");
    put_registers("", 8);
    assert_prints(RUN, "layout(set = 2, binding = 8) uniform texture2D t1;");
    /* With every entry dropped, it must not pass for a request that has none. */
    assert_prints("a.dxbc --to glsl", "#version");
    put_text("layout.json", "{\"registers\": [{\"type\": \"cbv\", \"index\": 9}]}");
    assert_refuses(RUN, "Could not find descriptor binding");
}

START_TEST(other_shader_models_are_refused_by_name)
{
    static const uint32_t pixel_shader_3_0[] = {0xffff0300, 0x0000ffff};
    put_bytes("old.cso", span_of(pixel_shader_3_0, sizeof pixel_shader_3_0));
    assert_refuses("old.cso --to msl", "SM1-3");
    struct buffer dxbc = dxbc_sample(1, 0);
    memcpy(memmem(dxbc.data, dxbc.size, "SHEX", 4), "DXIL", 4);
    put_bytes("new.cso", buffer_span(&dxbc));
    assert_refuses("new.cso --to msl", "DXIL (shader model 6) is not supported");
    buffer_free(&dxbc);
    put_sample("a.dxbc");
    assert_refuses("a.dxbc --to msl --set dxbc_compiler=2", "another release");
}

START_TEST(what_vkd3d_miscompiles_is_refused)
{
    static const uint32_t add[] = {0x07000000, 0x001000f2};
    static const uint32_t bufinfo_of_uav[] = {0x05000079,           0x001000f2, 0, 0x0011ee46, 0,
                                              /* nop */ 0x0100003a, 0x0100003a};
    struct buffer dxbc = dxbc_sample(1, 0);
    memcpy(memmem(dxbc.data, dxbc.size, add, sizeof add), bufinfo_of_uav, sizeof bufinfo_of_uav);
    put_bytes("a.dxbc", buffer_span(&dxbc));
    assert_refuses("a.dxbc --to msl --set dxbc_storage_buffer_uavs=true",
                   "vkd3d miscompiles bufinfo");
    assert_refuses("a.dxbc --to msl", "checksum");
    buffer_free(&dxbc);
}

static void assert_refused(const uint8_t *code, size_t size)
{
    const shc_request request = {.code = code, .size = size, .language = SHC_LANGUAGE_DXBC};
    shc_result result;
    ck_assert_int_gt(shc_convert(client, &request, &result), SHC_MISS);
    ck_assert_msg(strstr(result.message, "DXBC"), "%s", result.message);
    shc_result_release(&result);
}

START_TEST(every_truncation_and_changed_byte_is_refused)
{
    struct buffer dxbc = dxbc_sample(1, 0);
    for (size_t size = 1; size < dxbc.size; size++)
        assert_refused(dxbc.data, size);
    for (size_t i = 0; i < dxbc.size; i++) {
        dxbc.data[i] ^= 0x81;
        assert_refused(dxbc.data, dxbc.size);
        dxbc.data[i] ^= 0x81;
    }
    ck_assert_int_eq(statistic("worker_deaths"), 0);
    buffer_free(&dxbc);
}

static void compare_with_vkd3d_compiler(const char *path, struct span content)
{
    const char *name = strrchr(path, '/') + 1;
    put_bytes("a.dxbc", content);
    ck_assert_msg(shell(nullptr,
                        VKD3D "a.dxbc 2>/dev/null && shadercache convert a.dxbc --to spirv "
                              "--validate structure | cmp - expected.spv") == 0,
                  "%s differs", name);
}

START_TEST(the_corpus_is_equal_byte_for_byte)
{
    visit_corpus_folder("dxbc", 5, compare_with_vkd3d_compiler);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("dxbc");
    TCase *group = suite_add_cache_group(suite, "dxbc");
    tcase_add_test(group, it_compiles_as_vkd3d_compiler_does);
    tcase_add_test(group, only_declared_registers_are_in_the_key);
    tcase_add_test(group, other_shader_models_are_refused_by_name);
    tcase_add_test(group, what_vkd3d_miscompiles_is_refused);
    tcase_add_test(group, every_truncation_and_changed_byte_is_refused);
    tcase_add_test(group, the_corpus_is_equal_byte_for_byte);
    return suite;
}
