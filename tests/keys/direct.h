/* The oracle: SPIRV-Cross, given a request as it is. It shares nothing with the rule or the back
 * ends but the options' names. */
#ifndef TESTS_KEYS_DIRECT_H
#define TESTS_KEYS_DIRECT_H

#include "common/shadercache-types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fills the request's output arrays too. The result lasts until the next call, and has a message
 * if the conversion failed. */
const shc_result *direct_convert(const shc_request *request);
bool direct_has_option(shc_option_id id);

#ifdef __cplusplus
}
#endif

#endif
