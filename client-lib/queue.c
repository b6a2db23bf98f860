/* Asynchronous requests, on a connection of their own. All the work happens inside the calls. */
#include "client-lib/hit.h"
#include "client-lib/input.h"
#include "client-lib/link.h"
#include "client-lib/outbox.h"
#include "client-lib/result.h"
#include "common/chain.h"
#include "common/clock.h"
#include "common/platform/platform.h"

#include <stdlib.h>

/* Past this, a prefetch waits for the daemon to take some of the earlier ones. */
#define MAX_PREFETCH_BACKLOG (64 * MIB)

struct task {
    shc_completion completion;
    shc_request request;
    struct input input;
    shc_result module; /* the first step's result, during the second */
    shc_priority priority;
    uint32_t flags;
    bool is_cancelled; /* it keeps its id until the daemon has replied */
    TAILQ_ENTRY(task) link;
};

TAILQ_HEAD(task_list, task);

struct shc_queue {
    shc_client *client;
    struct link *link;
    struct outbox outbox;
    struct frame incoming;
    struct task_list ready;
    /* Tasks that await a reply, by their message's id, and the ids that are free. */
    struct buffer sent;
    struct buffer free_ids;
    size_t awaited;
    size_t cancelled;
    int64_t heard_ms;
    int reconnections; /* since the last reply */
    struct beacon beacon;
    bool is_polled;
};

static struct task **sent_tasks(const shc_queue *queue, size_t *count)
{
    *count = queue->sent.size / sizeof(struct task *);
    return (struct task **)queue->sent.data;
}

static void task_free(struct task *task)
{
    shc_result_release(&task->completion.result);
    shc_result_release(&task->module);
    free(task);
}

static void complete(shc_queue *queue, struct task *task, shc_status status)
{
    shc_result *result = &task->completion.result;
    task->completion.status = status;
    if (status == SHC_OK)
        result->served = MAX(result->served, task->module.served);
    TAILQ_INSERT_TAIL(&queue->ready, task, link);
}

static void fail(shc_queue *queue, struct task *task, const struct error *error)
{
    complete(queue, task, result_take_error(&task->completion.result, error));
}

static bool is_busy(const shc_queue *queue)
{
    return queue->awaited || queue->outbox.first;
}

static bool post(shc_queue *queue, const shc_request *request, const struct input *input,
                 uint32_t flags, shc_priority priority, uint32_t id, struct error *error)
{
    if (!queue->link && !(queue->link = link_open(queue->client, error)))
        return false;
    if (!is_busy(queue))
        queue->heard_ms = monotonic_ms();
    struct buffer storage = {};
    struct message message;
    bool posted = convert_message(request, input, flags, priority, &storage, &message, error);
    message.id = id;
    if (posted && !outbox_add(&queue->outbox, &message, priority == SHC_PRIORITY_URGENT))
        posted = error_out_of_memory(error);
    buffer_free(&storage);
    return posted;
}

/* Room for every id is reserved in `free_ids` here, so that giving one back cannot fail. */
static bool ensure_free_id(shc_queue *queue, struct error *error)
{
    size_t count;
    sent_tasks(queue, &count);
    if (queue->free_ids.size)
        return true;
    queue->sent.failed = queue->free_ids.failed = false;
    if (!buffer_reserve(&queue->free_ids, (count + 1) * sizeof(uint32_t)) ||
        !buffer_reserve(&queue->sent, sizeof(struct task *)))
        return error_out_of_memory(error);
    buffer_append(&queue->sent, &(struct task *){nullptr}, sizeof(struct task *));
    buffer_append_u32(&queue->free_ids, (uint32_t)count);
    return true;
}

static void send_task(shc_queue *queue, struct task *task)
{
    struct error error;
    if (!ensure_free_id(queue, &error)) {
        fail(queue, task, &error);
        return;
    }
    uint32_t id;
    memcpy(&id, queue->free_ids.data + queue->free_ids.size - sizeof id, sizeof id);
    if (!post(queue, &task->request, &task->input, task->flags, task->priority, id, &error)) {
        fail(queue, task, &error);
        return;
    }
    size_t count;
    queue->free_ids.size -= sizeof id;
    sent_tasks(queue, &count)[id] = task;
    queue->awaited++;
}

/* Returns NULL for an id that is not in use, or whose task was cancelled. */
static struct task *take_sent(shc_queue *queue, size_t id)
{
    size_t count;
    struct task **tasks = sent_tasks(queue, &count);
    struct task *task = id < count ? tasks[id] : nullptr;
    if (!task)
        return nullptr;
    tasks[id] = nullptr;
    buffer_append_u32(&queue->free_ids, (uint32_t)id);
    queue->awaited--;
    if (!task->is_cancelled)
        return task;
    queue->cancelled--;
    task_free(task);
    return nullptr;
}

