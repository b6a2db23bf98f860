/* The scan errs towards "used": a resource that it misses would be left out of a key. It does not
 * judge the module, which the worker does. */
#include "common/request/summary.h"

#include "common/request/dxbc.h"
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

#define HEADER_WORDS 5U
#define MAX_ID_BOUND 0x3fffffU
#define RESOURCE_KINDS (RESOURCE_BUFFER | RESOURCE_TEXTURE | RESOURCE_SAMPLER)
#define RESOURCE_SHAPE (RESOURCE_KINDS | RESOURCE_ARRAY | RESOURCE_RUNTIME_ARRAY)

/* These continue resource_flag. */
enum node_flag {
    NODE_HAS_LOCATION = 1 << 8,
    NODE_HAS_SET = 1 << 9,
    /* A struct, or something made of one, whose members have locations of their own. */
    NODE_SCATTERED = 1 << 10,
    NODE_IN_ENTRY_POINT = 1 << 11,
    NODE_IS_CONSTANT = 1 << 12
};

/* What is known of one id. */
struct node {
    uint32_t set;
    uint32_t binding;
    uint32_t location;
    uint16_t flags;
    /* A type's locations or a constant's value, up to SUMMARY_LOCATIONS; 0 if unknown. */
    uint8_t extent;
    uint8_t width; /* of a type's narrowest vector */
    /* For a block, a pointer to one and its variable: one more than PointSize's member, else 0. */
    uint32_t point_size_member;
};

struct scan {
    const uint8_t *bytes;
    bool swapped;
    uint32_t bound;
    struct node *nodes; /* node 0 stands in for every id out of bounds */
    /* The current instruction. */
    size_t at;
    uint32_t length;

    bool in_functions;
    bool has_image_atomics;
    struct summary summary;
    struct buffer variables; /* pairs of id, storage class and type */
    struct buffer resources;
    struct buffer spec_ids;
    struct buffer entry_points;
};

shc_stage stage_of_execution_model(uint32_t model)
{
    if (model <= SpvExecutionModelGLCompute)
        return SHC_STAGE_VERTEX + model;
    if (model >= SpvExecutionModelRayGenerationKHR && model <= SpvExecutionModelCallableKHR)
        return SHC_STAGE_RAY_GENERATION + model - SpvExecutionModelRayGenerationKHR;
    if (model == SpvExecutionModelTaskEXT || model == SpvExecutionModelTaskNV)
        return SHC_STAGE_TASK;
    if (model == SpvExecutionModelMeshEXT || model == SpvExecutionModelMeshNV)
        return SHC_STAGE_MESH;
    return SHC_STAGE_ANY;
}

/* A word of the current instruction, or 0 past its end. */
static inline uint32_t word(const struct scan *scan, uint32_t index)
{
    uint32_t value = 0;
    if (index < scan->length)
        memcpy(&value, scan->bytes + (scan->at + index) * sizeof value, sizeof value);
    return scan->swapped ? __builtin_bswap32(value) : value;
}

static inline struct node *node_at(const struct scan *scan, uint32_t index)
{
    const uint32_t id = word(scan, index);
    return &scan->nodes[id < scan->bound ? id : 0];
}

static void scan_entry_point(struct scan *scan)
{
    struct buffer name = {};
    uint32_t index = 3;
    for (size_t length = 4; length == 4; index++) {
        const uint32_t letters = word(scan, index);
        length = strnlen((const char *)&letters, sizeof letters);
        buffer_append(&name, &letters, length);
    }
    buffer_append_u32(&scan->entry_points, stage_of_execution_model(word(scan, 1)));
    buffer_append_sized(&scan->entry_points, buffer_span(&name));
    scan->entry_points.failed |= name.failed;
    buffer_free(&name);
    for (; index < scan->length; index++)
        node_at(scan, index)->flags |= NODE_IN_ENTRY_POINT;
}

static void scan_builtin(struct scan *scan, SpvBuiltIn builtin)
{
    if (builtin == SpvBuiltInPointSize)
        scan->summary.flags |= MODULE_USES_POINT_SIZE;
    else if (builtin == SpvBuiltInFragDepth)
        scan->summary.flags |= MODULE_HAS_FRAG_DEPTH;
    else if (builtin == SpvBuiltInFragStencilRefEXT)
        scan->summary.flags |= MODULE_HAS_STENCIL_REF;
}

/* Compilers declare PointSize in gl_PerVertex whether or not the shader uses it. */
static void scan_member_decoration(struct scan *scan)
{
    struct node *block = node_at(scan, 1);
    if (word(scan, 3) == SpvDecorationLocation)
        block->flags |= NODE_SCATTERED;
    if (word(scan, 3) != SpvDecorationBuiltIn)
        return;
    if (word(scan, 4) == SpvBuiltInPointSize && !block->point_size_member &&
        word(scan, 2) < SUMMARY_LOCATIONS)
        block->point_size_member = word(scan, 2) + 1;
    else
        scan_builtin(scan, word(scan, 4));
}

