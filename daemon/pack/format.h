/* A pack on disk, little-endian and without padding:
 *
 *   header, the stored contents back to back, a row per content, a row per entry, trailer
 *
 * The trailer's checksum covers the rows and the trailer, and each content's row covers its bytes,
 * so a reader can check just what it uses. Contents are numbered from 1; 0 means none. */
#ifndef DAEMON_PACK_FORMAT_H
#define DAEMON_PACK_FORMAT_H

#include "common/protocol.h"
#include "daemon/codec/codec.h"

#define PACK_END_MAGIC "SHCPEND\n"
#define PACK_VERSION 1U

/* The same in every version. */
struct pack_header {
    [[gnu::nonstring]] char magic[8];
    uint32_t version;
};

struct pack_content_row {
    shc_hash hash;     /* of the plain bytes */
    uint64_t checksum; /* the low half of the stored bytes' hash */
    uint32_t size;
    uint32_t stored_size;
    uint32_t codec;
    uint32_t reserved;
};

/* The most that the names of one entry's applications take. */
#define PACK_APPLICATIONS_BYTES MIB

enum pack_part {
    PART_PAYLOAD, /* none in a result's row: the pack has only the request */
    PART_INPUT,
    PART_REQUEST,
    PART_SUMMARY,
    PART_BLOB_SPACE,
    PART_APPLICATIONS,
    PART_COUNT
};

struct pack_entry_row {
    shc_hash key;
    shc_hash identity;
    uint32_t parts[PART_COUNT];
    uint32_t cost_us;
    uint32_t uses;
    uint32_t language;
    uint8_t kind;
    uint8_t target;
    uint8_t stage;
    uint8_t pinned;
};

struct pack_trailer {
    uint32_t content_count;
    uint32_t entry_count;
    /* By codec, the CODEC_FAST content that is its dictionary. CODEC_FAST itself has none. */
    uint32_t dictionaries[CODEC_COUNT];
    uint32_t reserved;
    shc_hash checksum; /* from the first row up to here */
    [[gnu::nonstring]] char magic[8];
};

static_assert(sizeof(struct pack_header) == 12 && sizeof(struct pack_content_row) == 40 &&
                  sizeof(struct pack_entry_row) == 72 && sizeof(struct pack_trailer) == 48,
              "the structs are the format");

#endif
