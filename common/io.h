/* Whole reads and writes on descriptors that block. Failures leave errno set. */
#ifndef COMMON_IO_H
#define COMMON_IO_H

#include "common/buffer.h"

#include <errno.h>
#include <unistd.h>

static inline bool write_all(int file, struct span bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const ssize_t written = write(file, bytes.data + done, bytes.size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Leaves the file's position alone. If the file ends first, errno is 0. */
static inline bool read_all_at(int file, uint64_t offset, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        errno = 0;
        const ssize_t got = pread(file, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

#endif
