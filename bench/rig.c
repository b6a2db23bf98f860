#include "bench/rig.h"

#include "bench/measure.h"
#include "client-lib/admin.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char *scratch;
static pid_t owner;

static void rig_close(void)
{
    if (getpid() == owner) {
        rig_stop_daemon();
        time_program(ARGUMENTS("rm", "-r", scratch), nullptr);
    }
}

void rig_open(void)
{
    char name[] = "/tmp/shadercache-bench-XXXXXX";
    REQUIRE(mkdtemp(name) && chdir(name) == 0);
    scratch = text("%s", name);
    owner = getpid();
    setenv("SHADERCACHE_DAEMON", BUILD_DIR "/shadercached", 1);
    setenv("SHADERCACHE_DIR", text("%s/cache", scratch), 1);
    setenv("XDG_CONFIG_HOME", scratch, 1);
    unsetenv("SHADERCACHE_SOCKET");
    unsetenv("SHADERCACHE_REMOTE");
    atexit(rig_close);
}

shc_client *rig_client(const char *application)
{
    shc_client *client;
    REQUIRE(shc_client_create(&(shc_client_settings){.application = application}, &client) ==
            SHC_OK);
    return client;
}

void rig_stop_daemon(void)
{
    shc_client *client = rig_client("rig");
    struct error error;
    bool was_running;
    if (!client_stop_daemon(client, &was_running, &error))
        warnx("%s", error.message);
    shc_client_destroy(&client);
}

void rig_new_cache(void)
{
    rig_stop_daemon();
    time_program(ARGUMENTS("rm", "-rf", "cache"), nullptr);
}

int64_t rig_statistic(const char *name)
{
    shc_client *client = rig_client("rig");
    struct admin_request request = {.json = "{\"command\": \"stats\"}"};
    struct admin_answer answer;
    struct error error;
    if (!client_admin(client, &request, &answer, &error))
        errx(1, "%s", error.message);
    json_t *stats = json_loads(answer.json, 0, nullptr);
    REQUIRE(json_is_integer(json_object_get(stats, name)));
    const int64_t value = json_integer_value(json_object_get(stats, name));
    json_decref(stats);
    free(answer.storage);
    shc_client_destroy(&client);
    return value;
}

double process_memory(pid_t process, const char *field)
{
    struct buffer status = load_file(text("/proc/%d/status", process));
    const char *line = strstr((const char *)status.data, text("\n%s:", field));
    REQUIRE(line);
    const double bytes = strtod(line + strlen(field) + 2, nullptr) * KIB;
    buffer_free(&status);
    return bytes;
}

static double own_cpu_us(pid_t process)
{
    clockid_t clock;
    struct timespec time;
    REQUIRE(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &time) == 0);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

double process_cpu_us(pid_t process)
{
    time_program(ARGUMENTS("sh", "-c", "pgrep -P $0 || true", text("%d", process)), "children");
    struct buffer children = load_file("children");
    double total = own_cpu_us(process);
    char *at = (char *)children.data;
    for (long child; (child = strtol(at, &at, 10)) > 0;)
        total += own_cpu_us((pid_t)child);
    buffer_free(&children);
    return total;
}

pid_t start_program(const char *const *arguments, const char *output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output ? output : "/dev/null",
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t process;
    if (posix_spawnp(&process, arguments[0], &actions, nullptr, (char *const *)arguments, environ))
        errx(1, "cannot run %s", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

bool process_has_ended(pid_t process)
{
    siginfo_t state = {};
    REQUIRE(waitid(P_PID, (id_t)process, &state, WEXITED | WNOHANG | WNOWAIT) == 0);
    return state.si_pid != 0;
}

double finish_process(pid_t process)
{
    int status;
    struct rusage usage;
    REQUIRE(wait4(process, &status, 0, &usage) == process && status == 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e6 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double time_program(const char *const *arguments, const char *output)
{
    const double start = now_us();
    finish_process(start_program(arguments, output));
    return now_us() - start;
}

struct buffer load_file(const char *path)
{
    struct buffer content = {};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        err(1, "%s", path);
    const size_t step = (size_t)MAX(lseek(file, 0, SEEK_END), 0) + 256;
    for (ssize_t got = 1; got > 0; content.size += (size_t)got) {
        REQUIRE(buffer_reserve(&content, content.size ? 256 : step));
        got = pread(file, content.data + content.size, content.capacity - content.size - 1,
                    (off_t)content.size);
        REQUIRE(got >= 0);
    }
    close(file);
    content.data[content.size] = 0;
    return content;
}

void save_file(const char *path, struct span content)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(content.data, 1, content.size, file) == content.size && !fclose(file));
}

void require_same_files(const char *ours, const char *theirs)
{
    struct buffer a = load_file(ours);
    struct buffer b = load_file(theirs);
    REQUIRE(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
    buffer_free(&a);
    buffer_free(&b);
}
