#include "layers/som/vulkan/pieces.h"

#include "base/memory.h"

enum { MAX_SCRATCH_BYTES = 128 << 20, SCRATCHES_IN_MEMORY = 32, LANE_VALUES = 8 };

uint64_t lam_piece_rows(const lam_gpu *gpu, uint64_t most_rows, uint64_t row_bytes,
                        double row_flops)
{
    const lam_gpu_info *device = lam_gpu_describe(gpu);
    uint64_t bytes = LAM_MIN(device->binding_bytes, device->memory_bytes / SCRATCHES_IN_MEMORY);
    uint64_t rows = LAM_MIN(bytes, MAX_SCRATCH_BYTES) / row_bytes;
    /* Less than a block takes as long as a whole one. */
    uint64_t blocks = (uint64_t)(lam_map_dispatch_flops(device) / row_flops) / MAP_BLOCK_ROWS;
    rows = LAM_MIN(rows, LAM_MAX(blocks, 1) * MAP_BLOCK_ROWS);
    return LAM_MAX(LAM_MIN(rows, most_rows), 1);
}

uint64_t lam_piece_groups(uint64_t rows, uint32_t units)
{
    return lam_divide_up(rows, MAP_BLOCK_ROWS) * lam_divide_up(units, MAP_BUNDLE_UNITS);
}

uint32_t lam_piece_team_lanes(uint32_t values)
{
    /* Each lane also walks its team's parts, so wide teams only pay for very long rows. */
    uint32_t lanes = 1;
    while (lanes < MAP_TEAM_WORKGROUP && lanes * LAM_MAX(lanes, LANE_VALUES) < 2 * values)
        lanes *= 2;
    return lanes;
}
