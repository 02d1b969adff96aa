#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "gpu/command.h"

/* What every device allows on one axis. Folding at it everywhere keeps all devices on one path. */
enum { AXIS_GROUPS = 65535 };
enum { MIN_FLOPS_PER_INVOCATION = 50 };
/* Fewer would leave most of a device idle, and be no quicker. */
enum { MIN_PART_GROUPS = 256, MIN_FOLDED_PARTS = 256 };

/* The strictest watchdog, Intel's on Linux, ends a dispatch after 0.64 s. */
static const double usual_longest_seconds = 0.25;
static const double part_share = 0.4; /* of the longest */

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
                        uint64_t least_rows, VkExtent2D *grid)
{
    const uint64_t groups =
        desc->groups ? desc->groups : lam_divide_up(desc->items, kernel->group_size);
    const uint64_t rows = LAM_MAX(lam_divide_up(groups, AXIS_GROUPS), least_rows);
    const uint64_t columns = lam_divide_up(groups, rows);
    if (rows > AXIS_GROUPS || (!desc->groups && rows * columns * kernel->group_size > UINT32_MAX))
        return lam_gpu_refuse(gpu, "%s has more work than a 32-bit index counts", kernel->name);
    *grid = (VkExtent2D){(uint32_t)columns, (uint32_t)rows};
    return true;
}

static void record(lam_gpu *gpu, const lam_kernel *kernel, const lam_command *command,
                   const void *params, VkRect2D groups)
{
    lam_command_submit_if_long(gpu, command);
    lam_submission *submission = lam_ring_submission(&gpu->work);
    if (!submission || !bind_buffers(gpu, submission, kernel, command->accesses))
        return;
    vkCmdBindPipeline(submission->commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    if (kernel->params_bytes)
        push_params(submission, kernel, params);
    lam_command_begin(gpu, submission, command);
    if (groups.offset.x || groups.offset.y)
        vkCmdDispatchBase(submission->commands, (uint32_t)groups.offset.x,
                          (uint32_t)groups.offset.y, 0, groups.extent.width, groups.extent.height,
                          1);
    else
        vkCmdDispatch(submission->commands, groups.extent.width, groups.extent.height, 1);
    lam_command_end(gpu, submission);
}

/* lavapipe compiles a kernel when it first runs, even on no workgroup. That is not to count as the
 * time of the work. */
static void compile_in_driver(lam_gpu *gpu, lam_kernel *kernel, const lam_command *command,
                              const void *params)
{
    kernel->has_run = true;
    lam_ring_drain(&gpu->work);
    const double start = lam_clock_seconds();
    const bool profiling = gpu->profiling;
    gpu->profiling = false;
    record(gpu, kernel, command, params, (VkRect2D){{0, 0}, {0, 0}});
    lam_ring_drain(&gpu->work);
    gpu->profiling = profiling;
    gpu->compile_seconds += lam_clock_seconds() - start;
}

/* A software device has no watchdog. */
static double longest_seconds(const lam_gpu *gpu)
{
    if (gpu->longest_dispatch > 0)
        return gpu->longest_dispatch;
    return gpu->adapter.info.software ? INFINITY : usual_longest_seconds;
}

/* Each part runs alone and is timed, which sizes the next, and tells whether the kernel's later
 * dispatches need parts at all. A folded grid is cut between rows, since the index takes its width
 * from the part. The results are those of one dispatch. */
static void run_in_parts(lam_gpu *gpu, lam_kernel *kernel, lam_command whole, const void *params,
                         VkExtent2D grid)
{
    const bool is_folded = grid.height > 1;
    const uint32_t length = is_folded ? grid.height : grid.width;
    whole.pace = 1;
    const double estimate = lam_command_seconds(gpu, &whole) / length;
    lam_ring_drain(&gpu->work);
    for (uint32_t first = 0, count; first < length && !lam_gpu_failed(gpu); first += count) {
        const double fitting = part_share * longest_seconds(gpu) / (kernel->pace * estimate);
        const uint32_t least = is_folded ? 1 : MIN_PART_GROUPS;
        count = (uint32_t)fmin(fmax(fitting, least), length - first);
        if (length - first - count < (least + 1) / 2)
            count = length - first;
        lam_command part = whole;
        part.flops *= (double)count / length;
        part.bytes *= (double)count / length;
        const double start = lam_clock_seconds();
        record(gpu, kernel, &part, params,
               is_folded ? (VkRect2D){{0, (int32_t)first}, {grid.width, count}}
                         : (VkRect2D){{(int32_t)first, 0}, {count, 1}});
        lam_ring_drain(&gpu->work);
        kernel->pace = (lam_clock_seconds() - start) / (estimate * count);
    }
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
        .pace = kernel->pace,
    };
    VkExtent2D grid = {0};
    if (!fold_groups(gpu, kernel, desc, 1, &grid) || grid.width == 0 ||
        !resolve_bindings(gpu, kernel, desc, accesses))
        return;
    if (desc->after.buffer && !lam_slice_resolve(gpu, desc->after, false, kernel->name,
                                                 &accesses[command.access_count++]))
        return;
    const double invocations = (double)grid.width * grid.height * kernel->group_size;
    command.guessed_flops = desc->guessed_flops + MIN_FLOPS_PER_INVOCATION * invocations;

    if (gpu->adapter.info.software && !kernel->has_run)
        compile_in_driver(gpu, (lam_kernel *)kernel, &command, desc->params);
    if (!kernel->runs_in_parts || lam_command_seconds(gpu, &command) <= longest_seconds(gpu))
        record(gpu, kernel, &command, desc->params, (VkRect2D){.extent = grid});
    else if (grid.height == 1 || fold_groups(gpu, kernel, desc, MIN_FOLDED_PARTS, &grid))
        run_in_parts(gpu, (lam_kernel *)kernel, command, desc->params,
                     grid); /* the device owns it */
}
