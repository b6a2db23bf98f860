#include "common/bounds.h"
#include "common/hash.h"
#include "common/io.h"
#include "daemon/pack/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* No content may be larger than a payload. */
static const uint32_t part_limits[PART_COUNT] = {
    [PART_PAYLOAD] = LIMIT_BLOB_BYTES,    [PART_INPUT] = LIMIT_INPUT_BYTES,
    [PART_REQUEST] = LIMIT_REQUEST_BYTES, [PART_SUMMARY] = LIMIT_RESULT_BYTES,
    [PART_BLOB_SPACE] = LIMIT_NAME_BYTES, [PART_APPLICATIONS] = PACK_APPLICATIONS_BYTES,
};

static bool damaged(struct error *error, const char *how)
{
    return error_set(error, SHC_ERROR_STORAGE, "the pack is damaged: %s", how);
}

static bool truncated(struct error *error)
{
    return error_set(error, SHC_ERROR_STORAGE, "the pack is truncated, or its end is damaged");
}

/* A file is read rather than mapped, as whoever shrank it would kill the daemon. */
static bool read_at(const struct pack *pack, uint64_t offset, void *out, size_t size,
                    struct error *error)
{
    if (pack->file < 0) {
        if (size)
            memcpy(out, pack->memory->data + offset, size);
        return true;
    }
    if (read_all_at(pack->file, offset, out, size))
        return true;
    return errno ? error_set_errno(error, SHC_ERROR_STORAGE, "cannot read the pack")
                 : truncated(error);
}

static bool take_source(struct pack *pack, int file, struct bytes *memory, uint64_t *size,
                        struct error *error)
{
    if (file < 0) {
        pack->memory = bytes_ref(memory);
        *size = bytes_span(memory).size;
        return true;
    }
    struct stat status;
    if ((pack->file = fcntl(file, F_DUPFD_CLOEXEC, 0)) < 0 || fstat(file, &status) != 0)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot read the pack");
    if (!S_ISREG(status.st_mode))
        return error_set(error, SHC_ERROR_INVALID, "a pack must be a regular file");
    *size = (uint64_t)status.st_size;
    return true;
}

static bool read_ends(struct pack *pack, uint64_t size, struct error *error)
{
    struct pack_header header = {};
    if (size == 0)
        return error_set(error, SHC_ERROR_STORAGE, "not a shadercache pack: it is empty");
    if (!read_at(pack, 0, &header, (size_t)MIN(size, sizeof header), error))
        return false;
    if (memcmp(header.magic, PACK_MAGIC, (size_t)MIN(size, sizeof header.magic)) != 0)
        return error_set(error, SHC_ERROR_STORAGE, "not a shadercache pack");
    if (header.version > PACK_VERSION)
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "the pack has format %u, which is newer than this release's %u",
                         header.version, PACK_VERSION);
    if (size < sizeof header + sizeof pack->trailer)
        return truncated(error);
    if (header.version != PACK_VERSION)
        return damaged(error, "its format number is 0");
    if (!read_at(pack, size - sizeof pack->trailer, &pack->trailer, sizeof pack->trailer, error))
        return false;
    return memcmp(pack->trailer.magic, PACK_END_MAGIC, sizeof pack->trailer.magic) == 0 ||
           truncated(error);
}

static bool read_rows(struct pack *pack, uint64_t size, uint64_t *rows_at, struct error *error)
{
    const struct pack_trailer *trailer = &pack->trailer;
    const uint64_t rows_size = (uint64_t)trailer->content_count * sizeof *pack->contents +
                               (uint64_t)trailer->entry_count * sizeof *pack->entries;
    if (rows_size > MIN(size - sizeof(struct pack_header) - sizeof *trailer, SIZE_MAX / 2))
        return damaged(error, "its index is larger than it is");
    const size_t covered = (size_t)rows_size + offsetof(struct pack_trailer, checksum);
    *rows_at = size - sizeof *trailer - rows_size;
    pack->contents = malloc(covered);
    if (!pack->contents)
        return error_out_of_memory(error);
    if (!read_at(pack, *rows_at, pack->contents, covered, error))
        return false;
    pack->entries = (const struct pack_entry_row *)(pack->contents + trailer->content_count);
    return hash_equal(hash_bytes(pack->contents, covered), trailer->checksum) ||
           damaged(error, "its index fails its checksum");
}

static bool locate_contents(struct pack *pack, uint64_t end, struct error *error)
{
    pack->offsets = calloc((size_t)pack->trailer.content_count + 1, sizeof *pack->offsets);
    if (!pack->offsets)
        return error_out_of_memory(error);
    uint64_t offset = sizeof(struct pack_header);
    for (uint32_t i = 0; i < pack->trailer.content_count; i++) {
        const struct pack_content_row *row = &pack->contents[i];
        if (row->codec >= CODEC_COUNT || row->size > part_limits[PART_PAYLOAD] ||
            row->stored_size / 2 > part_limits[PART_PAYLOAD])
            return damaged(error, "a content has an impossible codec or size");
        pack->offsets[i] = offset;
        offset += row->stored_size;
    }
    return offset == end || damaged(error, "bytes have been added or lost");
}

static bool entry_is_sound(const struct pack *pack, const struct pack_entry_row *row)
{
    for (enum pack_part part = 0; part < PART_COUNT; part++) {
        const uint32_t number = row->parts[part];
        if (number > pack->trailer.content_count ||
            (number && pack->contents[number - 1].size > part_limits[part]))
            return false;
    }
    if (row->kind == ENTRY_BLOB)
        return row->parts[PART_PAYLOAD] && row->parts[PART_BLOB_SPACE];
    return row->kind == ENTRY_RESULT && row->parts[PART_INPUT] && row->parts[PART_REQUEST];
}

