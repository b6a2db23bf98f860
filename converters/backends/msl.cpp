#include "converters/backends/cross.hpp"

#include <spirv_cross/spirv_msl.hpp>

#include <algorithm>
#include <optional>

namespace backends
{
namespace
{

static_assert(cross::kMaxArgumentBuffers <= BUFFERED_SETS,
              "the key rule would drop entries that this SPIRV-Cross reads");

template <class Member, class Value> void copy(Member &member, Value value)
{
    member = static_cast<Member>(value);
}

cross::MSLShaderInterfaceVariable interface_variable(const shc_variable &entry)
{
    cross::MSLShaderInterfaceVariable variable;
    variable.location = entry.location;
    variable.component = entry.component;
    variable.vecsize = entry.vecsize;
    copy(variable.format, entry.format);
    copy(variable.rate, entry.rate);
    if (entry.builtin)
        copy(variable.builtin, entry.builtin - 1);
    return variable;
}

cross::MSLConstexprSampler constexpr_sampler(const shc_sampler &entry)
{
    cross::MSLConstexprSampler sampler;
    copy(sampler.coord, entry.pixel_coordinates);
    copy(sampler.min_filter, entry.min_filter);
    copy(sampler.mag_filter, entry.mag_filter);
    copy(sampler.mip_filter, entry.mip_filter);
    copy(sampler.s_address, entry.s_address);
    copy(sampler.t_address, entry.t_address);
    copy(sampler.r_address, entry.r_address);
    copy(sampler.border_color, entry.border_color);
    copy(sampler.compare_enable, entry.compare_enable);
    copy(sampler.compare_func, entry.compare_func);
    copy(sampler.lod_clamp_enable, entry.lod_clamp_enable);
    copy(sampler.lod_clamp_min, entry.lod_clamp_min);
    copy(sampler.lod_clamp_max, entry.lod_clamp_max);
    copy(sampler.anisotropy_enable, entry.anisotropy_enable);
    copy(sampler.max_anisotropy, entry.max_anisotropy);
    copy(sampler.ycbcr_conversion_enable, entry.ycbcr_conversion_enable);
    copy(sampler.planes, entry.planes ? entry.planes : 1);
    copy(sampler.resolution, entry.resolution);
    copy(sampler.chroma_filter, entry.chroma_filter);
    copy(sampler.x_chroma_offset, entry.x_chroma_offset);
    copy(sampler.y_chroma_offset, entry.y_chroma_offset);
    copy(sampler.swizzle[0], entry.swizzle_r);
    copy(sampler.swizzle[1], entry.swizzle_g);
    copy(sampler.swizzle[2], entry.swizzle_b);
    copy(sampler.swizzle[3], entry.swizzle_a);
    copy(sampler.ycbcr_model, entry.ycbcr_model);
    copy(sampler.ycbcr_range, entry.ycbcr_range);
    copy(sampler.bpc, entry.bpc ? entry.bpc : 8);
    return sampler;
}

/* A subclass, because the public interface answers only for one location or binding at a time,
 * while a result must answer for callers whose lists it has not seen. */
class Msl final : public cross::CompilerMSL
{
  public:
    using CompilerMSL::CompilerMSL;

    void configure(const shc_request &request)
    {
        /* The spirv-cross program's default, unlike the library's. */
        msl_options.ios_support_base_vertex_instance = true;
        apply_options<Home::MSL>(msl_options, request);
        static const spv::ExecutionMode patch_modes[] = {
            spv::ExecutionModeTriangles, spv::ExecutionModeQuads, spv::ExecutionModeIsolines};
        if (const uint32_t kind = request_option(&request, SHC_OPTION_TESS_PATCH_KIND))
            set_execution_mode(patch_modes[kind - SHC_PATCH_TRIANGLES]);
        if (const uint32_t points = request_option(&request, SHC_OPTION_TESS_CONTROL_POINTS))
            set_execution_mode(spv::ExecutionModeOutputVertices, points);
        for (const shc_variable &input : std::span(request.inputs, request.input_count))
            add_msl_shader_input(interface_variable(input));
        for (const shc_variable &output : std::span(request.outputs, request.output_count)) {
            /* SPIRV-Cross aborts on padding a vector of no components. */
            if (!output.vecsize && request.stage == SHC_STAGE_FRAGMENT &&
                msl_options.pad_fragment_output_components)
                throw Refusal{SHC_ERROR_INVALID,
                              cross::join("the output at location ", output.location,
                                          " is to be padded: give its entry a vecsize")};
            add_msl_shader_output(interface_variable(output));
        }
        add_resources(request);
        check_descriptors();
    }

