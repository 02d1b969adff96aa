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
                                     : greater(total, magnitude(difference));
}

INLINE floats accumulate_between(lam_distance distance, bool is_masked, floats row, floats unit,
                                 floats total)
{
    return accumulate(distance, is_masked ? zero_if_missing(row - unit) : row - unit, total);
}

INLINE float measure_differences(lam_distance distance, bool is_masked, const float *row,
                                 const float *unit, uint32_t features)
{
    floats even = {0}, odd = {0};
    uint32_t at = 0;
    for (; at + 2 * LANES <= features; at += 2 * LANES) {
        even = accumulate_between(distance, is_masked, load(row + at), load(unit + at), even);
        odd = accumulate_between(distance, is_masked, load(row + at + LANES),
                                 load(unit + at + LANES), odd);
    }
    if (at + LANES <= features) {
        even = accumulate_between(distance, is_masked, load(row + at), load(unit + at), even);
        at += LANES;
    }
    if (at < features)
        odd = accumulate_between(distance, is_masked, load_first(row + at, features - at),
                                 load_first(unit + at, features - at), odd);
    return distance == LAM_CHEBYSHEV ? -lane_least(-greater(even, odd)) : lane_sum(even + odd);
}

TARGET static double measure_euclidean(const float *row, const float *unit, uint32_t features)
{
    float quick = measure_differences(LAM_EUCLIDEAN, false, row, unit, features);
    if (isnan(quick))
        quick = measure_differences(LAM_EUCLIDEAN, true, row, unit, features);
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
    return measure_differences(LAM_MANHATTAN, true, row, unit, features);
}

TARGET static double measure_chebyshev(const float *row, const float *unit, uint32_t features)
{
    return measure_differences(LAM_CHEBYSHEV, true, row, unit, features);
}

/* In double, because the subtraction from 1 cancels most of the digits. */
TARGET static double measure_cosine(const float *row, const float *unit, uint32_t features)
{
    double dot = 0, row_square = 0, unit_square = 0;
#pragma omp simd reduction(+ : dot, row_square, unit_square)
    for (uint32_t i = 0; i < features; i++) {
        float value = lam_zero_if_missing(row[i]), weight = lam_if_known(row[i], unit[i]);
        dot += (double)value * weight;
        row_square += (double)value * value;
        unit_square += (double)weight * weight;
    }
    double lengths = sqrt(row_square * unit_square);
    return lengths > 0 ? fmax(0, 1 - dot / lengths) : 1;
}

/* Scoring tiles */

INLINE void reset_lows(lam_scores *scores)
{
    for (size_t row = 0; row < LAM_TILE_ROWS; row++)
        store(scores->lows[row], splat(INFINITY));
}

TARGET static void screen(const int16_t *const rows[LAM_TILE_ROWS],
                          const float scales[LAM_TILE_ROWS], const lam_segment *segment,
                          lam_scores *scores)
{
    const int32_t *pairs = segment->panels;
    reset_lows(scores);
    for (size_t first = 0; first < segment->units; first += PANEL) {
        ints dots[LAM_TILE_ROWS][PANEL_VECTORS];
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            UNROLLED
            for (size_t i = 0; i < PANEL_VECTORS; i++)
                dots[row][i] = (ints){0};
        }
        for (size_t step = 0; step < segment->steps; step++, pairs += PANEL) {
            UNROLLED
            for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
                int32_t pair;
                memcpy(&pair, rows[row] + 2 * step, sizeof pair);
                UNROLLED
                for (size_t i = 0; i < PANEL_VECTORS; i++)
                    dots[row][i] = multiply_pairs_add(pair + (ints){0},
                                                      (ints)load(pairs + i * LANES), dots[row][i]);
            }
        }
        const float *biases = segment->biases + first;
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            floats low = load(scores->lows[row]), scale = splat(-scales[row]);
            UNROLLED
            for (size_t i = 0; i < PANEL_VECTORS; i++) {
                floats dot = __builtin_convertvector(dots[row][i], floats);
                floats score = multiply_add(dot, scale, load(biases + i * LANES));
                store(&scores->of_unit[row][first + i * LANES], score);
                low = lesser(low, score);
            }
            store(scores->lows[row], low);
        }
    }
}

/* Scores the two vectors of units that start at `first`. */
INLINE void score_slice(lam_distance distance, const float *rows, const float *known,
                        const lam_segment *segment, size_t first, lam_scores *scores)
{
    size_t features = segment->steps;
    const float *weights = (const float *)segment->panels + first / PANEL * PANEL * features;
    weights += first % PANEL;
    floats totals[LAM_TILE_ROWS][2] = {{{0}}}, squares[LAM_TILE_ROWS][2] = {{{0}}};
    for (size_t feature = 0; feature < features; feature++, weights += PANEL) {
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            floats value = splat(rows[row * features + feature]);
            floats mask = splat(known[row * features + feature]);
            UNROLLED
            for (size_t i = 0; i < 2; i++) {
                floats weight = load(weights + i * LANES);
                if (distance == LAM_COSINE) {
                    totals[row][i] = multiply_add(value, weight, totals[row][i]);
                    squares[row][i] = multiply_add(mask, weight * weight, squares[row][i]);
                } else {
                    floats difference = multiply_add(mask, -weight, value);
                    totals[row][i] = accumulate(distance, difference, totals[row][i]);
                }
            }
        }
    }
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        UNROLLED
        for (size_t i = 0; i < 2; i++) {
            floats score = totals[row][i];
            if (distance == LAM_COSINE) /* Where the squares vanish, the score rules nothing out. */
                score = choose(squares[row][i] > FLT_MIN / FLT_EPSILON,
                               -score / root(squares[row][i]), splat(-1));
            score += load(segment->biases + first + i * LANES);
            store(&scores->of_unit[row][first + i * LANES], score);
            store(scores->lows[row], lesser(load(scores->lows[row]), score));
        }
    }
}

