#include <inttypes.h>
#include <omp.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "gpu/cache.h"
#include "gpu/context.h"
#include "gpu/preamble.h"
#include "gpu/statistics.h"

enum { BUILDS_PER_CORE = 4 };

static bool check_signature(const lam_gpu *gpu, const char *name, const lam_signature *signature,
                            lam_error *err)
{
    const uint32_t count = signature->read_count + signature->write_count;
    const uint32_t most = gpu->adapter.properties.limits.maxPerStageDescriptorStorageBuffers;
    if (count > most)
        return lam_fail_in(err, LAM_E_LIMIT, name,
                           "it binds %u blocks and %s allows %u; choose another device", count,
                           gpu->adapter.info.name, most);
    if (signature->params && lg_block_size(signature->params, 0) > LAM_MAX_PUSH_BYTES)
        return lam_fail_in(err, LAM_E_LIMIT, name,
                           "its parameters take more than %d bytes; move some into a buffer",
                           LAM_MAX_PUSH_BYTES);
    return true;
}

static bool adopt_group_size(const lam_gpu *gpu, lam_kernel *kernel, const lam_spirv *spirv,
                             lam_error *err)
{
    const uint64_t size =
        (uint64_t)spirv->group_size[0] * spirv->group_size[1] * spirv->group_size[2];
    const lam_gpu_info *info = &gpu->adapter.info;
    if (size == 0 || size > info->workgroup_invocations)
        return lam_fail_in(err, LAM_E_LIMIT, kernel->name,
                           "its workgroup has %" PRIu64
                           " invocations and %s allows %u; choose another device",
                           size, info->name, info->workgroup_invocations);
    kernel->group_size = (uint32_t)size;
    return true;
}

static bool check_shared_memory(const lam_gpu *gpu, const lam_kernel *kernel,
                                const lam_spirv *spirv, lam_error *err)
{
    const lam_gpu_info *info = &gpu->adapter.info;
    return spirv->shared_bytes <= info->shared_bytes ||
           lam_fail_in(err, LAM_E_LIMIT, kernel->build->shader.name,
                       "its shared variables take %.0f bytes and %s allows %u; %s",
                       spirv->shared_bytes, info->name, info->shared_bytes,
                       kernel->build->shader.from_user ? "make them smaller"
                                                       : "choose another device");
}

static bool check_bindings(const lam_kernel *kernel, const lam_spirv *spirv, lam_error *err)
{
    return spirv->binding_count <= kernel->read_count + kernel->write_count ||
           lam_fail_in(err, LAM_E_INPUT, kernel->build->shader.name,
                       "it declares a binding of its own; put the block in the layout instead");
}

static VkResult create_layouts(lam_gpu *gpu, lam_kernel *kernel, const lam_signature *signature)
{
    kernel->read_count = signature->read_count;
    kernel->write_count = signature->write_count;
    kernel->params_bytes = signature->params ? (uint32_t)lg_block_size(signature->params, 0) : 0;
    VkDescriptorSetLayoutBinding bindings[LAM_COUNT(signature->blocks)];
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = kernel->read_count + kernel->write_count,
        .pBindings = bindings,
    };
    for (uint32_t i = 0; i < set.bindingCount; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkPushConstantRange params = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                        (uint32_t)lam_round_up(kernel->params_bytes, 4)};
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &kernel->set_layout,
        .pushConstantRangeCount = params.size ? 1 : 0,
        .pPushConstantRanges = &params,
    };
    const VkResult result =
        vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &kernel->set_layout);
    return result == VK_SUCCESS
               ? vkCreatePipelineLayout(gpu->device, &layout, NULL, &kernel->layout)
               : result;
}

static VkResult create_pipeline(lam_gpu *gpu, lam_kernel *kernel, const lam_spirv *spirv,
                                VkPipelineCache cache)
{
    const lam_adapter *adapter = &gpu->adapter;
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = spirv->bytes,
                                             .pCode = spirv->words};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo pin = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = adapter->info.subgroup_size,
    };
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = adapter->pins_subgroup_size ? &pin : NULL,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .flags = kernel->runs_in_parts ? VK_PIPELINE_CREATE_DISPATCH_BASE_BIT : 0,
        .layout = kernel->layout,
    };
    if (adapter->features.subgroup_control.computeFullSubgroups &&
        spirv->group_size[0] % adapter->info.subgroup_size == 0)
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (adapter->features.statistics.pipelineExecutableInfo)
        info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    VkResult result = vkCreateShaderModule(gpu->device, &module, NULL, &info.stage.module);
    if (result != VK_SUCCESS)
        return result;
    result = vkCreateComputePipelines(gpu->device, cache, 1, &info, NULL, &kernel->pipeline);
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
    return result;
}

