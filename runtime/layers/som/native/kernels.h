/* The inner loops of maps on the CPU. kernel_bodies.h and its parts are their one source,
 * compiled once for each instruction set. In a row, NaN is a missing value wherever a contract does
 * not say otherwise. */
#ifndef LAM_LAYERS_SOM_NATIVE_KERNELS_H
#define LAM_LAYERS_SOM_NATIVE_KERNELS_H

#include <math.h>

#include "layers/som/engine.h"

enum {
    LAM_TILE_ROWS = 6,    /* rows that a kernel holds in registers at once */
    LAM_MAX_LANES = 16,   /* floats in the widest vector */
    LAM_PRODUCT_RUN = 64, /* a product adds runs of this many terms, which bounds its rounding */
    LAM_PATCH_UNITS = 16, /* units that are scored together */
    LAM_SCAN_UNITS = 64   /* arrays that are scanned must be readable up to a multiple of this */
};

/* The length of a sketch. With rounding on top, its components fit 16 bits and its dot products 32.
 */
#define LAM_SKETCH_LENGTH 32000.0F
/* Outside this range of squared lengths, float arithmetic loses its relative accuracy. */
#define LAM_LEAST_SQUARE 1e-28F
#define LAM_MOST_SQUARE 1e36F

/* Units lie in patches, as [patch][step][unit]. A step is a feature, or two 16-bit components of a
 * sketch. Spare places in a patch have an infinite bias. */
typedef struct lam_segment {
    const void *patches;
    const float *biases; /* added to each unit's score */
    uint32_t units;      /* a whole number of patches */
    uint32_t steps;
    /* With sketches: what each feature adds to a score if the row is 0 there, by patches too. */
    const float *excesses;
    uint32_t features;
} lam_segment;

/* A row in the form that a kernel scores. */
typedef struct lam_operand {
    const void *values; /* a sketch, or floats that are 0 where a value is missing */
    const float *known; /* with floats: 1, or 0 where a value is missing */
    /* With a sketch: its scale, and the features that are missing and were sketched as 0. */
    float scale;
    uint32_t gap_count;
    const uint32_t *gaps;
} lam_operand;

/* Scores a tile of rows against a segment. Lower is nearer. A short tile repeats its last row,
 * whose scores are sure only in its first place. */
typedef void lam_score(const lam_operand *const rows[LAM_TILE_ROWS], const lam_segment *segment,
                       float *const scores[LAM_TILE_ROWS]);

typedef struct lam_ranking {
    float lowest, next;
    uint32_t at; /* where the lowest is */
} lam_ranking;

/* The highest score that is of interest, as a polynomial in a patch's radius. */
typedef struct lam_reach {
    float constant, linear, quadratic;
} lam_reach;

enum { LAM_SHORTLIST_ROWS = 64, LAM_SHORTLIST_UNITS = 3, LAM_SHORTLIST_FEATURES = 128 };

/* How to make full sketches of rows and to bound their scores; see sketch.h. */
typedef struct lam_shortlisting {
    lam_segment units;
    uint32_t count;     /* of the units, with no spare places */
    int32_t place_mask; /* the low bits that hold any of their places */
    bool is_cosine;
    const float *center; /* with a 0 after the last feature */
    float stretch;       /* from a row's sum of squares to the square of its length */
    float scale;         /* of the dot products, over that length */
    float slope;         /* see lam_bound */
    lam_reach error;     /* of a score, by that length */
} lam_shortlisting;

/* For each row, the places of the units that score lowest, in order. */
typedef struct lam_shortlists {
    const float *rows[LAM_SHORTLIST_ROWS];
    const float *next; /* rows to fetch meanwhile */
    size_t next_count;

    uint32_t places[LAM_SHORTLIST_UNITS][LAM_SHORTLIST_ROWS];
    /* The least `measure` that any unit but the earlier ones can have; NaN without a sketch. */
    float floors[LAM_SHORTLIST_UNITS][LAM_SHORTLIST_ROWS];
} lam_shortlists;

/* product = left x right for up to LAM_TILE_ROWS rows. No value may be missing. */
typedef struct lam_product {
    const float *left;
    size_t row_stride, depth_stride; /* of `left`, which may thus be a transpose */
    const float *right;              /* depth x columns */
    float *product;                  /* rows x columns */
    uint32_t rows, depth, columns;   /* `columns` is a multiple of LAM_MAX_LANES */
} lam_product;

/* A record holds a unit's sums over its rows, each by its weight: of 1, of the distance, and of
 * row - unit, for which it has room up to a multiple of LAM_MAX_LANES. */
enum { LAM_SUMMED_ROWS, LAM_SUMMED_DISTANCES, LAM_SUMMED_RESIDUALS = LAM_MAX_LANES / 2 };

