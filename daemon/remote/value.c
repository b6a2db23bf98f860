#include "daemon/remote/value.h"

#include "common/hash.h"
#include "common/request/result.h"

#include <stdio.h>

/* Another format takes another prefix. Keys cover the converter's build. */
#define NAME_PREFIX "shc1:"

/* A stored value is the body as a zstd frame, this trailer, and the hash of both. */
struct trailer {
    shc_hash key;
    uint32_t is_verdict;
    uint32_t kind;
    uint32_t number;
    uint32_t body_size;
};

struct subject_name subject_name(struct subject subject)
{
    struct subject_name name;
    snprintf(name.text, sizeof name.text, NAME_PREFIX "%c:%s", subject.is_verdict ? 'v' : 'r',
             hash_format(subject.key).digits);
    return name;
}

static bool is_refusal(uint32_t status)
{
    return status == SHC_ERROR_INVALID || status == SHC_ERROR_CONVERSION ||
           status == SHC_ERROR_UNSUPPORTED;
}

static struct value refusal_of(const struct outcome *outcome)
{
    /* Only a worker that lived to answer leaves a payload. */
    if (!outcome->payload || !is_refusal(outcome->error->status))
        return (struct value){};
    const char *message = outcome->error->message;
    struct buffer text = {};
    buffer_append_sized(&text, span_of(message, strlen(message)));
    buffer_append(&text, outcome->payload->data, outcome->payload->size);
    struct bytes *body = text.failed ? nullptr : bytes_copy(buffer_span(&text));
    buffer_free(&text);
    return (struct value){body ? VALUE_REFUSAL : VALUE_NONE, outcome->error->status, body};
}

struct value value_from_outcome(struct subject subject, const struct outcome *outcome)
{
    if (outcome->kind == OUTCOME_FAILED)
        return refusal_of(outcome);
    if (outcome->kind != OUTCOME_FOUND)
        return (struct value){};
    if (subject.is_verdict)
        return (struct value){VALUE_VERDICT, outcome->verdict, nullptr};
    return (struct value){VALUE_RESULT, outcome->cost_us, bytes_ref(outcome->payload)};
}

struct outcome value_to_outcome(const struct value *value, struct error *error)
{
    if (value->kind == VALUE_VERDICT)
        return (struct outcome){.kind = OUTCOME_FOUND, .verdict = (enum verdict)value->number};
    if (value->kind == VALUE_RESULT)
        return (struct outcome){
            .kind = OUTCOME_FOUND, .payload = bytes_ref(value->body), .cost_us = value->number};
    if (value->kind != VALUE_REFUSAL)
        return (struct outcome){.kind = OUTCOME_ABSENT};
    struct reader reader = reader_of(bytes_span(value->body));
    error_set(error, (shc_status)value->number, "%s", (const char *)reader_sized(&reader).data);
    return (struct outcome){
        .kind = OUTCOME_FAILED, .payload = bytes_slice(value->body, reader.rest), .error = error};
}

bool value_encode(struct codec *codec, struct subject subject, const struct value *value,
                  struct buffer *stored)
{
    const struct span body = bytes_span(value->body);
    stored->size = 0;
    if (body.size && !codec_encode_fast(codec, body, stored))
        return false;
    const struct trailer trailer = {subject.key, subject.is_verdict, value->kind, value->number,
                                    (uint32_t)body.size};
    buffer_append(stored, &trailer, sizeof trailer);
    const shc_hash checksum = hash_span(buffer_span(stored));
    buffer_append(stored, &checksum, sizeof checksum);
    return !stored->failed;
}

static bool is_sound_result(struct span record)
{
    shc_result result = {};
    return result_read(record, &result) && result.code[result.size] == '\0' &&
           hash_equal(hash_bytes(result.code, result.size), result.code_hash);
}

static bool answers(const struct value *value, struct subject subject)
{
    struct reader reader = reader_of(bytes_span(value->body));
    switch (value->kind) {
    case VALUE_RESULT:
        return !subject.is_verdict && is_sound_result(reader.rest);
    case VALUE_VERDICT:
        return subject.is_verdict &&
               (value->number == VERDICT_VALID || value->number == VERDICT_BEYOND_VALIDATOR);
    case VALUE_REFUSAL:
        return is_refusal(value->number) && reader_sized(&reader).size;
    default:
        return false;
    }
}

struct value value_decode(struct codec *codec, struct subject subject, struct span stored)
{
    struct trailer trailer;
    shc_hash checksum;
    if (stored.size < sizeof trailer + sizeof checksum)
        return (struct value){};
    const struct span checked = span_of(stored.data, stored.size - sizeof checksum);
    const struct span frame = span_of(stored.data, checked.size - sizeof trailer);
    memcpy(&trailer, stored.data + frame.size, sizeof trailer);
    memcpy(&checksum, stored.data + checked.size, sizeof checksum);
    if (!hash_equal(checksum, hash_span(checked)) || !hash_equal(trailer.key, subject.key) ||
        trailer.is_verdict != subject.is_verdict || trailer.body_size > VALUE_MAX_BODY_BYTES)
        return (struct value){};

    const struct value value = {(enum value_kind)trailer.kind, trailer.number,
                                trailer.body_size ? bytes_new(trailer.body_size) : nullptr};
    const bool is_whole =
        !trailer.body_size ||
        (value.body && codec_decode(codec, CODEC_FAST, nullptr, frame, value.body->data,
                                    value.body->size) == CODEC_OK);
    if (is_whole && answers(&value, subject))
        return value;
    bytes_unref(value.body);
    return (struct value){};
}
