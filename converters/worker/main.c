/* A worker: the daemon's child, which does one job at a time, confined and within limits. */
#include "common/clock.h"
#include "common/frame.h"
#include "common/platform/platform.h"
#include "converters/convert.h"
#include "converters/job_heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

/* SIGPROF ends the process, which tells the daemon why. */
static void set_cpu_deadline(uint32_t cpu_ms)
{
    const struct itimerval timer = {
        .it_value = {(time_t)(cpu_ms / 1000), (suseconds_t)(cpu_ms % 1000 * 1000)}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

static bool do_job(const struct frame *frame, struct result_head *head, struct buffer *out,
                   struct error *error)
{
    struct reader reader = frame_reader(frame);
    struct job_head job;
    reader_copy(&reader, &job, sizeof job);
    const struct span request = span_of(reader_take(&reader, job.request_size), job.request_size);
    if (reader.failed)
        return error_set(error, SHC_ERROR_INVALID, "malformed job");
    set_cpu_deadline(job.cpu_ms);
    const uint64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    enum verdict verdict = job.verdict;
    bool succeeded;
    if (frame->header.type == MESSAGE_JOB_VALIDATE)
        succeeded = convert_validate(reader.rest, &verdict, error);
    else if (frame->header.type == MESSAGE_JOB_DISASSEMBLE)
        succeeded = convert_disassemble(reader.rest, out, error);
    else
        succeeded = convert_run(reader.rest, request, verdict, out, error);
    /* Otherwise it could run out once the next job is assigned, which would get the blame. */
    set_cpu_deadline(0);
    head->verdict = verdict;
    head->cost_us =
        (uint32_t)MIN((clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns) / 1000, UINT32_MAX);
    if (out->size <= LIMIT_RESULT_BYTES)
        return succeeded;
    out->size = 0;
    return error_set(error, SHC_ERROR_LIMIT, "the result is larger than the limit of %u MiB",
                     LIMIT_RESULT_BYTES / MIB);
}

static bool serve_job(void)
{
    struct frame frame = {};
    if (frame_receive(WORKER_SOCKET, &frame, FRAME_MAX_BYTES) != TRANSFER_DONE)
        return false;
    struct result_head head = {};
    struct buffer out = {};
    struct error error;
    uint8_t storage[FAILURE_HEAD_BYTES];
    struct buffer failure = buffer_over(storage, sizeof storage);
    struct message reply = {.type = MESSAGE_RESULT, .parts = {span_of(&head, sizeof head)}};
    if (!do_job(&frame, &head, &out, &error)) {
        failure_write(&error, &failure);
        reply = (struct message){.type = MESSAGE_FAILURE, .parts = {buffer_span(&failure)}};
    }
    reply.parts[1] = buffer_span(&out);
    const bool is_sent = message_send(WORKER_SOCKET, &reply) == TRANSFER_DONE;
    buffer_free(&out);
    frame_clear(&frame);
    return is_sent;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("shadercache-worker: only shadercached starts this program\n", stderr);
        return 2;
    }
    platform_close_descriptors_from(STDERR_FILENO + 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    bool is_serving =
        job_heap_open(strtoull(argv[1], nullptr, 10)) && platform_confine() &&
        message_send(WORKER_SOCKET, &(struct message){.type = MESSAGE_DONE}) == TRANSFER_DONE;
    while (is_serving) {
        job_heap_begin();
        is_serving = serve_job() && job_heap_discard();
    }
    _exit(EXIT_SUCCESS);
}
