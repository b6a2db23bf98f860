/* The same function has other ids in every module, so an id is written as the first that applies of
 *
 *   a slot      a hash of its debug name or, outside functions, of its definition
 *   a distance  how many ids have first appeared since it did
 *   the next    the lowest unseen id above the last new one, as compilers hand them out
 *   a jump      its difference from that one
 *
 * The jumps are all that is particular to the module, and are kept apart from the rest:
 *
 *   u32 size of the code, the code, the jumps
 *
 * One walk serves both directions, so that they cannot disagree. What comes before the module, as
 * in a result record, and everything from the first word that is no instruction, is copied. */
#include "daemon/codec/transform.h"

#include "daemon/codec/shapes.h"

#include <stdlib.h>

enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_FUNCTION = 54,

    TAG_NEXT = 0,
    TAG_JUMP = 1,
    TAG_DISTANCE = 2,
    TAG_SLOT = 192, /* and up, with a second byte */
    DISTANCES = TAG_SLOT - TAG_DISTANCE,
    SLOT_BITS = 14,
    RECENT = 256,
    MOST_IDS = 1 << 20,
    MOST_SKIPPED = 64 /* keeps the search for the next id linear */
};

struct id_facts {
    uint32_t ordinal; /* of its first appearance, from 1 */
    uint32_t slot;    /* 0: none */
};

struct stream {
    struct buffer *out; /* NULL when decoding */
    struct reader in;
};

struct walk {
    bool decoding;
    const uint8_t *plain; /* when encoding */
    uint8_t *restored;    /* when decoding */
    size_t size;
    struct stream code;
    struct stream jumps;

    bool in_functions;
    uint32_t next_id;
    uint32_t seen;
    uint32_t last_hash;
    uint32_t recent[RECENT];
    uint32_t slots[1 << SLOT_BITS];
    uint32_t id_count; /* higher ids are always jumps */
    struct id_facts ids[];
};

/* The code_ functions write `value` and return it, or ignore it and return what they read. */

static inline uint32_t code_byte(struct stream *stream, uint32_t value)
{
    if (stream->out) {
        const uint8_t byte = (uint8_t)value;
        buffer_append(stream->out, &byte, 1);
        return byte;
    }
    const uint8_t *byte = reader_take(&stream->in, 1);
    return byte ? *byte : 0;
}

static inline uint32_t code_number(struct stream *stream, uint32_t value)
{
    uint32_t number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        const uint32_t rest = value >> shift;
        const uint32_t byte = code_byte(stream, rest < 128 ? rest : rest | 128);
        number |= (byte & 127) << shift;
        if (byte < 128)
            break;
    }
    return number;
}

static uint32_t code_word(struct stream *stream, uint32_t value)
{
    if (!stream->out)
        return reader_u32(&stream->in);
    buffer_append_u32(stream->out, value);
    return value;
}

static uint32_t code_jump(struct walk *walk, uint32_t id)
{
    const uint32_t difference = id - walk->next_id;
    const uint32_t folded = code_number(&walk->jumps, (difference << 1) ^ -(difference >> 31));
    return walk->next_id + ((folded >> 1) ^ -(folded & 1));
}

static struct id_facts facts_of(const struct walk *walk, uint32_t id)
{
    return id < walk->id_count ? walk->ids[id] : (struct id_facts){};
}

static uint32_t choose_tag(const struct walk *walk, uint32_t id)
{
    const struct id_facts facts = facts_of(walk, id);
    if (facts.slot)
        return TAG_SLOT + (facts.slot >> 8);
    if (facts.ordinal && walk->seen - facts.ordinal < DISTANCES)
        return TAG_DISTANCE + walk->seen - facts.ordinal;
    /* Declarations are numbered by their first use, so there a next id is mere chance. */
    return walk->in_functions && id == walk->next_id ? TAG_NEXT : TAG_JUMP;
}

static void introduce(struct walk *walk, uint32_t id)
{
    if (facts_of(walk, id).ordinal)
        return;
    if (id < walk->id_count) {
        walk->ids[id].ordinal = ++walk->seen;
        walk->recent[walk->seen % RECENT] = id;
    }
    walk->next_id = id + 1;
    for (unsigned i = 0; i < MOST_SKIPPED && facts_of(walk, walk->next_id).ordinal; i++)
        walk->next_id++;
}

static uint32_t code_id(struct walk *walk, uint32_t id)
{
    const uint32_t tag = code_byte(&walk->code, walk->decoding ? 0 : choose_tag(walk, id));
    if (tag >= TAG_SLOT)
        return walk->slots[(tag - TAG_SLOT) << 8 | code_byte(&walk->code, facts_of(walk, id).slot)];
    if (tag >= TAG_DISTANCE)
        return walk->recent[(walk->seen - (tag - TAG_DISTANCE)) % RECENT];
    id = tag == TAG_NEXT ? walk->next_id : code_jump(walk, id);
    introduce(walk, id);
    return id;
}

static uint32_t mix(uint32_t hash, uint32_t value)
{
    return ((hash << 5 | hash >> 27) ^ value) * 0x9e3779b1U;
}

