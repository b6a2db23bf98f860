#include "common/platform/platform.h"
#include "common/protocol.h"
#include "daemon/daemon.h"
#include "daemon/heap.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_USAGE 2

static int complain(const struct error *error, int status)
{
    fprintf(stderr, "shadercached: %s\n", error->message);
    return status;
}

static void silence(int descriptor)
{
    const int null = open("/dev/null", O_RDWR);
    if (null >= 0 && null != descriptor) {
        dup2(null, descriptor);
        close(null);
    }
}

/* The launcher's process: ends as soon as the daemon is listening, or as the daemon did. */
[[noreturn]] static void await_daemon(pid_t daemon, int ready)
{
    char byte;
    int status = 0;
    if (read(ready, &byte, 1) == 1) {
        /* The library listens on a socket; anywhere else this writes nothing. */
        send(STDERR_FILENO, "\n", 1, MSG_NOSIGNAL);
        _exit(EXIT_SUCCESS);
    }
    waitpid(daemon, &status, 0);
    _exit(WIFEXITED(status) && status ? WEXITSTATUS(status) : EXIT_FAILURE);
}

/* Returns, in the new process, the descriptor to write to once listening. */
static int detach(void)
{
    platform_close_descriptors_from(STDERR_FILENO + 1);
    silence(STDIN_FILENO);
    silence(STDOUT_FILENO);
    int ready[2];
    const pid_t daemon = platform_socket_pair(ready) ? fork() : -1;
    if (daemon < 0) {
        perror("shadercached: cannot detach");
        _exit(EXIT_FAILURE);
    }
    if (daemon > 0) {
        close(ready[1]);
        await_daemon(daemon, ready[0]);
    }
    close(ready[0]);
    setsid();
    return ready[1];
}

static void prepare_process(void)
{
    umask(S_IRWXG | S_IRWXO);
    heap_keep_while_busy();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static int serve(struct daemon *daemon)
{
    const bool detaches = daemon->settings.detach;
    const int ready = detaches ? detach() : -1;
    prepare_process();
    struct error error;
    if (!daemon_open(daemon, &error)) {
        const bool is_locked = detaches && daemon->residence.is_taken;
        return complain(&error, is_locked ? DAEMON_EXIT_LOCKED : EXIT_FAILURE);
    }
    if (detaches) {
        /* Nothing of the launcher's stays busy: not its folder, and not its pipes. */
        if (chdir("/") != 0)
            perror("shadercached: cannot leave the launcher's folder");
        silence(STDERR_FILENO);
        send(ready, "", 1, MSG_NOSIGNAL);
        close(ready);
    } else {
        const char *directory = residence_directory(&daemon->residence);
        fprintf(stderr, "shadercached: serving %s at %s\n", directory ? directory : "from memory",
                daemon->residence.location.socket.sun_path);
    }
    daemon_run(daemon);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct daemon daemon;
    struct error error;
    const enum invocation invocation = settings_load(argc, argv, &daemon.settings, &error);
    int status = EXIT_SUCCESS;
    if (invocation == INVOCATION_RUN)
        status = serve(&daemon);
    else if (invocation == INVOCATION_WRONG)
        status = complain(&error, EXIT_USAGE);
    settings_free(&daemon.settings);
    return status;
}