TARGET static void score_directly(lam_distance distance, const float *rows, const float *known,
                                  const lam_segment *segment, lam_scores *scores)
{
    reset_lows(scores);
    for (size_t first = 0; first < segment->units; first += (size_t)2 * LANES) {
        if (distance == LAM_EUCLIDEAN)
            score_slice(LAM_EUCLIDEAN, rows, known, segment, first, scores);
        else if (distance == LAM_COSINE)
            score_slice(LAM_COSINE, rows, known, segment, first, scores);
        else if (distance == LAM_MANHATTAN)
            score_slice(LAM_MANHATTAN, rows, known, segment, first, scores);
        else
            score_slice(LAM_CHEBYSHEV, rows, known, segment, first, scores);
    }
}

TARGET static float lowest(const float *lows, bool wants_next)
{
    floats lanes = load(lows);
    float least = lane_least(lanes);
    return wants_next ? lane_least(choose(lanes == least, splat(INFINITY), lanes)) : least;
}

TARGET static uint32_t collect(const float *scores, uint32_t count, float limit, uint32_t *found)
{
    /* Finds come at random places, so the first loop notes the panels that have any without a
     * branch. */
    uint32_t firsts[LAM_SEGMENT_UNITS / PANEL], panels = 0, total = 0;
    for (uint32_t first = 0; first < count; first += PANEL) {
        floats low = load(scores + first);
        UNROLLED
        for (size_t i = 1; i < PANEL_VECTORS; i++)
            low = lesser(low, load(scores + first + i * LANES));
        firsts[panels] = first;
        panels += lanes_not_above(low, splat(limit)) != 0;
    }
    for (uint32_t panel = 0; panel < panels; panel++) {
        uint64_t mask = 0;
        UNROLLED
        for (size_t i = 0; i < PANEL_VECTORS; i++)
            mask |=
                (uint64_t)lanes_not_above(load(scores + firsts[panel] + i * LANES), splat(limit))
                << (i * LANES);
        for (; mask; mask &= mask - 1)
            found[total++] = firsts[panel] + (uint32_t)__builtin_ctzll(mask);
    }
    return total;
}

/* Sketching */

TARGET static float subtract(const float *row, const float *center, uint32_t count,
                             float *difference)
{
    floats square = {0};
    uint32_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        floats part = load(row + at) - load(center + at);
        store(difference + at, part);
        square = multiply_add(part, part, square);
    }
    if (at < count) {
        floats part = load_first(row + at, count - at) - load_first(center + at, count - at);
        memcpy(difference + at, &part, (count - at) * sizeof(float));
        square = multiply_add(part, part, square);
    }
    return lane_sum(square);
}

TARGET static void quantize(const float *values, uint32_t count, float gain, int16_t *sketch)
{
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    for (uint32_t at = 0; at < count || at % LAM_MAX_LANES; at += LANES) {
        floats part = at + LANES <= count ? load(values + at)
                      : at < count        ? load_first(values + at, count - at)
                                          : (floats){0};
        ints whole = (ints)multiply_add(part, splat(gain), splat(rounder)) - (ints)splat(rounder);
        shorts narrow = __builtin_convertvector(whole, shorts);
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

TARGET static void add_residual(const float *row, const float *unit, uint32_t features,
                                double *totals)
{
#pragma omp simd
    for (uint32_t i = 0; i < features; i++)
        totals[i] += lam_zero_if_missing(row[i] - unit[i]);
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

INLINE void blend_vectors(const double *sources, const uint32_t *picks, const double *weights,
                          uint32_t count, size_t length, size_t vectors, double *sum)
{
    doubles sums[4] = {{0}};
    for (uint32_t pick = 0; pick < count; pick++) {
        const double *source = sources + picks[pick] * length;
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[i] += weights[pick] * (doubles)load(source + i * LANES / 2);
    }
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        store(sum + i * LANES / 2, (floats)sums[i]);
}

TARGET static void blend(const double *sources, const uint32_t *picks, const double *weights,
                         uint32_t count, uint32_t length, double *sum)
{
    uint32_t at = 0;
    for (; at + 2 * LANES <= length; at += 2 * LANES)
        blend_vectors(sources + at, picks, weights, count, length, 4, sum + at);
    for (; at < length; at += LANES / 2)
        blend_vectors(sources + at, picks, weights, count, length, 1, sum + at);
}

const lam_cpu_kernels KERNELS = {
    .name = KERNELS_NAME,
    .panel = PANEL,
    .is_supported = is_supported,
    .measure = {[LAM_EUCLIDEAN] = measure_euclidean,
                [LAM_COSINE] = measure_cosine,
                [LAM_MANHATTAN] = measure_manhattan,
                [LAM_CHEBYSHEV] = measure_chebyshev},
    .screen = screen,
    .score_directly = score_directly,
    .lowest = lowest,
    .collect = collect,
    .subtract = subtract,
    .quantize = quantize,
    .multiply = multiply,
    .add_residual = add_residual,
    .pull = pull,
    .blend = blend,
};