typedef struct lam_summing {
    lam_batch rows;
    const lam_winner *winners;
    const float *weights; /* the units' */
    double *records;
    size_t record_length;
    size_t counts_at; /* from a feature's residual to the weight of its known values, or 0 */
} lam_summing;

/* A tile of weighted sums of the same records. */
typedef struct lam_blend {
    const double *records;
    const uint32_t *picks;
    const double *factors;  /* count x LAM_TILE_ROWS */
    uint32_t count, length; /* of picks; of a record, which is a multiple of LAM_MAX_LANES / 2 */
    double *sums[LAM_TILE_ROWS];
} lam_blend;

enum { LAM_PANEL_WORDS = 64, LAM_PANEL_UNITS = 2 * LAM_PANEL_WORDS };

/* Units for sparse rows, as [feature][word]. A word holds two weights as whole numbers of their
 * feature's step: one in its low half, and one as the whole word, in 2^-16 of a step. */
typedef struct lam_unit_panel {
    const int32_t *words;
    const float *steps;  /* per feature */
    const float *biases; /* per unit: those of the low halves, then the others */
} lam_unit_panel;

typedef double lam_measure(const float *row, const float *unit, uint32_t features);

typedef struct lam_cpu_kernels {
    const char *name;
    uint32_t lanes;
    bool (*is_supported)(void);

    /* By lam_distance: the sum of squares, 1 - cosine, the sum, or the most, of differences. */
    lam_measure *measure[4];
    /* By lam_distance: bias - scale x (the sketches' dot product, or the sum or the most of their
     * differences, each of which must fit 16 bits) - the excesses of the row's gaps. */
    lam_score *score_sketches[4];
    /* By lam_distance: like `measure` up to rounding; for cosine, less 1, with rows of length 1. */
    lam_score *score_directly[4];
    void (*shortlist)(const lam_shortlisting *job, lam_shortlists *lists);
    /* bias - row.unit for a panel. Returns the sum of the row's magnitudes times their steps.
     * Meanwhile it fetches what the row `next` will need. */
    float (*score_sparse)(lam_sparse_row row, lam_sparse_row next, const lam_unit_panel *panel,
                          float *scores);
    /* These two read whole patches. */
    float (*lowest)(const float *scores, uint32_t count);
    void (*rank)(const float *scores, uint32_t count, lam_ranking *ranking);
    /* Lists the scores that are not above `limit`, and returns their count. */
    uint32_t (*collect)(const float *scores, uint32_t count, float limit, uint32_t *found);
    /* Likewise, with a limit for each score from its radius. */
    uint32_t (*collect_within)(const float *scores, const float *radii, uint32_t count,
                               const lam_reach *reach, uint32_t *found);

    /* Writes gain x row - center and returns its sum of squares: NaN if a value is missing. */
    float (*subtract)(const float *row, float gain, const float *center, uint32_t count,
                      float *difference);
    /* Writes an operand's `values` and `known`, and returns how many are known. */
    uint32_t (*mask)(const float *row, uint32_t count, float *values, float *known);
    /* Lists the missing values, and returns their count. */
    uint32_t (*find_gaps)(const float *row, uint32_t count, uint32_t *gaps);
    /* Rounds gain x values, writing zeros up to the next multiple of LAM_MAX_LANES. */
    void (*quantize)(const float *values, uint32_t count, float gain, int16_t *sketch);
    void (*multiply)(const lam_product *product);

    /* Adds the rows that `order` lists or, without it, the first `count`. */
    void (*add_rows)(const lam_summing *summing, const uint32_t *order, size_t count);
    /* unit += rate (row - unit). */
    void (*pull)(const float *row, float rate, uint32_t features, float *unit);
    void (*blend)(const lam_blend *blend);
} lam_cpu_kernels;

/* The sets that this processor runs, fastest first; NULL past the last. There is always one. */
const lam_cpu_kernels *lam_cpu_kernels_at(size_t index);

extern const lam_cpu_kernels lam_vnni_kernels, lam_avx512_kernels, lam_avx2_kernels,
    lam_neon_kernels, lam_portable_kernels;

static inline lam_segment lam_segment_part(const lam_segment *whole, size_t first, uint32_t units)
{
    lam_segment part = *whole;
    part.patches = (const float *)whole->patches + first * whole->steps;
    part.biases += first;
    part.units = units;
    if (part.excesses)
        part.excesses += first * whole->features;
    return part;
}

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
static inline float lam_measure_to_distance(lam_distance distance, double measure, uint32_t known,
                                            uint32_t features)
{
    if (known != features && (distance == LAM_EUCLIDEAN || distance == LAM_MANHATTAN))
        measure *= (double)features / known;
    return (float)(distance == LAM_EUCLIDEAN ? sqrt(measure) : measure);
}

#endif
