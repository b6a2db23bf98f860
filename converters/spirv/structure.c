#include "converters/spirv/structure.h"

#include "converters/spirv/grammar.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFINED = 1,
    /* An unknown instruction has this number where a result id could stand. */
    PERHAPS_DEFINED = 2,
    /* A 64-bit integer type or a value of it, or an instruction set that takes literals. */
    UNUSUAL = 4
};

struct scan {
    const uint32_t *words;
    /* Both by id. Entry `bound` stands for every id out of bounds. */
    uint8_t *marks;
    uint8_t *used;
    uint32_t bound;
    bool has_unknown;
    bool has_unusual;
    struct error *error;
};

static bool refuse(const struct scan *scan, const uint32_t *at, const char *problem)
{
    return error_set(scan->error, SHC_ERROR_INVALID, "malformed SPIR-V: %s at word %td %s",
                     spirv_opcode_name(spirv_raw_opcode(at)), at - scan->words, problem);
}

static uint8_t use(const struct scan *scan, uint32_t id)
{
    scan->used[MIN(id, scan->bound)] = 1;
    return scan->marks[MIN(id, scan->bound)];
}

/* Notes what the grammar lacks, and says whether the instruction's result is UNUSUAL. */
static bool note_declaration(struct scan *scan, const uint32_t *at)
{
    switch (spirv_raw_opcode(at)) {
    case SpvOpExtension:
        scan->has_unknown |= !spirv_is_known_extension((const char *)&at[1]);
        return false;
    case SpvOpExtInstImport:
        scan->has_unknown |= !spirv_is_known_set((const char *)&at[2]);
        return !spirv_set_takes_only_ids((const char *)&at[2]);
    case SpvOpTypeInt:
        return at[2] > 32;
    default:
        return false;
    }
}

static bool define(struct scan *scan, const uint32_t *at, uint32_t id, bool unusual)
{
    if (id == 0 || id >= scan->bound)
        return refuse(scan, at, "defines an id outside the module's bound");
    if (scan->marks[id] & DEFINED)
        return refuse(scan, at, "defines an id a second time");
    scan->marks[id] = unusual ? DEFINED | UNUSUAL : DEFINED;
    scan->has_unusual |= unusual;
    return true;
}

static bool scan_by_pattern(struct scan *scan, const uint32_t *at, uint8_t *roles)
{
    const struct spirv_shape shape = spirv_shape_of(spirv_raw_opcode(at));
    const size_t head = 1U + shape.has_type + shape.has_id, length = spirv_raw_length(at);
    if (length < head)
        return refuse(scan, at, "is cut short");
    const bool names_unusual = length > head && scan->marks[MIN(at[head], scan->bound)] & UNUSUAL;
    const enum spirv_fit fit =
        spirv_classify(spirv_raw_opcode(at), at + head, length - head, names_unusual, roles + head);
    if (fit == SPIRV_TOO_SHORT || fit == SPIRV_TOO_LONG)
        return refuse(scan, at, fit == SPIRV_TOO_LONG ? "has too many operands" : "is cut short");
    scan->has_unknown |= fit == SPIRV_FITS_WITH_UNKNOWN;

    for (size_t i = head; i < length; i++)
        if (roles[i] == SPIRV_ROLE_ID)
            use(scan, at[i]);
    for (size_t i = 1; !shape.known && i < MIN(length, 3); i++)
        if (at[i] && at[i] < scan->bound)
            scan->marks[at[i]] |= PERHAPS_DEFINED;
    const bool unusual = shape.has_type ? use(scan, at[1]) & UNUSUAL : note_declaration(scan, at);
    return !shape.has_id || define(scan, at, at[head - 1], unusual);
}

/* Takes a faultless instruction in its short form, or does nothing. Opcodes follow one another
 * unpredictably, so this does the same work for each, with no branch that depends on which it is.
 */
