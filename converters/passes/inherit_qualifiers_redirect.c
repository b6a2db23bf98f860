/* Rewrites the accesses to a flattened varying. A load or store of several leaves becomes one for
 * each. A run-time index into an array of structs becomes a call of a new function that branches
 * on it, which leaves the caller's flow graph as it is. It bisects, as old GLSL has no `switch`. */
#include "converters/passes/inherit_qualifiers_flatten.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

/* An access on its way to the leaves. */
struct request {
    SpvOp opcode;
    uint32_t type, pointee;
    uint32_t *operands, *path;
    size_t operand_count, length;
    uint32_t pointer; /* which operand */
};

/* Signed, as old versions of GLSL have nothing else. */
static uint32_t index_constant(struct spirv_module *module, uint32_t index)
{
    const uint32_t type = spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 1));
    return spirv_intern(module, SpvOpConstant, type, SPIRV_WORDS(index));
}

/* Follows the path up to a leaf, its end, or a run-time index; `used` is how far that was. */
static const struct piece *descend(const struct flattened *f, const struct request *request,
                                   size_t *used)
{
    const struct piece *piece = &f->root;
    uint32_t index;
    for (*used = f->dimensions; piece->parts && *used < request->length &&
                                spirv_constant_index(f->module, request->path[*used], &index);
         ++*used)
        piece = &piece->parts[MIN(index, piece->count - 1)];
    return piece;
}

static uint32_t point_at_leaf(const struct flattened *f, struct spirv_inst *before,
                              const struct request *request, const struct piece *leaf, size_t used)
{
    struct spirv_module *module = f->module;
    struct spirv_words chain = spirv_join(module, SPIRV_WORDS(leaf->variable),
                                          (struct spirv_words){request->path, f->dimensions});
    if (leaf->member != SPIRV_WHOLE)
        chain = spirv_join(module, chain, SPIRV_WORDS(index_constant(module, leaf->member)));
    chain = spirv_join(module, chain,
                       (struct spirv_words){request->path + used, request->length - used});
    if (chain.count == 1)
        return leaf->variable;
    const uint32_t type = spirv_pointer_type(module, f->varying->storage, request->pointee);
    return spirv_insert(module, before, SpvOpAccessChain, type, chain)->id;
}

/* Returns the result's id, if there is one. */
static uint32_t perform(const struct flattened *f, struct spirv_inst *before,
                        const struct request *request)
{
    struct spirv_module *module = f->module;
    size_t used;
    const struct piece *piece = descend(f, request, &used);
    if (!piece->parts) {
        request->operands[request->pointer] = point_at_leaf(f, before, request, piece, used);
        return spirv_insert(module, before, request->opcode, request->type,
                            (struct spirv_words){request->operands, request->operand_count})
            ->id;
    }
    const bool stores = request->opcode == SpvOpStore;
    const uint32_t count = spirv_part_count(module, request->pointee);
    uint32_t *parts = SPIRV_NEW(module, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t type = spirv_part_type(module, request->pointee, i);
        uint32_t operands[] = {0, stores ? spirv_take_part(module, before, request->operands[1], i)
                                         : 0};
        request->path[request->length] = index_constant(module, i);
        parts[i] = perform(f, before,
                           &(struct request){request->opcode, stores ? 0 : type, type, operands,
                                             request->path, 1U + stores, request->length + 1, 0});
    }
    return stores
               ? 0
               : join_parts(module, before, request->pointee, (struct spirv_words){parts, count});
}

static struct spirv_inst *add_label(struct spirv_module *module, struct spirv_inst *before)
{
    return spirv_insert(module, before, SpvOpLabel, 0, SPIRV_NO_WORDS);
}

static void dispatch(const struct flattened *f, struct spirv_inst *before,
                     const struct request *request);

/* Finds the run-time index `*index`, a step of the path, among `count` elements from `first`. */
static void bisect(const struct flattened *f, struct spirv_inst *before,
                   const struct request *request, uint32_t *index, uint32_t first, uint32_t count)
{
    struct spirv_module *module = f->module;
    const uint32_t selector = *index, half = count / 2;
    if (!half) {
        *index = index_constant(module, first);
        dispatch(f, before, request);
        *index = selector;
        return;
    }
    const uint32_t boolean = spirv_intern(module, SpvOpTypeBool, 0, SPIRV_NO_WORDS);
    const uint32_t middle =
        spirv_numeric_constant(module, spirv_def(module, selector)->type,
                               (const uint64_t[EVAL_MAX_COMPONENTS]){first + half});
    const uint32_t is_lower =
        spirv_insert(module, before, SpvOpSLessThan, boolean, SPIRV_WORDS(selector, middle))->id;
    struct spirv_inst *lower = add_label(module, before), *upper = add_label(module, before);
    spirv_insert(module, lower, SpvOpSelectionMerge, 0, SPIRV_WORDS(upper->id, 0));
    spirv_insert(module, lower, SpvOpBranchConditional, 0,
                 SPIRV_WORDS(is_lower, lower->id, upper->id));
    bisect(f, upper, request, index, first, half);
    bisect(f, before, request, index, first + half, count - half);
}

