/* A pack has dictionaries of its own. The store's would carry pieces of shaders that the filter
 * left out. */
#include "common/hash.h"
#include "common/io.h"
#include "daemon/pack/pack.h"

#include <stdlib.h>

struct pack_writer {
    int file;
    struct buffer *memory;
    uint64_t size;

    struct pack_trailer trailer;
    struct buffer contents; /* of struct pack_content_row */
    struct buffer entries;  /* of struct pack_entry_row */
    uint32_t *numbers;      /* contents by hash, open-addressed */
    size_t number_slots;

    struct codec_samples samples[CODEC_COUNT];
    struct codec_dictionary *dictionaries[CODEC_COUNT];
    struct codec codec;
    struct buffer stored;
};

struct pack_writer *pack_writer_new(int file, struct buffer *memory)
{
    struct pack_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer =
            (struct pack_writer){.file = file, .memory = memory, .trailer.magic = PACK_END_MAGIC};
    return writer;
}

void pack_writer_free(struct pack_writer *writer)
{
    if (!writer)
        return;
    for (size_t id = 0; id < CODEC_COUNT; id++) {
        codec_dictionary_free(writer->dictionaries[id]);
        codec_samples_free(&writer->samples[id]);
    }
    codec_free(&writer->codec);
    buffer_free(&writer->contents);
    buffer_free(&writer->entries);
    buffer_free(&writer->stored);
    free(writer->numbers);
    free(writer);
}

static bool emit(struct pack_writer *writer, struct span bytes, struct error *error)
{
    writer->size += bytes.size;
    if (writer->file < 0) {
        buffer_append(writer->memory, bytes.data, bytes.size);
        return !writer->memory->failed || error_out_of_memory(error);
    }
    return write_all(writer->file, bytes) ||
           error_set_errno(error, SHC_ERROR_STORAGE, "cannot write the pack");
}

static struct pack_content_row *row_of(const struct pack_writer *writer, uint32_t number)
{
    return (struct pack_content_row *)writer->contents.data + number - 1;
}

static uint32_t *find_number(const struct pack_writer *writer, shc_hash hash)
{
    for (size_t at = (size_t)hash.low;; at++) {
        uint32_t *number = &writer->numbers[at & (writer->number_slots - 1)];
        if (!*number || hash_equal(row_of(writer, *number)->hash, hash))
            return number;
    }
}

static bool reserve_number(struct pack_writer *writer)
{
    if (writer->trailer.content_count < writer->number_slots / 2)
        return true;
    const size_t slots = MAX(writer->number_slots * 2, 64);
    uint32_t *numbers = calloc(slots, sizeof *numbers);
    if (!numbers)
        return false;
    free(writer->numbers);
    writer->numbers = numbers;
    writer->number_slots = slots;
    for (uint32_t number = 1; number <= writer->trailer.content_count; number++)
        *find_number(writer, row_of(writer, number)->hash) = number;
    return true;
}

static bool append_content(struct pack_writer *writer, enum codec_id id, shc_hash hash,
                           struct span plain, uint32_t *number, struct error *error)
{
    if (id == CODEC_FAST ? !codec_encode_fast(&writer->codec, plain, &writer->stored)
                         : !codec_encode_dense(&writer->codec, id, writer->dictionaries[id], plain,
                                               &writer->stored))
        return error_out_of_memory(error);
    const struct span stored = buffer_span(&writer->stored);
    const struct pack_content_row row = {.hash = hash,
                                         .checksum = hash_span(stored).low,
                                         .size = (uint32_t)plain.size,
                                         .stored_size = (uint32_t)stored.size,
                                         .codec = id};
    buffer_append(&writer->contents, &row, sizeof row);
    if (writer->contents.failed)
        return error_out_of_memory(error);
    *number = ++writer->trailer.content_count;
    return emit(writer, stored, error);
}

void pack_writer_sample(struct pack_writer *writer, const struct entry *entry)
{
    codec_samples_add(writer->samples, bytes_span(entry->recipe.input));
    codec_samples_add(writer->samples, bytes_span(entry->payload));
}

/* Too few samples just leave the pack without this dictionary. */
static bool train(struct pack_writer *writer, enum codec_id id, struct error *error)
{
    struct buffer trained = {};
    const bool is_trained = codec_train(&writer->samples[id], &trained);
    codec_samples_free(&writer->samples[id]);
    if (is_trained)
        writer->dictionaries[id] = codec_dictionary_new_for_encoding(buffer_span(&trained));
    const bool ok = !writer->dictionaries[id] ||
                    append_content(writer, CODEC_FAST, hash_span(buffer_span(&trained)),
                                   buffer_span(&trained), &writer->trailer.dictionaries[id], error);
    buffer_free(&trained);
    return ok;
}

static bool begin(struct pack_writer *writer, struct error *error)
{
    static const struct pack_header header = {PACK_MAGIC, PACK_VERSION};
    return writer->size || (emit(writer, span_of(&header, sizeof header), error) &&
                            train(writer, CODEC_DENSE, error) && train(writer, CODEC_SPIRV, error));
}

static bool add_content(struct pack_writer *writer, struct span plain, uint32_t *number,
                        struct error *error)
{
    const shc_hash hash = hash_span(plain);
    if (!reserve_number(writer))
        return error_out_of_memory(error);
    uint32_t *known = find_number(writer, hash);
    if (!*known && !append_content(writer, codec_choose_dense(plain), hash, plain, known, error))
        return false;
    *number = *known;
    return true;
}

bool pack_writer_add(struct pack_writer *writer, const struct pack_entry *entry,
                     struct error *error)
{
    if (!begin(writer, error))
        return false;
    struct pack_entry source = *entry;
    struct pack_entry_row row = {
        .key = source.entry.key,
        .identity = source.entry.identity,
        .cost_us = source.entry.cost_us,
        .uses = source.uses,
        .language = source.entry.recipe.language,
        .kind = (uint8_t)source.entry.kind,
        .target = (uint8_t)source.entry.target,
        .stage = (uint8_t)source.entry.stage,
        .pinned = source.pinned,
    };
    for (enum pack_part part = 0; part < PART_COUNT; part++) {
        const struct bytes *content = *pack_entry_part(&source, part);
        if (content && !add_content(writer, bytes_span(content), &row.parts[part], error))
            return false;
    }
    buffer_append(&writer->entries, &row, sizeof row);
    writer->trailer.entry_count++;
    return !writer->entries.failed || error_out_of_memory(error);
}

bool pack_writer_finish(struct pack_writer *writer, uint64_t *size, struct error *error)
{
    if (!begin(writer, error))
        return false;
    const size_t covered = offsetof(struct pack_trailer, checksum);
    struct buffer *end = &writer->contents;
    buffer_append(end, writer->entries.data, writer->entries.size);
    uint8_t *trailer = buffer_extend(end, sizeof writer->trailer);
    if (!trailer || end->failed)
        return error_out_of_memory(error);
    memcpy(trailer, &writer->trailer, sizeof writer->trailer);
    const shc_hash checksum = hash_bytes(end->data, (size_t)(trailer - end->data) + covered);
    memcpy(trailer + covered, &checksum, sizeof checksum);
    const bool ok = emit(writer, buffer_span(end), error);
    *size = writer->size;
    return ok;
}