    void report(Output &output)
    {
        output.function_name = get_entry_point().name;
        const std::pair<bool, shc_fact> facts[] = {
            {get_is_rasterization_disabled(), SHC_FACT_RASTERIZATION_DISABLED},
            {needs_swizzle_buffer(), SHC_FACT_NEEDS_SWIZZLE_BUFFER},
            {needs_output_buffer(), SHC_FACT_NEEDS_OUTPUT_BUFFER},
            {needs_patch_output_buffer(), SHC_FACT_NEEDS_PATCH_OUTPUT_BUFFER},
            {needs_buffer_size_buffer(), SHC_FACT_NEEDS_BUFFER_SIZE_BUFFER},
            {!buffers_requiring_dynamic_offset.empty(), SHC_FACT_NEEDS_DYNAMIC_OFFSET_BUFFER},
            {needs_dispatch_base_buffer(), SHC_FACT_NEEDS_DISPATCH_BASE_BUFFER},
            {needs_view_mask_buffer(), SHC_FACT_NEEDS_VIEW_RANGE_BUFFER},
            {needs_input_threadgroup_mem(), SHC_FACT_NEEDS_INPUT_THREADGROUP_MEMORY},
            {active_input_builtins.get(spv::BuiltInDrawIndex), SHC_FACT_NEEDS_DRAW_ID_BUFFER},
#if CROSS_HAS_MSL_emulate_depth_clip_enable
            {needs_depth_clip_state_buffer(), SHC_FACT_NEEDS_DEPTH_CLIP_STATE_BUFFER},
#endif
        };
        for (const auto &[holds, fact] : facts)
            output.facts.flags |= holds ? uint32_t(fact) : 0;
#if CROSS_HAS_MSL_get_fp_fast_math_flags
        output.facts.fast_math = get_fp_fast_math_flags(true);
#endif
        report_resources(output);
        report_interface(output, false);
        report_interface(output, true);
    }

  private:
    void add_resources(const shc_request &request)
    {
        using Type = cross::SPIRType;
        static const Type::BaseType types[] = {Type::Void, Type::Image, Type::Sampler,
                                               Type::SampledImage};
        for (const shc_binding &entry : std::span(request.bindings, request.binding_count))
            add_msl_resource_binding({get_execution_model(), types[entry.type], entry.set,
                                      entry.binding, entry.count, entry.buffer, entry.texture,
                                      entry.sampler});
        for (const shc_sampler &entry : std::span(request.samplers, request.sampler_count))
            remap_constexpr_sampler_by_binding(entry.set, entry.binding, constexpr_sampler(entry));
        for (uint32_t set : std::span(request.discrete_sets, request.discrete_set_count))
            add_discrete_descriptor_set(set);
        for (uint32_t set : std::span(request.device_sets, request.device_set_count))
            set_argument_buffer_device_address_space(set, true);
        for (const auto &entry : std::span(request.dynamic_buffers, request.dynamic_buffer_count))
            add_dynamic_buffer(entry.set, entry.binding, entry.index);
        for (const auto &entry : std::span(request.inline_blocks, request.inline_block_count))
            add_inline_uniform_block(entry.set, entry.binding);
    }

    const cross::MSLResourceBinding *entry_for(Place place) const
    {
        const auto found =
            resource_bindings.find({get_execution_model(), place.set, place.binding});
        return found == resource_bindings.end() ? nullptr : &found->second.first;
    }

    /* What is wrong with the entries for a descriptor, or NULL. */
    const char *fault_of(const cross::SPIRType &type, Place place) const
    {
        /* Releases without unsized descriptor arrays abort on one. */
        const cross::MSLResourceBinding *entry = entry_for(place);
        if (!CROSS_HAS_MSL_runtime_array_rich_descriptor && !type.array.empty() &&
            !type.array.back() && (!entry || !entry->count))
            return "is a runtime array: give it an entry in bindings with its number of "
                   "descriptors as count";
        if (type.basetype != cross::SPIRType::Struct &&
            inline_uniform_blocks.contains({place.set, place.binding}))
            return "is not a block: give only uniform blocks in inline_blocks";
        return nullptr;
    }

    void check_descriptors()
    {
        std::optional<std::unordered_set<cross::VariableID>> active;
        ir.for_each_typed_id<cross::SPIRVariable>([&](uint32_t id, const cross::SPIRVariable &var) {
            if (!is_resource(var.storage))
                return;
            const Place place = place_of(*this, id);
            const char *fault = fault_of(get<cross::SPIRType>(var.basetype), place);
            if (fault && !active)
                active = get_active_interface_variables();
            if (fault &&
                (active->contains(id) || (msl_options.force_active_argument_buffer_resources &&
                                          descriptor_set_is_argument_buffer(place.set))))
                throw Refusal{SHC_ERROR_INVALID, cross::join("set ", place.set, ", binding ",
                                                             place.binding, " ", fault)};
        });
    }

