/* Pipelines as MoltenVK describes them: the whole layout for every stage, Metal indices counted up
 * through it, the converter's own buffers after the last, and the pipeline's state as options. */
#include "tests/keys/drafts.h"
#include "tests/support/suite.h"

#include <spirv/unified1/spirv.h>

/* clang-format off */
#define ON(option) {SHC_OPTION_##option, 1}
#define METAL(major, minor) {SHC_OPTION_MSL_VERSION, SHC_MSL_VERSION(major, minor)}
/* clang-format on */
#define BUFFERS METAL(3, 0), ON(ARGUMENT_BUFFERS), ON(ARGUMENT_BUFFERS_TIER)
#define FORCED ON(FORCE_ACTIVE_ARGUMENT_BUFFER_RESOURCES)
#define PADDED ON(PAD_ARGUMENT_BUFFER_RESOURCES)
#define STAGES_METAL (STAGES_VERTEX | STAGES_TESS | STAGES_FRAGMENT | 1U << SHC_STAGE_COMPUTE)
#define RUNTIME_ARRAY_COUNT 16

const struct mode modes[] = {
    {"plain", SHC_TARGET_MSL, STAGES_METAL, {METAL(2, 3)}},
    {"argument buffers", SHC_TARGET_MSL, STAGES_METAL, {BUFFERS}},
    {"padded", SHC_TARGET_MSL, STAGES_METAL, {BUFFERS, PADDED}},
    {"force-active", SHC_TARGET_MSL, STAGES_METAL, {BUFFERS, FORCED}},
    {"padded, force-active", SHC_TARGET_MSL, STAGES_METAL, {BUFFERS, FORCED, PADDED}},
    {"swizzling", SHC_TARGET_MSL, STAGES_METAL, {METAL(2, 3), ON(SWIZZLE_TEXTURE_SAMPLES)}},
    {"swizzling, padded",
     SHC_TARGET_MSL,
     STAGES_METAL,
     {BUFFERS, PADDED, ON(SWIZZLE_TEXTURE_SAMPLES)}},
    {"captured",
     SHC_TARGET_MSL,
     STAGES_VERTEX | STAGES_TESS,
     {METAL(2, 3), ON(CAPTURE_OUTPUT_TO_BUFFER)}},
    {"tessellation kernels",
     SHC_TARGET_MSL,
     STAGES_VERTEX | STAGES_TESS,
     {METAL(2, 3), ON(VERTEX_FOR_TESSELLATION), ON(MULTI_PATCH_WORKGROUP),
      ON(RAW_BUFFER_TESE_INPUT)}},
    {"padded, slots by binding",
     SHC_TARGET_MSL,
     STAGES_METAL,
     {BUFFERS, PADDED, ON(ENABLE_DECORATION_BINDING)}},
    {"dispatch base", SHC_TARGET_MSL, 1U << SHC_STAGE_COMPUTE, {METAL(1, 1), ON(DISPATCH_BASE)}},
    {"GLSL", SHC_TARGET_GLSL, STAGES_ALL, {{SHC_OPTION_VERSION, 450}}},
    {"Vulkan GLSL", SHC_TARGET_GLSL, STAGES_ALL, {{SHC_OPTION_VERSION, 460}, ON(VULKAN_SEMANTICS)}},
    {"ESSL", SHC_TARGET_ESSL, STAGES_ALL, {{SHC_OPTION_VERSION, 320}}},
    {"HLSL 5.1",
     SHC_TARGET_HLSL,
     STAGES_METAL & ~STAGES_TESS,
     {{SHC_OPTION_SHADER_MODEL, 51}, ON(POINT_SIZE_COMPAT), ON(POINT_COORD_COMPAT)}},
    {"HLSL 3.0", SHC_TARGET_HLSL, STAGES_VERTEX | STAGES_FRAGMENT, {ON(POINT_SIZE_COMPAT)}},
};
const size_t mode_count = ARRAY_SIZE(modes);

