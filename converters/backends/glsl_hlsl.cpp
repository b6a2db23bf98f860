/* GLSL, ESSL and HLSL, set up as the spirv-cross program sets them up. */
#include "converters/backends/cross.hpp"

#include <spirv_cross/spirv_cross_util.hpp>
#include <spirv_cross/spirv_hlsl.hpp>

namespace backends
{
namespace
{

constexpr uint32_t DEFAULT_GLSL_VERSION = 450;
constexpr uint32_t DEFAULT_ESSL_VERSION = 310;

void add_dummy_sampler(cross::Compiler &compiler)
{
    if (const uint32_t dummy = compiler.build_dummy_sampler_for_combined_images()) {
        compiler.set_decoration(dummy, spv::DecorationDescriptorSet, 0);
        compiler.set_decoration(dummy, spv::DecorationBinding, 0);
    }
}

/* For languages without separate images and samplers. */
void combine_samplers(cross::Compiler &compiler, const shc_request &request)
{
    compiler.build_combined_image_samplers();
    if (request_option(&request, SHC_OPTION_COMBINED_SAMPLERS_INHERIT_BINDINGS))
        spirv_cross_util::inherit_combined_sampler_bindings(compiler);
    for (const cross::CombinedImageSampler &pair : compiler.get_combined_image_samplers())
        compiler.set_name(pair.combined_id, "SPIRV_Cross_Combined" +
                                                compiler.get_name(pair.image_id) +
                                                compiler.get_name(pair.sampler_id));
}

class Glsl final : public cross::CompilerGLSL
{
  public:
    using CompilerGLSL::CompilerGLSL;

    void choose_version(const shc_request &request)
    {
        const uint32_t version = request_option(&request, SHC_OPTION_VERSION);
        const uint32_t es = request_option(&request, SHC_OPTION_ES);
        const bool essl = request.target == SHC_TARGET_ESSL;
        const bool source_is_es = options.es;
        const bool as_source = !essl && request_option(&request, SHC_OPTION_KEEP_SOURCE_VERSION);
        if (essl || es != UNSET || (version && !as_source))
            options.es = essl || es == 1;
        if (version)
            options.version = version;
        else if (!as_source && (!options.version || options.es != source_is_es))
            options.version = options.es ? DEFAULT_ESSL_VERSION : DEFAULT_GLSL_VERSION;
        if (options.es && options.version < 310 && request.stage != SHC_STAGE_VERTEX &&
            request.stage != SHC_STAGE_FRAGMENT)
            refuse_stage(request, "ESSL before version 310");
    }

    void remap(const shc_request &request, Output &output)
    {
        std::unordered_map<uint64_t, const shc_remap *> remaps;
        for (const shc_remap &entry : std::span(request.remaps, request.remap_count))
            remaps[pair_key(entry.set, entry.binding)] = &entry;
        const auto active = get_active_interface_variables();
        ir.for_each_typed_id<cross::SPIRVariable>([&](uint32_t id, const cross::SPIRVariable &var) {
            if (!is_resource(var.storage))
                return;
            const Place place = place_of(*this, id);
            const auto found = remaps.find(pair_key(place.set, place.binding));
            if (found == remaps.end())
                return;
            set_decoration(id, spv::DecorationDescriptorSet, found->second->new_set);
            set_decoration(id, spv::DecorationBinding, found->second->new_binding);
            if (active.contains(id))
                pairs_add(&output.uses.resources, place.set, place.binding, SHC_TEXTURE_NONE);
        });
    }

    /* Once a pass has moved qualifiers onto varyings, they must also be legal there. Other modules
     * keep the spirv-cross program's text. */
    void make_qualifiers_legal()
    {
        invariant_first = true;
        if (!options.es || options.version >= 320)
            return;
        ir.for_each_typed_id<cross::SPIRVariable>([&](uint32_t id, const cross::SPIRVariable &) {
            if (has_decoration(id, spv::DecorationSample))
                require_extension("GL_OES_shader_multisample_interpolation");
        });
    }

  private:
    bool invariant_first = false;

