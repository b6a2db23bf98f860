#include "daemon/worker.h"

#include "common/request/result.h"
#include "daemon/daemon.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A crash is the job's fault once it has happened twice; being killed never is. */
#define CRASH_ATTEMPTS 2
#define KILL_ATTEMPTS 4
/* The deadline is in CPU time. This only ends a worker that is stopped or starved. */
#define WALL_TIME_FACTOR 6
#define WALL_TIME_SLACK_MS 5000

static struct job *take_job(struct worker *worker)
{
    struct job *job = worker->job;
    worker->job = nullptr;
    worker->since_ms = uv_now(worker->process.loop);
    return job;
}

void worker_kill(struct worker *worker)
{
    if (!worker->is_killed)
        uv_process_kill(&worker->process, SIGKILL);
    worker->is_killed = true;
    channel_close(&worker->channel);
}

static bool read_result(const struct job *job, const struct frame *frame, struct outcome *outcome,
                        struct span *record)
{
    struct reader reader = frame_reader(frame);
    struct result_head head;
    reader_copy(&reader, &head, sizeof head);
    *outcome =
        (struct outcome){.kind = OUTCOME_FOUND, .verdict = head.verdict, .cost_us = head.cost_us};
    *record = reader.rest;
    if (reader.failed || frame->header.type != MESSAGE_RESULT)
        return false;
    if (job->type == MESSAGE_JOB_VALIDATE)
        return head.verdict == VERDICT_VALID || head.verdict == VERDICT_BEYOND_VALIDATOR;
    return job->type == MESSAGE_JOB_DISASSEMBLE || result_read(*record, &(shc_result){});
}

static bool take_answer(struct worker *worker, struct frame *frame)
{
    struct error error;
    struct outcome outcome;
    struct span body;
    shc_status status;
    const char *text;
    if (frame->header.type == MESSAGE_FAILURE && failure_read(frame, &status, &text, &body)) {
        error_set(&error, status, "%s", text);
        outcome = (struct outcome){
            .kind = OUTCOME_FAILED, .error = &error, .is_passing = status == SHC_ERROR_NO_MEMORY};
    } else if (!read_result(worker->job, frame, &outcome, &body)) {
        return false;
    }
    struct bytes *payload = frame_take_payload(frame);
    if (!payload || !(outcome.payload = bytes_slice(payload, body)))
        outcome = outcome_no_memory();
    bytes_unref(payload);
    pool_job_ended(worker->pool, take_job(worker), &outcome);
    bytes_unref(outcome.payload);
    return true;
}

static void on_frame(struct channel *channel, struct frame *frame)
{
    struct worker *worker = CONTAINER_OF(channel, struct worker, channel);
    bool is_sound;
    /* The program was the same before it started and is now, so that is what is running. */
    if (!worker->is_ready)
        is_sound = worker->is_ready =
            frame->header.type == MESSAGE_DONE && daemon_check_build(worker->pool->daemon);
    else
        is_sound = worker->job && take_answer(worker, frame);
    if (!is_sound)
        worker_kill(worker);
}

static void on_end(struct channel *channel, enum transfer)
{
    worker_kill(CONTAINER_OF(channel, struct worker, channel));
}

static void forget_handle(struct worker *worker)
{
    if (--worker->open_handles == 0)
        free(worker);
}

static void on_channel_closed(struct channel *channel)
{
    forget_handle(CONTAINER_OF(channel, struct worker, channel));
}

static void on_process_closed(uv_handle_t *handle)
{
    forget_handle(CONTAINER_OF(handle, struct worker, process));
}

