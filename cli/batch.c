#include "cli/batch.h"

#include "cli/progress.h"
#include "cli/source.h"
#include "cli/text.h"
#include "common/json/json.h"

#include <stdlib.h>

/* Enough to keep every worker busy behind one slow shader. */
#define WINDOW_FILES 256U
/* While the disk answers, asking for little at a time lets the daemon's prefetch get ahead, and
 * then the rest are hits in shared memory. */
#define NARROW_WINDOW_FILES 4U
#define NARROW_PATIENCE_MS 2
#define WINDOW_BYTES (128 * MIB)
/* A slot's buffer is kept for the next file unless it is larger than this. */
#define KEPT_BYTES MIB
#define PROGRESS_EVERY_MS 100

struct slot {
    struct source source;
    struct buffer outputs;
    bool is_done;
    shc_status status;
    shc_result result;
    char *problem; /* in place of a result */
};

struct window {
    struct batch *batch;
    shc_queue *queue; /* NULL for a single file */
    struct slot *slots;
    /* The file in the first slot. It moves up whenever the window is empty, so that a run of hits
     * keeps to one buffer. */
    size_t origin;
    size_t delivered;
    size_t started;
    size_t bytes;
    /* The window is narrow once this file has been started. */
    size_t wide_until;
};

static struct slot *slot_of(const struct window *window, size_t file)
{
    return &window->slots[(file - window->origin) % WINDOW_FILES];
}

static void print_json_failure(const char *path, const char *message, const char *partial)
{
    json_t *line = json_pack("{so so so*}", "file", json_text(path), "error", json_text(message),
                             "partial_code", partial && *partial ? json_text(partial) : NULL);
    print_json(line, false);
    json_decref(line);
}

void report_failure(const struct cli *cli, const char *path, const char *message,
                    const char *partial)
{
    const char *subject = strcmp(path, "-") == 0 ? "standard input" : path;
    char *located = source_name_in(message, subject);
    const bool names_file = starts_with(message, SHC_SOURCE_NAME ":");
    print_error(names_file ? NULL : subject, located);
    if (cli->json)
        print_json_failure(path, located, partial);
    free(located);
}

static bool load(const struct batch *batch, const struct input_file *file, struct slot *slot,
                 struct error *error)
{
    if (file->problem)
        return error_set(error, SHC_ERROR_INVALID, "%s", file->problem);
    return source_load(batch->cli, file->path, &file->status, batch->request, &slot->source,
                       error) &&
           (!batch->cli->json || request_add_outputs(&slot->source.request, &slot->outputs, error));
}

static void start_next(struct window *window)
{
    if (window->started == window->delivered)
        window->origin = window->started;
    const struct batch *batch = window->batch;
    const size_t index = window->started++;
    struct slot *slot = slot_of(window, index);
    const shc_request *request = &slot->source.request;
    struct error error;
    slot->is_done = true;
    if (!load(batch, &batch->inputs->files[index], slot, &error)) {
        slot->status = error.status;
        slot->problem = checked(strdup(error.message));
    } else if (!window->queue) {
        slot->status = shc_convert(batch->cli->client, request, &slot->result);
    } else {
        slot->status = shc_queue_submit(window->queue, request, SHC_PRIORITY_NORMAL, index);
        slot->is_done = slot->status != SHC_OK;
    }
    window->bytes += slot->source.bytes.size;
}

static void clear_slot(struct slot *slot, bool keep_buffer)
{
    shc_result_release(&slot->result);
    buffer_free(&slot->outputs);
    free(slot->problem);
    slot->problem = NULL;
    slot->source.bytes.size = 0;
    if (!keep_buffer)
        source_free(&slot->source);
}

