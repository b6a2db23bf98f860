#include "converters/passes/output_lives.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/dataflow.h"
#include "converters/spirv/types.h"

enum {
    /* Each output costs a walk over the code. No device has a quarter as many. */
    MAX_OUTPUTS = 1024,
    MAX_ARRAY_DEPTH = 8
};

/* What a stretch of code does to the lanes of one output. */
struct effect {
    /* Perhaps seen before they are written. */
    uint64_t observed;
    /* Surely written. */
    uint64_t written;
    /* Perhaps left undefined by an emit. */
    uint64_t spoiled;
};

struct analysis {
    struct spirv_module *module;
    const struct spirv_call_tree *tree;
    struct spirv_tracer tracer;
    size_t outputs_seen;
    struct outputs stale;
    struct effect *of_instruction; /* by position */
    struct effect *of_function;    /* by rank */
    struct effect *of_block;
    struct spirv_facts *facts;
    /* About the output in hand. */
    uint32_t stream;
    uint64_t stale_lanes;
};

const struct spirv_inst *output_decoration(const struct spirv_module *module,
                                           const struct output *output, SpvDecoration kind)
{
    const struct spirv_inst *found =
        output->block ? spirv_find_decoration(module, output->block,
                                              output->path.data[output->path.count - 1], kind)
                      : nullptr;
    return found ? found : spirv_find_decoration(module, output->variable->id, SPIRV_WHOLE, kind);
}

static struct effect effect_of(const struct analysis *analysis, const struct spirv_inst *inst)
{
    if (is_emit(inst)) {
        /* An emit sends the outputs of its own stream, and spoils those of every stream. */
        uint32_t stream = 0;
        const bool known =
            !inst->count || spirv_constant_index(analysis->module, inst->operands[0], &stream);
        return (struct effect){!known || stream == analysis->stream ? UINT64_MAX : 0, 0,
                               UINT64_MAX};
    }
    struct effect effect = {};
    if (inst->opcode == SpvOpFunctionCall)
        effect = analysis->of_function[analysis->tree->ranks[inst->operands[0]]];
    effect.observed |= analysis->of_instruction[inst->position].observed;
    effect.written |= analysis->of_instruction[inst->position].written;
    return effect;
}

static struct effect summarize_block(struct analysis *analysis, const struct spirv_block *block)
{
    struct effect sum = {};
    SPIRV_FOR_BLOCK (inst, block) {
        const struct effect next = effect_of(analysis, inst);
        analysis->stale_lanes |= sum.spoiled & next.observed;
        sum.observed |= next.observed & ~sum.written;
        sum.written |= next.written;
        sum.spoiled = (sum.spoiled & ~next.written) | next.spoiled;
    }
    return sum;
}

/* Follows lanes that have no value, from the function's start or else from its emits, until they
 * are written. Gives those that get observed, and those that get to a return. */
static void follow_unwritten(struct analysis *analysis, const struct spirv_flow *flow,
                             bool from_start, uint64_t *observed, uint64_t *returned)
{
    const struct effect *blocks = analysis->of_block;
    struct spirv_facts *facts = analysis->facts;
    for (uint32_t i = 0; i < flow->count; i++)
        facts[i] = (struct spirv_facts){.gen = from_start ? 0 : blocks[i].spoiled,
                                        .kill = blocks[i].written};
    facts[0].entering = from_start ? UINT64_MAX : 0;
    const struct spirv_stretch all = {0, flow->count - 1};
    spirv_solve(flow, &(struct spirv_problem){SPIRV_FORWARD, facts, all, all, nullptr});
    for (uint32_t i = 0; i < flow->count; i++) {
        *observed |= facts[i].entering & blocks[i].observed;
        if (!flow->blocks[i].successors.count)
            *returned |= facts[i].leaving;
    }
}

static struct effect summarize_function(struct analysis *analysis, const struct spirv_flow *flow)
{
    struct effect sum = {};
    if (!flow->count)
        return sum;
    for (uint32_t i = 0; i < flow->count; i++)
        analysis->of_block[i] =
            flow->blocks[i].reachable ? summarize_block(analysis, &flow->blocks[i]) : sum;
    uint64_t unwritten = 0;
    follow_unwritten(analysis, flow, true, &sum.observed, &unwritten);
    follow_unwritten(analysis, flow, false, &analysis->stale_lanes, &sum.spoiled);
    sum.written = ~unwritten;
    return sum;
}

static struct spirv_accesses accesses_in_tree(struct analysis *analysis,
                                              const struct output *output)
{
    struct spirv_accesses all = spirv_trace(&analysis->tracer, output->variable, output->path);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (all.list[i].use.function && analysis->tree->ranks[all.list[i].use.function->id])
            all.list[kept++] = all.list[i];
    return (struct spirv_accesses){all.list, kept};
}

