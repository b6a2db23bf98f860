/* The drop-in as a program: its files, its failures, and how it finds the real one. */
#include "tests/spirv-cross/compare.h"

#include <stdlib.h>

static void set_up(void)
{
    compile_shader("mesh.vert");
    compile_shader("entries.spvasm");
}

static const char *const cached[] = {
    "$X --output 'a é.glsl' mesh.vert.spv && cat 'a é.glsl' && rm 'a é.glsl'",
    "seq 9999 >old; ln -f old link; $X mesh.vert.spv --output old && cat link",
    "$X mesh.vert.spv --output /dev/stdout",
    "$X - <mesh.vert.spv",
    "cat mesh.vert.spv | $X --msl -",
    "{ echo line; cat mesh.vert.spv; } >both; { read -r skipped; $X -; } <both",
    "$X absent.spv mesh.vert.spv",
    "$X mesh.vert.spv --iterations 3 --force-recompile-max-debug-iterations 9",
    "$X mesh.vert.spv --es --no-es --version 310 --version 0410",
    "$X mesh.vert.spv --entry ''",
    "$X entries.spvasm.spv",
    "$X entries.spvasm.spv --msl --entry main --stage comp",
    "$X entries.spvasm.spv --msl --rename-entry-point wide kernel1 comp --entry kernel1",
    "$X entries.spvasm.spv --hlsl --shader-model 50 --rename-entry-point main other frag",
    "objcopy -I binary -O binary --reverse-bytes=4 mesh.vert.spv swapped; $X swapped",
};

START_TEST(a_run_misses_and_then_hits)
{
    ck_assert(compare("%s", cached[_i]));
    ck_assert(compare("%s", cached[_i]));
    ck_assert_int_eq(statistic("conversions"), 1);
    ck_assert_int_eq(statistic("hits"), 1);
    ck_assert_int_eq(statistic("bypasses"), 0);
}
END_TEST

static const char *const handed_over[] = {
    "$X",
    "$X --help",
    "$X mesh.vert.spv --no-such-flag",
    "$X mesh.vert.spv --reflect",
    "$X --dump-resources - <mesh.vert.spv",
    "$X mesh.vert.spv --pls-in r32f absent",
    "$X mesh.vert.spv --version",
    "$X mesh.vert.spv --version 330es",
    "$X mesh.vert.spv --version 4294967746",
    "$X mesh.vert.spv --iterations 0",
    "$X mesh.vert.spv --stage vertex",
    "$X mesh.vert.spv --stage frag",
    "$X mesh.vert.spv --entry absent",
    "$X mesh.vert.spv --rename-entry-point absent other vert",
    "$X mesh.vert.spv --rename-entry-point main other vert --entry main",
    "$X mesh.vert.spv --hlsl --shader-model 20",
    "$X mesh.vert.spv --hlsl --hlsl-auto-binding none",
    "$X mesh.vert.spv --msl --msl-shader-input 1 u8 4 --msl-shader-input 1 u16 3",
    "$X mesh.vert.spv --output absent/out",
    "$X entries.spvasm.spv --entry main",
    "$X entries.spvasm.spv --stage comp",
    "echo kept >old; $X mesh.vert.spv --msl --msl-argument-buffers --output old; cat old",
    "cat mesh.vert.spv | $X --msl --msl-argument-buffers -",
    "$X absent.spv",
    ": >empty; $X empty",
    "echo '#version 450' | $X -",
    "head -c 400 mesh.vert.spv >cut; $X cut",
    "{ cat mesh.vert.spv; echo; } | $X -",
    "cat mesh.vert.spv | $X /dev/stdin",
};

START_TEST(the_real_program_answers_the_rest)
{
    for (size_t i = 0; i < ARRAY_SIZE(handed_over); i++) {
        compare("%s", handed_over[i]);
        ck_assert_msg(statistic("bypasses") == (int64_t)i + 1, "%s", handed_over[i]);
    }
}
END_TEST

START_TEST(default_passes_stay_off)
{
    const char *source = SOURCE_DIR "/tests/cases/geom_write_once.geom";
    ck_assert_int_eq(shell(nullptr, "glslangValidator --quiet -V '%s' -o g.spv", source), 0);
    ck_assert_int_eq(shell(nullptr, "shadercache convert g.spv --to glsl -o passed"), 0);
    ck_assert(compare("$X g.spv"));
    ck_assert_int_eq(shell(nullptr, DROP_IN " g.spv | cmp -s - passed"), 1);
    ck_assert_int_eq(statistic("bypasses"), 0);
}
END_TEST

