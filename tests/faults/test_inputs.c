/* Damaged and outsize inputs each get an answer, and change no other. */
#include "tests/faults/support.h"
#include "tests/sources/dxbc_sample.h"

#include <sys/mman.h>
#include <sys/resource.h>

#define MAX_SPECIMENS 1024
#define HEADER_WORDS 5

static struct specimen {
    shc_request request;
    struct buffer input;
    shc_result first;
} specimens[MAX_SPECIMENS];
static uint32_t specimen_count;

/* Every second request asks for more, so that passes and the validator meet the damage too. */
static void adopt(shc_language language, struct span input)
{
    static const shc_target targets[] = {SHC_TARGET_MSL, SHC_TARGET_GLSL, SHC_TARGET_MSL,
                                         SHC_TARGET_HLSL, SHC_TARGET_REFLECTION};
    ck_assert_uint_lt(specimen_count, MAX_SPECIMENS);
    struct specimen *specimen = &specimens[specimen_count];
    buffer_append(&specimen->input, input.data, input.size);
    specimen->request = (shc_request){
        .code = specimen->input.data,
        .size = input.size,
        .language = language,
        .stage = language == SHC_LANGUAGE_GLSL ? SHC_STAGE_FRAGMENT : 0,
        .target = language ? SHC_TARGET_SPIRV : targets[specimen_count % ARRAY_SIZE(targets)],
        .passes = !language && specimen_count % 4 == 3 ? SHC_PASS_COMPACT_TEMPS : 0};
    if (shc_convert(client, &specimen->request, &specimen->first) == SHC_OK) {
        specimen_count++;
    } else {
        shc_result_release(&specimen->first);
        buffer_free(&specimen->input);
    }
}

static void adopt_module(const char *, struct span module)
{
    if (module.size < 64 * KIB)
        adopt(SHC_LANGUAGE_SPIRV, module);
}

static void adopt_dxbc(const char *, struct span dxbc)
{
    adopt(SHC_LANGUAGE_DXBC, dxbc);
}

static void collect_specimens(void)
{
    visit_shaders(SOURCE_DIR "/tests/cases/spec_*", adopt_module);
    struct buffer input = dxbc_sample(1, 0);
    adopt(SHC_LANGUAGE_DXBC, buffer_span(&input));
    buffer_free(&input);
    input = read_file(SOURCE_DIR "/examples/shaders/textured.frag");
    adopt(SHC_LANGUAGE_GLSL, buffer_span(&input));
    buffer_free(&input);
    ck_assert_uint_ge(specimen_count, 5);
    visit_corpus("*.dxbc", 40, adopt_dxbc);
    visit_corpus("*[05].*.spv", 40, adopt_module);
}

static void damage(struct buffer *input, uint64_t *seed)
{
    uint32_t *words = (uint32_t *)input->data + HEADER_WORDS;
    const uint32_t count = (uint32_t)(input->size / sizeof *words) - HEADER_WORDS;
    for (uint32_t left = 1 + random_below(seed, 3); left; left--) {
        uint32_t *word = &words[random_below(seed, count)];
        const uint32_t choices[] = {*word ^ 1U << random_below(seed, 32),
                                    *word + 1,
                                    *word - 1,
                                    words[random_below(seed, count)],
                                    random_below(seed, 64),
                                    UINT32_MAX >> random_below(seed, 32)};
        *word = choices[random_below(seed, ARRAY_SIZE(choices))];
    }
    if (random_below(seed, 30) == 0)
        input->size -= random_below(seed, count - 1) * sizeof *words;
}

/* Gives the input a new key and the same result. */
static void disguise(struct buffer *input, shc_language language, uint32_t serial)
{
    if (language == SHC_LANGUAGE_SPIRV)
        ((uint32_t *)input->data)[2] ^= serial; /* the generator's version */
    else if (language == SHC_LANGUAGE_DXBC)
        buffer_append_u32(input, serial);
    else
        buffer_printf(input, "// %u\n", serial);
}

