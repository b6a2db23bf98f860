#include "tests/store/faulty_files.h"

#include "tests/store/fixture.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#define SECTOR_BYTES 512U

/* Followed in `unsynced` by its bytes. With none, it cuts the file at `offset`. */
struct change {
    size_t offset, size;
};

/* What a power cut would leave of a file. */
struct shadow {
    char path[128];
    bool exists;
    struct buffer synced;
    struct buffer unsynced;
};

/* Follows the real file's struct. */
struct tail {
    const sqlite3_io_methods *real;
    sqlite3_io_methods methods;
    struct shadow *shadow;
};

static sqlite3_vfs *real_vfs;
static sqlite3_vfs faulty_vfs;
static struct shadow shadows[8];
static _Atomic enum fault armed_fault;
static atomic_uint first_to_fail, operations;

static bool fails(bool grows_file)
{
    if (armed_fault == FAULT_FULL_DISK && !grows_file)
        return false;
    const uint32_t number = ++operations, first = first_to_fail;
    return armed_fault == FAULT_ONE_ERROR ? number == first : first && number >= first;
}

static struct tail *tail_of(sqlite3_file *file)
{
    return (struct tail *)((char *)file + real_vfs->szOsFile);
}

static struct shadow *shadow_of(const char *path)
{
    struct shadow *shadow = shadows;
    while (shadow->path[0] && strcmp(shadow->path, path) != 0)
        if (++shadow == shadows + ARRAY_SIZE(shadows))
            abort();
    if (!shadow->path[0] && access(path, F_OK) == 0)
        shadow->synced = read_file(path);
    snprintf(shadow->path, sizeof shadow->path, "%s", path);
    return shadow;
}

static void resize(struct buffer *content, size_t size)
{
    const size_t added = size - MIN(size, content->size);
    if (added)
        memset(buffer_extend(content, added), 0, added);
    content->size = size;
}

static void apply_change(struct buffer *content, struct change change, const uint8_t *bytes,
                         uint64_t *seed)
{
    if (!change.size)
        resize(content, change.offset);
    const bool is_torn = seed && random_below(seed, 4) == 0;
    for (size_t at = change.offset, end = at + change.size, next; at < end; at = next) {
        next = MIN(ALIGN_UP(at + 1, SECTOR_BYTES), end);
        resize(content, MAX(content->size, next));
        if (!is_torn || random_below(seed, 2))
            memcpy(content->data + at, bytes + (at - change.offset), next - at);
    }
}

/* With a seed, changes are lost or torn by chance. */
static void settle(struct shadow *shadow, uint64_t *seed)
{
    /* Cuts differ in how much they lose, since few logs would survive a loss in every two writes.
     */
    const uint32_t lose_one_in = seed ? 1U << random_below(seed, 7) : 0;
    for (struct reader reader = reader_of(buffer_span(&shadow->unsynced)); reader.rest.size;) {
        struct change change;
        reader_copy(&reader, &change, sizeof change);
        const uint8_t *bytes = reader_take(&reader, change.size);
        if (!seed || random_below(seed, lose_one_in))
            apply_change(&shadow->synced, change, bytes,
                         seed && random_below(seed, lose_one_in) < 4 ? seed : nullptr);
    }
    shadow->unsynced.size = 0;
}

static void note_change(sqlite3_file *file, sqlite3_int64 offset, struct span bytes)
{
    struct buffer *unsynced = &tail_of(file)->shadow->unsynced;
    buffer_append(unsynced, &(struct change){(size_t)offset, bytes.size}, sizeof(struct change));
    buffer_append(unsynced, bytes.data, bytes.size);
}

static int faulty_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    return fails(false) ? SQLITE_IOERR_READ : tail_of(file)->real->xRead(file, data, size, offset);
}

static int faulty_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    sqlite3_int64 file_size = 0;
    tail_of(file)->real->xFileSize(file, &file_size);
    if (fails(offset + size > file_size))
        return armed_fault == FAULT_FULL_DISK ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    note_change(file, offset, span_of(data, (size_t)size));
    return tail_of(file)->real->xWrite(file, data, size, offset);
}

static int faulty_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    if (fails(false))
        return SQLITE_IOERR_TRUNCATE;
    note_change(file, size, span_of(nullptr, 0));
    return tail_of(file)->real->xTruncate(file, size);
}

static int faulty_sync(sqlite3_file *file, int)
{
    if (fails(false))
        return SQLITE_IOERR_FSYNC;
    settle(tail_of(file)->shadow, nullptr);
    return SQLITE_OK;
}

static int faulty_size(sqlite3_file *file, sqlite3_int64 *size)
{
    return fails(false) ? SQLITE_IOERR_FSTAT : tail_of(file)->real->xFileSize(file, size);
}

static int faulty_open(sqlite3_vfs *, const char *path, sqlite3_file *file, int flags,
                       int *out_flags)
{
    file->pMethods = nullptr;
    const int code =
        fails(false) ? SQLITE_CANTOPEN : real_vfs->xOpen(real_vfs, path, file, flags, out_flags);
    if (code != SQLITE_OK)
        return code;
    struct tail *tail = tail_of(file);
    *tail = (struct tail){file->pMethods, *file->pMethods, shadow_of(path)};
    tail->shadow->exists = true;
    tail->methods.xRead = faulty_read;
    tail->methods.xWrite = faulty_write;
    tail->methods.xTruncate = faulty_truncate;
    tail->methods.xSync = faulty_sync;
    tail->methods.xFileSize = faulty_size;
    /* As on NFS, there is no shared memory. */
    tail->methods.iVersion = 1;
    file->pMethods = &tail->methods;
    return SQLITE_OK;
}

static int faulty_delete(sqlite3_vfs *, const char *path, int)
{
    if (fails(false))
        return SQLITE_IOERR_DELETE;
    struct shadow *shadow = shadow_of(path);
    shadow->exists = false;
    shadow->synced.size = shadow->unsynced.size = 0;
    return real_vfs->xDelete(real_vfs, path, 0);
}

void faults_arm(enum fault fault, uint32_t operation)
{
    if (!real_vfs) {
        real_vfs = sqlite3_vfs_find(nullptr);
        faulty_vfs = *real_vfs;
        faulty_vfs.zName = "faulty";
        faulty_vfs.szOsFile += (int)sizeof(struct tail);
        faulty_vfs.xOpen = faulty_open;
        faulty_vfs.xDelete = faulty_delete;
        ck_assert_int_eq(sqlite3_vfs_register(&faulty_vfs, true), SQLITE_OK);
    }
    for (struct shadow *shadow = shadows; shadow < shadows + ARRAY_SIZE(shadows); shadow++) {
        buffer_free(&shadow->synced);
        buffer_free(&shadow->unsynced);
        *shadow = (struct shadow){};
    }
    armed_fault = fault;
    first_to_fail = operation;
    operations = 0;
}

bool faults_heal(void)
{
    return atomic_exchange(&first_to_fail, 0) <= operations;
}

void faults_restore_power(uint64_t seed)
{
    for (struct shadow *shadow = shadows; shadow < shadows + ARRAY_SIZE(shadows); shadow++) {
        settle(shadow, &seed);
        if (shadow->exists)
            save(shadow->path, buffer_span(&shadow->synced));
    }
}