static bool check_entries(const struct pack *pack, struct error *error)
{
    for (uint32_t i = 0; i < pack->trailer.entry_count; i++) {
        if (!entry_is_sound(pack, &pack->entries[i]))
            return damaged(error, "an entry lacks a part or is past a limit");
    }
    return true;
}

static bool load_dictionary(struct pack *pack, enum codec_id id, struct error *error)
{
    const uint32_t number = pack->trailer.dictionaries[id];
    if (!number)
        return true;
    if (number > pack->trailer.content_count)
        return damaged(error, "a dictionary is missing");
    struct codec codec = {};
    struct bytes *trained = pack_read_content(pack, &codec, number, error);
    codec_free(&codec);
    if (!trained)
        return false;
    pack->dictionaries[id] = codec_dictionary_new(bytes_span(trained));
    bytes_unref(trained);
    return pack->dictionaries[id] || damaged(error, "a dictionary does not load");
}

struct pack *pack_open(int file, struct bytes *memory, struct error *error)
{
    struct pack *pack = calloc(1, sizeof *pack);
    if (!pack) {
        error_out_of_memory(error);
        return nullptr;
    }
    pack->file = -1;
    uint64_t size = 0;
    uint64_t rows_at = 0;
    if (take_source(pack, file, memory, &size, error) && read_ends(pack, size, error) &&
        read_rows(pack, size, &rows_at, error) && locate_contents(pack, rows_at, error) &&
        check_entries(pack, error) && load_dictionary(pack, CODEC_DENSE, error) &&
        load_dictionary(pack, CODEC_SPIRV, error))
        return pack;
    pack_close(pack);
    return nullptr;
}

void pack_close(struct pack *pack)
{
    if (!pack)
        return;
    if (pack->file >= 0)
        close(pack->file);
    bytes_unref(pack->memory);
    for (size_t id = 0; id < CODEC_COUNT; id++)
        codec_dictionary_free(pack->dictionaries[id]);
    free(pack->contents);
    free(pack->offsets);
    free(pack);
}

static bool read_stored(const struct pack *pack, uint32_t number, struct buffer *stored,
                        struct error *error)
{
    const struct pack_content_row *row = &pack->contents[number - 1];
    if (!buffer_extend(stored, row->stored_size))
        return error_out_of_memory(error);
    return read_at(pack, pack->offsets[number - 1], stored->data, stored->size, error) &&
           (hash_span(buffer_span(stored)).low == row->checksum ||
            damaged(error, "a content fails its checksum"));
}

bool pack_check_content(const struct pack *pack, uint32_t number, struct error *error)
{
    struct buffer stored = {};
    const bool ok = read_stored(pack, number, &stored, error);
    buffer_free(&stored);
    return ok;
}

static struct bytes *decode_content(const struct pack *pack, struct codec *codec,
                                    const struct pack_content_row *row, struct span stored,
                                    struct error *error)
{
    struct bytes *plain = bytes_new(row->size);
    const enum codec_outcome outcome =
        plain ? codec_decode(codec, row->codec, pack->dictionaries[row->codec], stored, plain->data,
                             plain->size)
              : CODEC_NO_MEMORY;
    if (outcome == CODEC_OK && hash_equal(hash_span(bytes_span(plain)), row->hash))
        return plain;
    if (outcome == CODEC_NO_MEMORY)
        error_out_of_memory(error);
    else
        damaged(error, "a content does not decode to what its checksum says");
    bytes_unref(plain);
    return nullptr;
}

struct bytes *pack_read_content(const struct pack *pack, struct codec *codec, uint32_t number,
                                struct error *error)
{
    struct buffer stored = {};
    struct bytes *plain = nullptr;
    if (read_stored(pack, number, &stored, error))
        plain =
            decode_content(pack, codec, &pack->contents[number - 1], buffer_span(&stored), error);
    buffer_free(&stored);
    return plain;
}

static bool names_are_sound(struct span names)
{
    size_t length = 0;
    for (size_t i = 0; i < names.size && length <= LIMIT_NAME_BYTES; i++)
        length = names.data[i] ? length + 1 : 0;
    return length == 0;
}

bool pack_read_entry(const struct pack *pack, struct codec *codec, uint32_t index, unsigned parts,
                     struct pack_entry *entry, struct error *error)
{
    const struct pack_entry_row *row = &pack->entries[index];
    *entry = (struct pack_entry){
        .entry = {.kind = row->kind,
                  .key = row->key,
                  .cost_us = row->cost_us,
                  .identity = row->identity,
                  .recipe.language = row->language,
                  .target = row->target,
                  .stage = row->stage},
        .uses = row->uses,
        .pinned = row->pinned != 0,
    };
    if (row->parts[PART_INPUT])
        entry->entry.recipe.input_hash = pack->contents[row->parts[PART_INPUT] - 1].hash;
    for (enum pack_part part = 0; part < PART_COUNT; part++) {
        if (!row->parts[part] || !(parts & 1U << part))
            continue;
        struct bytes *content = pack_read_content(pack, codec, row->parts[part], error);
        if (!content)
            return false;
        *pack_entry_part(entry, part) = content;
    }
    return names_are_sound(bytes_span(entry->applications)) ||
           damaged(error, "an application's name is too long or has no end");
}