/* The next free index of each kind. In an argument buffer all kinds share `buffer`. */
struct indices {
    uint32_t buffer;
    uint32_t texture;
    uint32_t sampler;
    uint32_t dynamic;
};

struct pipeline {
    struct draft *draft;
    const struct subject *subject;
    uint64_t *seed;
    bool has_argument_buffers;
    /* The shader's own stage, then its partner in the pipeline. */
    shc_stage stages[2];
    struct indices next[2];
};

static bool one_in(const struct pipeline *pipeline, uint32_t odds)
{
    return random_below(pipeline->seed, odds) == 0;
}

static const shc_resource_info *declared_at(const struct subject *subject, uint32_t set,
                                            uint32_t binding)
{
    for (size_t i = 0; i < subject->entry->resources.count; i++) {
        const shc_resource_info *row =
            &subject->reflection.resources[subject->entry->resources.first + i];
        if (row->set == set && row->binding == binding)
            return row;
    }
    return nullptr;
}

static shc_resource_type type_of(shc_descriptor descriptor)
{
    if (descriptor <= SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER)
        return descriptor ? SHC_RESOURCE_SAMPLED_IMAGE : SHC_RESOURCE_SAMPLER;
    const bool image =
        descriptor < SHC_DESCRIPTOR_UNIFORM_BUFFER || descriptor == SHC_DESCRIPTOR_INPUT_ATTACHMENT;
    return image ? SHC_RESOURCE_IMAGE : SHC_RESOURCE_BUFFER;
}

static uint32_t take(uint32_t *next, uint32_t count)
{
    *next += count;
    return *next - count;
}

static void assign_indices(shc_binding *entry, struct indices *next, bool shared)
{
    if (entry->type == SHC_RESOURCE_BUFFER)
        entry->buffer = take(&next->buffer, entry->count);
    if (entry->type == SHC_RESOURCE_IMAGE || entry->type == SHC_RESOURCE_SAMPLED_IMAGE)
        entry->texture = take(shared ? &next->buffer : &next->texture, entry->count);
    if (entry->type >= SHC_RESOURCE_SAMPLER)
        entry->sampler = take(shared ? &next->buffer : &next->sampler, entry->count);
}

/* A descriptor that the shader does not declare is there for other shaders with this layout, and
 * most often for the other stage. */
static void add_descriptor(struct pipeline *pipeline, uint32_t set, uint32_t binding,
                           struct indices *argument_buffer)
{
    const shc_resource_info *declared = declared_at(pipeline->subject, set, binding);
    if (!declared && (binding > 16 || !one_in(pipeline, 2)))
        return;
    shc_binding entry = {.set = set, .binding = binding, .count = 1};
    entry.type = declared ? type_of(declared->descriptor) : random_below(pipeline->seed, 4);
    if (declared)
        entry.count = declared->count ? declared->count : RUNTIME_ARRAY_COUNT;
    if (argument_buffer)
        assign_indices(&entry, argument_buffer, true);
    const bool is_dynamic = entry.type == SHC_RESOURCE_BUFFER && one_in(pipeline, 8);
    const bool is_immutable = entry.type >= SHC_RESOURCE_SAMPLER && one_in(pipeline, 16);
    const bool visible[] = {declared || one_in(pipeline, 4), !declared || one_in(pipeline, 2)};
    for (size_t i = 0; i < ARRAY_SIZE(visible); i++) {
        /* Every stage must agree on the layout of an argument buffer. */
        if (!visible[i] && !argument_buffer)
            continue;
        entry.stage = pipeline->stages[i];
        if (!argument_buffer)
            assign_indices(&entry, &pipeline->next[i], false);
        draft_add(pipeline->draft, TAG_BINDINGS, &entry);
        draft_add(pipeline->draft, TAG_REMAPS,
                  &(shc_remap){entry.stage, set, binding, 0, entry.buffer + entry.texture, 0,
                               entry.sampler});
        if (is_dynamic && visible[i] && pipeline->has_argument_buffers)
            draft_add(
                pipeline->draft, TAG_DYNAMIC_BUFFERS,
                &(shc_dynamic_buffer){entry.stage, set, binding, pipeline->next[i].dynamic++});
        if (is_immutable)
            draft_add(pipeline->draft, TAG_SAMPLERS,
                      &(shc_sampler){entry.stage, set, binding, .min_filter = SHC_FILTER_LINEAR});
    }
}

