/* The vkd3d shim against the shared library's own function, loaded here and preloaded elsewhere. */
#include "common/clock.h"
#include "common/mailbox.h"
#include "common/sanitizer.h"
#include "tests/sources/dxbc_sample.h"
#include "tests/sources/random_call.h"
#include "tests/sources/support.h"
#include "tests/support/corpus.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD='" SHIM_PATH "' "
#define THREADS 4
#define CALLS_PER_THREAD 25

static PFN_vkd3d_shader_compile shim_compile;
static uint64_t seed;
static bool awaits_hits;
static size_t call_count;
static size_t fatal_count;

static void load_shim(void)
{
    setenv("VKD3D_SHADER_DEBUG", "none", 1);
    void *shim = dlopen(SHIM_PATH, RTLD_NOW);
    void *function = shim ? dlsym(shim, "vkd3d_shader_compile") : nullptr;
    ck_assert(function);
    memcpy(&shim_compile, &function, sizeof function);
    /* The shim would give up on a daemon that is slow to start. */
    statistic("pid");
}

static bool agrees(const struct vkd3d_shader_compile_info *info)
{
    struct vkd3d_shader_code ours = {};
    struct vkd3d_shader_code real = {};
    char *our_messages;
    char *real_messages;
    const int status = vkd3d_shader_compile(info, &real, &real_messages);
    const bool is_same =
        shim_compile(info, &ours, &our_messages) == status && ours.size == real.size &&
        (!real.size || memcmp(ours.code, real.code, real.size) == 0) &&
        strcmp(our_messages ? our_messages : "", real_messages ? real_messages : "") == 0;
    vkd3d_shader_free_shader_code(&ours);
    vkd3d_shader_free_shader_code(&real);
    vkd3d_shader_free_messages(our_messages);
    vkd3d_shader_free_messages(real_messages);
    return is_same;
}

/* Repeats the call until it is a hit. */
static void assert_agrees_when_cached(const char *name,
                                      const struct vkd3d_shader_compile_info *info)
{
    const int64_t hits = statistic("hits");
    for (uint32_t attempt = 0; statistic("hits") == hits; attempt++) {
        ck_assert_msg(attempt < 300, "%s is never served from the cache", name);
        sleep_us(attempt * 1000);
        ck_assert_msg(agrees(info), "%s differs", name);
    }
}

static void await_conversions(int64_t count)
{
    while (statistic("conversions") < count)
        sleep_us(2000);
    ck_assert_int_eq(statistic("conversions"), count);
}

/* vkd3d asserts on a few combinations of shader and settings. */
static bool vkd3d_survives(const struct vkd3d_shader_compile_info *info)
{
    const pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        vkd3d_shader_compile(info, &(struct vkd3d_shader_code){}, nullptr);
        _exit(0);
    }
    int status;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);
    return status == 0;
}

static void try_random_calls(const char *name, struct span dxbc)
{
    static struct call call;
    for (int i = 0; i < (tests_are_long() ? 12 : 3); i++) {
        random_call(dxbc, &seed, &call);
        call_count++;
        if (!vkd3d_survives(&call.info))
            fatal_count++;
        else if (awaits_hits)
            assert_agrees_when_cached(name, &call.info);
        else
            ck_assert_msg(agrees(&call.info), "%s differs", name);
    }
}

START_TEST(cached_modules_equal_the_real_ones)
{
    load_shim();
    struct buffer dxbc = dxbc_sample(1, 0);
    for (int round = 0; round < 2; round++) {
        seed = 1;
        awaits_hits = round > 0;
        for (int i = 0; i < 20; i++)
            try_random_calls("the sample", buffer_span(&dxbc));
        visit_corpus_folder("dxbc", 3, try_random_calls);
    }
    ck_assert_uint_lt(fatal_count * 20, call_count);
    buffer_free(&dxbc);
}

