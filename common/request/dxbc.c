#include "common/request/dxbc.h"

#define TAG(a, b, c, d) \
    ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
/* The magic number, a checksum, a version and the total size come before the count of chunks. */
#define CONTAINER_HEAD_BYTES 28U

/* Fields of an instruction's first token, and of an operand's. */
#define OPCODE(token) ((token) & 0xffU)
#define LENGTH(token) ((token) >> 24 & 0x1fU)
#define OPERAND_TYPE(token) ((token) >> 12 & 0xffU)
/* The number of indices, if all are plain numbers and no modifier follows. */
#define OPERAND_INDICES(token) ((token) >> 20)

#define OPCODE_BUFINFO 0x79U

enum operand_type {
    OPERAND_SAMPLER = 0x06,
    OPERAND_RESOURCE = 0x07,
    OPERAND_CONSTANT_BUFFER = 0x08,
    OPERAND_UAV = 0x1e
};

/* A declaration is its opcode, an operand with indices, some more words and, from shader model 5.1
 * on, the register's space. */
static const struct declaration {
    uint32_t opcode;
    enum operand_type operand;
    shc_register_type type;
    uint32_t more_words;
} declarations[] = {
    {0x58, OPERAND_RESOURCE, SHC_REGISTER_SRV, 1},        /* dcl_resource */
    {0x59, OPERAND_CONSTANT_BUFFER, SHC_REGISTER_CBV, 1}, /* dcl_constantbuffer */
    {0x5a, OPERAND_SAMPLER, SHC_REGISTER_SAMPLER, 0},     /* dcl_sampler */
    {0x9c, OPERAND_UAV, SHC_REGISTER_UAV, 1},             /* dcl_uav_typed */
    {0x9d, OPERAND_UAV, SHC_REGISTER_UAV, 0},             /* dcl_uav_raw */
    {0x9e, OPERAND_UAV, SHC_REGISTER_UAV, 1},             /* dcl_uav_structured */
    {0xa1, OPERAND_RESOURCE, SHC_REGISTER_SRV, 0},        /* dcl_resource_raw */
    {0xa2, OPERAND_RESOURCE, SHC_REGISTER_SRV, 1},        /* dcl_resource_structured */
};

struct scan {
    struct dxbc_summary summary;
    struct buffer registers;
    bool has_spaces;
};

/* 0 past the end. */
static uint32_t word_at(struct span bytes, size_t index)
{
    struct reader reader = reader_of(bytes);
    reader_take_array(&reader, index, sizeof(uint32_t));
    return reader_u32(&reader);
}

static bool is_shader_model_1_to_3(uint32_t first_word)
{
    const uint32_t major = first_word >> 8 & 0xff;
    return first_word >> 16 >= 0xfffe && major >= 1 && major <= 3;
}

bool is_direct3d_bytecode(struct span input)
{
    const uint32_t first = word_at(input, 0);
    return first == TAG('D', 'X', 'B', 'C') || is_shader_model_1_to_3(first);
}

static bool damaged(struct error *error, const char *cause)
{
    return error_set(error, SHC_ERROR_INVALID, "the DXBC container is damaged: %s", cause);
}

/* Of several chunks of code, vkd3d compiles the last. */
static bool find_code(struct span input, struct span *code, struct error *error)
{
    struct reader offsets = reader_of(input);
    reader_take(&offsets, CONTAINER_HEAD_BYTES);
    bool has_dxil = false;
    for (uint32_t left = reader_u32(&offsets); left && !offsets.failed; left--) {
        struct reader chunk = reader_of(input);
        reader_take(&chunk, reader_u32(&offsets));
        const uint32_t tag = reader_u32(&chunk);
        const uint32_t size = reader_u32(&chunk);
        const void *data = reader_take(&chunk, size);
        offsets.failed |= chunk.failed;
        has_dxil |= tag == TAG('D', 'X', 'I', 'L');
        if (data && (tag == TAG('S', 'H', 'D', 'R') || tag == TAG('S', 'H', 'E', 'X')))
            *code = span_of(data, size);
    }
    if (offsets.failed)
        return damaged(error, "it is truncated");
    if (!code->data && has_dxil)
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "DXIL (shader model 6) is not supported: compile the shader for shader "
                         "model 4 or 5, or to SPIR-V");
    return code->data || error_set(error, SHC_ERROR_INVALID, "the DXBC container holds no shader");
}