/* Damages the specimen if there is a seed, and otherwise disguises it. */
static shc_status convert_variant(const struct specimen *specimen, uint64_t *seed, uint32_t serial,
                                  shc_result *result)
{
    shc_request request = specimen->request;
    struct buffer input = {};
    buffer_append(&input, request.code, request.size);
    if (!input.data)
        abort();
    if (seed)
        damage(&input, seed);
    else
        disguise(&input, request.language, serial);
    if (request.language == SHC_LANGUAGE_DXBC)
        dxbc_seal(&input);
    else if (seed && random_below(seed, 8) == 0)
        request.validation = SHC_VALIDATE_FULL;
    request.code = input.data;
    request.size = input.size;
    const shc_status status = shc_convert(client, &request, result);
    buffer_free(&input);
    return status;
}

START_TEST(damaged_inputs_get_answers_and_change_no_good_result)
{
    /* Each good input is converted anew, by the worker that has just had a damaged one. */
    setenv("SHADERCACHE_WORKERS", "1", 1);
    setenv("SHADERCACHE_CPU_MS", "2000", 1);
    setenv("SHADERCACHE_WORKER_MEMORY", "512M", 1);
    install_daemon("shadercached");
    const pid_t daemon = daemon_pid();
    collect_specimens();
    const uint32_t rounds = tests_are_long() ? 10000 : 250;
    uint32_t statuses[SHC_ERROR_STORAGE + 1] = {};
    uint32_t dxbc_count = 0;
    uint64_t seed = 188;
    for (uint32_t round = 1; round <= rounds; round++) {
        const struct specimen *specimen;
        do
            specimen = &specimens[random_below(&seed, specimen_count)];
        while (specimen->request.language == SHC_LANGUAGE_GLSL);
        dxbc_count += specimen->request.language == SHC_LANGUAGE_DXBC;
        shc_result result;
        shc_status status = convert_variant(specimen, &seed, 0, &result);
        ck_assert_msg(status == SHC_OK || (!is_shortage(status) && status != SHC_ERROR_TIMEOUT &&
                                           result.message[0]),
                      "round %u: %s", round, result.message);
        statuses[status]++;
        shc_result_release(&result);

        specimen = &specimens[random_below(&seed, specimen_count)];
        status = convert_variant(specimen, nullptr, round, &result);
        ck_assert_msg(status == SHC_OK, "after round %u: %s", round, result.message);
        ck_assert_int_eq(result.served, SHC_SERVED_CONVERTED);
        ck_assert_msg(result.size == specimen->first.size &&
                          memcmp(result.code, specimen->first.code, result.size) == 0,
                      "a good result changed after round %u", round);
        shc_result_release(&result);
    }
    report("%u damaged inputs (%u DXBC) from %u good ones: %u converted, %u past a limit, "
           "%ld workers lost",
           rounds, dxbc_count, specimen_count, statuses[SHC_OK], statuses[SHC_ERROR_LIMIT],
           (long)statistic("worker_deaths"));
    ck_assert_int_eq(statistic("pid"), daemon);
    ck_assert(statuses[SHC_OK] && statuses[SHC_ERROR_INVALID] && statuses[SHC_ERROR_CONVERSION]);
}
END_TEST

/* CPU time, which does not depend on the machine's load, of the workers that have ended. */
static int64_t workers_cpu_ms(pid_t daemon)
{
    struct buffer output;
    ck_assert_int_eq(shell(&output, "awk '{ print $16 + $17 }' /proc/%d/stat", (int)daemon), 0);
    const int64_t ticks = strtoll((const char *)output.data, nullptr, 10);
    buffer_free(&output);
    return ticks * 1000 / sysconf(_SC_CLK_TCK);
}

static void assert_refused_by_a_live_worker(const char *, struct span module)
{
    assert_refused(client, &(shc_request){.code = module.data, .size = module.size},
                   SHC_ERROR_LIMIT, " elements");
    ck_assert_int_eq(statistic("worker_deaths"), 0);
}

START_TEST(small_modules_of_vast_extent_are_refused_at_once)
{
    setenv("SHADERCACHE_CPU_MS", "200", 1);
    setenv("SHADERCACHE_WORKER_MEMORY", "16M", 1);
    visit_shaders(SOURCE_DIR "/tests/cases/limit_*", assert_refused_by_a_live_worker);
}
END_TEST