static void add_buffer(struct pipeline *pipeline, uint32_t set, uint32_t binding,
                       struct indices *argument_buffer)
{
    const uint32_t slot = argument_buffer ? take(&argument_buffer->buffer, 1) : 0;
    for (size_t i = 0; i < ARRAY_SIZE(pipeline->stages); i++)
        draft_add(pipeline->draft, TAG_BINDINGS,
                  &(shc_binding){pipeline->stages[i], set, binding, .count = 1,
                                 .buffer = argument_buffer ? slot : pipeline->next[i].buffer++});
}

static void add_set(struct pipeline *pipeline, uint32_t set, uint32_t binding_count)
{
    struct indices slots = {};
    const bool buffered = pipeline->has_argument_buffers && set < 8 && !one_in(pipeline, 16);
    if (buffered) {
        add_buffer(pipeline, set, SHC_BINDING_ARGUMENT_BUFFER, nullptr);
        add_buffer(pipeline, set, SHC_BINDING_BUFFER_SIZE_BUFFER, &slots);
        add_buffer(pipeline, set, SHC_BINDING_SWIZZLE_BUFFER, &slots);
    } else if (pipeline->has_argument_buffers) {
        draft_add(pipeline->draft, TAG_DISCRETE_SETS, &set);
    }
    for (uint32_t binding = 0; binding < binding_count; binding++)
        add_descriptor(pipeline, set, binding, buffered ? &slots : nullptr);
}

static void add_layout(struct pipeline *pipeline)
{
    const struct subject *subject = pipeline->subject;
    uint32_t binding_counts[16] = {};
    uint32_t set_count = 0;
    for (size_t i = 0; i < subject->entry->resources.count; i++) {
        const shc_resource_info *row =
            &subject->reflection.resources[subject->entry->resources.first + i];
        if (row->set < ARRAY_SIZE(binding_counts) - 2) {
            binding_counts[row->set] = MAX(binding_counts[row->set], MIN(row->binding + 1, KIB));
            set_count = MAX(set_count, row->set + 1);
        }
    }
    add_buffer(pipeline, SHC_SET_PUSH_CONSTANTS, 0, nullptr);
    set_count += random_below(pipeline->seed, 3);
    for (uint32_t set = 0; set < set_count; set++)
        add_set(pipeline, set, binding_counts[set] + random_below(pipeline->seed, 4));
}

/* What the neighbouring stage has: what the shader declares, at times wider, and a little more. */
static void add_interface(const struct pipeline *pipeline, enum tag tag, shc_range rows)
{
    const bool is_vertex_input = tag == TAG_INPUTS && pipeline->stages[0] == SHC_STAGE_VERTEX;
    uint32_t end = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const shc_variable_info *row = &pipeline->subject->reflection.variables[rows.first + i];
        for (uint32_t n = 0; row->location != SHC_NONE && n < MIN(row->columns * row->count, 8);
             n++) {
            const shc_variable entry = {
                row->location + n,
                row->component,
                .format = is_vertex_input ? SHC_FORMAT_OTHER : SHC_FORMAT_ANY32,
                .vecsize = one_in(pipeline, 16) ? 4 - row->component : row->vecsize,
                .rate = row->per_patch ? SHC_RATE_PER_PATCH : SHC_RATE_PER_VERTEX,
                .binding = random_below(pipeline->seed, 3)};
            draft_add(pipeline->draft, tag, &entry);
            end = MAX(end, entry.location + 1);
        }
    }
    for (uint32_t extra = random_below(pipeline->seed, 3); extra; extra--)
        draft_add(pipeline->draft, tag,
                  &(shc_variable){end++, .vecsize = 1 + random_below(pipeline->seed, 4)});
    if (!is_vertex_input)
        draft_add(pipeline->draft, tag,
                  &(shc_variable){end, .builtin = SHC_BUILTIN(SpvBuiltInPosition), .vecsize = 4});
}