/* A name that is taken, as "param" soon is, is told apart by the name before it. */
static void give_slot(struct walk *walk, uint32_t id, uint32_t hash)
{
    if (id == 0 || id >= walk->id_count || walk->ids[id].slot)
        return;
    for (unsigned attempt = 0; attempt < 3; attempt++, hash = mix(hash, walk->last_hash)) {
        const uint32_t slot = hash >> (32 - SLOT_BITS);
        if (slot && !walk->slots[slot]) {
            walk->slots[slot] = id;
            walk->ids[id].slot = slot;
            break;
        }
    }
    walk->last_hash = hash;
}

/* Zero when decoding. */
static uint32_t given_word(const struct walk *walk, size_t at)
{
    uint32_t word = 0;
    if (!walk->decoding)
        memcpy(&word, walk->plain + at * 4, 4);
    return word;
}

static void restore_word(struct walk *walk, size_t at, uint32_t word)
{
    if (walk->decoding)
        memcpy(walk->restored + at * 4, &word, 4);
}

static void code_operands(struct walk *walk, uint32_t opcode, size_t at, size_t end)
{
    const char *shape = shape_of(opcode);
    uint32_t hash = opcode;
    uint32_t subject = 0;
    walk->in_functions |= opcode == OP_FUNCTION;
    for (; at < end; at++, shape += shape[1] != '\0') {
        uint32_t word = given_word(walk, at);
        if (*shape == 'n' || *shape == 'w') {
            word = *shape == 'n' ? code_number(&walk->code, word) : code_word(&walk->code, word);
            hash = mix(hash, word);
        } else if (*shape == 'r') {
            subject = word = code_id(walk, word);
        } else {
            word = code_id(walk, word);
            hash = mix(hash, facts_of(walk, word).slot);
        }
        restore_word(walk, at, word);
    }
    if (!walk->in_functions)
        give_slot(walk, subject, hash);
}

/* `after_magic` is what transform_find_module gave. Returns how many words were coded. */
static size_t code_module(struct walk *walk, size_t after_magic)
{
    const size_t words = walk->size / 4;
    after_magic = code_number(&walk->code, (uint32_t)after_magic);
    if (after_magic == 0 || after_magic > words || words - after_magic < HEADER_WORDS - 1)
        return 0;
    size_t at = 0;
    for (; at < after_magic - 1; at++)
        restore_word(walk, at, code_word(&walk->code, given_word(walk, at)));
    restore_word(walk, at++, MAGIC);
    for (; at < after_magic + HEADER_WORDS - 1; at++)
        restore_word(walk, at, code_number(&walk->jumps, given_word(walk, at)));
    while (at < words) {
        const uint32_t first = given_word(walk, at);
        const uint32_t count = code_number(&walk->code, first >> 16);
        if (count == 0 || count > words - at)
            break;
        const uint32_t opcode = code_number(&walk->code, first & 0xffff);
        restore_word(walk, at, count << 16 | opcode);
        code_operands(walk, opcode, at + 1, at + count);
        at += count;
    }
    return at;
}

size_t transform_find_module(struct span plain)
{
    struct reader reader = reader_of(plain);
    for (size_t count = 1; !reader.failed; count++) {
        if (reader_u32(&reader) == MAGIC)
            return count;
    }
    return 0;
}

static struct walk *walk_new(size_t size)
{
    const size_t id_count = MIN(size / 2, MOST_IDS);
    struct walk *walk = calloc(1, sizeof *walk + id_count * sizeof walk->ids[0]);
    if (walk) {
        walk->size = size;
        walk->id_count = (uint32_t)id_count;
    }
    return walk;
}

bool transform_encode(struct span plain, struct buffer *out)
{
    struct walk *walk = walk_new(plain.size);
    if (!walk)
        return false;
    struct buffer jumps = {};
    walk->plain = plain.data;
    walk->code.out = out;
    walk->jumps.out = &jumps;

    const size_t start = out->size;
    buffer_append_u32(out, 0);
    const size_t coded = code_module(walk, transform_find_module(plain)) * 4;
    if (coded < plain.size)
        buffer_append(out, plain.data + coded, plain.size - coded);
    const uint32_t code_size = (uint32_t)(out->size - start - sizeof code_size);
    buffer_append(out, jumps.data, jumps.size);
    const bool ok = !out->failed && !jumps.failed;
    if (ok)
        memcpy(out->data + start, &code_size, sizeof code_size);
    buffer_free(&jumps);
    free(walk);
    return ok;
}

enum codec_outcome transform_decode(struct span encoded, uint8_t *plain, size_t size)
{
    struct reader reader = reader_of(encoded);
    const uint32_t code_size = reader_u32(&reader);
    const uint8_t *code = reader_take(&reader, code_size);
    if (!code)
        return CODEC_DAMAGED;
    struct walk *walk = walk_new(size);
    if (!walk)
        return CODEC_NO_MEMORY;
    walk->decoding = true;
    walk->restored = plain;
    walk->code.in = reader_of(span_of(code, code_size));
    walk->jumps.in = reader;

    const size_t coded = code_module(walk, 0) * 4;
    if (coded < size)
        reader_copy(&walk->code.in, plain + coded, size - coded);
    const bool whole = !walk->code.in.failed && !walk->jumps.in.failed &&
                       walk->code.in.rest.size == 0 && walk->jumps.in.rest.size == 0;
    free(walk);
    return whole ? CODEC_OK : CODEC_DAMAGED;
}
