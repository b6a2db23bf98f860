#include "converters/spirv/structure.h"

#include "converters/spirv/grammar.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFINED = 1,
    /* An unknown instruction has this number where a result id could stand. */
    PERHAPS_DEFINED = 2,
    /* A 64-bit integer type or a value of it, or an instruction set that takes literals. */
    UNUSUAL = 4,
    USED_EARLY = 8
};

struct scan {
    const uint32_t *words;
    uint8_t *marks; /* by id; the last stands for every id out of bounds */
    uint32_t bound;
    bool has_unknown;
    struct error *error;
};

static bool refuse(const struct scan *scan, const uint32_t *at, const char *problem)
{
    return error_set(scan->error, SHC_ERROR_INVALID, "malformed SPIR-V: %s at word %td %s",
                     spirv_opcode_name(spirv_raw_opcode(at)), at - scan->words, problem);
}

static inline uint8_t *mark_of(const struct scan *scan, uint32_t id)
{
    return &scan->marks[MIN(id, scan->bound)];
}

static inline uint8_t use(const struct scan *scan, uint32_t id)
{
    uint8_t *mark = mark_of(scan, id);
    if (!(*mark & DEFINED))
        *mark |= USED_EARLY;
    return *mark;
}

static void note_declaration(struct scan *scan, const uint32_t *at)
{
    if (spirv_raw_opcode(at) == SpvOpExtension) {
        scan->has_unknown |= !spirv_is_known_extension((const char *)&at[1]);
    } else if (spirv_raw_opcode(at) == SpvOpExtInstImport) {
        scan->has_unknown |= !spirv_is_known_set((const char *)&at[2]);
        if (!spirv_set_takes_only_ids((const char *)&at[2]))
            *mark_of(scan, at[1]) |= UNUSUAL;
    }
}

static bool scan_by_pattern(struct scan *scan, const uint32_t *at, const uint32_t *operands,
                            size_t count, uint8_t *roles)
{
    const uint32_t opcode = spirv_raw_opcode(at);
    const bool unusual = count && *mark_of(scan, operands[0]) & UNUSUAL;
    const enum spirv_fit fit = spirv_classify(opcode, operands, count, unusual, roles);
    if (fit == SPIRV_TOO_SHORT || fit == SPIRV_TOO_LONG)
        return refuse(scan, at, fit == SPIRV_TOO_LONG ? "has too many operands" : "is cut short");
    for (size_t i = 0; i < count; i++)
        if (roles[i] == SPIRV_ROLE_ID)
            use(scan, operands[i]);
    if (fit == SPIRV_FITS) {
        note_declaration(scan, at);
        return true;
    }
    scan->has_unknown = true;
    for (size_t i = 0; i < MIN(count, 2) && !spirv_shape_of(opcode).known; i++)
        if (operands[i] && operands[i] < scan->bound)
            scan->marks[operands[i]] |= PERHAPS_DEFINED;
    return true;
}

static inline bool scan_instruction(struct scan *scan, const uint32_t *at, uint8_t *roles)
{
    const struct spirv_shape shape = spirv_shape_of(spirv_raw_opcode(at));
    const size_t head = 1U + shape.has_type + shape.has_id;
    if (spirv_raw_length(at) < head)
        return refuse(scan, at, "is cut short");
    const size_t count = spirv_raw_length(at) - head;
    uint8_t inherited = shape.has_type ? use(scan, at[1]) & UNUSUAL : 0;

    if (count == shape.plain && shape.plain_suffices) {
        for (unsigned ids = shape.plain_ids; ids; ids &= ids - 1) {
            const size_t i = head + (size_t)__builtin_ctz(ids);
            use(scan, at[i]);
            roles[i] = SPIRV_ROLE_ID;
        }
        if (spirv_raw_opcode(at) == SpvOpTypeInt && at[2] > 32)
            inherited = UNUSUAL;
    } else if (!scan_by_pattern(scan, at, at + head, count, roles + head)) {
        return false;
    }

    if (shape.has_id) {
        const uint32_t id = at[head - 1];
        if (id == 0 || id >= scan->bound)
            return refuse(scan, at, "defines an id outside the module's bound");
        if (scan->marks[id] & DEFINED)
            return refuse(scan, at, "defines an id a second time");
        scan->marks[id] = (uint8_t)((scan->marks[id] & UNUSUAL) | inherited | DEFINED);
    }
    return true;
}

static bool check_uses(const struct scan *scan)
{
    /* Defining an id clears USED_EARLY. */
    const uint8_t *end = scan->marks + scan->bound + 1;
    const uint8_t *undefined = memchr(scan->marks, USED_EARLY, (size_t)(end - scan->marks));
    if (undefined == end - 1)
        return error_set(scan->error, SHC_ERROR_INVALID,
                         "malformed SPIR-V: an id is outside the module's bound of %u",
                         scan->bound);
    return !undefined ||
           error_set(scan->error, SHC_ERROR_INVALID,
                     "malformed SPIR-V: id %td is used but never defined", undefined - scan->marks);
}

static bool scan_instructions(struct scan *scan, size_t count, uint8_t *roles)
{
    const uint32_t *end = scan->words + count;
    const uint32_t *at = scan->words + SPIRV_HEADER_WORDS;
    for (; spirv_raw_fits(at, end); at += spirv_raw_length(at))
        if (!scan_instruction(scan, at, roles + (at - scan->words)))
            return false;
    if (at != end)
        return refuse(scan, at,
                      spirv_raw_length(at) ? "runs past the end of the module" : "has no length");
    return check_uses(scan);
}

static bool check_header(const uint32_t *words, size_t count, struct error *error)
{
    if (count < SPIRV_HEADER_WORDS)
        return error_set(error, SHC_ERROR_INVALID, "not SPIR-V: shorter than the 20-byte header");
    if (words[0] != SpvMagicNumber)
        return error_set(error, SHC_ERROR_INVALID, "not SPIR-V: the magic number is 0x%08x",
                         words[0]);
    if (words[SPIRV_BOUND_WORD] > SPIRV_MAX_BOUND)
        return error_set(error, SHC_ERROR_INVALID,
                         "malformed SPIR-V: the id bound %u is above the format's limit of %d",
                         words[SPIRV_BOUND_WORD], SPIRV_MAX_BOUND);
    return true;
}

bool spirv_scan(const uint32_t *words, size_t count, uint8_t *roles, bool *has_unknown,
                struct error *error)
{
    if (!check_header(words, count, error))
        return false;
    struct scan scan = {words, calloc(words[SPIRV_BOUND_WORD] + 1, 1), words[SPIRV_BOUND_WORD],
                        words[SPIRV_VERSION_WORD] > spirv_newest_version, error};
    if (!scan.marks)
        return error_out_of_memory(error);
    memset(roles, SPIRV_ROLE_LITERAL, count);
    const bool ok = scan_instructions(&scan, count, roles);
    *has_unknown = scan.has_unknown;
    free(scan.marks);
    return ok;
}

bool spirv_check_structure(const uint32_t *words, size_t count, bool *has_unknown,
                           struct error *error)
{
    uint8_t *roles = malloc(count + 1);
    const bool ok =
        roles ? spirv_scan(words, count, roles, has_unknown, error) : error_out_of_memory(error);
    free(roles);
    return ok;
}