static void scan_decoration(struct scan *scan)
{
    struct node *target = node_at(scan, 1);
    const uint32_t value = word(scan, 3);
    switch (word(scan, 2)) {
    case SpvDecorationDescriptorSet:
        target->set = value;
        target->flags |= NODE_HAS_SET;
        break;
    case SpvDecorationBinding:
        target->binding = value;
        break;
    case SpvDecorationLocation:
        target->location = value;
        target->flags |= NODE_HAS_LOCATION;
        break;
    case SpvDecorationBuiltIn:
        scan_builtin(scan, value);
        break;
    case SpvDecorationSpecId:
        pairs_add(&scan->spec_ids, value, 0, 0);
        break;
    default:
        break;
    }
}

static void scan_group_decoration(struct scan *scan)
{
    const struct node group = *node_at(scan, 1);
    for (uint32_t i = 2; i < scan->length; i++) {
        struct node *target = node_at(scan, i);
        target->set |= group.set;
        target->binding |= group.binding;
        target->location |= group.location;
        target->flags |= group.flags;
    }
}

static uint8_t clamp_extent(uint64_t extent)
{
    return (uint8_t)MIN(extent, SUMMARY_LOCATIONS);
}

/* Defines the instruction's type as `count` of the type in its operand `element`. */
static void repeat_type(struct scan *scan, uint32_t element, uint32_t count, uint16_t flags)
{
    const struct node inner = *node_at(scan, element);
    struct node *type = node_at(scan, 1);
    type->flags |= (uint16_t)((inner.flags & (RESOURCE_SHAPE | NODE_SCATTERED)) | flags);
    type->extent = clamp_extent((uint64_t)MAX(inner.extent, 1) * count);
    type->width = inner.width;
    type->point_size_member = inner.point_size_member;
    if (inner.point_size_member && flags & RESOURCE_ARRAY)
        scan->summary.flags |= MODULE_USES_POINT_SIZE;
}

static void scan_struct(struct scan *scan)
{
    struct node *type = node_at(scan, 1);
    type->flags |= RESOURCE_BUFFER;
    for (uint32_t i = 2; i < scan->length; i++) {
        const struct node *member = node_at(scan, i);
        type->flags |= member->flags & NODE_SCATTERED;
        type->extent = clamp_extent((uint64_t)type->extent + MAX(member->extent, 1));
    }
}

static void scan_type(struct scan *scan, SpvOp opcode)
{
    struct node *type = node_at(scan, 1);
    switch (opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        /* A vector of 64-bit numbers can take two locations. */
        type->extent = word(scan, 2) > 32 ? 2 : 1;
        break;
    case SpvOpTypeVector:
        repeat_type(scan, 2, 1, 0);
        type->width = (uint8_t)MIN(word(scan, 3), 4);
        break;
    case SpvOpTypeMatrix:
        repeat_type(scan, 2, word(scan, 3), 0);
        break;
    case SpvOpTypeImage:
        type->flags |= RESOURCE_TEXTURE;
        break;
    case SpvOpTypeSampler:
        type->flags |= RESOURCE_SAMPLER;
        break;
    case SpvOpTypeSampledImage:
        type->flags |= RESOURCE_TEXTURE | RESOURCE_SAMPLER;
        break;
    case SpvOpTypeArray:
        /* A specialization constant can make the length anything. */
        repeat_type(scan, 2, node_at(scan, 3)->extent ? node_at(scan, 3)->extent : UINT32_MAX,
                    RESOURCE_ARRAY);
        break;
    case SpvOpTypeRuntimeArray:
        repeat_type(scan, 2, UINT32_MAX, RESOURCE_ARRAY | RESOURCE_RUNTIME_ARRAY);
        break;
    case SpvOpTypeStruct:
        scan_struct(scan);
        break;
    case SpvOpTypePointer:
        repeat_type(scan, 3, 1, 0);
        if (word(scan, 2) == SpvStorageClassUniform ||
            word(scan, 2) == SpvStorageClassStorageBuffer ||
            word(scan, 2) == SpvStorageClassUniformConstant)
            type->flags |= RESOURCE_DECLARED;
        break;
    default:
        break;
    }
}

