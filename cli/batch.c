#include "cli/batch.h"

#include "cli/crew.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "common/json/json.h"

#include <stdlib.h>

/* Enough to keep every worker busy behind one slow shader. */
#define WINDOW_FILES CREW_MAX_JOBS
/* While the disk answers, asking for little at a time lets the daemon's prefetch get ahead, and
 * then the rest are hits in shared memory. */
#define NARROW_WINDOW_FILES 4U
#define NARROW_PATIENCE_MS 2
#define WINDOW_BYTES (128 * MIB)
/* A file's buffer is kept for the next file unless it is larger than this. */
#define KEPT_BYTES MIB
/* Fewer do not repay the start of a thread. */
#define FILES_PER_WRITER 16U
#define PROGRESS_EVERY_MS 100

struct slot {
    struct source source;
    struct buffer outputs;
    bool is_answered;
    shc_status status;
    shc_result result;
    char *problem; /* why it could not be read or written */
};

struct window {
    struct batch *batch;
    shc_queue *queue; /* NULL for a single file */
    struct crew writers;
    struct slot *slots;
    /* Files pass these three marks in order, and are written between the last two. */
    size_t started;
    size_t answered;
    size_t printed;
    size_t bytes;
    /* A run of hits keeps to this one buffer, which stays in the CPU's cache. */
    struct buffer spare;
    /* The window is narrow once this file has been started. */
    size_t wide_until;
};

static struct slot *slot_of(const struct window *window, size_t file)
{
    return &window->slots[file % WINDOW_FILES];
}

static void print_json_failure(const char *path, const char *message, const char *partial)
{
    json_t *line = json_pack("{so so so*}", "file", json_text(path), "error", json_text(message),
                             "partial_code", partial && *partial ? json_text(partial) : nullptr);
    print_json(line, false);
    json_decref(line);
}

void report_failure(const struct cli *cli, const char *path, const char *message,
                    const char *partial)
{
    const char *subject = strcmp(path, "-") == 0 ? "standard input" : path;
    char *located = source_name_in(message, subject);
    const bool names_file = starts_with(message, SHC_SOURCE_NAME ":");
    print_error(names_file ? nullptr : subject, located);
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

static void fail(struct slot *slot, const struct error *error)
{
    slot->status = error->status;
    slot->problem = checked(strdup(error->message));
}

/* The result takes the place of the input. */
static void note_answer(struct window *window, struct slot *slot)
{
    struct buffer *input = &slot->source.bytes;
    slot->is_answered = true;
    window->bytes = window->bytes - input->size + slot->result.size;
    if (window->spare.capacity || input->capacity > KEPT_BYTES || input->failed)
        buffer_free(input);
    else
        window->spare = *input;
    *input = (struct buffer){};
}

static void start_next(struct window *window)
{
    const struct batch *batch = window->batch;
    const size_t index = window->started++;
    struct slot *slot = slot_of(window, index);
    const shc_request *request = &slot->source.request;
    slot->source.bytes = window->spare;
    slot->source.bytes.size = 0;
    window->spare = (struct buffer){};
    struct error error;
    if (!load(batch, &batch->inputs->files[index], slot, &error))
        fail(slot, &error);
    else if (window->queue)
        slot->status = shc_queue_submit(window->queue, request, SHC_PRIORITY_NORMAL, index);
    else
        slot->status = shc_convert(batch->cli->client, request, &slot->result);
    window->bytes += slot->source.bytes.size;
    if (!window->queue || slot->status != SHC_OK)
        note_answer(window, slot);
}

static void write_result(struct crew *writers, size_t index)
{
    const struct window *window = CONTAINER_OF(writers, struct window, writers);
    struct batch *batch = window->batch;
    struct slot *slot = slot_of(window, index);
    struct error error;
    if (batch->write && slot->status == SHC_OK &&
        !batch->write(batch, &batch->inputs->files[index], &slot->source, &slot->result, &error))
        fail(slot, &error);
}

static void clear_slot(struct slot *slot)
{
    shc_result_release(&slot->result);
    buffer_free(&slot->outputs);
    source_free(&slot->source);
    free(slot->problem);
    *slot = (struct slot){};
}

/* Returns false, with the command's error set, if there is no point in going on. */
static bool print_next(struct window *window)
{
    struct batch *batch = window->batch;
    struct cli *cli = batch->cli;
    const struct input_file *file = &batch->inputs->files[window->printed];
    struct slot *slot = slot_of(window, window->printed);
    const shc_result *result = &slot->result;
    const char *message = slot->problem     ? slot->problem
                          : result->message ? result->message
                                            : shc_status_name(slot->status);
    if (status_is_no_daemon(slot->status)) {
        for (size_t i = window->printed; cli->json && i < batch->inputs->count; i++)
            print_json_failure(batch->inputs->files[i].path, message, nullptr);
        return error_set(&cli->error, slot->status, "%s", message);
    }
    if ((!file->output || cli->json) && output_is_terminal())
        progress_clear();
    struct error error;
    shc_served served = SHC_SERVED_NONE;
    if (slot->status != SHC_OK)
        report_failure(cli, file->path, message, slot->problem ? nullptr : result->code);
    else if (!batch->print(batch, file, &slot->source, result, &error))
        report_failure(cli, file->path, error.message, nullptr);
    else
        served = MIN(result->served, SHC_SERVED_CONVERTED);
    batch->served[served]++;
    window->printed++;
    window->bytes -= result->size;
    clear_slot(slot);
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
           window->started - window->answered < width &&
           window->started - window->printed < WINDOW_FILES && window->bytes < WINDOW_BYTES;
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
    slot->status = completion.status;
    slot->result = completion.result;
    note_answer(window, slot);
}

static bool next_is_answered(const struct window *window)
{
    return window->answered < window->started && slot_of(window, window->answered)->is_answered;
}

static bool work_through(struct window *window)
{
    const size_t count = window->batch->inputs->count;
    while (window->printed < count) {
        if (has_room(window))
            start_next(window);
        else if (window->printed < window->answered)
            crew_await(&window->writers, window->printed);
        if (window->answered < window->started && !next_is_answered(window))
            collect(window);
        for (; next_is_answered(window); window->answered++)
            crew_offer(&window->writers);
        while (window->printed < window->answered &&
               crew_has_done(&window->writers, window->printed))
            if (!print_next(window))
                return false;
        progress_update(window->printed, count);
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
    crew_start(&window.writers, batch->writes_at_once ? slot_count / FILES_PER_WRITER : 0,
               write_result);
    const bool finished = work_through(&window);
    crew_dismiss(&window.writers);
    progress_clear();
    shc_queue_destroy(&window.queue);
    for (size_t i = 0; i < slot_count; i++)
        clear_slot(&window.slots[i]);
    buffer_free(&window.spare);
    free(window.slots);
    /* Each failure has been reported. */
    return finished &&
           (!batch->served[SHC_SERVED_NONE] || error_set(&cli->error, SHC_ERROR_INVALID, "%s", ""));
}
