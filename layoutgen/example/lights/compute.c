#include "compute.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define REQUIRE(condition) require(condition, #condition)
#define CHECK(call) require((call) >= VK_SUCCESS, #call)

typedef struct context {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkBuffer buffers[COMPUTE_MOST_BUFFERS];
    VkDeviceMemory memories[COMPUTE_MOST_BUFFERS];
    void *mapped[COMPUTE_MOST_BUFFERS];
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptors;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} context;

static void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

/* With every feature that the device has, and its first queue. */
static void open_device(context *c)
{
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    uint32_t count = 1;
    CHECK(vkCreateInstance(&instance, NULL, &c->instance));
    CHECK(vkEnumeratePhysicalDevices(c->instance, &count, &c->physical));
    REQUIRE(count == 1);

    VkPhysicalDeviceVulkan12Features newer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan11Features older = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &newer};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &older};
    vkGetPhysicalDeviceFeatures2(c->physical, &features);
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = &features,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(c->physical, &device, NULL, &c->device));
}

static void upload(context *c, uint32_t index, const compute_buffer *buffer)
{
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = buffer->size,
                                     .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                              VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    CHECK(vkCreateBuffer(c->device, &info, NULL, &c->buffers[index]));
    vkGetBufferMemoryRequirements(c->device, c->buffers[index], &needs);
    vkGetPhysicalDeviceMemoryProperties(c->physical, &kinds);
    uint32_t kind = 0; /* Vulkan promises that there is one */
    while (!(needs.memoryTypeBits >> kind & 1U) ||
           (kinds.memoryTypes[kind].propertyFlags & wanted) != wanted)
        kind++;
    const VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                         .allocationSize = needs.size,
                                         .memoryTypeIndex = kind};
    CHECK(vkAllocateMemory(c->device, &memory, NULL, &c->memories[index]));
    CHECK(vkBindBufferMemory(c->device, c->buffers[index], c->memories[index], 0));
    CHECK(vkMapMemory(c->device, c->memories[index], 0, VK_WHOLE_SIZE, 0, &c->mapped[index]));
    memcpy(c->mapped[index], buffer->bytes, buffer->size);
}

static void bind(context *c, const compute_buffer *buffers, uint32_t count)
{
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count},
                                          {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count}};
    VkDescriptorSetLayoutBinding bindings[COMPUTE_MOST_BUFFERS];
    for (uint32_t i = 0; i < count; i++)
        bindings[i] =
            (VkDescriptorSetLayoutBinding){buffers[i].binding, sizes[buffers[i].is_uniform].type, 1,
                                           VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = bindings};
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = 2,
                                             .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorSetLayout(c->device, &layout, NULL, &c->set_layout));
    CHECK(vkCreateDescriptorPool(c->device, &pool, NULL, &c->descriptors));
    const VkDescriptorSetAllocateInfo set = {.sType =
                                                 VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                             .descriptorPool = c->descriptors,
                                             .descriptorSetCount = 1,
                                             .pSetLayouts = &c->set_layout};
    CHECK(vkAllocateDescriptorSets(c->device, &set, &c->set));
    for (uint32_t i = 0; i < count; i++) {
        const VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = c->set,
            .dstBinding = bindings[i].binding,
            .descriptorCount = 1,
            .descriptorType = bindings[i].descriptorType,
            .pBufferInfo = &(VkDescriptorBufferInfo){c->buffers[i], 0, VK_WHOLE_SIZE}};
        vkUpdateDescriptorSets(c->device, 1, &write, 0, NULL);
    }
}

static void create_pipeline(context *c, const char *spirv_path)
{
    static uint32_t code[1 << 20];
    FILE *file = fopen(spirv_path, "rb");
    REQUIRE(file != NULL);
    const VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = fread(code, 1, sizeof code, file),
                                             .pCode = code};
    REQUIRE(feof(file) && fclose(file) == 0);
    const VkPipelineLayoutCreateInfo layout = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &c->set_layout};
    CHECK(vkCreatePipelineLayout(c->device, &layout, NULL, &c->layout));
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = c->layout};
    CHECK(vkCreateShaderModule(c->device, &shader, NULL, &pipeline.stage.module));
    CHECK(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &c->pipeline));
    vkDestroyShaderModule(c->device, pipeline.stage.module, NULL);
}

static void dispatch(const context *c)
{
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    CHECK(vkCreateCommandPool(
        c->device, &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
        NULL, &pool));
    const VkCommandBufferAllocateInfo one = {.sType =
                                                 VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool,
                                             .commandBufferCount = 1};
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    CHECK(vkAllocateCommandBuffers(c->device, &one, &commands));
    CHECK(vkBeginCommandBuffer(
        commands,
        &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout, 0, 1, &c->set, 0,
                            NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &to_host, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    vkGetDeviceQueue(c->device, 0, 0, &queue);
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
    vkDestroyCommandPool(c->device, pool, NULL);
}

void compute_run(const char *spirv_path, const compute_buffer *buffers, uint32_t count)
{
    context c = {0};
    REQUIRE(count <= COMPUTE_MOST_BUFFERS);
    open_device(&c);
    for (uint32_t i = 0; i < count; i++)
        upload(&c, i, &buffers[i]);
    bind(&c, buffers, count);
    create_pipeline(&c, spirv_path);
    dispatch(&c);
    for (uint32_t i = 0; i < count; i++) {
        memcpy(buffers[i].bytes, c.mapped[i], buffers[i].size);
        vkDestroyBuffer(c.device, c.buffers[i], NULL);
        vkFreeMemory(c.device, c.memories[i], NULL);
    }
    vkDestroyPipeline(c.device, c.pipeline, NULL);
    vkDestroyPipelineLayout(c.device, c.layout, NULL);
    vkDestroyDescriptorPool(c.device, c.descriptors, NULL);
    vkDestroyDescriptorSetLayout(c.device, c.set_layout, NULL);
    vkDestroyDevice(c.device, NULL);
    vkDestroyInstance(c.instance, NULL);
}
