/* The kernels of kernels.h, in terms of vector.h. Loops over a tile are unrolled, and functions
 * that take a `distance` or a count of `vectors` are inlined with a constant, so that sums stay in
 * registers. */

#include <float.h>

#include "layers/som/missing.h"

enum { PANEL = PANEL_VECTORS * LANES };

/* Direct distances */

INLINE floats accumulate(lam_distance distance, floats difference, floats total)
{
    if (distance == LAM_EUCLIDEAN)
        return multiply_add(difference, difference, total);
    return distance == LAM_MANHATTAN ? total + magnitude(difference)
                                     : greater_magnitude(total, difference);
}

INLINE floats accumulate_between(lam_distance distance, floats row, floats unit, floats total)
{
    return accumulate(distance, zero_if_missing(row - unit), total);
}

INLINE float measure_differences(lam_distance distance, const float *row, const float *unit,
                                 uint32_t features)
{
    floats even = {0}, odd = {0};
    uint32_t at = 0;
    for (; at + 2 * LANES <= features; at += 2 * LANES) {
        even = accumulate_between(distance, load(row + at), load(unit + at), even);
        odd = accumulate_between(distance, load(row + at + LANES), load(unit + at + LANES), odd);
    }
    if (at + LANES <= features) {
        even = accumulate_between(distance, load(row + at), load(unit + at), even);
        at += LANES;
    }
    if (at < features)
        odd = accumulate_between(distance, load_first(row + at, features - at),
                                 load_first(unit + at, features - at), odd);
    return distance == LAM_CHEBYSHEV ? -lane_least(-greater(even, odd)) : lane_sum(even + odd);
}

TARGET static double measure_euclidean(const float *row, const float *unit, uint32_t features)
{
    float quick = measure_differences(LAM_EUCLIDEAN, row, unit, features);
    if (quick >= FLT_MIN / FLT_EPSILON && quick <= FLT_MAX)
        return quick;
    double square = 0; /* the squares may have left the range of a float */
#pragma omp simd reduction(+ : square)
    for (uint32_t i = 0; i < features; i++) {
        float difference = lam_zero_if_missing(row[i] - unit[i]);
        square += (double)difference * difference;
    }
    return square;
}

TARGET static double measure_manhattan(const float *row, const float *unit, uint32_t features)
{
    return measure_differences(LAM_MANHATTAN, row, unit, features);
}

TARGET static double measure_chebyshev(const float *row, const float *unit, uint32_t features)
{
    return measure_differences(LAM_CHEBYSHEV, row, unit, features);
}

typedef struct cosine_sums {
    doubles dot, row_square, unit_square;
} cosine_sums;

INLINE void add_to_cosine(const float *row, const float *unit, cosine_sums *sums)
{
    doubles values = load_widened(row), weights = load_widened(unit);
    sums->dot = multiply_add_doubles(values, weights, sums->dot);
    sums->row_square = multiply_add_doubles(values, values, sums->row_square);
    sums->unit_square = multiply_add_doubles(weights, weights, sums->unit_square);
}

INLINE void add_known_to_cosine(floats row, floats unit, cosine_sums sums[2])
{
    float values[LANES], weights[LANES];
    store(values, zero_if_missing(row));
    store(weights, if_known(row, unit));
    add_to_cosine(values, weights, &sums[0]);
    add_to_cosine(values + LANES / 2, weights + LANES / 2, &sums[1]);
}

/* NaN if a value is missing and not masked. */
INLINE double cosine_between(bool is_masked, const float *row, const float *unit, uint32_t features)
{
    cosine_sums sums[2] = {{{0}, {0}, {0}}, {{0}, {0}, {0}}};
    size_t at = 0;
    for (; at + LANES <= features; at += LANES) {
        if (is_masked) {
            add_known_to_cosine(load(row + at), load(unit + at), sums);
        } else {
            add_to_cosine(row + at, unit + at, &sums[0]);
            add_to_cosine(row + at + LANES / 2, unit + at + LANES / 2, &sums[1]);
        }
    }
    if (at < features)
        add_known_to_cosine(load_first(row + at, features % LANES),
                            load_first(unit + at, features % LANES), sums);
    double lengths = sqrt(lane_sum_doubles(sums[0].row_square + sums[1].row_square) *
                          lane_sum_doubles(sums[0].unit_square + sums[1].unit_square));
    return lengths == 0 ? 0 : lane_sum_doubles(sums[0].dot + sums[1].dot) / lengths;
}

