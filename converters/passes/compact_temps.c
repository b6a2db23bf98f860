/* Lets variables share storage: in turn if their lives are disjoint, side by side if narrow.
 *
 *     vec2 a = f();                     vec3 t; t.xy = f();
 *     float b = g(); use(a, b);   =>    t.z = g(); use(t.xy, t.z);
 *     vec3 c = h(); use(c);             t = h(); use(t);
 */
#include "converters/passes/pass.h"
#include "converters/passes/temp_lives.h"
#include "converters/spirv/annotations.h"
#include "converters/spirv/types.h"

#include <stdlib.h>

enum {
    VECTOR_LANES = 4,
    /* How many of a type's newest slots a variable tries, which keeps the time linear. */
    SEARCH_LIMIT = 64
};

/* A variable that remains, and holds others. */
struct slot {
    struct spirv_inst *variable;
    struct slot *older;
    uint32_t element;
    uint32_t width;
    /* The pointer type that an immovable occupant needs, or 0 while the width is still open. */
    uint32_t fixed;
    bool relaxed;
    bool shared;
    bool began_as_counter;
    uint32_t busy_until[VECTOR_LANES];
};

struct occupant {
    const struct temp *temp;
    /* A scalar or vector is `width` of its component; anything else is one of itself. */
    uint32_t element;
    uint32_t width;
    struct life lives[VECTOR_LANES];
    uint32_t start;
    bool relaxed;
    /* It can move to other lanes of another type. */
    bool movable;
    /* A scalar that the continue block of a loop accesses. */
    bool is_counter;
    struct slot *slot;
    uint32_t lanes[VECTOR_LANES];
};

struct compactor {
    struct pass_job *job;
    struct spirv_module *module;
    struct spirv_tracer tracer;
    struct slot **newest_slots; /* by element type */
    bool *dropped;              /* by id */
    uint32_t *scratch;
    bool changed;
};

struct temps {
    struct temp *list;
    size_t count;
};

static bool is_only_relaxed(const struct spirv_module *module, uint32_t id)
{
    SPIRV_FOR_ANNOTATIONS (annotation, module, id) {
        const SpvDecoration kind = spirv_decoration_kind(annotation);
        if (kind != SpvDecorationMax && kind != SpvDecorationRelaxedPrecision)
            return false;
    }
    return true;
}

/* Converters turn an array that only ever holds one constant into a constant table. */
static bool is_table(const struct spirv_module *module, const struct temp *temp)
{
    if (spirv_def(module, spirv_pointee(module, temp->variable->type))->opcode != SpvOpTypeArray)
        return false;
    size_t writes = temp->variable->count > 1;
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        if (spirv_lanes_perhaps_written(access) &&
            (writes++ || access->place.depth || access->use.inst->opcode != SpvOpStore ||
             spirv_def(module, access->use.inst->operands[1])->opcode != SpvOpConstantComposite))
            return false;
    }
    return writes;
}

/* A variable can be shared if we see all that happens to it, and it all happens in one function. */
static bool is_in_plain_sight(const struct temp *temp)
{
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        const struct spirv_inst *inst = access->use.inst;
        const bool has_memory_operands =
            inst->opcode == SpvOpLoad
                ? spirv_operand(inst, 1)
                : (inst->opcode == SpvOpStore || inst->opcode == SpvOpCopyMemory) &&
                      spirv_operand(inst, 2);
        if (access->kind == SPIRV_ESCAPES || access->kind == SPIRV_DESCRIBES ||
            has_memory_operands || !access->use.function ||
            access->use.function != temp->accesses.list->use.function)
            return false;
    }
    return true;
}

static bool runs_once(const struct compactor *compactor, const struct spirv_inst *function)
{
    /* Entry points come first in a module, and one that is also called is invalid. */
    SPIRV_FOR_USES (use, &compactor->tracer.uses, function->id)
        return use->inst->opcode == SpvOpEntryPoint;
    return false;
}

static void drop(struct compactor *compactor, struct spirv_inst *variable)
{
    pass_will_rewrite(compactor->job);
    compactor->changed = true;
    compactor->dropped[variable->id] = true;
    spirv_remove(compactor->module, variable);
}