static void scan_declaration(struct scan *scan, SpvOp opcode)
{
    switch (opcode) {
    case SpvOpEntryPoint:
        scan_entry_point(scan);
        break;
    case SpvOpDecorate:
        scan_decoration(scan);
        break;
    case SpvOpGroupDecorate:
        scan_group_decoration(scan);
        break;
    case SpvOpMemberDecorate:
        scan_member_decoration(scan);
        break;
    case SpvOpGroupMemberDecorate:
        for (uint32_t i = 2; i < scan->length; i += 2)
            node_at(scan, i)->flags |= NODE_SCATTERED;
        break;
    case SpvOpConstant:
        node_at(scan, 2)->extent = clamp_extent(word(scan, 3));
        node_at(scan, 2)->flags |= NODE_IS_CONSTANT;
        break;
    case SpvOpVariable:
        if (word(scan, 1) < scan->bound && word(scan, 2) < scan->bound)
            pairs_add(&scan->variables, word(scan, 2), word(scan, 3), word(scan, 1));
        node_at(scan, 2)->point_size_member = node_at(scan, 1)->point_size_member;
        if (node_at(scan, 2)->point_size_member && scan->length > 4)
            scan->summary.flags |= MODULE_USES_POINT_SIZE;
        break;
    case SpvOpFunction:
        scan->in_functions = true;
        break;
    default:
        scan_type(scan, opcode);
    }
}

static bool selects_other_member(const struct scan *scan, SpvOp opcode, uint32_t block)
{
    const struct node *index = node_at(scan, 4);
    return opcode == SpvOpAccessChain && block == 3 && index->flags & NODE_IS_CONSTANT &&
           index->extent + 1U != node_at(scan, block)->point_size_member;
}

/* Any operand may name a variable, except in the common instructions whose literals would often be
 * mistaken for one. */
static void scan_code(struct scan *scan, SpvOp opcode)
{
    uint32_t first = 1;
    switch (opcode) {
    case SpvOpLine:
    case SpvOpVariable:
    case SpvOpFunction:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpSwitch:
    case SpvOpCompositeExtract:
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return;
    case SpvOpExtInst:
        first = 5;
        break;
    case SpvOpFunctionParameter:
        if (node_at(scan, 1)->flags & (RESOURCE_DECLARED | RESOURCE_TEXTURE | RESOURCE_SAMPLER))
            scan->summary.flags |= MODULE_PASSES_DESCRIPTORS;
        break;
    case SpvOpArrayLength:
        scan->summary.flags |= MODULE_TAKES_ARRAY_LENGTH;
        break;
    case SpvOpImageTexelPointer:
        scan->has_image_atomics = true;
        break;
    default:
        break;
    }
    for (uint32_t i = first; i < scan->length; i++) {
        struct node *operand = node_at(scan, i);
        operand->flags |= RESOURCE_USED;
        if (operand->point_size_member && !selects_other_member(scan, opcode, i))
            scan->summary.flags |= MODULE_USES_POINT_SIZE;
    }
}

static void add_input(struct scan *scan, const struct node *variable, const struct node *type)
{
    uint64_t first = variable->location;
    uint64_t end = first + MAX(type->extent, 1);
    if (type->flags & NODE_SCATTERED) {
        first = 0;
        end = SUMMARY_LOCATIONS;
    } else if (!(variable->flags & NODE_HAS_LOCATION)) {
        return;
    }
    const uint8_t width = MAX(type->width, 1);
    for (uint64_t location = first; location < MIN(end, SUMMARY_LOCATIONS); location++) {
        uint8_t *narrowest = &scan->summary.input_width[location];
        *narrowest = *narrowest ? MIN(*narrowest, width) : width;
    }
}

static void add_output(struct scan *scan, const struct node *variable, const struct node *type)
{
    const uint32_t extent = type->flags & NODE_SCATTERED ? SUMMARY_LOCATIONS : MAX(type->extent, 1);
    for (uint32_t i = 0; i < extent; i++)
        scan->summary.output_locations |= 1U << (variable->location + i) % 32;
}

static void add_resource(struct scan *scan, uint32_t set, uint32_t binding,
                         const struct node *variable, const struct node *type)
{
    uint32_t flags = RESOURCE_DECLARED | (type->flags & RESOURCE_SHAPE);
    if (variable->flags & (RESOURCE_USED | NODE_IN_ENTRY_POINT))
        flags |= RESOURCE_USED;
    if (!(flags & RESOURCE_KINDS))
        flags |= RESOURCE_KINDS;
    /* Metal does an image's atomics on a buffer beside it. */
    if (scan->has_image_atomics)
        flags |= RESOURCE_BUFFER;
    pairs_add(&scan->resources, set, binding, flags);

    struct summary *summary = &scan->summary;
    if (flags & RESOURCE_USED && flags & RESOURCE_TEXTURE)
        summary->flags |= MODULE_USES_TEXTURE;
    const uint32_t row = set % FILTER_ROWS;
    if (binding <= INT32_MAX)
        summary->highest_binding = MAX(summary->highest_binding, binding);
    summary->binding_bits[row] |= 1U << binding % 32;
    if (set < BUFFERED_SETS) {
        summary->declared_sets |= (uint16_t)(1U << set);
        summary->used_sets |= (uint16_t)(flags & RESOURCE_USED ? 1U << set : 0);
    }
}

