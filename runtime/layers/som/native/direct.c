/* Scoring by float differences, for any distance and with values missing. */
#include <float.h>
#include <math.h>
#include <pthread.h>

#include "base/memory.h"
#include "layers/som/native/scorer.h"

typedef struct direct_scorer {
    lam_scorer scorer;
    const lam_patches *patches;
    lam_bound bound;
    float *ones; /* the mask that all complete rows share, to spare the cache */

    /* Most searches never score directly, so the units are packed when a thread first asks. */
    pthread_mutex_t lock;
    bool is_packed;
    lam_lazy_floats packed;
    float *biases;
    lam_segment codebook;
} direct_scorer;

static bool suits(const lam_engine_desc *desc)
{
    (void)desc;
    return true;
}

static double cost(const lam_engine_desc *desc)
{
    return desc->rows.features * (desc->distance == LAM_MANHATTAN ? 3.5 : 2.5);
}

static bool create(const lam_engine_desc *desc, const lam_patches *patches, uint64_t most_rows,
                   lam_scorer **scorer, lam_error *err)
{
    (void)most_rows;
    direct_scorer *direct = lam_alloc(1, sizeof *direct, err);
    *scorer = (lam_scorer *)direct;
    if (!direct)
        return false;
    uint32_t features = patches->features, places = patches->places;
    float rounding = (float)(features + 32) * FLT_EPSILON;
    *direct = (direct_scorer){
        .scorer = {.scoring = &lam_direct_scoring,
                   .score = patches->kernels->score_directly[desc->distance]},
        .patches = patches,
        .bound = {1 + rounding, desc->distance == LAM_COSINE ? 2 * rounding - 1 : FLT_MIN, 0},
        .ones = lam_alloc(features, sizeof(float), err),
        .biases = lam_alloc_aligned(places, sizeof(float), err),
    };
    pthread_mutex_init(&direct->lock, NULL);
    if (!direct->ones || !direct->biases ||
        !lam_lazy_floats_create(&direct->packed, (uint64_t)patches->places * patches->features,
                                err))
        return false;
    direct->codebook = (lam_segment){.patches = direct->packed.values,
                                     .biases = direct->biases,
                                     .units = places,
                                     .steps = features};
    for (uint32_t i = 0; i < features; i++)
        direct->ones[i] = 1;
    return true;
}

static void destroy(lam_scorer *scorer)
{
    direct_scorer *direct = (direct_scorer *)scorer;
    if (!direct)
        return;
    pthread_mutex_destroy(&direct->lock);
    free(direct->ones);
    free(direct->packed.memory);
    free(direct->biases);
    free(direct);
}

/* What scales a vector with no missing value to length 1. */
static double inverse_length(const float *values, uint32_t count)
{
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (uint32_t i = 0; i < count; i++)
        square += (double)values[i] * values[i];
    return square > 0 ? 1 / sqrt(square) : 0;
}

static void pack(direct_scorer *direct, size_t place)
{
    const lam_patches *patches = direct->patches;
    const float *vector = lam_patches_vector(patches, place);
    direct->biases[place] = vector ? 0 : INFINITY;
    if (!vector)
        return;
    float *target = direct->packed.values + lam_patches_offset(patches, place);
    double gain = patches->distance == LAM_COSINE ? inverse_length(vector, patches->features) : 1;
    for (size_t feature = 0; feature < patches->features; feature++)
        target[feature * LAM_PATCH_UNITS] = (float)(gain * vector[feature]);
}

static bool set_units(lam_scorer *scorer)
{
    ((direct_scorer *)scorer)->is_packed = false;
    return true;
}

static const lam_segment *codebook(lam_scorer *scorer)
{
    direct_scorer *direct = (direct_scorer *)scorer;
    pthread_mutex_lock(&direct->lock);
    for (size_t place = 0; !direct->is_packed && place < direct->patches->places; place++)
        pack(direct, place);
    direct->is_packed = true;
    pthread_mutex_unlock(&direct->lock);
    return &direct->codebook;
}

/* False if the values have no length. */
static bool normalize(float *values, uint32_t count)
{
    double gain = inverse_length(values, count);
#pragma omp simd
    for (uint32_t i = 0; i < count; i++)
        values[i] = (float)(gain * values[i]);
    return gain != 0;
}

/* With no direction, a row is equally far from all the units, and no score would rule one out. */
static void answer_with_first_units(const lam_patches *patches, lam_query *query)
{
    for (uint32_t unit = 0; unit < 2 && unit < patches->units; unit++) {
        query->units[unit] = unit;
        query->measures[unit] = 1;
    }
}

static void load_rows(lam_scorer *scorer, lam_query *const *queries, size_t count, float *scratch)
{
    const direct_scorer *direct = (const direct_scorer *)scorer;
    const lam_patches *patches = direct->patches;
    uint32_t features = patches->features;
    for (size_t i = 0; i < count; i++) {
        lam_query *query = queries[i];
        float *values = scratch, *known = scratch + features;
        query->known = patches->kernels->mask(query->row, features, values, known);
        query->bound = direct->bound;
        if (query->known == features && patches->distance != LAM_COSINE) {
            query->operand = (lam_operand){.values = query->row, .known = direct->ones};
            continue;
        }
        if (patches->distance == LAM_COSINE && !normalize(values, features) && query->known > 0)
            answer_with_first_units(patches, query);
        query->operand = (lam_operand){.values = values, .known = known};
        scratch += lam_scorer_scratch(features);
    }
}

const lam_scoring lam_direct_scoring = {.name = "direct",
                                        .suits = suits,
                                        .cost = cost,
                                        .create = create,
                                        .destroy = destroy,
                                        .set_units = set_units,
                                        .codebook = codebook,
                                        .load_rows = load_rows};