    shc_texture_type declared_texture_type(const cross::SPIRType &type) const
    {
        if (type.basetype != cross::SPIRType::Image &&
            type.basetype != cross::SPIRType::SampledImage)
            return SHC_TEXTURE_NONE;
        spv::Dim dimension = type.image.dim;
        bool arrayed = type.image.arrayed;
        if (dimension == spv::DimSubpassData) {
            if (msl_options.use_framebuffer_fetch_subpasses)
                return SHC_TEXTURE_NONE;
            arrayed |= msl_options.multiview || msl_options.arrayed_subpass_input;
        }
        if ((dimension == spv::Dim1D && msl_options.texture_1D_as_2D) ||
            (dimension == spv::DimBuffer && !msl_options.texture_buffer_native) ||
            (dimension == spv::DimCube && arrayed && msl_options.emulate_cube_array))
            dimension = spv::Dim2D;
        return texture_type(dimension, arrayed, type.image.ms);
    }

    void report_assigned(uint32_t id, const cross::SPIRType &type, Place place, Output &output)
    {
        const uint32_t first = get_automatic_msl_resource_binding(id);
        const uint32_t second = get_automatic_msl_resource_binding_secondary(id);
        shc_assigned_binding assigned{place.set, place.binding, SHC_NONE, SHC_NONE, SHC_NONE};
        if (type.basetype == cross::SPIRType::SampledImage) {
            assigned.texture = first;
            assigned.sampler = second;
        } else if (type.basetype == cross::SPIRType::Image) {
            assigned.texture = first;
            assigned.buffer = second;
        } else {
            (type.basetype == cross::SPIRType::Sampler ? assigned.sampler : assigned.buffer) =
                first;
        }
        /* The options place the converter's own buffers, which lie in sets of their own. */
        if (first != SHC_NONE && (int32_t(place.set) >= 0 || place.set == SHC_SET_PUSH_CONSTANTS))
            output.assigned_bindings.push_back(assigned);
    }

    void report_resources(Output &output)
    {
        std::unordered_map<uint64_t, shc_texture_type> textures;
        ir.for_each_typed_id<cross::SPIRVariable>([&](uint32_t id, const cross::SPIRVariable &var) {
            if (!is_resource(var.storage) || get_automatic_msl_resource_binding(id) == SHC_NONE)
                return;
            const cross::SPIRType &type = get<cross::SPIRType>(var.basetype);
            const Place place = place_of(*this, id);
            if (!entry_for(place))
                report_assigned(id, type, place, output);
            else if (const shc_texture_type texture = declared_texture_type(type))
                textures.emplace(pair_key(place.set, place.binding), texture);
        });
        for (const auto &[place, entry] : resource_bindings)
            if (entry.second)
                pairs_add(&output.uses.resources, place.desc_set, place.binding,
                          textures[pair_key(place.desc_set, place.binding)]);
    }

    void report_interface(Output &output, bool is_output)
    {
        ::buffer *uses = &output.uses.interface;
        for (uint32_t location : is_output ? location_outputs_in_use : location_inputs_in_use)
            if (is_output ? is_msl_shader_output_used(location)
                          : is_msl_shader_input_used(location))
                pairs_add(uses, is_output ? USE_OUTPUT_LOCATION : USE_INPUT_LOCATION, location, 0);
        (is_output ? active_output_builtins : active_input_builtins)
            .for_each_bit([&](uint32_t bit) {
                pairs_add(uses, is_output ? USE_OUTPUT_BUILTIN : USE_INPUT_BUILTIN,
                          SHC_BUILTIN(bit), 0);
            });
        const auto &chosen =
            is_output ? builtin_to_automatic_output_location : builtin_to_automatic_input_location;
        for (const auto &[builtin, location] : std::map(chosen.begin(), chosen.end()))
            output.assigned_locations.push_back({SHC_BUILTIN(builtin), is_output, location});
    }
};

} // namespace

void write_msl(cross::ParsedIR &&ir, const shc_request &request, Output &output)
{
    /* SPIRV-Cross reports success for these stages, with text that is not Metal. */
    const shc_stage last = CROSS_HAS_MSL_emit_mesh_entry_point ? SHC_STAGE_MESH : SHC_STAGE_COMPUTE;
    if (request.stage == SHC_STAGE_GEOMETRY || request.stage > last)
        refuse_stage(request, "MSL");
    Disposable<Msl> owner(std::move(ir));
    Msl &compiler = owner.compiler;
    cross::EntryPoint entry_point = prepare(compiler, request);
    compiler.configure(request);
    apply_edits(compiler, request, entry_point);
    compile(compiler, output);
    compiler.report(output);
    const auto &capabilities = compiler.get_declared_capabilities();
    if (std::ranges::contains(capabilities, spv::CapabilityFloat64) &&
        output.code.contains("double"))
        output.note = "the shader uses doubles, which Metal lacks";
}

} // namespace backends
