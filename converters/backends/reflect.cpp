#include "converters/backends/cross.hpp"

#include <map>

extern "C" {
#include "common/bounds.h"
#include "common/request/reflection.h"
}

namespace backends
{
namespace
{

using Type = cross::SPIRType;

/* SPIR-V's own limit on the nesting of structs. */
constexpr uint32_t MAX_DEPTH = 255;

shc_scalar scalar_of(const Type &type)
{
    if (type.basetype == Type::Boolean)
        return SHC_SCALAR_BOOL;
    if (cross::type_is_floating_point(type))
        return SHC_SCALAR_FLOAT;
    if (!cross::type_is_integral(type))
        return SHC_SCALAR_OTHER;
    return type.basetype == cross::to_signed_basetype(type.width) ? SHC_SCALAR_INT
                                                                  : SHC_SCALAR_UINT;
}

template <class Row> shc_range rows_since(const std::vector<Row> &table, size_t first)
{
    return {uint32_t(first), uint32_t(table.size() - first)};
}

template <class Row> void append_table(std::string &code, const std::vector<Row> &table)
{
    if (!table.empty())
        code.append(reinterpret_cast<const char *>(table.data()), table.size() * sizeof(Row));
}

class Reflector final : public cross::Compiler
{
  public:
    using Compiler::Compiler;

    std::string reflect()
    {
        add_constants();
        /* Functions in the order of their ids: the library keeps entry points unordered. */
        const std::map<uint32_t, cross::SPIREntryPoint> sorted(ir.entry_points.begin(),
                                                               ir.entry_points.end());
        for (const auto &[function, entry] : sorted) {
            ir.default_entry_point = function;
            add_entry_point(entry);
        }
        const std::vector<reflection_header> header{
            {REFLECTION_MAGIC, uint32_t(constants.size()), uint32_t(entry_points.size()),
             uint32_t(variables.size()), uint32_t(resources.size()), uint32_t(members.size())}};
        std::string code;
        append_table(code, header);
        append_table(code, constants);
        append_table(code, entry_points);
        append_table(code, variables);
        append_table(code, resources);
        append_table(code, members);
        return code + names;
    }

  private:
    std::vector<shc_constant_info> constants;
    std::vector<shc_entry_info> entry_points;
    std::vector<shc_variable_info> variables;
    std::vector<shc_resource_info> resources;
    std::vector<shc_member_info> members;
    std::string names = std::string(1, '\0');
    std::unordered_set<cross::VariableID> active;
    uint32_t interface_steps = 0;

    uint32_t add_name(const std::string &name)
    {
        if (names.size() > LIMIT_RESULT_BYTES)
            throw Refusal{SHC_ERROR_LIMIT, "the module's names exceed the limit of a result"};
        const size_t offset = names.size();
        names.append(name.c_str(), name.size() + 1);
        return uint32_t(offset);
    }

    void add_constants()
    {
        for (const cross::SpecializationConstant &found : get_specialization_constants()) {
            const cross::SPIRConstant &constant = get_constant(found.id);
            const Type &type = get_type(constant.constant_type);
            const uint32_t bits = type.basetype == Type::Boolean ? 32 : type.width;
            constants.push_back({add_name(get_name(found.id)), found.constant_id, scalar_of(type),
                                 bits, bits > 32 ? constant.scalar_u64() : constant.scalar()});
        }
    }

    /* The product of the array dimensions, the outermost `skipped` aside; 0 for a runtime array. */
    uint32_t element_count(const Type &type, size_t skipped) const
    {
        uint64_t count = 1;
        for (size_t i = 0; i + skipped < type.array.size(); i++) {
            count *=
                type.array_size_literal[i] ? type.array[i] : evaluate_constant_u32(type.array[i]);
            count = std::min<uint64_t>(count, UINT32_MAX);
        }
        return uint32_t(count);
    }

    /* Adds the value's leaves, and moves `info.location` past them. */
    void add_variable(const Type &type, size_t skipped, const std::string &name,
                      shc_variable_info &info, uint32_t depth)
    {
        if (++interface_steps > 16 * LIMIT_LIST_ENTRIES || depth > MAX_DEPTH)
            throw Refusal{SHC_ERROR_LIMIT, "the stage interface has too many members to reflect"};
        const uint32_t count = element_count(type, skipped);
        if (type.basetype == Type::Struct && !type.member_types.empty()) {
            for (uint32_t i = 0; i < count; i++)
                add_members(type,
                            type.array.size() > skipped ? cross::join(name, "[", i, "]") : name,
                            info, depth);
            return;
        }
        shc_variable_info leaf = info;
        leaf.name = add_name(name);
        leaf.scalar = scalar_of(type);
        leaf.bits = type.width;
        leaf.vecsize = type.vecsize;
        leaf.columns = type.columns;
        leaf.count = count;
        variables.push_back(leaf);
        if (info.location != SHC_NONE)
            info.location += count * type.columns * (type.width * type.vecsize > 128 ? 2 : 1);
    }

