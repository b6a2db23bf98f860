#include "daemon/conversion.h"

#include "common/chain.h"
#include "common/request/encoding.h"
#include "common/request/result.h"
#include "daemon/daemon.h"
#include "daemon/query.h"

#include <inttypes.h>
#include <stdlib.h>

/* Prefetches outlive their connection, so its allowance does not bound them. */
#define MAX_PREFETCH_BYTES (512 * MIB)
#define BOOKKEEPING_BYTES (2 * KIB)

struct conversion {
    struct query query;
    struct session *session;
    uint32_t id;
    bool is_prefetch;
    bool is_first_step;
    shc_served input_served;
    size_t weight;
    uint64_t started_ns;
    LIST_ENTRY(conversion) link;
};

static void on_done(struct query *query, const struct outcome *outcome);

static size_t prefetch_bytes_of(const struct conversion *conversion)
{
    return conversion->is_prefetch ? conversion->weight + BOOKKEEPING_BYTES : 0;
}

/* Takes over the references in `draft`. */
static void begin(const struct conversion *draft)
{
    struct session *session = draft->session;
    const struct recipe *recipe = &draft->query.recipe;
    struct listener *listener = &session->daemon->listener;
    const bool is_dropped = draft->is_prefetch && listener->prefetch_bytes >= MAX_PREFETCH_BYTES;
    struct conversion *conversion =
        recipe->request && !is_dropped ? malloc(sizeof *conversion) : nullptr;
    if (!conversion) {
        bytes_unref(recipe->input);
        bytes_unref(recipe->request);
        if (!draft->is_prefetch)
            session_reply_no_memory(session, draft->id);
        return;
    }
    *conversion = *draft;
    conversion->weight = recipe->request->size + bytes_span(recipe->input).size;
    listener->prefetch_bytes += prefetch_bytes_of(conversion);
    conversion->query.daemon = session->daemon;
    conversion->query.share = session->share;
    conversion->query.application = session->application->name;
    conversion->query.done = on_done;
    LIST_INSERT_HEAD(&session->conversions, conversion, link);
    session_hold(session, conversion->weight);
    query_start(&conversion->query);
}

/* Nobody waits for a prefetch, so the daemon takes the second step that the library would. */
static void chain_prefetch(const struct conversion *first, struct bytes *record)
{
    struct decoded_request decoded;
    struct buffer encoded = {};
    struct error ignored;
    shc_result module = {};
    if (request_decode(bytes_span(first->query.recipe.request), &decoded, &ignored) &&
        chain_has_second_step(&decoded.request) && result_read(bytes_span(record), &module)) {
        const shc_request request = chain_second_step(&decoded.request);
        struct conversion second = {.query.priority = first->query.priority,
                                    .query.recipe.input_hash = module.code_hash,
                                    .session = first->session,
                                    .id = first->id,
                                    .is_prefetch = true};
        if (request_encode(&request, &encoded, &ignored) && !encoded.failed) {
            second.query.recipe.input = bytes_copy(span_of(module.code, module.size));
            second.query.recipe.request = bytes_copy(buffer_span(&encoded));
            begin(&second);
        }
    }
    buffer_free(&encoded);
    decoded_request_free(&decoded);
}

/* Counts a request once, however many steps it takes. */
static void count_request(const struct conversion *conversion, const struct outcome *outcome)
{
    if (outcome->kind == OUTCOME_NEEDS_INPUT || outcome->kind == OUTCOME_CANCELLED ||
        conversion->input_served == SHC_SERVED_CONVERTED)
        return;
    const struct query *query = &conversion->query;
    struct application *application = conversion->session->application;
    const bool is_hit = outcome->kind == OUTCOME_FOUND && outcome->served != SHC_SERVED_CONVERTED;
    if (is_hit && conversion->is_first_step) {
        application->tally.saved_us += outcome->cost_us;
        return;
    }
    count_answer(&query->daemon->counters, application,
                 is_hit ? MAX(outcome->served, conversion->input_served) : outcome->served,
                 outcome->cost_us, conversion->started_ns);
    misses_note(query->daemon, query->application, &query->recipe, outcome, conversion->started_ns);
}

