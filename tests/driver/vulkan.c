#include "tests/driver/driver.h"
#include "tests/driver/reflect.h"

#include <check.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define VK(call) ck_assert_int_eq(call, VK_SUCCESS)
#define INFO(name) .sType = VK_STRUCTURE_TYPE_##name##_CREATE_INFO

enum {
    MAX_STAGES = 6,
    MAX_VALUES = 32,
    PUSH_BYTES = 128,
    SLOTS = DRIVER_SETS * DRIVER_BINDINGS,
    SLOT_SIDE = 32,
};

struct host_memory {
    struct driver_memory buffers;
    struct driver_image image;
};

/* Made on first use, which is after check has forked, and kept until the process ends. */
static struct {
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkBuffer buffer;
    struct host_memory *host;
    VkDeviceMemory buffer_memory, image_memory;
    VkImage image;
    VkImageView view;
    VkSampler sampler;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
} gpu;

struct run {
    struct slots slots;
    uint32_t stage_count;
    VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
    VkSpecializationInfo specializations[MAX_STAGES];
    VkSpecializationMapEntry entries[MAX_STAGES][MAX_VALUES];
    VkDescriptorSetLayout set_layouts[DRIVER_SETS];
    VkDescriptorSet sets[DRIVER_SETS];
    VkImage images[SLOTS];
    VkImageView views[SLOTS];
    VkDescriptorPool pool;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

static const VkRect2D whole_image = {.extent = {DRIVER_SIDE, DRIVER_SIDE}};

/* LeakSanitizer calls this. Lavapipe's queue thread leaks a little of its own. */
[[gnu::visibility("default")]] const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libvulkan_lvp.so";
}

