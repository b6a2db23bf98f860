/* shadercache-spirv-cross. Only successes come from the cache: on any failure the real program
 * runs, which makes its messages and exit status exact. */
#include "cli/cli.h"
#include "cli/spirv-cross/command.h"
#include "cli/spirv-cross/real.h"
#include "client-lib/admin.h"
#include "common/bounds.h"
#include "common/io.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes standard input a file that is read from its start, so that the real program can read it
 * too. Once some of it is consumed there is no going back. */
static bool spool_standard_input(struct error *error)
{
    FILE *spool = tmpfile();
    if (!spool)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot make a temporary file");
    char part[64 * KIB];
    ssize_t got;
    while ((got = read(STDIN_FILENO, part, sizeof part)) > 0 &&
           fwrite(part, 1, (size_t)got, spool) == (size_t)got)
        ;
    if (got != 0 || fseek(spool, 0, SEEK_SET) != 0 || dup2(fileno(spool), STDIN_FILENO) < 0)
        err(EXIT_FAILED, "cannot copy standard input to a temporary file");
    fclose(spool);
    return true;
}

static bool read_whole(int file, size_t size, struct buffer *module, struct error *error)
{
    if (!buffer_extend(module, size))
        return error_out_of_memory(error);
    return read_all_at(file, 0, module->data, size) ||
           error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
}

static bool read_module(const char *path, struct buffer *module, struct error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    if (is_standard && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0 && !spool_standard_input(error))
        return false;
    /* Opening a named pipe would take it from the real program. */
    struct stat status;
    if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
    if (!S_ISREG(status.st_mode))
        return error_set(error, SHC_ERROR_STORAGE, "not a regular file");
    if (status.st_size > (off_t)LIMIT_INPUT_BYTES)
        return error_set(error, SHC_ERROR_LIMIT, "larger than the limit of %u MiB",
                         LIMIT_INPUT_BYTES / MIB);
    const int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
    const bool is_read = read_whole(file, (size_t)status.st_size, module, error);
    if (!is_standard)
        close(file);
    return is_read;
}

/* Writes in place, as the real program does. That one would keep quiet about a full disk. */
static bool write_text(const char *path, const char *text, struct error *error)
{
    FILE *file = path ? fopen(path, "w") : stdout;
    if (!file)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", path);
    setvbuf(file, NULL, _IONBF, 0);
    if (fputs(text, file) == EOF || fclose(file) != 0)
        err(EXIT_FAILED, "cannot write %s", path ? path : "the output");
    return true;
}

static bool convert(shc_client *client, struct command_line *command, struct error *error)
{
    struct buffer module = {0};
    shc_request request;
    shc_result result = {0};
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
    struct command_line command = {0};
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
