/* Keeps geometry outputs that are used again after an emit, which leaves them undefined.
 *
 *     tint = red;                retained_tint = red;
 *     EmitVertex();      =>      tint = retained_tint; EmitVertex();
 *     EmitVertex();              tint = retained_tint; EmitVertex();
 */
#include "converters/passes/output_lives.h"
#include "converters/passes/pass.h"
#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

#include <string.h>

enum {
    /* Each costs a walk over the module. */
    MAX_ENTRY_POINTS = 64,
    MAX_NAME = 64
};

struct shadow {
    struct spirv_module *module;
    const struct output *output;
    uint32_t id;
    bool relaxed;
};

enum copy_direction {
    TO_OUTPUT,
    TO_SHADOW
};

static bool wants(const struct pass_plan *plan, const char *name)
{
    return !plan->entry_point || !*plan->entry_point || strcmp(plan->entry_point, name) == 0;
}

/* The prefix keeps clear of "gl_" and keywords; two underscores in a row are reserved too. */
static void name_shadow(const struct shadow *shadow)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    const struct output *output = shadow->output;
    const char *source =
        output->block
            ? spirv_name(shadow->module, output->block, output->path.data[output->path.count - 1])
            : spirv_name(shadow->module, output->variable->id, SPIRV_WHOLE);
    char name[MAX_NAME] = "retained";
    size_t length = strlen(name);
    for (bool apart = true; *source && length + 2 < sizeof name; source++) {
        const bool keep = strchr(allowed, *source);
        if (keep && apart)
            name[length++] = '_';
        if (keep)
            name[length++] = *source;
        apart = !keep;
    }
    spirv_add_name(shadow->module, shadow->id, SPIRV_WHOLE, name);
}

/* The output's share of its variable's initializer, or 0. */
static uint32_t initial_value(struct spirv_module *module, const struct output *output)
{
    uint32_t value = spirv_operand(output->variable, 1);
    for (size_t i = 0; value && i < output->path.count; i++) {
        const uint32_t index = output->path.data[i],
                       part = spirv_constant_part(module, value, index);
        const uint32_t type = spirv_part_type(module, spirv_def(module, value)->type, index);
        value = part ? part
                     : spirv_append(module, SPIRV_GLOBALS, SpvOpSpecConstantOp, type,
                                    SPIRV_WORDS(SpvOpCompositeExtract, value, index))
                           ->id;
    }
    return spirv_def(module, value)->opcode == SpvOpUndef ? 0 : value;
}

static struct shadow add_shadow(struct spirv_module *module, const struct output *output)
{
    const uint32_t operands[] = {SpvStorageClassPrivate, initial_value(module, output)};
    const uint32_t type = spirv_pointer_type(module, SpvStorageClassPrivate, output->type);
    const struct spirv_inst *variable =
        spirv_append(module, SPIRV_GLOBALS, SpvOpVariable, type,
                     (struct spirv_words){operands, operands[1] ? 2 : 1});
    const struct shadow shadow = {module, output, variable->id,
                                  output_decoration(module, output, SpvDecorationRelaxedPrecision)};
    if (shadow.relaxed)
        spirv_relax(module, shadow.id);
    name_shadow(&shadow);
    return shadow;
}

static uint32_t point_to_output(const struct shadow *shadow, struct spirv_inst *before)
{
    struct spirv_module *module = shadow->module;
    const struct output *output = shadow->output;
    if (!output->path.count)
        return output->variable->id;
    uint32_t *chain = SPIRV_NEW(module, uint32_t, output->path.count + 1);
    chain[0] = output->variable->id;
    for (size_t i = 0; i < output->path.count; i++)
        chain[i + 1] = spirv_uint_constant(module, output->path.data[i]);
    const uint32_t type = spirv_pointer_type(module, SpvStorageClassOutput, output->type);
    return spirv_insert(module, before, SpvOpAccessChain, type,
                        (struct spirv_words){chain, output->path.count + 1})
        ->id;
}

