#include "layers/som/native/direct.h"

#include <float.h>
#include <math.h>
#include <pthread.h>

#include "base/memory.h"
#include "layers/som/missing.h"

struct lam_direct_panels {
    pthread_mutex_t lock;
    const float *unpacked; /* NULL once packed */
    float *memory, *biases;
    lam_segment codebook;
};

bool lam_direct_scorer_create(lam_direct_scorer *scorer, const lam_engine_desc *desc,
                              const lam_cpu_kernels *kernels, lam_error *err)
{
    uint32_t units = lam_grid_units(&desc->grid), features = desc->rows.features;
    uint32_t padded = (uint32_t)lam_round_up(units, kernels->panel);
    float rounding = (float)(features + 32) * FLT_EPSILON;
    bool is_cosine = desc->distance == LAM_COSINE;
    *scorer = (lam_direct_scorer){
        .is_cosine = is_cosine,
        .units = units,
        .features = features,
        .panel = kernels->panel,
        .bound = {1 + rounding, is_cosine ? 2 * rounding - 1 : FLT_MIN, 0},
        .panels = lam_alloc(1, sizeof *scorer->panels, err),
    };
    struct lam_direct_panels *panels = scorer->panels;
    if (!panels)
        return false;
    pthread_mutex_init(&panels->lock, NULL);
    panels->memory = lam_alloc_aligned((uint64_t)padded * features, sizeof(float), err);
    panels->biases = lam_alloc(padded, sizeof(float), err);
    if (!panels->memory || !panels->biases)
        return false;
    for (uint32_t unit = units; unit < padded; unit++)
        panels->biases[unit] = INFINITY;
    panels->codebook = (lam_segment){panels->memory, panels->biases, padded, features};
    return true;
}

void lam_direct_scorer_release(lam_direct_scorer *scorer)
{
    if (scorer->panels) {
        pthread_mutex_destroy(&scorer->panels->lock);
        free(scorer->panels->memory);
        free(scorer->panels->biases);
        free(scorer->panels);
    }
    *scorer = (lam_direct_scorer){0};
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

static void pack(const lam_direct_scorer *scorer, const float *weights, float *panels)
{
    size_t panel = scorer->panel, features = scorer->features;
    for (size_t unit = 0; unit < scorer->units; unit++, weights += features) {
        float *target = panels + unit / panel * panel * features + unit % panel;
        double gain = scorer->is_cosine ? inverse_length(weights, scorer->features) : 1;
        for (size_t feature = 0; feature < features; feature++)
            target[feature * panel] = (float)(gain * weights[feature]);
    }
}

void lam_direct_scorer_set_units(lam_direct_scorer *scorer, const float *weights)
{
    scorer->panels->unpacked = weights;
}

const lam_segment *lam_direct_scorer_codebook(const lam_direct_scorer *scorer)
{
    struct lam_direct_panels *panels = scorer->panels;
    pthread_mutex_lock(&panels->lock);
    if (panels->unpacked)
        pack(scorer, panels->unpacked, panels->memory);
    panels->unpacked = NULL;
    pthread_mutex_unlock(&panels->lock);
    return &panels->codebook;
}

void lam_direct_scorer_load_row(const lam_direct_scorer *scorer, const float *row, float *values,
                                float *known)
{
    uint32_t features = scorer->features;
#pragma omp simd
    for (uint32_t i = 0; i < features; i++) {
        values[i] = lam_zero_if_missing(row[i]);
        known[i] = lam_if_known(row[i], 1);
    }
    if (!scorer->is_cosine)
        return;
    double gain = inverse_length(values, features);
#pragma omp simd
    for (uint32_t i = 0; i < features; i++)
        values[i] = (float)(gain * values[i]);
}

uint32_t lam_count_known(const float *row, uint32_t features)
{
    uint32_t known = 0;
#pragma omp simd reduction(+ : known)
    for (uint32_t i = 0; i < features; i++)
        known += !isnan(row[i]);
    return known;
}
