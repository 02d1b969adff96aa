/* Sizes for passes that take rows a piece at a time, through scratch of their own. */
#ifndef LAM_LAYERS_SOM_VULKAN_PIECES_H
#define LAM_LAYERS_SOM_VULKAN_PIECES_H

#include "layers/som/vulkan/plan.h"

/* Enough rows to fill the device, but little of its memory and of a watchdog's patience. */
uint64_t lam_piece_rows(const lam_gpu *gpu, uint64_t most_rows, uint64_t row_bytes,
                        double row_flops);
/* The workgroups that take each block of rows against each bundle of units. */
uint64_t lam_piece_groups(uint64_t rows, uint32_t units);
/* The lanes of a team that walks this many values. */
uint32_t lam_piece_team_lanes(uint32_t values);

#endif
