#include "gpu/command.h"

#include <string.h>

/* Watchdogs reset a device whose submission runs for two seconds. */
static const double submission_seconds = 0.1;

/* By the rates of a slow device of each kind. */
double lam_command_seconds(const lam_gpu *gpu, const lam_command *command)
{
    lam_gpu_rates rates = {.flops = 2e11, .bytes = 1e10};
    if (gpu->adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        rates = (lam_gpu_rates){.flops = 2e12, .bytes = 1e11};
    else if (gpu->adapter.info.software)
        rates = (lam_gpu_rates){.flops = 4e9, .bytes = 2e9};
    const double seconds =
        (command->flops + command->guessed_flops) / rates.flops + command->bytes / rates.bytes;
    return command->pace > 0 ? command->pace * seconds : seconds;
}

void lam_command_submit_if_long(lam_gpu *gpu, const lam_command *command)
{
    const lam_submission *submission = &gpu->work.submissions[gpu->work.current];
    if (submission->seconds + lam_command_seconds(gpu, command) > submission_seconds)
        lam_ring_submit(&gpu->work);
}

static void record_barrier(VkCommandBuffer commands)
{
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = writes,
        .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT,
    };
    vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void record_timestamp(const lam_submission *submission, uint32_t which)
{
    if (submission->timestamps)
        vkCmdWriteTimestamp(submission->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                            submission->timestamps, 2 * submission->command_count + which);
}

void lam_command_begin(lam_gpu *gpu, lam_submission *submission, const lam_command *command)
{
    /* A timed command must run alone. */
    const bool hazard = lam_hazards_admit(&gpu->hazards, command->accesses, command->access_count);
    if (hazard || gpu->profiling)
        record_barrier(submission->commands);
    record_timestamp(submission, 0);

    memcpy(submission->accesses + submission->access_count, command->accesses,
           command->access_count * sizeof *command->accesses);
    submission->access_count += command->access_count;
    submission->seconds += lam_command_seconds(gpu, command);
    submission->passes[submission->command_count] =
        (lam_pass_time){.name = command->name,
                        .calls = 1,
                        .flops = command->flops,
                        .bytes = command->bytes,
                        .uses_matrices = command->uses_matrices};
}

void lam_command_end(lam_gpu *gpu, lam_submission *submission)
{
    record_timestamp(submission, 1);
    if (++submission->command_count == LAM_MAX_COMMANDS || submission->seconds > submission_seconds)
        lam_ring_submit(&gpu->work);
}

void lam_gpu_submit(lam_gpu *gpu)
{
    lam_ring_submit(&gpu->work);
}

void lam_gpu_reserve_staging(lam_gpu *gpu)
{
    lam_ring_reserve_staging(&gpu->work);
}

bool lam_gpu_await_downloads(lam_gpu *gpu, lam_error *err)
{
    lam_ring_await_readbacks(&gpu->work);
    return lam_gpu_report(gpu, err);
}

bool lam_gpu_finish(lam_gpu *gpu, lam_error *err)
{
    lam_ring_submit(&gpu->work);
    lam_kernels_await(gpu);
    lam_ring_drain(&gpu->work);
    return lam_gpu_report(gpu, err);
}
