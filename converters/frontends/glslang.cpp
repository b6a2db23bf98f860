#include "converters/frontends/glslang.h"

extern "C" {
#include "common/directive.h"
#include "converters/frontends/frontends.h"
#include "converters/job_heap.h"
}

/* The headers hide part of the interface unless told how the library was built. */
#define ENABLE_HLSL
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

namespace
{

constexpr size_t max_include_depth = 200;

/* glslang accepts the pragma but ignores it. */
bool has_pragma_once(span text)
{
    for (span operands; directive_find(&text, "pragma", &operands);)
        if (directive_take(&operands, "once"))
            return true;
    return false;
}

/* Answers directives from the request's list. */
class Includer final : public glslang::TShader::Includer
{
  public:
    explicit Includer(const shc_request &request)
    {
        std::map<uint32_t, const shc_include *> files;
        for (size_t i = 0; i < request.include_count; i++) {
            const shc_include *entry = &request.includes[i];
            const shc_include *file =
                entry->file ? files.emplace(entry->file, entry).first->second : entry;
            answers.emplace(Directive(entry->includer, entry->name), file);
        }
    }

    /* glslang comes here for "name" too, as includeLocal finds nothing. */
    IncludeResult *includeSystem(const char *name, const char *, size_t depth) override
    {
        if (depth > max_include_depth)
            return refuse("includes nest more than 200 deep: is an include guard missing?");
        open_files.resize(depth);
        auto answer = answers.find(Directive(open_files.back(), name));
        if (answer == answers.end() && (answer = answers.find(Directive(0, name))) == answers.end())
            return refuse("the file was not found");
        span text = span_of(answer->second->text, answer->second->size);
        if (!source_text(&text, &problem))
            return refuse(problem.message);
        if (has_pragma_once(text) && !included.insert(answer->second).second)
            text.size = 0;
        open_files.push_back(answer->second->file);
        return new IncludeResult(name, reinterpret_cast<const char *>(text.data), text.size,
                                 nullptr);
    }

    void releaseInclude(IncludeResult *result) override
    {
        delete result;
    }

  private:
    using Directive = std::pair<uint32_t, std::string_view>;

    static IncludeResult *refuse(const char *cause)
    {
        return new IncludeResult("", cause, strlen(cause), nullptr);
    }