static inline bool scan_short_form(const struct scan scan, const uint32_t *at, uint8_t *roles)
{
    const uint32_t length = spirv_raw_length(at), opcode = spirv_raw_opcode(at);
    if (opcode >= spirv_opcode_limit)
        return false;
    const struct spirv_shape *shape = &spirv_shapes[opcode];
    const struct spirv_short_form form = shape->short_form;
    const uint32_t id = at[1 + shape->has_type] & -(uint32_t)shape->has_id;
    if (length < form.min_length || length > form.max_length ||
        at[MIN(form.guard_at, length - 1)] > form.guard_max || id >= scan.bound ||
        id < shape->has_id || scan.marks[id])
        return false;
    scan.marks[id] = shape->has_id;

    /* Spreads the bits into bytes, each SPIRV_ROLE_ID or SPIRV_ROLE_LITERAL. */
    const uint32_t ids = (form.used_ids & ((1U << length) - 1)) >> 1;
    const uint64_t spread = (ids * 0x0002040810204081U & 0x0101010101010101U) << 8;
    memcpy(roles, &spread, sizeof spread);
#pragma GCC unroll 4
    for (uint32_t i = 1; i <= 4; i++)
        scan.used[MIN(at[i], scan.bound)] |= roles[i];
    for (uint32_t i = 5; i < length && ids >> 4; i++)
        scan.used[MIN(at[i], scan.bound)] |= roles[i];
    return true;
}

static bool check_uses(const struct scan *scan)
{
    if (scan->used[scan->bound])
        return error_set(scan->error, SHC_ERROR_INVALID,
                         "malformed SPIR-V: an id is outside the module's bound of %u",
                         scan->bound);
    for (uint32_t id = 0; id < scan->bound; id++)
        if (scan->used[id] > scan->marks[id])
            return error_set(
                scan->error, SHC_ERROR_INVALID,
                "malformed SPIR-V: id %u is used but never defined; it may be truncated", id);
    return true;
}

static bool check_last_function(const struct scan *scan, const uint32_t *end)
{
    bool is_open = false;
    for (const uint32_t *at = scan->words + SPIRV_HEADER_WORDS; at < end;
         at += spirv_raw_length(at))
        if (spirv_raw_opcode(at) == SpvOpFunction || spirv_raw_opcode(at) == SpvOpFunctionEnd)
            is_open = spirv_raw_opcode(at) == SpvOpFunction;
    return !is_open ||
           error_set(
               scan->error, SHC_ERROR_INVALID,
               "malformed SPIR-V: its last function has no OpFunctionEnd; it may be truncated");
}

static bool scan_instructions(struct scan *scan, size_t count, uint8_t *roles)
{
    const uint32_t *const words = scan->words, *const end = words + count;
    const uint32_t *at = words + SPIRV_HEADER_WORDS;
    struct scan copy = *scan; /* stays in registers */
    const uint32_t *last = nullptr;
    for (; spirv_raw_fits(at, end); at += spirv_raw_length(at)) {
        if (!copy.has_unusual && end - at >= SPIRV_SHORT_WORDS &&
            scan_short_form(copy, at, roles + (at - words)))
            continue;
        if (!scan_by_pattern(scan, at, roles + (at - words)))
            return false;
        last = at;
        copy.has_unusual = scan->has_unusual;
    }
    if (at != end)
        return refuse(scan, at,
                      spirv_raw_length(at) ? "runs past the end of the module" : "has no length");
    const bool ends_a_function = last == end - 1 && spirv_raw_opcode(last) == SpvOpFunctionEnd;
    return (ends_a_function || check_last_function(scan, end)) && check_uses(scan);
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
    const uint32_t bound = words[SPIRV_BOUND_WORD];
    uint8_t *tables = calloc(2, bound + 1);
    if (!tables)
        return error_out_of_memory(error);
    struct scan scan = {.words = words,
                        .marks = tables,
                        .used = tables + bound + 1,
                        .bound = bound,
                        .has_unknown = words[SPIRV_VERSION_WORD] > spirv_newest_version,
                        .error = error};
    const bool ok = scan_instructions(&scan, count, roles);
    *has_unknown = scan.has_unknown;
    free(tables);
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
