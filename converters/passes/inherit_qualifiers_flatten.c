/* Declares the leaves of a varying, each at its old location and with all its qualifiers.
 *
 * A leaf's name is made of the names by which GLSL would have matched the varying, so that stages
 * converted apart link wherever their sources did. Desktop GLSL keeps a block around its leaves:
 * before 4.10 only a block lets a geometry shader have an input and an output of one name. */
#include "converters/passes/inherit_qualifiers_flatten.h"

#include "converters/spirv/annotations.h"
#include "converters/spirv/constants.h"
#include "converters/spirv/types.h"

#include <stdio.h>
#include <string.h>

/* GLSL allows 1,024 characters. */
enum {
    MAX_NAME = 1000
};

/* What a leaf takes from its innermost ancestor that has it, beside the qualifiers. */
static const SpvDecoration handed_down[] = {
    SpvDecorationRelaxedPrecision, SpvDecorationComponent, SpvDecorationIndex,
    SpvDecorationStream,           SpvDecorationXfbBuffer, SpvDecorationXfbStride,
    SpvDecorationPerPrimitiveEXT,  SpvDecorationPerViewNV, SpvDecorationPerVertexKHR,
    SpvDecorationExplicitInterpAMD};

struct ancestry {
    const char *name; /* NULL if some level has none */
    uint32_t qualifiers;
    bool located, captured; /* it has a Location; a transform feedback Offset */
    const struct spirv_inst *decorations[ARRAY_SIZE(handed_down)];
};

struct builder {
    struct flattened out;
    const struct inheritance *pass;
    struct spirv_inst *block; /* the new block type, if the leaves stay in one */
    uint32_t *leaves;         /* their variables, or the block's member types */
    size_t leaf_count;
    uint32_t location, offset;
};

struct extent {
    uint32_t locations, bytes, alignment;
};

static struct extent extent_of(const struct spirv_module *module, uint32_t type)
{
    uint32_t elements = 1;
    for (; spirv_def(module, type)->opcode == SpvOpTypeArray;
         type = spirv_part_type(module, type, 0))
        elements *= spirv_part_count(module, type);
    const struct spirv_numeric numeric = spirv_numeric_of(module, type);
    const uint32_t columns = numeric.rows > 1 ? numeric.count / numeric.rows : 1;
    const uint32_t size = MAX(numeric.width / 8, 1), column_bytes = numeric.count / columns * size;
    return (struct extent){elements * columns * (column_bytes > 16 ? 2 : 1),
                           elements * columns * column_bytes, size};
}

static uint32_t alignment_of(const struct builder *b, uint32_t type)
{
    const struct spirv_inst *structure = spirv_def(b->out.module, b->pass->types[type].base);
    uint32_t alignment = extent_of(b->out.module, type).alignment;
    for (uint32_t i = 0; i < structure->count; i++) {
        const uint32_t member = alignment_of(b, structure->operands[i]);
        alignment = MAX(alignment, member);
    }
    return alignment;
}

static const char *extend_name(struct spirv_module *module, const char *name, const char *part)
{
    if (!name || !*part || strlen(name) + strlen(part) >= MAX_NAME)
        return nullptr;
    const size_t size = strlen(name) + strlen(part) + 2;
    char *longer = SPIRV_NEW(module, char, size);
    snprintf(longer, size, "%s%s%s", name, *name ? "_" : "", part);
    return longer;
}

/* Only a variable and the members of a block are placed by Location and Offset. */
static void inherit_from(struct builder *b, struct ancestry *ancestry, uint32_t id, uint32_t member,
                         bool places)
{
    SPIRV_FOR_ANNOTATIONS (inst, b->out.module, id) {
        if (spirv_annotated_member(inst) != member)
            continue;
        const SpvDecoration kind = spirv_decoration_kind(inst);
        for (size_t i = 0; i < ARRAY_SIZE(handed_down); i++)
            if (handed_down[i] == kind)
                ancestry->decorations[i] = inst;
        if (places && kind == SpvDecorationLocation) {
            ancestry->located = true;
            b->location = spirv_decoration_value(inst);
        } else if (places && kind == SpvDecorationOffset &&
                   b->out.varying->storage == SpvStorageClassOutput) {
            ancestry->captured = true;
            b->offset = spirv_decoration_value(inst);
        }
    }
}

