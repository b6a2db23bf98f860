/* Starts the daemon from inside somebody else's program, disturbing it as little as possible. */
#include "client-lib/launch.h"

#include "common/buffer.h"
#include "common/clock.h"
#include "common/platform/platform.h"
#include "common/protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

/* A game's overlays and bundled libraries are not for the daemon. */
static char **clean_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **kept = calloc(count + 1, sizeof *kept);
    for (size_t from = 0, to = 0; kept && from < count; from++)
        if (!starts_with(environ[from], "LD_") && !starts_with(environ[from], "DYLD_"))
            kept[to++] = environ[from];
    return kept;
}

/* Returns an error number. */
static int spawn(const char *program, char *const *arguments, int report, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    char **environment = clean_environment();
    int failure =
        environment ? posix_spawn_file_actions_adddup2(&actions, report, STDERR_FILENO) : ENOMEM;
    if (!failure)
        failure = posix_spawnp(child, program, &actions, &attributes, arguments, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* The daemon writes its complaint, or a lone newline once it is listening. A fork elsewhere in this
 * process may keep the other end open, so the end of the line counts as the end too. */
static bool read_report(int report, int64_t until_ms, char *line, size_t capacity)
{
    for (size_t used = 0;;) {
        const int64_t left = until_ms - monotonic_ms();
        if (left <= 0)
            return false;
        if (poll(&(struct pollfd){report, POLLIN, 0}, 1, (int)left) <= 0)
            continue;
        const ssize_t got = read(report, line + used, capacity - 1 - used);
        if (got < 0 && errno == EINTR)
            continue;
        used += (size_t)MAX(got, 0);
        line[used] = '\0';
        if (got <= 0 || used == capacity - 1 || line[used - 1] == '\n') {
            line[used - (used && line[used - 1] == '\n')] = '\0';
            return true;
        }
    }
}

static bool await_launch(pid_t child, int report, int64_t until_ms, const struct location *location,
                         struct error *error)
{
    char complaint[sizeof error->message];
    const bool in_time = read_report(report, until_ms, complaint, sizeof complaint);
    int status = 0;
    if (!in_time && waitpid(child, &status, WNOHANG) == 0)
        kill(child, SIGKILL);
    /* A host that reaps its own children leaves the status 0, and connecting decides. */
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (!in_time)
        return error_set(error, SHC_ERROR_TIMEOUT, "the daemon did not start in time");
    const bool is_locked = WIFEXITED(status) && WEXITSTATUS(status) == DAEMON_EXIT_LOCKED;
    if (is_locked)
        error_set(error, SHC_ERROR_NO_DAEMON, "%s, whose socket is not at %s or is hidden",
                  complaint, location->socket.sun_path);
    else
        error_set(error, SHC_ERROR_NO_DAEMON, "cannot start the daemon: %s",
                  complaint[0] ? complaint : "it ended at once");
    return status == 0 || is_locked;
}

bool launch_daemon(const shc_client *client, const struct location *location, int64_t until_ms,
                   struct error *error)
{
    const char *program = client->daemon;
    if (!program)
        program =
            access(BINDIR "/shadercached", X_OK) == 0 ? BINDIR "/shadercached" : "shadercached";
    char *arguments[7] = {(char *)program, "--detach"};
    size_t count = 2;
    if (location->directory[0]) {
        arguments[count++] = "--dir";
        arguments[count++] = (char *)location->directory;
    }
    if (client->socket) {
        arguments[count++] = "--socket";
        arguments[count] = client->socket;
    }

    int report[2];
    if (!platform_socket_pair(report))
        return error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot start the daemon");
    pid_t child = 0;
    const int failure = spawn(program, arguments, report[1], &child);
    close(report[1]);
    bool is_running = false;
    if (failure) {
        errno = failure;
        error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot start %s", program);
    } else {
        is_running = await_launch(child, report[0], until_ms, location, error);
    }
    close(report[0]);
    return is_running;
}
