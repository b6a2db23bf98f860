/* Converts a shader to MSL for a Vulkan pipeline layout, as a layer over Metal would, and lists the
 * descriptors that it must bind.
 *
 *     cc pipeline_layout.c $(pkg-config --cflags --libs shadercache) -o pipeline_layout
 *     glslangValidator -V shaders/textured.frag -o textured.spv && ./pipeline_layout textured.spv
 */
#include <shadercache.h>
#include <vulkan/vulkan_core.h>

#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_ENTRIES 256

/* What the application passed to vkCreateDescriptorSetLayout. */
static const VkDescriptorSetLayoutBinding material_set[] = {
    {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL_GRAPHICS, nullptr},
    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr},
    {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 4, VK_SHADER_STAGE_FRAGMENT_BIT, nullptr},
};
static const VkDescriptorSetLayoutBinding scene_set[] = {
    {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, nullptr},
};
static const VkDescriptorSetLayoutCreateInfo set_layouts[] = {
    {.bindingCount = COUNT(material_set), .pBindings = material_set},
    {.bindingCount = COUNT(scene_set), .pBindings = scene_set},
};

/* Built once for a VkPipelineLayout, and passed whole for each of its shaders. */
struct layout {
    shc_binding bindings[MAX_ENTRIES];
    size_t count;
    /* For each stage, the first free index of each kind. */
    shc_binding next[SHC_STAGE_COMPUTE + 1];
};

static shc_resource_type resource_type(VkDescriptorType type)
{
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        return SHC_RESOURCE_SAMPLER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return SHC_RESOURCE_SAMPLED_IMAGE;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        return SHC_RESOURCE_IMAGE;
    default:
        return SHC_RESOURCE_BUFFER;
    }
}

/* Adds an entry for each stage that can see the descriptor. */
static void add_descriptor(struct layout *layout, uint32_t set,
                           const VkDescriptorSetLayoutBinding *descriptor)
{
    const shc_resource_type type = resource_type(descriptor->descriptorType);
    const uint32_t count = descriptor->descriptorCount;
    for (shc_stage stage = SHC_STAGE_VERTEX; stage <= SHC_STAGE_COMPUTE; stage++) {
        /* The first six stages are in the order of VkShaderStageFlagBits. */
        if (!(descriptor->stageFlags >> (stage - SHC_STAGE_VERTEX) & 1) || !count ||
            layout->count == MAX_ENTRIES)
            continue;
        shc_binding *next = &layout->next[stage];
        layout->bindings[layout->count++] =
            (shc_binding){stage, set,          descriptor->binding, type,
                          count, next->buffer, next->texture,       next->sampler};
        if (type == SHC_RESOURCE_BUFFER)
            next->buffer += count;
        if (type == SHC_RESOURCE_IMAGE || type == SHC_RESOURCE_SAMPLED_IMAGE)
            next->texture += count;
        if (type == SHC_RESOURCE_SAMPLER || type == SHC_RESOURCE_SAMPLED_IMAGE)
            next->sampler += count;
    }
}

static void build_layout(struct layout *layout)
{
    const VkDescriptorSetLayoutBinding push_constants = {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1,
                                                         VK_SHADER_STAGE_ALL, nullptr};
    add_descriptor(layout, SHC_SET_PUSH_CONSTANTS, &push_constants);
    for (uint32_t set = 0; set < COUNT(set_layouts); set++)
        for (uint32_t i = 0; i < set_layouts[set].bindingCount; i++)
            add_descriptor(layout, set, &set_layouts[set].pBindings[i]);
}

static void print_needs(const shc_request *request, const shc_result *result)
{
    printf("// function %s\n", result->function_name);
    for (size_t i = 0; i < request->binding_count; i++) {
        const shc_binding *entry = &request->bindings[i];
        if (!request->binding_uses[i].used)
            continue;
        if (entry->set == SHC_SET_PUSH_CONSTANTS)
            printf("// bind the push constants as buffer %u\n", entry->buffer);
        else if (entry->type == SHC_RESOURCE_BUFFER)
            printf("// bind set %u, binding %u as buffer %u\n", entry->set, entry->binding,
                   entry->buffer);
        else if (entry->type == SHC_RESOURCE_SAMPLER)
            printf("// bind set %u, binding %u as sampler %u\n", entry->set, entry->binding,
                   entry->sampler);
        else
            printf("// bind set %u, binding %u as texture %u\n", entry->set, entry->binding,
                   entry->texture);
    }
    if (result->facts.flags & SHC_FACT_NEEDS_BUFFER_SIZE_BUFFER)
        puts("// bind the sizes of the buffers after the last buffer");
}

/* What vkCreateGraphicsPipelines does for one VkPipelineShaderStageCreateInfo. */
static shc_status convert(shc_client *client, const shc_module *module, const struct layout *layout,
                          const char *name, shc_stage stage, shc_result *result)
{
    const shc_option options[] = {
        {SHC_OPTION_MSL_VERSION, SHC_MSL_VERSION(2, 3)},
        {SHC_OPTION_FLIP_VERT_Y, 1},
        {SHC_OPTION_BUFFER_SIZE_BUFFER_INDEX,
         stage <= SHC_STAGE_COMPUTE ? layout->next[stage].buffer : 0},
    };
    shc_use uses[MAX_ENTRIES];
    const shc_request request = {.module = module,
                                 .target = SHC_TARGET_MSL,
                                 .entry_point = name,
                                 .stage = stage,
                                 .options = options,
                                 .option_count = COUNT(options),
                                 .bindings = layout->bindings,
                                 .binding_count = layout->count,
                                 .binding_uses = uses};
    const shc_status status = shc_convert(client, &request, result);
    if (status == SHC_OK) {
        fputs(result->code, stdout);
        print_needs(&request, result);
    }
    return status;
}

/* A layer is told the entry point; this program asks the module. */
static shc_status convert_entry_points(shc_client *client, const shc_module *module)
{
    static struct layout layout;
    build_layout(&layout);
    shc_result described;
    shc_reflection reflection;
    shc_status status =
        shc_reflect(client, &(shc_request){.module = module}, &described, &reflection);
    if (status != SHC_OK)
        fprintf(stderr, "%s\n", described.message);
    for (size_t i = 0; status == SHC_OK && i < reflection.entry_point_count; i++) {
        const shc_entry_info *entry = &reflection.entry_points[i];
        shc_result result;
        status =
            convert(client, module, &layout, reflection.names + entry->name, entry->stage, &result);
        if (status != SHC_OK)
            fprintf(stderr, "%s\n", result.message);
        shc_result_release(&result);
    }
    shc_result_release(&described);
    return status;
}

int main(int argc, char **argv)
{
    static char code[64 << 20]; /* the largest input that the cache takes */
    if (argc != 2) {
        fputs("usage: pipeline_layout FILE.spv\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return 1;
    }
    const size_t size = fread(code, 1, sizeof code, file);
    fclose(file);

    /* One client for the VkInstance, and one module for each VkShaderModule. */
    shc_client *client = nullptr;
    shc_module *module = nullptr;
    shc_status status = shc_client_create(nullptr, &client);
    if (status == SHC_OK)
        status = shc_module_create(code, size, &module);
    if (status == SHC_OK)
        status = convert_entry_points(client, module);
    else
        fprintf(stderr, "%s\n", shc_status_name(status));
    shc_module_destroy(&module);
    shc_client_destroy(&client);
    return status == SHC_OK ? 0 : 1;
}