static bool begin_second_step(struct task *task)
{
    if (!chain_has_second_step(&task->request))
        return false;
    task->module = task->completion.result;
    task->completion.result = (shc_result){};
    task->request = chain_second_step(&task->request);
    task->input = input_of_result(&task->module);
    task->flags = 0;
    return true;
}

static void begin_step(shc_queue *queue, struct task *task)
{
    struct error error;
    shc_status status;
    do
        status = input_needs_daemon(&task->input)
                     ? SHC_MISS
                     : hit_find(queue->client, &task->request, task->input.hash,
                                &task->completion.result, &error);
    while (status == SHC_OK && begin_second_step(task));
    if (status == SHC_OK)
        complete(queue, task, status);
    else if (status == SHC_MISS)
        send_task(queue, task);
    else
        fail(queue, task, &error);
}

static void take_reply(shc_queue *queue, struct frame *reply)
{
    struct task *task = take_sent(queue, reply->header.id);
    if (!task) {
        outbox_drop_cancellation(&queue->outbox, reply->header.id);
        return;
    }
    queue->reconnections = 0;
    if (reply->header.type == MESSAGE_NEED_INPUT && !(task->flags & CONVERT_HAS_INPUT)) {
        task->flags |= CONVERT_HAS_INPUT;
        send_task(queue, task);
        return;
    }
    const shc_status status = result_take_reply(&task->completion.result, reply, &task->request);
    if (status == SHC_OK && begin_second_step(task))
        begin_step(queue, task);
    else
        complete(queue, task, status);
}

/* Sends what is unanswered to a new daemon if the old one went away, and otherwise fails it. */
static void recover(shc_queue *queue, enum transfer state)
{
    struct error error;
    link_explain(queue->link, state, &error);
    platform_beacon_aim(&queue->beacon, -1, false, -1);
    link_close_broken(queue->link);
    frame_clear(&queue->incoming);
    outbox_keep_prefetches(&queue->outbox, true);
    queue->link = nullptr;
    if (is_busy(queue) && state == TRANSFER_CLOSED && ++queue->reconnections < LINK_ATTEMPTS)
        queue->link = link_open(queue->client, &error);
    if (!queue->link) {
        outbox_clear(&queue->outbox);
        queue->reconnections = 0;
    }
    queue->heard_ms = monotonic_ms();
    size_t count;
    sent_tasks(queue, &count);
    for (size_t id = 0; id < count; id++) {
        struct task *task = take_sent(queue, id);
        if (task && queue->link)
            send_task(queue, task);
        else if (task)
            fail(queue, task, &error);
    }
}

static enum transfer receive_replies(shc_queue *queue)
{
    for (;;) {
        const size_t before = queue->incoming.received;
        const enum transfer state =
            frame_receive(queue->link->socket, &queue->incoming, FRAME_MAX_BYTES);
        if (queue->incoming.received != before)
            queue->heard_ms = monotonic_ms();
        if (state != TRANSFER_DONE)
            return state;
        if (queue->incoming.header.type != MESSAGE_ALIVE)
            take_reply(queue, &queue->incoming);
        frame_clear(&queue->incoming);
    }
}

static int64_t silence_deadline_ms(const shc_queue *queue)
{
    return queue->heard_ms + queue->client->timeout_ms;
}

/* Does all that can be done without waiting. */
static void pump(shc_queue *queue)
{
    while (queue->link) {
        enum transfer state = receive_replies(queue);
        const size_t unsent = queue->outbox.bytes;
        if (state == TRANSFER_BLOCKED &&
            outbox_flush(&queue->outbox, queue->link->socket) == TRANSFER_CLOSED)
            state = TRANSFER_CLOSED;
        if (!queue->awaited && queue->outbox.bytes != unsent)
            queue->heard_ms = monotonic_ms();
        if (state == TRANSFER_BLOCKED &&
            (!is_busy(queue) || monotonic_ms() < silence_deadline_ms(queue)))
            return;
        recover(queue, state);
    }
}

static void wait_and_pump(shc_queue *queue, int64_t until_ms)
{
    link_wait(queue->link, queue->outbox.first != nullptr,
              MIN(until_ms, silence_deadline_ms(queue)));
    pump(queue);
}

static void aim_beacon(shc_queue *queue)
{
    if (!queue->is_polled)
        return;
    int64_t in_ms = -1;
    if (!TAILQ_EMPTY(&queue->ready))
        in_ms = 0;
    else if (is_busy(queue))
        in_ms = MAX(silence_deadline_ms(queue) - monotonic_ms(), 0);
    platform_beacon_aim(&queue->beacon, queue->link ? queue->link->socket : -1,
                        queue->outbox.first != nullptr, (int32_t)in_ms);
}

shc_status shc_queue_create(shc_client *client, shc_queue **created)
{
    if (!client || !created)
        return SHC_ERROR_INVALID;
    shc_queue *queue = calloc(1, sizeof *queue);
    if (queue && !platform_beacon_open(&queue->beacon)) {
        free(queue);
        queue = nullptr;
    }
    *created = queue;
    if (!queue)
        return SHC_ERROR_NO_MEMORY;
    queue->client = client;
    TAILQ_INIT(&queue->ready);
    return SHC_OK;
}