/* Returns how often the job may be tried in all. */
static uint32_t explain_death(const struct worker *worker, int64_t status, int signal_number,
                              struct error *error, bool *is_passing)
{
    const char *actor = worker->job->type == MESSAGE_JOB_VALIDATE      ? "validator"
                        : worker->job->type == MESSAGE_JOB_DISASSEMBLE ? "disassembler"
                                                                       : "converter";
    const char *advice = worker->job->type == MESSAGE_JOB_VALIDATE
                             ? "; --validate structure skips the validator"
                             : "";
    if (signal_number == SIGPROF) {
        error_set(error, SHC_ERROR_LIMIT, "the %s passed its limit of %g CPU-seconds (cpu_ms)%s",
                  actor, worker->cpu_ms / 1000.0, advice);
        return 1;
    }
    if (status == WORKER_EXIT_MEMORY_LIMIT) {
        error_set(error, SHC_ERROR_LIMIT,
                  "the %s passed its memory limit of %" PRIu64 " MiB (worker_memory)%s", actor,
                  worker->pool->daemon->settings.worker_memory / MIB, advice);
        return 1;
    }
    *is_passing = true;
    if (uv_now(worker->process.loop) >= worker->give_up_ms) {
        error_set(error, SHC_ERROR_TIMEOUT, "the %s was given no CPU time to finish in", actor);
        return 1;
    }
    const bool left_between_jobs = !signal_number && status == EXIT_SUCCESS;
    if (!worker->is_ready || left_between_jobs || signal_number == SIGKILL ||
        signal_number == SIGTERM || status == WORKER_EXIT_NO_MEMORY) {
        error_set(error, SHC_ERROR_NO_MEMORY, "the worker process %s; the system may lack memory",
                  worker->is_ready ? "was ended" : "could not start");
        return KILL_ATTEMPTS;
    }
    *is_passing = false;
    error_set(error, SHC_ERROR_CONVERSION, "the %s crashed on this input (%s)%s", actor,
              signal_number ? strsignal(signal_number) : "it exited", advice);
    return CRASH_ATTEMPTS;
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal_number)
{
    struct worker *worker = CONTAINER_OF(process, struct worker, process);
    struct pool *pool = worker->pool;
    worker->is_killed = true;
    LIST_REMOVE(worker, link);
    channel_close(&worker->channel);
    uv_close((uv_handle_t *)process, on_process_closed);
    if (!worker->job)
        return;
    pool->daemon->counters.worker_deaths++;
    struct error error;
    struct outcome outcome = {.kind = OUTCOME_FAILED, .error = &error, .cost_a_worker = true};
    const uint32_t attempts =
        explain_death(worker, status, signal_number, &error, &outcome.is_passing);
    struct job *job = take_job(worker);
    if (++job->attempts < attempts || pool->is_closed)
        pool_job_lost(pool, job);
    else
        pool_job_ended(pool, job, &outcome);
}

static int spawn(struct worker *worker, int socket)
{
    struct daemon *daemon = worker->pool->daemon;
    char memory[24];
    snprintf(memory, sizeof memory, "%" PRIu64, daemon->settings.worker_memory);
    char *arguments[] = {daemon->build.worker.path, memory, nullptr};
    /* No variable can change a result, and the locale is C. */
    char *environment[] = {nullptr};
    uv_stdio_container_t streams[3] = {[WORKER_SOCKET] = {UV_INHERIT_FD, {.fd = socket}}};
    /* Its own session keeps a terminal's signals for the daemon to act on. */
    const uv_process_options_t options = {.exit_cb = on_process_exit,
                                          .file = arguments[0],
                                          .args = arguments,
                                          .env = environment,
                                          .flags = UV_PROCESS_DETACHED,
                                          .stdio_count = ARRAY_SIZE(streams),
                                          .stdio = streams};
    worker->open_handles++;
    const int failure = uv_spawn(&daemon->loop, &worker->process, &options);
    if (failure) {
        uv_close((uv_handle_t *)&worker->process, on_process_closed);
        channel_close(&worker->channel);
    }
    return failure;
}

struct worker *worker_start(struct pool *pool, struct error *error)
{
    static const struct channel_events events = {on_frame, on_end, on_channel_closed};
    int ends[2];
    if (!daemon_check_build(pool->daemon) || !platform_socket_pair(ends)) {
        error_set_errno(error, SHC_ERROR_NO_MEMORY, "cannot start a worker");
        return nullptr;
    }
    int failure = UV_ENOMEM;
    struct worker *worker = calloc(1, sizeof *worker);
    if (worker &&
        channel_open(&worker->channel, &pool->daemon->loop, ends[0], &events, FRAME_MAX_BYTES)) {
        worker->pool = pool;
        worker->open_handles = 1;
        failure = spawn(worker, ends[1]);
    } else {
        free(worker);
        close(ends[0]);
    }
    close(ends[1]);
    if (failure) {
        error_set(error, SHC_ERROR_NO_MEMORY, "cannot start a worker: %s", uv_strerror(failure));
        return nullptr;
    }
    LIST_INSERT_HEAD(&pool->workers, worker, link);
    return worker;
}

void worker_assign(struct worker *worker, struct job *job)
{
    const uint64_t base_ms = worker->pool->daemon->settings.cpu_ms;
    worker->job = job;
    worker->cpu_ms = (uint32_t)(base_ms + base_ms * job->input->size / MIB);
    worker->since_ms = uv_now(worker->process.loop);
    worker->give_up_ms =
        worker->since_ms + (uint64_t)worker->cpu_ms * WALL_TIME_FACTOR + WALL_TIME_SLACK_MS;
    const struct job_head head = {(uint32_t)bytes_span(job->request).size, job->verdict,
                                  worker->cpu_ms, 0};
    channel_send(&worker->channel, job->type, 0, span_of(&head, sizeof head), job->request,
                 job->input);
}