START_TEST(what_it_cannot_say_passes_through)
{
    load_shim();
    struct buffer dxbc = dxbc_sample(1, 0);
    struct vkd3d_shader_compile_info info = plain_call(buffer_span(&dxbc));
    info.log_level = VKD3D_SHADER_LOG_INFO;
    assert_agrees_when_cached("the sample", &info);

    const struct vkd3d_shader_interface_info unknown = {.type = 1000};
    const struct vkd3d_shader_resource_binding elsewhere = {
        .register_index = 9, .flags = 1, .binding.count = 1};
    const struct vkd3d_shader_interface_info lacking = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO,
        .bindings = &elsewhere,
        .binding_count = 1};
    const struct vkd3d_shader_spirv_target_info nowhere = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO};
    struct vkd3d_shader_compile_info calls[] = {info, info, info, info, info, info};
    calls[0].next = &unknown;
    calls[1].next = &lacking;
    calls[2].next = &nowhere;
    calls[3].options = &(struct vkd3d_shader_compile_option){1000, 1};
    calls[3].option_count = 1;
    calls[4].target_type = VKD3D_SHADER_TARGET_SPIRV_TEXT;
    calls[5].source.size -= 4;
    const int64_t hits = statistic("hits");
    for (size_t i = 0; i < 2 * ARRAY_SIZE(calls); i++)
        ck_assert_msg(agrees(&calls[i / 2]), "call %zu differs", i / 2);
    ck_assert_int_eq(statistic("hits"), hits);
    ck_assert_int_eq(statistic("conversions"), 1);
    buffer_free(&dxbc);
}

static bool agrees_on_samples(uint32_t first)
{
    bool is_same = true;
    for (uint32_t i = 0; i < CALLS_PER_THREAD; i++) {
        struct buffer dxbc = dxbc_sample(first + i, 0);
        const struct vkd3d_shader_compile_info info = plain_call(buffer_span(&dxbc));
        is_same &= agrees(&info);
        buffer_free(&dxbc);
    }
    return is_same;
}

static void *compile_in_thread(void *first)
{
    return agrees_on_samples(*(const uint32_t *)first) ? first : nullptr;
}

