/* Frames both ways, and what they carry. The input is a frame's header and payload. */
#include "common/frame.h"
#include "common/hash.h"
#include "common/json/json.h"
#include "common/mailbox.h"
#include "common/platform/platform.h"
#include "common/request/reflection.h"
#include "common/request/result.h"
#include "common/request/summary.h"
#include "tests/fuzz/targets.h"

#include <stdlib.h>
#include <unistd.h>

/* Every whole frame arrives as it was sent, and nothing else does. */
static void receive_frames(struct span stream)
{
    int ends[2];
    PROMISE(platform_socket_pair(ends));
    PROMISE(write(ends[1], stream.data, stream.size) == (ssize_t)stream.size);
    close(ends[1]);
    for (struct reader sent = reader_of(stream); !sent.failed;) {
        struct frame_header header;
        reader_copy(&sent, &header, sizeof header);
        const struct span payload = span_of(reader_take(&sent, header.size), header.size);
        struct frame frame = {};
        const bool is_whole = frame_receive(ends[0], &frame, FUZZ_MAX_BYTES) == TRANSFER_DONE;
        PROMISE(is_whole == !sent.failed);
        PROMISE(!is_whole || spans_are_equal(frame_reader(&frame).rest, payload));
        frame_clear(&frame);
    }
    close(ends[0]);
}

/* The payload gives both of the ring's positions, and the bytes from the first on. */
static bool take_letters(struct reader reader)
{
    static struct mailbox mailbox;
    const uint32_t start = reader_u32(&reader);
    const uint32_t end = start + reader_u32(&reader);
    const size_t at = start % MAILBOX_BYTES;
    const size_t size = MIN(reader.rest.size, MAILBOX_BYTES - at);
    atomic_store(&mailbox.read, start);
    atomic_store(&mailbox.written, end);
    memcpy(mailbox.ring + at, reader.rest.data, size);
    struct buffer letters = {};
    while (mailbox_take(&mailbox, &letters))
        PROMISE(letters.size <= MAILBOX_BYTES);
    PROMISE(atomic_load(&mailbox.read) == end);
    memset(mailbox.ring + at, 0, size);
    const bool has_letters = letters.size;
    buffer_free(&letters);
    return has_letters;
}

static void ignore(struct rule_observer *observer, enum tag tag, size_t index, enum reason reason,
                   const void *kept)
{
    (void)observer, (void)tag, (void)index, (void)reason, (void)kept;
}

/* The hit path, the explained rule and the normalized request must all come to the same key. */
static void check_key(const shc_request *request, const struct key_basis *basis,
                      const struct normalized *normalized)
{
    struct normalized other;
    struct decoded_request decoded;
    struct error error;
    PROMISE(request_make_key(request, basis, &other, &error));
    PROMISE(hash_equal(other.key, normalized->key));
    normalized_free(&other);
    PROMISE(request_normalize_observed(request, basis, &(struct rule_observer){ignore}, &other,
                                       &error));
    PROMISE(hash_equal(other.key, normalized->key));
    normalized_free(&other);
    PROMISE_THAT(request_decode(normalized->request, &decoded, &error) &&
                     request_normalize(&decoded.request, basis, &other, &error),
                 error.message);
    PROMISE(hash_equal(other.key, normalized->key));
    normalized_free(&other);
    decoded_request_free(&decoded);
}

/* Without CONVERT_HAS_INPUT, `rest` stands for a summary as damaged shared memory might hold it. */
static bool normalize(const shc_request *request, struct span encoded, uint32_t flags,
                      struct span rest)
{
    struct error error;
    struct buffer scanned = {};
    const bool scans = flags & CONVERT_HAS_INPUT;
    if (scans && language_has_summary(request->language) &&
        !summary_scan(request->language, rest, &scanned, &error)) {
        buffer_free(&scanned);
        return false;
    }
    const struct span summary = scans ? buffer_span(&scanned) : rest;
    uint8_t *copy = exact_copy(summary);
    const struct key_basis basis = {.summary = span_of(copy, summary.size)};
    struct normalized normalized;
    const bool accepted = request_normalize(request, &basis, &normalized, &error);
    if (accepted && scans)
        check_key(request, &basis, &normalized);
    if (accepted && flags & CONVERT_LOOKUP_ONLY) {
        json_t *changes = json_array();
        request_difference(encoded, normalized.request, &(struct difference){}, changes, &error);
        json_decref(changes);
        json_decref(request_explain(request, &basis, &error));
    }
    normalized_free(&normalized);
    free(copy);
    buffer_free(&scanned);
    return accepted;
}

static bool read_request(struct reader reader)
{
    struct convert_head head;
    reader_copy(&reader, &head, sizeof head);
    const struct span sent = span_of(reader_take(&reader, head.request_size), head.request_size);
    if (reader.failed || sent.size % sizeof(uint32_t))
        return false;
    uint8_t *copy = exact_copy(sent);
    const struct span encoded = span_of(copy, sent.size);
    struct decoded_request decoded;
    struct error error;
    const bool accepted = request_decode(encoded, &decoded, &error) &&
                          normalize(&decoded.request, encoded, head.flags, reader.rest);
    decoded_request_free(&decoded);
    free(copy);
    return accepted;
}

static bool read_result(struct reader reader)
{
    reader_take(&reader, sizeof(struct result_head));
    uint8_t *copy = exact_copy(reader.rest);
    const struct span record = span_of(copy, reader.rest.size);
    shc_result result = {};
    const bool accepted = result_read(record, &result);
    if (accepted) {
        shc_use uses[3];
        const shc_request request = {
            .bindings = &(shc_binding){.binding = 1},
            .binding_count = 1,
            .binding_uses = &uses[0],
            .inputs = &(shc_variable){.location = 100},
            .input_count = 1,
            .input_uses = &uses[1],
            .outputs = &(shc_variable){.builtin = 1},
            .output_count = 1,
            .output_uses = &uses[2],
        };
        result_fill_outputs(record, &request, nullptr);
        touch(result.code, result.size + 1);
        json_t *object = json_object();
        result_to_json(&request, &result, object);
        json_decref(object);
        struct error error;
        json_decref(reflection_to_json(span_of(result.code, result.size), &error));
    }
    free(copy);
    return accepted;
}

static bool read_failure(struct span payload)
{
    const struct frame frame = {.header.size = (uint32_t)payload.size,
                                .payload = (uint8_t *)payload.data};
    shc_status status;
    const char *text;
    struct span partial;
    if (!failure_read(&frame, &status, &text, &partial))
        return false;
    PROMISE(status != SHC_OK && status != SHC_MISS && strlen(text) < payload.size);
    touch(partial.data, partial.size);
    return true;
}

bool fuzz_wire(struct span input)
{
    receive_frames(input);
    /* The payload is read whatever size the header claims, so that a mutation may change it. */
    struct reader reader = reader_of(input);
    struct frame_header header;
    reader_copy(&reader, &header, sizeof header);
    switch (header.type) {
    case MESSAGE_CONVERT:
        return read_request(reader);
    case MESSAGE_RESULT:
        return read_result(reader);
    case MESSAGE_FAILURE:
        return read_failure(reader.rest);
    default:
        return !reader.failed && take_letters(reader);
    }
}