static void on_done(struct query *query, const struct outcome *outcome)
{
    struct conversion *conversion = CONTAINER_OF(query, struct conversion, query);
    LIST_REMOVE(conversion, link);
    query->daemon->listener.prefetch_bytes -= prefetch_bytes_of(conversion);
    if (!conversion->is_prefetch) {
        session_answer(conversion->session, conversion->id, outcome);
        count_request(conversion, outcome);
    } else if (outcome->kind == OUTCOME_FOUND && query->recipe.language != SHC_LANGUAGE_SPIRV) {
        chain_prefetch(conversion, outcome->payload);
    }
    bytes_unref(query->recipe.input);
    bytes_unref(query->recipe.request);
    session_release(conversion->session, conversion->weight);
    free(conversion);
}

static bool check_input(const struct daemon *daemon, struct span input, shc_hash claimed,
                        struct error *error)
{
    if (input.size > daemon->settings.max_input_size)
        return error_set(error, SHC_ERROR_LIMIT,
                         "the input has %zu bytes; the limit is %" PRIu64 " (max_input_size)",
                         input.size, daemon->settings.max_input_size);
    return hash_equal(hash_span(input), claimed) ||
           error_set(error, SHC_ERROR_INVALID, "the input does not have the hash sent with it");
}

static void start(struct session *session, struct frame *frame, bool is_mail)
{
    struct conversion draft = {
        .session = session, .id = frame->header.id, .started_ns = uv_hrtime()};
    struct reader reader = frame_reader(frame);
    struct convert_head head;
    reader_copy(&reader, &head, sizeof head);
    head.flags |= is_mail ? CONVERT_PREFETCH : 0;
    const struct span request = span_of(reader_take(&reader, head.request_size), head.request_size);
    if (reader.failed || request.size % 4 || request.size > LIMIT_REQUEST_BYTES ||
        head.priority > SHC_PRIORITY_BACKGROUND || head.input_served > SHC_SERVED_CONVERTED) {
        if (!is_mail)
            session_reply_malformed(session, frame);
        return;
    }
    draft.is_prefetch = head.flags & CONVERT_PREFETCH;
    draft.is_first_step = head.flags & CONVERT_FIRST_STEP;
    draft.input_served = (shc_served)head.input_served;
    if (session->channel.is_deaf && !draft.is_prefetch)
        return;
    const bool has_input = head.flags & CONVERT_HAS_INPUT;
    struct error error;
    if (has_input && !check_input(session->daemon, reader.rest, head.input_hash, &error)) {
        if (!is_mail)
            channel_send_failure(&session->channel, draft.id, &error, nullptr);
        return;
    }
    struct bytes *payload = frame_take_payload(frame);
    struct recipe *recipe = &draft.query.recipe;
    recipe->input_hash = head.input_hash;
    if (payload && (!has_input || (recipe->input = bytes_slice(payload, reader.rest))))
        recipe->request = bytes_slice(payload, request);
    bytes_unref(payload);
    draft.query.priority = (shc_priority)head.priority;
    draft.query.is_lookup = head.flags & CONVERT_LOOKUP_ONLY;
    begin(&draft);
}

void conversion_start(struct session *session, struct frame *frame)
{
    start(session, frame, false);
}

void conversions_collect_mail(struct session *session)
{
    if (!session->drain.log || session->daemon->phase != PHASE_SERVING)
        return;
    /* A client that keeps writing must not keep the loop here. */
    for (size_t taken = 0; taken < MAILBOX_BYTES;) {
        struct buffer letter = {};
        if (!mailbox_take(&session->drain.log->mailbox, &letter))
            return;
        taken += MAX(letter.size, sizeof(struct convert_head));
        struct frame frame = {.header.size = (uint32_t)letter.size, .payload = letter.data};
        start(session, &frame, true);
        frame_clear(&frame);
    }
}

static void cancel_matching(struct session *session, const uint32_t *id)
{
    for (struct conversion *at = LIST_FIRST(&session->conversions), *next; at; at = next) {
        next = LIST_NEXT(at, link);
        if (!at->is_prefetch && (!id || at->id == *id))
            query_cancel(&at->query);
    }
}

void conversion_cancel(struct session *session, struct frame *frame)
{
    cancel_matching(session, &frame->header.id);
}

void conversions_abandon(struct session *session)
{
    cancel_matching(session, nullptr);
}
