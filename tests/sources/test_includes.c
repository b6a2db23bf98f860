/* Includes and defines: what enters the key, and which file a directive finds. */
#include "tests/sources/support.h"

#define HEAD "#version 450\nlayout(location = 0) out float value;\n"
#define MAIN "void main() { value = VALUE; }\n"

START_TEST(edits_miss_and_file_times_do_not)
{
    put_text("src/a.frag", HEAD "#include \"outer.h\"\n// #include \"unused.h\"\n" MAIN);
    put_text("src/outer.h", "#include <inner.h>\n");
    put_text("src/unused.h", "1");
    put_text("lib/inner.h", "#define VALUE (2.0 * SCALE)\n");
#define RUN "src/a.frag --to glsl -I lib "
    assert_prints(RUN "-DSCALE=3", "value = 6.0;");
    ck_assert(shell(nullptr, "touch -d 2001-01-01 src/* lib/* && cp -r src moved") == 0);
    put_text("src/unused.h", "2");
    assert_served(RUN "-DSCALE=3", "memory");
    assert_served("moved/a.frag --to glsl -I ./lib/ --define SCALE=3", "memory");
    ck_assert_int_eq(statistic("conversions"), 2);

    assert_prints(RUN "-DSCALE=4", "value = 8.0;");
    assert_prints(RUN "-DSCALE", "value = 2.0;");
    assert_prints(RUN "-DSCALE=4 -DSCALE=7", "value = 14.0;");
    put_text("lib/inner.h", "#define VALUE (5.0 * SCALE)\n");
    ck_assert(shell(nullptr, "touch -d 2001-01-01 lib/*") == 0);
    assert_prints(RUN "-DSCALE=3", "value = 15.0;");
    put_text("src/inner.h", "#define VALUE 9.0\n");
    assert_prints(RUN "-DSCALE=3", "value = 9.0;");
}

START_TEST(one_name_finds_the_nearest_file)
{
    put_text("a.frag", HEAD "#include \"one/use.h\"\n#include \"two\\use.h\"\n"
                            "#define VALUE ONE + TWO + TOP\n" MAIN);
    put_text("one/use.h", "#include \"own.h\"\n");
    put_text("two/use.h", "#include \"own.h\"\n#include \"top.h\"\n");
    put_text("one/own.h", "#define ONE 1.0\n");
    put_text("two/own.h", "#define TWO 20.0\n");
    put_text("top.h", "#define TOP 300.0");
    assert_prints("a.frag --to glsl", "value = 321.0;");
}

START_TEST(cycles_end)
{
    put_text("a.frag", HEAD "#include \"b.h\"\n#include \"sub/../b.h\"\n" MAIN);
    put_text("sub/c.h", "#include \"../b.h\"\n");
    put_text("b.h", "#pragma once\n#include \"sub/c.h\"\nconst float VALUE = 4.0;\n");
    assert_prints("a.frag --to glsl", "value = 4.0;");
    put_text("b.h", "#include \"sub/c.h\"\n");
    assert_refuses("a.frag --to glsl", "is an include guard missing?");
}

START_TEST(errors_point_into_included_files)
{
    put_text("a.frag", HEAD "#ifdef EXTRA\n#include \"absent.h\"\n#endif\n#include \"b.h\"\n" MAIN);
    put_text("b.h", "#define VALUE 1.0\n");
    assert_prints("a.frag --to glsl", "value = 1.0;");
    assert_refuses("a.frag --to glsl -DEXTRA", "a.frag:4: '#include' : the file was not found");
    put_text("b.h", "#define VALUE 1.0\n\nfloat broken = unknown;\n");
    assert_refuses("a.frag --to glsl", "b.h:3: 'unknown' : undeclared identifier");
}

START_TEST(files_as_editors_save_them_give_the_same_module)
{
    put_text("clean.frag", "/* A shader. */\n" HEAD "#include \"b.h\"\n" MAIN);
    put_text("b.h", "#include \"c.h\"\n#define VALUE \\\n  BASE\n");
    put_text("c.h", "#define BASE 1.5\n");
    put_text("mes données/Été 1.FRAG",
             "\xef\xbb\xbf/* Un dégradé. */\r\n#version 450\r\n"
             "layout(location = 0) out float value;\r\n\r\n # /* à */ include \"à côté.h\"\r\n"
             "void main() { value = VALUE; }");
    put_text("mes données/à côté.h",
             "\xef\xbb\xbf#include \"ç.h\"\r\n#define VALUE \\\r\n  BASE\r\n");
    put_text("mes données/ç.h", "\xef\xbb\xbf#define BASE SCALE\r\n");
    put_text("réglages 1.json",
             "\xef\xbb\xbf{\"defines\":\r\n[{\"name\": \"SCALE\", \"value\": \"1.5\"}]}\r\n");
    assert_same_module("'mes données/Été 1.FRAG' --config 'réglages 1.json'",
                       "shadercache convert clean.frag --to spirv -o expected.spv");
}

static shc_status convert_including(const char *name, const shc_include *includes, size_t count,
                                    shc_result *result)
{
    struct buffer source = {};
    buffer_printf(&source, HEAD "#include \"%s\"\n" MAIN, name);
    const shc_request request = {.code = source.data,
                                 .size = source.size,
                                 .language = SHC_LANGUAGE_GLSL,
                                 .stage = SHC_STAGE_FRAGMENT,
                                 .target = SHC_TARGET_GLSL,
                                 .includes = includes,
                                 .include_count = count};
    const shc_status status = shc_convert(client, &request, result);
    buffer_free(&source);
    return status;
}

START_TEST(only_the_caller_supplies_files)
{
    char path[128];
    snprintf(path, sizeof path, "%s/real.h", scratch);
    put_text(path, "#define VALUE 1.0\n");
    shc_result result;
    ck_assert_int_eq(convert_including(path, nullptr, 0, &result), SHC_ERROR_CONVERSION);
    ck_assert(strstr(result.message, SHC_SOURCE_NAME ":3: '#include' : the file was not found"));
    shc_result_release(&result);

    char text[] = "#define VALUE 2.0\n";
    const shc_include include = {.name = path, .text = text, .size = strlen(text)};
    for (int round = 0; round < 6; round++) {
        char expected[] = "value = 2.0;";
        *strchr(expected, '2') = text[strlen("#define VALUE ")] = (char)('2' + round % 2);
        ck_assert_int_eq(convert_including(path, &include, 1, &result), SHC_OK);
        ck_assert(strstr(result.code, expected));
        ck_assert_int_eq(result.served, round < 2 ? SHC_SERVED_CONVERTED : SHC_SERVED_MEMORY);
        shc_result_release(&result);
    }
    ck_assert_int_eq(statistic("hits"), 4);
}

START_TEST(too_many_files_are_refused)
{
    ck_assert(shell(nullptr,
                    "seq 4097 | xargs touch && (echo '#version 450'; seq -f '#include <%%g>' "
                    "4097) > a.frag") == 0);
    assert_refuses("a.frag --to msl", "the limit of 4096 files");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("includes");
    TCase *group = suite_add_cache_group(suite, "includes");
    tcase_add_test(group, edits_miss_and_file_times_do_not);
    tcase_add_test(group, one_name_finds_the_nearest_file);
    tcase_add_test(group, cycles_end);
    tcase_add_test(group, errors_point_into_included_files);
    tcase_add_test(group, files_as_editors_save_them_give_the_same_module);
    tcase_add_test(group, only_the_caller_supplies_files);
    tcase_add_test(group, too_many_files_are_refused);
    return suite;
}