START_TEST(an_endless_conversion_ends_at_its_limit)
{
    if (!tests_are_long())
        setenv("SHADERCACHE_CPU_MS", "300", 1);
    const pid_t daemon = daemon_pid();
    /* Workers inherit the cap. */
    const struct rlimit cap = {UINT32_MAX, UINT32_MAX};
    ck_assert(IS_SANITIZED || prlimit(daemon, RLIMIT_AS, &cap, nullptr) == 0);
    struct buffer module = tool_compile_file(SOURCE_DIR "/tests/cases/slow_null_arrays.spvasm");
    const shc_request request = {.code = module.data, .size = module.size};
    assert_refused(client, &request, SHC_ERROR_LIMIT, "limit of");
    assert_refused(client, &request, SHC_ERROR_LIMIT, "limit of");
    const int64_t spent_ms = workers_cpu_ms(daemon);
    report("an endless conversion was ended after %ld CPU-ms", (long)spent_ms);
    /* Starting the worker and giving back its memory count too. */
    ck_assert_int_le(spent_ms, tests_are_long() ? 11000 : 1300);
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    ck_assert_int_eq(statistic("pid"), daemon);
    buffer_free(&module);
}
END_TEST

START_TEST(a_module_cut_after_any_word_is_refused)
{
    struct buffer module = numbered_shader(1);
    /* Up to the end of its entry point, what is left is simply a module with none. */
    for (size_t size = 64; size < module.size; size += 4) {
        const shc_request request = {.code = module.data, .size = size, .target = SHC_TARGET_SPIRV};
        assert_refused(client, &request, SHC_ERROR_INVALID, "truncated");
    }
    buffer_free(&module);
}
END_TEST

static void assert_put_refused(const shc_blob_name *name, const void *data, size_t size,
                               const char *cause)
{
    shc_result result;
    ck_assert_int_eq(shc_blob_put(client, name, data, size, &result), SHC_ERROR_LIMIT);
    ck_assert_msg(strstr(result.message, cause), "%s", result.message);
    shc_result_release(&result);
}

/* The memory cannot be read, so these are refused by their size alone. */
START_TEST(inputs_past_a_fixed_limit_are_refused_unread)
{
    const void *unreadable =
        mmap(nullptr, 512 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(unreadable != MAP_FAILED);
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    for (shc_language language = 0; language <= SHC_LANGUAGE_SPIRV_ASSEMBLY; language++)
        assert_refused(
            client,
            &(shc_request){.code = unreadable, .size = LIMIT_INPUT_BYTES + 1, .language = language},
            SHC_ERROR_LIMIT, "64 MiB (max_input_size)");
    assert_put_refused(&(shc_blob_name){"a", "b", 1}, unreadable, LIMIT_BLOB_BYTES + 1,
                       "256 MiB (max_blob_size)");
    assert_put_refused(&(shc_blob_name){"a", unreadable, LIMIT_BLOB_KEY_BYTES + 1}, "b", 1, "key");
    char space[LIMIT_NAME_BYTES + 2] = {};
    memset(space, 'a', sizeof space - 1);
    assert_put_refused(&(shc_blob_name){space, "b", 1}, "c", 1, "255");

    struct buffer module = numbered_shader(1);
    const size_t count = LIMIT_LIST_ENTRIES + 1;
    shc_request requests[] = {{.bindings = unreadable, .binding_count = count},
                              {.options = unreadable, .option_count = count},
                              {.inputs = unreadable, .input_count = count},
                              {.spec_values = unreadable, .spec_value_count = count},
                              {.discrete_sets = unreadable, .discrete_set_count = SIZE_MAX}};
    for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
        requests[i].code = module.data;
        requests[i].size = module.size;
        assert_refused(client, &requests[i], SHC_ERROR_LIMIT, "65536");
    }
    ck_assert_int_eq(statistic("conversions"), 1);
    buffer_free(&module);
}
END_TEST

