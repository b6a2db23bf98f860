/* shadercache-spirv-cross. Only successes come from the cache: on any failure the real program
 * runs, which makes its messages and exit status exact. */
#include "cli/cli.h"
#include "cli/files.h"
#include "cli/spirv-cross/command.h"
#include "cli/spirv-cross/real.h"
#include "cli/spool.h"
#include "client-lib/admin.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes standard input a file that is read from its start, so that the real program can read it
 * too. Once some of it is consumed there is no going back. */
static bool spool_standard_input(struct error *error)
{
    const int spool = spool_open(error);
    if (spool < 0)
        return false;
    if (!spool_copy(STDIN_FILENO, spool, "a temporary file", error))
        errx(EXIT_FAILED, "standard input: %s", error->message);
    if (lseek(spool, 0, SEEK_SET) != 0 || dup2(spool, STDIN_FILENO) < 0)
        err(EXIT_FAILED, "standard input");
    close(spool);
    return true;
}

static bool read_module(const char *path, struct buffer *module, struct error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    struct stat status;
    if (!file_status(path, &status))
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
    if (is_standard && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0)
        return spool_standard_input(error) && read_module(path, module, error);
    /* Opening a named pipe would take it from the real program. */
    if (!S_ISREG(status.st_mode))
        return error_set(error, SHC_ERROR_STORAGE, "not a regular file");
    const bool is_read = file_read(path, &status, module, error);
    if (is_standard)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    return is_read;
}

/* Writes in place, as the real program does. That one would keep quiet about a full disk. */
static bool write_text(const char *path, const char *text, struct error *error)
{
    FILE *file = path ? fopen(path, "w") : stdout;
    if (!file)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", path);
    setvbuf(file, nullptr, _IONBF, 0);
    if (fputs(text, file) == EOF || fclose(file) != 0)
        err(EXIT_FAILED, "cannot write %s", path ? path : "the output");
    return true;
}

static bool convert(shc_client *client, struct command_line *command, struct error *error)
{
    struct buffer module = {};
    shc_request request;
    shc_result result = {};
    bool converted = read_module(command->settings.input, &module, error) &&
                     command_request(command, buffer_span(&module), &request, error);
    if (converted) {
        const shc_status status = shc_convert(client, &request, &result);
        converted = status == SHC_OK || error_set(error, status, "%s", result.message);
    }
    const bool written = converted ? write_text(command->settings.output, result.code, error)
                                   : error_prefix(error, "%s", command->settings.input);
    shc_result_release(&result);
    buffer_free(&module);
    return written;
}

static void count_bypass(shc_client *client)
{
    struct admin_request request = {.json = "{\"command\": \"count-bypass\"}"};
    struct admin_answer answer;
    struct error ignored;
    if (client_admin(client, &request, &answer, &ignored))
        free(answer.storage);
}

/* Says how to exit should there be no real program to turn to. */
static int run_cached(char *const *arguments, struct error *error)
{
    /* For one request, the socket is quicker than mapping the shared memory. */
    const shc_client_settings settings = {.flags = SHC_CLIENT_NO_SHARED_MEMORY};
    shc_client *client;
    if (shc_client_create(&settings, &client) != SHC_OK) {
        error_out_of_memory(error);
        return EXIT_FAILED;
    }
    struct command_line command = {};
    int status = EXIT_DONE;
    if (!command_parse(&command, arguments, error))
        status = EXIT_USAGE;
    else if (!convert(client, &command, error))
        status = status_is_no_daemon(error->status) ? EXIT_NO_DAEMON : EXIT_FAILED;
    if (status == EXIT_USAGE || status == EXIT_FAILED)
        count_bypass(client);
    command_free(&command);
    shc_client_destroy(&client);
    return status;
}

int main(int count, char **arguments)
{
    if (count < 1)
        return EXIT_USAGE;
    struct error cause;
    int status = EXIT_FAILED;
    if (real_is_sought())
        error_set(&cause, SHC_ERROR_UNSUPPORTED, "the cache cannot serve this run");
    else if ((status = run_cached(arguments + 1, &cause)) == EXIT_DONE)
        return status;
    else if (getenv("SHADERCACHE_VERBOSE"))
        warnx("not from the cache: %s", cause.message);
    struct error absence;
    real_run(arguments, &absence);
    warnx("%s", cause.message);
    warnx("%s; see shadercache-spirv-cross(1)", absence.message);
    return status;
}
