#include "client-lib/result.h"

#include "client-lib/link.h"
#include "common/request/result.h"

#include <stdlib.h>

bool result_take_record(shc_result *result, struct span lead, struct span body,
                        const shc_request *request, const struct normalized *normalized)
{
    if (!result_read_parts(lead, body, result)) {
        result_clear(result);
        return false;
    }
    result_fill_outputs(lead, request, normalized);
    return true;
}

shc_status result_take_error(shc_result *result, const struct error *error)
{
    char *message = strdup(error->message);
    result->message = message ? message : shc_status_name(error->status);
    result->owner[OWNER_STORAGE] = message;
    return error->status;
}

static bool read_success(shc_result *result, const struct frame *reply, const shc_request *request)
{
    struct reader reader = frame_reader(reply);
    struct result_head head;
    reader_copy(&reader, &head, sizeof head);
    if (reader.failed || head.served == SHC_SERVED_NONE || head.served > SHC_SERVED_CONVERTED)
        return false;
    const size_t lead_size = request ? result_lead_size(reader.rest) : 0;
    const struct span lead = span_of(reader_take(&reader, lead_size), lead_size);
    if (!request)
        result_take_blob(result, reader.rest);
    else if (!result_take_record(result, lead, reader.rest, request, nullptr))
        return false;
    result->key = head.key;
    result->served = (shc_served)head.served;
    return true;
}

shc_status result_take_reply(shc_result *result, struct frame *reply, const shc_request *request)
{
    shc_status status = SHC_OK;
    struct span partial;
    if (reply->header.type == MESSAGE_MISS)
        return SHC_MISS;
    if (reply->header.type == MESSAGE_FAILURE &&
        failure_read(reply, &status, &result->message, &partial)) {
        if (partial.size)
            result_take_blob(result, partial);
    } else if (reply->header.type != MESSAGE_RESULT || !read_success(result, reply, request)) {
        struct error error;
        link_malformed_reply(&error);
        return result_take_error(result, &error);
    }
    result->owner[OWNER_STORAGE] = reply->payload;
    reply->payload = nullptr;
    return status;
}

static void yield_claim(struct link *link)
{
    struct error ignored;
    if (link_send(link, &(struct message){.type = MESSAGE_BLOB_YIELD}, &ignored))
        link_give_back(link);
    else
        link_close(link);
}

void shc_result_release(shc_result *result)
{
    if (!result)
        return;
    if (result->owner[OWNER_PIN])
        atomic_fetch_sub_explicit((atomic_uint *)result->owner[OWNER_PIN], 1, memory_order_release);
    if (result->owner[OWNER_STORAGE])
        free(result->owner[OWNER_STORAGE]);
    if (result->owner[OWNER_CLAIM])
        yield_claim(result->owner[OWNER_CLAIM]);
    result_clear(result);
}