/* Files a variable under the id of the function that uses it, if it may be shared. */
static void consider(struct compactor *compactor, struct spirv_inst *variable, struct temps *temps)
{
    struct spirv_module *module = compactor->module;
    const bool is_private = variable->operands[0] == SpvStorageClassPrivate;
    if (!is_private && variable->operands[0] != SpvStorageClassFunction)
        return;
    struct temp temp = {
        .variable = variable,
        .lane_count = spirv_lane_count(&compactor->tracer, spirv_pointee(module, variable->type))};
    if (!temp.lane_count || !is_only_relaxed(module, variable->id))
        return;
    temp.accesses = spirv_trace(&compactor->tracer, variable, SPIRV_NO_WORDS);
    if (!temp.accesses.count) {
        drop(compactor, variable);
    } else if (is_in_plain_sight(&temp) && !is_table(module, &temp)) {
        const struct spirv_inst *function = temp.accesses.list->use.function;
        temp.persistent = compactor->job->plan->zeroes_variables ||
                          (is_private && !runs_once(compactor, function));
        SPIRV_PUSH(module, temps[function->id].list, temps[function->id].count, temp);
    }
}

static bool is_movable(const struct temp *temp)
{
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        const struct spirv_inst *inst = access->use.inst;
        const bool plain = access->kind == SPIRV_DERIVES
                               ? inst->count == 2
                               : inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore;
        if (!plain || !access->place.exact)
            return false;
    }
    return temp->variable->count == 1;
}

/* By block: whether it is the continue target of a loop. */
static const bool *find_continue_blocks(struct spirv_module *module, const struct spirv_flow *flow)
{
    bool *found = SPIRV_NEW(module, bool, flow->count);
    for (uint32_t i = 0; i < flow->count; i++) {
        const struct spirv_inst *merge = spirv_find_merge(&flow->blocks[i]);
        if (merge && merge->opcode == SpvOpLoopMerge)
            found[MIN(spirv_def(module, merge->operands[1])->block, flow->count - 1)] = true;
    }
    return found;
}

static bool is_accessed_in(const struct temp *temp, const bool *blocks)
{
    for (size_t i = 0; i < temp->accesses.count; i++)
        if (blocks[temp->accesses.list[i].use.inst->block])
            return true;
    return false;
}

static struct occupant describe(const struct spirv_module *module, const struct temp *temp,
                                const bool *continue_blocks)
{
    const struct spirv_inst *type = spirv_def(module, spirv_pointee(module, temp->variable->type));
    const bool is_vector = type->opcode == SpvOpTypeVector && type->operands[1] <= VECTOR_LANES &&
                           type->operands[1] == temp->lane_count;
    const bool is_scalar = type->opcode >= SpvOpTypeBool && type->opcode <= SpvOpTypeFloat;
    struct occupant occupant = {.temp = temp,
                                .element = is_vector ? type->operands[0] : type->id,
                                .width = is_vector ? temp->lane_count : 1,
                                .start = UINT32_MAX,
                                .relaxed =
                                    spirv_find_decoration(module, temp->variable->id, SPIRV_WHOLE,
                                                          SpvDecorationRelaxedPrecision),
                                .movable = (is_vector || is_scalar) && is_movable(temp),
                                .is_counter = is_scalar && is_accessed_in(temp, continue_blocks)};
    for (uint32_t i = 0; i < temp->lane_count; i++) {
        const struct life life = temp->lives[i];
        struct life *own = &occupant.lives[is_vector ? i : 0];
        if (!life.last)
            continue;
        *own = (struct life){own->last ? MIN(own->first, life.first) : life.first,
                             MAX(own->last, life.last)};
        occupant.start = MIN(occupant.start, life.first);
    }
    return occupant;
}

/* Picks a lane of the slot for each of the occupant's, and gives the width that the slot then
 * needs, or 0 if it has no room. */
static uint32_t fit(struct occupant *occupant, const struct slot *slot)
{
    if (slot->relaxed != occupant->relaxed ||
        slot->variable->operands[0] != occupant->temp->variable->operands[0])
        return 0;
    const uint32_t limit = slot->fixed ? slot->width : VECTOR_LANES;
    if (!occupant->movable && (slot->fixed ? slot->fixed != occupant->temp->variable->type
                                           : occupant->width < slot->width))
        return 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < occupant->width; i++) {
        const struct life life = occupant->lives[i];
        occupant->lanes[i] = 0;
        if (!life.last && occupant->movable)
            continue;
        while (occupant->movable && next < limit && slot->busy_until[next] >= life.first)
            next++;
        if (next == limit || (life.last && slot->busy_until[next] >= life.first))
            return 0;
        occupant->lanes[i] = next++;
    }
    /* SPIRV-Cross declares the scalar that steps one loop in its `for`, and before that prints the
     * last value stored in its place, even as the target of an out-parameter. */
    const uint32_t width = MAX(slot->width, next);
    return occupant->is_counter && width == 1 && !slot->began_as_counter ? 0 : width;
}

