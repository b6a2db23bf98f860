#include "client-lib/admin.h"

#include "client-lib/link.h"
#include "common/clock.h"

#include <signal.h>

/* Committing a large backlog to a slow disk takes far longer than any reply. */
#define STOP_PATIENCE_MS 120000
#define EXIT_PATIENCE_MS 10

static bool read_answer(struct frame *reply, struct admin_answer *answer, struct error *error)
{
    shc_status status;
    const char *text;
    struct span partial;
    if (reply->header.type == MESSAGE_FAILURE && failure_read(reply, &status, &text, &partial))
        return error_set(error, status, "%s", text);
    struct reader reader = frame_reader(reply);
    const struct span json = reader_sized(&reader);
    if (reply->header.type != MESSAGE_DONE || reader.failed)
        return link_malformed_reply(error);
    *answer = (struct admin_answer){(const char *)json.data, reader.rest, reply->payload};
    reply->payload = nullptr;
    return true;
}

static bool await_answer(struct link *link, struct admin_request *request, struct frame *reply,
                         struct error *error)
{
    while (link_receive(link, reply, 0, error)) {
        if (reply->header.type != MESSAGE_PROGRESS)
            return true;
        struct reader reader = frame_reader(reply);
        struct progress progress;
        reader_copy(&reader, &progress, sizeof progress);
        frame_clear(reply);
        if (request->on_progress)
            request->on_progress(request, progress.done, progress.total);
    }
    return false;
}

/* A command may not be safe to repeat, so only a connection that was already dead is replaced. */
static struct link *send_command(shc_client *client, struct message *message, struct error *error)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        struct link *link = link_take(client, error);
        if (!link || link_send(link, message, error))
            return link;
        link_close_broken(link);
        if (message->sent)
            break;
    }
    return nullptr;
}

bool client_admin(shc_client *client, struct admin_request *request, struct admin_answer *answer,
                  struct error *error)
{
    *answer = (struct admin_answer){};
    struct buffer json = {};
    buffer_append_sized(&json, span_of(request->json, strlen(request->json)));
    struct message message = {.type = MESSAGE_ADMIN,
                              .parts = {buffer_span(&json), request->data},
                              .descriptors = {request->file ? *request->file : -1},
                              .descriptor_count = request->file != nullptr};
    struct link *link = nullptr;
    if (json.failed)
        error_out_of_memory(error);
    else if (json.size > FRAME_MAX_BYTES || request->data.size > FRAME_MAX_BYTES - json.size)
        error_set(error, SHC_ERROR_LIMIT, "the data is larger than the limit of %u MiB",
                  LIMIT_BLOB_BYTES / MIB);
    else
        link = send_command(client, &message, error);
    buffer_free(&json);
    if (!link)
        return false;
    struct frame reply = {};
    bool succeeded = await_answer(link, request, &reply, error);
    if (succeeded) {
        link_give_back(link);
        succeeded = read_answer(&reply, answer, error);
    } else {
        link_close(link);
    }
    frame_clear(&reply);
    return succeeded;
}

static bool await_end(struct link *link, struct error *error)
{
    const int64_t until_ms = monotonic_ms() + STOP_PATIENCE_MS;
    enum transfer state = TRANSFER_BLOCKED;
    struct frame frame = {};
    while (state <= TRANSFER_BLOCKED && link_wait(link, false, until_ms)) {
        state = frame_receive(link->socket, &frame, FRAME_MAX_BYTES);
        if (state == TRANSFER_DONE)
            frame_clear(&frame);
    }
    frame_clear(&frame);
    if (state != TRANSFER_CLOSED)
        return error_set(error, SHC_ERROR_TIMEOUT, "the daemon did not stop within %d s",
                         STOP_PATIENCE_MS / 1000);
    /* It has ended, but its process id goes only once reaped, which a container may put off. */
    const int64_t gone_by_ms = monotonic_ms() + EXIT_PATIENCE_MS;
    while (link->daemon_pid > 0 && kill(link->daemon_pid, 0) == 0 && monotonic_ms() < gone_by_ms)
        sleep_us(500);
    return true;
}

bool client_stop_daemon(shc_client *client, bool *was_running, struct error *error)
{
    struct link *link = link_open_if_running(client, error);
    *was_running = link != nullptr;
    if (!link)
        return error->status == SHC_ERROR_NO_DAEMON;
    const bool stopped =
        link_send(link, &(struct message){.type = MESSAGE_STOP}, error) && await_end(link, error);
    link_close_broken(link);
    return stopped;
}