static void store_machine_code(lam_gpu *gpu, VkPipelineCache cache, lam_cache_key key)
{
    size_t size = 0;
    if (vkGetPipelineCacheData(gpu->device, cache, &size, NULL) != VK_SUCCESS ||
        size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    void *code = malloc(size);
    if (code && vkGetPipelineCacheData(gpu->device, cache, &size, code) == VK_SUCCESS)
        lam_cache_store(key, code, size);
    free(code);
}

/* Each kernel has a pipeline cache of its own, so that processes never merge or rewrite one. */
static VkResult create_cached_pipeline(lam_gpu *gpu, lam_kernel *kernel, const lam_spirv *spirv)
{
    const VkPhysicalDeviceProperties *properties = &gpu->adapter.properties;
    lg_text text = {0};
    lg_text_add(&text, "%x %x %x %d", properties->vendorID, properties->deviceID,
                properties->driverVersion, kernel->runs_in_parts);
    lg_text_append(&text, (const char *)properties->pipelineCacheUUID, VK_UUID_SIZE);
    lg_text_append(&text, (const char *)spirv->words, spirv->bytes);
    const lam_cache_key key = {"pipeline", text.data, text.length};
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    void *code = text.failed ? NULL : lam_cache_load(key, &info.initialDataSize);
    info.pInitialData = code;

    VkPipelineCache cache = VK_NULL_HANDLE;
    VkResult result = text.failed ? VK_ERROR_OUT_OF_HOST_MEMORY
                                  : vkCreatePipelineCache(gpu->device, &info, NULL, &cache);
    if (result == VK_SUCCESS) {
        result = create_pipeline(gpu, kernel, spirv, cache);
        if (result == VK_SUCCESS && !code)
            store_machine_code(gpu, cache, key);
        vkDestroyPipelineCache(gpu->device, cache, NULL);
    }
    free(code);
    lg_text_release(&text);
    return result;
}

static void *build_pipeline(void *argument)
{
    lam_kernel *kernel = argument;
    lam_kernel_build *build = kernel->build;
    lam_gpu *gpu = build->gpu;
    lam_error *err = &build->failure;
    lam_spirv spirv;
    lam_statistics_write(gpu, kernel, "begun");
    build->ok =
        lam_compile(&gpu->compiler, &build->shader, &spirv, err) &&
        (!build->shader.edit ||
         build->shader.edit(&spirv.words, &spirv.bytes, build->shader.edit_user, err)) &&
        check_bindings(kernel, &spirv, err) && adopt_group_size(gpu, kernel, &spirv, err) &&
        check_shared_memory(gpu, kernel, &spirv, err) &&
        lam_vulkan_check(create_cached_pipeline(gpu, kernel, &spirv), "build a kernel", err);
    lam_statistics_write(gpu, kernel, build->ok ? "built" : err->message);
    kernel->uses_matrices = spirv.uses_matrices;
    free(spirv.words);
    return NULL;
}

static void join_build(lam_gpu *gpu, lam_kernel_build *build)
{
    if (!build->is_running)
        return;
    pthread_join(build->thread, NULL);
    build->is_running = false;
    gpu->running_builds--;
    if (!build->ok && !lam_gpu_failed(gpu))
        gpu->failure = build->failure;
}

static void join_all_builds(lam_gpu *gpu)
{
    for (const lam_kernel *kernel = gpu->newest_kernel; gpu->running_builds; kernel = kernel->older)
        join_build(gpu, kernel->build);
}

/* A user's mistakes are told at once, and must not stick to the device. The validation layers would
 * speak from the thread. */
static bool start_build(lam_gpu *gpu, lam_kernel *kernel)
{
    lam_kernel_build *build = kernel->build;
    lam_shader *shader = &build->shader;
    if (shader->from_user || shader->host || shader->includes || gpu->instance.validation.hear)
        return false;
    if (gpu->running_builds >= BUILDS_PER_CORE * (uint32_t)omp_get_max_threads())
        join_all_builds(gpu);
    build->is_running = pthread_create(&build->thread, NULL, build_pipeline, kernel) == 0;
    gpu->running_builds += build->is_running;
    return build->is_running;
}

static lam_kernel *new_kernel(lam_gpu *gpu, lam_shader shader)
{
    lam_kernel *kernel = lg_arena_alloc(&gpu->arena, 1, sizeof *kernel);
    lam_kernel_build *build = lg_arena_alloc(&gpu->arena, 1, sizeof *build);
    shader.name = lg_arena_format(&gpu->arena, "%s", shader.name);
    shader.preamble = lg_arena_copy(&gpu->arena, shader.preamble, strlen(shader.preamble));
    if (!kernel || !build || !shader.name || !shader.preamble)
        return NULL;
    *build = (lam_kernel_build){.gpu = gpu, .shader = shader};
    *kernel = (lam_kernel){.older = gpu->newest_kernel,
                           .build = build,
                           .runs_in_parts = !shader.from_user,
                           .pace = 1,
                           .name = shader.from_user ? lam_path_name(shader.name) : shader.name};
    return gpu->newest_kernel = kernel;
}

static bool build_kernel(lam_gpu *gpu, const lam_shader *shader, const lam_signature *signature,
                         const lg_text *identity, lam_kernel **kernel, lam_error *err)
{
    lam_kernel *made = new_kernel(gpu, *shader);
    const char *key = lg_arena_copy(&gpu->arena, identity->data, identity->length);
    if (!made || !key)
        return lam_fail_memory(err);
    if (!lam_vulkan_check(create_layouts(gpu, made, signature), "lay out a kernel", err))
        return false;
    if (!start_build(gpu, made)) {
        build_pipeline(made);
        if (!made->build->ok) {
            *err = made->build->failure;
            return false;
        }
    }
    if (!lam_gpu_report(gpu, err))
        return false;
    if (!lg_table_put(&gpu->kernels, &gpu->arena, key, made))
        return lam_fail_memory(err);
    *kernel = made;
    return true;
}

bool lam_kernel_load(lam_gpu *gpu, const lam_kernel_desc *desc, lam_kernel **kernel, lam_error *err)
{
    const double start = lam_clock_seconds();
    lam_shader shader = {
        .name = desc->shader,
        .text = desc->source ? desc->source : lam_shader_text(desc->shader),
        .host = desc->host,
        .includes = desc->includes,
        .from_user = desc->source != NULL,
        .edit = desc->edit,
        .edit_user = desc->edit_user,
        .target = gpu->adapter.target,
        .rewrites_matrices = gpu->adapter.info.rewrites_matrices,
    };
    if (!shader.text)
        return lam_fail(err, LAM_E_INTERNAL, "no shader '%s' is built in", desc->shader);
    lam_signature signature;
    if (!lam_gpu_report(gpu, err) || !lam_signature_resolve(desc, &signature, err) ||
        !check_signature(gpu, desc->shader, &signature, err))
        return false;

    lg_text preamble = {0};
    lg_text identity = {0};
    lam_preamble_write(&preamble, &gpu->adapter.info, desc, &signature);
    shader.preamble = preamble.data;
    if (!preamble.failed)
        lg_text_add(&identity, "%s\n%s\n%s%s", desc->shader, desc->host ? desc->host : "",
                    shader.preamble, shader.text);
    lam_shader_add_includes(&identity, &shader);
    bool ok = (!preamble.failed && !identity.failed) || lam_fail_memory(err);
    if (ok && !(*kernel = lg_table_find(&gpu->kernels, identity.data)))
        ok = build_kernel(gpu, &shader, &signature, &identity, kernel, err);
    lg_text_release(&identity);
    lg_text_release(&preamble);
    gpu->compile_seconds += lam_clock_seconds() - start;
    return ok;
}

double lam_gpu_compile_seconds(const lam_gpu *gpu)
{
    return gpu->compile_seconds;
}

bool lam_kernel_await(lam_gpu *gpu, const lam_kernel *kernel)
{
    if (kernel->build->is_running) {
        const double start = lam_clock_seconds();
        join_build(gpu, kernel->build);
        gpu->compile_seconds += lam_clock_seconds() - start;
    }
    return !lam_gpu_failed(gpu);
}

void lam_kernels_await(lam_gpu *gpu)
{
    for (const lam_kernel *kernel = gpu->newest_kernel; gpu->running_builds; kernel = kernel->older)
        (void)lam_kernel_await(gpu, kernel);
}

void lam_kernels_release(lam_gpu *gpu)
{
    join_all_builds(gpu);
    for (const lam_kernel *kernel = gpu->newest_kernel; kernel; kernel = kernel->older) {
        vkDestroyPipeline(gpu->device, kernel->pipeline, NULL);
        vkDestroyPipelineLayout(gpu->device, kernel->layout, NULL);
        vkDestroyDescriptorSetLayout(gpu->device, kernel->set_layout, NULL);
    }
    lg_arena_release(&gpu->arena);
}
