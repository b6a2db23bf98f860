#include "tests/support/cache.h"

#include <signal.h>
#include <spirv/unified1/spirv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

shc_client *client;
char scratch[] = "/tmp/shadercache-test-XXXXXX";

shc_client *new_client(const shc_client_settings *settings)
{
    /* A loaded test machine must not look like a hung daemon. */
    shc_client_settings patient = settings ? *settings : (shc_client_settings){};
    patient.timeout_ms = patient.timeout_ms ? patient.timeout_ms : 60000;
    shc_client *created;
    ck_assert_int_eq(shc_client_create(&patient, &created), SHC_OK);
    return created;
}

static void set_up(void)
{
    ck_assert(mkdtemp(scratch) && chdir(scratch) == 0);
    struct buffer text = {};
    buffer_printf(&text, "%s/cache", scratch);
    setenv("SHADERCACHE_DIR", (const char *)text.data, 1);
    text.size = 0;
    buffer_printf(&text, BUILD_DIR ":%s", getenv("PATH"));
    setenv("PATH", (const char *)text.data, 1);
    buffer_free(&text);
    setenv("XDG_CONFIG_HOME", scratch, 1);
    setenv("SHADERCACHE_DAEMON", BUILD_DIR "/shadercached", 1);
    /* A failed test never reaches tear_down. */
    setenv("SHADERCACHE_IDLE_SECONDS", "30", 1);
    unsetenv("SHADERCACHE_SOCKET");
    unsetenv("SHADERCACHE_REMOTE");
    unsetenv("SHADERCACHE_CONFIG");
    client = new_client(nullptr);
}

static void tear_down(void)
{
    stop_daemon();
    shc_client_destroy(&client);
    ck_assert_int_eq(shell(nullptr, "chmod -R u+rwx %s && rm -r %s", scratch, scratch), 0);
}

TCase *suite_add_cache_group(Suite *suite, const char *name)
{
    TCase *group = suite_add_group(suite, name);
    tcase_add_checked_fixture(group, set_up, tear_down);
    return group;
}

void stop_daemon(void)
{
    struct error error;
    bool was_running;
    ck_assert_msg(client_stop_daemon(client, &was_running, &error), "%s", error.message);
}

void kill_and_wait(pid_t process)
{
    ck_assert(process > 1 && kill(process, SIGKILL) == 0);
    await_exit(process);
}

void await_exit(pid_t process)
{
    /* Nobody may reap an orphan here, so a zombie with no thread left counts as ended. */
    while (shell(nullptr, "ps -L -o stat= -p %d | grep -qv Z", (int)process) == 0)
        sleep_us(1000);
}

pid_t worker_of(pid_t daemon)
{
    struct buffer output;
    shell(&output, "exec pgrep -n -P %d", (int)daemon);
    const pid_t worker = (pid_t)strtol((const char *)output.data, nullptr, 10);
    buffer_free(&output);
    return worker;
}

json_t *admin(const char *command)
{
    struct admin_answer answer;
    struct error error;
    ck_assert_msg(client_admin(client, &(struct admin_request){.json = command}, &answer, &error),
                  "%s: %s", command, error.message);
    json_t *parsed = json_loads(answer.json, JSON_DECODE_ANY, nullptr);
    ck_assert(parsed);
    free(answer.storage);
    return parsed;
}

int64_t statistic(const char *name)
{
    json_t *stats = admin("{\"command\": \"stats\"}");
    const json_t *field = json_object_get(stats, name);
    ck_assert_msg(json_is_integer(field), "stats has no number %s", name);
    const int64_t value = json_integer_value(field);
    json_decref(stats);
    return value;
}

void await_statistic(const char *name, int64_t value)
{
    const int64_t until_ms = monotonic_ms() + HANG_MS;
    while (statistic(name) != value && monotonic_ms() < until_ms)
        sleep_us(10000);
    ck_assert_int_eq(statistic(name), value);
}

int shell(struct buffer *output, const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    ck_assert(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    FILE *stream = popen(command, "r");
    ck_assert(stream);
    free(command);
    struct buffer text = read_stream(stream);
    if (output)
        *output = text;
    else
        buffer_free(&text);
    const int status = pclose(stream);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#define OP(name, operand_count) (((operand_count) + 1) << 16 | SpvOp##name)

struct buffer numbered_shader(uint32_t number)
{
    enum {
        MAIN = 1,
        OUT,
        VOID,
        FUNCTION,
        UINT,
        POINTER,
        NUMBER,
        LABEL,
        BOUND
    };
    /* clang-format off */
    const uint32_t words[] = {
        SpvMagicNumber, 0x10000, 0, BOUND, 0,
        OP(Capability, 1), SpvCapabilityShader,
        OP(MemoryModel, 2), SpvAddressingModelLogical, SpvMemoryModelGLSL450,
        OP(EntryPoint, 5), SpvExecutionModelFragment, MAIN, 0x6e69616d /* main */, 0, OUT,
        OP(ExecutionMode, 2), MAIN, SpvExecutionModeOriginUpperLeft,
        OP(Decorate, 3), OUT, SpvDecorationLocation, 0,
        OP(TypeVoid, 1), VOID,
        OP(TypeFunction, 2), FUNCTION, VOID,
        OP(TypeInt, 3), UINT, 32, 0,
        OP(TypePointer, 3), POINTER, SpvStorageClassOutput, UINT,
        OP(Variable, 3), POINTER, OUT, SpvStorageClassOutput,
        OP(Constant, 3), UINT, NUMBER, number,
        OP(Function, 4), VOID, MAIN, SpvFunctionControlMaskNone, FUNCTION,
        OP(Label, 1), LABEL,
        OP(Store, 2), OUT, NUMBER,
        OP(Return, 0),
        OP(FunctionEnd, 0),
    };
    /* clang-format on */
    struct buffer module = {};
    buffer_append(&module, words, sizeof words);
    return module;
}

void save_numbered(const char *path, uint32_t number)
{
    struct buffer module = numbered_shader(number);
    save(path, buffer_span(&module));
    buffer_free(&module);
}

void assert_is_numbered(const shc_result *result, uint32_t number)
{
    char expected[32];
    snprintf(expected, sizeof expected, " = %uu;", number);
    if (!strstr(result->code, expected))
        ck_abort_msg("no '%s' in %s", expected, result->code);
}

shc_served convert_numbered(shc_client *user, uint32_t number)
{
    struct buffer module = numbered_shader(number);
    shc_result result;
    if (shc_convert(user, &(shc_request){.code = module.data, .size = module.size}, &result))
        ck_abort_msg("shader %u: %s", number, result.message);
    assert_is_numbered(&result, number);
    const shc_served served = result.served;
    shc_result_release(&result);
    buffer_free(&module);
    return served;
}

pid_t start_child(bool (*body)(uint32_t argument), uint32_t argument)
{
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child == 0)
        _exit(body(argument) ? EXIT_SUCCESS : EXIT_FAILURE);
    return child;
}

void finish_child(pid_t child)
{
    int status;
    ck_assert(waitpid(child, &status, 0) == child);
    ck_assert_msg(status == 0, "a child ended with status %#x", (unsigned)status);
}
