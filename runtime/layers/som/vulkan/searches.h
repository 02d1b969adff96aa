/* The ways to find an epoch's winners. A search is a scorer, which compares rows with units, and a
 * pruner, which chooses the units that it sees. planner.c chooses among them by their costs.
 *
 * Costs are picoseconds for each row on a large card. Only their ratios matter. */
#ifndef LAM_LAYERS_SOM_VULKAN_SEARCHES_H
#define LAM_LAYERS_SOM_VULKAN_SEARCHES_H

#include "layers/som/engine.h"
#include "shaders/som/passes.h"

typedef struct lam_map_plan lam_map_plan;
typedef struct lam_vulkan_engine lam_vulkan_engine;

#define LAM_BYTE_COST 0.45 /* of device memory */
#define LAM_PASS_COST 5e6  /* of one more pass, shared among the rows */

/* How narrow.glsl scores rows of one length. */
typedef struct lam_narrow_shape {
    uint32_t steps;    /* of 16 features */
    uint32_t held;     /* tiles of 16 rows; 0 where not even one fits in registers */
    uint32_t ahead;    /* steps that are fetched before they are needed */
    uint32_t together; /* tiles of units whose scores are compared at once */
} lam_narrow_shape;

/* Each works on the current slot. */
typedef struct lam_scorer {
    const char *name;
    bool is_half;
    double (*cost)(const lam_map_plan *plan, double units);
    /* Among all the units, the surviving patches or the probes, as `params` says. */
    void (*search)(lam_vulkan_engine *engine, MapParams params);
    /* Stands in for the search among the probes, for rows that are sorted by their last winners. */
    void (*skip_probing)(lam_vulkan_engine *engine, MapParams params);
    /* After either, among the patches whose probes are near. */
    void (*search_near_probes)(lam_vulkan_engine *engine, MapParams params);
} lam_scorer;

typedef struct lam_pruner {
    const char *name; /* follows the scorer's */
    bool is_exact;
    double hoped_share; /* of the units that it leaves, until that has been measured */
    /* Its own, without that of scoring what it leaves. */
    double (*cost)(const lam_map_plan *plan, const lam_scorer *scorer);
    /* Fills BUFFER_WINNERS or BUFFER_MATCHES, as `params` says. */
    void (*search)(lam_vulkan_engine *engine, const lam_scorer *scorer, MapParams params);
} lam_pruner;

typedef struct lam_search {
    const lam_scorer *scorer;
    const lam_pruner *pruner;
} lam_search;

extern const lam_scorer lam_direct_scorer, lam_half_direct_scorer;
extern const lam_scorer lam_narrow_scorer, lam_wide_scorer;
double lam_narrow_cost(lam_narrow_shape shape, double units);
extern const lam_pruner lam_no_pruner, lam_probe_pruner;
/* The screen takes what fits in registers: short rows, or sketches. The filter takes long rows. */
extern const lam_pruner lam_screen_pruner, lam_filter_pruner;

static inline bool lam_search_is_exact(lam_search search)
{
    return !search.scorer->is_half && search.pruner->is_exact;
}

#endif