    void add_members(const Type &type, const std::string &name, shc_variable_info &outer,
                     uint32_t depth)
    {
        for (uint32_t i = 0; i < type.member_types.size(); i++) {
            shc_variable_info info = outer;
            if (has_member_decoration(type.self, i, spv::DecorationLocation))
                info.location = get_member_decoration(type.self, i, spv::DecorationLocation);
            info.component = get_member_decoration(type.self, i, spv::DecorationComponent);
            info.per_patch |= has_member_decoration(type.self, i, spv::DecorationPatch);
            if (has_member_decoration(type.self, i, spv::DecorationBuiltIn)) {
                const uint32_t builtin =
                    get_member_decoration(type.self, i, spv::DecorationBuiltIn);
                info.builtin = SHC_BUILTIN(builtin);
                info.used = has_active_builtin(spv::BuiltIn(builtin), interface_storage);
            }
            const std::string &member = get_member_name(type.self, i);
            add_variable(get_type(type.member_types[i]), 0,
                         name.empty() || member.empty() ? name + member : name + "." + member, info,
                         depth + 1);
            outer.location = info.location;
        }
    }

    spv::StorageClass interface_storage = spv::StorageClassInput;

    bool is_per_vertex_array(uint32_t id, const Type &type, shc_stage stage) const
    {
        const bool patch = has_decoration(id, spv::DecorationPatch) ||
                           has_member_decoration(type.self, 0, spv::DecorationPatch);
        const uint32_t builtin = get_decoration(id, spv::DecorationBuiltIn);
        if (type.array.empty() || patch || builtin == spv::BuiltInTessLevelOuter ||
            builtin == spv::BuiltInTessLevelInner)
            return false;
        if (interface_storage == spv::StorageClassOutput)
            return stage == SHC_STAGE_TESS_CONTROL || stage == SHC_STAGE_MESH;
        return STAGES_TESS >> stage & 1 || stage == SHC_STAGE_GEOMETRY ||
               has_decoration(id, spv::DecorationPerVertexKHR);
    }

    shc_range add_interface(spv::StorageClass storage, shc_stage stage)
    {
        const size_t first = variables.size();
        interface_storage = storage;
        ir.for_each_typed_id<cross::SPIRVariable>([&](uint32_t id, const cross::SPIRVariable &var) {
            if (var.storage != storage || !interface_variable_exists_in_entry_point(id))
                return;
            shc_variable_info info{};
            info.location = has_decoration(id, spv::DecorationLocation)
                                ? get_decoration(id, spv::DecorationLocation)
                                : SHC_NONE;
            info.component = get_decoration(id, spv::DecorationComponent);
            info.per_patch = has_decoration(id, spv::DecorationPatch);
            info.used = active.contains(id);
            if (has_decoration(id, spv::DecorationBuiltIn)) {
                const uint32_t builtin = get_decoration(id, spv::DecorationBuiltIn);
                info.builtin = SHC_BUILTIN(builtin);
                info.used = has_active_builtin(spv::BuiltIn(builtin), storage);
            }
            const Type &type = get_type(var.basetype);
            add_variable(type, is_per_vertex_array(id, type, stage), get_name(id), info, 0);
        });
        return rows_since(variables, first);
    }

    void add_block(const Type &block, shc_resource_info &info)
    {
        const size_t first = members.size();
        for (uint32_t i = 0; i < block.member_types.size(); i++)
            members.push_back({add_name(get_member_name(block.self, i)),
                               type_struct_member_offset(block, i),
                               uint32_t(get_declared_struct_member_size(block, i))});
        info.members = rows_since(members, first);
        info.size = block.member_types.empty() ? 0 : uint32_t(get_declared_struct_size(block));
    }

