#include "converters/spirv/module.h"

#include "common/sanitizer.h"
#include "converters/spirv/annotations.h"
#include "converters/spirv/types.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_SIZE = 32 * KIB
};

struct spirv_chunk {
    struct spirv_chunk *next;
    uint64_t data[];
};

static bool run_guarded(struct spirv_module *module,
                        void (*work)(struct spirv_module *module, void *context), void *context)
{
    if (setjmp(module->failure))
        return false;
    work(module, context);
    return true;
}

bool spirv_with_module(void (*work)(struct spirv_module *module, void *context), void *context,
                       struct error *error)
{
    struct spirv_module module = {.error = error};
    const bool ok = run_guarded(&module, work, context);
    for (struct spirv_chunk *chunk = module.chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    free(module.adopted);
    return ok;
}

void spirv_adopt(struct spirv_module *module, void *block)
{
    free(module->adopted);
    module->adopted = block;
}

void spirv_unwind(struct spirv_module *module)
{
    longjmp(module->failure, 1);
}

void spirv_fail(struct spirv_module *module, shc_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(module->error->message, sizeof module->error->message, format, arguments);
    va_end(arguments);
    module->error->status = status;
    spirv_unwind(module);
}

static char *add_chunk(struct spirv_module *module, size_t size)
{
    struct spirv_chunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + size) : nullptr;
    if (!chunk) {
        error_out_of_memory(module->error);
        spirv_unwind(module);
    }
    chunk->next = module->chunks;
    module->chunks = chunk;
    return (char *)chunk->data;
}

void *spirv_alloc(struct spirv_module *module, size_t count, size_t size)
{
    size_t bytes;
    if (ckd_mul(&bytes, count, size))
        bytes = SIZE_MAX;
    /* A sanitizer sees only the ends of whole chunks. */
    if (IS_SANITIZED || bytes > CHUNK_SIZE / 4)
        return memset(add_chunk(module, bytes), 0, bytes);
    bytes = ALIGN_UP(bytes, alignof(uint64_t));
    if (bytes >= module->free_size) {
        module->free_space = add_chunk(module, CHUNK_SIZE);
        module->free_size = CHUNK_SIZE;
    }
    char *memory = module->free_space;
    module->free_space += bytes;
    module->free_size -= bytes;
    return memset(memory, 0, bytes);
}

void *spirv_grow(struct spirv_module *module, void *items, size_t count, size_t size)
{
    /* The capacity stands just before the items. */
    if (items && count < ((const uint64_t *)items)[-1])
        return items;
    const size_t capacity = MAX(2 * count, 2);
    uint64_t *header = spirv_alloc(module, capacity + sizeof *header / size + 1, size);
    *header = capacity;
    return items ? memcpy(header + 1, items, count * size) : header + 1;
}

size_t spirv_string_words(const char *string)
{
    return strlen(string) / sizeof(uint32_t) + 1;
}

bool spirv_is_glsl(const struct spirv_module *module, const struct spirv_inst *inst)
{
    if (inst->opcode != SpvOpExtInst)
        return false;
    const struct spirv_inst *set = spirv_def(module, inst->operands[0]);
    return set->opcode == SpvOpExtInstImport && strcmp(spirv_string(set, 0), "GLSL.std.450") == 0;
}

struct spirv_words spirv_join(struct spirv_module *module, struct spirv_words first,
                              struct spirv_words second)
{
    uint32_t *words = SPIRV_NEW(module, uint32_t, first.count + second.count);
    for (size_t i = 0; i < first.count; i++)
        words[i] = first.data[i];
    for (size_t i = 0; i < second.count; i++)
        words[first.count + i] = second.data[i];
    return (struct spirv_words){words, first.count + second.count};
}

static uint32_t fresh_id(struct spirv_module *module)
{
    if (module->bound == SPIRV_MAX_BOUND)
        spirv_fail(module, SHC_ERROR_LIMIT, "the result needs more than SPIR-V's limit of %d ids",
                   SPIRV_MAX_BOUND);
    if (module->bound == module->id_capacity) {
        module->id_capacity *= 2;
        module->ids = memcpy(SPIRV_NEW(module, struct spirv_id, module->id_capacity), module->ids,
                             module->bound * sizeof *module->ids);
    }
    return module->bound++;
}