/* Lower is better. Arguments of calls need whole slots of their own type and come again and again,
 * so others leave those slots to them if they can. */
static uint32_t cost_of(const struct occupant *occupant, const struct slot *slot, uint32_t width)
{
    uint32_t free_lanes = 0;
    for (uint32_t i = 0; i < (slot->fixed ? slot->width : VECTOR_LANES); i++)
        free_lanes += slot->busy_until[i] < occupant->start;
    return ((slot->fixed != 0) == occupant->movable) * 64U + free_lanes * 8 + (width - slot->width);
}

static struct slot *choose_slot(struct compactor *compactor, struct occupant *occupant)
{
    struct slot **newest = &compactor->newest_slots[occupant->element];
    struct slot *best = nullptr;
    uint32_t best_cost = UINT32_MAX, tried = 0;
    for (struct slot *slot = *newest; slot && tried++ < SEARCH_LIMIT; slot = slot->older) {
        const uint32_t width = fit(occupant, slot);
        const uint32_t cost = width ? cost_of(occupant, slot, width) : UINT32_MAX;
        if (cost < best_cost) {
            best = slot;
            best_cost = cost;
        }
    }
    if (best) {
        best->shared = true;
        return best;
    }
    best = SPIRV_NEW(compactor->module, struct slot, 1);
    *best = (struct slot){.variable = occupant->temp->variable,
                          .older = *newest,
                          .element = occupant->element,
                          .width = 1,
                          .relaxed = occupant->relaxed,
                          .began_as_counter = occupant->is_counter};
    return *newest = best;
}

static void place(struct compactor *compactor, struct occupant *occupant)
{
    struct slot *slot = occupant->slot = choose_slot(compactor, occupant);
    slot->width = fit(occupant, slot);
    if (!occupant->movable)
        slot->fixed = occupant->temp->variable->type;
    for (uint32_t i = 0; i < occupant->width; i++)
        if (occupant->lives[i].last)
            slot->busy_until[occupant->lanes[i]] = occupant->lives[i].last;
}

static uint32_t type_of(struct spirv_module *module, const struct slot *slot)
{
    return slot->width == 1
               ? slot->element
               : spirv_intern(module, SpvOpTypeVector, 0, SPIRV_WORDS(slot->element, slot->width));
}

static uint32_t add_value(struct spirv_module *module, const struct slot *slot,
                          struct spirv_inst *before, SpvOp opcode, struct spirv_words operands)
{
    const uint32_t id = spirv_insert(module, before, opcode, type_of(module, slot), operands)->id;
    if (slot->relaxed)
        spirv_relax(module, id);
    return id;
}

/* A load becomes a swizzle of the slot, and a store a masked write. */
static void move_vector_access(struct spirv_module *module, const struct occupant *occupant,
                               struct spirv_inst *inst)
{
    const struct slot *slot = occupant->slot;
    const bool is_load = inst->opcode == SpvOpLoad;
    const uint32_t old = add_value(module, slot, inst, SpvOpLoad, SPIRV_WORDS(slot->variable->id));
    uint32_t shuffle[2 + VECTOR_LANES] = {old, is_load ? old : inst->operands[1], 0, 1, 2, 3};
    for (uint32_t i = 0; i < occupant->width; i++) {
        if (is_load)
            shuffle[2 + i] = occupant->lanes[i];
        else
            shuffle[2 + occupant->lanes[i]] = slot->width + i;
    }
    if (is_load) {
        spirv_rewrite(module, inst, SpvOpVectorShuffle, inst->type,
                      (struct spirv_words){shuffle, 2 + occupant->width});
    } else {
        inst->operands[0] = slot->variable->id;
        inst->operands[1] = add_value(module, slot, inst, SpvOpVectorShuffle,
                                      (struct spirv_words){shuffle, 2 + slot->width});
    }
}

static void move_access(struct spirv_module *module, const struct occupant *occupant,
                        const struct spirv_access *access)
{
    const struct slot *slot = occupant->slot;
    struct spirv_inst *inst = access->use.inst;
    if (access->kind == SPIRV_DERIVES) {
        /* Its loads and stores get chains of their own. */
        spirv_remove(module, inst);
    } else if (access->place.lane_count > 1) {
        move_vector_access(module, occupant, inst);
    } else if (slot->width == 1) {
        inst->operands[0] = slot->variable->id;
    } else {
        const uint32_t lane =
            spirv_uint_constant(module, occupant->lanes[access->place.first_lane]);
        const uint32_t type =
            spirv_pointer_type(module, (SpvStorageClass)slot->variable->operands[0], slot->element);
        inst->operands[0] = spirv_insert(module, inst, SpvOpAccessChain, type,
                                         SPIRV_WORDS(slot->variable->id, lane))
                                ->id;
    }
}

