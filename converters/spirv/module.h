/* A SPIR-V module in a form that passes can edit: one list of instructions, indexed by id.
 *
 * All memory belongs to the module. Nothing here returns a failure: spirv_fail, which is also what
 * a failed allocation calls, unwinds to spirv_with_module, and that frees everything.
 *
 * A loaded module has sound structure: a known instruction has all its required operands, and ids
 * are below `bound`. It need not be valid, so an id may name anything, types may be cyclic or
 * nested without limit, and an index may be out of range. */
#ifndef CONVERTERS_SPIRV_MODULE_H
#define CONVERTERS_SPIRV_MODULE_H

#include "common/error.h"
#include "converters/spirv/grammar.h"

#include <setjmp.h>

enum spirv_section {
    SPIRV_CAPABILITIES,
    SPIRV_EXTENSIONS,
    SPIRV_IMPORTS, /* and the memory model */
    SPIRV_ENTRY_POINTS,
    SPIRV_EXECUTION_MODES,
    SPIRV_SOURCES,
    SPIRV_NAMES,
    SPIRV_PROCESSES,
    SPIRV_DECORATIONS,
    /* Types, constants and variables, in any order: writing puts each before its first user. */
    SPIRV_GLOBALS,
    SPIRV_FUNCTIONS,
    SPIRV_SECTION_COUNT
};

struct spirv_inst {
    struct spirv_inst *prev;
    struct spirv_inst *next;
    /* For a name or decoration, the next one with the same target. */
    struct spirv_inst *next_annotation;
    /* What follows the result id. Replacing an id with an id in place is fine, except for the
     * target of an annotation; any other change goes through spirv_rewrite. */
    uint32_t *operands;
    uint8_t *roles;    /* the spirv_role of each operand */
    uint32_t type;     /* 0 if there is none, or the opcode is unknown */
    uint32_t id;       /* likewise */
    uint32_t block;    /* set by spirv_build_flow */
    uint32_t position; /* in the module, from 1; set by spirv_find_uses */
    uint16_t opcode;
    uint16_t count;
    uint8_t section;
};

struct spirv_id {
    struct spirv_inst *definition;
    struct spirv_inst *annotations;
};

struct spirv_module {
    uint32_t header[SPIRV_HEADER_WORDS];
    uint32_t bound;
    bool has_unknown;
    /* An OpNop in the list before each section, and one after the last. */
    struct spirv_inst heads[SPIRV_SECTION_COUNT + 1];

    /* The rest is private to this folder. */
    struct spirv_id *ids;
    uint32_t id_capacity;
    struct spirv_inst *nothing;
    struct spirv_inst **interned;
    size_t interned_count;
    size_t interned_capacity;
    struct spirv_chunk *chunks;
    void *adopted;
    char *free_space;
    size_t free_size;
    struct error *error;
    jmp_buf failure;
};

/* Calls `work` with an empty module and frees it. Returns false if spirv_fail was called. */
bool spirv_with_module(void (*work)(struct spirv_module *module, void *context), void *context,
                       struct error *error);
[[noreturn]] void spirv_fail(struct spirv_module *module, shc_status status, const char *format,
                             ...) PRINTF_LIKE(3, 4);
/* The same, when module->error is already set. */
[[noreturn]] void spirv_unwind(struct spirv_module *module);

/* Zeroed memory that lasts as long as the module. */
void *spirv_alloc(struct spirv_module *module, size_t count, size_t size);
#define SPIRV_NEW(module, type, count) ((type *)spirv_alloc(module, count, sizeof(type)))

/* The module frees this block from malloc, at its own end or at the next call. */
void spirv_adopt(struct spirv_module *module, void *block);

/* Makes room for one more item in an array that only this function has grown, from NULL. */
void *spirv_grow(struct spirv_module *module, void *items, size_t count, size_t size);
#define SPIRV_PUSH(module, items, count, ...)                                                     \
    ((items) = spirv_grow(module, items, count, sizeof *(items)), (items)[count] = (__VA_ARGS__), \
     (void)(count)++)