void spirv_index(struct spirv_module *module, struct spirv_inst *inst)
{
    if (inst->id) {
        module->ids[inst->id].definition = inst;
    } else if (spirv_is_annotation(inst)) {
        struct spirv_id *target = &module->ids[inst->operands[0]];
        inst->next_annotation = target->annotations;
        target->annotations = inst;
    }
}

static bool names_unusual(const struct spirv_module *module, SpvOp opcode, uint32_t first_operand)
{
    const struct spirv_inst *named = spirv_def(module, first_operand);
    if (opcode == SpvOpSwitch)
        return spirv_operand(spirv_def(module, named->type), 0) > 32;
    return named->opcode == SpvOpExtInstImport && !spirv_set_takes_only_ids(spirv_string(named, 0));
}

void spirv_rewrite(struct spirv_module *module, struct spirv_inst *inst, SpvOp opcode,
                   uint32_t type, struct spirv_words operands)
{
    const struct spirv_shape shape = spirv_shape_of(opcode);
    if (1U + shape.has_type + shape.has_id + operands.count > SPIRV_MAX_INSTRUCTION_WORDS)
        spirv_fail(module, SHC_ERROR_LIMIT, "%s needs more than SPIR-V's limit of %d words",
                   spirv_opcode_name(opcode), SPIRV_MAX_INSTRUCTION_WORDS);
    uint32_t *words = spirv_alloc(module, operands.count, sizeof(uint32_t) + sizeof(uint8_t));
    uint8_t *roles = (uint8_t *)(words + operands.count);
    for (size_t i = 0; i < operands.count; i++)
        words[i] = operands.data[i];
    const bool unusual = operands.count && names_unusual(module, opcode, words[0]);
    bool sound = spirv_classify(opcode, words, operands.count, unusual, roles) < SPIRV_TOO_SHORT &&
                 type < module->bound && shape.has_type == (type != 0) &&
                 shape.has_id == (inst->id != 0);
    for (size_t i = 0; sound && i < operands.count; i++)
        sound = roles[i] != SPIRV_ROLE_ID || (words[i] && words[i] < module->bound);
    if (!sound)
        spirv_fail(module, SHC_ERROR_INVALID, "the module's ids and types do not allow a needed %s",
                   spirv_opcode_name(opcode));
    inst->operands = words;
    inst->roles = roles;
    inst->type = type;
    inst->opcode = (uint16_t)opcode;
    inst->count = (uint16_t)operands.count;
    if (inst->section == SPIRV_GLOBALS)
        spirv_offer_for_interning(module, inst);
}

static void link_before(struct spirv_inst *inst, struct spirv_inst *before)
{
    inst->section = before->prev->section;
    inst->prev = before->prev;
    inst->next = before;
    before->prev->next = inst;
    before->prev = inst;
}

struct spirv_inst *spirv_insert(struct spirv_module *module, struct spirv_inst *before,
                                SpvOp opcode, uint32_t type, struct spirv_words operands)
{
    struct spirv_inst *inst = SPIRV_NEW(module, struct spirv_inst, 1);
    inst->id = spirv_shape_of(opcode).has_id ? fresh_id(module) : 0;
    link_before(inst, before);
    spirv_rewrite(module, inst, opcode, type, operands);
    spirv_index(module, inst);
    return inst;
}

struct spirv_inst *spirv_append(struct spirv_module *module, enum spirv_section section,
                                SpvOp opcode, uint32_t type, struct spirv_words operands)
{
    return spirv_insert(module, &module->heads[section + 1], opcode, type, operands);
}

void spirv_move(struct spirv_inst *inst, struct spirv_inst *before)
{
    if (inst == before)
        return;
    inst->prev->next = inst->next;
    inst->next->prev = inst->prev;
    link_before(inst, before);
}

/* A removed instruction stays in the lists, so every pointer to it stays good as a position. */
static void blank(struct spirv_inst *inst)
{
    inst->opcode = SpvOpNop;
    inst->count = 0;
    inst->type = 0;
    inst->id = 0;
}

void spirv_remove(struct spirv_module *module, struct spirv_inst *inst)
{
    if (inst->id) {
        SPIRV_FOR_ANNOTATIONS (annotation, module, inst->id)
            blank(annotation);
        module->ids[inst->id] = (struct spirv_id){};
    }
    blank(inst);
}