static VkPhysicalDevice find_lavapipe(void)
{
    setenv("VK_LOADER_DRIVERS_SELECT", "lvp_*", 1);
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {INFO(INSTANCE), .pApplicationInfo = &application};
    VK(vkCreateInstance(&info, nullptr, &gpu.instance));
    VkPhysicalDevice devices[16];
    uint32_t count = ARRAY_SIZE(devices);
    VK(vkEnumeratePhysicalDevices(gpu.instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            return devices[i];
    }
    ck_abort_msg("lavapipe is not installed");
    return VK_NULL_HANDLE;
}

static void create_device(void)
{
    VkPhysicalDevice physical = find_lavapipe();
    VkPhysicalDeviceVulkan12Features newer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &newer};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    const VkDeviceQueueCreateInfo queue = {INFO(DEVICE_QUEUE), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {INFO(DEVICE), .pNext = &features, .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    VK(vkCreateDevice(physical, &info, nullptr, &gpu.device));
    vkGetDeviceQueue(gpu.device, 0, 0, &gpu.queue);
    const VkCommandPoolCreateInfo pool = {INFO(COMMAND_POOL)};
    VK(vkCreateCommandPool(gpu.device, &pool, nullptr, &gpu.pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = gpu.pool,
        .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(gpu.device, &commands, &gpu.commands));
}

/* Lavapipe has one memory type, which the host sees coherently. */
static VkDeviceMemory allocate(VkMemoryRequirements needs)
{
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.size};
    VkDeviceMemory memory;
    VK(vkAllocateMemory(gpu.device, &info, nullptr, &memory));
    return memory;
}

static void create_buffer(void)
{
    const VkBufferCreateInfo info = {INFO(BUFFER), .size = sizeof *gpu.host,
                                     .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                              VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VK(vkCreateBuffer(gpu.device, &info, nullptr, &gpu.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu.device, gpu.buffer, &needs);
    gpu.buffer_memory = allocate(needs);
    VK(vkBindBufferMemory(gpu.device, gpu.buffer, gpu.buffer_memory, 0));
    VK(vkMapMemory(gpu.device, gpu.buffer_memory, 0, VK_WHOLE_SIZE, 0, (void **)&gpu.host));
}

/* With no memory yet. A linear image keeps its rows of texels one after another. */
static VkImage create_image(VkFormat format, uint32_t side, VkImageUsageFlags usage)
{
    const VkImageCreateInfo info = {INFO(IMAGE),
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = format,
                                    .extent = {side, side, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = 1,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .tiling = VK_IMAGE_TILING_LINEAR,
                                    .usage = usage};
    VkImage image;
    VK(vkCreateImage(gpu.device, &info, nullptr, &image));
    return image;
}

static VkImageView bind_and_view(VkImage image, VkFormat format, VkDeviceMemory memory,
                                 VkDeviceSize offset)
{
    VK(vkBindImageMemory(gpu.device, image, memory, offset));
    const VkImageViewCreateInfo info = {
        INFO(IMAGE_VIEW), .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkImageView view;
    VK(vkCreateImageView(gpu.device, &info, nullptr, &view));
    return view;
}

static void create_framebuffer(void)
{
    const VkAttachmentDescription colour = {.format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                            .samples = VK_SAMPLE_COUNT_1_BIT,
                                            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                            .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                          .pColorAttachments = &reference};
    const VkRenderPassCreateInfo pass = {INFO(RENDER_PASS), .attachmentCount = 1,
                                         .pAttachments = &colour, .subpassCount = 1,
                                         .pSubpasses = &subpass};
    VK(vkCreateRenderPass(gpu.device, &pass, nullptr, &gpu.pass));
    gpu.image = create_image(colour.format, DRIVER_SIDE,
                             VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu.device, gpu.image, &needs);
    gpu.image_memory = allocate(needs);
    gpu.view = bind_and_view(gpu.image, colour.format, gpu.image_memory, 0);
    const VkFramebufferCreateInfo info = {INFO(FRAMEBUFFER),    .renderPass = gpu.pass,
                                          .attachmentCount = 1, .pAttachments = &gpu.view,
                                          .width = DRIVER_SIDE, .height = DRIVER_SIDE,
                                          .layers = 1};
    VK(vkCreateFramebuffer(gpu.device, &info, nullptr, &gpu.framebuffer));
}

static void add_stage(struct run *run, const struct driver_job *job, VkShaderStageFlagBits stage,
                      struct span code)
{
    if (!code.size)
        return;
    ck_assert_msg(reflect_slots(code, &run->slots), "the harness cannot bind a resource");
    ck_assert_uint_le(job->value_count, MAX_VALUES);
    const uint32_t at = run->stage_count++;
    for (uint32_t i = 0; i < job->value_count; i++) {
        const uint32_t id = job->values[i].id;
        const size_t offset = i * sizeof *job->values + offsetof(shc_spec_value, bits);
        run->entries[at][i] =
            (VkSpecializationMapEntry){id, (uint32_t)offset, reflect_constant_size(code, id)};
    }
    run->specializations[at] =
        (VkSpecializationInfo){(uint32_t)job->value_count, run->entries[at],
                               job->value_count * sizeof *job->values, job->values};
    run->stages[at] = (VkPipelineShaderStageCreateInfo){
        INFO(PIPELINE_SHADER_STAGE), .stage = stage, .pName = "main",
        .pSpecializationInfo = &run->specializations[at]};
    const VkShaderModuleCreateInfo info = {INFO(SHADER_MODULE), .codeSize = code.size,
                                           .pCode = (const uint32_t *)code.data};
    VK(vkCreateShaderModule(gpu.device, &info, nullptr, &run->stages[at].module));
}

/* Lavapipe has no image layouts, so an image can simply lie over the slot's words. */
static void write_descriptors(struct run *run, uint32_t set, uint32_t binding)
{
    const struct slot *slot = &run->slots.at[set][binding];
    const uint32_t index = set * DRIVER_BINDINGS + binding;
    const VkDeviceSize size = DRIVER_WORDS * sizeof(uint32_t);
    if (slot->format) {
        run->images[index] = create_image(slot->format, SLOT_SIDE,
                                          VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
        run->views[index] =
            bind_and_view(run->images[index], slot->format, gpu.buffer_memory, index * size);
    }
    const VkDescriptorBufferInfo range = {gpu.buffer, index * size, size};
    const VkDescriptorImageInfo image = {gpu.sampler, run->views[index], VK_IMAGE_LAYOUT_GENERAL};
    for (uint32_t i = 0; i < slot->count; i++) {
        const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                            .dstSet = run->sets[set],
                                            .dstBinding = binding,
                                            .dstArrayElement = i,
                                            .descriptorCount = 1,
                                            .descriptorType = slot->type,
                                            .pImageInfo = &image,
                                            .pBufferInfo = &range};
        vkUpdateDescriptorSets(gpu.device, 1, &write, 0, nullptr);
    }
}

static void create_set(struct run *run, uint32_t set)
{
    VkDescriptorSetLayoutBinding bindings[DRIVER_BINDINGS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < DRIVER_BINDINGS; i++) {
        const struct slot *slot = &run->slots.at[set][i];
        if (slot->count)
            bindings[count++] = (VkDescriptorSetLayoutBinding){i, slot->type, slot->count,
                                                               VK_SHADER_STAGE_ALL, nullptr};
    }
    const VkDescriptorSetLayoutCreateInfo layout = {INFO(DESCRIPTOR_SET_LAYOUT),
                                                    .bindingCount = count, .pBindings = bindings};
    VK(vkCreateDescriptorSetLayout(gpu.device, &layout, nullptr, &run->set_layouts[set]));
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              nullptr, run->pool, 1, &run->set_layouts[set]};
    VK(vkAllocateDescriptorSets(gpu.device, &info, &run->sets[set]));
    for (uint32_t i = 0; i < count; i++)
        write_descriptors(run, set, bindings[i].binding);
}

static void create_layout(struct run *run)
{
    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, SLOTS},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, SLOTS},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, SLOTS * SLOT_MAX_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, SLOTS * SLOT_MAX_DESCRIPTORS}};
    const VkDescriptorPoolCreateInfo pool = {INFO(DESCRIPTOR_POOL), .maxSets = DRIVER_SETS,
                                             .poolSizeCount = ARRAY_SIZE(sizes),
                                             .pPoolSizes = sizes};
    VK(vkCreateDescriptorPool(gpu.device, &pool, nullptr, &run->pool));
    for (uint32_t set = 0; set < DRIVER_SETS; set++)
        create_set(run, set);
    const VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, PUSH_BYTES};
    const VkPipelineLayoutCreateInfo info = {
        INFO(PIPELINE_LAYOUT), .setLayoutCount = DRIVER_SETS, .pSetLayouts = run->set_layouts,
        .pushConstantRangeCount = 1, .pPushConstantRanges = &push};
    VK(vkCreatePipelineLayout(gpu.device, &info, nullptr, &run->layout));
}