static void add_variables(struct scan *scan)
{
    const struct pair *variables = (const struct pair *)scan->variables.data;
    for (size_t i = 0; i < scan->variables.size / sizeof *variables; i++) {
        const struct node *variable = &scan->nodes[variables[i].major];
        const struct node *type = &scan->nodes[variables[i].value];
        const SpvStorageClass storage = variables[i].minor;
        if (storage == SpvStorageClassInput && variable->flags & RESOURCE_USED)
            add_input(scan, variable, type);
        if (storage == SpvStorageClassOutput)
            add_output(scan, variable, type);
        if (storage == SpvStorageClassPushConstant)
            add_resource(scan, SHC_SET_PUSH_CONSTANTS, 0, variable, type);
        else if (type->flags & RESOURCE_DECLARED || variable->flags & NODE_HAS_SET ||
                 storage == SpvStorageClassAtomicCounter)
            add_resource(scan, variable->set, variable->binding, variable, type);
    }
}

static bool scan_header(struct scan *scan, size_t size, struct error *error)
{
    if (!size)
        return error_set(error, SHC_ERROR_INVALID, "the input is empty");
    scan->length = (uint32_t)MIN(size / sizeof(uint32_t), HEADER_WORDS);
    scan->swapped = word(scan, 0) == __builtin_bswap32(SpvMagicNumber);
    if (word(scan, 0) != SpvMagicNumber)
        return error_set(error, SHC_ERROR_INVALID, "not SPIR-V: the magic number is missing");
    if (scan->length < HEADER_WORDS || size % sizeof(uint32_t))
        return error_set(error, SHC_ERROR_INVALID, "truncated SPIR-V: %zu bytes are not %s", size,
                         scan->length < HEADER_WORDS ? "a whole header" : "whole words");
    scan->bound = word(scan, 3);
    return (scan->bound && scan->bound <= MAX_ID_BOUND) ||
           error_set(error, SHC_ERROR_INVALID, "malformed SPIR-V: the id bound %u is not 1 to %u",
                     scan->bound, MAX_ID_BOUND);
}

static bool scan_instructions(struct scan *scan, size_t count, struct error *error)
{
    for (scan->at = HEADER_WORDS; scan->at < count; scan->at += scan->length) {
        const uint32_t first = word(scan, 0);
        scan->length = first >> SpvWordCountShift;
        if (!scan->length)
            return error_set(error, SHC_ERROR_INVALID,
                             "malformed SPIR-V: the instruction at word %zu has no length",
                             scan->at);
        if (scan->length > count - scan->at)
            return error_set(error, SHC_ERROR_INVALID,
                             "truncated SPIR-V: the instruction at word %zu runs past the end",
                             scan->at);
        if (scan->in_functions)
            scan_code(scan, first & SpvOpCodeMask);
        else
            scan_declaration(scan, first & SpvOpCodeMask);
    }
    return true;
}

static void append_part(struct buffer *summary, struct buffer *part)
{
    buffer_append(summary, part->data, part->size);
    summary->failed |= part->failed;
    buffer_free(part);
}

bool summary_scan(shc_language language, struct span input, struct buffer *summary,
                  struct error *error)
{
    if (!language_has_summary(language))
        return true;
    if (language == SHC_LANGUAGE_DXBC)
        return dxbc_scan(input, summary, error);
    struct scan scan = {.bytes = input.data};
    if (!scan_header(&scan, input.size, error))
        return false;
    scan.nodes = calloc(MAX(scan.bound, 1), sizeof *scan.nodes);
    if (!scan.nodes)
        return error_out_of_memory(error);

    const bool scanned = scan_instructions(&scan, input.size / sizeof(uint32_t), error);
    add_variables(&scan);
    scan.summary.resource_count = pairs_sort(&scan.resources);
    scan.summary.spec_count = pairs_sort(&scan.spec_ids);
    buffer_append(summary, &scan.summary, sizeof scan.summary);
    append_part(summary, &scan.resources);
    append_part(summary, &scan.spec_ids);
    append_part(summary, &scan.entry_points);
    summary->failed |= scan.variables.failed;
    buffer_free(&scan.variables);
    free(scan.nodes);
    return scanned && (!summary->failed || error_out_of_memory(error));
}
