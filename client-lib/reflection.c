#include "client-lib/result.h"

#include "common/request/reflection.h"

shc_status shc_result_reflection(const shc_result *result, shc_reflection *reflection)
{
    if (!result || !reflection)
        return SHC_ERROR_INVALID;
    return reflection_read(span_of(result->code, result->size), reflection) ? SHC_OK
                                                                            : SHC_ERROR_INVALID;
}

shc_status shc_reflect(shc_client *client, const shc_request *request, shc_result *result,
                       shc_reflection *reflection)
{
    struct error error;
    if (!result)
        return SHC_ERROR_INVALID;
    if (request && reflection) {
        *reflection = (shc_reflection){};
        shc_request reflecting = *request;
        reflecting.target = SHC_TARGET_REFLECTION;
        const shc_status status = shc_convert(client, &reflecting, result);
        if (status != SHC_OK || shc_result_reflection(result, reflection) == SHC_OK)
            return status;
        shc_result_release(result);
        error_set(&error, SHC_ERROR_UNSUPPORTED, "the daemon's reflection has an unknown format");
    } else {
        *result = (shc_result){};
        error_set(&error, SHC_ERROR_INVALID, "the request or the reflection is NULL");
    }
    return result_take_error(result, &error);
}