/* In double, because the subtraction from 1 cancels most of the digits. */
TARGET static double measure_cosine(const float *row, const float *unit, uint32_t features)
{
    double cosine = cosine_between(false, row, unit, features);
    if (isnan(cosine))
        cosine = cosine_between(true, row, unit, features);
    return isnan(cosine) ? 1 : cosine < 1 ? 1 - cosine : 0;
}

INLINE ints round_product(floats values, floats gain)
{
    const floats rounder = splat(0x1.8p23F); /* adding it leaves the integer in the low bits */
    return (ints)((words)multiply_add(values, gain, rounder) - (words)rounder);
}

#include "layers/som/native/score_bodies.h"
#include "layers/som/native/shortlist_bodies.h"
#include "layers/som/native/sparse_bodies.h"

/* Preparing rows */

TARGET static float subtract(const float *row, float gain, const float *center, uint32_t count,
                             float *difference)
{
    floats square = {0};
    uint32_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        floats part = multiply_add(load(row + at), splat(gain), -load(center + at));
        store(difference + at, part);
        square = multiply_add(part, part, square);
    }
    if (at < count) {
        floats part = multiply_add(load_first(row + at, count - at), splat(gain),
                                   -load_first(center + at, count - at));
        store_first(difference + at, count - at, part);
        square = multiply_add(part, part, square);
    }
    return lane_sum(square);
}

TARGET static uint32_t mask(const float *row, uint32_t count, float *values, float *known)
{
    uint32_t total = 0;
#pragma omp simd reduction(+ : total)
    for (uint32_t i = 0; i < count; i++) {
        values[i] = lam_zero_if_missing(row[i]);
        known[i] = lam_if_known(row[i], 1);
        total += !isnan(row[i]);
    }
    return total;
}

TARGET static uint32_t find_gaps(const float *row, uint32_t count, uint32_t *gaps)
{
    uint32_t total = 0;
    for (uint32_t first = 0; first < count; first += LAM_SCAN_UNITS) {
        uint64_t bits = 0;
        for (uint32_t at = first; at < first + LAM_SCAN_UNITS && at < count; at += LANES) {
            floats part = at + LANES <= count ? load(row + at) : load_first(row + at, count - at);
            bits |= (uint64_t)lanes_not_above(magnitude(part), splat(-1)) << (at - first);
        }
        for (; bits; bits &= bits - 1)
            gaps[total++] = first + (uint32_t)__builtin_ctzll(bits);
    }
    return total;
}

TARGET static void quantize(const float *values, uint32_t count, float gain, int16_t *sketch)
{
    for (uint32_t at = 0; at < count || at % LAM_MAX_LANES; at += LANES) {
        floats part = at + LANES <= count ? load(values + at)
                      : at < count        ? load_first(values + at, count - at)
                                          : (floats){0};
        shorts narrow = __builtin_convertvector(round_product(part, splat(gain)), shorts);
        memcpy(sketch + at, &narrow, sizeof narrow);
    }
}

/* Adds one run of the depth to some vectors of columns. */
INLINE void multiply_run(const lam_product *job, size_t first, size_t column, size_t vectors)
{
    const float *left[LAM_TILE_ROWS], *right = job->right + first * job->columns + column;
    size_t end = first + LAM_PRODUCT_RUN < job->depth ? first + LAM_PRODUCT_RUN : job->depth;
    floats sums[LAM_TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        left[row] = job->left + (row < job->rows ? row : 0) * job->row_stride;
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[row][i] = (floats){0};
    }
    for (size_t step = first; step < end; step++, right += job->columns) {
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            floats value = splat(left[row][step * job->depth_stride]);
            UNROLLED
            for (size_t i = 0; i < vectors; i++)
                sums[row][i] = multiply_add(value, load(right + i * LANES), sums[row][i]);
        }
    }
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        if (row >= job->rows)
            break;
        float *product = job->product + row * job->columns + column;
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            store(product + i * LANES, load(product + i * LANES) + sums[row][i]);
    }
}

TARGET static void multiply(const lam_product *job)
{
    memset(job->product, 0, (size_t)job->rows * job->columns * sizeof(float));
    for (size_t first = 0; first < job->depth; first += LAM_PRODUCT_RUN) {
        size_t column = 0;
        for (; column + PANEL <= job->columns; column += PANEL)
            multiply_run(job, first, column, PANEL_VECTORS);
        for (; column < job->columns; column += LANES)
            multiply_run(job, first, column, 1);
    }
}

/* Learning */

INLINE void add_widened(floats values, doubles weight, double *totals)
{
    float halves[LANES];
    store(halves, values);
    UNROLLED
    for (size_t at = 0; at < LANES; at += LANES / 2) {
        doubles total = (doubles)load(totals + at);
        store(totals + at, (floats)multiply_add_doubles(weight, load_widened(halves + at), total));
    }
}