static void copy(const struct shadow *shadow, enum copy_direction direction,
                 struct spirv_inst *before)
{
    const uint32_t real = point_to_output(shadow, before);
    const uint32_t from = direction == TO_OUTPUT ? shadow->id : real;
    const uint32_t to = direction == TO_OUTPUT ? real : shadow->id;
    const uint32_t value =
        spirv_insert(shadow->module, before, SpvOpLoad, shadow->output->type, SPIRV_WORDS(from))
            ->id;
    if (shadow->relaxed)
        spirv_relax(shadow->module, value);
    spirv_insert(shadow->module, before, SpvOpStore, 0, SPIRV_WORDS(to, value));
}

static bool leads_only_into(const struct output *output, const struct spirv_access *access)
{
    const struct spirv_inst *chain = access->use.inst;
    return access->place.depth + chain->count - 1 > output->path.count &&
           !access->place.perhaps_outside;
}

static void redirect_chain(const struct shadow *shadow, const struct spirv_access *access)
{
    struct spirv_module *module = shadow->module;
    struct spirv_inst *chain = access->use.inst;
    const size_t depth = access->place.depth, own_depth = shadow->output->path.count;
    const size_t skipped = depth < own_depth ? own_depth - depth : 0;
    for (uint32_t i = 1, index; i <= skipped; i++)
        if (!spirv_constant_index(module, chain->operands[i], &index))
            return;
    const uint32_t base = depth <= own_depth ? shadow->id : chain->operands[0];
    spirv_rewrite(
        module, chain, (SpvOp)chain->opcode,
        spirv_pointer_type(module, SpvStorageClassPrivate, spirv_pointee(module, chain->type)),
        spirv_join(module, SPIRV_WORDS(base), spirv_operands_from(chain, 1 + skipped)));
}

static void redirect(const struct shadow *shadow, const struct spirv_access *access)
{
    struct spirv_inst *inst = access->use.inst;
    if (access->kind == SPIRV_DERIVES) {
        if (leads_only_into(shadow->output, access))
            redirect_chain(shadow, access);
    } else if (access->kind == SPIRV_DESCRIBES) {
        return;
    } else if (access->place.depth < shadow->output->path.count || access->place.perhaps_outside) {
        /* It reaches other outputs too, so it stays with the real one, which is kept in step. */
        if (!spirv_lanes_overwritten(access))
            copy(shadow, TO_OUTPUT, inst);
        if (access->kind == SPIRV_WRITES)
            copy(shadow, TO_SHADOW, inst->next);
    } else if (access->place.depth == shadow->output->path.count) {
        inst->operands[access->use.operand] = shadow->id;
    }
}

/* A pointer that a callee or an unknown instruction takes cannot change its storage class. */
static bool can_redirect(const struct output *output)
{
    for (size_t i = 0; i < output->accesses.count; i++)
        if (output->accesses.list[i].kind == SPIRV_LENDS ||
            output->accesses.list[i].kind == SPIRV_ESCAPES)
            return false;
    return true;
}

/* Adds a variable to every entry point of `function` that does not list it. */
static void list_in_interfaces(struct spirv_module *module, uint32_t function, uint32_t variable)
{
    SPIRV_FOR_SECTION (entry, module, SPIRV_ENTRY_POINTS) {
        bool settled = entry->opcode != SpvOpEntryPoint || entry->operands[1] != function;
        for (size_t i = 2; !settled && i < entry->count; i++)
            settled = entry->roles[i] == SPIRV_ROLE_ID && entry->operands[i] == variable;
        if (!settled)
            spirv_rewrite(module, entry, SpvOpEntryPoint, 0,
                          spirv_join(module, spirv_operands_from(entry, 0), SPIRV_WORDS(variable)));
    }
}

static void retain(struct spirv_module *module, uint32_t function, const struct output *output,
                   struct spirv_inst *const *emits, size_t emit_count)
{
    const struct shadow shadow = add_shadow(module, output);
    list_in_interfaces(module, function, output->variable->id);
    if (module->header[SPIRV_VERSION_WORD] >= SPIRV_VERSION_1_4)
        list_in_interfaces(module, function, shadow.id);

