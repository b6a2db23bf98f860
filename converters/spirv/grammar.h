/* What each word of an instruction is. grammar.py generates the tables from the official grammar.
 */
#ifndef CONVERTERS_SPIRV_GRAMMAR_H
#define CONVERTERS_SPIRV_GRAMMAR_H

#include <spirv/unified1/spirv.h>

#include <stddef.h>
#include <stdint.h>

enum {
    SPIRV_HEADER_WORDS = 5,
    SPIRV_VERSION_WORD = 1,
    SPIRV_BOUND_WORD = 3,
    SPIRV_MAX_BOUND = 0x3fffff,
    SPIRV_MAX_INSTRUCTION_WORDS = 0xffff,
    SPIRV_SHORT_WORDS = 8,
    SPIRV_VERSION_1_4 = 0x10400
};

enum spirv_role {
    SPIRV_ROLE_LITERAL,
    SPIRV_ROLE_ID,
    /* Not in our grammar. It may be an id, so what it would name must stay as it is. */
    SPIRV_ROLE_UNKNOWN
};

enum spirv_form {
    SPIRV_FORM_END,
    SPIRV_FORM_ID,
    SPIRV_FORM_LITERAL,
    SPIRV_FORM_STRING,
    SPIRV_FORM_NUMBER,
    SPIRV_FORM_OPCODE,
    SPIRV_FORM_CASE,
    SPIRV_FORM_ID_AND_LITERAL,
    SPIRV_FORM_TWO_IDS,
    SPIRV_FORM_ENUM,
    SPIRV_FORM_MASK
};

enum spirv_quantity {
    SPIRV_ONE,
    SPIRV_OPTIONAL,
    SPIRV_ANY
};

struct spirv_pattern {
    uint8_t form;
    uint8_t quantity;
    uint8_t enum_index;
};

/* The commonest way to write an opcode, which is understood without walking its pattern. */
struct spirv_short_form {
    uint8_t min_length;
    uint8_t max_length;
    uint8_t used_ids; /* one bit for each word */
    /* This word, or else the last, is at most `guard_max`: a plain enumerant, or a string's end. */
    uint8_t guard_at;
    uint32_t guard_max;
};

struct spirv_shape {
    bool known;
    bool has_type;
    bool has_id;
    /* Of the operands after the result type and result id. */
    uint16_t pattern;
    struct spirv_short_form short_form;
};

struct spirv_enumerant {
    uint32_t value;
    uint16_t pattern;
};

/* A run of spirv_enumerants, sorted by value. */
struct spirv_enum {
    uint16_t first;
    uint16_t count;
};

struct spirv_opcode_name {
    uint32_t opcode;
    const char *name;
};

extern const uint32_t spirv_opcode_limit;
extern const uint32_t spirv_newest_version;
extern const struct spirv_shape spirv_shapes[];
extern const struct spirv_pattern spirv_patterns[];
extern const struct spirv_enumerant spirv_enumerants[];
extern const struct spirv_enum spirv_enums[];
extern const struct spirv_opcode_name spirv_opcode_names[];
extern const char *const spirv_extensions[];

static inline struct spirv_shape spirv_shape_of(uint32_t opcode)
{
    return opcode < spirv_opcode_limit ? spirv_shapes[opcode] : (struct spirv_shape){};
}

enum spirv_fit {
    SPIRV_FITS,
    SPIRV_FITS_WITH_UNKNOWN,
    SPIRV_TOO_SHORT,
    SPIRV_TOO_LONG
};

/* Gives each operand its spirv_role. Two opcodes depend on what their first operand names;
 * `unusual` says that it is a 64-bit selector (OpSwitch) or a set with literals (OpExtInst). */
enum spirv_fit spirv_classify(uint32_t opcode, const uint32_t *operands, size_t count, bool unusual,
                              uint8_t *roles);

/* Whether every operand of the named extended instruction set is an id. */
bool spirv_set_takes_only_ids(const char *name);
bool spirv_is_debug_set(const char *name);
bool spirv_is_known_set(const char *name);
bool spirv_is_known_extension(const char *name);

/* "OpLoad", or "an unknown instruction". */
const char *spirv_opcode_name(uint32_t opcode);

/* Walking raw words. The walk ends early at an instruction whose length is impossible. */
static inline uint32_t spirv_raw_opcode(const uint32_t *at)
{
    return *at & SpvOpCodeMask;
}

static inline uint32_t spirv_raw_length(const uint32_t *at)
{
    return *at >> SpvWordCountShift;
}

static inline bool spirv_raw_fits(const uint32_t *at, const uint32_t *end)
{
    return at < end && spirv_raw_length(at) - 1U < (size_t)(end - at);
}

#define SPIRV_FOR_RAW(at, words, count)                                               \
    for (const uint32_t *(at) =                                                       \
             (words) + ((count) < SPIRV_HEADER_WORDS ? (count) : SPIRV_HEADER_WORDS); \
         spirv_raw_fits(at, (words) + (count)); (at) += spirv_raw_length(at))

#endif
