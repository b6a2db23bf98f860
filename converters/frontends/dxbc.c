/* DXBC to SPIR-V through libvkd3d-shader, which keeps nothing on the heap between calls. */
#include "common/request/dxbc.h"
#include "common/request/fields.h"
#include "converters/frontends/frontends.h"

#include <vkd3d_shader.h>

#define ITEMS(buffer, type) \
    (const struct type *)(buffer).data, (unsigned)((buffer).size / sizeof(struct type))

/* The request's lists as arrays of vkd3d's structs. */
struct arrays {
    struct buffer bindings;
    struct buffer push_constants;
    struct buffer combined_samplers;
    struct buffer counters;
    struct buffer feedback;
};

/* Normalization has left only this stage's entries. */
static void add_register(struct arrays *arrays, const shc_register *entry)
{
    const enum vkd3d_shader_visibility all = VKD3D_SHADER_VISIBILITY_ALL;
    const struct vkd3d_shader_descriptor_binding place = {entry->set, entry->binding, entry->count};
    const unsigned flags = (entry->view != SHC_VIEW_IMAGE ? VKD3D_SHADER_BINDING_FLAG_BUFFER : 0U) |
                           (entry->view != SHC_VIEW_BUFFER ? VKD3D_SHADER_BINDING_FLAG_IMAGE : 0U);
    if (entry->type == SHC_REGISTER_UAV_COUNTER) {
        const struct vkd3d_shader_uav_counter_binding counter = {entry->space, entry->index, all,
                                                                 place, 0};
        buffer_append(&arrays->counters, &counter, sizeof counter);
    } else if (entry->type == SHC_REGISTER_PUSH_CONSTANTS) {
        /* The shader's declaration gives the size; vkd3d only warns if this one is less. */
        const struct vkd3d_shader_push_constant_buffer constants = {entry->space, entry->index, all,
                                                                    entry->offset, UINT32_MAX};
        buffer_append(&arrays->push_constants, &constants, sizeof constants);
    } else if (entry->type == SHC_REGISTER_COMBINED_SAMPLER) {
        const struct vkd3d_shader_combined_resource_sampler combined = {
            entry->space, entry->index, entry->sampler_space, entry->sampler_index, all,
            flags,        place};
        buffer_append(&arrays->combined_samplers, &combined, sizeof combined);
    } else {
        const struct vkd3d_shader_resource_binding binding = {
            (enum vkd3d_shader_descriptor_type)entry->type,
            entry->space,
            entry->index,
            all,
            flags,
            place};
        buffer_append(&arrays->bindings, &binding, sizeof binding);
    }
}

static void add_feedback(struct arrays *arrays, const shc_feedback *entry)
{
    const struct vkd3d_shader_transform_feedback_element element = {entry->stream,
                                                                    entry->semantic,
                                                                    entry->semantic_index,
                                                                    (uint8_t)entry->component,
                                                                    (uint8_t)entry->component_count,
                                                                    (uint8_t)entry->buffer};
    buffer_append(&arrays->feedback, &element, sizeof element);
}

static struct vkd3d_shader_parameter sample_count_parameter(const shc_request *request)
{
    const uint32_t count = request_option(request, SHC_OPTION_DXBC_SAMPLE_COUNT);
    struct vkd3d_shader_parameter parameter = {
        .name = VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT,
        .type = count ? VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT
                      : VKD3D_SHADER_PARAMETER_TYPE_SPECIALIZATION_CONSTANT,
        .data_type = VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32};
    if (count)
        parameter.u.immediate_constant.u.u32 = count;
    else
        parameter.u.specialization_constant.id =
            request_option(request, SHC_OPTION_DXBC_SAMPLE_COUNT_ID);
    return parameter;
}

