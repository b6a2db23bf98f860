/* What people see: terminals, help, the manual and completion. */
#include "tests/cli/support.h"

#include <stdlib.h>

/* Sets the title, a C1 control, a new line, a direction override, and a byte that is not UTF-8. */
#define HOSTILE "\033]0;x\007\xc2\x9b\nline\xe2\x80\xae"

static void assert_harmless(void)
{
    static const char *const dangers[] = {"\033", "\007", "\xc2\x9b", "\xe2\x80\xae", "\xff"};
    for (size_t i = 0; i < ARRAY_SIZE(dangers); i++)
        assert_lacks(out, dangers[i]);
}

START_TEST(hostile_text_never_reaches_a_terminal)
{
    static const char *const commands[] = {"stats",
                                           "stats --prometheus",
                                           "stats --json",
                                           "ls",
                                           "ls --json",
                                           "explain",
                                           "explain $KEY",
                                           "show $KEY",
                                           "top -n 1",
                                           "show $KEY --json",
                                           "reflect *.spv",
                                           "explain *.spv -t msl",
                                           "show $KEY --only input"};
    struct buffer module = tool_compile(
        "spvasm",
        "OpCapability Shader OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %main \"" HOSTILE "\" OpExecutionMode %main LocalSize 1 1 1\n"
        "%void = OpTypeVoid %type = OpTypeFunction %void\n"
        "%main = OpFunction %void None %type %label = OpLabel OpReturn OpFunctionEnd");
    save(HOSTILE "\xff.spv", buffer_span(&module));
    buffer_free(&module);
    setenv("SHADERCACHE_APPLICATION", HOSTILE, 1);
    const struct key key = convert("*.spv --to glsl");
    setenv("KEY", key.digits, 1);
    char command[64];
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        snprintf(command, sizeof command, "shadercache %s", commands[i]);
        run_on_terminal(0, command, nullptr, nullptr);
        assert_harmless();
        assert_has(out, "]0;x");
    }
    run_on_terminal(1, "shadercache convert *.spv --to glsl --entry other", nullptr, nullptr);
    assert_harmless();
    assert_has(out, "\\x1b]0;x\\x07");
    assert_lacks(out, "\nline");
    run_on_terminal(2, "shadercache \"$SHADERCACHE_APPLICATION\"", nullptr, nullptr);
    assert_harmless();
}
END_TEST

START_TEST(wide_characters_keep_columns_aligned)
{
    save_numbered("a.spv", 1);
    convert("a.spv --to msl --application \xe6\xb8\xb8\xe6\x88\x8f");
    convert("a.spv --to msl --application game");
    run(0, "shadercache stats");
    assert_has(out, "\ngame            1  ");
    assert_has(out, "\n\xe6\xb8\xb8\xe6\x88\x8f            0  ");
}
END_TEST

START_TEST(binary_output_is_kept_off_a_terminal)
{
    save_numbered("a.spv", 1);
    run_on_terminal(2, "shadercache convert a.spv --to spirv", nullptr, nullptr);
    assert_has(out, "give -o");
    run(0, "shadercache convert a.spv --to spirv | cmp - a.spv");
}
END_TEST

START_TEST(a_slow_batch_shows_progress_only_on_a_terminal)
{
    setenv("SHADERCACHE_CPU_MS", "700", 1);
    setenv("SHADERCACHE_WORKERS", "1", 1);
    save_numbered("a.spv", 1);
    save_compiled("slow.spv", SOURCE_DIR "/tests/cases/slow_null_arrays.spvasm");
    run_on_terminal(1, "shadercache convert a.spv slow.spv --to msl -o out", nullptr, nullptr);
    assert_has(out, "\rConverting [####");
    assert_has(out, "....] 1 of 2");
    assert_has(out, "   \rshadercache: slow.spv: ");
    assert_has(out, "0 from the cache, 1 converted, 1 failed in ");
    run(1, "shadercache convert a.spv slow.spv --to glsl -o out");
    ck_assert_uint_eq(count_of(err, "\n"), 1);
    assert_lacks(err, "\r");
}
END_TEST

