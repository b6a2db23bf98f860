#include "cli/cli.h"
#include "cli/text.h"
#include "common/location.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

void *checked(void *memory)
{
    if (!memory) {
        fputs("shadercache: out of memory\n", stderr);
        exit(EXIT_FAILED);
    }
    return memory;
}

static void *allocate(size_t size)
{
    return checked(malloc(size));
}

/* A build tree or a moved installation uses its own daemon. */
static const char *daemon_beside(char path[PATH_MAX])
{
    static const char name[] = "/shadercached";
    if (environment_value("SHADERCACHE_DAEMON"))
        return nullptr;
    const ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - sizeof name);
    path[MAX(size, 0)] = '\0';
    char *slash = strrchr(path, '/');
    if (!slash)
        return nullptr;
    memcpy(slash, name, sizeof name);
    return access(path, X_OK) == 0 ? path : nullptr;
}

bool open_client(struct cli *cli, uint32_t flags)
{
    char daemon[PATH_MAX];
    const bool converts = cli->command->converts;
    const shc_client_settings settings = {.application =
                                              converts ? flag_value(cli, "application") : nullptr,
                                          .directory = flag_value(cli, "dir"),
                                          .socket = flag_value(cli, "socket"),
                                          .daemon = daemon_beside(daemon),
                                          .flags = flags};
    shc_client_destroy(&cli->client);
    return shc_client_create(&settings, &cli->client) == SHC_OK || error_out_of_memory(&cli->error);
}

static bool run(struct cli *cli)
{
    if (flag_value(cli, "help")) {
        print_help(cli->command);
        return true;
    }
    if (flag_value(cli, "version"))
        return puts("shadercache " PACKAGE_VERSION) >= 0;
    return (cli->command->converts || open_client(cli, SHC_CLIENT_NO_SHARED_MEMORY)) &&
           cli->command->run(cli);
}

static enum exit_status report(const struct cli *cli)
{
    if (cli->error.message[0])
        print_error(nullptr, cli->error.message);
    if (!cli->is_misused)
        return status_is_no_daemon(cli->error.status) ? EXIT_NO_DAEMON : EXIT_FAILED;
    fprintf(stderr, "Try 'shadercache %s%s--help'.\n", cli->command ? cli->command->name : "",
            cli->command ? " " : "");
    return EXIT_USAGE;
}

/* Otherwise the daemon's socket could become standard output. Using the stream still fails. */
static void occupy_closed_streams(void)
{
    struct pollfd streams[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    poll(streams, ARRAY_SIZE(streams), 0);
    for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
        if (streams[i].revents & POLLNVAL)
            open("/dev/null", i == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words)
{
    /* Lasts to the end, which frees it faster than we could. */
    static struct cli cli;
    static char output[64 * KIB];
    setvbuf(stdout, output, _IOFBF, sizeof output);
    /* A closed pipe and a file size limit are write errors like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    occupy_closed_streams();
    json_set_alloc_funcs(allocate, free);

    enum exit_status status = EXIT_DONE;
    if (count > 2 && strcmp(words[1], "--complete") == 0)
        print_completions(count - 2, words + 2);
    else if (!arguments_parse(&cli, count, words) || !run(&cli))
        status = report(&cli);
    if (status == EXIT_DONE && !flush_output(&cli.error))
        status = report(&cli);
    return (int)status;
}
