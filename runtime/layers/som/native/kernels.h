/* The inner loops of maps on the CPU. kernel_bodies.h is their one source, compiled once for each
 * instruction set. In a row, NaN is a missing value wherever a contract does not say otherwise. */
#ifndef LAM_LAYERS_SOM_NATIVE_KERNELS_H
#define LAM_LAYERS_SOM_NATIVE_KERNELS_H

#include "layers/som/engine.h"

enum {
    LAM_TILE_ROWS = 6,       /* rows that a kernel holds in registers at once */
    LAM_MAX_LANES = 16,      /* floats in the widest vector */
    LAM_PRODUCT_RUN = 64,    /* a product adds runs of this many terms, which bounds its rounding */
    LAM_SEGMENT_UNITS = 1024 /* the most units that one call scores */
};

/* A tile of rows against a segment of units. Lower is nearer. */
typedef struct lam_scores {
    /* The spare lanes keep the rows from falling into the same sets of the cache. */
    _Alignas(64) float of_unit[LAM_TILE_ROWS][LAM_SEGMENT_UNITS + 5 * LAM_MAX_LANES];
    float lows[LAM_TILE_ROWS][LAM_MAX_LANES]; /* the lowest in each lane */
} lam_scores;

/* Units lie in panels of `panel` units each, as [panel][step][unit]. A step is a feature, or two
 * 16-bit components of a sketch. Spare units of the last panel have an infinite bias. */
typedef struct lam_segment {
    const void *panels;
    const float *biases; /* added to each unit's score */
    uint32_t units;      /* a whole number of panels */
    uint32_t steps;
} lam_segment;

/* product = left x right for up to LAM_TILE_ROWS rows. No value may be missing. */
typedef struct lam_product {
    const float *left;
    size_t row_stride, depth_stride; /* of `left`, which may thus be a transpose */
    const float *right;              /* depth x columns */
    float *product;                  /* rows x columns */
    uint32_t rows, depth, columns;   /* `columns` is a multiple of LAM_MAX_LANES */
} lam_product;

typedef double lam_measure(const float *row, const float *unit, uint32_t features);

typedef struct lam_cpu_kernels {
    const char *name;
    uint32_t panel;
    bool (*is_supported)(void);

    /* By lam_distance: the sum of squares, 1 - cosine, the sum, or the most, of differences. */
    lam_measure *measure[4];
    /* bias - scale x (the sketches' dot product). */
    void (*screen)(const int16_t *const rows[LAM_TILE_ROWS], const float scales[LAM_TILE_ROWS],
                   const lam_segment *segment, lam_scores *scores);
    /* Like `measure` up to rounding; for cosine, less 1, with rows of length 1. `rows` and
     * `known` are LAM_TILE_ROWS x features, and both are 0 where a value is missing. */
    void (*score_directly)(lam_distance distance, const float *rows, const float *known,
                           const lam_segment *segment, lam_scores *scores);
    /* The lowest of a row's `lows`, or the next above it. */
    float (*lowest)(const float *lows, bool wants_next);
    /* Lists the scores that are not above `limit`, and returns their count. */
    uint32_t (*collect)(const float *scores, uint32_t count, float limit, uint32_t *found);

    /* Writes row - center and returns its sum of squares, which is NaN if a value is missing. */
    float (*subtract)(const float *row, const float *center, uint32_t count, float *difference);
    /* Rounds gain x values, writing zeros up to the next multiple of LAM_MAX_LANES. */
    void (*quantize)(const float *values, uint32_t count, float gain, int16_t *sketch);
    void (*multiply)(const lam_product *product);

    /* totals += row - unit. */
    void (*add_residual)(const float *row, const float *unit, uint32_t features, double *totals);
    /* unit += rate (row - unit). */
    void (*pull)(const float *row, float rate, uint32_t features, float *unit);
    /* The weighted sum of some of `sources`, whose `length` is a multiple of LAM_MAX_LANES / 2. */
    void (*blend)(const double *sources, const uint32_t *picks, const double *weights,
                  uint32_t count, uint32_t length, double *sum);
} lam_cpu_kernels;

/* The sets that this processor runs, fastest first; NULL past the last. There is always one. */
const lam_cpu_kernels *lam_cpu_kernels_at(size_t index);

extern const lam_cpu_kernels lam_avx512_kernels, lam_avx2_kernels, lam_portable_kernels;

/* Starts fetching a row that will be read soon. Past this much, the processor keeps ahead itself.
 */
static inline void lam_prefetch_row(const float *row, size_t features)
{
    enum { LINE = 16, MOST = 1024 };
    for (size_t at = 0; at < features && at < MOST; at += LINE)
        __builtin_prefetch(row + at);
    __asm__ volatile(""); /* GCC drops calls to a function that does nothing but prefetch */
}

/* A product with any number of rows. */
void lam_multiply(const lam_cpu_kernels *kernels, lam_product whole, int threads);

/* The distance that a `measure` over `known` of the features stands for. */
float lam_measure_to_distance(lam_distance distance, double measure, uint32_t known,
                              uint32_t features);

#endif
