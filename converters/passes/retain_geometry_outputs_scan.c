/* Recognizes, in one scan of the raw words, the usual geometry shader that has nothing to retain:
 * it never reads an output, and straight before each emit it writes all that it ever writes. */
#include "converters/passes/pass.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLACES = 64,
    /* Besides 0 and a place's number from 1. */
    CONSTANT = MAX_PLACES + 1
};

/* A place is an output variable, or a chain of constant indexes into one. Sets have a bit each. */
struct scan {
    uint8_t *meanings; /* by id; entry `bound` stands for every id out of bounds */
    uint32_t bound;
    const uint32_t *places[MAX_PLACES];
    uint8_t place_count;
    uint64_t ever_written, just_written, missed_by_an_emit;
};

static uint8_t *meaning(const struct scan *scan, uint32_t id)
{
    return &scan->meanings[MIN(id, scan->bound)];
}

static bool is_place(const struct scan *scan, uint32_t id)
{
    return *meaning(scan, id) - 1U < MAX_PLACES;
}

/* These three say false for what only the full analysis can judge. */
static bool add_place(struct scan *scan, const uint32_t *at)
{
    if (scan->place_count == MAX_PLACES)
        return false;
    scan->places[scan->place_count++] = at;
    *meaning(scan, at[2]) = scan->place_count;
    return true;
}

static bool add_chain(struct scan *scan, const uint32_t *at)
{
    const uint32_t length = spirv_raw_length(at);
    for (uint32_t i = 4; i < length; i++)
        if (*meaning(scan, at[i]) != CONSTANT)
            return false;
    for (uint8_t i = 0; i < scan->place_count; i++) {
        const uint32_t *known = scan->places[i];
        if (known[0] == at[0] && memcmp(known + 3, at + 3, (length - 3) * sizeof *at) == 0) {
            *meaning(scan, at[2]) = i + 1;
            return true;
        }
    }
    return add_place(scan, at);
}

static bool scan_code(struct scan *scan, const uint32_t *at)
{
    const uint32_t length = spirv_raw_length(at), opcode = spirv_raw_opcode(at);
    if (opcode == SpvOpAccessChain && length > 3)
        return !is_place(scan, at[3]) || add_chain(scan, at);
    const uint32_t target = opcode == SpvOpStore && length > 2 ? *meaning(scan, at[1]) : 0;
    const bool writes = target && target != CONSTANT;
    const bool emits = opcode == SpvOpEmitVertex || opcode == SpvOpEmitStreamVertex;
    if (writes)
        scan->just_written |= UINT64_C(1) << (target - 1);
    scan->ever_written |= scan->just_written;
    scan->missed_by_an_emit |= emits ? ~scan->just_written : 0;
    if (emits || opcode == SpvOpLabel || opcode == SpvOpFunctionCall)
        scan->just_written = 0;
    /* A literal that looks like a place costs no more than the full analysis. */
    bool mentions_place = false;
    for (uint32_t i = opcode == SpvOpExtInst ? 5 : 1U + writes; i < length; i++)
        mentions_place |= is_place(scan, at[i]);
    return !mentions_place;
}

static bool writes_all_before_each_emit(struct scan *scan, const uint32_t *at, const uint32_t *end)
{
    for (; spirv_raw_fits(at, end) && spirv_raw_opcode(at) != SpvOpFunction;
         at += spirv_raw_length(at)) {
        const uint32_t length = spirv_raw_length(at), opcode = spirv_raw_opcode(at);
        if (opcode == SpvOpConstant && length > 3)
            *meaning(scan, at[2]) = CONSTANT;
        else if (opcode == SpvOpVariable && length > 3 && at[3] == SpvStorageClassOutput &&
                 (length > 4 || !add_place(scan, at)))
            return false;
    }
    for (; spirv_raw_fits(at, end); at += spirv_raw_length(at))
        if (!scan_code(scan, at))
            return false;
    return !(scan->ever_written & scan->missed_by_an_emit);
}

static const uint32_t *find_geometry_entry_point(const uint32_t *words, size_t count)
{
    SPIRV_FOR_RAW (at, words, count) {
        const uint32_t opcode = spirv_raw_opcode(at);
        if (opcode == SpvOpEntryPoint && spirv_raw_length(at) > 1 &&
            at[1] == SpvExecutionModelGeometry)
            return at;
        if (opcode == SpvOpExecutionMode || opcode == SpvOpName || opcode == SpvOpDecorate)
            break;
    }
    return nullptr;
}

bool retain_geometry_outputs_may_apply(const struct pass_plan *plan, const uint32_t *words,
                                       size_t count)
{
    if (plan->stage != SHC_STAGE_ANY && plan->stage != SHC_STAGE_GEOMETRY)
        return false;
    const uint32_t *entry_point = find_geometry_entry_point(words, count);
    if (!entry_point)
        return false;
    struct scan scan = {.bound = MIN(words[SPIRV_BOUND_WORD], SPIRV_MAX_BOUND)};
    scan.meanings = calloc(scan.bound + 1, 1);
    const bool is_settled =
        scan.meanings && writes_all_before_each_emit(&scan, entry_point, words + count);
    free(scan.meanings);
    return !is_settled;
}
