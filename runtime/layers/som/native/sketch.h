/* Sketches: short vectors of 16-bit integers whose dot products bound distances from below.
 *
 * A full sketch is the centred vector, scaled and rounded. A projected sketch holds its parts along
 * the data's leading principal axes, and the length of the rest as one more component; by
 * Cauchy-Schwarz two of these have a dot product no less than the vectors' own. Either way
 *
 *     score = |w|^2 / 2 - (sketch of x) . (sketch of w)  <=  |x - w|^2 / 2 - |x|^2 / 2 + error
 *
 * with a known error, so a unit whose score is too high cannot be the winner. Under the cosine
 * distance the vectors are first scaled to length 1, and |x - w|^2 / 2 is 1 - cosine.
 *
 * Under the euclidean distance a missing value is sketched as the centre's. That adds w_i^2 / 2 to
 * the score of each centred unit, and the kernel takes this excess off again.
 *
 * The Manhattan and Chebyshev distances have no product. Their sketches are full ones, with rows on
 * the same scale as units, and the score is the distance between the sketches. Under the first, the
 * excess is |w_i|. */
#ifndef LAM_LAYERS_SOM_NATIVE_SKETCH_H
#define LAM_LAYERS_SOM_NATIVE_SKETCH_H

#include "layers/som/native/scorer.h"

enum { LAM_PROJECTED_COMPONENTS = 64 };

typedef struct lam_sketch_size {
    float square; /* of the centred vector; NaN if it has no sketch */
    uint32_t gap_count;
} lam_sketch_size;

typedef struct lam_sketcher {
    const lam_cpu_kernels *kernels;
    lam_distance distance;
    uint32_t features, components;
    uint32_t stride;            /* between sketches */
    float *center, *origin;     /* features */
    float *axes;                /* features x LAM_PROJECTED_COMPONENTS; NULL for full sketches */
    float coarseness, rounding; /* the relative errors of the integers and of the floats */
    float doubt;     /* the share of its square by which a projection's rest is overstated */
    float extent;    /* how far the values of most rows lie from the centre at most */
    float explained; /* the share of the rows' variance along the axes */
} lam_sketcher;

/* Some vectors, and where their sketches go. */
typedef struct lam_sketch_tile {
    uint32_t count;
    const float *vectors[LAM_TILE_ROWS];
    int16_t *sketches[LAM_TILE_ROWS];
    lam_sketch_size *sizes[LAM_TILE_ROWS];
    uint32_t *gaps[LAM_TILE_ROWS]; /* room to list missing values; rows need it */
} lam_sketch_tile;

bool lam_sketcher_create(lam_sketcher *sketcher, const lam_engine_desc *desc,
                         const lam_cpu_kernels *kernels, bool is_projected, lam_error *err);
void lam_sketcher_release(lam_sketcher *sketcher);

/* Sketches each vector on its own scale or, if that is not 0, all on that of `longest`. `scratch`
 * holds LAM_TILE_ROWS x features. */
void lam_sketch(const lam_sketcher *sketcher, const lam_sketch_tile *tile, float longest,
                float *scratch);

/* A scale on which the vector's sketch fits; infinite if it cannot have one. */
float lam_sketch_length(const lam_sketcher *sketcher, const float *vector, float *scratch);

/* Fills a query's scale and bound, against units that were sketched on the scale of `longest`. */
void lam_sketch_bound(const lam_sketcher *sketcher, lam_sketch_size size, float longest,
                      lam_query *query);

/* The same bounds, for a kernel that sketches the rows itself. */
lam_shortlisting lam_sketch_shortlisting(const lam_sketcher *sketcher, lam_segment units,
                                         uint32_t count, float longest, float caution);

#endif