    const bool redirected = can_redirect(output);
    for (size_t i = 0; redirected && i < output->accesses.count; i++)
        redirect(&shadow, &output->accesses.list[i]);
    for (size_t i = 0; i < emit_count; i++) {
        /* Where the code still uses the real output, the shadow only carries it over the emit. */
        copy(&shadow, redirected ? TO_OUTPUT : TO_SHADOW, emits[i]);
        if (!redirected)
            copy(&shadow, TO_OUTPUT, emits[i]->next);
    }
}

static void store_parts(struct spirv_module *module, struct spirv_inst *before, uint32_t pointer,
                        uint32_t value, size_t levels)
{
    if (!levels) {
        spirv_insert(module, before, SpvOpStore, 0, SPIRV_WORDS(pointer, value));
        return;
    }
    const uint32_t type = spirv_pointee(module, spirv_def(module, pointer)->type);
    for (uint32_t i = 0; i < spirv_part_count(module, type); i++) {
        const uint32_t index = spirv_uint_constant(module, i);
        const uint32_t part_type =
            spirv_pointer_type(module, SpvStorageClassOutput, spirv_part_type(module, type, i));
        const uint32_t part =
            spirv_insert(module, before, SpvOpAccessChain, part_type, SPIRV_WORDS(pointer, index))
                ->id;
        store_parts(module, before, part, spirv_take_part(module, before, value, i), levels - 1);
    }
}

/* GLSL cannot assign to a block, only to its members. */
static bool split_block_stores(struct spirv_module *module, struct outputs outputs)
{
    bool changed = false;
    for (const struct output *output = outputs.list; output < outputs.list + outputs.count;
         output++) {
        for (size_t i = 0; i < output->accesses.count; i++) {
            const struct spirv_access *access = &output->accesses.list[i];
            struct spirv_inst *store = access->use.inst;
            if (store->opcode != SpvOpStore || access->kind != SPIRV_WRITES ||
                access->place.depth >= output->path.count)
                continue;
            store_parts(module, store, store->operands[0], store->operands[1],
                        output->path.count - access->place.depth);
            spirv_remove(module, store);
            changed = true;
        }
    }
    return changed;
}

static bool retain_in_entry_point(struct pass_job *job, const struct spirv_inst *entry_point)
{
    struct spirv_module *module = job->module;
    const uint32_t function = entry_point->operands[1];
    struct spirv_call_tree tree = spirv_find_call_tree(module, function);
    struct outputs stale = find_stale_outputs(module, entry_point, &tree);
    if (!stale.count)
        return false;
    pass_will_rewrite(job);
    if (spirv_unshare_call_tree(module, &tree)) {
        tree = spirv_find_call_tree(module, function);
        stale = find_stale_outputs(module, entry_point, &tree);
    }
    if (split_block_stores(module, stale))
        stale = find_stale_outputs(module, entry_point, &tree);

    struct spirv_inst **emits = nullptr;
    size_t emit_count = 0;
    for (uint32_t i = 0; i < tree.count; i++)
        SPIRV_FOR_BETWEEN (inst, tree.functions[i].function, tree.functions[i].end)
            if (is_emit(inst))
                SPIRV_PUSH(module, emits, emit_count, inst);
    for (size_t i = 0; i < stale.count; i++)
        retain(module, function, &stale.list[i], emits, emit_count);
    return true;
}

bool retain_geometry_outputs_run(struct pass_job *job)
{
    bool changed = false;
    size_t count = 0;
    SPIRV_FOR_SECTION (entry, job->module, SPIRV_ENTRY_POINTS) {
        if (entry->opcode != SpvOpEntryPoint || entry->operands[0] != SpvExecutionModelGeometry ||
            !wants(job->plan, spirv_string(entry, 2)))
            continue;
        if (++count > MAX_ENTRY_POINTS)
            spirv_fail(job->module, SHC_ERROR_LIMIT,
                       "the module has over %d geometry entry points; name the one to convert",
                       MAX_ENTRY_POINTS);
        changed |= retain_in_entry_point(job, entry);
    }
    return changed;
}
