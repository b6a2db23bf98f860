/* Telling files apart, and reading them whole. Errors do not name the file, so the caller can. */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "common/buffer.h"
#include "common/error.h"

#include <sys/stat.h>

struct file_identity {
    uint64_t device;
    uint64_t inode;
};

static inline struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){(uint64_t)status->st_dev, (uint64_t)status->st_ino};
}

/* For qsort and bsearch. */
static inline int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct file_identity));
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Where the last part of a path begins. */
static inline size_t name_offset(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* As stat, but "-" is standard input. */
bool file_status(const char *path, struct stat *status);
/* Appends a file of at most LIMIT_INPUT_BYTES; "-" is standard input. `known` is NULL, or its
 * status, which saves asking again. */
bool file_read(const char *path, const struct stat *known, struct buffer *bytes,
               struct error *error);

#endif
