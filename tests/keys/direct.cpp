#include "tests/keys/direct.h"

#include <spirv_cross/spirv_cross_util.hpp>
#include <spirv_cross/spirv_hlsl.hpp>
#include <spirv_cross/spirv_msl.hpp>

#include <cstring>

using namespace spirv_cross;

namespace
{

struct {
    shc_result result;
    std::string code;
    std::string message;
    std::string function_name;
    std::vector<shc_macro> macros;
    std::vector<shc_assigned_binding> bindings;
    std::vector<shc_assigned_location> locations;
} last;

/* ---- Options: each goes to whichever struct has a member of its name ---- */

template <class Member> bool store(Member &member, uint32_t value)
{
    if constexpr (std::is_same_v<Member, float>)
        memcpy(&member, &value, sizeof value);
    else
        member = Member(value);
    return true;
}

#define OPTION(id, name, ...)                                                                  \
    template <class Options>                                                                   \
    auto set_##name(Options *options, uint32_t value) -> decltype(store(options->name, value)) \
    {                                                                                          \
        return store(options->name, value);                                                    \
    }                                                                                          \
    bool set_##name(void *, uint32_t)                                                          \
    {                                                                                          \
        return false;                                                                          \
    }
#include "common/request/options.def"
#undef OPTION

template <class Options> bool set_by_name(Options &options, shc_option option)
{
    switch (option.id) {
#define OPTION(id, name, ...) \
    case SHC_OPTION_##id:     \
        return set_##name(&options, option.value);
#include "common/request/options.def"
#undef OPTION
    default:
        return false;
    }
}

/* Where two structs have a field of one name, the later option has a prefix. Returns the option
 * that names the field for this struct, or none for the other struct's. */
shc_option unprefixed(shc_option option, shc_option_id prefixed, shc_option_id plain)
{
    if (option.id == plain)
        return {};
    return {option.id == prefixed ? plain : option.id, option.value};
}

bool set_common(CompilerGLSL::Options &options, shc_option option)
{
    option =
        unprefixed(option, SHC_OPTION_GLSL_USE_ENTRY_POINT_NAME, SHC_OPTION_USE_ENTRY_POINT_NAME);
    return set_by_name(options, option) || set_by_name(options.vertex, option) ||
           set_by_name(options.fragment, option);
}

bool set_hlsl(CompilerHLSL::Options &options, shc_option option)
{
    return set_by_name(options, unprefixed(option, SHC_OPTION_HLSL_TESS_DOMAIN_ORIGIN_LOWER_LEFT,
                                           SHC_OPTION_TESS_DOMAIN_ORIGIN_LOWER_LEFT));
}

uint32_t option_value(const shc_request &request, shc_option_id id)
{
    uint32_t value = 0;
    for (size_t i = 0; i < request.option_count; i++)
        value = request.options[i].id == id ? request.options[i].value : value;
    return value;
}

/* ---- All targets ---- */

spv::ExecutionModel model_of(shc_stage stage)
{
    using namespace spv;
    static const ExecutionModel models[] = {ExecutionModelMax,
                                            ExecutionModelVertex,
                                            ExecutionModelTessellationControl,
                                            ExecutionModelTessellationEvaluation,
                                            ExecutionModelGeometry,
                                            ExecutionModelFragment,
                                            ExecutionModelGLCompute,
                                            ExecutionModelTaskEXT,
                                            ExecutionModelMeshEXT,
                                            ExecutionModelRayGenerationKHR,
                                            ExecutionModelIntersectionKHR,
                                            ExecutionModelAnyHitKHR,
                                            ExecutionModelClosestHitKHR,
                                            ExecutionModelMissKHR,
                                            ExecutionModelCallableKHR};
    return models[stage];
}

spv::ExecutionModel model_for(const Compiler &compiler, shc_stage stage)
{
    return stage ? model_of(stage) : compiler.get_execution_model();
}

template <class Entry> bool applies(const Compiler &compiler, const Entry &entry)
{
    return model_for(compiler, entry.stage) == compiler.get_execution_model();
}

struct Descriptor {
    uint32_t id;
    uint32_t set;
    uint32_t binding;
};

std::vector<Descriptor> descriptors_of(const Compiler &compiler)
{
    const ShaderResources all = compiler.get_shader_resources();
    std::vector<Descriptor> descriptors;
    for (const auto *kind :
         {&all.uniform_buffers, &all.storage_buffers, &all.subpass_inputs, &all.storage_images,
          &all.sampled_images, &all.atomic_counters, &all.acceleration_structures,
          &all.separate_images, &all.separate_samplers})
        for (const Resource &resource : *kind)
            descriptors.push_back(
                {resource.id, compiler.get_decoration(resource.id, spv::DecorationDescriptorSet),
                 compiler.get_decoration(resource.id, spv::DecorationBinding)});
    for (const Resource &resource : all.push_constant_buffers)
        descriptors.push_back({resource.id, kPushConstDescSet, kPushConstBinding});
    return descriptors;
}

std::string set_up(CompilerGLSL &compiler, const shc_request &request)
{
    std::string name;
    for (const EntryPoint &entry : compiler.get_entry_points_and_stages()) {
        if ((request.stage && entry.execution_model != model_of(request.stage)) ||
            (request.entry_point && entry.name != request.entry_point))
            continue;
        compiler.set_entry_point(entry.name, entry.execution_model);
        name = entry.name;
    }
    CompilerGLSL::Options options = compiler.get_common_options();
    /* As with the spirv-cross program, a version means desktop GLSL unless es is given too. */
    options.es &= option_value(request, SHC_OPTION_KEEP_SOURCE_VERSION) != 0;
    for (size_t i = 0; i < request.option_count; i++)
        set_common(options, request.options[i]);
    options.es |= request.target == SHC_TARGET_ESSL;
    compiler.set_common_options(options);
    return name;
}

/* Edits enter a key whole. These are the kinds that could bear on what else does. */
void edit(CompilerGLSL &compiler, const shc_request &request)
{
    ShaderResources resources = compiler.get_shader_resources();
    if (option_value(request, SHC_OPTION_REMOVE_UNUSED_VARIABLES)) {
        resources = compiler.get_shader_resources(compiler.get_active_interface_variables());
        compiler.set_enabled_interface_variables(compiler.get_active_interface_variables());
    }
    for (const auto &blocks : {resources.uniform_buffers, resources.push_constant_buffers})
        for (size_t i = 0; i < blocks.size() && option_value(request, SHC_OPTION_FLATTEN_UBO); i++)
            compiler.flatten_buffer_block(blocks[i].id);
    for (const shc_edit *at = request.edits; at < request.edits + request.edit_count; at++) {
        if (at->kind == SHC_EDIT_MASK_LOCATION)
            compiler.mask_stage_output_by_location(at->first, at->second);
        else if (at->kind == SHC_EDIT_MASK_BUILTIN)
            compiler.mask_stage_output_by_builtin(spv::BuiltIn(at->first));
        else
            spirv_cross_util::rename_interface_variable(compiler, resources.stage_inputs, at->first,
                                                        at->text);
    }
}

void read_workgroup(const Compiler &compiler, shc_workgroup &workgroup)
{
    SpecializationConstant axes[3];
    compiler.get_work_group_size_specialization_constants(axes[0], axes[1], axes[2]);
    for (uint32_t i = 0; i < 3; i++) {
        workgroup.size[i] =
            axes[i].id ? compiler.get_constant(axes[i].id).scalar()
                       : compiler.get_execution_mode_argument(spv::ExecutionModeLocalSize, i);
        workgroup.spec_id[i] = axes[i].id ? axes[i].constant_id : SHC_NONE;
    }
}

void add_fact(bool holds, shc_fact fact)
{
    last.result.facts.flags |= holds ? uint32_t(fact) : 0;
}

void run(CompilerGLSL &compiler)
{
    try {
        last.code = compiler.compile();
    } catch (const CompilerError &) {
        last.code = compiler.get_partial_source();
        throw;
    }
    read_workgroup(compiler, last.result.facts.workgroup);
    add_fact(compiler.is_position_invariant(), SHC_FACT_POSITION_INVARIANT);
    for (spv::Capability capability : compiler.get_declared_capabilities())
        add_fact(capability == spv::CapabilityPhysicalStorageBufferAddresses,
                 SHC_FACT_USES_PHYSICAL_ADDRESSES);
    for (const SpecializationConstant &constant : compiler.get_specialization_constants()) {
        const std::string name = join("SPIRV_CROSS_CONSTANT_ID_", constant.constant_id);
        if (!last.code.contains("#define " + name + " "))
            continue;
        const auto type =
            compiler.get_type(compiler.get_constant(constant.id).constant_type).basetype;
        const bool real =
            type == SPIRType::Half || type == SPIRType::Float || type == SPIRType::Double;
        const bool negative = type == SPIRType::SByte || type == SPIRType::Short ||
                              type == SPIRType::Int || type == SPIRType::Int64;
        shc_macro macro = {constant.constant_id, real, real || negative, {}};
        name.copy(macro.name, sizeof macro.name - 1);
        last.macros.push_back(macro);
    }
}

/* ---- MSL ---- */

/* Each enum of a sampler is copied as a number, and so must have SPIRV-Cross's values. */
MSLConstexprSampler sampler_of(const shc_sampler &from)
{
    MSLConstexprSampler to;
#define SAME(member) store(to.member, from.member)
    SAME(min_filter), SAME(mag_filter), SAME(mip_filter), SAME(s_address), SAME(t_address);
    SAME(r_address), SAME(border_color), SAME(compare_enable), SAME(compare_func);
    SAME(lod_clamp_enable), SAME(anisotropy_enable), SAME(max_anisotropy);
    SAME(ycbcr_conversion_enable), SAME(resolution), SAME(chroma_filter), SAME(x_chroma_offset);
    SAME(y_chroma_offset), SAME(ycbcr_model), SAME(ycbcr_range);
    to.coord = from.pixel_coordinates ? MSL_SAMPLER_COORD_PIXEL : MSL_SAMPLER_COORD_NORMALIZED;
    to.lod_clamp_min = from.lod_clamp_min;
    to.lod_clamp_max = from.lod_clamp_max;
    to.planes = std::max(from.planes, 1U);
    to.bpc = from.bpc ? from.bpc : to.bpc;
    const shc_swizzle swizzles[] = {from.swizzle_r, from.swizzle_g, from.swizzle_b, from.swizzle_a};
    for (size_t i = 0; i < 4; i++)
        store(to.swizzle[i], swizzles[i]);
    return to;
}

MSLShaderInterfaceVariable variable_of(const shc_variable &from)
{
    MSLShaderInterfaceVariable to;
    SAME(location), SAME(component), SAME(format), SAME(vecsize), SAME(rate);
    to.builtin = from.builtin ? spv::BuiltIn(from.builtin - 1) : spv::BuiltInMax;
    return to;
}

struct Metal : CompilerMSL {
    using CompilerMSL::CompilerMSL;

