/* {"command": "disassemble"}, with a SPIR-V module as data, gives its text as data. A worker does
 * it, within a conversion's limits. */
#include "daemon/admin/admin.h"
#include "daemon/daemon.h"
#include "daemon/session.h"

#include <stdlib.h>

struct disassembly {
    struct job job;
    struct admin_call *call;
};

static void on_done(struct job *job, const struct outcome *outcome)
{
    struct disassembly *disassembly = CONTAINER_OF(job, struct disassembly, job);
    if (outcome->kind == OUTCOME_FOUND)
        admin_reply(disassembly->call, json_object(), outcome->payload);
    else
        admin_fail(disassembly->call, outcome->error);
    free(disassembly);
}

void admin_disassemble(struct admin_call *call)
{
    struct disassembly *disassembly = malloc(sizeof *disassembly);
    if (!disassembly) {
        admin_reply(call, nullptr, nullptr);
        return;
    }
    *disassembly = (struct disassembly){{.type = MESSAGE_JOB_DISASSEMBLE,
                                         .input = call->data,
                                         .share = call->session->share,
                                         .priority = SHC_PRIORITY_URGENT,
                                         .done = on_done},
                                        call};
    pool_submit(&call->daemon->pool, &disassembly->job);
}