    std::string to_interpolation_qualifiers(const cross::Bitset &flags) override
    {
        std::string text = CompilerGLSL::to_interpolation_qualifiers(flags);
        const std::string invariant = "invariant ";
        const size_t at = invariant_first ? text.find(invariant) : std::string::npos;
        return at == std::string::npos ? text : invariant + text.erase(at, invariant.size());
    }
};

/* To be asked before compiling, which renames the entry point to main whatever it wrote. */
std::string function_name(const cross::Compiler &compiler, const shc_request &request,
                          const cross::EntryPoint &entry, shc_option_id keep_name)
{
    if (request_option(&request, keep_name) != 1)
        return "main";
    return compiler.get_cleansed_entry_point_name(entry.name, entry.execution_model);
}

void note_unknown_version(const cross::CompilerGLSL::Options &options, Output &output)
{
    const uint32_t version = options.version;
    const auto is_in = [&](uint32_t first, uint32_t last) {
        return version >= first && version <= last && version % 10 == 0;
    };
    if (options.es ? version != 100 && !is_in(300, 320)
                   : !is_in(110, 150) && version != 330 && !is_in(400, 460))
        output.note = std::string(options.es ? "ESSL" : "GLSL") + " has no version " +
                      std::to_string(version);
}

/* Which stages SPIRV-Cross writes depends on its release, and it blames a builtin by number. */
void compile_hlsl(cross::CompilerHLSL &compiler, const shc_request &request, Output &output)
{
    try {
        compile(compiler, output);
    } catch (const cross::CompilerError &failure) {
        const std::string cause = failure.what();
        if (request.stage >= SHC_STAGE_TESS_CONTROL && request.stage <= SHC_STAGE_GEOMETRY &&
            cause.rfind("Unsupported", 0) == 0)
            throw Refusal{SHC_ERROR_CONVERSION,
                          std::string("SPIRV-Cross's HLSL cannot express the ") +
                              field_enum_name(TYPE_STAGE, request.stage) + " stage (" + cause +
                              ")"};
        if (cause == "Unsupported builtin in HLSL: 1")
            throw Refusal{SHC_ERROR_CONVERSION,
                          "HLSL has no point size; the option point_size_compat ignores it (" +
                              cause + ")"};
        throw;
    }
}

} // namespace

void write_glsl(cross::ParsedIR &&ir, const shc_request &request, Output &output)
{
    Disposable<Glsl> owner(std::move(ir));
    Glsl &compiler = owner.compiler;
    cross::EntryPoint entry_point = prepare(compiler, request);
    compiler.choose_version(request);
    note_unknown_version(compiler.get_common_options(), output);
    if (request.remap_count)
        compiler.remap(request, output);
    if (output.facts.passes & SHC_PASS_INHERIT_QUALIFIERS)
        compiler.make_qualifiers_legal();
    const bool combines = !compiler.get_common_options().vulkan_semantics;
    if (combines || request_option(&request, SHC_OPTION_DUMMY_SAMPLER))
        add_dummy_sampler(compiler);
    apply_edits(compiler, request, entry_point);
    if (combines)
        combine_samplers(compiler, request);
    output.function_name =
        function_name(compiler, request, entry_point, SHC_OPTION_GLSL_USE_ENTRY_POINT_NAME);
    compile(compiler, output);
}

void write_hlsl(cross::ParsedIR &&ir, const shc_request &request, Output &output)
{
    Disposable<cross::CompilerHLSL> owner(std::move(ir));
    cross::CompilerHLSL &compiler = owner.compiler;
    cross::EntryPoint entry_point = prepare(compiler, request);
    cross::CompilerHLSL::Options options;
    apply_options<Home::HLSL>(options, request);
    compiler.set_hlsl_options(options);
    const spv::ExecutionModel model = compiler.get_execution_model();
    for (const shc_remap &entry : std::span(request.remaps, request.remap_count)) {
        const cross::HLSLResourceBinding::Binding to{entry.new_set, entry.new_binding};
        compiler.add_hlsl_resource_binding({model,
                                            entry.set,
                                            entry.binding,
                                            to,
                                            to,
                                            to,
                                            {entry.sampler_set, entry.sampler_binding}});
    }
    for (const shc_semantic &entry : std::span(request.semantics, request.semantic_count))
        compiler.add_vertex_attribute_remap({entry.location, entry.name ? entry.name : ""});
    const bool combines = options.shader_model <= 30;
    if (combines)
        add_dummy_sampler(compiler);
    apply_edits(compiler, request, entry_point);
    if (combines)
        combine_samplers(compiler, request);
    compiler.remap_num_workgroups_builtin();
    output.function_name =
        function_name(compiler, request, entry_point, SHC_OPTION_USE_ENTRY_POINT_NAME);
    compile_hlsl(compiler, request, output);
    for (const shc_remap &entry : std::span(request.remaps, request.remap_count))
        if (compiler.is_hlsl_resource_binding_used(model, entry.set, entry.binding))
            pairs_add(&output.uses.resources, entry.set, entry.binding, SHC_TEXTURE_NONE);
}

} // namespace backends
