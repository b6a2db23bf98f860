#include "converters/spirv/tools.h"

#include "common/directive.h"
#include "converters/spirv/grammar.h"

#include <spirv-tools/libspirv.h>
#include <stdlib.h>

static const spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;

/* Turns the outcome of a call into ours, and frees what the call needed. */
static bool finish(spv_context context, spv_result_t result, spv_diagnostic diagnostic,
                   const char *what, struct error *error)
{
    if (result != SPV_SUCCESS) {
        const char *message = diagnostic ? diagnostic->error : "no reason given";
        size_t length = MIN(strlen(message), sizeof error->message);
        while (length && message[length - 1] == '\n')
            length--;
        error_set(error, SHC_ERROR_INVALID, "%.*s", (int)length, message);
        if (diagnostic && diagnostic->isTextSource)
            error_prefix(error, "line %zu", diagnostic->position.line + 1);
        error_prefix(error, "%s", what);
    }
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}

bool spirv_validate(const uint32_t *words, size_t count, struct error *error)
{
    struct buffer copy = {};
    if (!buffer_reserve(&copy, count * sizeof *words))
        return error_out_of_memory(error);
    buffer_append(&copy, words, count * sizeof *words);
    spirv_hide_source_languages((uint32_t *)copy.data, count);

    spv_context context = spvContextCreate(environment);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
    spv_const_binary_t binary = {(const uint32_t *)copy.data, count};
    spv_diagnostic diagnostic = nullptr;
    /* Naming every id is half of the validator's work, and only a complaint needs it. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    spv_result_t result = spvValidateWithOptions(context, options, &binary, nullptr);
    if (result != SPV_SUCCESS) {
        spvValidatorOptionsSetFriendlyNames(options, true);
        result = spvValidateWithOptions(context, options, &binary, &diagnostic);
    }
    spvValidatorOptionsDestroy(options);
    buffer_free(&copy);
    return finish(context, result, diagnostic, "invalid SPIR-V", error);
}

void spirv_hide_source_languages(uint32_t *words, size_t count)
{
    SPIRV_FOR_RAW (at, words, count) {
        if (spirv_raw_opcode(at) == SpvOpFunction)
            break;
        if (spirv_raw_opcode(at) == SpvOpSource && spirv_raw_length(at) > 1 &&
            at[1] > SpvSourceLanguageHLSL)
            words[at - words + 1] = SpvSourceLanguageUnknown;
    }
}

static uint32_t stated_version(struct span text)
{
    static const char label[] = "; Version: 1.";
    const uint8_t *found =
        text.size ? memmem(text.data, text.size - 1, label, strlen(label)) : nullptr;
    const uint32_t minor = found ? found[strlen(label)] - (uint32_t)'0' : 0;
    return 0x10000 | (minor <= 9 ? minor << 8 : 0);
}

bool spirv_assemble(struct span text, struct buffer *module, struct error *error)
{
    text = text_without_bom(text);
    spv_context context = spvContextCreate(environment);
    spv_binary binary = nullptr;
    spv_diagnostic diagnostic = nullptr;
    const spv_result_t result =
        spvTextToBinary(context, (const char *)text.data, text.size, &binary, &diagnostic);
    if (result == SPV_SUCCESS) {
        binary->code[SPIRV_VERSION_WORD] = stated_version(text);
        buffer_append(module, binary->code, binary->wordCount * sizeof(uint32_t));
    }
    spvBinaryDestroy(binary);
    return finish(context, result, diagnostic, "cannot assemble SPIR-V", error) &&
           (!module->failed || error_out_of_memory(error));
}

bool spirv_disassemble(const uint32_t *words, size_t count, struct buffer *text,
                       struct error *error)
{
    spv_context context = spvContextCreate(environment);
    spv_text printed = nullptr;
    spv_diagnostic diagnostic = nullptr;
    const spv_result_t result = spvBinaryToText(
        context, words, count, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &printed, &diagnostic);
    if (result == SPV_SUCCESS)
        buffer_printf(text, "%s", printed->str);
    spvTextDestroy(printed);
    return finish(context, result, diagnostic, "cannot disassemble SPIR-V", error) &&
           (!text->failed || error_out_of_memory(error));
}