/* `type` inside the first `dimensions` array dimensions of `like`. */
static uint32_t arrayed(struct spirv_module *module, uint32_t type, uint32_t like,
                        uint32_t dimensions)
{
    if (!dimensions)
        return type;
    const struct spirv_inst *array = spirv_def(module, like);
    const uint32_t element = arrayed(module, type, array->operands[0], dimensions - 1);
    return spirv_intern(module, SpvOpTypeArray, 0, SPIRV_WORDS(element, array->operands[1]));
}

static uint32_t pointer_to(const struct flattened *out, uint32_t type)
{
    return spirv_pointer_type(out->module, out->varying->storage,
                              arrayed(out->module, type, out->varying->type, out->dimensions));
}

static void annotate_leaf(const struct builder *b, uint32_t id, uint32_t member,
                          const struct ancestry *ancestry)
{
    struct spirv_module *module = b->out.module;
    uint32_t qualifiers = ancestry->qualifiers, component = 0;
    /* GLSL takes only one of each pair, and none of them with `patch`. */
    if (qualifiers & QUALIFIER_PATCH)
        qualifiers &= QUALIFIER_PATCH | QUALIFIER_INVARIANT;
    if (qualifiers & QUALIFIER_FLAT)
        qualifiers &= ~(uint32_t)QUALIFIER_NO_PERSPECTIVE;
    if (qualifiers & QUALIFIER_SAMPLE)
        qualifiers &= ~(uint32_t)QUALIFIER_CENTROID;
    add_qualifiers(module, id, member, qualifiers);
    for (size_t i = 0; i < ARRAY_SIZE(handed_down); i++) {
        if (!ancestry->decorations[i])
            continue;
        spirv_copy_annotation(module, ancestry->decorations[i], id, member);
        if (handed_down[i] == SpvDecorationComponent)
            component = spirv_decoration_value(ancestry->decorations[i]);
    }
    if (ancestry->located)
        spirv_decorate(module, id, member, SPIRV_WORDS(SpvDecorationLocation, b->location));
    if (ancestry->captured)
        spirv_decorate(module, id, member, SPIRV_WORDS(SpvDecorationOffset, b->offset));
    char by_location[48];
    snprintf(by_location, sizeof by_location, "io_location%u_%u", b->location, component);
    if (ancestry->name || !b->block)
        spirv_add_name(module, id, member, ancestry->name ? ancestry->name : by_location);
}

static void declare_leaf(struct builder *b, struct piece *leaf, const struct ancestry *ancestry)
{
    struct spirv_module *module = b->out.module;
    const struct varying *varying = b->out.varying;
    if (b->block) {
        leaf->variable = varying->variable->id;
        leaf->member = (uint32_t)b->leaf_count;
    } else {
        leaf->variable =
            spirv_insert(module, varying->variable, SpvOpVariable, pointer_to(&b->out, leaf->type),
                         SPIRV_WORDS(varying->storage))
                ->id;
        leaf->member = SPIRV_WHOLE;
    }
    SPIRV_PUSH(module, b->leaves, b->leaf_count, b->block ? leaf->type : leaf->variable);
    annotate_leaf(b, b->block ? b->block->id : leaf->variable, leaf->member, ancestry);
    const struct extent extent = extent_of(module, leaf->type);
    b->location += extent.locations;
    b->offset += extent.bytes;
}

