/* compact: no arguments. The answer has "recompressed" (contents), "bytes_before" and
 * "bytes_after". */
#include "daemon/store/compact.h"

void admin_compact(struct admin_call *call)
{
    compact_start(call->daemon, call);
}
