/* Ways of scoring: cheap estimates of a row's `measure` from many units, with a known error. */
#ifndef LAM_LAYERS_SOM_NATIVE_SCORER_H
#define LAM_LAYERS_SOM_NATIVE_SCORER_H

#include "layers/som/native/patches.h"

/* A unit whose `measure` from a row is m has a score of at most slope * m + offset. */
typedef struct lam_bound {
    float slope, offset;
    float window; /* scores this near the lowest are likely to need measuring */
} lam_bound;

/* One row's search. */
typedef struct lam_query {
    const float *row;
    uint64_t index;
    lam_winner *winner;
    bool wants_second;
    /* Bounds allow for the worst case, which few rows come near. This share of each allowance
     * counts; below 1 the search does less work, and may miss the winner. */
    float caution;

    /* From the scorer. */
    lam_operand operand;
    lam_bound bound;
    uint32_t known; /* values */

    uint32_t units[2]; /* the nearest so far */
    double measures[2];
} lam_query;

typedef struct lam_scoring lam_scoring;

typedef struct lam_scorer {
    const lam_scoring *scoring;
    lam_score *score;
    bool is_loose; /* on these rows its bounds are too wide to be worth a trial */
} lam_scorer;

struct lam_scoring {
    const char *name;
    bool keeps_rows; /* loading a row need not read it */
    /* Whether it is worth a trial. */
    bool (*suits)(const lam_engine_desc *desc);
    /* Of a row against one patch, in vector instructions. */
    double (*cost)(const lam_engine_desc *desc);

    /* `desc` and `patches` must outlive the scorer, which is set even on failure. */
    bool (*create)(const lam_engine_desc *desc, const lam_patches *patches, uint64_t most_rows,
                   lam_scorer **scorer, lam_error *err);
    void (*destroy)(lam_scorer *scorer);
    /* Takes the patches as they now are. False if it cannot score them. */
    bool (*set_units)(lam_scorer *scorer);
    /* All the places of the patches. */
    const lam_segment *(*codebook)(lam_scorer *scorer);
    /* Fills the scorer's part of some queries, or none of one that it cannot score; it may also
     * answer one outright. Operands may point into `scratch`, which has room for `count` rows and,
     * for sketches, at least two tiles. */
    void (*load_rows)(lam_scorer *scorer, lam_query *const *queries, size_t count, float *scratch);
    /* NULL if it cannot serve the shortlist route. */
    lam_shortlisting (*shortlisting)(const lam_scorer *scorer, float caution);
    /* With `keeps_rows`, after the rows have changed. */
    void (*forget_rows)(lam_scorer *scorer);
};

/* The floats of scratch for one row. */
static inline size_t lam_scorer_scratch(uint32_t features)
{
    return 2 * ((size_t)features + LAM_MAX_LANES);
}

/* The first needs the euclidean or the cosine distance; the last scores any row. */
extern const lam_scoring lam_projected_scoring, lam_sketched_scoring, lam_direct_scoring;

#endif
