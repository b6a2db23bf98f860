#include "cli/files.h"

#include "common/bounds.h"

#include <fcntl.h>
#include <unistd.h>

static bool refuse_size(struct error *error)
{
    return error_set(error, SHC_ERROR_LIMIT,
                     "the file is larger than the limit of %u MiB (max_input_size)",
                     LIMIT_INPUT_BYTES / MIB);
}

static bool read_all(int file, const struct stat *status, struct buffer *bytes, struct error *error)
{
    const size_t expected = S_ISREG(status->st_mode) ? (size_t)status->st_size : 0;
    if (S_ISREG(status->st_mode) && status->st_size > (off_t)LIMIT_INPUT_BYTES)
        return refuse_size(error);
    for (size_t total = 0; total <= LIMIT_INPUT_BYTES;) {
        const size_t wanted = total < expected ? expected - total + 1 : 64 * KIB;
        if (!buffer_reserve(bytes, wanted))
            return error_out_of_memory(error);
        const ssize_t got = read(file, bytes->data + bytes->size, wanted);
        if (got < 0)
            return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
        bytes->size += (size_t)got;
        total += (size_t)got;
        /* A byte more was asked for, so reaching the expected size is reaching the end. */
        if (got == 0 || total == expected)
            return true;
    }
    return refuse_size(error);
}

bool file_status(const char *path, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool file_read(const char *path, const struct stat *known, struct buffer *bytes,
               struct error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    const int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    const bool succeeded = file >= 0 && (known || fstat(file, &status) == 0)
                               ? read_all(file, known ? known : &status, bytes, error)
                               : error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
    if (file >= 0 && !is_standard)
        close(file);
    return succeeded;
}
