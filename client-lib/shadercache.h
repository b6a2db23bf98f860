/* libshadercache: converts shaders through the shadercache daemon and reads its shared memory.
 *
 * The library starts no thread, installs no signal handler, and never prints or aborts. Every call
 * is thread-safe unless it says otherwise, and every wait has a deadline. A client and its results
 * stay usable in both processes after fork. */
#ifndef SHADERCACHE_H
#define SHADERCACHE_H

#include "shadercache-reflection.h"
#include "shadercache-types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *shc_version(void);
/* A few words for a status; a result's `message` says more. */
const char *shc_status_name(shc_status status);

/* ---- Clients ---- */

typedef struct shc_client shc_client;

typedef enum shc_client_flag {
    /* Fail with SHC_ERROR_NO_DAEMON rather than start one. SHADERCACHE_NO_START=1 does the same. */
    SHC_CLIENT_NO_START = 1 << 0,
    /* Use the socket for everything. */
    SHC_CLIENT_NO_SHARED_MEMORY = 1 << 1
} shc_client_flag;

typedef struct shc_client_settings {
    /* Names the entries that this client uses. Default: $SHADERCACHE_APPLICATION, else the
     * program's name. */
    const char *application;
    /* Default: $SHADERCACHE_DIR, $XDG_CACHE_HOME/shadercache, ~/.cache/shadercache. */
    const char *directory;
    /* Default: $SHADERCACHE_SOCKET, else a socket in the data folder. */
    const char *socket;
    /* The program to start. Default: $SHADERCACHE_DAEMON, else the installed shadercached. */
    const char *daemon;
    /* The longest that a call waits for a daemon that shows no sign of life. A daemon at work on
     * the request sends four a second, and bounds the work by its own limits. Default: 5000. */
    uint32_t timeout_ms;
    /* A mask of shc_client_flag. */
    uint32_t flags;
    uintptr_t reserved[8];
} shc_client_settings;

/* Copies the settings, which may be NULL. The first request connects, not this call. */
shc_status shc_client_create(const shc_client_settings *settings, shc_client **created);
/* Clears the pointer. Destroy its queues and release its claims first; other results live on. */
void shc_client_destroy(shc_client **destroyed);

/* ---- Conversions ---- */

/* Copies and hashes an input once, for any number of requests on any client. */
shc_status shc_module_create(const void *code, size_t size, shc_module **created);
void shc_module_destroy(shc_module **module);

/* Returns the cached result, converting first if there is none. `result` is always written, holds
 * the cause of a failure in `message`, and must always be released. */
shc_status shc_convert(shc_client *client, const shc_request *request, shc_result *result);
/* The same, but returns SHC_MISS instead of converting. */
shc_status shc_lookup(shc_client *client, const shc_request *request, shc_result *result);
/* The same, but reads shared memory alone, and asks the daemon for nothing but its mappings. */
shc_status shc_peek(shc_client *client, const shc_request *request, shc_result *result);
/* Clears the result. Any thread may release it, and releasing it again does nothing. */
void shc_result_release(shc_result *result);

/* Converts to SHC_TARGET_REFLECTION, whatever the request's target, and points `reflection` into
 * the result. It covers every entry point, and lasts until `result` is released. */
shc_status shc_reflect(shc_client *client, const shc_request *request, shc_result *result,
                       shc_reflection *reflection);
/* The same for such a result from a lookup or a queue; SHC_ERROR_INVALID for any other. */
shc_status shc_result_reflection(const shc_result *result, shc_reflection *reflection);

/* ---- Asynchronous requests ---- */

/* One thread at a time may use a queue. In a forked child it can only be destroyed. */
typedef struct shc_queue shc_queue;

typedef struct shc_completion {
    uint64_t tag;
    shc_status status;
    /* To be released, as after shc_convert. */
    shc_result result;
} shc_completion;

shc_status shc_queue_create(shc_client *client, shc_queue **created);
/* Cancels what is pending, except prefetches, and clears the pointer. */
void shc_queue_destroy(shc_queue **destroyed);
/* Never waits for a conversion. Each accepted request gives one completion with the caller's `tag`.
 * The request is copied, but its input, lists and output arrays must live until then. */
shc_status shc_queue_submit(shc_queue *queue, const shc_request *request, shc_priority priority,
                            uint64_t tag);
/* Has the daemon convert in the background, even once the program has gone. It gives no
 * completion and borrows nothing. */
shc_status shc_queue_prefetch(shc_queue *queue, const shc_request *request);
/* Polls readable when shc_queue_collect has work to do. It is the same for the queue's life.
 * Outside Linux it suits only poll and select, and a daemon's silence does not wake it. */
int shc_queue_descriptor(shc_queue *queue);
/* Gives one completion, or SHC_MISS if none came in `wait_ms` (negative: while any is pending). */
shc_status shc_queue_collect(shc_queue *queue, int32_t wait_ms, shc_completion *completion);
/* Forgets the uncollected requests with this tag; SHC_MISS if there are none. */
shc_status shc_queue_cancel(shc_queue *queue, uint64_t tag);

/* ---- Blobs: opaque data, such as compiled Metal libraries and GL program binaries ---- */

typedef struct shc_blob_name {
    /* Text that says what the data is for, such as the driver and its version. */
    const char *space;
    const void *key;
    size_t key_size;
} shc_blob_name;

/* Gives the data in `result`, or SHC_MISS. Release `result` either way. */
shc_status shc_blob_get(shc_client *client, const shc_blob_name *name, shc_result *result);
/* As shc_blob_get, but SHC_MISS makes the caller the one who builds the blob: other claimers wait
 * until it is put, `result` is released or the process ends, and for at most `wait_ms`
 * (0: a minute), after which they get SHC_ERROR_TIMEOUT. */
shc_status shc_blob_claim(shc_client *client, const shc_blob_name *name, uint32_t wait_ms,
                          shc_result *result);
/* Stores or replaces a blob. `result` may be NULL; otherwise it gets the key or the message. */
shc_status shc_blob_put(shc_client *client, const shc_blob_name *name, const void *data,
                        size_t size, shc_result *result);

/* ---- Packs of requests, such as a VkPipelineCache's data ---- */

/* Gives, as `code` and `size`, a pack of the stored requests that this client's application has
 * made, with their inputs and without results. Release `result` either way. */
shc_status shc_pack_export(shc_client *client, shc_result *result);
/* Has the daemon convert a pack's requests in the background, for this client's application; its
 * results and blobs are never used. Returns once the checksums have been verified, and borrows
 * nothing. `result` may be NULL; otherwise it gets the message. */
shc_status shc_pack_import(shc_client *client, const void *data, size_t size, shc_result *result);
/* The same for a regular file, of any size. The descriptor stays the caller's. */
shc_status shc_pack_import_file(shc_client *client, int descriptor, shc_result *result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
