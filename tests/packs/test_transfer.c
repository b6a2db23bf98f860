/* export and import, through the command line. */
#include "tests/packs/support.h"

#include <stdlib.h>

static void fill_and_export(void)
{
    convert_range("game", 0, 20);
    convert_range("editor", 15, 30);
    put_blobs(0, 40);
    ck_assert_int_eq(count_from("export all.pack", "entries"), 70);
}

static int64_t listed(const char *filter)
{
    return count_from(filter, "entries");
}

START_TEST(a_pack_merges_into_another_cache)
{
    fill_and_export();
    use_cache("other");
    convert_range("viewer", 25, 35);
    restart();
    ck_assert_int_eq(count_from("import all.pack", "imported"), 65);
    ck_assert_int_eq(count_from("import all.pack", "present"), 70);
    restart();
    ck_assert_int_eq(statistic("entries"), 75);
    ck_assert_int_eq(listed("export x.pack --application editor"), 15);
    ck_assert_int_eq(listed("export x.pack --application viewer"), 10);
    assert_cached(0, 35);
    assert_blobs(0, 40);
    ck_assert_int_eq(statistic("conversions"), 0);
}
END_TEST

START_TEST(filters_choose_what_is_exported)
{
    fill_and_export();
    ck_assert_int_eq(listed("export x.pack --kind blob"), 40);
    ck_assert_int_eq(listed("export x.pack --target msl --stage fragment"), 30);
    ck_assert_int_eq(listed("export x.pack --older-than 1h"), 0);
    ck_assert_int_eq(listed("export none.pack --application nobody"), 0);
    ck_assert_int_eq(listed("export game.pack --application game"), 20);
    use_cache("other");
    ck_assert_int_eq(shell(nullptr, "shadercache import none.pack game.pack"), 0);
    ck_assert_int_eq(statistic("entries"), 20);
    assert_cached(0, 20);
}
END_TEST

START_TEST(pins_travel_unless_only_the_inputs_are_trusted)
{
    convert_range("game", 0, 5);
    put_blobs(0, 2);
    json_decref(admin("{\"command\": \"pin\", \"all\": true}"));
    count_from("export all.pack", "entries");
    use_cache("trusting");
    ck_assert_int_eq(count_from("import all.pack", "imported"), 7);
    ck_assert_int_eq(statistic("pinned"), 7);
    use_cache("wary");
    ck_assert_int_eq(count_from("import --reconvert all.pack", "converted"), 5);
    ck_assert_int_eq(statistic("entries"), 5);
    ck_assert_int_eq(statistic("pinned"), 0);
}
END_TEST

START_TEST(reconverting_ignores_a_wrong_result)
{
    make_wrong_pack("wrong.pack", WRONG_RESULT);
    use_cache("other");
    ck_assert_int_eq(count_from("import --reconvert wrong.pack", "converted"), 1);
    assert_cached(1, 2);
}
END_TEST

START_TEST(only_reconverting_finds_a_wrong_entry_with_right_checksums)
{
    make_wrong_pack("wrong.pack", (enum wrongness)_i);
    use_cache("other");
    convert_range("game", 10, 80);
    ck_assert_int_eq(count_from("import wrong.pack", "imported"), 1);
    /* This brings the wrong entry into shared memory. */
    struct buffer module = numbered_shader(1);
    shc_result result;
    ck_assert_int_eq(
        shc_lookup(client, &(shc_request){.code = module.data, .size = module.size}, &result),
        SHC_OK);
    shc_result_release(&result);
    buffer_free(&module);
    ck_assert_int_eq(shell(nullptr, "shadercache verify"), 0);
    ck_assert_int_eq(shell(nullptr, "shadercache verify --reconvert 2>&1"), 1);
    ck_assert_int_eq(count_from("verify --reconvert --repair", "different"), 1);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(count_from("verify --reconvert", "reconverted"), 71);
}
END_TEST