START_TEST(threads_and_forked_children_fill_the_cache)
{
    load_shim();
    pthread_t threads[THREADS];
    uint32_t firsts[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        firsts[i] = i * CALLS_PER_THREAD;
        ck_assert(pthread_create(&threads[i], nullptr, compile_in_thread, &firsts[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        void *agreed;
        ck_assert(pthread_join(threads[i], &agreed) == 0 && agreed);
    }
    finish_child(start_child(agrees_on_samples, 1000));
    await_conversions((int64_t)(THREADS + 1) * CALLS_PER_THREAD);
    ck_assert(agrees_on_samples(1000));
    ck_assert_int_eq(statistic("hits"), CALLS_PER_THREAD);
}

START_TEST(a_shader_too_large_for_the_mailbox_is_cached_too)
{
    load_shim();
    struct buffer dxbc = dxbc_sample(1, MAX_LETTER_BYTES);
    const struct vkd3d_shader_compile_info info = plain_call(buffer_span(&dxbc));
    assert_agrees_when_cached("the large sample", &info);
    buffer_free(&dxbc);
}

START_TEST(it_outlives_a_stopped_or_killed_daemon)
{
    load_shim();
    const pid_t daemon = (pid_t)statistic("pid");
    ck_assert(kill(daemon, SIGSTOP) == 0);
    ck_assert(agrees_on_samples(0));
    kill_and_wait(daemon);
    ck_assert(agrees_on_samples(0));
}

/* A sanitized shim suits no plain program. */
static bool can_preload(void)
{
    if (!IS_SANITIZED)
        return true;
    puts("skipped: preloading, in a sanitized build");
    fflush(stdout);
    return false;
}

static void run_compiler(const char *environment)
{
    ck_assert(
        shell(nullptr,
              "%s vkd3d-compiler -o ours.spv a.dxbc && cmp ours.spv expected.spv && rm ours.spv",
              environment) == 0);
}

START_TEST(an_unmodified_program_uses_it)
{
    if (!can_preload())
        return;
    struct buffer dxbc = dxbc_sample(1, 0);
    put_bytes("a.dxbc", buffer_span(&dxbc));
    buffer_free(&dxbc);
    ck_assert(shell(nullptr, "vkd3d-compiler -o expected.spv a.dxbc") == 0);
    run_compiler(PRELOAD "SHADERCACHE_NO_START=1");
    run_compiler(PRELOAD "SHADERCACHE_DAEMON=./absent");
    ck_assert_int_eq(statistic("entries"), 0);
    run_compiler(PRELOAD);
    await_conversions(1);
    ck_assert_int_eq(statistic("hits"), 0);
    run_compiler(PRELOAD);
    ck_assert_int_eq(statistic("hits"), 1);

    /* Another release, and another build of this one. */
    put_text("version.c", "#include <stdlib.h>\nconst char *vkd3d_shader_get_version(void)\n"
                          "{ return getenv(\"VERSION\"); }\n");
    ck_assert(shell(nullptr,
                    "cc -shared -fPIC -o version.so version.c && cp '" SHIM_PATH "' shim.so") == 0);
    for (int i = 0; i < 2; i++) {
        run_compiler("LD_PRELOAD=./shim.so:./version.so VERSION='vkd3d-shader 99.1'");
        run_compiler("LD_PRELOAD=./shim.so:./version.so VERSION='vkd3d-shader " VKD3D_RELEASE
                     " (other)'");
    }
    ck_assert_int_eq(statistic("hits"), 1);
    ck_assert_int_eq(statistic("conversions"), 1);
}

/* Runs a demo on a display of its own until its window has been drawn, and keeps the pixels. */
static void run_demo(const char *environment, const char *demo, const char *picture)
{
    static const char script[] =
        "shot() { xwd -root -silent | tail -c $((640 * 480 * 4)) > \"$1\"; }\n"
        "colours() { od -An -v -tx4 -w4 \"$1\" | sort -u | wc -l; }\n"
        "export VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/lvp_icd.*.json | tr ' ' :)\n"
        "env $1 $2 & demo=$!\n"
        "while kill -0 $demo && shot $3 && [ $(colours $3) -lt 30 ]; do sleep 0.2; done\n"
        "sleep 0.2; shot $3; kill $demo\n";
    put_text("demo.sh", script);
    ck_assert_msg(shell(nullptr,
                        "xvfb-run -a -s '-screen 0 640x480x24 -noreset' sh demo.sh '%s' %s %s 2>&1",
                        environment, demo, picture) == 0,
                  "%s did not run", demo);
}

START_TEST(the_demos_draw_the_same_and_convert_once)
{
    if (!can_preload())
        return;
    ck_assert(shell(nullptr, "cp '" SHIM_PATH "' shim.so") == 0);
    statistic("pid");
    run_demo("", "vkd3d-triangle", "plain");
    run_demo("LD_PRELOAD=./shim.so", "vkd3d-triangle", "first");
    run_demo("LD_PRELOAD=./shim.so", "vkd3d-gears", "gears");
    while (statistic("connections") > 1 || statistic("jobs_queued") || statistic("jobs_running"))
        sleep_us(2000);
    /* The triangle has two shaders, the gears three, and vkd3d some of its own. */
    const int64_t conversions = statistic("conversions");
    ck_assert_int_ge(conversions, 5);
    const int64_t hits = statistic("hits");
    run_demo("LD_PRELOAD=./shim.so", "vkd3d-triangle", "second");
    run_demo("LD_PRELOAD=./shim.so", "vkd3d-gears", "gears");
    ck_assert_int_eq(statistic("conversions"), conversions);
    ck_assert_int_ge(statistic("hits"), hits + conversions);
    ck_assert(shell(nullptr, "cmp plain first && cmp plain second") == 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("shim");
    TCase *group = suite_add_cache_group(suite, "shim");
    tcase_add_test(group, cached_modules_equal_the_real_ones);
    tcase_add_test(group, what_it_cannot_say_passes_through);
    tcase_add_test(group, threads_and_forked_children_fill_the_cache);
    tcase_add_test(group, a_shader_too_large_for_the_mailbox_is_cached_too);
    tcase_add_test(group, it_outlives_a_stopped_or_killed_daemon);
    tcase_add_test(group, an_unmodified_program_uses_it);
    tcase_add_test(group, the_demos_draw_the_same_and_convert_once);
    return suite;
}
