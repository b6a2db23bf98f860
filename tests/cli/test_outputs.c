/* Where `convert -o` writes, and what it leaves alone. */
#include "tests/cli/support.h"

#include <stdlib.h>

START_TEST(a_folder_is_mirrored)
{
    run(0, "mkdir -p in/deep/er in/.git && touch in/notes.txt");
    save_numbered("in/a.spv", 1);
    save_numbered("in/deep/er/-b 'c\".frag.SPV", 2);
    save_numbered("in/.git/hidden.spv", 3);
    for (int round = 0; round < 2; round++) {
        run(0, "shadercache convert in/ --to glsl -o in/out");
        run(0, "cd in/out && find . -type f | sort | xargs -d '\\n' grep -o '= [0-9]u'");
        ck_assert_str_eq(out, "./a.glsl:= 1u\n./deep/er/-b 'c\".frag.glsl:= 2u\n");
    }
    ck_assert_int_eq(statistic("conversions"), 2);
    ck_assert_int_eq(statistic("hits"), 2);
    save_numbered("in/textured.frag.spv", 4);
    run(0, "cp " EXAMPLES "/textured.frag in && shadercache convert in --to msl -o both");
    run(0, "grep albedo both/textured.frag.metal && grep '= 4u' both/textured.frag.spv.metal");
    run(1, "mkdir empty && shadercache convert empty --to msl");
    assert_has(err, "empty: the folder holds no shaders");
}
END_TEST

START_TEST(nothing_is_overwritten_by_mistake)
{
    run(0, "mkdir x y");
    save_numbered("x/a.spv", 1);
    save_numbered("y/a.spv", 2);
    run(1, "shadercache convert x/a.spv y/a.spv --to msl -o out");
    assert_has(err, "y/a.spv: its output, out/a.metal, is already that of x/a.spv");
    run(0, "grep -c '= 1u' out/a.metal");
    run(0, "shadercache convert x y --to msl -o out && grep '= 2u' out/y/a.metal");

    run(0, "cp x/a.spv before && ln -s x/a.spv link && echo {} >config.json");
    run(1, "shadercache convert x/a.spv --to msl -o link");
    assert_has(err, "is an input");
    run(1, "shadercache convert x --to spirv --pass optimize -o x");
    run(1, "shadercache convert x/a.spv --to msl -c config.json -o config.json");
    run(2, "shadercache convert x y --to msl -o before");
    run(0, "cmp before x/a.spv && grep {} config.json");

    run(1, "echo old >kept && shadercache convert config.json --to msl -o kept");
    run(1, "cp kept assets.pack && shadercache export assets.pack");
    assert_has(err, "is not a pack");
    run(0, "grep old kept && grep old assets.pack");
}
END_TEST

START_TEST(an_existing_output_keeps_its_mode_and_links)
{
    save_numbered("a.spv", 1);
    run(0, "echo old >real && chmod 664 real && ln -s real link");
    run(0, "umask 077 && shadercache convert a.spv --to msl -o link && test -L link && grep -q '= "
           "1u' real");
    run(0, "touch -d 2001-01-01 real && shadercache convert a.spv --to msl -o real");
    run(0, "find real -newermt 2002-01-01 -perm 664; ls -A | grep -c shadercache- || true");
    ck_assert_str_eq(out, "real\n0\n");
    run(0,
        "echo first >log && shadercache convert a.spv --to msl -o /dev/stdout >>log; head -1 log");
    ck_assert_str_eq(out, "first\n");
    run(1, "rm real && shadercache convert a.spv --to msl -o link");
    assert_has(err, "link, is a link that leads nowhere");
}
END_TEST