    void add_resources(const cross::SmallVector<cross::Resource> &found, shc_descriptor descriptor)
    {
        for (const cross::Resource &resource : found) {
            const Type &type = get_type(resource.type_id);
            const Place place = place_of(*this, resource.id);
            shc_resource_info info{};
            info.name = add_name(resource.name);
            info.descriptor = descriptor;
            info.set = place.set;
            info.binding = place.binding;
            info.count = element_count(type, 0);
            info.used = active.contains(resource.id);
            info.input_attachment =
                descriptor == SHC_DESCRIPTOR_INPUT_ATTACHMENT
                    ? get_decoration(resource.id, spv::DecorationInputAttachmentIndex)
                    : SHC_NONE;
            if (type.basetype == Type::Image || type.basetype == Type::SampledImage)
                info.texture_type = texture_type(type.image.dim, type.image.arrayed, type.image.ms);
            if (info.texture_type == SHC_TEXTURE_BUFFER)
                info.descriptor = descriptor == SHC_DESCRIPTOR_STORAGE_IMAGE
                                      ? SHC_DESCRIPTOR_STORAGE_TEXEL_BUFFER
                                      : SHC_DESCRIPTOR_UNIFORM_TEXEL_BUFFER;
            if (type.basetype == Type::Struct)
                add_block(get_type(resource.base_type_id), info);
            resources.push_back(info);
        }
    }

    shc_range add_all_resources()
    {
        const size_t first = resources.size();
        const cross::ShaderResources all = get_shader_resources();
        add_resources(all.separate_samplers, SHC_DESCRIPTOR_SAMPLER);
        add_resources(all.sampled_images, SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER);
        add_resources(all.separate_images, SHC_DESCRIPTOR_SAMPLED_IMAGE);
        add_resources(all.storage_images, SHC_DESCRIPTOR_STORAGE_IMAGE);
        add_resources(all.uniform_buffers, SHC_DESCRIPTOR_UNIFORM_BUFFER);
        add_resources(all.storage_buffers, SHC_DESCRIPTOR_STORAGE_BUFFER);
        add_resources(all.subpass_inputs, SHC_DESCRIPTOR_INPUT_ATTACHMENT);
        add_resources(all.acceleration_structures, SHC_DESCRIPTOR_ACCELERATION_STRUCTURE);
        add_resources(all.atomic_counters, SHC_DESCRIPTOR_ATOMIC_COUNTER);
        add_resources(all.push_constant_buffers, SHC_DESCRIPTOR_PUSH_CONSTANTS);
        std::stable_sort(resources.begin() + ptrdiff_t(first), resources.end(),
                         [](const shc_resource_info &a, const shc_resource_info &b) {
                             return pair_key(a.set, a.binding) < pair_key(b.set, b.binding);
                         });
        return rows_since(resources, first);
    }

    /* The position of the first of `modes` that the entry point has, counted from 1; else 0. */
    template <class Enum> Enum mode_among(std::initializer_list<spv::ExecutionMode> modes) const
    {
        for (const spv::ExecutionMode &mode : modes)
            if (get_execution_mode_bitset().get(mode))
                return Enum(&mode - modes.begin() + 1);
        return Enum(0);
    }

    shc_tessellation tessellation() const
    {
        using namespace spv;
        return {
            mode_among<shc_patch_kind>(
                {ExecutionModeTriangles, ExecutionModeQuads, ExecutionModeIsolines}),
            mode_among<shc_spacing>({ExecutionModeSpacingEqual, ExecutionModeSpacingFractionalEven,
                                     ExecutionModeSpacingFractionalOdd}),
            mode_among<shc_winding>({ExecutionModeVertexOrderCw, ExecutionModeVertexOrderCcw}),
            mode_among<uint32_t>({ExecutionModePointMode}),
            get_execution_mode_argument(ExecutionModeOutputVertices)};
    }

    void add_entry_point(const cross::SPIREntryPoint &entry)
    {
        active = get_active_interface_variables();
        update_active_builtins();
        shc_entry_info info{};
        info.name = add_name(entry.orig_name);
        info.stage = stage_of_execution_model(entry.model);
        info.workgroup = workgroup_of(*this);
        if (STAGES_TESS >> info.stage & 1)
            info.tessellation = tessellation();
        info.inputs = add_interface(spv::StorageClassInput, info.stage);
        info.outputs = add_interface(spv::StorageClassOutput, info.stage);
        info.resources = add_all_resources();
        entry_points.push_back(info);
    }
};

} // namespace

void write_reflection(cross::ParsedIR &&ir, Output &output)
{
    output.code = Reflector(std::move(ir)).reflect();
}

} // namespace backends
