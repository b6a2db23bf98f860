#include "tests/sources/random_call.h"

#include "tests/support/suite.h"

#define ANY_VIEW (VKD3D_SHADER_BINDING_FLAG_BUFFER | VKD3D_SHADER_BINDING_FLAG_IMAGE)

struct vkd3d_shader_compile_info plain_call(struct span dxbc)
{
    return (struct vkd3d_shader_compile_info){.source = {dxbc.data, dxbc.size},
                                              .source_type = VKD3D_SHADER_SOURCE_DXBC_TPF,
                                              .target_type = VKD3D_SHADER_TARGET_SPIRV_BINARY};
}

static enum vkd3d_shader_visibility random_visibility(uint64_t *seed)
{
    const uint32_t choice = random_below(seed, 7);
    return choice == 6 ? VKD3D_SHADER_VISIBILITY_COMPUTE : (enum vkd3d_shader_visibility)choice;
}

static struct vkd3d_shader_descriptor_binding random_place(uint64_t *seed)
{
    const uint32_t set = random_below(seed, 3);
    return (struct vkd3d_shader_descriptor_binding){set, random_below(seed, 50), 1};
}

/* An entry that may not apply, for another stage, view or register, comes before one that does. */
static void add_entries(const struct vkd3d_shader_descriptor_info *descriptor, uint64_t *seed,
                        struct call *call)
{
    struct vkd3d_shader_interface_info *interface = &call->interface;
    for (int is_sure = 0; is_sure < 2; is_sure++) {
        const unsigned space = descriptor->register_space;
        const unsigned index = descriptor->register_index + (is_sure ? 0 : random_below(seed, 2));
        const enum vkd3d_shader_visibility visibility =
            is_sure ? VKD3D_SHADER_VISIBILITY_ALL : random_visibility(seed);
        const unsigned flags = is_sure ? ANY_VIEW : 1 + random_below(seed, ANY_VIEW);
        call->bindings[interface->binding_count++] = (struct vkd3d_shader_resource_binding){
            descriptor->type, space, index, visibility, flags, random_place(seed)};
        if (descriptor->type == VKD3D_SHADER_DESCRIPTOR_TYPE_UAV)
            call->counters[interface->uav_counter_count++] =
                (struct vkd3d_shader_uav_counter_binding){space, index, visibility,
                                                          random_place(seed), 0};
        if (descriptor->type == VKD3D_SHADER_DESCRIPTOR_TYPE_CBV && !random_below(seed, 3))
            call->push_constants[interface->push_constant_buffer_count++] =
                (struct vkd3d_shader_push_constant_buffer){space, index, visibility,
                                                           16 * random_below(seed, 8), 64};
    }
}

/* vkd3d needs every pair that the shader may sample with, or none. */
static void combine_all(const struct vkd3d_shader_scan_descriptor_info *scan, uint64_t *seed,
                        struct call *call)
{
    const struct vkd3d_shader_descriptor_info *end = scan->descriptors + scan->descriptor_count;
    for (const struct vkd3d_shader_descriptor_info *image = scan->descriptors; image < end;
         image++) {
        if (image->type != VKD3D_SHADER_DESCRIPTOR_TYPE_SRV ||
            image->resource_type == VKD3D_SHADER_RESOURCE_BUFFER)
            continue;
        for (const struct vkd3d_shader_descriptor_info *other = scan->descriptors; other < end;
             other++) {
            if (other != image && other->type != VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER)
                continue;
            ck_assert(call->interface.combined_sampler_count < MAX_ENTRIES);
            call->combined[call->interface.combined_sampler_count++] =
                (struct vkd3d_shader_combined_resource_sampler){
                    image->register_space,
                    image->register_index,
                    other == image ? 0 : other->register_space,
                    other == image ? VKD3D_SHADER_DUMMY_SAMPLER_INDEX : other->register_index,
                    VKD3D_SHADER_VISIBILITY_ALL,
                    ANY_VIEW,
                    random_place(seed)};
        }
    }
}

