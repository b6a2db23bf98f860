#include "cli/cli.h"
#include "cli/progress.h"
#include "cli/text.h"

#include <stdlib.h>

static void on_progress(struct admin_request *, uint64_t done, uint64_t total)
{
    progress_update(done, total);
}

json_t *call_daemon(struct cli *cli, struct call call)
{
    json_t *arguments = call.arguments ? call.arguments : json_object();
    json_object_set_new(arguments, "command", json_string(call.name));
    char *text = checked(json_dumps(arguments, JSON_COMPACT));
    json_decref(arguments);
    struct admin_request request = {text, call.data, call.file,
                                    call.progress ? on_progress : nullptr};
    if (call.progress)
        progress_start(call.progress);
    struct admin_answer answer;
    const bool answered = client_admin(cli->client, &request, &answer, &cli->error);
    progress_clear();
    free(text);
    if (!answered)
        return nullptr;
    json_t *parsed = json_loads(answer.json, JSON_DECODE_ANY | JSON_ALLOW_NUL, nullptr);
    if (!parsed)
        error_set(&cli->error, SHC_ERROR_INVALID, "the daemon's answer is not JSON");
    else if (call.answer_data && answer.data.size)
        memcpy(checked(buffer_extend(call.answer_data, answer.data.size)), answer.data.data,
               answer.data.size);
    free(answer.storage);
    return parsed;
}

bool call_and_print(struct cli *cli, struct call call, void (*print)(json_t *answer))
{
    json_t *answer = call_daemon(cli, call);
    if (!answer)
        return false;
    if (cli->json)
        print_json(answer, true);
    else
        print(answer);
    json_decref(answer);
    return true;
}
