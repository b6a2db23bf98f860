#include "bench/direct.h"

#include <cstring>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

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
    *size = words.size() * sizeof words[0];
    void *module = malloc(*size);
    return module ? memcpy(module, words.data(), *size) : nullptr;
}
