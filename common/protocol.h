/* The messages between client and daemon, and between daemon and worker. A reply carries its
 * request's id. Payloads list their parts in order; "sized" is buffer_append_sized's form.
 *
 * HELLO, WELCOME, STOP and FAILURE never change. Any other message changes by taking a new type, so
 * a daemon serves every older library, and refuses by FAILURE a type that it does not know. */
#ifndef COMMON_PROTOCOL_H
#define COMMON_PROTOCOL_H

#include "common/bounds.h"
#include "common/request/summary.h"
#include "common/shadercache-types.h"

#define PROTOCOL_MAGIC 0x43485321U
#define PROTOCOL_VERSION 1U

/* How a pack begins. The rest of its format is the daemon's concern. */
#define PACK_MAGIC "\x89SHCPACK"

enum message_type : uint32_t {
    MESSAGE_NONE = 0,

    /* From a client. */
    MESSAGE_HELLO = 1,      /* struct hello, the application's name → WELCOME */
    MESSAGE_STOP = 2,       /* → end of file, once the daemon is done */
    MESSAGE_CONVERT = 3,    /* struct convert_head, request, input → RESULT, MISS or NEED_INPUT */
    MESSAGE_CANCEL = 4,     /* of the CONVERT with this id; no reply */
    MESSAGE_SEGMENT = 5,    /* a serial number → DONE with a descriptor, or MISS */
    MESSAGE_BLOB_GET = 6,   /* a blob_name_encode name → RESULT or MISS */
    MESSAGE_BLOB_CLAIM = 7, /* the same; after MISS the connection holds the claim */
    MESSAGE_BLOB_YIELD = 8, /* gives up the connection's claim; no reply */
    MESSAGE_BLOB_PUT = 9,   /* a blob_name_encode name, data → DONE */
    MESSAGE_ADMIN = 10, /* sized JSON, data, perhaps a descriptor → PROGRESS..., DONE likewise */

    /* Replies. */
    MESSAGE_WELCOME = 64, /* struct welcome; the index and a hit log if the tables agree */
    MESSAGE_FAILURE = 65, /* status, sized message, any partial text */
    MESSAGE_DONE = 66,
    MESSAGE_RESULT = 67, /* struct result_head, a result record or blob */
    MESSAGE_MISS = 68,
    MESSAGE_NEED_INPUT = 69,
    MESSAGE_PROGRESS = 70, /* struct progress */
    MESSAGE_ALIVE = 71,    /* to a client that is kept waiting */

    /* To a worker, which first says DONE when it is ready. */
    MESSAGE_JOB_CONVERT = 128,    /* struct job_head, request, input → RESULT */
    MESSAGE_JOB_VALIDATE = 129,   /* the same, with no request; the result has no record */
    MESSAGE_JOB_DISASSEMBLE = 130 /* likewise, with text in place of the record */
};

struct hello {
    uint32_t magic;
    uint32_t protocol_version;
    uint32_t table_version; /* HOT_TABLE_VERSION, or 0 to ask for no shared memory */
    uint32_t unused;
    /* The module that the client is about to look up. Its segment comes with the welcome. */
    shc_hash first_input;
};

struct welcome {
    uint32_t magic;
    uint32_t protocol_version;
    uint32_t pid;
    uint32_t segment_serial; /* of the third descriptor, if there is one */
};

enum convert_flag {
    CONVERT_HAS_INPUT = 1 << 0,
    CONVERT_LOOKUP_ONLY = 1 << 1,
    /* Gets no reply, and outlives the connection. */
    CONVERT_PREFETCH = 1 << 2,
    /* The client will go on to convert the result; see chain.h. */
    CONVERT_FIRST_STEP = 1 << 3
};

/* Below this size, sending an input unasked is quicker than a second round trip. */
#define INLINE_INPUT_BYTES (128 * KIB)

struct convert_head {
    shc_hash input_hash;
    uint32_t flags;
    uint32_t priority;
    uint32_t request_size;
    uint32_t input_served; /* in a second step, how the first was served */
};

struct result_head {
    shc_hash key;
    uint32_t served;
    /* From a worker. */
    enum verdict verdict;
    uint32_t cost_us;
    uint32_t unused;
};

struct progress {
    uint64_t done;
    uint64_t total;
};

struct job_head {
    uint32_t request_size;
    enum verdict verdict;
    uint32_t cpu_ms;
    uint32_t unused;
};

/* A worker's socket, and how it tells that a job passed the memory limit, or that the system had
 * less than that to give. */
#define WORKER_SOCKET 0
#define WORKER_EXIT_MEMORY_LIMIT 100
#define WORKER_EXIT_NO_MEMORY 101

/* How `shadercached --detach` tells that another daemon has the folder. */
#define DAEMON_EXIT_LOCKED 75

#endif