static void prepare(struct run *run, const struct driver_job *job)
{
    if (!gpu.device) {
        create_device();
        create_buffer();
        create_framebuffer();
        VK(vkCreateSampler(gpu.device, &(VkSamplerCreateInfo){INFO(SAMPLER)}, nullptr,
                           &gpu.sampler));
    }
    memset(gpu.host, 0, sizeof *gpu.host);
    if (job->memory)
        gpu.host->buffers = *job->memory;
    add_stage(run, job, VK_SHADER_STAGE_COMPUTE_BIT, job->compute);
    add_stage(run, job, VK_SHADER_STAGE_VERTEX_BIT, job->vertex);
    add_stage(run, job, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, job->control);
    add_stage(run, job, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, job->evaluation);
    add_stage(run, job, VK_SHADER_STAGE_GEOMETRY_BIT, job->geometry);
    add_stage(run, job, VK_SHADER_STAGE_FRAGMENT_BIT, job->fragment);
    create_layout(run);
}

static void begin(const struct run *run, VkPipelineBindPoint point)
{
    VK(vkResetCommandPool(gpu.device, gpu.pool, 0));
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(gpu.commands, &info));
    vkCmdBindPipeline(gpu.commands, point, run->pipeline);
    vkCmdBindDescriptorSets(gpu.commands, point, run->layout, 0, DRIVER_SETS, run->sets, 0,
                            nullptr);
    vkCmdPushConstants(gpu.commands, run->layout, VK_SHADER_STAGE_ALL, 0, PUSH_BYTES, gpu.host);
}

static void wait_for_writes(void)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT};
    vkCmdPipelineBarrier(gpu.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
}

