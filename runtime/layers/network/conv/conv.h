/* The convolution layer, and the plans by which its kernels divide their work. */
#ifndef LAM_LAYERS_NETWORK_CONV_CONV_H
#define LAM_LAYERS_NETWORK_CONV_CONV_H

#include "layers/network/chain/weighted.h"

typedef struct lam_conv {
    lam_weighted_layer weighted;
    uint32_t groups;
} lam_conv;

extern const lam_op_type lam_conv_op_type;

/* One direction through an op, as shaders/network/conv/geometry.glsl describes it. */
typedef struct lam_conv_geometry {
    const lam_op *op;
    const lam_gpu_info *device;
    bool is_backward, has_bias;
    lam_shape source, target;
    uint32_t window, step, groups;
} lam_conv_geometry;

typedef struct lam_conv_plan {
    const char *shader;
    lg_constant defines[LAM_MAX_DEFINES];
    size_t define_count;
    uint64_t workgroups; /* per sample for a convolution; in all for a gradient */
    uint64_t loop_turns; /* of one invocation, at most */

    /* For a convolution: the kernel that reorders the weights, its invocations and its output. */
    const char *pack_shader, *packed_block;
    uint64_t pack_items, packed_bytes;

    uint32_t parts; /* for a gradient */
} lam_conv_plan;

/* The float32 kernels, which take any convolution on any device. A gradient follows the forward
 * geometry. */
lam_conv_plan lam_conv_plan_convolve(const lam_conv_geometry *geometry);
lam_conv_plan lam_conv_plan_gradient(const lam_conv_geometry *geometry);

/* The cooperative-matrix kernels. False where they cannot run, or would gain nothing. */
bool lam_conv_plan_matrix_convolve(const lam_conv_geometry *geometry, lam_conv_plan *plan);
bool lam_conv_plan_matrix_gradient(const lam_conv_geometry *geometry, lam_conv_plan *plan);

static inline void lam_conv_define(lam_conv_plan *plan, const char *name, int64_t value)
{
    plan->defines[plan->define_count++] = (lg_constant){name, value};
}

/* With the defines of shaders/network/conv/geometry.glsl. */
static inline lam_conv_plan lam_conv_start_plan(const char *shader,
                                                const lam_conv_geometry *geometry, uint32_t width,
                                                uint32_t height, uint32_t block_packs)
{
    lam_conv_plan plan = {.shader = shader};
    lam_conv_define(&plan, "BACKWARD", geometry->is_backward);
    lam_conv_define(&plan, "HAS_BIAS", geometry->has_bias);
    lam_conv_define(&plan, "TILE_WIDTH", width);
    lam_conv_define(&plan, "TILE_HEIGHT", height);
    lam_conv_define(&plan, "BLOCK_PACKS", block_packs);
    return plan;
}

/* The tiles of this size in one sample of the target. */
static inline uint64_t lam_conv_tiles(const lam_conv_geometry *geometry, uint32_t width,
                                      uint32_t height)
{
    return lam_divide_up(geometry->target.width, width) *
           lam_divide_up(geometry->target.height, height);
}

/* The size of the fewest equal pieces, none above `most`, that cover `total`. */
static inline uint32_t lam_even_piece(uint32_t total, uint32_t most)
{
    return (uint32_t)lam_divide_up(total, lam_divide_up(total, LAM_MAX(most, 1)));
}

#endif