START_TEST(top_updates_and_restores_the_terminal)
{
    static const struct {
        const char *keys;
        int status;
    } endings[] = {{"q", 0}, {"\003", 130}};
    save_numbered("a.spv", 1);
    run_on_terminal(endings[_i].status,
                    "(sleep 0.2; shadercache convert a.spv -t msl --application late >/dev/null) & "
                    "exec shadercache top --interval 50ms",
                    "*Misses         1*late*", endings[_i].keys);
    assert_has(out, "\033[?1049h");
    assert_has(out, "Misses         1");
    const char *updated = strstr(out, "Misses         1");
    assert_has(updated, "late");
    assert_has(updated, "\033[?25h\033[?1049l");
}
END_TEST

START_TEST(top_does_not_restart_a_stopped_daemon)
{
    run(0, "shadercache top --json -n 3 -d 50ms");
    ck_assert(integer_at(2, "uptime_ms") > integer_at(0, "uptime_ms") && !member_at(3, ""));
    run(0, "shadercache top -d 50ms | { read -r line; shadercache stop; grep -m 3 'No daemon'; }");
    run(3, "SHADERCACHE_NO_START=1 shadercache stats");
}
END_TEST

START_TEST(help_and_the_manual_cover_every_command_and_flag)
{
    run(0, "mandoc -T lint -W warning " SOURCE_DIR "/man/shadercache.1");
    run(0, "sed 's/\\\\-/-/g' " SOURCE_DIR "/man/shadercache.1 >manual; "
           "for c in $(shadercache --complete ''); do echo $c >>seen; "
           "  shadercache --help | grep -q \"^  $c \" || echo $c; "
           "  grep -q \"^.SS \\\"*.*$c\" manual || echo $c; "
           "  shadercache help $c >help; grep '.\\{81\\}' help; "
           "  for f in $(shadercache --complete $c --); do "
           "    grep -q -e $f help && grep -q -e $f manual || echo $c $f; "
           "done; done; grep -q verify seen && test ! -e cache");
    ck_assert_str_eq(out, "");
}
END_TEST

START_TEST(every_listed_option_can_be_set_to_its_default)
{
    save_numbered("a.spv", 1);
    const struct key plain = convert("a.spv --to msl");
    const struct key spelled = convert("a.spv --to msl $(shadercache options --to msl | awk "
                                       "'/^[a-z]/ && !/=unset/ {print \"-s\" $1}')");
    ck_assert_str_eq(spelled.digits, plain.digits);
    run(0, "shadercache options --to msl");
    assert_has(out, "\nmsl_version=1.2 ");
    assert_lacks(out, "shader_model");
}
END_TEST

static void assert_completes(const char *words, const char *expected)
{
    run(0,
        "bash -c '. " SOURCE_DIR "/cli/completion/bash/shadercache; COMP_WORDS=(shadercache %s); "
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _shadercache; echo \"${COMPREPLY[*]}\"' "
        "2>/dev/null",
        words);
    ck_assert_str_eq(out, expected);
}

START_TEST(bash_completes_commands_flags_and_values)
{
    assert_completes("st", "stats stop\n");
    assert_completes("--dir ls ev", "evict\n");
    assert_completes("evict --dr", "--dry-run\n");
    assert_completes("convert --to g", "glsl\n");
    assert_completes("convert --to = h", "hlsl\n");
    assert_completes("convert --stage fr", "fragment\n");
    assert_completes("convert -s msl_v", "msl_version=\n");
    assert_completes("convert a", "\n");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli terminal");
    TCase *group = suite_add_cache_group(suite, "terminal");
    tcase_add_test(group, hostile_text_never_reaches_a_terminal);
    tcase_add_test(group, wide_characters_keep_columns_aligned);
    tcase_add_test(group, binary_output_is_kept_off_a_terminal);
    tcase_add_test(group, a_slow_batch_shows_progress_only_on_a_terminal);
    tcase_add_loop_test(group, top_updates_and_restores_the_terminal, 0, 2);
    tcase_add_test(group, top_does_not_restart_a_stopped_daemon);
    tcase_add_test(group, help_and_the_manual_cover_every_command_and_flag);
    tcase_add_test(group, every_listed_option_can_be_set_to_its_default);
    tcase_add_test(group, bash_completes_commands_flags_and_values);
    return suite;
}
