#include "client-lib/input.h"

#include "client-lib/module.h"
#include "common/chain.h"
#include "common/hash.h"
#include "common/request/encoding.h"

bool input_check(const void *code, size_t size, struct error *error)
{
    if (!code || !size)
        return error_set(error, SHC_ERROR_INVALID, "the input is empty");
    return size <= LIMIT_INPUT_BYTES ||
           error_set(error, SHC_ERROR_LIMIT,
                     "the input has %zu bytes; the limit is %u MiB (max_input_size)", size,
                     LIMIT_INPUT_BYTES / MIB);
}

bool input_of_request(const shc_request *request, struct input *input, struct error *error)
{
    const shc_module *module = request->module;
    if (module) {
        *input =
            (struct input){span_of(module->bytes, module->size), module->hash, SHC_SERVED_NONE};
        return true;
    }
    if (!input_check(request->code, request->size, error))
        return false;
    input->bytes = span_of(request->code, request->size);
    input->hash = hash_span(input->bytes);
    input->served = SHC_SERVED_NONE;
    return true;
}

bool convert_message(const shc_request *request, const struct input *input, uint32_t flags,
                     shc_priority priority, struct buffer *storage, struct message *message,
                     struct error *error)
{
    struct convert_head head = {.input_hash = input->hash,
                                .flags = flags,
                                .priority = priority,
                                .input_served = input->served};
    if (chain_has_second_step(request))
        head.flags |= CONVERT_FIRST_STEP;
    if (input->bytes.size <= INLINE_INPUT_BYTES)
        head.flags |= CONVERT_HAS_INPUT;
    buffer_extend(storage, sizeof head);
    if (!request_encode(request, storage, error))
        return false;
    if (storage->failed)
        return error_out_of_memory(error);
    if (storage->size > LIMIT_REQUEST_BYTES)
        return error_set(error, SHC_ERROR_LIMIT, "the request is larger than the limit of %u MiB",
                         LIMIT_REQUEST_BYTES / MIB);
    head.request_size = (uint32_t)(storage->size - sizeof head);
    memcpy(storage->data, &head, sizeof head);
    *message = (struct message){.type = MESSAGE_CONVERT, .parts = {buffer_span(storage)}};
    if (head.flags & CONVERT_HAS_INPUT)
        message->parts[1] = input->bytes;
    return true;
}
