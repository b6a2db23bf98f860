/* Changes to a module's declarations, made between parsing it and writing the text. */
#include "converters/backends/cross.hpp"

#include <spirv_cross/spirv_cross_util.hpp>
#include <spirv_cross/spirv_hlsl.hpp>
#include <spirv_cross/spirv_msl.hpp>

namespace backends
{
namespace
{

using Variables = cross::SmallVector<cross::Resource>;

std::string text_of(const char *text)
{
    return text ? text : "";
}

const cross::Resource *find_named(std::initializer_list<const Variables *> lists, const char *name)
{
    const std::string wanted = text_of(name);
    for (const Variables *list : lists)
        for (const cross::Resource &variable : *list)
            if (variable.name == wanted)
                return &variable;
    return nullptr;
}

class Editor
{
  public:
    Editor(cross::CompilerGLSL &target, const shc_request &asked)
        : compiler(target), request(asked), msl(dynamic_cast<cross::CompilerMSL *>(&target)),
          hlsl(dynamic_cast<cross::CompilerHLSL *>(&target))
    {
        if (request_option(&request, SHC_OPTION_REMOVE_UNUSED_VARIABLES)) {
            auto active = compiler.get_active_interface_variables();
            resources = compiler.get_shader_resources(active);
            compiler.set_enabled_interface_variables(std::move(active));
        } else {
            resources = compiler.get_shader_resources();
        }
    }

    void flatten_blocks()
    {
        for (const Variables *blocks :
             {&resources.uniform_buffers, &resources.push_constant_buffers})
            for (const cross::Resource &block : *blocks)
                compiler.flatten_buffer_block(block.id);
    }

    void apply(const shc_edit &edit, cross::EntryPoint &entry)
    {
        const std::string text = text_of(edit.text);
        switch (edit.kind) {
        case SHC_EDIT_EXTENSION:
            return compiler.require_extension(text);
        case SHC_EDIT_RENAME_ENTRY_POINT:
            compiler.rename_entry_point(entry.name, text, entry.execution_model);
            entry.name = text;
            return;
        case SHC_EDIT_RENAME_INPUT:
        case SHC_EDIT_RENAME_OUTPUT:
            return spirv_cross_util::rename_interface_variable(compiler,
                                                               edit.kind == SHC_EDIT_RENAME_INPUT
                                                                   ? resources.stage_inputs
                                                                   : resources.stage_outputs,
                                                               edit.first, text);
        case SHC_EDIT_RETYPE_VARIABLE:
            types[text_of(edit.name)] = text;
            return;
        case SHC_EDIT_REPLACE_VARIABLE:
            return replace_variable(edit);
        case SHC_EDIT_MASK_LOCATION:
            return compiler.mask_stage_output_by_location(edit.first, edit.second);
        case SHC_EDIT_MASK_BUILTIN:
            return compiler.mask_stage_output_by_builtin(static_cast<spv::BuiltIn>(edit.first));
        case SHC_EDIT_FRAMEBUFFER_FETCH:
            return compiler.remap_ext_framebuffer_fetch(
                edit.first, edit.second,
                !request_option(&request, SHC_OPTION_FRAMEBUFFER_FETCH_NONCOHERENT));
        case SHC_EDIT_SAMPLER_SUFFIX:
            if (msl)
                msl->set_combined_sampler_suffix(text.c_str());
            return;
        case SHC_EDIT_NAMED_SEMANTIC:
            if (const auto *input =
                    hlsl ? find_named({&resources.stage_inputs}, edit.name) : nullptr)
                hlsl->add_vertex_attribute_remap(
                    {compiler.get_decoration(input->id, spv::DecorationLocation), text});
            return;
        case SHC_EDIT_BASE_VERTEX_REGISTER:
            if (hlsl)
                hlsl->set_hlsl_aux_buffer_binding(cross::HLSL_AUX_BINDING_BASE_VERTEX_INSTANCE,
                                                  edit.first, edit.second);
            return;
        case SHC_EDIT_AUTO_BINDING:
            if (hlsl)
                hlsl->set_resource_binding_flags(auto_bindings |= edit.first);
            return;
        }
    }

    void install_types()
    {
        if (types.empty())
            return;
        compiler.set_variable_type_remap_callback(
            [by_name = std::move(types)](const cross::SPIRType &, const std::string &name,
                                         std::string &type) {
                if (const auto found = by_name.find(name); found != by_name.end())
                    type = found->second;
            });
    }

  private:
    cross::CompilerGLSL &compiler;
    const shc_request &request;
    cross::CompilerMSL *const msl;
    cross::CompilerHLSL *const hlsl;
    cross::ShaderResources resources;
    std::unordered_map<std::string, std::string> types;
    cross::HLSLBindingFlags auto_bindings = 0;

    void replace_variable(const shc_edit &edit)
    {
        const cross::Resource *variable = find_named(
            {&resources.stage_inputs, &resources.stage_outputs, &resources.subpass_inputs},
            edit.name);
        if (!variable)
            return;
        compiler.set_name(variable->id, text_of(edit.text));
        compiler.set_remapped_variable_state(variable->id, true);
        compiler.set_subpass_input_remapped_components(variable->id, edit.first);
    }
};

} // namespace

void apply_edits(cross::CompilerGLSL &compiler, const shc_request &request,
                 cross::EntryPoint &entry)
{
    const bool flattens = request_option(&request, SHC_OPTION_FLATTEN_UBO);
    if (!request.edit_count && !flattens &&
        !request_option(&request, SHC_OPTION_REMOVE_UNUSED_VARIABLES))
        return;
    Editor editor(compiler, request);
    if (flattens)
        editor.flatten_blocks();
    for (const shc_edit &edit : std::span(request.edits, request.edit_count))
        editor.apply(edit, entry);
    editor.install_types();
}

} // namespace backends