START_TEST(outputs_that_cannot_be_written_are_errors)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    save_numbered("b.spv", 2);
    run(1, "shadercache convert a.spv --to msl -o /dev/full");
    assert_has(err, "a.spv: cannot write /dev/full: No space left");
    run(1, "shadercache convert a.spv --to msl >/dev/full");
    assert_has(err, "cannot write to standard output: No space left");
    run(1, "shadercache stats >/dev/full");
    run(1, "shadercache convert a.spv --to msl -o b.spv/under/a-file");
    assert_has(err, "Not a directory");
    run(1, "mkdir -p out/a.metal && shadercache convert a.spv b.spv --to msl -o out");
    assert_has(err, "cannot write out/a.metal");
    run(0, "grep '= 2u' out/b.metal");

    /* The limit is in blocks of 512 bytes, and cuts the module short. */
    run(0, "shadercache convert a.spv --to spirv | wc -c");
    ck_assert_int_gt(strtol(out, nullptr, 10), 512);
    run(1, "mkdir cut && echo old >cut/old && ulimit -f 1 && "
           "{ shadercache convert a.spv --to spirv -o cut/new || "
           "shadercache convert a.spv --to spirv -o cut/old; }");
    ck_assert_uint_eq(count_of(err, "File too large"), 2);
    run(0, "ls -A cut; cat cut/old");
    ck_assert_str_eq(out, "old\nold\n");
}
END_TEST

START_TEST(included_files_and_a_piped_config_are_inputs_too)
{
    save_text("a.frag", "#version 450\n#include \"lib.glsl\"\n");
    save_text("lib.glsl", "void main() {}\n");
    run(1, "shadercache convert a.frag --to glsl -o lib.glsl");
    assert_has(err, "its output, lib.glsl, is an input");
    run(1, "echo {} >c.json && shadercache convert a.frag --to glsl -c - -o c.json <c.json");
    run(0, "cat lib.glsl c.json");
    ck_assert_str_eq(out, "void main() {}\n{}\n");
}
END_TEST

START_TEST(links_do_not_let_two_inputs_share_an_output)
{
    run(0, "mkdir -p in/x in/y out/x && ln -s x out/y");
    save_numbered("in/x/a.spv", 1);
    save_numbered("in/y/a.spv", 2);
    /* The file is new in the first round, and exists in the second. */
    for (int round = 0; round < 2; round++) {
        run(1, "shadercache convert in --to msl -o out");
        assert_has(err, "in/y/a.spv: its output, out/y/a.metal, ");
        run(0, "grep '= 1u' out/x/a.metal");
    }
    run(0, "rm out/y && mkdir out/y && ln out/x/a.metal out/y && shadercache convert in --to msl "
           "-o out");
    run(0, "grep '= 1u' out/x/a.metal && grep '= 2u' out/y/a.metal");
}
END_TEST

START_TEST(a_folder_is_converted_in_place_again_and_again)
{
    static const char *const commands[] = {"d -o d", "d e -o ."};
    run(0, "mkdir -p d/sub e && cp " EXAMPLES "/textured.frag e");
    for (uint32_t round = 0; round < 3; round++) {
        save_numbered("d/sub/a.frag.spv", round / 2);
        run(0, "shadercache convert %s --to glsl", commands[_i]);
        run(0, "grep -q '= %uu' d/sub/a.frag.glsl && ls d/sub", round / 2);
        ck_assert_str_eq(out, "a.frag.glsl\na.frag.spv\n");
    }
    for (int round = 0; round < 2; round++)
        run(0, "shadercache convert %s --to msl && test -f d/sub/a.frag.metal", commands[_i]);

    /* An edited result is the user's. */
    run(1, "echo // mine >>d/sub/a.frag.glsl && shadercache convert %s --to glsl", commands[_i]);
    assert_has(err, "a.frag.spv: its output, ");
    run(0, "grep -q mine d/sub/a.frag.glsl && ls d/sub");
    ck_assert_str_eq(out, "a.frag.glsl\na.frag.metal\na.frag.spv\n");
}
END_TEST

