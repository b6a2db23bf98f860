#include "client-lib/shims/vkd3d_request.h"

#include "common/bounds.h"

struct chain {
    const struct vkd3d_shader_interface_info *interface;
    const struct vkd3d_shader_transform_feedback_info *feedback;
    const struct vkd3d_shader_spirv_target_info *target;
    const struct vkd3d_shader_spirv_domain_shader_target_info *domain;
};

struct chain_link {
    enum vkd3d_shader_structure_type type;
    const void *next;
};

static bool read_chain(const void *next, struct chain *chain)
{
    for (const struct chain_link *link; (link = next); next = link->next) {
        if (link->type == VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO && !chain->interface)
            chain->interface = next;
        else if (link->type == VKD3D_SHADER_STRUCTURE_TYPE_TRANSFORM_FEEDBACK_INFO &&
                 !chain->feedback)
            chain->feedback = next;
        else if (link->type == VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO && !chain->target)
            chain->target = next;
        else if (link->type == VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_DOMAIN_SHADER_TARGET_INFO &&
                 !chain->domain)
            chain->domain = next;
        else
            return false;
    }
    /* vkd3d reads each of these only together with the other. */
    return (!chain->feedback || chain->interface) && (!chain->domain || chain->target);
}

/* Each option is set at most once, and is 0 by default. */
static void set_option(struct vkd3d_request *made, shc_option_id id, uint32_t value)
{
    if (value)
        made->options[made->request.option_count++] = (shc_option){id, value};
}

static bool add_options(const struct vkd3d_shader_compile_info *info, struct vkd3d_request *made)
{
    bool strips = false;
    bool has_storage_buffers = false;
    for (unsigned i = 0; i < info->option_count; i++) {
        const struct vkd3d_shader_compile_option option = info->options[i];
        if (option.name == VKD3D_SHADER_COMPILE_OPTION_STRIP_DEBUG)
            strips = option.value;
        else if (option.name == VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV && option.value <= 1)
            has_storage_buffers = option.value;
        else if (option.name != VKD3D_SHADER_COMPILE_OPTION_FORMATTING) /* only for text */
            return false;
    }
    set_option(made, SHC_OPTION_DXBC_STRIP_DEBUG, strips);
    set_option(made, SHC_OPTION_DXBC_STORAGE_BUFFER_UAVS, has_storage_buffers);
    return true;
}

static bool add_parameter(const struct vkd3d_shader_parameter *parameter,
                          struct vkd3d_request *made)
{
    if (parameter->name != VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT ||
        parameter->data_type != VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32)
        return false;
    if (parameter->type == VKD3D_SHADER_PARAMETER_TYPE_SPECIALIZATION_CONSTANT) {
        set_option(made, SHC_OPTION_DXBC_SAMPLE_COUNT_ID, parameter->u.specialization_constant.id);
        return true;
    }
    const uint32_t count = parameter->u.immediate_constant.u.u32;
    set_option(made, SHC_OPTION_DXBC_SAMPLE_COUNT, count);
    return parameter->type == VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT && count;
}

static bool add_target(const struct vkd3d_shader_spirv_target_info *target,
                       struct vkd3d_request *made)
{
    const bool is_opengl = target->environment == VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5;
    if ((!is_opengl && target->environment != VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_0) ||
        (target->entry_point && !*target->entry_point) || target->parameter_count > 1)
        return false;
    for (unsigned i = 0; i < target->extension_count; i++)
        if (target->extensions[i] != VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION)
            return false;
    set_option(made, SHC_OPTION_DXBC_OPENGL, is_opengl);
    set_option(made, SHC_OPTION_DXBC_DEMOTE_TO_HELPER, target->extension_count > 0);
    set_option(made, SHC_OPTION_DXBC_DUAL_SOURCE_BLENDING, target->dual_source_blending);
    made->request.entry_point = target->entry_point;
    made->request.output_swizzles = target->output_swizzles;
    made->request.output_swizzle_count = target->output_swizzle_count;
    return !target->parameter_count || add_parameter(target->parameters, made);
}

static bool add_domain(const struct vkd3d_shader_spirv_domain_shader_target_info *domain,
                       struct vkd3d_request *made)
{
    set_option(made, SHC_OPTION_DXBC_OUTPUT_PRIMITIVE, domain->output_primitive);
    set_option(made, SHC_OPTION_DXBC_PARTITIONING, domain->partitioning);
    return domain->output_primitive && domain->partitioning;
}

static bool add_feedback(const struct vkd3d_shader_transform_feedback_info *feedback,
                         struct vkd3d_request *made)
{
    for (unsigned i = 0; i < feedback->element_count; i++) {
        const struct vkd3d_shader_transform_feedback_element *from = &feedback->elements[i];
        const shc_feedback entry = {from->semantic_name,   from->semantic_index,
                                    from->stream_index,    from->component_index,
                                    from->component_count, from->output_slot};
        if (entry.semantic && !*entry.semantic)
            return false;
        buffer_append(&made->feedback, &entry, sizeof entry);
    }
    made->request.feedback = (const shc_feedback *)made->feedback.data;
    made->request.feedback_count = feedback->element_count;
    made->request.feedback_strides = feedback->buffer_strides;
    made->request.feedback_stride_count = feedback->buffer_stride_count;
    return !made->feedback.failed;
}

