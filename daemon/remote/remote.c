#include "daemon/remote/private.h"

#include <stdlib.h>

/* What may wait for a server that is down or behind. */
#define MAX_QUEUED_BYTES (32 * MIB)

static void hand_over(uv_prepare_t *turn_end)
{
    struct remote *remote = CONTAINER_OF(turn_end, struct remote, turn_end);
    uv_prepare_stop(turn_end);
    uv_mutex_lock(&remote->lock);
    for (struct operation *operation; (operation = operations_take(&remote->gathered));) {
        struct operations *queue = operation->lookup ? &remote->lookups : &remote->writes;
        STAILQ_INSERT_TAIL(queue, operation, link);
    }
    uv_mutex_unlock(&remote->lock);
    uv_cond_signal(&remote->wake_thread);
}

static bool gather(struct remote *remote, const struct operation *draft)
{
    struct operation *operation = malloc(sizeof *operation);
    if (!operation)
        return false;
    *operation = *draft;
    STAILQ_INSERT_TAIL(&remote->gathered, operation, link);
    uv_prepare_start(&remote->turn_end, hand_over);
    return true;
}

static void deliver(uv_async_t *wake_loop)
{
    struct remote *remote = CONTAINER_OF(wake_loop, struct remote, wake_loop);
    struct operations answered = STAILQ_HEAD_INITIALIZER(answered);
    uv_mutex_lock(&remote->lock);
    STAILQ_CONCAT(&answered, &remote->answered);
    uv_mutex_unlock(&remote->lock);
    for (struct operation *operation; (operation = operations_take(&answered));) {
        struct error error;
        const struct outcome outcome = value_to_outcome(&operation->value, &error);
        operation->lookup->done(operation->lookup, &outcome);
        bytes_unref(outcome.payload);
        bytes_unref(operation->value.body);
        free(operation);
    }
}

static bool start(struct remote *remote, uv_loop_t *loop, struct error *error)
{
    STAILQ_INIT(&remote->gathered);
    STAILQ_INIT(&remote->lookups);
    STAILQ_INIT(&remote->writes);
    STAILQ_INIT(&remote->answered);
    remote->open_handles = 2;
    remote->turn_end.data = remote->wake_loop.data = remote;
    return (!uv_mutex_init(&remote->lock) && !uv_cond_init(&remote->wake_thread) &&
            !uv_prepare_init(loop, &remote->turn_end) &&
            !uv_async_init(loop, &remote->wake_loop, deliver) &&
            !uv_thread_create(&remote->thread, remote_thread, remote)) ||
           error_out_of_memory(error);
}

bool remote_open(uv_loop_t *loop, const struct settings *settings, struct remote **opened,
                 struct error *error)
{
    struct remote_address address;
    const char *password_file = settings->remote_password_file;
    *opened = nullptr;
    if (!settings->remote)
        return true;
    if (!remote_address_parse(settings->remote, &address, error))
        return false;
    if (password_file && !remote_address_read_password(&address, password_file, error))
        return error_prefix(error, "remote_password_file");
    struct remote *remote = *opened = calloc(1, sizeof *remote);
    if (!remote)
        return error_out_of_memory(error);
    remote->address = address;
    remote->is_read_only = settings->remote_read_only;
    remote->expiry_seconds = (uint32_t)settings->remote_expiry_seconds;
    remote->connection.address = &remote->address;
    remote->connection.timeout_ms = (uint32_t)settings->remote_timeout_ms;
    return start(remote, loop, error);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct remote *remote = handle->data;
    if (--remote->open_handles)
        return;
    uv_cond_destroy(&remote->wake_thread);
    uv_mutex_destroy(&remote->lock);
    free(remote);
}

void remote_close(struct remote **opened)
{
    struct remote *remote = *opened;
    if (!remote)
        return;
    *opened = nullptr;
    hand_over(&remote->turn_end);
    uv_mutex_lock(&remote->lock);
    remote->is_closing = true;
    uv_cond_signal(&remote->wake_thread);
    uv_mutex_unlock(&remote->lock);
    uv_thread_join(&remote->thread);
    deliver(&remote->wake_loop);
    uv_close((uv_handle_t *)&remote->turn_end, on_handle_closed);
    uv_close((uv_handle_t *)&remote->wake_loop, on_handle_closed);
}

bool remote_is_up(const struct remote *remote)
{
    return remote && !remote->is_down;
}

bool remote_find(struct remote *remote, struct remote_lookup *lookup)
{
    if (remote_is_up(remote) &&
        gather(remote, &(struct operation){.subject = lookup->subject, .lookup = lookup}))
        return true;
    if (remote)
        remote->counts.skipped++;
    return false;
}

void remote_put(struct remote *remote, struct subject subject, const struct outcome *outcome)
{
    if (!remote || remote->is_read_only)
        return;
    const struct operation write = {.subject = subject,
                                    .value = value_from_outcome(subject, outcome)};
    if (write.value.kind == VALUE_NONE)
        return;
    const size_t weight = write_weight(&write.value);
    if (bytes_span(write.value.body).size <= VALUE_MAX_BODY_BYTES &&
        remote->queued_bytes + weight <= MAX_QUEUED_BYTES && gather(remote, &write)) {
        remote->queued_bytes += weight;
        remote->counts.writes_queued++;
    } else {
        remote->counts.writes_dropped++;
        bytes_unref(write.value.body);
    }
}

json_t *remote_report(struct remote *remote)
{
    if (!remote)
        return json_null();
    const struct remote_counts *counts = &remote->counts;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"hits", counts->hits},
        {"misses", counts->misses},
        {"damaged", counts->damaged},
        {"skipped", counts->skipped},
        {"writes", counts->writes},
        {"writes_queued", counts->writes_queued},
        {"writes_refused", counts->writes_refused},
        {"writes_dropped", counts->writes_dropped},
        {"bytes_read", counts->bytes_read},
        {"bytes_written", counts->bytes_written},
        {"round_trips", counts->round_trips},
        {"outages", counts->outages},
    };
    uv_mutex_lock(&remote->lock);
    json_t *report =
        json_pack("{so? sb sb ss?}", "address", json_string(remote->address.shown), "up",
                  !remote->is_down, "read_only", remote->is_read_only, "last_error",
                  remote->last_error.status ? remote->last_error.message : nullptr);
    uv_mutex_unlock(&remote->lock);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        json_object_set_new(report, numbers[i].name, json_integer((json_int_t)numbers[i].value));
    return report;
}