/* Returns false, with the command's error set, if there is no point in going on. */
static bool deliver_next(struct window *window)
{
    struct batch *batch = window->batch;
    struct cli *cli = batch->cli;
    const struct input_file *file = &batch->inputs->files[window->delivered];
    struct slot *slot = slot_of(window, window->delivered);
    const shc_result *result = &slot->result;
    const char *message = slot->problem     ? slot->problem
                          : result->message ? result->message
                                            : shc_status_name(slot->status);
    if (status_is_no_daemon(slot->status)) {
        for (size_t i = window->delivered; cli->json && i < batch->inputs->count; i++)
            print_json_failure(batch->inputs->files[i].path, message, NULL);
        return error_set(&cli->error, slot->status, "%s", message);
    }
    if (!file->output && output_is_terminal())
        progress_clear();
    struct error error;
    shc_served served = SHC_SERVED_NONE;
    if (slot->status != SHC_OK)
        report_failure(cli, file->path, message, result->code);
    else if (!batch->deliver(batch, file, &slot->source.request, result, &error))
        report_failure(cli, file->path, error.message, NULL);
    else
        served = MIN(result->served, SHC_SERVED_CONVERTED);
    batch->served[served]++;
    window->delivered++;
    window->bytes -= slot->source.bytes.size;
    clear_slot(slot, slot->source.bytes.capacity <= KEPT_BYTES);
    return !(ferror(stdout) || output_is_terminal()) || flush_output(&cli->error);
}

static bool is_wide(const struct window *window)
{
    return window->started < window->wide_until;
}

static bool has_room(const struct window *window)
{
    const size_t width = is_wide(window) ? WINDOW_FILES : NARROW_WINDOW_FILES;
    return window->started < window->batch->inputs->count &&
           window->started - window->delivered < width && window->bytes < WINDOW_BYTES;
}

static void collect(struct window *window)
{
    shc_completion completion;
    const int32_t patience_ms = is_wide(window) ? PROGRESS_EVERY_MS : NARROW_PATIENCE_MS;
    const int32_t wait_ms = has_room(window) ? 0 : patience_ms;
    const bool has_come = shc_queue_collect(window->queue, wait_ms, &completion) == SHC_OK;
    if (!has_come) {
        if (wait_ms)
            window->wide_until = MAX(window->wide_until, window->started + NARROW_WINDOW_FILES);
        return;
    }
    if (completion.result.served > SHC_SERVED_DISK)
        window->wide_until = window->started + WINDOW_FILES;
    struct slot *slot = slot_of(window, (size_t)completion.tag);
    slot->is_done = true;
    slot->status = completion.status;
    slot->result = completion.result;
}

static bool work_through(struct window *window)
{
    const size_t count = window->batch->inputs->count;
    while (window->delivered < count) {
        if (has_room(window))
            start_next(window);
        if (!slot_of(window, window->delivered)->is_done)
            collect(window);
        while (window->delivered < window->started && slot_of(window, window->delivered)->is_done)
            if (!deliver_next(window))
                return false;
        progress_update(window->delivered, count);
    }
    return flush_output(&window->batch->cli->error);
}

bool batch_run(struct batch *batch)
{
    struct cli *cli = batch->cli;
    const size_t slot_count = MIN(batch->inputs->count, WINDOW_FILES);
    struct window window = {.batch = batch};
    /* For one file, mapping shared memory takes longer than asking. */
    if (!open_client(cli, slot_count > 1 ? 0 : SHC_CLIENT_NO_SHARED_MEMORY))
        return false;
    if (slot_count > 1) {
        if (shc_queue_create(cli->client, &window.queue) != SHC_OK)
            return error_set_errno(&cli->error, SHC_ERROR_NO_MEMORY, "cannot start the batch");
        progress_start("Converting");
    }
    window.slots = checked(calloc(slot_count, sizeof *window.slots));
    const bool finished = work_through(&window);
    progress_clear();
    shc_queue_destroy(&window.queue);
    for (size_t i = 0; i < slot_count; i++)
        clear_slot(&window.slots[i], false);
    free(window.slots);
    /* Each failure has been reported. */
    return finished &&
           (!batch->served[SHC_SERVED_NONE] || error_set(&cli->error, SHC_ERROR_INVALID, "%s", ""));
}
