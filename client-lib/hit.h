/* Finding an entry in shared memory. */
#ifndef CLIENT_LIB_HIT_H
#define CLIENT_LIB_HIT_H

#include "client-lib/client.h"

/* With a request, `hash` is its input's; without one it is a blob's key. On SHC_OK the zeroed
 * `result` is filled. The daemon is asked only for mappings, and a failure is about reaching it. */
shc_status hit_find(shc_client *client, const shc_request *request, shc_hash hash,
                    shc_result *result, struct error *error);

/* A shortcut for a request with a second step, where everything is mapped already. */
bool hit_find_both_steps(shc_client *client, const shc_request *request, shc_hash hash,
                         shc_result *result);

#endif
