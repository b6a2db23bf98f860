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
    return nullptr;
}

static const uint32_t *decoration(struct span module, uint32_t id, uint32_t kind)
{
    return find(module, SpvOpDecorate, 1, id, &kind);
}

static VkFormat format_of(struct span module, const uint32_t *image)
{
    if (!image || image[3] != SpvDim2D || image[4] == 1 || image[5] || image[6])
        return VK_FORMAT_UNDEFINED;
    const uint32_t *integer = find(module, SpvOpTypeInt, 1, image[2], nullptr);
    switch (image[8]) {
    case SpvImageFormatUnknown:
    case SpvImageFormatRgba8:
        return integer ? VK_FORMAT_UNDEFINED : VK_FORMAT_R8G8B8A8_UNORM;
    case SpvImageFormatR32i:
        return VK_FORMAT_R32_SINT;
    case SpvImageFormatR32ui:
        return VK_FORMAT_R32_UINT;
    default:
        return VK_FORMAT_UNDEFINED;
    }
}

static struct slot slot_for(struct span module, const uint32_t *variable)
{
    uint32_t type = find(module, SpvOpTypePointer, 1, variable[1], nullptr)[3];
    if (find(module, SpvOpTypeStruct, 1, type, nullptr)) {
        const bool storage = variable[3] == SpvStorageClassStorageBuffer ||
                             decoration(module, type, SpvDecorationBufferBlock);
        return (struct slot){
            1, storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
            VK_FORMAT_UNDEFINED};
    }
    const uint32_t *array = find(module, SpvOpTypeArray, 1, type, nullptr);
    const uint32_t *length = array ? find(module, SpvOpConstant, 2, array[3], nullptr) : nullptr;
    type = length ? array[2] : type;
    const uint32_t *combined = find(module, SpvOpTypeSampledImage, 1, type, nullptr);
    const uint32_t *image = find(module, SpvOpTypeImage, 1, combined ? combined[2] : type, nullptr);
    const VkFormat format = format_of(module, image);
    if (!format || (!combined && image[7] != 2))
        return (struct slot){};
    return (struct slot){length ? length[3] : 1,
                         combined ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                                  : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                         format};
}

static bool add_variable(struct span module, const uint32_t *variable, struct slots *slots)
{
    const uint32_t *set = decoration(module, variable[2], SpvDecorationDescriptorSet);
    const uint32_t *binding = decoration(module, variable[2], SpvDecorationBinding);
    if (!set || !binding)
        return true;
    const struct slot wanted = slot_for(module, variable);
    if (set[3] >= DRIVER_SETS || binding[3] >= DRIVER_BINDINGS || !wanted.count ||
        wanted.count > SLOT_MAX_DESCRIPTORS)
        return false;
    struct slot *slot = &slots->at[set[3]][binding[3]];
    if (slot->count && memcmp(slot, &wanted, sizeof wanted) != 0)
        return false;
    *slot = wanted;
    return true;
}

bool reflect_slots(struct span module, struct slots *slots)
{
    const uint32_t *words = (const uint32_t *)module.data;
    for (const uint32_t *w = words + 5; w < words + module.size / 4; w += *w >> 16) {
        if ((*w & 0xffff) == SpvOpVariable && !add_variable(module, w, slots))
            return false;
    }
    return !find(module, SpvOpCapability, 1, SpvCapabilityPhysicalStorageBufferAddresses, nullptr);
}

bool vulkan_can_compare(struct span module)
{
    struct slots slots = {};
    return reflect_slots(module, &slots) &&
           !find(module, SpvOpCapability, 1, SpvCapabilityShaderClockKHR, nullptr) &&
           !memmem(module.data, module.size, "SPV_AMD_", strlen("SPV_AMD_"));
}

size_t reflect_constant_size(struct span module, uint32_t spec_id)
{
    const uint32_t *id = find(module, SpvOpDecorate, 2, SpvDecorationSpecId, &spec_id);
    const uint32_t *constant = id ? find(module, SpvOpSpecConstant, 2, id[1], nullptr) : nullptr;
    if (!constant)
        return sizeof(uint32_t);
    const uint32_t *type = find(module, SpvOpTypeInt, 1, constant[1], nullptr);
    if (!type)
        type = find(module, SpvOpTypeFloat, 1, constant[1], nullptr);
    ck_assert_ptr_nonnull(type);
    return type[2] / 8;
}