    std::map<Directive, const shc_include *> answers;
    std::vector<uint32_t> open_files;
    std::set<const shc_include *> included;
    error problem = {};
};

EShLanguage stage_of(const glslang_job &job)
{
    static constexpr EShLanguage stages[] = {
        EShLangVertex,   EShLangTessControl, EShLangTessEvaluation, EShLangGeometry,
        EShLangFragment, EShLangCompute,     EShLangTask,           EShLangMesh,
        EShLangRayGen,   EShLangIntersect,   EShLangAnyHit,         EShLangClosestHit,
        EShLangMiss,     EShLangCallable};
    return stages[job.request->stage - SHC_STAGE_VERTEX];
}

bool is_hlsl(const glslang_job &job)
{
    return job.request->language == SHC_LANGUAGE_HLSL;
}

EShMessages messages_of(const glslang_job &job)
{
    return EShMessages(EShMsgSpvRules |
                       (job.rules == SHC_RULES_OPENGL ? EShMsgDefault : EShMsgVulkanRules) |
                       (is_hlsl(job) ? EShMsgReadHlsl : EShMsgDefault));
}

void set_environment(glslang::TShader &shader, const glslang_job &job)
{
    using namespace glslang;
    static constexpr std::pair<EShTargetClientVersion, EShTargetLanguageVersion> vulkans[] = {
        {EShTargetVulkan_1_0, EShTargetSpv_1_0},
        {EShTargetVulkan_1_1, EShTargetSpv_1_3},
        {EShTargetVulkan_1_2, EShTargetSpv_1_5},
        {EShTargetVulkan_1_3, EShTargetSpv_1_6}};
    const auto [vulkan, spirv] = vulkans[job.vulkan_minor];
    const EShClient client = job.rules == SHC_RULES_OPENGL ? EShClientOpenGL : EShClientVulkan;
    shader.setEnvInput(is_hlsl(job) ? EShSourceHlsl : EShSourceGlsl, stage_of(job), client, 100);
    shader.setEnvClient(client, client == EShClientOpenGL ? EShTargetOpenGL_450 : vulkan);
    shader.setEnvTarget(EShTargetSpv, spirv);
    if (job.rules == SHC_RULES_RELAXED && !is_hlsl(job))
        shader.setEnvInputVulkanRulesRelaxed();
    shader.setAutoMapBindings(job.rules != SHC_RULES_VULKAN);
    shader.setAutoMapLocations(job.rules != SHC_RULES_VULKAN);
    if (job.shifts.cbv || job.shifts.srv || job.shifts.uav || job.shifts.sampler) {
        shader.setHlslIoMapping(true);
        shader.setShiftBinding(EResUbo, job.shifts.cbv);
        shader.setShiftBinding(EResTexture, job.shifts.srv);
        shader.setShiftBinding(EResUav, job.shifts.uav);
        shader.setShiftBinding(EResSampler, job.shifts.sampler);
    }
}

/* The version is forced, so that no text can select tables that prepare_tables has not built. */
bool parse(glslang::TShader &shader, const glslang_job &job, glslang::TShader::Includer &includer)
{
    static constexpr EProfile profiles[] = {ENoProfile, ECoreProfile, ECompatibilityProfile,
                                            EEsProfile};
    set_environment(shader, job);
    return shader.parse(GetDefaultResources(), int(job.version), profiles[job.profile], true, false,
                        messages_of(job), includer);
}

void parse_nothing(const glslang_job &job)
{
    const char *empty = "\n";
    glslang::TShader::ForbidIncluder includer;
    glslang::TShader shader(stage_of(job));
    shader.setStrings(&empty, 1);
    parse(shader, job, includer);
}

/* glslang builds the built-in symbols of a dialect when it first parses it, and keeps them. Parsing
 * an empty shader first puts them outside the job's heap. */
void prepare_tables(const glslang_job &job)
{
    static std::set<std::tuple<uint32_t, glsl_profile, shc_source_rules, shc_stage>> prepared;
    const auto dialect = std::tuple(job.version, job.profile, job.rules, job.request->stage);
    if (prepared.contains(dialect))
        return;
    job_heap_begin_tables();
    if (prepared.empty())
        glslang::InitializeProcess();
    prepared.insert(dialect);
    parse_nothing(job);
    job_heap_end_tables();
}

bool fail(buffer *log, const std::string &text)
{
    buffer_printf(log, "%s", text.c_str());
    return false;
}

bool generate(const glslang::TIntermediate &tree, buffer *module, buffer *log)
{
    glslang::SpvOptions options;
    options.disableOptimizer = false; /* it runs only on HLSL, which is not legal SPIR-V without */
    spv::SpvBuildLogger logger;
    std::vector<uint32_t> words;
    glslang::GlslangToSpv(tree, words, &logger, &options);
    const std::string said = logger.getAllMessages();
    if (said.contains("error: ") || said.contains("Missing functionality"))
        return fail(log, said);
    buffer_append(module, words.data(), words.size() * sizeof words[0]);
    return true;
}

} // namespace

bool glslang_run(const glslang_job *job, buffer *module, buffer *log)
{
    prepare_tables(*job);
    const char *text = reinterpret_cast<const char *>(job->text.data);
    const int size = int(job->text.size);
    const char *name = SHC_SOURCE_NAME;
    const char *entry_point = job->request->entry_point ? job->request->entry_point : "main";
    glslang::TShader shader(stage_of(*job));
    shader.setStringsWithLengthsAndNames(&text, &size, &name, 1);
    shader.setPreamble(job->preamble);
    shader.setEntryPoint(entry_point);
    if (!is_hlsl(*job))
        shader.setSourceEntryPoint("main");
    Includer includer(*job->request);
    if (!parse(shader, *job, includer))
        return fail(log, shader.getInfoLog());

    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(messages_of(*job)))
        return fail(log, program.getInfoLog());
    /* In HLSL glslang only warns, and writes an empty function. */
    if (strstr(program.getInfoLog(), "Entry point not found"))
        return fail(log, std::string("there is no function \"") + entry_point +
                             "\": name the entry point (--entry)");
    if (!program.mapIO())
        return fail(log, program.getInfoLog());
    return generate(*program.getIntermediate(stage_of(*job)), module, log);
}