    /* Read from the type as the text spells it. */
    uint8_t texture_type(uint32_t id)
    {
        static const char *const spellings[] = {
            "1d<",   "1d_array<",   "2d<", "2d_array<",    "2d_ms<",
            "cube<", "cube_array<", "3d<", "2d_ms_array<", "_buffer<"};
        const SPIRType &type = get_type_from_variable(id);
        if (type.basetype != SPIRType::Image && type.basetype != SPIRType::SampledImage)
            return SHC_TEXTURE_NONE;
        const std::string text = image_type_glsl(get_type(type.self), id, 0);
        for (uint8_t i = 0; i < std::size(spellings); i++)
            if (text.contains(spellings[i]))
                return i + 1;
        return SHC_TEXTURE_NONE;
    }

  private:
    /* Newer releases have a third parameter. */
    template <class Self = Metal>
    auto image_type_glsl(const SPIRType &type, uint32_t id, int)
        -> decltype(std::declval<Self>().CompilerMSL::image_type_glsl(type, id, false))
    {
        return static_cast<Self *>(this)->CompilerMSL::image_type_glsl(type, id, false);
    }
    template <class Self = Metal>
    std::string image_type_glsl(const SPIRType &type, uint32_t id, long)
    {
        return static_cast<Self *>(this)->CompilerMSL::image_type_glsl(type, id);
    }
};

void add_msl_lists(Metal &compiler, const shc_request &request)
{
    for (size_t i = 0; i < request.binding_count; i++) {
        const shc_binding &from = request.bindings[i];
        MSLResourceBinding to;
        to.stage = model_for(compiler, from.stage);
        to.basetype = from.type == SHC_RESOURCE_BUFFER    ? SPIRType::Void
                      : from.type == SHC_RESOURCE_IMAGE   ? SPIRType::Image
                      : from.type == SHC_RESOURCE_SAMPLER ? SPIRType::Sampler
                                                          : SPIRType::SampledImage;
        to.desc_set = from.set;
        SAME(binding), SAME(count);
        to.msl_buffer = from.buffer;
        to.msl_texture = from.texture;
        to.msl_sampler = from.sampler;
        compiler.add_msl_resource_binding(to);
    }
    for (const shc_sampler *at = request.samplers; at < request.samplers + request.sampler_count;
         at++)
        if (applies(compiler, *at))
            compiler.remap_constexpr_sampler_by_binding(at->set, at->binding, sampler_of(*at));
    for (size_t i = 0; i < request.dynamic_buffer_count; i++)
        if (const auto &entry = request.dynamic_buffers[i]; applies(compiler, entry))
            compiler.add_dynamic_buffer(entry.set, entry.binding, entry.index);
    for (size_t i = 0; i < request.inline_block_count; i++)
        if (const auto &entry = request.inline_blocks[i]; applies(compiler, entry))
            compiler.add_inline_uniform_block(entry.set, entry.binding);
    for (size_t i = 0; i < request.discrete_set_count; i++)
        compiler.add_discrete_descriptor_set(request.discrete_sets[i]);
    for (size_t i = 0; i < request.device_set_count; i++)
        compiler.set_argument_buffer_device_address_space(request.device_sets[i], true);
    for (size_t i = 0; i < request.input_count; i++)
        compiler.add_msl_shader_input(variable_of(request.inputs[i]));
    for (size_t i = 0; i < request.output_count; i++)
        compiler.add_msl_shader_output(variable_of(request.outputs[i]));
}

void read_msl_resources(Metal &compiler, const shc_request &request,
                        const std::vector<Descriptor> &descriptors)
{
    for (size_t i = 0; i < request.binding_count; i++) {
        const shc_binding &entry = request.bindings[i];
        request.binding_uses[i].used = compiler.is_msl_resource_binding_used(
            model_for(compiler, entry.stage), entry.set, entry.binding);
    }
    for (const Descriptor &descriptor : descriptors) {
        const uint32_t first = compiler.get_automatic_msl_resource_binding(descriptor.id);
        const uint32_t second =
            compiler.get_automatic_msl_resource_binding_secondary(descriptor.id);
        bool has_entry = false;
        for (size_t i = 0; i < request.binding_count && first != SHC_NONE; i++) {
            const shc_binding &entry = request.bindings[i];
            if (entry.set != descriptor.set || entry.binding != descriptor.binding ||
                !applies(compiler, entry))
                continue;
            has_entry = true;
            if (!request.binding_uses[i].texture_type)
                request.binding_uses[i].texture_type = compiler.texture_type(descriptor.id);
        }
        if (has_entry || first == SHC_NONE)
            continue;
        const auto type = compiler.get_type_from_variable(descriptor.id).basetype;
        const bool image = type == SPIRType::Image;
        const bool combined = type == SPIRType::SampledImage;
        const bool sampler = type == SPIRType::Sampler;
        last.bindings.push_back({descriptor.set, descriptor.binding,
                                 image                 ? second
                                 : combined || sampler ? SHC_NONE
                                                       : first,
                                 image || combined ? first : SHC_NONE,
                                 combined  ? second
                                 : sampler ? first
                                           : SHC_NONE});
    }
}

void read_msl_interface(Metal &compiler, const shc_request &request)
{
    for (size_t i = 0; i < request.input_count; i++) {
        const MSLShaderInterfaceVariable entry = variable_of(request.inputs[i]);
        request.input_uses[i].used =
            request.inputs[i].builtin
                ? compiler.has_active_builtin(entry.builtin, spv::StorageClassInput)
                : compiler.is_msl_shader_input_used(entry.location);
    }
    for (size_t i = 0; i < request.output_count; i++) {
        const MSLShaderInterfaceVariable entry = variable_of(request.outputs[i]);
        request.output_uses[i].used =
            request.outputs[i].builtin
                ? compiler.has_active_builtin(entry.builtin, spv::StorageClassOutput)
                : compiler.is_msl_shader_output_used(entry.location);
    }
    for (uint32_t builtin = 0; builtin <= spv::BuiltInInstanceIndex; builtin++) {
        const uint32_t locations[] = {
            compiler.get_automatic_builtin_input_location(spv::BuiltIn(builtin)),
            compiler.get_automatic_builtin_output_location(spv::BuiltIn(builtin))};
        for (uint32_t is_output = 0; is_output < 2; is_output++)
            if (locations[is_output] != SHC_NONE)
                last.locations.push_back({SHC_BUILTIN(builtin), is_output, locations[is_output]});
    }
}

void convert_to_msl(Metal &&compiler, const shc_request &request)
{
    const std::string entry_point = set_up(compiler, request);
    CompilerMSL::Options options;
    options.ios_support_base_vertex_instance = true;
    for (size_t i = 0; i < request.option_count; i++)
        set_by_name(options, request.options[i]);
    compiler.set_msl_options(options);
    const spv::ExecutionModel model = compiler.get_execution_model();
    const uint32_t kind = option_value(request, SHC_OPTION_TESS_PATCH_KIND);
    const uint32_t points = option_value(request, SHC_OPTION_TESS_CONTROL_POINTS);
    if (compiler.is_tessellation_shader() && kind)
        compiler.set_execution_mode(kind == SHC_PATCH_TRIANGLES ? spv::ExecutionModeTriangles
                                    : kind == SHC_PATCH_QUADS   ? spv::ExecutionModeQuads
                                                                : spv::ExecutionModeIsolines);
    if (compiler.is_tessellation_shader() && points)
        compiler.set_execution_mode(spv::ExecutionModeOutputVertices, points);
    add_msl_lists(compiler, request);
    const std::vector<Descriptor> descriptors = descriptors_of(compiler);
    edit(compiler, request);
    run(compiler);

    last.function_name = compiler.get_cleansed_entry_point_name(entry_point, model);
    add_fact(compiler.get_is_rasterization_disabled(), SHC_FACT_RASTERIZATION_DISABLED);
    add_fact(compiler.needs_swizzle_buffer(), SHC_FACT_NEEDS_SWIZZLE_BUFFER);
    add_fact(compiler.needs_output_buffer(), SHC_FACT_NEEDS_OUTPUT_BUFFER);
    add_fact(compiler.needs_patch_output_buffer(), SHC_FACT_NEEDS_PATCH_OUTPUT_BUFFER);
    add_fact(compiler.needs_buffer_size_buffer(), SHC_FACT_NEEDS_BUFFER_SIZE_BUFFER);
    add_fact(compiler.needs_dispatch_base_buffer(), SHC_FACT_NEEDS_DISPATCH_BASE_BUFFER);
    add_fact(compiler.needs_view_mask_buffer(), SHC_FACT_NEEDS_VIEW_RANGE_BUFFER);
    add_fact(compiler.needs_input_threadgroup_mem(), SHC_FACT_NEEDS_INPUT_THREADGROUP_MEMORY);
    add_fact(last.code.contains(" spvDynamicOffsets [["), SHC_FACT_NEEDS_DYNAMIC_OFFSET_BUFFER);
    add_fact(last.code.contains(" spvDepthClipState [["), SHC_FACT_NEEDS_DEPTH_CLIP_STATE_BUFFER);
    add_fact(last.code.contains(" spvDrawIndex [["), SHC_FACT_NEEDS_DRAW_ID_BUFFER);
    read_msl_resources(compiler, request, descriptors);
    read_msl_interface(compiler, request);
}

/* ---- GLSL and HLSL ---- */

void edit_and_combine(CompilerGLSL &compiler, const shc_request &request, bool combines)
{
    const bool asked =
        request.target != SHC_TARGET_HLSL && option_value(request, SHC_OPTION_DUMMY_SAMPLER);
    const uint32_t dummy =
        combines || asked ? uint32_t(compiler.build_dummy_sampler_for_combined_images()) : 0;
    for (spv::Decoration decoration : {spv::DecorationDescriptorSet, spv::DecorationBinding})
        if (dummy)
            compiler.set_decoration(dummy, decoration, 0);
    edit(compiler, request);
    if (!combines)
        return;
    compiler.build_combined_image_samplers();
    if (option_value(request, SHC_OPTION_COMBINED_SAMPLERS_INHERIT_BINDINGS))
        spirv_cross_util::inherit_combined_sampler_bindings(compiler);
    for (const auto &made : compiler.get_combined_image_samplers())
        compiler.set_name(made.combined_id,
                          join("SPIRV_Cross_Combined", compiler.get_name(made.image_id),
                               compiler.get_name(made.sampler_id)));
}

/* The one function that returns to the driver comes last. */
std::string last_function()
{
    const size_t body = last.code.rfind(")\n{\n");
    const size_t end = last.code.find('(', last.code.rfind('\n', body));
    const size_t start = last.code.rfind(' ', end) + 1;
    return last.code.substr(start, end - start);
}

void convert_to_glsl(CompilerGLSL &&compiler, const shc_request &request)
{
    set_up(compiler, request);
    const auto active = compiler.get_active_interface_variables();
    for (const Descriptor &descriptor : descriptors_of(compiler)) {
        for (size_t i = 0; i < request.remap_count; i++) {
            const shc_remap &entry = request.remaps[i];
            if (entry.set != descriptor.set || entry.binding != descriptor.binding ||
                !applies(compiler, entry))
                continue;
            compiler.set_decoration(descriptor.id, spv::DecorationDescriptorSet, entry.new_set);
            compiler.set_decoration(descriptor.id, spv::DecorationBinding, entry.new_binding);
            request.remap_uses[i].used |= active.contains(descriptor.id);
        }
    }
    edit_and_combine(compiler, request, !compiler.get_common_options().vulkan_semantics);
    run(compiler);
    last.function_name = last_function();
}

void convert_to_hlsl(CompilerHLSL &&compiler, const shc_request &request)
{
    set_up(compiler, request);
    CompilerHLSL::Options options;
    for (size_t i = 0; i < request.option_count; i++)
        set_hlsl(options, request.options[i]);
    compiler.set_hlsl_options(options);
    for (size_t i = 0; i < request.remap_count; i++) {
        const shc_remap &from = request.remaps[i];
        HLSLResourceBinding to;
        to.stage = model_for(compiler, from.stage);
        to.desc_set = from.set;
        to.binding = from.binding;
        to.cbv = to.uav = to.srv = {from.new_set, from.new_binding};
        to.sampler = {from.sampler_set, from.sampler_binding};
        compiler.add_hlsl_resource_binding(to);
    }
    for (size_t i = 0; i < request.semantic_count; i++)
        compiler.add_vertex_attribute_remap(
            {request.semantics[i].location, request.semantics[i].name});
    edit_and_combine(compiler, request, options.shader_model <= 30);
    compiler.remap_num_workgroups_builtin();
    run(compiler);
    last.function_name = last_function();
    for (size_t i = 0; i < request.remap_count; i++) {
        const shc_remap &entry = request.remaps[i];
        request.remap_uses[i].used = compiler.is_hlsl_resource_binding_used(
            model_for(compiler, entry.stage), entry.set, entry.binding);
    }
}

} // namespace

