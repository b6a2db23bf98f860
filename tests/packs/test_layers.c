/* Read-only packs under the cache. */
#include "tests/packs/support.h"

#include <stdlib.h>

static void export_and_layer(const char *packs)
{
    convert_range("game", 0, 10);
    convert_range("editor", 10, 20);
    put_blobs(0, 3);
    ck_assert_int_eq(shell(nullptr,
                           "mkdir shipped && shadercache export all.pack && "
                           "shadercache export shipped/game.pack --application game && "
                           "shadercache export shipped/EDITOR.PACK --application editor && "
                           "touch shipped/README && chmod -R a-w shipped"),
                     0);
    use_cache("other");
    setenv("SHADERCACHE_PACKS", packs, 1);
}

static void assert_reports(const char *text)
{
    ck_assert_msg(shell(nullptr, "shadercache stats --json | grep -q '%s'", text) == 0, "no %s",
                  text);
}

START_TEST(layers_serve_without_being_copied)
{
    export_and_layer(_i ? "shipped" : "shipped/game.pack::shipped/EDITOR.PACK:");
    ck_assert_int_eq(convert_numbered(client, 0), SHC_SERVED_DISK);
    ck_assert_int_eq(convert_numbered(client, 0), SHC_SERVED_MEMORY);
    assert_cached(0, 20);
    ck_assert_int_eq(convert_numbered(client, 20), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(statistic("entries"), 1);
    ck_assert_int_eq(shell(nullptr, "shadercache stats --json | grep -q README"), 1);
}
END_TEST

START_TEST(a_blob_in_the_store_hides_that_of_a_layer)
{
    export_and_layer("all.pack");
    assert_blobs(0, 3);
    const shc_blob_name name = {"test", &(uint32_t){1}, sizeof(uint32_t)};
    ck_assert_int_eq(shc_blob_put(client, &name, "new", 3, nullptr), SHC_OK);
    restart();
    shc_result result;
    ck_assert_int_eq(shc_blob_get(client, &name, &result), SHC_OK);
    ck_assert(result.size == 3 && memcmp(result.code, "new", 3) == 0);
    shc_result_release(&result);
}
END_TEST

START_TEST(unusable_layers_are_reported_and_the_rest_serve)
{
    export_and_layer("missing.pack:cut.pack:fifo:shipped");
    ck_assert_int_eq(shell(nullptr, "head -c 999 all.pack > cut.pack && mkfifo fifo"), 0);
    assert_cached(0, 20);
    assert_reports("No such file");
    assert_reports("truncated");
    assert_reports("regular file");
}
END_TEST

START_TEST(a_layer_that_changes_under_the_daemon_gives_misses)
{
    export_and_layer("all.pack");
    assert_cached(0, 1);
    ck_assert_int_eq(shell(nullptr, _i ? "truncate -s 0 all.pack"
                                       : "dd if=/dev/zero of=all.pack bs=1M count=1 conv=notrunc "
                                         "status=none"),
                     0);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    assert_reports("\"damaged_reads\":[1-9]");
}
END_TEST

START_TEST(another_builds_layer_is_converted_once)
{
    export_and_layer("all.pack");
    upgrade();
    await_statistic("entries", 20);
    restart();
    assert_cached(0, 20);
    ck_assert_int_eq(count_from("warm all.pack", "present"), 20);
    ck_assert_int_eq(statistic("conversions"), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("layers");
    TCase *group = suite_add_cache_group(suite, "layers");
    tcase_add_loop_test(group, layers_serve_without_being_copied, 0, 2);
    tcase_add_test(group, a_blob_in_the_store_hides_that_of_a_layer);
    tcase_add_test(group, unusable_layers_are_reported_and_the_rest_serve);
    tcase_add_loop_test(group, a_layer_that_changes_under_the_daemon_gives_misses, 0, 2);
    tcase_add_test(group, another_builds_layer_is_converted_once);
    return suite;
}