/* Any other form than the usual is refused, lest vkd3d read another register from it than we do. */
static bool scan_declaration(struct scan *scan, const struct declaration *form, struct span words)
{
    const uint32_t operand = word_at(words, 1);
    const uint32_t indices = scan->has_spaces ? 3 : 1;
    const uint32_t length = 2 + indices + form->more_words + scan->has_spaces;
    /* Before spaces, a constant buffer's size counted as an index. */
    const bool size_is_index = form->type == SHC_REGISTER_CBV && !scan->has_spaces;
    const uint32_t index = word_at(words, 2 + scan->has_spaces);
    if (LENGTH(word_at(words, 0)) < length || OPERAND_TYPE(operand) != form->operand ||
        OPERAND_INDICES(operand) != indices + size_is_index || index == SHC_NONE)
        return false;
    const uint32_t space = scan->has_spaces ? word_at(words, length - 1) : 0;
    pairs_add(&scan->registers, space, index, 1U << form->type);
    scan->summary.index_bits[form->type] |= 1U << index % 32;
    return true;
}

/* Before spaces, a resource is an operand and one index. */
static bool may_end_in_uav(const struct scan *scan, struct span words)
{
    if (scan->has_spaces)
        return scan->summary.index_bits[SHC_REGISTER_UAV];
    return OPERAND_TYPE(word_at(words, words.size / sizeof(uint32_t) - 2)) != OPERAND_RESOURCE;
}

static bool scan_code(struct scan *scan, struct span code, struct error *error)
{
    static const shc_stage stages[] = {SHC_STAGE_FRAGMENT,        SHC_STAGE_VERTEX,
                                       SHC_STAGE_GEOMETRY,        SHC_STAGE_TESS_CONTROL,
                                       SHC_STAGE_TESS_EVALUATION, SHC_STAGE_COMPUTE};
    const uint32_t version = word_at(code, 0);
    const size_t count = word_at(code, 1);
    if (count < 2 || count > code.size / sizeof(uint32_t))
        return damaged(error, "its shader is truncated");
    if (version >> 16 >= ARRAY_SIZE(stages))
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "the DXBC container holds a library or an unknown stage (0x%x)",
                         version >> 16);
    scan->summary.stage = stages[version >> 16];
    scan->has_spaces = (version >> 4 & 0xf) >= 5 && (version & 0xf) >= 1;

    for (size_t at = 2, length; at < count; at += length) {
        const uint32_t token = word_at(code, at);
        length = LENGTH(token) ? LENGTH(token) : word_at(code, at + 1);
        if (!length || length > count - at)
            return damaged(error, "an instruction has a wrong length");
        const struct span words = span_of(code.data + at * sizeof token, length * sizeof token);
        if (OPCODE(token) == OPCODE_BUFINFO && may_end_in_uav(scan, words))
            scan->summary.measures_uav = true;
        for (size_t i = 0; i < ARRAY_SIZE(declarations); i++)
            if (declarations[i].opcode == OPCODE(token) &&
                !scan_declaration(scan, &declarations[i], words))
                return damaged(error, "a register's declaration is malformed");
    }
    return true;
}

bool dxbc_scan(struct span input, struct buffer *summary, struct error *error)
{
    const uint32_t first = word_at(input, 0);
    if (is_shader_model_1_to_3(first))
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "Direct3D 9 bytecode (shader model %u; SM1-3) is not supported: compile "
                         "the shader for shader model 4 or 5",
                         first >> 8 & 0xff);
    if (!is_direct3d_bytecode(input))
        return error_set(error, SHC_ERROR_INVALID, "not DXBC: the magic number is missing");

    struct span code = {};
    struct scan scan = {};
    const bool scanned = find_code(input, &code, error) && scan_code(&scan, code, error);
    scan.summary.register_count = pairs_sort(&scan.registers);
    buffer_append(summary, &scan.summary, sizeof scan.summary);
    buffer_append(summary, scan.registers.data, scan.registers.size);
    summary->failed |= scan.registers.failed;
    buffer_free(&scan.registers);
    return scanned && (!summary->failed || error_out_of_memory(error));
}
