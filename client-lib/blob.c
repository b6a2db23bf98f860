#include "client-lib/hit.h"
#include "client-lib/link.h"
#include "client-lib/result.h"
#include "common/blob_name.h"
#include "common/clock.h"

#define DEFAULT_CLAIM_WAIT_MS 60000U

struct blob_call {
    enum message_type type;
    struct span data;
    uint32_t wait_ms;
};

static bool encode_name(const shc_blob_name *name, struct buffer *encoded, shc_hash *key,
                        struct error *error)
{
    if (!name || (!name->key && name->key_size))
        return error_set(error, SHC_ERROR_INVALID, "the blob's name or key is NULL");
    const char *space = name->space ? name->space : "";
    return blob_name_encode(span_of(space, strlen(space)), span_of(name->key, name->key_size),
                            encoded, key, error);
}

static shc_status ask_daemon(shc_client *client, const struct blob_call *call, struct span name,
                             shc_result *result)
{
    struct error error;
    struct message message = {.type = call->type, .parts = {name, call->data}};
    struct frame reply = {};
    const int64_t give_up_ms = call->wait_ms ? monotonic_ms() + call->wait_ms : 0;
    struct link *link = link_exchange(client, &message, give_up_ms, &reply, &error);
    if (!link) {
        if (error.status == SHC_ERROR_TIMEOUT && give_up_ms && monotonic_ms() >= give_up_ms)
            error_set(&error, SHC_ERROR_TIMEOUT, "the blob's claim was not free within %u ms",
                      call->wait_ms);
        return result_take_error(result, &error);
    }
    const bool was_put = call->type == MESSAGE_BLOB_PUT && reply.header.type == MESSAGE_DONE;
    const shc_status status = was_put ? SHC_OK : result_take_reply(result, &reply, nullptr);
    frame_clear(&reply);
    if (call->type == MESSAGE_BLOB_CLAIM && status == SHC_MISS)
        result->owner[OWNER_CLAIM] = link;
    else
        link_give_back(link);
    return status;
}

static shc_status resolve(shc_client *client, const shc_blob_name *name,
                          const struct blob_call *call, shc_result *result)
{
    if (!result)
        return SHC_ERROR_INVALID;
    result_clear(result);
    struct error error;
    uint8_t storage[1024];
    struct buffer encoded = buffer_over(storage, sizeof storage);
    shc_hash key = {};
    shc_status status = SHC_MISS;
    bool is_sound = false;
    if (!client || (!call->data.data && call->data.size))
        error_set(&error, SHC_ERROR_INVALID, "the client or the data is NULL");
    else if (call->data.size > LIMIT_BLOB_BYTES)
        error_set(&error, SHC_ERROR_LIMIT,
                  "the blob has %zu bytes; the limit is %u MiB (max_blob_size)", call->data.size,
                  LIMIT_BLOB_BYTES / MIB);
    else
        is_sound = encode_name(name, &encoded, &key, &error);
    if (is_sound && call->type != MESSAGE_BLOB_PUT)
        status = hit_find(client, nullptr, key, result, &error);
    if (!is_sound || status > SHC_MISS)
        status = result_take_error(result, &error);
    else if (status == SHC_MISS)
        status = ask_daemon(client, call, buffer_span(&encoded), result);
    result->key = key;
    buffer_free(&encoded);
    return status;
}

shc_status shc_blob_get(shc_client *client, const shc_blob_name *name, shc_result *result)
{
    return resolve(client, name, &(struct blob_call){.type = MESSAGE_BLOB_GET}, result);
}

shc_status shc_blob_claim(shc_client *client, const shc_blob_name *name, uint32_t wait_ms,
                          shc_result *result)
{
    const struct blob_call call = {.type = MESSAGE_BLOB_CLAIM,
                                   .wait_ms = wait_ms ? wait_ms : DEFAULT_CLAIM_WAIT_MS};
    return resolve(client, name, &call, result);
}

shc_status shc_blob_put(shc_client *client, const shc_blob_name *name, const void *data,
                        size_t size, shc_result *result)
{
    shc_result unwanted = {};
    const struct blob_call call = {.type = MESSAGE_BLOB_PUT, .data = span_of(data, size)};
    const shc_status status = resolve(client, name, &call, result ? result : &unwanted);
    shc_result_release(&unwanted);
    return status;
}