START_TEST(it_works_without_a_daemon)
{
    setenv("SHADERCACHE_NO_START", "1", 1);
    ck_assert(compare("cat mesh.vert.spv | $X -"));
    unsetenv("SHADERCACHE_NO_START");
    setenv("SHADERCACHE_DAEMON", "/nonexistent", 1);
    ck_assert(compare("$X mesh.vert.spv"));
    ck_assert(!compare("$X absent.spv"));
}
END_TEST

static void assert_says(const char *command, const char *words, const char *end)
{
    struct buffer text = transcript(BUILD_DIR "/" DROP_IN, command);
    ck_assert_msg(strstr((const char *)text.data, words) && strstr((const char *)text.data, end),
                  "%s: %.1000s", command, text.data);
    buffer_free(&text);
}

START_TEST(it_never_takes_itself_for_the_real_program)
{
    ck_assert_int_eq(shell(nullptr,
                           "X='" BUILD_DIR "/" DROP_IN "'; mkdir link copy script text && "
                           "ln -s \"$X\" link/spirv-cross && cp \"$X\" copy/spirv-cross && "
                           "printf '#!/bin/sh\\nexec \"%%s\" \"$@\"\\n' \"$X\" "
                           ">script/spirv-cross && chmod +x script/spirv-cross && "
                           ": >text/spirv-cross"),
                     0);
    const char *const orders[] = {"link:copy:script", "script:text:link", "copy:copy::script"};
    for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
        ck_assert(compare("[ $X = spirv-cross ] || PATH=%s:$PATH; "
                          "spirv-cross mesh.vert.spv --reflect",
                          orders[i]));
        ck_assert_int_eq(statistic("bypasses"), (int64_t)i + 1);
    }
    assert_says("env PATH=script:link:copy spirv-cross --reflect", "is not in PATH", "exit 1");
    assert_says("SHADERCACHE_SPIRV_CROSS=script/spirv-cross $X --cpp", "is no real", "exit 1");
}
END_TEST

START_TEST(the_real_program_can_be_named)
{
    assert_says("SHADERCACHE_SPIRV_CROSS=echo $X --cpp 'a  b'", "--cpp a  b\n", "exit 0");
    assert_says("SHADERCACHE_SPIRV_CROSS=/bin/echo $X --cpp", "--cpp\n", "exit 0");
    assert_says("SHADERCACHE_VERBOSE=1 $X mesh.vert.spv --cpp", "handle the flag --cpp", "exit 0");
}
END_TEST

START_TEST(without_the_real_program_it_names_the_cause)
{
    setenv("SHADERCACHE_SPIRV_CROSS", "/nonexistent", 1);
    assert_says("SHADERCACHE_NO_START=1 $X mesh.vert.spv", "no daemon", "exit 3");
    assert_says("$X mesh.vert.spv", "#version 450", "exit 0");
    assert_says("$X mesh.vert.spv --cpp", "--cpp", "exit 2");
    assert_says("$X absent.spv", "absent.spv: cannot read", "exit 1");
    assert_says("$X mesh.vert.spv --msl --msl-argument-buffers", "MSL 2.0", "exit 1");
    assert_says("truncate -s 65M large; $X large", "limit of 64 MiB", "exit 1");
}
END_TEST

START_TEST(a_full_disk_is_an_error)
{
    assert_says("$X mesh.vert.spv --output /dev/full", "No space left", "exit 1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spirv-cross program");
    TCase *group = suite_add_cache_group(suite, "program");
    tcase_add_checked_fixture(group, set_up, nullptr);
    tcase_add_loop_test(group, a_run_misses_and_then_hits, 0, ARRAY_SIZE(cached));
    tcase_add_test(group, the_real_program_answers_the_rest);
    tcase_add_test(group, default_passes_stay_off);
    tcase_add_test(group, it_works_without_a_daemon);
    tcase_add_test(group, it_never_takes_itself_for_the_real_program);
    tcase_add_test(group, the_real_program_can_be_named);
    tcase_add_test(group, without_the_real_program_it_names_the_cause);
    tcase_add_test(group, a_full_disk_is_an_error);
    return suite;
}