#define ANY_VIEW (VKD3D_SHADER_BINDING_FLAG_BUFFER | VKD3D_SHADER_BINDING_FLAG_IMAGE)

/* Completes an entry with what every kind of binding has. */
static inline bool place(shc_register *entry, enum vkd3d_shader_visibility visibility,
                         unsigned flags, struct vkd3d_shader_descriptor_binding binding)
{
    static const shc_stage stages[] = {SHC_STAGE_ANY,          SHC_STAGE_VERTEX,
                                       SHC_STAGE_TESS_CONTROL, SHC_STAGE_TESS_EVALUATION,
                                       SHC_STAGE_GEOMETRY,     SHC_STAGE_FRAGMENT};
    const bool is_graphics = (unsigned)visibility < ARRAY_SIZE(stages);
    entry->stage = is_graphics ? stages[visibility] : SHC_STAGE_COMPUTE;
    entry->view = flags == ANY_VIEW                           ? SHC_VIEW_ANY
                  : flags == VKD3D_SHADER_BINDING_FLAG_BUFFER ? SHC_VIEW_BUFFER
                                                              : SHC_VIEW_IMAGE;
    entry->set = binding.set;
    entry->binding = binding.binding;
    entry->count = binding.count;
    return (is_graphics || visibility == VKD3D_SHADER_VISIBILITY_COMPUTE) && flags &&
           flags <= ANY_VIEW && binding.count;
}

static bool add_interface(const struct vkd3d_shader_interface_info *interface,
                          struct vkd3d_request *made)
{
    const uint64_t count = (uint64_t)interface->binding_count + interface->uav_counter_count +
                           interface->push_constant_buffer_count +
                           interface->combined_sampler_count;
    shc_register *entry = count <= LIMIT_LIST_ENTRIES
                              ? buffer_extend(&made->registers, (size_t)count * sizeof *entry)
                              : nullptr;
    if (!entry)
        return false;
    made->request.registers = entry;
    made->request.register_count = (size_t)count;
    bool is_known = true;
    for (unsigned i = 0; i < interface->binding_count; i++, entry++) {
        const struct vkd3d_shader_resource_binding *from = &interface->bindings[i];
        *entry = (shc_register){.type = (shc_register_type)from->type,
                                .space = from->register_space,
                                .index = from->register_index};
        is_known &= entry->type <= SHC_REGISTER_SAMPLER &&
                    place(entry, from->shader_visibility, from->flags, from->binding);
    }
    for (unsigned i = 0; i < interface->uav_counter_count; i++, entry++) {
        const struct vkd3d_shader_uav_counter_binding *from = &interface->uav_counters[i];
        *entry = (shc_register){.type = SHC_REGISTER_UAV_COUNTER,
                                .space = from->register_space,
                                .index = from->register_index};
        is_known &= !from->offset && place(entry, from->shader_visibility, ANY_VIEW, from->binding);
    }
    for (unsigned i = 0; i < interface->push_constant_buffer_count; i++, entry++) {
        const struct vkd3d_shader_push_constant_buffer *from = &interface->push_constant_buffers[i];
        *entry = (shc_register){.type = SHC_REGISTER_PUSH_CONSTANTS,
                                .space = from->register_space,
                                .index = from->register_index,
                                .offset = from->offset};
        is_known &= place(entry, from->shader_visibility, ANY_VIEW,
                          (struct vkd3d_shader_descriptor_binding){.count = 1});
    }
    for (unsigned i = 0; i < interface->combined_sampler_count; i++, entry++) {
        const struct vkd3d_shader_combined_resource_sampler *from =
            &interface->combined_samplers[i];
        *entry = (shc_register){.type = SHC_REGISTER_COMBINED_SAMPLER,
                                .space = from->resource_space,
                                .index = from->resource_index,
                                .sampler_space = from->sampler_space,
                                .sampler_index = from->sampler_index};
        is_known &= place(entry, from->shader_visibility, from->flags, from->binding);
    }
    return is_known;
}

bool vkd3d_request_make(const struct vkd3d_shader_compile_info *info, uint32_t compiler_id,
                        struct vkd3d_request *made)
{
    made->request = (shc_request){.code = info->source.code,
                                  .size = info->source.size,
                                  .language = SHC_LANGUAGE_DXBC,
                                  .target = SHC_TARGET_SPIRV,
                                  .options = made->options};
    made->registers = buffer_over(made->usual_registers, sizeof made->usual_registers);
    made->feedback = (struct buffer){};
    set_option(made, SHC_OPTION_DXBC_COMPILER, compiler_id);
    struct chain chain = {};
    return info->type == VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO &&
           info->source_type == VKD3D_SHADER_SOURCE_DXBC_TPF &&
           info->target_type == VKD3D_SHADER_TARGET_SPIRV_BINARY && info->source.code &&
           info->source.size && info->source.size <= LIMIT_INPUT_BYTES &&
           read_chain(info->next, &chain) && add_options(info, made) &&
           (!chain.interface || add_interface(chain.interface, made)) &&
           (!chain.feedback || add_feedback(chain.feedback, made)) &&
           (!chain.target || add_target(chain.target, made)) &&
           (!chain.domain || add_domain(chain.domain, made));
}

void vkd3d_request_free(struct vkd3d_request *made)
{
    buffer_free(&made->registers);
    buffer_free(&made->feedback);
}
