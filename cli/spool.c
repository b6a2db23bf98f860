#include "cli/spool.h"

#include "common/io.h"
#include "common/location.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

int spool_open(struct error *error)
{
    const char *folder = environment_value("TMPDIR") ? environment_value("TMPDIR") : "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/shadercache-XXXXXX", folder);
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        error_set_errno(error, SHC_ERROR_STORAGE, "cannot create a temporary file in %s", folder);
    else
        unlink(path);
    return file;
}

bool spool_copy(int from, int to, const char *what, struct error *error)
{
    uint8_t part[64 * KIB];
    ssize_t got;
    while ((got = read(from, part, sizeof part)) > 0)
        if (!write_all(to, span_of(part, (size_t)got)))
            return error_set_errno(error, SHC_ERROR_STORAGE, "cannot write %s", what);
    return got == 0 || error_set_errno(error, SHC_ERROR_STORAGE, "cannot read");
}
