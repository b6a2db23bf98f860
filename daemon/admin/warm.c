/* warm: converts the requests of the pack sent along as a descriptor or, without one, those whose
 * stored results come from another converter build. The answer has "requests", "converted",
 * "present", "failed", "retired" and, after a failure, "first_error". */
#include "daemon/warm.h"

void admin_warm(struct admin_call *call)
{
    struct error ignored; /* the call has been told */
    if (call->file < 0)
        warm_stale(call->daemon, call);
    else
        warm_from_pack(call->daemon, &(struct warm_source){.file = call->file}, call, &ignored);
}
