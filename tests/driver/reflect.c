#include "tests/driver/reflect.h"

#include <check.h>
#include <spirv/unified1/spirv.h>

/* The first instruction with this opcode whose word `at` is `value` and, if `next` is not NULL,
 * whose following word is *next. */
static const uint32_t *find(struct span module, SpvOp op, size_t at, uint32_t value,
                            const uint32_t *next)
{
    const uint32_t *words = (const uint32_t *)module.data;
    for (const uint32_t *w = words + 5; w < words + module.size / 4; w += *w >> 16) {
        if ((*w & 0xffff) == op && w[at] == value && (!next || w[at + 1] == *next))
            return w;
    }
    return NULL;
}

static const uint32_t *decoration(struct span module, uint32_t id, uint32_t kind)
{
    return find(module, SpvOpDecorate, 1, id, &kind);
}

static bool add_variable(struct span module, const uint32_t *variable, struct slots *slots)
{
    const uint32_t *set = decoration(module, variable[2], SpvDecorationDescriptorSet);
    const uint32_t *binding = decoration(module, variable[2], SpvDecorationBinding);
    if (!set || !binding)
        return true;
    const uint32_t block = find(module, SpvOpTypePointer, 1, variable[1], NULL)[3];
    if (set[3] >= DRIVER_SETS || binding[3] >= DRIVER_BINDINGS ||
        !find(module, SpvOpTypeStruct, 1, block, NULL))
        return false;
    const bool storage = variable[3] == SpvStorageClassStorageBuffer ||
                         decoration(module, block, SpvDecorationBufferBlock);
    const enum slot_kind kind = storage ? SLOT_STORAGE : SLOT_UNIFORM;
    enum slot_kind *slot = &slots->kinds[set[3]][binding[3]];
    if (*slot != SLOT_UNUSED && *slot != kind)
        return false;
    *slot = kind;
    return true;
}

bool reflect_slots(struct span module, struct slots *slots)
{
    const uint32_t *words = (const uint32_t *)module.data;
    for (const uint32_t *w = words + 5; w < words + module.size / 4; w += *w >> 16) {
        if ((*w & 0xffff) == SpvOpVariable && !add_variable(module, w, slots))
            return false;
    }
    return !find(module, SpvOpCapability, 1, SpvCapabilityPhysicalStorageBufferAddresses, NULL);
}

bool vulkan_can_bind(struct span module)
{
    struct slots slots = {0};
    return reflect_slots(module, &slots);
}

size_t reflect_constant_size(struct span module, uint32_t spec_id)
{
    const uint32_t *id = find(module, SpvOpDecorate, 2, SpvDecorationSpecId, &spec_id);
    const uint32_t *constant = id ? find(module, SpvOpSpecConstant, 2, id[1], NULL) : NULL;
    if (!constant)
        return sizeof(uint32_t);
    const uint32_t *type = find(module, SpvOpTypeInt, 1, constant[1], NULL);
    if (!type)
        type = find(module, SpvOpTypeFloat, 1, constant[1], NULL);
    ck_assert_ptr_nonnull(type);
    return type[2] / 8;
}
