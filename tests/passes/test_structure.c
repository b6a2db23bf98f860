#include "converters/spirv/module.h"
#include "converters/spirv/structure.h"
#include "converters/spirv/tools.h"
#include "tests/passes/support.h"

/* In C the header defines this constant, which the code under test already does. */
#define kDefaultMaxIdBound unused_max_id_bound
#include <spirv-tools/libspirv.h>

static struct buffer sample(void)
{
    return assemble_compute(
        "OpSource GLSL 450 OpName %v \"value\" OpDecorate %v RelaxedPrecision", "",
        "%v = OpVariable %uint_p Function %sum = OpIAdd %uint %one %one\n"
        "OpStore %v %sum %x = OpLoad %uint %v Aligned 4 OpStore %v %x OpStore %v %x");
}

#define HEAD(length, opcode) ((uint32_t)(length) << SpvWordCountShift | (opcode))

/* One word of the first instruction with the opcode gets a new value. */
static const struct damage {
    uint32_t opcode, word, value;
    bool unknown;
    /* NULL if the module is accepted. */
    const char *message;
} damages[] = {
    {SpvOpIAdd, 0, HEAD(0, SpvOpIAdd), false, "has no length"},
    {SpvOpIAdd, 0, HEAD(900, SpvOpIAdd), false, "runs past the end"},
    {SpvOpIAdd, 0, HEAD(2, SpvOpIAdd), false, "is cut short"},
    {SpvOpIAdd, 0, HEAD(4, SpvOpIAdd), false, "is cut short"},
    {SpvOpIAdd, 0, HEAD(5, SpvOpNot), false, "OpNot at word"},
    {SpvOpIAdd, 1, 900, false, "outside the module's bound"},
    {SpvOpIAdd, 2, 0, false, "defines an id outside"},
    {SpvOpIAdd, 2, 900, false, "defines an id outside"},
    {SpvOpIAdd, 2, 2, false, "a second time"},
    {SpvOpIAdd, 3, 0, false, "id 0 is used but never defined"},
    {SpvOpIAdd, 4, UINT32_MAX, false, "outside the module's bound"},
    {SpvOpIAdd, 0, HEAD(5, SpvOpVectorShuffle), false, nullptr},
    {SpvOpVariable, 0, HEAD(4, SpvOpLine), false, "never defined"},
    {SpvOpName, 3, 0x41414141, false, "OpName at word"},
    {SpvOpLoad, 4, SpvMemoryAccessVolatileMask, false, "too many operands"},
    {SpvOpSource, 1, 11, false, nullptr},
    {SpvOpIAdd, 0, HEAD(5, 0xfff0), true, nullptr},
    {SpvOpCapability, 1, 0x7fff0000, true, nullptr},
    {SpvOpDecorate, 2, 0x7fff0000, true, nullptr},
    {SpvOpVariable, 3, 0x7fff0000, true, nullptr},
    {SpvOpLoad, 4, 0x40000000, true, nullptr},
};

static void assert_verdict(const struct buffer *module, const char *message, bool unknown)
{
    struct error error = {};
    bool has_unknown = false;
    const bool ok = spirv_check_structure(words_of(module), module->size / 4, &has_unknown, &error);
    ck_assert_msg(message ? !ok && strstr(error.message, message) : ok, "got \"%s\"",
                  error.message);
    ck_assert(ok ? has_unknown == unknown : error.status == SHC_ERROR_INVALID);
}

START_TEST(damage_is_named_and_novelty_is_noted)
{
    struct buffer module = sample();
    assert_verdict(&module, nullptr, false);
    find_opcode(&module, damages[_i].opcode)[damages[_i].word] = damages[_i].value;
    assert_verdict(&module, damages[_i].message, damages[_i].unknown);
    buffer_free(&module);
}
END_TEST

START_TEST(ids_after_an_unknown_enumerant_are_checked)
{
    /* The storage class and then the pointee, or the control mask and then the function's type. */
    struct buffer module = sample();
    uint32_t *operands =
        _i ? find_opcode(&module, SpvOpFunction) + 3 : find_opcode(&module, SpvOpTypePointer) + 2;
    operands[0] = 0x40000000;
    assert_verdict(&module, nullptr, true);
    operands[1] = 900;
    assert_verdict(&module, "outside the module's bound", false);
    buffer_free(&module);
}
END_TEST

START_TEST(the_header_is_checked)
{
    struct buffer module = sample();
    words_of(&module)[SPIRV_VERSION_WORD] = 0x10900;
    assert_verdict(&module, nullptr, true);
    words_of(&module)[SPIRV_BOUND_WORD] = UINT32_MAX;
    assert_verdict(&module, "above the format's limit", false);
    words_of(&module)[0] = 0;
    assert_verdict(&module, "magic number", false);
    module.size = 16;
    assert_verdict(&module, "shorter than", false);
    buffer_free(&module);
}
END_TEST

