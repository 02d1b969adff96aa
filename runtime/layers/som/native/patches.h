/* A map as its own search index.
 *
 * Neighbours on the grid have similar weights, so the units are lined up in patches of about 4 x 4.
 * A patch's probe is the mean of its units, and its radius the farthest of them from the probe. By
 * the triangle inequality, no unit is nearer to a row than its probe is, less the radius. */
#ifndef LAM_LAYERS_SOM_NATIVE_PATCHES_H
#define LAM_LAYERS_SOM_NATIVE_PATCHES_H

#include "layers/som/native/kernels.h"

/* Places hold the units, patch by patch, and from the next whole patch on, the probes. */
typedef struct lam_patches {
    const lam_cpu_kernels *kernels;
    lam_distance distance;
    uint32_t units, features;
    uint32_t count, probes; /* `probes` is `count`, or 0 */
    uint32_t places;        /* a whole number of patches */
    int threads;            /* for a pass over the codebook */
    uint32_t *unit_at;      /* by place, for the first `units` */

    /* As of lam_patches_set_units(). */
    const float *weights;
    float *means;   /* probes x features */
    float *radii;   /* as spans, rounded up */
    uint32_t *hubs; /* the place of the unit nearest to each probe */
} lam_patches;

bool lam_patches_create(lam_patches *patches, const lam_engine_desc *desc,
                        const lam_cpu_kernels *kernels, bool wants_probes, lam_error *err);
void lam_patches_release(lam_patches *patches);
void lam_patches_set_units(lam_patches *patches, const float *weights);

/* The unit or probe in a place; NULL if it is spare. */
const float *lam_patches_vector(const lam_patches *patches, size_t place);

/* Aligned zeros that take no memory until they are written. Free `memory`. */
typedef struct lam_lazy_floats {
    float *memory, *values;
} lam_lazy_floats;

bool lam_lazy_floats_create(lam_lazy_floats *floats, uint64_t count, lam_error *err);

/* Where a place's first feature lies among floats that are packed as [patch][feature][unit]. */
static inline size_t lam_patches_offset(const lam_patches *patches, size_t place)
{
    size_t lane = place % LAM_PATCH_UNITS;
    return (place - lane) * patches->features + lane;
}

/* A span is a `measure` in the form that obeys the triangle inequality, which for these distances
 * is its root. Under cosine that holds only for rows with no missing value. */
static inline bool lam_measures_squares(lam_distance distance)
{
    return distance == LAM_EUCLIDEAN || distance == LAM_COSINE;
}

/* Rounded up by more than the error of any measure. */
float lam_patches_span(const lam_patches *patches, double measure);

#endif
