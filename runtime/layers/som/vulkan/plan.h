/* Which kernels a map runs on a device, and in what shapes. A pure function of sizes and limits. */
#ifndef LAM_LAYERS_SOM_VULKAN_PLAN_H
#define LAM_LAYERS_SOM_VULKAN_PLAN_H

#include "layers/som/vulkan/searches.h"

typedef enum lam_pruning { LAM_PRUNE_IF_IT_PAYS, LAM_PRUNE_NEVER, LAM_PRUNE_ALWAYS } lam_pruning;

/* Overrides for tests and for tuning; zero leaves the choice to the plan. None of them changes a
 * result by more than the audit allows. */
typedef struct lam_map_tuning {
    bool ignores_size; /* takes the matrix kernels even where the job is too small to gain */
    lam_pruning screening, filtering, probing;
    uint32_t chunk_rows;   /* the most in one chunk */
    uint32_t busy_groups;  /* workgroups that keep the device busy */
    uint32_t narrow_depth; /* of the longest rows that are held in registers */
} lam_map_tuning;

enum { LAM_MAX_SEARCHES = 5 };

struct lam_map_plan {
    lam_map_tuning tuning; /* with every zero filled in */
    uint32_t units, features;
    double chunk_rows;      /* about; only costs may depend on it, and no kernel's text */
    uint32_t packs, octets; /* of a row in single and in half precision */
    bool is_plain;          /* Euclidean, with no value missing */
    bool keeps_order;       /* of the rows, from one epoch to the next, if they all find room */
    bool is_paired;         /* see halve.glsl */
    uint32_t depth;         /* of the product in half precision */
    uint32_t walks;         /* over the features for one direct distance, at most */

    /* What half precision offers for all the units, and for a few patches; or NULL. */
    const lam_scorer *dense_half, *probed_half;
    lam_search searches[LAM_MAX_SEARCHES]; /* the last is exact and has no pruner */
    uint32_t search_count;
    lam_search last_search; /* exact, for both leaders of every row */

    uint32_t patch_width, patches; /* a width of 0 makes patches runs of units */
    uint32_t probes;               /* see probes.glsl */
    uint32_t bundles;              /* that all the patches make */
    uint32_t least_splits;         /* that keep the direct search within the loop budget */
    double dispatch_flops, matrix_dispatch_flops; /* keep one dispatch clear of watchdogs */

    lam_narrow_shape rows_shape, sketch_shape;
    uint32_t wide_step; /* octets that the wide search stages at once */
    uint32_t team_lanes, team_ahead, orthogonal_workgroup;
    uint32_t sort_rounds, patch_sort_rounds, digit_bits, scan_workgroup;
    uint32_t sum_bands, sum_lanes, sum_teams; /* the teams of a workgroup */
};

/* Fails with LAM_E_LIMIT where the device cannot run a map of this shape. */
bool lam_map_plan_make(const lam_engine_desc *desc, const lam_map_tuning *tuning,
                       lam_map_plan *plan, lam_error *err);

/* Whether it lists such a search. NULL stands for any scorer or pruner. */
bool lam_map_plan_uses(const lam_map_plan *plan, const lam_scorer *scorer,
                       const lam_pruner *pruner);
/* Whether it screens or filters. */
bool lam_map_plan_has_bounds(const lam_map_plan *plan);
bool lam_map_plan_has_halves(const lam_map_plan *plan);
bool lam_map_plan_has_sketches(const lam_map_plan *plan);
bool lam_map_plan_has_survivors(const lam_map_plan *plan);
bool lam_map_plan_has_tiles(const lam_map_plan *plan);
/* Whether the sums measure each row's distance themselves. */
bool lam_map_plan_measures(const lam_map_plan *plan);
/* That of the sketches, if it has any, or else that of the rows. */
lam_narrow_shape lam_map_plan_narrow(const lam_map_plan *plan);
/* The units, and after them any probes. */
uint32_t lam_map_plan_targets(const lam_map_plan *plan);
uint64_t lam_map_plan_survivor_words(const lam_map_plan *plan, uint64_t rows);
/* Those of unit_tiles.glsl, for a pass with these parameters. */
uint32_t lam_map_plan_tiles(const lam_map_plan *plan, MapParams params);
/* The workgroups of narrow.glsl that hold so many rows. */
uint64_t lam_map_plan_narrow_groups(const lam_map_plan *plan, uint64_t rows);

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