static const struct {
    const char *text;
    bool unknown;
} declarations[] = {
    {"OpExtension \"SPV_KHR_multiview\" OpExtension \"SPV_KHR_non_semantic_info\"", false},
    {"OpExtension \"SPV_XYZ_future\"", true},
    {"%set = OpExtInstImport \"NonSemantic.Future\"", false},
    /* Were the case one word wide, 7 would be taken for a label. */
    {"%long = OpTypeInt 64 0 %n = OpConstant %long 1 OpSwitch %n %l 0x700000009 %l %l = OpLabel",
     false},
};

START_TEST(declarations_are_understood)
{
    struct buffer module = assemble(declarations[_i].text);
    assert_verdict(&module, nullptr, declarations[_i].unknown);
    buffer_free(&module);
}
END_TEST

START_TEST(the_validator_takes_any_source_language)
{
    struct buffer module = sample();
    struct error error;
    find_opcode(&module, SpvOpSource)[1] = 11;
    ck_assert_msg(spirv_validate(words_of(&module), module.size / 4, &error), "%s", error.message);
    ck_assert_uint_eq(find_opcode(&module, SpvOpSource)[1], 11);
    find_opcode(&module, SpvOpIAdd)[0] = HEAD(5, SpvOpFAdd);
    ck_assert(!spirv_validate(words_of(&module), module.size / 4, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "FAdd"));
    buffer_free(&module);
}
END_TEST

START_TEST(assembly_may_have_a_version_a_bom_and_crlf)
{
    struct buffer module = assemble("\xef\xbb\xbf; Version: 1.4\r\n\r\nOpCapability Shader\r\n");
    ck_assert_uint_eq(words_of(&module)[SPIRV_VERSION_WORD], SPIRV_VERSION_1_4);
    static const char wrong[] = "OpCapability Shader\nOpNonsense\n";
    struct error error;
    ck_assert(!spirv_assemble(span_of(wrong, strlen(wrong)), &module, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "line 2"));
    buffer_free(&module);
}
END_TEST

struct comparison {
    struct span bytes;
    const struct spirv_inst *inst;
};

static spv_result_t compare_roles(void *context, const spv_parsed_instruction_t *parsed)
{
    struct comparison *comparison = context;
    do
        comparison->inst = comparison->inst->next;
    while (comparison->inst->opcode == SpvOpNop);
    const struct spirv_inst *inst = comparison->inst;
    bool same = inst->opcode == parsed->opcode && inst->type == parsed->type_id &&
                inst->id == parsed->result_id;
    const size_t head = (size_t)parsed->num_words - inst->count;
    for (size_t i = head - 1; same && i < parsed->num_operands; i++) {
        const spv_parsed_operand_t *operand = &parsed->operands[i];
        const bool is_id =
            operand->type >= SPV_OPERAND_TYPE_ID && operand->type <= SPV_OPERAND_TYPE_SCOPE_ID;
        for (size_t word = 0; word < operand->num_words; word++)
            same = same && inst->roles[operand->offset + word - head] == is_id;
    }
    return same ? SPV_SUCCESS : SPV_ERROR_INTERNAL;
}

static void load_and_compare(struct spirv_module *module, void *context)
{
    struct comparison *comparison = context;
    const uint32_t *words = (const uint32_t *)comparison->bytes.data;
    size_t count = comparison->bytes.size / 4;
    spirv_load(module, words, count);
    ck_assert(!module->has_unknown);
    comparison->inst = &module->heads[0];
    spv_context tools = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    ck_assert_msg(!spvBinaryParse(tools, comparison, words, count, nullptr, compare_roles, nullptr),
                  "%s is read differently", spirv_opcode_name(comparison->inst->opcode));
    spvContextDestroy(tools);
    const uint32_t *written = spirv_write(module, &count);
    ck_assert(count * 4 == comparison->bytes.size && memcmp(written, words, count * 4) == 0);
}

static void check_module(const char *path, struct span module)
{
    struct error error;
    ck_assert_msg(
        spirv_with_module(load_and_compare, &(struct comparison){.bytes = module}, &error),
        "%s: %s", path, error.message);
}

START_TEST(modules_are_read_as_spirv_tools_reads_them_and_written_back_exactly)
{
    struct buffer module = load_case("spec_sizes.comp");
    check_module("spec_sizes.comp", buffer_span(&module));
    buffer_free(&module);
    visit_corpus("*.spv", 5, check_module);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("SPIR-V structure");
    TCase *group = suite_add_group(suite, "structure");
    tcase_add_loop_test(group, damage_is_named_and_novelty_is_noted, 0, ARRAY_SIZE(damages));
    tcase_add_loop_test(group, ids_after_an_unknown_enumerant_are_checked, 0, 2);
    tcase_add_test(group, the_header_is_checked);
    tcase_add_loop_test(group, declarations_are_understood, 0, ARRAY_SIZE(declarations));
    tcase_add_test(group, the_validator_takes_any_source_language);
    tcase_add_test(group, assembly_may_have_a_version_a_bom_and_crlf);
    tcase_add_test(group, modules_are_read_as_spirv_tools_reads_them_and_written_back_exactly);
    return suite;
}
