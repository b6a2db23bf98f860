#include "daemon/pack/pack.h"
#include "daemon/remote/value.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/suite.h"

static struct error error;

static void add_value(const struct value *value)
{
    struct codec codec = {};
    struct buffer stored = {};
    const struct subject subject = {{1, 2}, value->kind == VALUE_VERDICT};
    ck_assert(value_encode(&codec, subject, value, &stored));
    seed_add(FUZZ_PACKS, buffer_span(&stored), (struct span){});
    buffer_free(&stored);
    codec_free(&codec);
}

void seed_pack(struct span module, struct span request, struct span record)
{
    struct pack_entry entries[] = {
        {.entry = {.kind = ENTRY_RESULT,
                   .key = {1, 0},
                   .payload = bytes_copy(record),
                   .recipe = {hash_span(module), 0, bytes_copy(module), bytes_copy(request)}},
         .applications = bytes_copy(span_of("game", sizeof "game"))},
        {.entry = {.kind = ENTRY_BLOB,
                   .key = {2, 0},
                   .payload = bytes_copy(text_span("data")),
                   .blob_space = bytes_copy(text_span("space"))}},
    };
    add_value(&(struct value){VALUE_RESULT, 1, entries[0].entry.payload});
    struct buffer pack = {};
    struct pack_writer *writer = pack_writer_new(-1, &pack);
    for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
        ck_assert(pack_writer_add(writer, &entries[i], &error));
        pack_entry_unref(&entries[i]);
    }
    ck_assert(pack_writer_finish(writer, &(uint64_t){}, &error));
    pack_writer_free(writer);
    seed_add(FUZZ_PACKS, buffer_span(&pack), (struct span){});
    buffer_free(&pack);
}

void seed_other_values(void)
{
    error_set(&error, SHC_ERROR_CONVERSION, "it failed");
    const struct outcome refused = {
        .kind = OUTCOME_FAILED, .error = &error, .payload = bytes_copy(text_span("so far"))};
    const struct value refusal = value_from_outcome((struct subject){}, &refused);
    add_value(&refusal);
    add_value(&(struct value){VALUE_VERDICT, VERDICT_VALID, nullptr});
    bytes_unref(refusal.body);
    bytes_unref(refused.payload);
}
