#include "common/request/encoding.h"

#include "common/bounds.h"

/* Whether the entries are encoded exactly as they lie in memory. */
static bool is_words(const struct list *list)
{
    for (size_t i = 0; i < list->column_count; i++)
        if (column_kind(&list->columns[i]) >= FIELD_SPEC)
            return false;
    return true;
}

void list_encode(const shc_request *request, enum tag tag, struct buffer *out)
{
    const struct list *list = &lists[tag];
    const struct entries entries = request_list(request, tag);
    if (!entries.count)
        return;
    buffer_append_u32(out, list_heading(tag, list->column_count));
    buffer_append_u32(out, (uint32_t)entries.count);
    if (is_words(list)) {
        buffer_append(out, entries.data, entries.count * list->entry_size);
        return;
    }
    for (size_t i = 0; i < entries.count; i++) {
        for (size_t c = 0; c < list->column_count; c++) {
            const struct column *column = &list->columns[c];
            const struct span bytes = column_bytes(column, entries.data + i * list->entry_size);
            if (column_kind(column) >= FIELD_TEXT)
                buffer_append_sized(out, bytes);
            else
                buffer_append(out, bytes.data, bytes.size);
        }
    }
}

bool request_encode(const shc_request *request, struct buffer *out, struct error *error)
{
    if (!request_check_shape(request, error))
        return false;
    const size_t start = out->size;
    for (enum tag tag = 0; tag < TAG_COUNT; tag++)
        list_encode(request, tag, out);
    if (out->failed)
        return error_out_of_memory(error);
    return out->size - start <= LIMIT_REQUEST_BYTES ||
           error_set(error, SHC_ERROR_LIMIT, "the request's lists exceed the limit of %u MiB",
                     LIMIT_REQUEST_BYTES / MIB);
}

static void decode_column(struct reader *reader, const struct column *column, uint8_t *entry)
{
    const enum field_kind kind = column_kind(column);
    uint8_t *field = entry + column->offset;
    if (kind < FIELD_TEXT) {
        reader_copy(reader, field, column_bytes(column, entry).size);
        return;
    }
    const struct span bytes = reader_sized(reader);
    memcpy(field, &bytes, kind == FIELD_TEXT ? sizeof bytes.data : sizeof bytes);
    if (kind == FIELD_TEXT && memchr(bytes.data, 0, bytes.size))
        reader->failed = true;
}

/* An earlier release wrote fewer columns; the others stay zero. */
static void decode_entries(struct reader *reader, const struct list *list, size_t column_count,
                           size_t count, uint8_t *entries)
{
    if (column_count == list->column_count && is_words(list)) {
        reader_copy(reader, entries, count * list->entry_size);
        return;
    }
    memset(entries, 0, count * list->entry_size);
    for (size_t i = 0; i < count && !reader->failed; i++)
        for (size_t c = 0; c < column_count; c++)
            decode_column(reader, &list->columns[c], entries + i * list->entry_size);
}

static bool malformed(struct error *error)
{
    return error_set(error, SHC_ERROR_INVALID, "the encoded request is malformed");
}

/* Where each list lies in the storage, which moves while it grows. */
struct placement {
    size_t offset;
    size_t count;
};

static bool decode_list(struct reader *reader, struct decoded_request *decoded,
                        struct placement placements[TAG_COUNT], struct error *error)
{
    const uint32_t heading = reader_u32(reader);
    const uint32_t count = reader_u32(reader);
    const uint32_t tag = heading & 0xffff;
    const uint32_t column_count = heading >> 16;
    if (reader->failed || !count || !column_count || count > LIMIT_LIST_ENTRIES ||
        count > reader->rest.size / sizeof(uint32_t))
        return malformed(error);
    if (tag >= TAG_COUNT || column_count > lists[tag].column_count)
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "the request has a field (tag %u) from a newer release of shadercache",
                         tag);
    if (placements[tag].count || (tag == TAG_REQUEST && count != 1))
        return malformed(error);

    placements[tag] = (struct placement){decoded->storage.size, count};
    const size_t size = ALIGN_UP((size_t)count * lists[tag].entry_size, sizeof(uint64_t));
    uint8_t *entries =
        tag == TAG_REQUEST ? (uint8_t *)&decoded->request : buffer_extend(&decoded->storage, size);
    if (!entries)
        return error_out_of_memory(error);
    decode_entries(reader, &lists[tag], column_count, count, entries);
    return !reader->failed || malformed(error);
}

bool request_decode(struct span encoded, struct decoded_request *decoded, struct error *error)
{
    *decoded = (struct decoded_request){};
    struct placement placements[TAG_COUNT] = {};
    struct reader reader = reader_of(encoded);
    while (reader.rest.size)
        if (!decode_list(&reader, decoded, placements, error))
            return false;
    if (!placements[TAG_REQUEST].count)
        return malformed(error);

    uint8_t *request = (uint8_t *)&decoded->request;
    for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++) {
        if (!placements[tag].count)
            continue;
        const uint8_t *entries = decoded->storage.data + placements[tag].offset;
        memcpy(request + lists[tag].entries_at, &entries, sizeof entries);
        memcpy(request + lists[tag].count_at, &placements[tag].count, sizeof(size_t));
    }
    if (decoded->request.entry_point && !*decoded->request.entry_point)
        decoded->request.entry_point = nullptr;
    return true;
}

void decoded_request_free(struct decoded_request *decoded)
{
    buffer_free(&decoded->storage);
    *decoded = (struct decoded_request){};
}
