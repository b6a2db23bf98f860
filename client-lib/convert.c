/* The blocking calls: shared memory first, then the daemon. */
#include "client-lib/hit.h"
#include "client-lib/input.h"
#include "client-lib/link.h"
#include "client-lib/result.h"
#include "common/chain.h"

enum reach {
    REACH_MEMORY,
    REACH_STORED,
    REACH_CONVERTER
};

static bool exchange(shc_client *client, const shc_request *request, const struct input *input,
                     uint32_t flags, struct frame *reply, struct error *error)
{
    struct buffer storage = {};
    struct message message;
    struct link *link = nullptr;
    if (convert_message(request, input, flags, SHC_PRIORITY_URGENT, &storage, &message, error))
        link = link_exchange(client, &message, 0, reply, error);
    buffer_free(&storage);
    if (link)
        link_give_back(link);
    return link != nullptr;
}

static shc_status ask_daemon(shc_client *client, const shc_request *request,
                             const struct input *input, uint32_t flags, shc_result *result)
{
    struct error error;
    struct frame reply = {};
    bool answered = exchange(client, request, input, flags, &reply, &error);
    if (answered && reply.header.type == MESSAGE_NEED_INPUT) {
        frame_clear(&reply);
        answered = exchange(client, request, input, flags | CONVERT_HAS_INPUT, &reply, &error);
    }
    const shc_status status =
        answered ? result_take_reply(result, &reply, request) : result_take_error(result, &error);
    frame_clear(&reply);
    return status;
}

static shc_status take_step(shc_client *client, const shc_request *request,
                            const struct input *input, enum reach reach, shc_result *result)
{
    struct error error;
    const shc_status status = input_needs_daemon(input)
                                  ? SHC_MISS
                                  : hit_find(client, request, input->hash, result, &error);
    if (status == SHC_MISS && reach != REACH_MEMORY)
        return ask_daemon(client, request, input, reach == REACH_STORED ? CONVERT_LOOKUP_ONLY : 0,
                          result);
    return status <= SHC_MISS ? status : result_take_error(result, &error);
}

static shc_status resolve(shc_client *client, const shc_request *request, enum reach reach,
                          shc_result *result)
{
    if (!result)
        return SHC_ERROR_INVALID;
    result_clear(result);
    if (!client || !request) {
        result->message = "the client or the request is NULL";
        return SHC_ERROR_INVALID;
    }
    struct error error;
    struct input input;
    if (!input_of_request(request, &input, &error))
        return result_take_error(result, &error);
    if (chain_has_second_step(request) && hit_find_both_steps(client, request, input.hash, result))
        return SHC_OK;
    shc_status status = take_step(client, request, &input, reach, result);
    if (status != SHC_OK || !chain_has_second_step(request))
        return status;

    shc_result module = *result;
    const shc_request second = chain_second_step(request);
    input = input_of_result(&module);
    result_clear(result);
    status = take_step(client, &second, &input, reach, result);
    if (status == SHC_OK)
        result->served = MAX(result->served, module.served);
    shc_result_release(&module);
    return status;
}

shc_status shc_convert(shc_client *client, const shc_request *request, shc_result *result)
{
    return resolve(client, request, REACH_CONVERTER, result);
}

shc_status shc_lookup(shc_client *client, const shc_request *request, shc_result *result)
{
    return resolve(client, request, REACH_STORED, result);
}

shc_status shc_peek(shc_client *client, const shc_request *request, shc_result *result)
{
    return resolve(client, request, REACH_MEMORY, result);
}
