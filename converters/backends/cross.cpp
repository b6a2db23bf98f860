#include "converters/backends/cross.hpp"

#include <spirv_cross/spirv_parser.hpp>

#include <unordered_set>

namespace backends
{
namespace
{

/* Reaches a protected member, which alone can evaluate an OpSpecConstantOp. */
struct Evaluator : cross::Compiler {
    static constexpr auto evaluate = &Evaluator::evaluate_constant_u32;
};

cross::EntryPoint select_entry_point(cross::Compiler &compiler, const shc_request &request)
{
    if (request.stage == SHC_STAGE_ANY)
        throw Refusal{SHC_ERROR_CONVERSION, "the entry point is not a shader stage"};
    for (const cross::EntryPoint &entry : compiler.get_entry_points_and_stages()) {
        if (stage_of_execution_model(entry.execution_model) == request.stage &&
            (!request.entry_point || entry.name == request.entry_point)) {
            compiler.set_entry_point(entry.name, entry.execution_model);
            return entry;
        }
    }
    throw Refusal{SHC_ERROR_INVALID, "the module lacks the entry point"};
}

/* Only newer releases can be asked which constants became macros; the text tells in all. */
void find_macros(const cross::Compiler &compiler, Output &output)
{
    const auto constants = compiler.get_specialization_constants();
    if (constants.empty())
        return;
    const std::string prefix = "SPIRV_CROSS_CONSTANT_ID_";
    const std::string guard = "#ifndef " + prefix;
    std::unordered_set<unsigned long> guarded;
    for (size_t at = 0; (at = output.code.find(guard, at)) != std::string::npos;) {
        at += guard.size();
        guarded.insert(strtoul(output.code.c_str() + at, nullptr, 10));
    }
    for (const cross::SpecializationConstant &constant : constants) {
        if (!guarded.erase(constant.constant_id))
            continue;
        const auto &type = compiler.get_type(compiler.get_constant(constant.id).constant_type);
        shc_macro macro{};
        macro.spec_id = constant.constant_id;
        macro.is_float = cross::type_is_floating_point(type);
        macro.is_signed =
            macro.is_float || (cross::type_is_integral(type) &&
                               type.basetype == cross::to_signed_basetype(type.width));
        snprintf(macro.name, sizeof macro.name, "%s%u", prefix.c_str(), constant.constant_id);
        output.macros.push_back(macro);
    }
}

void translate(const backend_job &job, Output &output)
{
    cross::Parser parser(job.words, job.count);
    cross::ParsedIR &ir = parser.get_parsed_ir();
    /* A bucket for each id speeds up the library's commonest lookup. It never walks this table, so
     * the order cannot reach the text. */
    ir.meta.reserve(std::min<size_t>(job.words[3], job.count) * 5 / 4);
    parser.parse();
    const shc_request &request = *job.request;
    if (request.target == SHC_TARGET_MSL)
        write_msl(std::move(ir), request, output);
    else if (request.target == SHC_TARGET_HLSL)
        write_hlsl(std::move(ir), request, output);
    else if (request.target == SHC_TARGET_REFLECTION)
        write_reflection(std::move(ir), output);
    else
        write_glsl(std::move(ir), request, output);
}

bool write_record(const backend_job &job, Output &output, buffer *out, error *error)
{
    shc_result result = job.known;
    if (!output.note.empty()) {
        if (result.message && *result.message)
            output.note += std::string("; ") + result.message;
        result.message = output.note.c_str();
    }
    result.code = output.code.data();
    result.size = output.code.size();
    result.function_name = output.function_name.c_str();
    result.facts = output.facts;
    result.macros = output.macros.data();
    result.macro_count = output.macros.size();
    result.assigned_bindings = output.assigned_bindings.data();
    result.assigned_binding_count = output.assigned_bindings.size();
    result.assigned_locations = output.assigned_locations.data();
    result.assigned_location_count = output.assigned_locations.size();
    return result_write(&result, &output.uses, out, error);
}

} // namespace

cross::EntryPoint prepare(cross::CompilerGLSL &compiler, const shc_request &request)
{
    const cross::EntryPoint entry = select_entry_point(compiler, request);
    cross::CompilerGLSL::Options options = compiler.get_common_options();
    if (!options.version && request_option(&request, SHC_OPTION_KEEP_SOURCE_VERSION) &&
        !request_option(&request, SHC_OPTION_VERSION))
        throw Refusal{SHC_ERROR_INVALID, "the module's source has version 0: give a version"};
    apply_options<Home::COMMON>(options, request);
    compiler.set_common_options(options);
    return entry;
}

void compile(cross::CompilerGLSL &compiler, Output &output)
{
    try {
        output.code = compiler.compile();
    } catch (const cross::CompilerError &) {
        output.code = compiler.get_partial_source();
        throw;
    }
    output.facts.workgroup = workgroup_of(compiler);
    output.facts.fast_math = SHC_NONE;
    if (compiler.is_position_invariant())
        output.facts.flags |= SHC_FACT_POSITION_INVARIANT;
    for (spv::Capability capability : compiler.get_declared_capabilities())
        if (capability == spv::CapabilityPhysicalStorageBufferAddresses)
            output.facts.flags |= SHC_FACT_USES_PHYSICAL_ADDRESSES;
    find_macros(compiler, output);
}

void refuse_stage(const shc_request &request, const char *language)
{
    throw Refusal{SHC_ERROR_CONVERSION, std::string(language) + " cannot express the " +
                                            field_enum_name(TYPE_STAGE, request.stage) + " stage"};
}

Place place_of(const cross::Compiler &compiler, uint32_t variable)
{
    if (compiler.get_storage_class(variable) == spv::StorageClassPushConstant)
        return {SHC_SET_PUSH_CONSTANTS, 0};
    return {compiler.get_decoration(variable, spv::DecorationDescriptorSet),
            compiler.get_decoration(variable, spv::DecorationBinding)};
}

bool is_resource(spv::StorageClass storage)
{
    return storage == spv::StorageClassUniform || storage == spv::StorageClassUniformConstant ||
           storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassPushConstant ||
           storage == spv::StorageClassAtomicCounter;
}

shc_workgroup workgroup_of(const cross::Compiler &compiler)
{
    shc_workgroup workgroup{{0, 0, 0}, {SHC_NONE, SHC_NONE, SHC_NONE}};
    const shc_stage stage = stage_of_execution_model(compiler.get_execution_model());
    if (stage != SHC_STAGE_COMPUTE && stage != SHC_STAGE_TASK && stage != SHC_STAGE_MESH)
        return workgroup;
    cross::SpecializationConstant axes[3];
    const uint32_t builtin =
        compiler.get_work_group_size_specialization_constants(axes[0], axes[1], axes[2]);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t id = axes[axis].id;
        if (id)
            workgroup.size[axis] = (compiler.*Evaluator::evaluate)(id);
        else if (builtin)
            workgroup.size[axis] = compiler.get_constant(builtin).scalar(0, axis);
        else
            workgroup.size[axis] =
                compiler.get_execution_mode_argument(spv::ExecutionModeLocalSize, axis);
        if (id && compiler.has_decoration(id, spv::DecorationSpecId))
            workgroup.spec_id[axis] = axes[axis].constant_id;
    }
    return workgroup;
}