START_TEST(sources_are_compiled_in_place)
{
    run(0, "mkdir d && cp " EXAMPLES "/textured.frag d && shadercache convert d --to spirv -o d");
    run(0, "sed -i s/albedo/stone/ d/textured.frag && sed -i 's/$/\\r/' d/.shadercache-outputs");
    run(0, "shadercache convert d --to spirv -o d && grep stone d/textured.frag.spv");
    run(0, "shadercache convert d --from spirv --to msl -o d && grep stone d/textured.frag.metal");

    /* A header is no input, and is kept all the same. */
    save_numbered("d/common.spv", 1);
    run(1, "echo // mine >d/common.glsl && shadercache convert d --to glsl -o d");
    assert_has(err, "d/common.glsl, may be a source");
    run(0, "grep mine d/common.glsl");
}
END_TEST

enum {
    MANY_FILES = 600
};

/* Makes in/000.spv and so on from a few modules, so that few conversions are needed. */
static void save_many(uint32_t first_number)
{
    run(0, "mkdir -p in");
    for (uint32_t i = 0; i < MANY_FILES; i++) {
        char path[32];
        snprintf(path, sizeof path, "in/%03u.spv", i);
        save_numbered(path, first_number + i % 7);
    }
}

START_TEST(a_long_batch_writes_each_file_and_reports_in_order)
{
    run(0, "mkdir -p out/300.metal");
    for (uint32_t round = 0; round < 2; round++) {
        save_many(round);
        run(1, "shadercache convert in --to msl -o out --json");
        assert_has(text_at(300, "error"), "cannot write out/300.metal");
        for (uint32_t i = 0; i < MANY_FILES; i++) {
            if (i == 300)
                continue;
            char path[32];
            snprintf(path, sizeof path, "out/%03u.metal", i);
            ck_assert_str_eq(text_at(i, "output"), path);
            struct buffer written = read_file(path);
            assert_is_numbered(&(shc_result){.code = (const char *)written.data}, round + i % 7);
            buffer_free(&written);
        }
    }
}
END_TEST

/* The pipe holds the batch back, after its plan, until the other output has appeared. */
START_TEST(two_runs_may_write_the_same_results)
{
    save_numbered("a.spv", 1);
    save_numbered("b.spv", 2);
    run(0,
        "mkfifo slow.spv && { shadercache convert slow.spv b.spv --to msl -o out & "
        "{ shadercache convert b.spv --to msl -o out/b.metal; cat a.spv; } >slow.spv; wait $!; }");
    run(0, "grep '= 1u' out/slow.metal && grep '= 2u' out/b.metal");
}
END_TEST

/* The last output is a pipe, so the batch cannot end before the signal comes. */
START_TEST(a_signal_leaves_only_whole_files)
{
    save_many(0);
    run(0, "shadercache convert in --to msl -o whole && mkdir out && mkfifo out/599.metal");
    run(0, "shadercache convert in --to msl -o out & until test -e out/020.metal; do :; done; "
           "kill $!; wait $!; test $? = 143");
    run(0, "rm out/599.metal && for f in $(ls -A out); do cmp out/$f whole/$f || exit; done");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli outputs");
    TCase *group = suite_add_cache_group(suite, "outputs");
    tcase_add_test(group, a_folder_is_mirrored);
    tcase_add_test(group, nothing_is_overwritten_by_mistake);
    tcase_add_test(group, an_existing_output_keeps_its_mode_and_links);
    tcase_add_test(group, outputs_that_cannot_be_written_are_errors);
    tcase_add_test(group, included_files_and_a_piped_config_are_inputs_too);
    tcase_add_test(group, links_do_not_let_two_inputs_share_an_output);
    tcase_add_loop_test(group, a_folder_is_converted_in_place_again_and_again, 0, 2);
    tcase_add_test(group, sources_are_compiled_in_place);
    tcase_add_test(group, a_long_batch_writes_each_file_and_reports_in_order);
    tcase_add_test(group, two_runs_may_write_the_same_results);
    tcase_add_test(group, a_signal_leaves_only_whole_files);
    return suite;
}