START_TEST(a_pack_for_one_target_has_the_first_steps_from_source)
{
    static const char convert[] =
        "shadercache convert " SOURCE_DIR "/examples/shaders/textured.frag";
    ck_assert_int_eq(shell(nullptr, "%s --to msl && %s --to hlsl", convert, convert), 0);
    ck_assert_int_eq(count_from("verify --reconvert", "reconverted"), 3);
    ck_assert_int_eq(listed("export x.pack --target glsl"), 0);
    ck_assert_int_eq(listed("export x.pack --target msl --stage vertex"), 0);
    ck_assert_int_eq(listed("export x.pack --target msl"), 2);
    use_cache("other");
    ck_assert_int_eq(count_from("import x.pack", "imported"), 2);
    ck_assert_int_eq(shell(nullptr, "%s --to msl", convert), 0);
    ck_assert_int_eq(statistic("conversions"), 0);
}
END_TEST

START_TEST(packs_go_through_pipes)
{
    fill_and_export();
    ck_assert_int_eq(shell(nullptr, "shadercache export - | cmp - all.pack"), 0);
    use_cache("other");
    ck_assert_int_eq(shell(nullptr, "cat all.pack | shadercache import -"), 0);
    assert_cached(0, 30);
}
END_TEST

static const struct {
    const char *command; /* makes bad.pack */
    const char *cause;
} damages[] = {
    {"head -c -1 all.pack > bad.pack", "truncated"},
    {"head -c 5000 all.pack > bad.pack", "truncated"},
    {": > bad.pack", "empty"},
    {"echo hello > bad.pack", "not a shadercache pack"},
    {"cat all.pack all.pack > bad.pack", "added or lost"},
    {"cp all.pack bad.pack && printf '\\2' | dd of=bad.pack bs=1 seek=8 conv=notrunc status=none",
     "format 2, which is newer"},
    /* In the last content, and then in the index. */
    {"cp all.pack bad.pack && printf oops | dd of=bad.pack bs=1 conv=notrunc status=none "
     "seek=$(($(wc -c < all.pack) - 11000))",
     "a content fails its checksum"},
    {"cp all.pack bad.pack && printf oops | dd of=bad.pack bs=1 conv=notrunc status=none "
     "seek=$(($(wc -c < all.pack) - 100))",
     "index fails its checksum"},
    {"rm bad.pack", "No such file"},
    {"mkdir bad.pack", "Is a directory"},
};

START_TEST(a_bad_pack_is_named_and_changes_nothing)
{
    fill_and_export();
    use_cache("other");
    for (size_t i = 0; i < ARRAY_SIZE(damages); i++) {
        ck_assert_int_eq(shell(nullptr, "%s", damages[i].command), 0);
        assert_fails("import bad.pack", damages[i].cause);
        assert_fails("import --check bad.pack", damages[i].cause);
        assert_fails("import --reconvert bad.pack", damages[i].cause);
        assert_fails("import all.pack bad.pack", "bad.pack: ");
    }
    ck_assert_int_eq(count_from("import --check all.pack", "entries"), 70);
    ck_assert_int_eq(statistic("entries"), 0);
}
END_TEST

START_TEST(a_failed_export_leaves_the_old_file)
{
    fill_and_export();
    assert_fails("export nowhere/x.pack", "No such file");
    ck_assert_int_eq(shell(nullptr, "echo mine >x.frag && cp all.pack earlier"), 0);
    assert_fails("export x.frag", "is not a pack");
    ck_assert_int_eq(shell(nullptr, "grep -qx mine x.frag && shadercache export earlier"), 0);
    assert_fails("export /dev/full", "No space left");
    ck_assert_int_eq(shell(nullptr, "mkdir out && cp all.pack out/x.pack"), 0);
    restart();
    /* As if the disk were full. */
    ck_assert_int_eq(shell(nullptr, "prlimit --fsize=8192 --pid %d", (int)statistic("pid")), 0);
    assert_fails("export out/x.pack", "cannot write the pack");
    ck_assert_int_eq(shell(nullptr, "test \"$(ls -A out)\" = x.pack && cmp all.pack out/x.pack"),
                     0);
}
END_TEST

