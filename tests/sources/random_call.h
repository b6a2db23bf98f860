/* Calls to vkd3d_shader_compile with every struct that it reads, filled at random to suit a shader.
 */
#ifndef TESTS_SOURCES_RANDOM_CALL_H
#define TESTS_SOURCES_RANDOM_CALL_H

#include "common/buffer.h"

#include <vkd3d_shader.h>

#define MAX_ENTRIES 400

struct call {
    struct vkd3d_shader_compile_info info;
    struct vkd3d_shader_compile_option options[2];
    struct vkd3d_shader_interface_info interface;
    struct vkd3d_shader_resource_binding bindings[MAX_ENTRIES];
    struct vkd3d_shader_push_constant_buffer push_constants[MAX_ENTRIES];
    struct vkd3d_shader_combined_resource_sampler combined[MAX_ENTRIES];
    struct vkd3d_shader_uav_counter_binding counters[MAX_ENTRIES];
    struct vkd3d_shader_spirv_target_info target;
    struct vkd3d_shader_parameter parameter;
    unsigned swizzles[2];
    struct vkd3d_shader_spirv_domain_shader_target_info domain;
    struct vkd3d_shader_transform_feedback_info feedback;
    struct vkd3d_shader_transform_feedback_element elements[3];
    unsigned stride;
};

struct vkd3d_shader_compile_info plain_call(struct span dxbc);
void random_call(struct span dxbc, uint64_t *seed, struct call *call);

#endif
