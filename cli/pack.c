#include "cli/pack.h"

#include "cli/format.h"
#include "cli/spool.h"
#include "cli/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_regular_file(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

static bool open_pack(const char *path, int *file, struct error *error)
{
    *file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (*file < 0)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
    if (is_regular_file(*file))
        return true;
    const int stream = *file;
    *file = spool_open(error);
    const bool is_copied = *file >= 0 && spool_copy(stream, *file, "a temporary file", error);
    close(stream);
    return is_copied;
}

static bool check_pack(struct cli *cli, int file)
{
    json_t *answer = call_daemon(cli, (struct call){.name = "import",
                                                    .arguments = json_pack("{sb}", "check", true),
                                                    .progress = "Checking",
                                                    .file = &file});
    json_decref(answer);
    return answer != nullptr;
}

static bool call_with_pack(struct cli *cli, struct call call, const char *path,
                           void (*print)(json_t *answer), bool *all_converted)
{
    json_incref(call.arguments);
    json_t *answer = call_daemon(cli, call);
    if (!answer)
        return false;
    if (cli->json) {
        json_object_set_new(answer, "file", json_text(path));
        print_json(answer, false);
    } else {
        print_safe(path);
        fputs(": ", stdout);
        print(answer);
    }
    fflush(stdout);
    *all_converted &= warming_succeeded(cli, answer);
    json_decref(answer);
    return true;
}

bool call_with_packs(struct cli *cli, struct call call, void (*print)(json_t *answer))
{
    const size_t count = cli->operand_count;
    int *files = checked(calloc(count, sizeof *files));
    size_t opened = 0;
    const char *path = nullptr;
    bool ok = true;
    bool all_converted = true;
    for (; ok && opened < count; opened++) {
        path = cli->operands[opened];
        ok = open_pack(path, &files[opened], &cli->error) &&
             (count == 1 || check_pack(cli, files[opened]));
    }
    for (size_t i = 0; ok && i < count; i++) {
        path = cli->operands[i];
        call.file = &files[i];
        ok = call_with_pack(cli, call, path, print, &all_converted);
    }
    while (opened)
        if (files[--opened] >= 0)
            close(files[opened]);
    free(files);
    json_decref(call.arguments);
    return ok ? all_converted : error_prefix(&cli->error, "%s", path);
}

void print_tally(const json_t *answer, const struct tally_line *lines)
{
    printf("%s %s", format_count(number_at(answer, lines->name)).text,
           number_at(answer, lines->name) == 1 ? lines->singular : lines->words);
    const char *separator = ": ";
    for (lines++; lines->name; lines++) {
        const uint64_t count = number_at(answer, lines->name);
        if (count) {
            printf("%s%s %s", separator, format_count(count).text, lines->words);
            separator = ", ";
        }
    }
    putchar('\n');
}

void print_warming(json_t *answer)
{
    static const struct tally_line lines[] = {{"requests", "requests", "request"},
                                              {.name = "converted", "converted"},
                                              {.name = "present", "already cached"},
                                              {.name = "failed", "failed"},
                                              {.name = "retired", "retired from older builds"},
                                              {}};
    print_tally(answer, lines);
}

bool warming_succeeded(struct cli *cli, const json_t *answer)
{
    return !number_at(answer, "failed") ||
           error_set(&cli->error, SHC_ERROR_INVALID, "not every request could be converted: %s",
                     string_at(answer, "first_error"));
}