static void finish(const struct run *run, const struct driver_job *job)
{
    wait_for_writes();
    VK(vkEndCommandBuffer(gpu.commands));
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &gpu.commands};
    VK(vkQueueSubmit(gpu.queue, 1, &submit, VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(gpu.queue));
    if (job->memory)
        *job->memory = gpu.host->buffers;

    vkDestroyPipeline(gpu.device, run->pipeline, nullptr);
    vkDestroyPipelineLayout(gpu.device, run->layout, nullptr);
    vkDestroyDescriptorPool(gpu.device, run->pool, nullptr);
    for (uint32_t set = 0; set < DRIVER_SETS; set++)
        vkDestroyDescriptorSetLayout(gpu.device, run->set_layouts[set], nullptr);
    for (uint32_t i = 0; i < SLOTS; i++) {
        vkDestroyImageView(gpu.device, run->views[i], nullptr);
        vkDestroyImage(gpu.device, run->images[i], nullptr);
    }
    for (uint32_t i = 0; i < run->stage_count; i++)
        vkDestroyShaderModule(gpu.device, run->stages[i].module, nullptr);
}

void vulkan_dispatch(const struct driver_job *job)
{
    struct run run = {};
    prepare(&run, job);
    const VkComputePipelineCreateInfo info = {INFO(COMPUTE_PIPELINE), .stage = run.stages[0],
                                              .layout = run.layout};
    VK(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &run.pipeline));
    begin(&run, VK_PIPELINE_BIND_POINT_COMPUTE);
    vkCmdDispatch(gpu.commands, 1, 1, 1);
    finish(&run, job);
}

static void create_graphics_pipeline(struct run *run, const struct driver_job *job)
{
    const VkPipelineVertexInputStateCreateInfo input = {INFO(PIPELINE_VERTEX_INPUT_STATE)};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        INFO(PIPELINE_INPUT_ASSEMBLY_STATE),
        .topology = job->control.size ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                    : job->points     ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST
                                      : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineTessellationStateCreateInfo tessellation = {INFO(PIPELINE_TESSELLATION_STATE),
                                                                .patchControlPoints = 3};
    const VkViewport viewport = {0, 0, DRIVER_SIDE, DRIVER_SIDE, 0, 1};
    const VkPipelineViewportStateCreateInfo view = {INFO(PIPELINE_VIEWPORT_STATE),
                                                    .viewportCount = 1, .pViewports = &viewport,
                                                    .scissorCount = 1, .pScissors = &whole_image};
    const VkPipelineRasterizationStateCreateInfo raster = {INFO(PIPELINE_RASTERIZATION_STATE),
                                                           .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {
        INFO(PIPELINE_MULTISAMPLE_STATE), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendAttachmentState colour = {.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend = {
        INFO(PIPELINE_COLOR_BLEND_STATE), .attachmentCount = 1, .pAttachments = &colour};
    const VkGraphicsPipelineCreateInfo info = {INFO(GRAPHICS_PIPELINE),
                                               .stageCount = run->stage_count,
                                               .pStages = run->stages,
                                               .pVertexInputState = &input,
                                               .pInputAssemblyState = &assembly,
                                               .pTessellationState = &tessellation,
                                               .pViewportState = &view,
                                               .pRasterizationState = &raster,
                                               .pMultisampleState = &samples,
                                               .pColorBlendState = &blend,
                                               .layout = run->layout,
                                               .renderPass = gpu.pass};
    VK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &run->pipeline));
}

struct driver_image vulkan_draw(const struct driver_job *job)
{
    struct run run = {};
    prepare(&run, job);
    create_graphics_pipeline(&run, job);
    begin(&run, VK_PIPELINE_BIND_POINT_GRAPHICS);
    const VkClearValue clear = {.color.float32 = {-1, -1, -1, -1}};
    const VkRenderPassBeginInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = gpu.pass,
                                        .framebuffer = gpu.framebuffer,
                                        .renderArea = whole_image,
                                        .clearValueCount = 1,
                                        .pClearValues = &clear};
    vkCmdBeginRenderPass(gpu.commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdDraw(gpu.commands, job->points ? 1 : 3, 1, 0, 0);
    vkCmdEndRenderPass(gpu.commands);
    wait_for_writes();
    const VkBufferImageCopy copy = {.bufferOffset = offsetof(struct host_memory, image),
                                    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {DRIVER_SIDE, DRIVER_SIDE, 1}};
    vkCmdCopyImageToBuffer(gpu.commands, gpu.image, VK_IMAGE_LAYOUT_GENERAL, gpu.buffer, 1, &copy);
    finish(&run, job);
    return gpu.host->image;
}
