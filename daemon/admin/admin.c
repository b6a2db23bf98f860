#include "daemon/admin/admin.h"

#include "daemon/daemon.h"
#include "daemon/session.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Parsed JSON takes many times its size. */
#define MAX_ARGUMENT_BYTES (4 * MIB)

static const struct {
    const char *name;
    void (*run)(struct admin_call *call);
} commands[] = {
    /* clang-format off */
    {"compact", admin_compact},
    {"count-bypass", admin_count_bypass},
    {"disassemble", admin_disassemble},
    {"evict", admin_evict},
    {"explain", admin_explain},
    {"export", admin_export},
    {"import", admin_import},
    {"list", admin_list},
    {"misses", admin_misses},
    {"pin", admin_pin},
    {"show", admin_show},
    {"stats", admin_stats},
    {"unpin", admin_unpin},
    {"verify", admin_verify},
    {"warm", admin_warm},
    /* clang-format on */
};

static void end_call(struct admin_call *call)
{
    LIST_REMOVE(call, link);
    json_decref(call->arguments);
    bytes_unref(call->data);
    if (call->file >= 0)
        close(call->file);
    session_release(call->session, call->weight);
    free(call);
}

bool admin_flag(const struct admin_call *call, const char *name)
{
    return json_is_true(json_object_get(call->arguments, name));
}

void admin_progress(struct admin_call *call, uint64_t done, uint64_t total)
{
    const struct progress progress = {done, total};
    struct channel *channel = &call->session->channel;
    if (!channel->backlog)
        channel_send(channel, MESSAGE_PROGRESS, call->id, span_of(&progress, sizeof progress),
                     nullptr, nullptr);
}

void admin_fail(struct admin_call *call, const struct error *error)
{
    channel_send_failure(&call->session->channel, call->id, error, nullptr);
    end_call(call);
}

void admin_reply(struct admin_call *call, json_t *answer, struct bytes *data)
{
    char *text = answer ? json_dumps(answer, JSON_COMPACT | JSON_ENCODE_ANY) : nullptr;
    struct buffer head = {};
    if (text)
        buffer_append_sized(&head, span_of(text, strlen(text)));
    struct error error;
    if (!text || head.failed) {
        admin_fail(call, outcome_no_memory().error);
    } else if (head.size + bytes_span(data).size > FRAME_MAX_BYTES) {
        error_set(&error, SHC_ERROR_LIMIT, "the answer is larger than the limit of %u MiB",
                  LIMIT_BLOB_BYTES / MIB);
        admin_fail(call, &error);
    } else {
        channel_send(&call->session->channel, MESSAGE_DONE, call->id, buffer_span(&head), data,
                     nullptr);
        end_call(call);
    }
    buffer_free(&head);
    free(text);
    json_decref(answer);
}

static void dispatch(struct admin_call *call)
{
    const char *name = json_string_value(json_object_get(call->arguments, "command"));
    /* So that every command sees the hits so far. */
    listener_drain_hits(&call->daemon->listener);
    for (size_t i = 0; name && i < ARRAY_SIZE(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            commands[i].run(call);
            return;
        }
    }
    struct error error;
    if (name)
        error_set(&error, SHC_ERROR_UNSUPPORTED,
                  "the daemon, version " PACKAGE_VERSION ", has no command '%s'", name);
    else
        error_set(&error, SHC_ERROR_INVALID, "the command is not a JSON object of valid UTF-8");
    admin_fail(call, &error);
}

void admin_start(struct session *session, struct frame *frame)
{
    struct reader reader = frame_reader(frame);
    const struct span text = reader_sized(&reader);
    if (reader.failed || text.size > MAX_ARGUMENT_BYTES) {
        session_reply_malformed(session, frame);
        return;
    }
    struct admin_call *call = malloc(sizeof *call);
    struct bytes *data = bytes_copy(reader.rest);
    /* When an allocation fails, jansson reports bad syntax or leaves characters out. */
    errno = 0;
    json_t *arguments = json_loadb((const char *)text.data, text.size, 0, nullptr);
    if (!call || !data || errno == ENOMEM) {
        json_decref(arguments);
        free(call);
        bytes_unref(data);
        session_reply_no_memory(session, frame->header.id);
        return;
    }
    *call = (struct admin_call){.daemon = session->daemon,
                                .arguments = arguments,
                                .data = data,
                                .file = frame->descriptor_count ? frame->descriptors[0] : -1,
                                .session = session,
                                .id = frame->header.id,
                                /* Few descriptors may be outstanding, so each weighs a lot. */
                                .weight = frame->descriptor_count ? 64 * MIB : frame->header.size};
    frame->descriptors[0] = -1;
    LIST_INSERT_HEAD(&session->admin_calls, call, link);
    session_hold(session, call->weight);
    dispatch(call);
}

void admin_abandon(struct session *session)
{
    struct admin_call *call;
    LIST_FOREACH (call, &session->admin_calls, link)
        atomic_store(&call->abandoned, true);
}