shc_texture_type texture_type(spv::Dim dimension, bool arrayed, bool multisampled)
{
    switch (dimension) {
    case spv::Dim1D:
        return arrayed ? SHC_TEXTURE_1D_ARRAY : SHC_TEXTURE_1D;
    case spv::Dim3D:
        return SHC_TEXTURE_3D;
    case spv::DimCube:
        return arrayed ? SHC_TEXTURE_CUBE_ARRAY : SHC_TEXTURE_CUBE;
    case spv::DimBuffer:
        return SHC_TEXTURE_BUFFER;
    default:
        if (multisampled)
            return arrayed ? SHC_TEXTURE_2D_MULTISAMPLE_ARRAY : SHC_TEXTURE_2D_MULTISAMPLE;
        return arrayed ? SHC_TEXTURE_2D_ARRAY : SHC_TEXTURE_2D;
    }
}

} // namespace backends

bool backend_run(const backend_job *job, buffer *out, error *error)
{
    backends::Output output;
    output.facts = job->known.facts;
    try {
        backends::translate(*job, output);
        return backends::write_record(*job, output, out, error);
    } catch (const backends::Refusal &refusal) {
        error_set(error, refusal.status, "%s", refusal.message.c_str());
    } catch (const std::bad_alloc &) {
        error_out_of_memory(error);
    } catch (const std::exception &exception) {
        error_set(error, SHC_ERROR_CONVERSION, "SPIRV-Cross failed: %s", exception.what());
    }
    buffer_append(out, output.code.data(), output.code.size());
    return false;
}