bool direct_has_option(shc_option_id id)
{
    CompilerGLSL::Options common;
    CompilerMSL::Options msl;
    CompilerHLSL::Options hlsl;
    const bool is_newer =
        id >= SHC_OPTION_DRAW_ID_BUFFER_INDEX && id < SHC_OPTION_KEEP_SOURCE_VERSION;
    return !is_newer || set_common(common, {id, 0}) || set_by_name(msl, {id, 0}) ||
           set_hlsl(hlsl, {id, 0});
}

const shc_result *direct_convert(const shc_request *request)
{
    last = {};
    const auto *words = static_cast<const uint32_t *>(request->code);
    const size_t count = request->size / sizeof *words;
    try {
        if (request->target == SHC_TARGET_MSL)
            convert_to_msl(Metal(words, count), *request);
        else if (request->target == SHC_TARGET_HLSL)
            convert_to_hlsl(CompilerHLSL(words, count), *request);
        else
            convert_to_glsl(CompilerGLSL(words, count), *request);
    } catch (const std::exception &failure) {
        last.message = failure.what();
        last.result.message = last.message.c_str();
    }
    last.result.code = last.code.c_str();
    last.result.size = last.code.size();
    last.result.function_name = last.function_name.c_str();
    last.result.macros = last.macros.data();
    last.result.macro_count = last.macros.size();
    last.result.assigned_bindings = last.bindings.data();
    last.result.assigned_binding_count = last.bindings.size();
    last.result.assigned_locations = last.locations.data();
    last.result.assigned_location_count = last.locations.size();
    return &last.result;
}
