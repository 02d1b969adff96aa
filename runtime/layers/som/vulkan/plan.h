/* Which kernels a map runs on a device, and in what shapes. A pure function of sizes and limits. */
#ifndef LAM_LAYERS_SOM_VULKAN_PLAN_H
#define LAM_LAYERS_SOM_VULKAN_PLAN_H

#include "layers/som/engine.h"
#include "shaders/som/passes.h"

typedef enum lam_screening {
    LAM_SCREEN_IF_IT_PAYS,
    LAM_SCREEN_NEVER,
    LAM_SCREEN_ALWAYS
} lam_screening;

/* Overrides for tests and for tuning; zero leaves the choice to the plan. None of them changes a
 * result beyond rounding. */
typedef struct lam_map_tuning {
    bool ignores_size; /* takes the matrix kernels even where the job is too small to gain */
    lam_screening screening;
    uint32_t chunk_rows;  /* the most in one chunk */
    uint32_t busy_groups; /* workgroups that keep the device busy */
} lam_map_tuning;

typedef struct lam_map_plan {
    lam_map_tuning tuning; /* with every zero filled in */
    uint32_t units, features;
    uint32_t packs, octets; /* of a row in single and in half precision */

    bool searches_half; /* at the start; the audit may end it */
    bool screens;       /* skips patches that a bound rules out */
    bool is_wide;       /* rows do not fit in registers, so the screen works on sketches */
    uint32_t patch_width, patches; /* a width of 0 makes patches runs of units */
    uint32_t bundles;              /* that all the patches make */
    uint32_t least_splits;         /* that keep the direct search within the loop budget */
    double dispatch_flops, matrix_dispatch_flops; /* keep one dispatch clear of watchdogs */

    uint32_t wide_step; /* octets that the wide search stages at once */
    uint32_t team_lanes, team_ahead, orthogonal_workgroup;
    uint32_t sort_rounds, digit_bits;
    uint32_t sum_bands, sum_lanes, sum_teams;
} lam_map_plan;

/* Fails with LAM_E_LIMIT where the device cannot run a map of this shape. */
bool lam_map_plan_make(const lam_engine_desc *desc, const lam_map_tuning *tuning,
                       lam_map_plan *plan, lam_error *err);

static inline bool lam_map_plan_has_halves(const lam_map_plan *plan)
{
    return plan->searches_half || plan->screens;
}

/* The most work that keeps one dispatch clear of watchdogs. */
double lam_map_dispatch_flops(const lam_gpu_info *device);
/* The most features that direct.glsl walks within a software device's loop budget. */
uint32_t lam_map_software_features(lam_distance distance);

/* The block through which rows.glsl reads rows. */
static inline const char *lam_map_rows_block(uint32_t features)
{
    return features % 4 == 0 ? "MapRowPacks" : "MapRows";
}

/* Into how many shares to split `shares` so that `blocks` of rows keep the device busy. */
uint32_t lam_map_plan_splits(const lam_map_plan *plan, uint64_t blocks, uint32_t shares);
/* The workgroups that give each row a team. */
uint64_t lam_map_plan_teams(const lam_map_plan *plan, uint64_t rows);
/* The rows that one workgroup sorts. */
uint32_t lam_map_plan_span(const lam_map_plan *plan, uint32_t rows);

/* An engine with overrides. */
bool lam_vulkan_engine_create_tuned(const lam_engine_desc *desc, const lam_map_tuning *tuning,
                                    lam_engine **engine, lam_error *err);

#endif