static void add_state(const struct pipeline *pipeline)
{
    static const shc_option_id buffers[] = {SHC_OPTION_DYNAMIC_OFFSETS_BUFFER_INDEX,
                                            SHC_OPTION_BUFFER_SIZE_BUFFER_INDEX,
                                            SHC_OPTION_SWIZZLE_BUFFER_INDEX,
                                            SHC_OPTION_INDIRECT_PARAMS_BUFFER_INDEX,
                                            SHC_OPTION_SHADER_OUTPUT_BUFFER_INDEX,
                                            SHC_OPTION_SHADER_PATCH_OUTPUT_BUFFER_INDEX,
                                            SHC_OPTION_SHADER_TESS_FACTOR_BUFFER_INDEX,
                                            SHC_OPTION_VIEW_MASK_BUFFER_INDEX};
    struct draft *draft = pipeline->draft;
    for (uint32_t i = 0; i < ARRAY_SIZE(buffers); i++)
        draft_set_option(draft, buffers[i], pipeline->next[0].buffer + i);
    draft_set_option(draft, SHC_OPTION_ENABLE_POINT_SIZE_BUILTIN, one_in(pipeline, 16));
    draft_set_option(draft, SHC_OPTION_ENABLE_FRAG_DEPTH_BUILTIN, !one_in(pipeline, 4));
    draft_set_option(draft, SHC_OPTION_ENABLE_FRAG_STENCIL_REF_BUILTIN, one_in(pipeline, 2));
    draft_set_option(draft, SHC_OPTION_ENABLE_FRAG_OUTPUT_MASK,
                     one_in(pipeline, 4) ? (2U << random_below(pipeline->seed, 4)) - 1 : 1);
    draft_set_option(draft, SHC_OPTION_FLIP_VERT_Y, 1);
    if (pipeline->stages[0] == SHC_STAGE_TESS_CONTROL)
        draft_set_option(draft, SHC_OPTION_TESS_PATCH_KIND, SHC_PATCH_TRIANGLES);
    if (pipeline->stages[0] == SHC_STAGE_TESS_EVALUATION)
        draft_set_option(draft, SHC_OPTION_TESS_CONTROL_POINTS, 3);
}

void draft_pipeline(struct draft *draft, const struct subject *subject, const struct mode *mode,
                    uint64_t *seed)
{
    draft_free(draft);
    const shc_stage stage = subject->entry->stage;
    draft->request = (shc_request){.code = subject->module.data,
                                   .size = subject->module.size,
                                   .target = mode->target,
                                   .stage = stage,
                                   .entry_point = subject->reflection.names + subject->entry->name,
                                   .no_passes = SHC_PASS_ALL};
    struct pipeline pipeline = {
        draft, subject,
        .stages = {stage, stage == SHC_STAGE_VERTEX ? SHC_STAGE_FRAGMENT : SHC_STAGE_VERTEX}};
    pipeline.seed = seed;
    for (const shc_option *option = mode->options; option->id; option++) {
        draft_set_option(draft, option->id, option->value);
        pipeline.has_argument_buffers |= option->id == SHC_OPTION_ARGUMENT_BUFFERS;
    }
    add_layout(&pipeline);
    add_interface(&pipeline, TAG_INPUTS, subject->entry->inputs);
    add_interface(&pipeline, TAG_OUTPUTS, subject->entry->outputs);
    add_state(&pipeline);
}