static bool run_vkd3d(const shc_request *request, struct span input, const void *chain,
                      struct buffer *module, struct error *error)
{
    const struct vkd3d_shader_compile_option options[] = {
        {VKD3D_SHADER_COMPILE_OPTION_STRIP_DEBUG,
         request_option(request, SHC_OPTION_DXBC_STRIP_DEBUG)},
        {VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV,
         request_option(request, SHC_OPTION_DXBC_STORAGE_BUFFER_UAVS)}};
    const struct vkd3d_shader_compile_info info = {.type = VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO,
                                                   .next = chain,
                                                   .source = {input.data, input.size},
                                                   .source_type = VKD3D_SHADER_SOURCE_DXBC_TPF,
                                                   .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY,
                                                   .options = options,
                                                   .option_count = ARRAY_SIZE(options),
                                                   .log_level = VKD3D_SHADER_LOG_ERROR,
                                                   .source_name = SHC_SOURCE_NAME};
    struct vkd3d_shader_code code = {};
    char *messages = nullptr;
    const int status = vkd3d_shader_compile(&info, &code, &messages);
    if (status >= 0)
        buffer_append(module, code.code, code.size);
    else if (messages && *messages)
        error_set(error, SHC_ERROR_CONVERSION, "%.*s", (int)strcspn(messages, "\n"), messages);
    else
        error_set(error, SHC_ERROR_CONVERSION, "vkd3d cannot read the shader's code (error %d)",
                  status);
    vkd3d_shader_free_shader_code(&code);
    vkd3d_shader_free_messages(messages);
    return status >= 0 && (!module->failed || error_out_of_memory(error));
}

static bool compile_with(const shc_request *request, struct span input, const struct arrays *arrays,
                         struct buffer *module, struct error *error)
{
    static const enum vkd3d_shader_spirv_extension demote =
        VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION;
    const struct vkd3d_shader_parameter sample_count = sample_count_parameter(request);
    const struct vkd3d_shader_spirv_domain_shader_target_info domain = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_DOMAIN_SHADER_TARGET_INFO,
        .output_primitive = request_option(request, SHC_OPTION_DXBC_OUTPUT_PRIMITIVE),
        .partitioning = request_option(request, SHC_OPTION_DXBC_PARTITIONING)};
    if (!domain.output_primitive != !domain.partitioning)
        return error_set(error, SHC_ERROR_INVALID,
                         "give both dxbc_output_primitive and dxbc_partitioning, or neither");
    const struct vkd3d_shader_spirv_target_info target = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO,
        .next = domain.partitioning ? &domain : nullptr,
        .entry_point = request->entry_point,
        .environment = request_option(request, SHC_OPTION_DXBC_OPENGL)
                           ? VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5
                           : VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_0,
        .extensions = &demote,
        .extension_count = request_option(request, SHC_OPTION_DXBC_DEMOTE_TO_HELPER),
        .parameters = &sample_count,
        .parameter_count = 1,
        .dual_source_blending = request_option(request, SHC_OPTION_DXBC_DUAL_SOURCE_BLENDING),
        .output_swizzles = request->output_swizzles,
        .output_swizzle_count = (unsigned)request->output_swizzle_count};
    const struct vkd3d_shader_transform_feedback_info feedback = {
        VKD3D_SHADER_STRUCTURE_TYPE_TRANSFORM_FEEDBACK_INFO, &target,
        ITEMS(arrays->feedback, vkd3d_shader_transform_feedback_element), request->feedback_strides,
        (unsigned)request->feedback_stride_count};
    const struct vkd3d_shader_interface_info interface = {
        VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO,
        &feedback,
        ITEMS(arrays->bindings, vkd3d_shader_resource_binding),
        ITEMS(arrays->push_constants, vkd3d_shader_push_constant_buffer),
        ITEMS(arrays->combined_samplers, vkd3d_shader_combined_resource_sampler),
        ITEMS(arrays->counters, vkd3d_shader_uav_counter_binding)};
    return run_vkd3d(request, input, &interface, module, error);
}

bool dxbc_compile(const shc_request *request, struct span input, struct buffer *module,
                  struct error *error)
{
    const char *version = vkd3d_shader_get_version(nullptr, nullptr);
    const uint32_t wanted = request_option(request, SHC_OPTION_DXBC_COMPILER);
    if (wanted && wanted != dxbc_compiler_id(version))
        return error_set(error, SHC_ERROR_UNSUPPORTED,
                         "dxbc_compiler asks for another release than the daemon's %s", version);

    struct arrays arrays = {};
    for (size_t i = 0; i < request->register_count; i++)
        add_register(&arrays, &request->registers[i]);
    for (size_t i = 0; i < request->feedback_count; i++)
        add_feedback(&arrays, &request->feedback[i]);
    struct buffer *all[] = {&arrays.bindings, &arrays.push_constants, &arrays.combined_samplers,
                            &arrays.counters, &arrays.feedback};
    bool is_whole = true;
    for (size_t i = 0; i < ARRAY_SIZE(all); i++)
        is_whole &= !all[i]->failed;
    const bool compiled = is_whole ? compile_with(request, input, &arrays, module, error)
                                   : error_out_of_memory(error);
    for (size_t i = 0; i < ARRAY_SIZE(all); i++)
        buffer_free(all[i]);
    return compiled;
}
