#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "gpu/command.h"

/* What every device allows on one axis. Folding at it everywhere keeps all devices on one path. */
enum { AXIS_GROUPS = 65535 };
enum { MIN_FLOPS_PER_INVOCATION = 50 };

static bool resolve_binding(lam_gpu *gpu, const lam_kernel *kernel, lam_slice slice, bool writes,
                            lam_access *access)
{
    const lam_gpu_info *info = &gpu->adapter.info;
    if (!lam_slice_resolve(gpu, slice, writes, kernel->name, access))
        return false;
    if (access->begin % info->slice_alignment)
        return lam_gpu_refuse(gpu, "%s binds a slice at %" PRIu64 ", which is no multiple of %u",
                              kernel->name, access->begin, info->slice_alignment);
    if (access->end - access->begin > info->binding_bytes)
        return lam_gpu_refuse(gpu, "%s binds %" PRIu64 " bytes, past the limit of %" PRIu64,
                              kernel->name, access->end - access->begin, info->binding_bytes);
    if (access->end == access->begin)
        *access = (lam_access){access->buffer, 0, sizeof(uint32_t), writes}; /* Vulkan needs some */
    return true;
}

static bool resolve_bindings(lam_gpu *gpu, const lam_kernel *kernel, const lam_dispatch_desc *desc,
                             lam_access *accesses)
{
    if ((kernel->read_count < LAM_MAX_BINDINGS && desc->reads[kernel->read_count].buffer) ||
        (kernel->write_count < LAM_MAX_BINDINGS && desc->writes[kernel->write_count].buffer))
        return lam_gpu_refuse(gpu, "%s got more buffers than it has blocks", kernel->name);
    if (kernel->params_bytes && !desc->params)
        return lam_gpu_refuse(gpu, "%s lacks its parameters", kernel->name);
    for (uint32_t i = 0; i < kernel->read_count; i++)
        if (!resolve_binding(gpu, kernel, desc->reads[i], false, accesses++))
            return false;
    for (uint32_t i = 0; i < kernel->write_count; i++)
        if (!resolve_binding(gpu, kernel, desc->writes[i], true, accesses++))
            return false;
    return true;
}

static bool bind_buffers(lam_gpu *gpu, lam_submission *submission, const lam_kernel *kernel,
                         const lam_access *accesses)
{
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = submission->descriptors,
        .descriptorSetCount = 1,
        .pSetLayouts = &kernel->set_layout,
    };
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (!lam_gpu_expect(gpu, vkAllocateDescriptorSets(gpu->device, &info, &set), "bind buffers"))
        return false;
    VkDescriptorBufferInfo ranges[LAM_MAX_ACCESSES];
    VkWriteDescriptorSet updates[LAM_MAX_ACCESSES];
    const uint32_t count = kernel->read_count + kernel->write_count;
    for (uint32_t i = 0; i < count; i++) {
        const lam_access *access = &accesses[i];
        ranges[i] = (VkDescriptorBufferInfo){access->buffer->allocation.buffer, access->begin,
                                             access->end - access->begin};
        updates[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = &ranges[i],
        };
    }
    vkUpdateDescriptorSets(gpu->device, count, updates, 0, NULL);
    vkCmdBindDescriptorSets(submission->commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0,
                            1, &set, 0, NULL);
    return true;
}

static void push_params(const lam_submission *submission, const lam_kernel *kernel,
                        const void *params)
{
    char words[LAM_MAX_PUSH_BYTES] = {0}; /* the block may end inside a word */
    memcpy(words, params, kernel->params_bytes);
    vkCmdPushConstants(submission->commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       (uint32_t)lam_round_up(kernel->params_bytes, 4), words);
}

/* Columns and rows of workgroups that cover the dispatch, with less than one column to spare. */
static bool fold_groups(lam_gpu *gpu, const lam_kernel *kernel, const lam_dispatch_desc *desc,
                        VkExtent2D *grid)
{
    const uint64_t groups =
        desc->groups ? desc->groups : lam_divide_up(desc->items, kernel->group_size);
    const uint64_t rows = LAM_MAX(lam_divide_up(groups, AXIS_GROUPS), 1);
    const uint64_t columns = lam_divide_up(groups, rows);
    if (rows > AXIS_GROUPS || (!desc->groups && rows * columns * kernel->group_size > UINT32_MAX))
        return lam_gpu_refuse(gpu, "%s has more work than a 32-bit index counts", kernel->name);
    *grid = (VkExtent2D){(uint32_t)columns, (uint32_t)rows};
    return true;
}

void lam_dispatch(lam_gpu *gpu, const lam_kernel *kernel, const lam_dispatch_desc *desc)
{
    if (!lam_kernel_await(gpu, kernel))
        return;
    lam_access accesses[LAM_MAX_ACCESSES];
    lam_command command = {
        .name = kernel->name,
        .accesses = accesses,
        .access_count = kernel->read_count + kernel->write_count,
        .flops = desc->flops,
        .bytes = desc->bytes,
        .uses_matrices = kernel->uses_matrices,
    };
    VkExtent2D grid = {0};
    if (!fold_groups(gpu, kernel, desc, &grid) || grid.width == 0 ||
        !resolve_bindings(gpu, kernel, desc, accesses))
        return;
    if (desc->after.buffer && !lam_slice_resolve(gpu, desc->after, false, kernel->name,
                                                 &accesses[command.access_count++]))
        return;
    const double invocations = (double)grid.width * grid.height * kernel->group_size;
    command.guessed_flops = desc->guessed_flops + MIN_FLOPS_PER_INVOCATION * invocations;

    lam_command_submit_if_long(gpu, &command);
    lam_submission *submission = lam_ring_submission(&gpu->work);
    if (!submission || !bind_buffers(gpu, submission, kernel, accesses))
        return;
    vkCmdBindPipeline(submission->commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    if (kernel->params_bytes)
        push_params(submission, kernel, desc->params);
    lam_command_begin(gpu, submission, &command);
    vkCmdDispatch(submission->commands, grid.width, grid.height, 1);
    lam_command_end(gpu, submission);
}
