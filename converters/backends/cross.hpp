/* What the adapters to SPIRV-Cross share. */
#ifndef CONVERTERS_BACKENDS_CROSS_HPP
#define CONVERTERS_BACKENDS_CROSS_HPP

#include <spirv_cross/spirv_glsl.hpp>

#include <bit>
#include <span>
#include <string>
#include <vector>

extern "C" {
#include "common/request/result.h"
#include "common/request/summary.h"
#include "converters/backends/backend.h"
#include "converters/job_heap.h"
}

namespace backends
{
namespace cross = spirv_cross;

/* Thrown for a request that we refuse; SPIRV-Cross throws its own for a module that it refuses. */
struct Refusal {
    shc_status status;
    std::string message;
};

struct Output {
    std::string code;
    std::string function_name;
    std::string note; /* why the target's compiler will refuse the code */
    shc_facts facts{};
    result_uses uses{};
    std::vector<shc_macro> macros;
    std::vector<shc_assigned_binding> assigned_bindings;
    std::vector<shc_assigned_location> assigned_locations;

    Output() = default;
    Output(const Output &) = delete;
    ~Output()
    {
        buffer_free(&uses.resources);
        buffer_free(&uses.interface);
    }
};

/* Tearing a compiler down takes a twentieth of a conversion, and a worker's heap goes whole. */
template <class Compiler> struct Disposable {
    union {
        Compiler compiler;
    };
    explicit Disposable(cross::ParsedIR &&ir) : compiler(std::move(ir))
    {
    }
    ~Disposable()
    {
        if (!job_heap_goes_whole())
            compiler.~Compiler();
    }
};

void write_msl(cross::ParsedIR &&ir, const shc_request &request, Output &output);
void write_glsl(cross::ParsedIR &&ir, const shc_request &request, Output &output);
void write_hlsl(cross::ParsedIR &&ir, const shc_request &request, Output &output);
void write_reflection(cross::ParsedIR &&ir, Output &output);

/* Selects the entry point, and sets the options that all text targets have. */
cross::EntryPoint prepare(cross::CompilerGLSL &compiler, const shc_request &request);
/* Applies the request's edits and the options that act on variables. The dummy sampler must exist
 * by now, and combined samplers must not. */
void apply_edits(cross::CompilerGLSL &compiler, const shc_request &request,
                 cross::EntryPoint &entry);
/* Leaves the code and the facts that all text targets have or, before throwing, the partial code.
 */
void compile(cross::CompilerGLSL &compiler, Output &output);
[[noreturn]] void refuse_stage(const shc_request &request, const char *language);

struct Place {
    uint32_t set;
    uint32_t binding;
};

Place place_of(const cross::Compiler &compiler, uint32_t variable);
bool is_resource(spv::StorageClass storage);
shc_workgroup workgroup_of(const cross::Compiler &compiler);
shc_texture_type texture_type(spv::Dim dimension, bool arrayed, bool multisampled);

enum class Home {
    OWN,
    COMMON,
    MSL,
    HLSL
};

template <class Member> void assign(Member &member, uint32_t value)
{
    if constexpr (std::is_same_v<Member, float>)
        member = std::bit_cast<float>(value);
    else
        member = static_cast<Member>(value);
}

/* Sets the members of one of SPIRV-Cross's option structs from the request. */
template <Home home, class Options> void apply_options(Options &options, const shc_request &request)
{
#define APPLY(row_home, has, member)                                         \
    if constexpr (home == Home::row_home && (has) != 0)                      \
        assign(options.member, option.value);                                \
    else if constexpr (home == Home::row_home)                               \
        throw Refusal{SHC_ERROR_UNSUPPORTED,                                 \
                      std::string("the option ") + option_names[option.id] + \
                          " needs a newer SPIRV-Cross than shadercache was built with"};
#define APPLY_OWN
#define APPLY_COMMON(member) APPLY(COMMON, 1, member)
#define APPLY_MSL(member) APPLY(MSL, 1, member)
#define APPLY_HLSL(member) APPLY(HLSL, 1, member)
#define APPLY_NEWER(row_home, member) APPLY(row_home, CROSS_HAS_##row_home##_##member, member)
#define OPTION(id, name, type, fallback, scope, stages, needs, row_home, help) \
    case SHC_OPTION_##id:                                                      \
        APPLY_##row_home break;
    for (const shc_option &option : std::span(request.options, request.option_count)) {
        switch (option.id) {
#include "common/request/options.def"
        case SHC_OPTION_NONE:
            break;
        }
    }
#undef OPTION
}

} // namespace backends

#endif