static size_t cancel_tasks(shc_queue *queue, const uint64_t *tag)
{
    size_t found = 0;
    for (struct task *task = TAILQ_FIRST(&queue->ready), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (tag && task->completion.tag != *tag)
            continue;
        TAILQ_REMOVE(&queue->ready, task, link);
        task_free(task);
        found++;
    }
    size_t count;
    struct task **tasks = sent_tasks(queue, &count);
    for (uint32_t id = 0; id < count; id++) {
        if (!tasks[id] || tasks[id]->is_cancelled || (tag && tasks[id]->completion.tag != *tag))
            continue;
        tasks[id]->is_cancelled = true;
        queue->cancelled++;
        found++;
        /* If this cannot be said, the daemon merely finishes the work. */
        if (tag)
            outbox_add(&queue->outbox, &(struct message){.type = MESSAGE_CANCEL, .id = id}, false);
    }
    return found;
}

void shc_queue_destroy(shc_queue **destroyed)
{
    shc_queue *queue = destroyed ? *destroyed : nullptr;
    if (!queue)
        return;
    *destroyed = nullptr;
    cancel_tasks(queue, nullptr);
    outbox_keep_prefetches(&queue->outbox, false);
    while (queue->link && queue->link->socket >= 0 && queue->outbox.first)
        wait_and_pump(queue, INT64_MAX);
    platform_beacon_close(&queue->beacon);
    if (queue->link)
        link_close(queue->link);
    size_t count;
    sent_tasks(queue, &count);
    for (size_t id = 0; id < count; id++)
        take_sent(queue, id);
    outbox_clear(&queue->outbox);
    frame_clear(&queue->incoming);
    buffer_free(&queue->sent);
    buffer_free(&queue->free_ids);
    free(queue);
}

shc_status shc_queue_submit(shc_queue *queue, const shc_request *request, shc_priority priority,
                            uint64_t tag)
{
    if (!queue || !request || priority > SHC_PRIORITY_BACKGROUND)
        return SHC_ERROR_INVALID;
    struct task *task = malloc(sizeof *task);
    if (!task)
        return SHC_ERROR_NO_MEMORY;
    *task = (struct task){.completion.tag = tag, .request = *request, .priority = priority};
    struct error error;
    if (input_of_request(request, &task->input, &error))
        begin_step(queue, task);
    else
        fail(queue, task, &error);
    if (queue->outbox.first)
        pump(queue);
    aim_beacon(queue);
    return SHC_OK;
}

shc_status shc_queue_prefetch(shc_queue *queue, const shc_request *request)
{
    struct error error;
    struct input input;
    if (!queue || !request)
        return SHC_ERROR_INVALID;
    if (!input_of_request(request, &input, &error) ||
        !post(queue, request, &input, CONVERT_PREFETCH | CONVERT_HAS_INPUT, SHC_PRIORITY_BACKGROUND,
              PREFETCH_ID, &error))
        return error.status;
    pump(queue);
    while (queue->link && queue->outbox.bytes > MAX_PREFETCH_BACKLOG)
        wait_and_pump(queue, INT64_MAX);
    aim_beacon(queue);
    return queue->link ? SHC_OK : SHC_ERROR_NO_DAEMON;
}

int shc_queue_descriptor(shc_queue *queue)
{
    if (!queue)
        return -1;
    queue->is_polled = true;
    aim_beacon(queue);
    return queue->beacon.descriptor;
}

shc_status shc_queue_collect(shc_queue *queue, int32_t wait_ms, shc_completion *completion)
{
    if (!queue || !completion)
        return SHC_ERROR_INVALID;
    *completion = (shc_completion){};
    if (TAILQ_EMPTY(&queue->ready)) {
        const int64_t until_ms = wait_ms < 0 ? INT64_MAX : monotonic_ms() + wait_ms;
        pump(queue);
        while (TAILQ_EMPTY(&queue->ready) && queue->awaited > queue->cancelled &&
               monotonic_ms() < until_ms)
            wait_and_pump(queue, until_ms);
    }
    struct task *task = TAILQ_FIRST(&queue->ready);
    const shc_status status = task ? SHC_OK : SHC_MISS;
    if (task) {
        TAILQ_REMOVE(&queue->ready, task, link);
        *completion = task->completion;
        task->completion.result = (shc_result){};
        task_free(task);
    }
    aim_beacon(queue);
    return status;
}

shc_status shc_queue_cancel(shc_queue *queue, uint64_t tag)
{
    if (!queue)
        return SHC_ERROR_INVALID;
    const size_t found = cancel_tasks(queue, &tag);
    pump(queue);
    aim_beacon(queue);
    return found ? SHC_OK : SHC_MISS;
}
