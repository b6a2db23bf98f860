/* What comes from other machines: packs, and the values of a remote. Checksums are put right first,
 * as anybody can compute them, and they would hide the code behind them. */
#include "common/request/result.h"
#include "daemon/pack/pack.h"
#include "daemon/remote/value.h"
#include "tests/fuzz/targets.h"

/* A sanitizer takes milliseconds to allocate more. */
#define LARGEST_READ MIB
/* A value ends with its key, four words and a checksum. */
#define VALUE_END_BYTES (2 * sizeof(shc_hash) + 4 * sizeof(uint32_t))

static struct codec codec;

static void write_checksum(const uint8_t *start, uint8_t *end)
{
    const shc_hash checksum = hash_bytes(start, (size_t)(end - start));
    memcpy(end, &checksum, sizeof checksum);
}

static void seal_pack(struct bytes *file)
{
    struct pack_trailer trailer;
    if (file->size < sizeof trailer)
        return;
    const size_t trailer_at = file->size - sizeof trailer;
    memcpy(&trailer, file->data + trailer_at, sizeof trailer);
    struct pack_content_row row;
    const uint64_t rows_size = (uint64_t)trailer.content_count * sizeof row +
                               (uint64_t)trailer.entry_count * sizeof(struct pack_entry_row);
    if (rows_size > trailer_at)
        return;
    const size_t rows_at = trailer_at - (size_t)rows_size;
    uint64_t offset = sizeof(struct pack_header);
    for (size_t i = 0; i < trailer.content_count; i++, offset += row.stored_size) {
        uint8_t *place = file->data + rows_at + i * sizeof row;
        memcpy(&row, place, sizeof row);
        if (offset + row.stored_size <= rows_at)
            row.checksum = hash_bytes(file->data + offset, row.stored_size).low;
        memcpy(place, &row, sizeof row);
    }
    write_checksum(file->data + rows_at,
                   file->data + trailer_at + offsetof(struct pack_trailer, checksum));
}

static bool read_entry(const struct pack *pack, uint32_t index)
{
    const struct pack_entry_row *row = &pack->entries[index];
    for (enum pack_part part = 0; part < PART_COUNT; part++)
        if (row->parts[part] && pack->contents[row->parts[part] - 1].size > LARGEST_READ)
            return false;
    struct pack_entry entry;
    struct error error;
    const bool is_read = pack_read_entry(pack, &codec, index, PACK_ALL_PARTS, &entry, &error);
    const struct recipe *recipe = &entry.entry.recipe;
    if (is_read && recipe->input)
        PROMISE(hash_equal(hash_span(bytes_span(recipe->input)), recipe->input_hash));
    pack_entry_unref(&entry);
    return is_read;
}

static bool read_pack(struct bytes *file)
{
    seal_pack(file);
    struct error error;
    struct pack *pack = pack_open(-1, file, &error);
    bool accepted = pack != nullptr;
    for (uint32_t i = 0; pack && i < pack->trailer.entry_count; i++)
        accepted &= read_entry(pack, i);
    pack_close(pack);
    return accepted;
}

static bool read_value(struct bytes *stored)
{
    if (stored->size < VALUE_END_BYTES)
        return value_decode(&codec, (struct subject){}, bytes_span(stored)).kind != VALUE_NONE;
    write_checksum(stored->data, stored->data + stored->size - sizeof(shc_hash));
    struct reader end =
        reader_of(span_of(stored->data + stored->size - VALUE_END_BYTES, VALUE_END_BYTES));
    struct subject subject;
    reader_copy(&end, &subject.key, sizeof subject.key);
    subject.is_verdict = reader_u32(&end);

    const struct value value = value_decode(&codec, subject, bytes_span(stored));
    struct error error;
    const struct outcome outcome = value_to_outcome(&value, &error);
    touch(bytes_span(outcome.payload).data, bytes_span(outcome.payload).size);
    if (outcome.kind == OUTCOME_FOUND && !subject.is_verdict)
        PROMISE(result_read(bytes_span(outcome.payload), &(shc_result){}));
    bytes_unref(outcome.payload);
    bytes_unref(value.body);
    return value.kind != VALUE_NONE;
}

bool fuzz_packs(struct span input)
{
    struct bytes *copy = bytes_adopt(exact_copy(input), input.size);
    PROMISE(copy);
    const bool is_pack = !input.size || input.data[0] == (uint8_t)PACK_MAGIC[0];
    const bool accepted = is_pack ? read_pack(copy) : read_value(copy);
    bytes_unref(copy);
    return accepted;
}