START_TEST(the_daemons_own_limits_are_exact)
{
    struct buffer module = numbered_shader(1);
    char size[16];
    snprintf(size, sizeof size, "%zu", module.size);
    setenv("SHADERCACHE_MAX_INPUT_SIZE", size, 1);
    setenv("SHADERCACHE_MAX_BLOB_SIZE", size, 1);
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    ck_assert_int_eq(try_blob(client, 1, buffer_span(&module)), SHC_OK);
    buffer_append_u32(&module, 0);
    assert_refused(client, &(shc_request){.code = module.data, .size = module.size},
                   SHC_ERROR_LIMIT, "max_input_size");
    assert_put_refused(&(shc_blob_name){"a", "b", 1}, module.data, module.size, "max_blob_size");
    buffer_free(&module);
}
END_TEST

START_TEST(an_outsize_id_bound_is_refused)
{
    struct buffer module = numbered_shader(1);
    ((uint32_t *)module.data)[3] = UINT32_MAX;
    shc_result result;
    ck_assert_int_ne(
        shc_convert(client, &(shc_request){.code = module.data, .size = module.size}, &result),
        SHC_OK);
    ck_assert_msg(strstr(result.message, "bound"), "%s", result.message);
    ck_assert_int_eq(worker_of(daemon_pid()), 0);
    shc_result_release(&result);
    buffer_free(&module);
}
END_TEST

START_TEST(a_crash_is_not_retried_however_many_refusals_follow)
{
    struct buffer crasher = tool_compile_file(SOURCE_DIR "/tests/cli/endless_recursion.spvasm");
    const shc_request request = {.code = crasher.data, .size = crasher.size};
    assert_refused(client, &request, SHC_ERROR_CONVERSION, "crashed");
    ck_assert_int_eq(statistic("worker_deaths"), 2);
    for (uint32_t number = 0; number < 300; number++) {
        struct buffer module = numbered_shader(number);
        ((uint32_t *)module.data)[18] = 9; /* its origin becomes another mode */
        assert_refused(client,
                       &(shc_request){.code = module.data,
                                      .size = module.size,
                                      .validation = SHC_VALIDATE_FULL},
                       SHC_ERROR_INVALID, "invalid SPIR-V");
        buffer_free(&module);
    }
    assert_refused(client, &request, SHC_ERROR_CONVERSION, "crashed");
    ck_assert_int_eq(statistic("worker_deaths"), 2);
    buffer_free(&crasher);
}
END_TEST

/* Workers inherit the daemon's limits, and a worker needs more data than the daemon has room for.
 */
START_TEST(a_passing_shortage_is_not_remembered)
{
    const pid_t daemon = daemon_pid();
    ck_assert_int_eq(try_blob(client, 1, span_of("a", 1)), SHC_OK);
    ck_assert_int_eq(statistic("blobs"), 1);
    const unsigned resource = _i ? RLIMIT_DATA : RLIMIT_NOFILE;
    struct rlimit plenty;
    ck_assert(prlimit(daemon, resource, nullptr, &plenty) == 0);
    ck_assert(prlimit(daemon, resource, &(struct rlimit){_i ? MIB : 3, plenty.rlim_max}, nullptr) ==
              0);
    ck_assert_int_eq(try_shader(client, 1), SHC_ERROR_NO_MEMORY);
    ck_assert(prlimit(daemon, resource, &plenty, nullptr) == 0);
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    ck_assert_int_eq(statistic("pid"), daemon);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("inputs");
    tcase_add_test(suite_add_fault_group(suite, "damage"),
                   damaged_inputs_get_answers_and_change_no_good_result);
    TCase *group = suite_add_fault_group(suite, "limits");
    tcase_add_test(group, small_modules_of_vast_extent_are_refused_at_once);
    tcase_add_test(group, an_endless_conversion_ends_at_its_limit);
    tcase_add_test(group, a_module_cut_after_any_word_is_refused);
    tcase_add_test(group, inputs_past_a_fixed_limit_are_refused_unread);
    tcase_add_test(group, the_daemons_own_limits_are_exact);
    tcase_add_test(group, an_outsize_id_bound_is_refused);
    tcase_add_test(group, a_crash_is_not_retried_however_many_refusals_follow);
    tcase_add_loop_test(group, a_passing_shortage_is_not_remembered, 0, IS_SANITIZED ? 1 : 2);
    return suite;
}
