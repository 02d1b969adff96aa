#include "gpu/statistics.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_STATISTICS = 64 };

const char *lam_statistics_path(void)
{
    return getenv("LAMINA_KERNEL_STATISTICS");
}

static uint32_t query(const lam_gpu *gpu, VkPipeline pipeline,
                      VkPipelineExecutableStatisticKHR found[MAX_STATISTICS])
{
    const PFN_vkGetPipelineExecutableStatisticsKHR get =
        (PFN_vkGetPipelineExecutableStatisticsKHR)vkGetInstanceProcAddr(
            gpu->instance.handle, "vkGetPipelineExecutableStatisticsKHR");
    const VkPipelineExecutableInfoKHR executable = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, .pipeline = pipeline};
    uint32_t count = MAX_STATISTICS;
    for (uint32_t i = 0; i < count; i++)
        found[i] = (VkPipelineExecutableStatisticKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    return get(gpu->device, &executable, &count, found) < VK_SUCCESS ? 0 : count;
}

void lam_statistics_write(const lam_gpu *gpu, const lam_kernel *kernel, const char *event)
{
    FILE *file = lam_statistics_path() ? fopen(lam_statistics_path(), "a") : NULL;
    if (!file)
        return;
    VkPipelineExecutableStatisticKHR found[MAX_STATISTICS];
    const bool has_some =
        kernel->pipeline && gpu->adapter.features.statistics.pipelineExecutableInfo;
    const uint32_t count = has_some ? query(gpu, kernel->pipeline, found) : 0;
    (void)fprintf(file, "%s\t%s", kernel->name, event);
    for (uint32_t i = 0; i < count; i++)
        if (found[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
            (void)fprintf(file, "\t%s=%" PRIu64, found[i].name, found[i].value.u64);
    (void)fputc('\n', file);
    (void)fclose(file); /* the line is one write, so those of threads do not mix */
}
