/* A request's input, and the message that carries both to the daemon. */
#ifndef CLIENT_LIB_INPUT_H
#define CLIENT_LIB_INPUT_H

#include "client-lib/shadercache.h"
#include "common/frame.h"

struct input {
    struct span bytes;
    shc_hash hash;
    shc_served served; /* if it is a first step's result */
};

bool input_check(const void *code, size_t size, struct error *error);
bool input_of_request(const shc_request *request, struct input *input, struct error *error);

static inline struct input input_of_result(const shc_result *module)
{
    return (struct input){span_of(module->code, module->size), module->code_hash, module->served};
}

/* A hit in shared memory would count the request as one, whatever its first step took. */
static inline bool input_needs_daemon(const struct input *input)
{
    return input->served > SHC_SERVED_MEMORY;
}

/* The message borrows `input` and `storage`, which the caller frees. A small input is always sent,
 * a large one only under CONVERT_HAS_INPUT. */
bool convert_message(const shc_request *request, const struct input *input, uint32_t flags,
                     shc_priority priority, struct buffer *storage, struct message *message,
                     struct error *error);

#endif