START_TEST(an_interrupted_export_leaves_no_file)
{
    put_blobs(0, 50);
    /* The daemon is held still, so that the signal comes before the end. */
    const int daemon = (int)statistic("pid");
    ck_assert_int_eq(shell(nullptr,
                           "mkdir out && kill -STOP %d; shadercache export out/x.pack & "
                           "until [ \"$(ls -A out)\" ]; do sleep 0.01; done; "
                           "kill $!; wait; kill -CONT %d; rmdir out",
                           daemon, daemon),
                     0);
    ck_assert_int_eq(listed("export all.pack"), 50);
}
END_TEST

START_TEST(an_import_respects_the_cap)
{
    put_blobs(0, 400);
    count_from("export all.pack", "entries");
    setenv("SHADERCACHE_MAX_SIZE", "1M", 1);
    use_cache("other");
    const int64_t no_room = count_from("import all.pack", "no_room");
    ck_assert(no_room > 0 && no_room < 400);
    ck_assert_int_le(statistic("disk_bytes"), MIB);
    assert_blobs(399, 400);
}
END_TEST

START_TEST(a_pack_of_many_entries_fills_a_small_store_and_its_pins_stay)
{
    const uint32_t count = 35000;
    put_blobs(0, 1);
    count_from("pin --all", "changed");
    for (uint32_t number = 0; number < count; number++) {
        const shc_blob_name name = {"tiny", &number, sizeof number};
        ck_assert_int_eq(shc_blob_put(client, &name, "", 0, nullptr), SHC_OK);
    }
    ck_assert_int_eq(listed("export all.pack"), count + 1);
    setenv("SHADERCACHE_MAX_SIZE", "1M", 1);
    use_cache("other");
    ck_assert_int_gt(count_from("import all.pack", "imported"), 1000);
    ck_assert_int_eq(statistic("pinned"), 1);
    assert_blobs(0, 1);
}
END_TEST

START_TEST(an_interrupted_import_is_taken_back)
{
    int64_t entries = 0;
    uint32_t count = 0;
    /* A fast machine needs more, to be caught in the middle. */
    for (uint32_t more = 600; entries != 10; more *= 2) {
        use_cache("cache");
        put_blobs(count, count + more);
        count += more;
        count_from("export all.pack", "entries");
        ck_assert_int_eq(shell(nullptr, "rm -rf other"), 0);
        use_cache("other");
        put_blobs(0, 10);
        restart();
        if (!interrupt("{\"command\": \"import\"}", "all.pack", 0.1, (enum interruption)_i))
            continue;
        /* Imports take turns, so this one ends after the interrupted one. */
        count_from("import --check all.pack", "entries");
        entries = statistic("entries");
        ck_assert(entries == 10 || entries == count);
    }
    assert_blobs(0, 10);
    ck_assert_int_eq(count_from("import all.pack", "imported"), count - 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("export and import");
    TCase *group = suite_add_cache_group(suite, "transfer");
    tcase_add_test(group, a_pack_merges_into_another_cache);
    tcase_add_test(group, filters_choose_what_is_exported);
    tcase_add_test(group, pins_travel_unless_only_the_inputs_are_trusted);
    tcase_add_test(group, reconverting_ignores_a_wrong_result);
    tcase_add_loop_test(group, only_reconverting_finds_a_wrong_entry_with_right_checksums, 0,
                        WRONGNESS_COUNT);
    tcase_add_test(group, a_pack_for_one_target_has_the_first_steps_from_source);
    tcase_add_test(group, packs_go_through_pipes);
    tcase_add_test(group, a_bad_pack_is_named_and_changes_nothing);
    tcase_add_test(group, a_failed_export_leaves_the_old_file);
    tcase_add_test(group, an_interrupted_export_leaves_no_file);
    tcase_add_test(group, an_import_respects_the_cap);
    tcase_add_test(group, a_pack_of_many_entries_fills_a_small_store_and_its_pins_stay);
    tcase_add_loop_test(group, an_interrupted_import_is_taken_back, 0, INTERRUPTION_COUNT);
    return suite;
}
