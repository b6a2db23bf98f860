#include "client-lib/admin.h"
#include "client-lib/result.h"

#include <fcntl.h>

static shc_status exchange(shc_client *client, struct admin_request *request, const char *fault,
                           shc_result *result)
{
    struct error error;
    struct admin_answer answer;
    *result = (shc_result){};
    if (!client || fault) {
        error_set(&error, SHC_ERROR_INVALID, "%s", fault ? fault : "the client is NULL");
        return result_take_error(result, &error);
    }
    if (!client_admin(client, request, &answer, &error))
        return result_take_error(result, &error);
    result_take_blob(result, answer.data);
    result->owner[OWNER_STORAGE] = answer.storage;
    return SHC_OK;
}

shc_status shc_pack_export(shc_client *client, shc_result *result)
{
    struct admin_request request = {.json = "{\"command\":\"export\",\"own_requests\":true}"};
    return result ? exchange(client, &request, nullptr, result) : SHC_ERROR_INVALID;
}

static shc_status import(shc_client *client, struct admin_request request, const char *fault,
                         shc_result *result)
{
    shc_result unwanted = {};
    request.json = "{\"command\":\"import\",\"own_requests\":true}";
    const shc_status status = exchange(client, &request, fault, result ? result : &unwanted);
    shc_result_release(&unwanted);
    return status;
}

shc_status shc_pack_import(shc_client *client, const void *data, size_t size, shc_result *result)
{
    return import(client, (struct admin_request){.data = span_of(data, size)},
                  !data && size ? "the data is NULL" : nullptr, result);
}

shc_status shc_pack_import_file(shc_client *client, int descriptor, shc_result *result)
{
    return import(client, (struct admin_request){.file = &descriptor},
                  fcntl(descriptor, F_GETFD) < 0 ? "the descriptor is not open" : nullptr, result);
}