static void fill_interface(uint64_t *seed, struct call *call)
{
    struct vkd3d_shader_scan_descriptor_info scan = {
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO};
    struct vkd3d_shader_compile_info info = call->info;
    info.next = &scan;
    ck_assert(vkd3d_shader_scan(&info, nullptr) == VKD3D_OK &&
              scan.descriptor_count <= MAX_ENTRIES / 2);
    call->interface =
        (struct vkd3d_shader_interface_info){.type = VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO,
                                             .bindings = call->bindings,
                                             .push_constant_buffers = call->push_constants,
                                             .combined_samplers = call->combined,
                                             .uav_counters = call->counters};
    for (unsigned i = 0; i < scan.descriptor_count; i++)
        add_entries(&scan.descriptors[i], seed, call);
    if (!random_below(seed, 4) && scan.descriptor_count)
        combine_all(&scan, seed, call);
    vkd3d_shader_free_scan_descriptor_info(&scan);
}

static void fill_target(uint64_t *seed, struct call *call)
{
    static const enum vkd3d_shader_spirv_extension demote =
        VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION;
    static const char *const entry_points[] = {nullptr, "main", "start"};
    call->parameter = (struct vkd3d_shader_parameter){
        .name = VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT,
        .type = VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT + random_below(seed, 2),
        .data_type = VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32};
    call->parameter.u.immediate_constant.u.u32 = 1 + random_below(seed, 4);
    call->swizzles[0] =
        random_below(seed, 2) ? VKD3D_SHADER_SWIZZLE(W, X, Y, Z) : VKD3D_SHADER_NO_SWIZZLE;
    call->swizzles[1] = VKD3D_SHADER_SWIZZLE(Z, Y, X, W);
    struct vkd3d_shader_spirv_target_info *target = &call->target;
    *target = (struct vkd3d_shader_spirv_target_info){
        .type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO,
        .extensions = &demote,
        .parameters = &call->parameter,
        .output_swizzles = call->swizzles};
    target->entry_point = entry_points[random_below(seed, ARRAY_SIZE(entry_points))];
    target->environment = VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5 + random_below(seed, 2);
    target->extension_count = random_below(seed, 2);
    target->parameter_count = random_below(seed, 2);
    target->dual_source_blending = random_below(seed, 2);
    target->output_swizzle_count = random_below(seed, 3);
    call->domain.type = VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_DOMAIN_SHADER_TARGET_INFO;
    call->domain.output_primitive = 1 + random_below(seed, 4);
    call->domain.partitioning = 1 + random_below(seed, 4);
    target->next = random_below(seed, 2) ? &call->domain : nullptr;
}

static void fill_feedback(uint64_t *seed, struct call *call)
{
    const uint8_t slot = (uint8_t)random_below(seed, 2);
    const struct vkd3d_shader_transform_feedback_element elements[] = {
        {0, "GAP", 0, 0, (uint8_t)(1 + random_below(seed, 3)), slot},
        {0, "sv_position", 0, 0, 4, slot},
        {0, "COLOR", 0, 0, 4, 0}};
    memcpy(call->elements, elements, sizeof elements);
    call->stride = 64 + 16 * random_below(seed, 3);
    call->feedback = (struct vkd3d_shader_transform_feedback_info){
        VKD3D_SHADER_STRUCTURE_TYPE_TRANSFORM_FEEDBACK_INFO,
        call->interface.next,
        call->elements,
        ARRAY_SIZE(elements),
        &call->stride,
        random_below(seed, 2)};
}

/* vkd3d's own result for bufinfo on a storage buffer differs from call to call. */
static bool may_have_bufinfo(struct span dxbc)
{
    for (struct reader reader = reader_of(dxbc); !reader.failed;) {
        const uint32_t word = reader_u32(&reader);
        if ((word & 0xffffff) == 0x79 && word >> 24)
            return true;
    }
    return false;
}

void random_call(struct span dxbc, uint64_t *seed, struct call *call)
{
    *call = (struct call){.info = plain_call(dxbc)};
    call->options[0] = (struct vkd3d_shader_compile_option){VKD3D_SHADER_COMPILE_OPTION_STRIP_DEBUG,
                                                            random_below(seed, 2)};
    call->options[1] = (struct vkd3d_shader_compile_option){
        VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV, random_below(seed, 2) && !may_have_bufinfo(dxbc)};
    call->info.options = call->options;
    call->info.option_count = ARRAY_SIZE(call->options);
    fill_interface(seed, call);
    call->info.next = &call->interface;
    if (random_below(seed, 4)) {
        fill_target(seed, call);
        call->interface.next = &call->target;
    }
    if (random_below(seed, 2)) {
        fill_feedback(seed, call);
        call->interface.next = &call->feedback;
    }
}
