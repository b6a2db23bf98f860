#include "converters/spirv/calls.h"

#include "converters/spirv/annotations.h"

struct visit {
    struct spirv_flow flow;
    struct spirv_inst *at;
};

/* Adds the functions that `callee` leads to and that are not yet `seen`. */
static void add_functions(struct spirv_module *module, struct spirv_call_tree *tree, bool *seen,
                          uint32_t callee)
{
    struct visit *stack = nullptr;
    size_t depth = 0;
    do {
        struct spirv_inst *function = spirv_def(module, callee);
        if (function->opcode == SpvOpFunction && !seen[callee]) {
            seen[callee] = true;
            SPIRV_PUSH(module, stack, depth,
                       (struct visit){spirv_build_flow(module, function), function});
        } else if (!depth) {
            return;
        }
        struct visit *top = &stack[depth - 1];
        do
            top->at = top->at->next;
        while (top->at != top->flow.end && top->at->opcode != SpvOpFunctionCall);
        callee = spirv_operand(top->at, 0);
        if (top->at == top->flow.end) {
            SPIRV_PUSH(module, tree->functions, tree->count, top->flow);
            tree->ranks[top->flow.function->id] = tree->count;
            depth--;
        }
    } while (depth);
}

struct spirv_call_tree spirv_find_call_tree(struct spirv_module *module, uint32_t root)
{
    struct spirv_call_tree tree = {.ranks = SPIRV_NEW(module, uint32_t, module->bound)};
    add_functions(module, &tree, SPIRV_NEW(module, bool, module->bound), root);
    return tree;
}

/* The copy still names the original's ids; `renames` learns the new ones. */
static void copy_function(struct spirv_module *module, const struct spirv_flow *flow,
                          uint32_t *renames)
{
    for (const struct spirv_inst *inst = flow->function;; inst = inst->next) {
        for (size_t i = 0; i < inst->count; i++)
            if (inst->roles[i] == SPIRV_ROLE_UNKNOWN)
                spirv_fail(module, SHC_ERROR_UNSUPPORTED,
                           "cannot copy function %%%u, which entry points share, because the "
                           "operands of %s (opcode %u) are not known",
                           flow->function->id, spirv_opcode_name(inst->opcode), inst->opcode);
        const struct spirv_inst *copy = spirv_append(module, SPIRV_FUNCTIONS, (SpvOp)inst->opcode,
                                                     inst->type, spirv_operands_from(inst, 0));
        if (inst->id) {
            renames[inst->id] = copy->id;
            SPIRV_FOR_ANNOTATIONS (annotation, module, inst->id)
                if (spirv_decoration_kind(annotation) != SpvDecorationLinkageAttributes)
                    spirv_copy_annotation(module, annotation, copy->id, SPIRV_WHOLE);
        }
        if (inst == flow->end)
            return;
    }
}

static void rename_between(struct spirv_inst *after, const struct spirv_inst *before,
                           const uint32_t *renames)
{
    SPIRV_FOR_BETWEEN (inst, after, before)
        for (size_t i = 0; i < inst->count; i++)
            if (inst->roles[i] == SPIRV_ROLE_ID && renames[inst->operands[i]])
                inst->operands[i] = renames[inst->operands[i]];
}

bool spirv_unshare_call_tree(struct spirv_module *module, const struct spirv_call_tree *tree)
{
    const uint32_t root = tree->functions[tree->count - 1].function->id;
    struct spirv_call_tree others = {.ranks = SPIRV_NEW(module, uint32_t, module->bound)};
    bool *shared = SPIRV_NEW(module, bool, module->bound);
    SPIRV_FOR_SECTION (entry, module, SPIRV_ENTRY_POINTS)
        if (entry->opcode == SpvOpEntryPoint && entry->operands[1] != root)
            add_functions(module, &others, shared, entry->operands[1]);
    shared[root] = false;

    struct spirv_inst *end = &module->heads[SPIRV_SECTION_COUNT];
    struct spirv_inst *last_original = end->prev;
    uint32_t *renames = SPIRV_NEW(module, uint32_t, module->bound);
    for (const struct spirv_flow *flow = tree->functions; flow < tree->functions + tree->count;
         flow++)
        if (shared[flow->function->id])
            copy_function(module, flow, renames);
    rename_between(last_original, end, renames);
    for (const struct spirv_flow *flow = tree->functions; flow < tree->functions + tree->count;
         flow++)
        if (!shared[flow->function->id])
            rename_between(flow->function, flow->end, renames);
    return end->prev != last_original;
}