/* Replaces the module's content with a copy of `words`. Decoration groups are expanded. */
void spirv_load(struct spirv_module *module, const uint32_t *words, size_t count);
/* The words belong to the module. */
const uint32_t *spirv_write(struct spirv_module *module, size_t *count);

/* Instructions may be removed or inserted during any of these loops. A removed one is an OpNop. */
#define SPIRV_FOR_BETWEEN(inst, after, before) \
    for (struct spirv_inst * (inst) = (after)->next; (inst) != (before); (inst) = (inst)->next)
#define SPIRV_FOR_SECTION(inst, module, section) \
    SPIRV_FOR_BETWEEN (inst, &(module)->heads[section], &(module)->heads[(section) + 1])
#define SPIRV_FOR_ALL(inst, module) \
    SPIRV_FOR_BETWEEN (inst, &(module)->heads[0], &(module)->heads[SPIRV_SECTION_COUNT])

/* Never NULL: a number that names nothing we know gives an OpNop with no operands. */
static inline struct spirv_inst *spirv_def(const struct spirv_module *module, uint32_t id)
{
    struct spirv_inst *definition = id < module->bound ? module->ids[id].definition : nullptr;
    return definition ? definition : module->nothing;
}

/* 0 past the last operand. */
static inline uint32_t spirv_operand(const struct spirv_inst *inst, size_t index)
{
    return index < inst->count ? inst->operands[index] : 0;
}

/* The string that starts at an operand, and the number of words it takes. */
static inline const char *spirv_string(const struct spirv_inst *inst, size_t index)
{
    return (const char *)&inst->operands[index];
}
size_t spirv_string_words(const char *string);

static inline bool spirv_is_access_chain(const struct spirv_inst *inst)
{
    return inst->opcode == SpvOpAccessChain || inst->opcode == SpvOpInBoundsAccessChain;
}

/* Whether it is an OpExtInst of GLSL.std.450. */
bool spirv_is_glsl(const struct spirv_module *module, const struct spirv_inst *inst);

/* Operand lists are written in place: spirv_insert(m, at, SpvOpLoad, type, SPIRV_WORDS(pointer)).
 */
struct spirv_words {
    const uint32_t *data;
    size_t count;
};
#define SPIRV_WORDS(...)                                   \
    ((struct spirv_words){(const uint32_t[]){__VA_ARGS__}, \
                          sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define SPIRV_NO_WORDS ((struct spirv_words){nullptr, 0})

static inline struct spirv_words spirv_operands_from(const struct spirv_inst *inst, size_t first)
{
    return first < inst->count ? (struct spirv_words){inst->operands + first, inst->count - first}
                               : SPIRV_NO_WORDS;
}
struct spirv_words spirv_join(struct spirv_module *module, struct spirv_words first,
                              struct spirv_words second);

/* Adds an instruction, with a fresh result id if its opcode has one. */
struct spirv_inst *spirv_insert(struct spirv_module *module, struct spirv_inst *before,
                                SpvOp opcode, uint32_t type, struct spirv_words operands);
struct spirv_inst *spirv_append(struct spirv_module *module, enum spirv_section section,
                                SpvOp opcode, uint32_t type, struct spirv_words operands);
/* Changes an instruction in place. It keeps its result id, so both opcodes have one or neither. */
void spirv_rewrite(struct spirv_module *module, struct spirv_inst *inst, SpvOp opcode,
                   uint32_t type, struct spirv_words operands);
void spirv_move(struct spirv_inst *inst, struct spirv_inst *before);
/* Its names and decorations go with it. Its uses are the caller's business. */
void spirv_remove(struct spirv_module *module, struct spirv_inst *inst);

/* Enters an instruction's result id and, for a name or decoration, its target in the index. */
void spirv_index(struct spirv_module *module, struct spirv_inst *inst);

#endif
