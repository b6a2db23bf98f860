#include "cli/receipts.h"

#include "cli/cli.h"
#include "cli/files.h"
#include "common/hash.h"
#include "common/io.h"

#include <fcntl.h>
#include <stdlib.h>

#define DIGITS 32

struct line {
    char text[DIGITS + 1];
};

static struct line line_for(const char *path, struct span bytes)
{
    const char *name = path + name_offset(path);
    const shc_hash parts[] = {hash_bytes(name, strlen(name)), hash_bytes(bytes.data, bytes.size)};
    struct line line;
    memcpy(line.text, hash_format(hash_bytes(parts, sizeof parts)).digits, DIGITS);
    line.text[DIGITS] = '\n';
    return line;
}

static int compare_lines(const void *a, const void *b)
{
    return memcmp(a, b, DIGITS);
}

static bool has_line(const struct receipts *receipts, struct line line)
{
    return bsearch(&line, receipts->lines.data, receipts->lines.size / sizeof line, sizeof line,
                   compare_lines) != nullptr;
}

bool receipts_load(struct receipts *receipts, const char *folder, struct error *error)
{
    struct buffer *lines = &receipts->lines;
    if (asprintf(&receipts->path, "%s/.shadercache-outputs", folder) < 0)
        checked(nullptr);
    struct buffer text = {};
    const bool is_read = access(receipts->path, F_OK) != 0 ||
                         file_read(receipts->path, nullptr, &text, error) ||
                         error_prefix(error, "%s", receipts->path);
    checked(buffer_extend(lines, 0));
    /* Going by line ends gets past a line that was cut short, and a checkout's CRLF. */
    for (size_t start = 0, end = 0; end < text.size; end++) {
        if (text.data[end] != '\n' && text.data[end] != '\r')
            continue;
        if (end - start >= DIGITS)
            memcpy(checked(buffer_extend(lines, sizeof(struct line))), text.data + end - DIGITS,
                   sizeof(struct line));
        start = end + 1;
    }
    buffer_free(&text);
    qsort(lines->data, lines->size / sizeof(struct line), sizeof(struct line), compare_lines);
    return is_read;
}

bool receipts_cover(const struct receipts *receipts, const char *path, const struct stat *status)
{
    struct buffer bytes = {};
    struct error ignored;
    const bool is_covered = receipts->lines.size && S_ISREG(status->st_mode) &&
                            file_read(path, status, &bytes, &ignored) &&
                            has_line(receipts, line_for(path, buffer_span(&bytes)));
    buffer_free(&bytes);
    return is_covered;
}

bool receipts_add(const struct receipts *receipts, const char *path, struct span bytes,
                  struct error *error)
{
    const struct line line = line_for(path, bytes);
    if (has_line(receipts, line))
        return true;
    const int file =
        open(receipts->path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    const bool is_added =
        (file >= 0 && write_all(file, span_of(&line, sizeof line))) ||
        error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", receipts->path);
    if (file >= 0)
        close(file);
    return is_added;
}

void receipts_free(struct receipts *receipts)
{
    free(receipts->path);
    buffer_free(&receipts->lines);
}
