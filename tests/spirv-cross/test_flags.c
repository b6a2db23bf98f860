/* Every flag that goes through the cache, against the real program. */
#include "tests/spirv-cross/compare.h"
#include "tests/support/corpus.h"

#include <stdlib.h>

#define MSL "--msl --msl-version 20100 "
#define MSL23 "--msl --msl-version 20300 "
#define HLSL "--hlsl --shader-model 50 "

static const struct sample {
    const char *flag;
    const char *operands;
    const char *shader;
    const char *others;
} samples[] = {
#define SAMPLE(...) {__VA_ARGS__},
#include "tests/spirv-cross/samples.def"
};

static const char *const modelled[] = {
#define ENTRY(flag, ...) flag,
#define SWITCH ENTRY
#define VALUE ENTRY
#define EDIT ENTRY
#include "cli/spirv-cross/flags.def"
};

static const char *const languages[] = {"", "-V", "--es --version 310", MSL23, HLSL, "--hlsl"};

START_TEST(every_flag_has_a_sample)
{
    /* These change no text; test_program.c has them. */
    const char *neutral = " --output --iterations --force-recompile-max-debug-iterations ";
    for (size_t i = 0; i < ARRAY_SIZE(modelled); i++) {
        char word[128];
        snprintf(word, sizeof word, " %s ", modelled[i]);
        bool found = strstr(neutral, word) != nullptr;
        for (size_t s = 0; s < ARRAY_SIZE(samples); s++)
            found |= strcmp(samples[s].flag, modelled[i]) == 0;
        ck_assert_msg(found, "%s has no sample", modelled[i]);
    }
}
END_TEST

/* The run without the flag comes first, so a flag that is missing from the key gets its text. */
static void check_sample(const struct sample *sample)
{
    compile_shader(sample->shader);
    char without[256], with[512];
    snprintf(without, sizeof without, "$X %s.spv %s", sample->shader, sample->others);
    snprintf(with, sizeof with, "%s %s %s", without, sample->flag, sample->operands);
    struct buffer before = transcript(DROP_IN, without);
    const int64_t bypasses = statistic("bypasses");
    ck_assert_msg(compare("%s", with), "%s fails", with);

    const int64_t hits = statistic("hits");
    struct buffer after = transcript(DROP_IN, with);
    ck_assert_msg(statistic("bypasses") == bypasses, "%s went to the real program", with);
    ck_assert_int_eq(statistic("hits"), hits + 1);
    ck_assert_msg(strcmp((const char *)before.data, (const char *)after.data) != 0,
                  "%s: the last flag has no effect", with);
    buffer_free(&before);
    buffer_free(&after);
}

START_TEST(each_flag_has_its_effect_and_then_hits)
{
    for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
        check_sample(&samples[i]);
}
END_TEST

/* Flags for other languages and stages too, whose effects the key must not overlook. */
static void compare_mixture(const char *module, uint64_t *seed)
{
    struct buffer flags = {};
    const char *language = languages[random_below(seed, ARRAY_SIZE(languages))];
    buffer_printf(&flags, "%s", language);
    for (uint32_t left = random_below(seed, 12); left; left--) {
        const struct sample *sample = &samples[random_below(seed, ARRAY_SIZE(samples))];
        /* The real program crashes when it is given two languages. */
        if (!strstr("--msl --metal --hlsl", sample->flag))
            buffer_printf(&flags, " %s %s", sample->flag, sample->operands);
    }
    compare("$X '%s' %s", module, (const char *)flags.data);
    buffer_free(&flags);
}

static void assert_mostly_cached(size_t runs)
{
    ck_assert_int_lt(statistic("bypasses"), (int64_t)runs * 2 / 3);
}

START_TEST(mixed_flags_agree_on_our_shaders)
{
    uint64_t seed = 1;
    const size_t runs = tests_are_long() ? 5000 : 150;
    for (size_t i = 0; i < runs; i++) {
        const char *shader = samples[random_below(&seed, ARRAY_SIZE(samples))].shader;
        compile_shader(shader);
        char module[128];
        snprintf(module, sizeof module, "%s.spv", shader);
        compare_mixture(module, &seed);
    }
    assert_mostly_cached(runs);
}
END_TEST

START_TEST(mixed_flags_agree_on_the_corpus)
{
    const char *corpus = getenv("SHADERCACHE_CORPUS");
    if (!corpus) {
        puts("skipped: the spirv-cross drop-in on the corpus");
        return;
    }
    struct buffer paths;
    ck_assert_int_eq(shell(&paths, "find \"$SHADERCACHE_CORPUS/\" -name '*.spv' | sort"), 0);
    uint64_t seed = 2;
    size_t runs = 0;
    char *rest = (char *)paths.data;
    for (size_t i = 0; *rest; i++) {
        const char *path = strsep(&rest, "\n");
        if (tests_are_long() || i % 40 == 0) {
            compare_mixture(path, &seed);
            runs++;
        }
    }
    assert_mostly_cached(runs);
    buffer_free(&paths);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("spirv-cross flags");
    tcase_add_test(suite_add_group(suite, "table"), every_flag_has_a_sample);
    TCase *group = suite_add_cache_group(suite, "flags");
    if (tests_are_long())
        tcase_set_timeout(group, 3600);
    tcase_add_test(group, each_flag_has_its_effect_and_then_hits);
    tcase_add_test(group, mixed_flags_agree_on_our_shaders);
    tcase_add_test(group, mixed_flags_agree_on_the_corpus);
    return suite;
}
