/* Reading and writing packs. These calls wait on files and on zstd, so they are not for the loop.
 */
#ifndef DAEMON_PACK_PACK_H
#define DAEMON_PACK_PACK_H

#include "common/error.h"
#include "common/hash.h"
#include "daemon/entry.h"
#include "daemon/pack/format.h"

/* A result or blob with what the store knows of its use. */
struct pack_entry {
    struct entry entry;
    struct bytes *applications; /* names, each followed by a NUL; may be NULL */
    uint32_t uses;
    bool pinned;
};

static inline void pack_entry_unref(struct pack_entry *entry)
{
    entry_unref(&entry->entry);
    bytes_unref(entry->applications);
    *entry = (struct pack_entry){};
}

static inline struct bytes **pack_entry_part(struct pack_entry *entry, enum pack_part part)
{
    struct bytes **const parts[PART_COUNT] = {
        [PART_PAYLOAD] = &entry->entry.payload,        [PART_INPUT] = &entry->entry.recipe.input,
        [PART_REQUEST] = &entry->entry.recipe.request, [PART_SUMMARY] = &entry->entry.summary,
        [PART_BLOB_SPACE] = &entry->entry.blob_space,  [PART_APPLICATIONS] = &entry->applications,
    };
    return parts[part];
}

/* ---- Writing ---- */

struct pack_writer;

/* Writes to the descriptor, which stays the caller's, or if that is -1 appends to `memory`. */
struct pack_writer *pack_writer_new(int file, struct buffer *memory);
void pack_writer_free(struct pack_writer *writer);
/* Offers an entry to train the dictionaries on, before the first is added. */
void pack_writer_sample(struct pack_writer *writer, const struct entry *entry);
bool pack_writer_add(struct pack_writer *writer, const struct pack_entry *entry,
                     struct error *error);
/* Until this succeeds, what was written is no pack. */
bool pack_writer_finish(struct pack_writer *writer, uint64_t *size, struct error *error);

/* ---- Reading ---- */

/* Never changes once open, so threads may share it, each with its own codec. */
struct pack {
    int file;
    struct bytes *memory;
    struct pack_trailer trailer;
    struct pack_content_row *contents; /* owns the entries too */
    const struct pack_entry_row *entries;
    uint64_t *offsets;
    struct codec_dictionary *dictionaries[CODEC_COUNT];
};

/* Reads from a copy of the descriptor or, if that is -1, from a new reference to `memory`. Checks
 * everything but the contents. */
struct pack *pack_open(int file, struct bytes *memory, struct error *error);
void pack_close(struct pack *pack);

/* Contents are numbered from 1. A check finds all accidental damage, and is far quicker than a
 * read, which also decodes. */
bool pack_check_content(const struct pack *pack, uint32_t number, struct error *error);
struct bytes *pack_read_content(const struct pack *pack, struct codec *codec, uint32_t number,
                                struct error *error);

/* False where the entry is worth only its request, if it has one. */
static inline bool pack_row_is_usable(const struct pack_entry_row *row, shc_hash identity)
{
    return row->parts[PART_PAYLOAD] && hash_equal(row->identity, identity);
}

#define PACK_ALL_PARTS ((1U << PART_COUNT) - 1)

/* Reads the parts whose bits are set in `parts`. Unref `entry` even after a failure. */
bool pack_read_entry(const struct pack *pack, struct codec *codec, uint32_t index, unsigned parts,
                     struct pack_entry *entry, struct error *error);

#endif