/* The first occupant's variable becomes the slot, and loses a name that would now mislead. */
static void become_slot(struct spirv_module *module, const struct slot *slot)
{
    struct spirv_inst *variable = slot->variable;
    if (slot->fixed)
        variable->type = slot->fixed;
    else
        variable->type = spirv_pointer_type(module, (SpvStorageClass)variable->operands[0],
                                            type_of(module, slot));
    SPIRV_FOR_ANNOTATIONS (annotation, module, variable->id)
        if (annotation->opcode == SpvOpName)
            spirv_remove(module, annotation);
}

static void move_in(struct compactor *compactor, const struct occupant *occupant)
{
    const struct temp *temp = occupant->temp;
    const struct slot *slot = occupant->slot;
    bool same_shape = occupant->width == slot->width;
    for (uint32_t i = 0; i < occupant->width; i++)
        same_shape = same_shape && occupant->lanes[i] == i;

    pass_will_rewrite(compactor->job);
    for (size_t i = 0; i < temp->accesses.count; i++) {
        const struct spirv_access *access = &temp->accesses.list[i];
        uint32_t *pointer = &access->use.inst->operands[access->use.operand];
        if (!same_shape)
            move_access(compactor->module, occupant, access);
        else if (*pointer == temp->variable->id)
            *pointer = slot->variable->id;
    }
    if (temp->variable == slot->variable)
        become_slot(compactor->module, slot);
    else
        drop(compactor, temp->variable);
}

static int compare_starts(const void *left, const void *right)
{
    const struct occupant *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->temp > b->temp) - (a->temp < b->temp);
}

static void compact_function(struct compactor *compactor, struct spirv_inst *function,
                             struct temps temps)
{
    struct spirv_module *module = compactor->module;
    const struct spirv_flow flow = spirv_build_flow(module, function);
    if (!flow.count)
        return;
    find_temp_lives(module, &flow, temps.list, temps.count, compactor->scratch);
    struct occupant *occupants = SPIRV_NEW(module, struct occupant, temps.count);
    const bool *continue_blocks = find_continue_blocks(module, &flow);
    size_t count = 0;
    for (size_t i = 0; i < temps.count; i++)
        if (!temps.list[i].read_before_written)
            occupants[count++] = describe(module, &temps.list[i], continue_blocks);
    qsort(occupants, count, sizeof *occupants, compare_starts);
    for (size_t i = 0; i < count; i++)
        place(compactor, &occupants[i]);
    for (size_t i = 0; i < count; i++) {
        compactor->newest_slots[occupants[i].element] = nullptr;
        if (occupants[i].slot->shared)
            move_in(compactor, &occupants[i]);
    }
}

bool compact_temps_run(struct pass_job *job)
{
    struct spirv_module *module = job->module;
    struct compactor compactor = {.job = job,
                                  .module = module,
                                  .tracer = spirv_tracer_new(module),
                                  .newest_slots = SPIRV_NEW(module, struct slot *, module->bound),
                                  .dropped = SPIRV_NEW(module, bool, module->bound),
                                  .scratch = SPIRV_NEW(module, uint32_t, module->bound)};
    struct temps *temps = SPIRV_NEW(module, struct temps, module->bound);
    SPIRV_FOR_BETWEEN (inst, &module->heads[SPIRV_GLOBALS], &module->heads[SPIRV_SECTION_COUNT])
        if (inst->opcode == SpvOpVariable)
            consider(&compactor, inst, temps);
    SPIRV_FOR_SECTION (inst, module, SPIRV_FUNCTIONS)
        if (inst->opcode == SpvOpFunction && temps[inst->id].count > 1)
            compact_function(&compactor, inst, temps[inst->id]);

    /* From SPIR-V 1.4 on, entry points list Private variables. */
    SPIRV_FOR_SECTION (entry, module, SPIRV_ENTRY_POINTS) {
        size_t kept = 0;
        for (size_t i = 0; i < entry->count; i++)
            if (entry->roles[i] != SPIRV_ROLE_ID || !compactor.dropped[entry->operands[i]])
                entry->operands[kept++] = entry->operands[i];
        if (kept < entry->count)
            spirv_rewrite(module, entry, (SpvOp)entry->opcode, 0,
                          (struct spirv_words){entry->operands, kept});
    }
    return compactor.changed;
}