static void declare(struct builder *b, struct piece *piece, const struct ancestry *ancestry)
{
    struct spirv_module *module = b->out.module;
    const struct type_facts *facts = &b->pass->types[piece->type];
    const uint32_t alignment = ancestry->captured ? alignment_of(b, piece->type) : 1;
    b->offset = ALIGN_UP(b->offset, alignment);
    if (!facts->base) {
        declare_leaf(b, piece, ancestry);
        return;
    }
    piece->count = spirv_part_count(module, piece->type);
    piece->parts = SPIRV_NEW(module, struct piece, piece->count);
    for (uint32_t i = 0; i < piece->count; i++) {
        struct ancestry inner = *ancestry;
        char index[16];
        snprintf(index, sizeof index, "%u", i);
        const bool is_struct = facts->base == piece->type;
        inner.name =
            extend_name(module, inner.name, is_struct ? spirv_name(module, piece->type, i) : index);
        if (is_struct) {
            inner.qualifiers = member_qualifiers(facts, i, inner.qualifiers);
            inherit_from(b, &inner, piece->type, i,
                         facts->is_block && (b->block || piece == &b->out.root));
        }
        piece->parts[i].type = spirv_part_type(module, piece->type, i);
        declare(b, &piece->parts[i], &inner);
    }
    b->offset = ALIGN_UP(b->offset, alignment);
}

static void gather_leaves(struct spirv_module *module, const struct piece *piece, uint32_t constant,
                          uint32_t **end)
{
    if (!piece->parts)
        *(*end)++ = constant;
    for (uint32_t i = 0; piece->parts && i < piece->count; i++)
        gather_leaves(module, &piece->parts[i], spirv_take_part(module, nullptr, constant, i), end);
}

/* Splits a constant into one for each new variable. */
static uint32_t *split_constant(const struct builder *b, uint32_t constant, uint32_t dimensions)
{
    struct spirv_module *module = b->out.module;
    uint32_t *split = SPIRV_NEW(module, uint32_t, b->leaf_count), *end = split;
    if (!dimensions) {
        gather_leaves(module, &b->out.root, constant, &end);
        if (b->block)
            split[0] = join_parts(module, nullptr, b->block->id,
                                  (struct spirv_words){split, b->leaf_count});
        return split;
    }
    const uint32_t array = spirv_def(module, constant)->type,
                   length = spirv_part_count(module, array);
    const size_t variables = b->block ? 1 : b->leaf_count;
    uint32_t *table = SPIRV_NEW(module, uint32_t, variables *length);
    for (uint32_t i = 0; i < length; i++) {
        const uint32_t *element =
            split_constant(b, spirv_take_part(module, nullptr, constant, i), dimensions - 1);
        for (size_t j = 0; j < variables; j++)
            table[j * length + i] = element[j];
    }
    for (size_t j = 0; j < variables; j++) {
        const uint32_t type = arrayed(module, spirv_def(module, table[j * length])->type, array, 1);
        split[j] =
            join_parts(module, nullptr, type, (struct spirv_words){&table[j * length], length});
    }
    return split;
}

static void initialize(const struct builder *b, const uint32_t *variables, size_t count)
{
    const struct varying *varying = b->out.varying;
    if (varying->variable->count < 2)
        return;
    const uint32_t *constants =
        split_constant(b, varying->variable->operands[1], b->out.dimensions);
    for (size_t i = 0; i < count; i++) {
        struct spirv_inst *variable = spirv_def(b->out.module, variables[i]);
        spirv_rewrite(b->out.module, variable, SpvOpVariable, variable->type,
                      SPIRV_WORDS(varying->storage, constants[i]));
    }
}

static void declare_block(struct builder *b, uint32_t old_block)
{
    struct spirv_module *module = b->out.module;
    struct spirv_inst *variable = b->out.varying->variable;
    b->block = spirv_append(module, SPIRV_GLOBALS, SpvOpTypeStruct, 0, SPIRV_NO_WORDS);
    SPIRV_FOR_ANNOTATIONS (inst, module, old_block)
        if (!spirv_annotates_member(inst))
            spirv_copy_annotation(module, inst, b->block->id, SPIRV_WHOLE);
    declare(b, &b->out.root,
            &(struct ancestry){.name = "", .qualifiers = b->out.varying->qualifiers});
    spirv_rewrite(module, b->block, SpvOpTypeStruct, 0,
                  (struct spirv_words){b->leaves, b->leaf_count});
    variable->type = pointer_to(&b->out, b->block->id);
    initialize(b, &variable->id, 1);
}

