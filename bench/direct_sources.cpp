#include "bench/direct.h"

#include <cstring>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <spirv-tools/libspirv.hpp>
#include <vkd3d_shader.h>

static void *copy_out(const std::vector<uint32_t> &words, size_t *size)
{
    *size = words.size() * sizeof words[0];
    void *module = malloc(*size);
    return module ? memcpy(module, words.data(), *size) : nullptr;
}

void *direct_glslang(const shc_request *request, size_t *size)
{
    using namespace glslang;
    static const bool is_ready = InitializeProcess();
    const bool is_hlsl = request->language == SHC_LANGUAGE_HLSL;
    const auto rules = EShMessages(EShMsgSpvRules | EShMsgVulkanRules |
                                   (is_hlsl ? EShMsgReadHlsl : EShMsgDefault));
    const char *text = static_cast<const char *>(request->code);
    TShader shader(EShLangFragment);
    shader.setStrings(&text, 1);
    shader.setEntryPoint("main");
    shader.setEnvInput(is_hlsl ? EShSourceHlsl : EShSourceGlsl, EShLangFragment, EShClientVulkan,
                       100);
    shader.setEnvClient(EShClientVulkan, EShTargetVulkan_1_0);
    shader.setEnvTarget(EShTargetSpv, EShTargetSpv_1_0);
    TProgram program;
    program.addShader(&shader);
    if (!is_ready || !shader.parse(GetDefaultResources(), 100, false, rules) ||
        !program.link(rules) || !program.mapIO())
        return nullptr;
    SpvOptions options;
    options.disableOptimizer = false; /* as glslangValidator, which legalizes HLSL */
    std::vector<uint32_t> words;
    GlslangToSpv(*program.getIntermediate(EShLangFragment), words, &options);
    return copy_out(words, size);
}

void *direct_assembler(const shc_request *request, size_t *size)
{
    const spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_0);
    std::vector<uint32_t> words;
    return tools.Assemble(static_cast<const char *>(request->code), request->size, &words,
                          SPV_TEXT_TO_BINARY_OPTION_NONE)
               ? copy_out(words, size)
               : nullptr;
}

void *direct_vkd3d(const shc_request *request, size_t *size)
{
    vkd3d_shader_compile_info info = {};
    info.source = {request->code, request->size};
    info.source_type = VKD3D_SHADER_SOURCE_DXBC_TPF;
    info.target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY;
    vkd3d_shader_code code = {};
    vkd3d_shader_compile(&info, &code, nullptr);
    *size = code.size;
    return const_cast<void *>(code.code);
}