static void analyze_output(struct analysis *analysis, struct output output)
{
    struct spirv_module *module = analysis->module;
    output.accesses = accesses_in_tree(analysis, &output);
    const struct spirv_access *end = output.accesses.list + output.accesses.count;
    const bool initialized = output.variable->count > 1;
    const uint32_t lane_count = MAX(spirv_lane_count(&analysis->tracer, output.type), 1);
    uint64_t ever_written =
        initialized ? spirv_lanes((struct spirv_place){.lane_count = (uint8_t)lane_count}) : 0;
    for (const struct spirv_access *access = output.accesses.list; access < end; access++) {
        struct effect *effect = &analysis->of_instruction[access->use.inst->position];
        effect->observed |= spirv_lanes_read(access);
        effect->written |= spirv_lanes_overwritten(access);
        ever_written |= spirv_lanes_perhaps_written(access);
    }

    const struct spirv_inst *stream = output_decoration(module, &output, SpvDecorationStream);
    analysis->stream = stream ? spirv_decoration_value(stream) : 0;
    analysis->stale_lanes = 0;
    for (uint32_t i = 0; ever_written && i < analysis->tree->count; i++)
        analysis->of_function[i + 1] = summarize_function(analysis, &analysis->tree->functions[i]);
    for (const struct spirv_access *access = output.accesses.list; access < end; access++)
        analysis->of_instruction[access->use.inst->position] = (struct effect){};
    if (analysis->stale_lanes & ever_written)
        SPIRV_PUSH(module, analysis->stale.list, analysis->stale.count, output);
}

static uint32_t block_within(const struct spirv_module *module, uint32_t type)
{
    for (int i = 0; i < MAX_ARRAY_DEPTH && spirv_def(module, type)->opcode == SpvOpTypeArray; i++)
        type = spirv_part_type(module, type, 0);
    return spirv_def(module, type)->opcode == SpvOpTypeStruct &&
                   spirv_find_decoration(module, type, SPIRV_WHOLE, SpvDecorationBlock)
               ? type
               : 0;
}

/* No private variable can have a block's type, so blocks and arrays of them are taken apart. */
static void analyze_parts(struct analysis *analysis, struct output whole)
{
    struct spirv_module *module = analysis->module;
    if (++analysis->outputs_seen > MAX_OUTPUTS)
        spirv_fail(module, SHC_ERROR_LIMIT,
                   "OpVariable %%%u (%s) takes the entry point past the limit of %d outputs and "
                   "block members",
                   whole.variable->id,
                   spirv_describe_type(module, spirv_pointee(module, whole.variable->type)),
                   MAX_OUTPUTS);
    const uint32_t block = whole.block ? 0 : block_within(module, whole.type);
    if (!block) {
        analyze_output(analysis, whole);
        return;
    }
    const uint32_t count = spirv_part_count(module, whole.type);
    if (!count && block != whole.type)
        spirv_fail(module, SHC_ERROR_UNSUPPORTED,
                   "OpVariable %%%u (%s) is an array of output blocks whose length is not fixed; "
                   "run the pass specialize too",
                   whole.variable->id, spirv_describe_type(module, whole.type));
    for (uint32_t i = 0; i < count; i++)
        analyze_parts(analysis,
                      (struct output){.variable = whole.variable,
                                      .path = spirv_join(module, whole.path, SPIRV_WORDS(i)),
                                      .type = spirv_part_type(module, whole.type, i),
                                      .block = block == whole.type ? block : 0});
}

struct outputs find_stale_outputs(struct spirv_module *module, const struct spirv_inst *entry_point,
                                  const struct spirv_call_tree *tree)
{
    uint32_t blocks = 0;
    for (uint32_t i = 0; i < tree->count; i++)
        blocks = MAX(blocks, tree->functions[i].count);
    struct analysis analysis = {.module = module,
                                .tree = tree,
                                .tracer = spirv_tracer_new(module),
                                .of_function = SPIRV_NEW(module, struct effect, tree->count + 1),
                                .of_block = SPIRV_NEW(module, struct effect, blocks),
                                .facts = SPIRV_NEW(module, struct spirv_facts, blocks)};
    analysis.of_instruction =
        SPIRV_NEW(module, struct effect, module->heads[SPIRV_SECTION_COUNT].prev->position + 1);

    /* Before SPIR-V 1.4 an interface may list a variable twice. */
    bool *seen = SPIRV_NEW(module, bool, module->bound);
    for (size_t i = 2; i < entry_point->count; i++) {
        struct spirv_inst *variable = spirv_def(module, entry_point->operands[i]);
        if (entry_point->roles[i] != SPIRV_ROLE_ID || variable->opcode != SpvOpVariable ||
            variable->operands[0] != SpvStorageClassOutput || seen[variable->id])
            continue;
        seen[variable->id] = true;
        analyze_parts(&analysis, (struct output){.variable = variable,
                                                 .type = spirv_pointee(module, variable->type)});
    }
    return analysis.stale;
}
