#include "layers/som/native/patches.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

enum { BAND_ROWS = 4 };

/* Column by column through bands of rows, to and fro, so that any run of units is compact and only
 * the last patch has spare places. */
static void line_up(const lam_grid *grid, uint32_t *unit_at)
{
    for (uint32_t top = 0; top < grid->height; top += BAND_ROWS) {
        for (uint32_t step = 0; step < grid->width; step++) {
            uint32_t column = top / BAND_ROWS % 2 ? grid->width - 1 - step : step;
            for (uint32_t row = top; row < top + BAND_ROWS && row < grid->height; row++)
                *unit_at++ = row * grid->width + column;
        }
    }
}

bool lam_patches_create(lam_patches *patches, const lam_engine_desc *desc,
                        const lam_cpu_kernels *kernels, bool wants_probes, lam_error *err)
{
    uint32_t units = lam_grid_units(&desc->grid), features = desc->rows.features;
    uint32_t count = (uint32_t)lam_divide_up(units, LAM_PATCH_UNITS);
    uint32_t probes = wants_probes ? count : 0;
    *patches = (lam_patches){
        .kernels = kernels,
        .distance = desc->distance,
        .units = units,
        .features = features,
        .count = count,
        .probes = probes,
        .places = count * LAM_PATCH_UNITS + (uint32_t)lam_round_up(probes, LAM_PATCH_UNITS),
        .threads = lam_threads_for((double)units * features),
        .unit_at = lam_alloc(units, sizeof(uint32_t), err),
        .means = lam_alloc_aligned((uint64_t)probes * features, sizeof(float), err),
        .radii = lam_alloc_aligned(lam_round_up(probes, LAM_SCAN_UNITS), sizeof(float), err),
        .hubs = lam_alloc(probes, sizeof(uint32_t), err),
    };
    if (!patches->unit_at || !patches->means || !patches->radii || !patches->hubs)
        return false;
    line_up(&desc->grid, patches->unit_at);
    return true;
}

void lam_patches_release(lam_patches *patches)
{
    free(patches->unit_at);
    free(patches->means);
    free(patches->radii);
    free(patches->hubs);
    *patches = (lam_patches){0};
}

const float *lam_patches_vector(const lam_patches *patches, size_t place)
{
    size_t first_probe = (size_t)patches->count * LAM_PATCH_UNITS;
    if (place < patches->units)
        return patches->weights + (size_t)patches->unit_at[place] * patches->features;
    if (place >= first_probe && place - first_probe < patches->probes)
        return patches->means + (place - first_probe) * patches->features;
    return NULL;
}

bool lam_lazy_floats_create(lam_lazy_floats *floats, uint64_t count, lam_error *err)
{
    enum { LINE = LAM_MAX_LANES * sizeof(float) };
    floats->values = floats->memory = lam_alloc(count + LAM_MAX_LANES, sizeof(float), err);
    if (floats->memory)
        floats->values += -(uintptr_t)floats->memory % LINE / sizeof(float);
    return floats->memory != NULL;
}

float lam_patches_span(const lam_patches *patches, double measure)
{
    double span = lam_measures_squares(patches->distance) ? sqrt(measure) : measure;
    double rounding = (patches->features + 32.0) * FLT_EPSILON;
    /* The error of 1 - cosine does not shrink with it. */
    return (float)(span * (1 + rounding) + (patches->distance == LAM_COSINE ? rounding : FLT_MIN));
}

static void make_probe(lam_patches *patches, uint32_t patch)
{
    uint32_t features = patches->features, first = patch * LAM_PATCH_UNITS;
    uint32_t end = LAM_MIN(first + LAM_PATCH_UNITS, patches->units);
    float *mean = patches->means + (size_t)patch * features;
    memset(mean, 0, features * sizeof *mean);
    for (uint32_t place = first; place < end; place++) {
        const float *unit = lam_patches_vector(patches, place);
        float share = 1 / (float)(end - first);
#pragma omp simd
        for (size_t i = 0; i < features; i++)
            mean[i] += share * unit[i];
    }
    double least = INFINITY, most = 0;
    patches->hubs[patch] = first;
    for (uint32_t place = first; place < end; place++) {
        double measure = patches->kernels->measure[patches->distance](
            mean, lam_patches_vector(patches, place), features);
        if (measure < least)
            patches->hubs[patch] = place;
        least = LAM_MIN(least, measure);
        most = LAM_MAX(most, measure);
    }
    patches->radii[patch] = lam_patches_span(patches, most);
}

void lam_patches_set_units(lam_patches *patches, const float *weights)
{
    patches->weights = weights;
#pragma omp parallel for num_threads(patches->threads)
    for (uint32_t patch = 0; patch < patches->probes; patch++)
        make_probe(patches, patch);
}