/* Ends the open block, and all that it leads to, by returning the access's result. */
static void dispatch(const struct flattened *f, struct spirv_inst *before,
                     const struct request *request)
{
    size_t used;
    const struct piece *array = descend(f, request, &used);
    if (array->parts && used < request->length) {
        bisect(f, before, request, &request->path[used], 0, array->count);
        return;
    }
    const uint32_t result = perform(f, before, request);
    spirv_insert(f->module, before, result ? SpvOpReturnValue : SpvOpReturn, 0,
                 (struct spirv_words){&result, result != 0});
}

struct callee {
    struct spirv_inst *label, *end;
    uint32_t *arguments, *signature;
    size_t argument_count, signature_count;
};

static bool is_invocation_id(const struct spirv_module *module, const struct spirv_inst *value)
{
    const struct spirv_inst *builtin =
        value->opcode == SpvOpLoad
            ? spirv_find_decoration(module, value->operands[0], SPIRV_WHOLE, SpvDecorationBuiltIn)
            : nullptr;
    return builtin && spirv_decoration_value(builtin) == SpvBuiltInInvocationId;
}

static void pass_argument(struct spirv_module *module, struct callee *callee, uint32_t *id)
{
    const struct spirv_inst *value = spirv_def(module, *id);
    if (value->section == SPIRV_GLOBALS || value->opcode == SpvOpExtInstImport)
        return;
    /* GLSL lets a tessellation control shader write a vertex only by the name gl_InvocationID. */
    if (is_invocation_id(module, value)) {
        *id = spirv_insert(module, callee->end, SpvOpLoad, value->type,
                           SPIRV_WORDS(value->operands[0]))
                  ->id;
        return;
    }
    SPIRV_PUSH(module, callee->arguments, callee->argument_count, *id);
    SPIRV_PUSH(module, callee->signature, callee->signature_count, value->type);
    *id = spirv_insert(module, callee->label, SpvOpFunctionParameter, value->type, SPIRV_NO_WORDS)
              ->id;
}

static uint32_t call_dispatcher(const struct flattened *f, struct spirv_inst *inst,
                                const struct request *request)
{
    struct spirv_module *module = f->module;
    const uint32_t type =
        inst->type ? inst->type : spirv_intern(module, SpvOpTypeVoid, 0, SPIRV_NO_WORDS);
    struct spirv_inst *function =
        spirv_append(module, SPIRV_FUNCTIONS, SpvOpFunction, type, SPIRV_WORDS(0, type));
    struct callee callee = {
        .end = spirv_append(module, SPIRV_FUNCTIONS, SpvOpFunctionEnd, 0, SPIRV_NO_WORDS)};
    callee.label = add_label(module, callee.end);
    SPIRV_PUSH(module, callee.arguments, callee.argument_count, function->id);
    SPIRV_PUSH(module, callee.signature, callee.signature_count, type);
    for (size_t i = 0; i < request->length; i++)
        pass_argument(module, &callee, &request->path[i]);
    for (size_t i = 0; i < request->operand_count; i++)
        if (i != request->pointer && inst->roles[i] == SPIRV_ROLE_ID)
            pass_argument(module, &callee, &request->operands[i]);
    function->operands[1] =
        spirv_intern(module, SpvOpTypeFunction, 0,
                     (struct spirv_words){callee.signature, callee.signature_count});
    dispatch(f, callee.end, request);
    return spirv_insert(module, inst, SpvOpFunctionCall, type,
                        (struct spirv_words){callee.arguments, callee.argument_count})
        ->id;
}

void redirect_access(const struct flattened *flattened, const struct access *access)
{
    struct spirv_module *module = flattened->module;
    struct spirv_inst *inst = access->inst;
    const struct request request = {
        .opcode = inst->opcode,
        .type = inst->type,
        .pointee = access->pointee,
        .operands = SPIRV_NEW(module, uint32_t, inst->count),
        .path = SPIRV_NEW(module, uint32_t, access->path.count + flattened->depth),
        .operand_count = inst->count,
        .length = access->path.count,
        .pointer = access->operand};
    for (size_t i = 0; i < inst->count; i++)
        request.operands[i] = inst->operands[i];
    for (size_t i = 0; i < access->path.count; i++)
        request.path[i] = access->path.data[i];
    size_t used;
    const bool dynamic = descend(flattened, &request, &used)->parts && used < request.length;
    const uint32_t result =
        dynamic ? call_dispatcher(flattened, inst, &request) : perform(flattened, inst, &request);
    if (inst->id)
        take_over(module, inst, result);
    else
        spirv_remove(module, inst);
}