INLINE void add_vector(floats row, floats unit, doubles weight, double *totals, size_t counts_at)
{
    add_widened(zero_if_missing(row - unit), weight, totals);
    if (counts_at)
        add_widened(if_known(row, splat(1)), weight, totals + counts_at);
}

TARGET static void add_rows(const lam_summing *summing, const uint32_t *order, size_t count)
{
    enum { AHEAD = 4 };
    const lam_summing job = *summing;
    const size_t features = job.rows.features, rest = features % LANES, whole = features - rest;
    for (size_t i = 0; i < count; i++) {
        size_t index = order ? order[i] : i;
        const lam_winner winner = job.winners[index];
        if (winner.unit == LAM_NO_UNIT)
            continue;
        const float *row = job.rows.values + index * features;
        const float *later =
            order && i + AHEAD < count ? job.rows.values + order[i + AHEAD] * features : row;
        const float *unit = job.weights + winner.unit * features;
        double *record = job.records + winner.unit * job.record_length;
        const double weight = lam_batch_weight(&job.rows, index);
        record[LAM_SUMMED_ROWS] += weight;
        record[LAM_SUMMED_DISTANCES] += weight * winner.distance;
        double *totals = record + LAM_SUMMED_RESIDUALS;
        for (size_t at = 0; at < whole; at += LANES) {
            __builtin_prefetch(later + at);
            add_vector(load(row + at), load(unit + at), weight - (doubles){0}, totals + at,
                       job.counts_at);
        }
        __builtin_prefetch(later + features - 1);
        if (rest)
            add_vector(load_first(row + whole, (uint32_t)rest),
                       load_first(unit + whole, (uint32_t)rest), weight - (doubles){0},
                       totals + whole, job.counts_at);
    }
}

TARGET static void pull(const float *row, float rate, uint32_t features, float *unit)
{
    uint32_t at = 0;
    for (; at + LANES <= features; at += LANES) {
        floats weights = load(unit + at);
        store(unit + at,
              multiply_add(splat(rate), zero_if_missing(load(row + at) - weights), weights));
    }
    for (; at < features; at++)
        unit[at] += isnan(row[at]) ? 0 : rate * (row[at] - unit[at]);
}

INLINE void blend_vectors(const lam_blend *job, size_t first, size_t vectors)
{
    doubles sums[LAM_TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[row][i] = (doubles){0};
    }
    for (size_t pick = 0; pick < job->count; pick++) {
        const double *record = job->records + (size_t)job->picks[pick] * job->length + first;
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            doubles factor = job->factors[pick * LAM_TILE_ROWS + row] - (doubles){0};
            UNROLLED
            for (size_t i = 0; i < vectors; i++)
                sums[row][i] = multiply_add_doubles(factor, (doubles)load(record + i * LANES / 2),
                                                    sums[row][i]);
        }
    }
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            store(job->sums[row] + first + i * LANES / 2, (floats)sums[row][i]);
    }
}

TARGET static void blend(const lam_blend *job)
{
    size_t at = 0;
    for (; at + PANEL / 2 <= job->length; at += PANEL / 2)
        blend_vectors(job, at, PANEL_VECTORS);
    for (; at < job->length; at += LANES / 2)
        blend_vectors(job, at, 1);
}

const lam_cpu_kernels KERNELS = {
    .name = KERNELS_NAME,
    .lanes = LANES,
    .is_supported = is_supported,
    .measure = {[LAM_EUCLIDEAN] = measure_euclidean,
                [LAM_COSINE] = measure_cosine,
                [LAM_MANHATTAN] = measure_manhattan,
                [LAM_CHEBYSHEV] = measure_chebyshev},
    .score_sketches = {[LAM_EUCLIDEAN] = score_products,
                       [LAM_COSINE] = score_products,
                       [LAM_MANHATTAN] = score_summed_differences,
                       [LAM_CHEBYSHEV] = score_greatest_differences},
    .score_directly = {[LAM_EUCLIDEAN] = score_euclidean,
                       [LAM_COSINE] = score_cosine,
                       [LAM_MANHATTAN] = score_manhattan,
                       [LAM_CHEBYSHEV] = score_chebyshev},
    .shortlist = shortlist,
    .score_sparse = score_sparse,
    .lowest = lowest,
    .rank = rank,
    .collect = collect,
    .collect_within = collect_within,
    .find_gaps = find_gaps,
    .mask = mask,
    .subtract = subtract,
    .quantize = quantize,
    .multiply = multiply,
    .add_rows = add_rows,
    .pull = pull,
    .blend = blend,
};