/* Counting the underscores in the varying's own name tells light.dir_x from light_dir.x, which
 * SPIRV-Cross would number in an order that differs between stages. */
static const char *root_name(struct spirv_module *module, const char *name)
{
    size_t underscores = 0;
    for (const char *c = name; *c; c++)
        underscores += *c == '_';
    char prefix[32] = "io";
    if (underscores)
        snprintf(prefix, sizeof prefix, "io%zu", underscores);
    return extend_name(module, prefix, name);
}

/* A caller renames a location in two stages because their own names for it differ. */
static bool will_be_renamed(const struct builder *b)
{
    const struct pass_plan *plan = b->pass->job->plan;
    const shc_edit_kind kind = b->out.varying->storage == SpvStorageClassInput
                                   ? SHC_EDIT_RENAME_INPUT
                                   : SHC_EDIT_RENAME_OUTPUT;
    for (size_t i = 0; i < plan->edit_count; i++)
        if (plan->edits[i].kind == kind && plan->edits[i].first == b->location)
            return true;
    return false;
}

static void declare_variables(struct builder *b, uint32_t named_after)
{
    struct spirv_module *module = b->out.module;
    struct ancestry ancestry = {.name =
                                    root_name(module, spirv_name(module, named_after, SPIRV_WHOLE)),
                                .qualifiers = b->out.varying->qualifiers};
    inherit_from(b, &ancestry, b->out.varying->variable->id, SPIRV_WHOLE, true);
    if (ancestry.located && will_be_renamed(b))
        ancestry.name = nullptr;
    declare(b, &b->out.root, &ancestry);
    initialize(b, b->leaves, b->leaf_count);
}

static bool is_debug_info(const struct spirv_module *module, const struct access *access)
{
    const struct spirv_inst *inst = access->inst;
    return inst->opcode == SpvOpExtInst && inst->section == SPIRV_GLOBALS &&
           !spirv_is_glsl(module, inst) && inst->roles[access->operand] == SPIRV_ROLE_ID;
}

static bool can_redirect(const struct spirv_module *module, const struct access *access)
{
    const struct spirv_inst *inst = access->inst;
    if (inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore)
        return access->operand == 0;
    return spirv_is_glsl(module, inst) || is_debug_info(module, access);
}

bool flatten(struct inheritance *pass, struct varying *varying)
{
    struct spirv_module *module = pass->module;
    struct builder b = {
        .out = {module, varying, pass->types[varying->type].depth, .root.type = varying->type},
        .pass = pass};
    const uint32_t base = pass->types[varying->type].base;
    if (pass->types[varying->type].parts > MAX_VARYING_PARTS || pass->types[varying->type].unplaced)
        return false;
    for (size_t i = 0; i < varying->access_count; i++)
        if (!can_redirect(module, &varying->accesses[i]))
            return false;

    const bool is_block = pass->types[base].is_block;
    const bool stays_block = is_block && pass->job->plan->target == SHC_TARGET_GLSL;
    for (; stays_block ? b.out.root.type != base : b.out.dimensions < varying->per_vertex;
         b.out.dimensions++)
        b.out.root.type = spirv_part_type(module, b.out.root.type, 0);
    if (stays_block)
        declare_block(&b, base);
    else
        declare_variables(&b, is_block ? base : varying->variable->id);

    for (size_t i = 0; i < varying->access_count; i++) {
        const struct access *access = &varying->accesses[i];
        if (!is_debug_info(module, access))
            redirect_access(&b.out, access);
        else if (!stays_block)
            access->inst->operands[access->operand] = b.leaves[0];
    }
    for (size_t i = 0; i < varying->pointer_count; i++)
        spirv_remove(module, varying->pointers[i].inst);
    if (!stays_block) {
        varying->successors = b.leaves;
        varying->successor_count = b.leaf_count;
        spirv_remove(module, varying->variable);
    }
    return true;
}
