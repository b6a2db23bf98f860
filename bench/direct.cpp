#include "bench/direct.h"

#include <cstring>
#include <spirv_cross/spirv_hlsl.hpp>
#include <spirv_cross/spirv_msl.hpp>

char *direct_msl(const shc_request *request)
try {
    spirv_cross::CompilerMSL compiler(static_cast<const uint32_t *>(request->code),
                                      request->size / 4);
    auto options = compiler.get_msl_options();
    options.set_msl_version(2, 3);
    compiler.set_msl_options(options);
    for (size_t i = 0; i < request->binding_count; i++) {
        const shc_binding &entry = request->bindings[i];
        spirv_cross::MSLResourceBinding binding;
        binding.stage = static_cast<spv::ExecutionModel>(entry.stage - SHC_STAGE_VERTEX);
        binding.desc_set = entry.set;
        binding.binding = entry.binding;
        binding.count = entry.count;
        binding.msl_buffer = entry.buffer;
        binding.msl_texture = entry.texture;
        binding.msl_sampler = entry.sampler;
        compiler.add_msl_resource_binding(binding);
    }
    return strdup(compiler.compile().c_str());
} catch (const std::exception &) {
    return nullptr;
}

char *direct_glsl(const shc_request *request)
try {
    spirv_cross::CompilerGLSL compiler(static_cast<const uint32_t *>(request->code),
                                       request->size / 4);
    auto options = compiler.get_common_options();
    options.es = request->target == SHC_TARGET_ESSL;
    options.version = options.es ? 320 : 450;
    options.vulkan_semantics = true;
    compiler.set_common_options(options);
    return strdup(compiler.compile().c_str());
} catch (const std::exception &) {
    return nullptr;
}

char *direct_hlsl(const shc_request *request)
try {
    spirv_cross::CompilerHLSL compiler(static_cast<const uint32_t *>(request->code),
                                       request->size / 4);
    auto options = compiler.get_hlsl_options();
    options.shader_model = 51;
    compiler.set_hlsl_options(options);
    compiler.remap_num_workgroups_builtin();
    return strdup(compiler.compile().c_str());
} catch (const std::exception &) {
    return nullptr;
}
