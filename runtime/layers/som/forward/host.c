/* On the host: the engine's search where only winners matter, and else every distance. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "layers/som/forward/state.h"
#include "layers/som/native/direct.h"
#include "layers/som/native/search.h"

enum { PIECE_BYTES = 16 << 20 };

/* Below this, 1 - cosine in float has lost too many digits. */
#define SMALL_COSINE_DISTANCE 0.01F

typedef struct lam_host_forward {
    const lam_cpu_kernels *kernels;
    lam_engine_desc desc; /* its rows are the piece at hand */
    uint64_t piece_rows;
    lam_row_maker *maker; /* NULL, like `rows`, where the samples are the rows */
    float *rows;

    lam_search *search;
    lam_winner *winners;

    /* Without a search. */
    lam_direct_scorer scorer;
    int threads;
    lam_scores *scores; /* per thread */
    float *tiles;       /* per thread, 2 x LAM_TILE_ROWS x features */
} lam_host_forward;

bool lam_host_forward_prepare(lam_som_forward *map, lam_error *err)
{
    const lam_som *som = map->som;
    lam_host_forward *host = map->host = lam_alloc(1, sizeof *host, err);
    if (!host)
        return false;
    uint64_t features = som->features, rows = PIECE_BYTES / (features * sizeof(float));
    rows = host->piece_rows =
        LAM_MAX(LAM_MIN(rows, map->forward.capacity * map->rows_per_sample), 1);
    host->kernels = lam_cpu_kernels_at(0);
    host->desc = (lam_engine_desc){.grid = som->grid,
                                   .distance = som->distance,
                                   .rows = {.count = rows, .features = som->features}};
    if (lam_som_makes_rows(som)) {
        host->rows = lam_alloc_aligned(rows * features, sizeof(float), err);
        if (!host->rows ||
            !lam_row_maker_create(som, map->forward.input, NULL, rows, &host->maker, err))
            return false;
    }
    if (som->output != LAM_SOM_TRIANGLE && som->output != LAM_SOM_DISTANCES) {
        host->winners = lam_alloc(rows, sizeof *host->winners, err);
        return host->winners && lam_search_create(&host->desc, host->kernels, LAM_SCORE_QUICKEST,
                                                  &host->search, err);
    }
    host->threads = lam_threads_for((double)rows * map->units * (1 + (double)features / 16));
    host->scores = lam_alloc_aligned((uint64_t)host->threads, sizeof *host->scores, err);
    host->tiles = lam_alloc_aligned((uint64_t)host->threads * 2 * LAM_TILE_ROWS,
                                    features * sizeof(float), err);
    return host->scores && host->tiles &&
           lam_direct_scorer_create(&host->scorer, &host->desc, host->kernels, err);
}

static void fill(float *values, uint32_t count, float value)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = value;
}

static void write_winner(const lam_som_forward *map, lam_winner winner, float *output)
{
    const lam_som *som = map->som;
    fill(output, map->outputs, winner.unit == LAM_NO_UNIT ? NAN : 0);
    if (winner.unit == LAM_NO_UNIT)
        return;
    if (som->output == LAM_SOM_WINNER) {
        output[winner.unit] = 1;
        return;
    }
    uint32_t row = winner.unit / som->grid.width;
    output[LAM_SOM_ROW] = (float)row;
    output[LAM_SOM_COLUMN] = (float)(winner.unit % som->grid.width);
    if (som->output == LAM_SOM_MATCH)
        output[LAM_SOM_DISTANCE] = winner.distance;
}

/* Turns a row's scores into distances, and measures anew those that a float could not hold. */
static void scores_to_distances(const lam_som_forward *map, const float *row, uint32_t known,
                                float *values)
{
    lam_distance distance = map->som->distance;
    uint32_t features = map->som->features;
    const float *weights = map->som->codebook->host;
    float offset = distance == LAM_COSINE ? 1 : 0;
    float least = distance == LAM_COSINE ? SMALL_COSINE_DISTANCE : FLT_MIN / FLT_EPSILON;
    float gain = lam_measure_to_distance(distance, 1, known, features);
    for (size_t unit = 0; unit < map->units; unit++) {
        float measure = values[unit] + offset;
        if (measure >= least && measure <= FLT_MAX) {
            values[unit] = gain * (distance == LAM_EUCLIDEAN ? sqrtf(measure) : measure);
            continue;
        }
        double exact =
            map->host->kernels->measure[distance](row, weights + unit * features, features);
        values[unit] = lam_measure_to_distance(distance, exact, known, features);
    }
}

static void distances_to_triangle(float *values, uint32_t units)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (uint32_t unit = 0; unit < units; unit++)
        sum += values[unit];
    float mean = (float)(sum / units);
#pragma omp simd
    for (uint32_t unit = 0; unit < units; unit++)
        values[unit] = LAM_MAX(mean - values[unit], 0);
}

static void score_tile(const lam_som_forward *map, const lam_segment *codebook, const float *rows,
                       size_t count, float *output)
{
    const lam_host_forward *host = map->host;
    size_t features = map->som->features, thread = (size_t)omp_get_thread_num();
    float *values = host->tiles + thread * 2 * LAM_TILE_ROWS * features;
    float *known = values + LAM_TILE_ROWS * features;
    lam_scores *scores = &host->scores[thread];
    for (size_t i = 0; i < count; i++)
        lam_direct_scorer_load_row(&host->scorer, rows + i * features, values + i * features,
                                   known + i * features);
    for (uint32_t unit = 0; unit < map->units; unit += LAM_SEGMENT_UNITS) {
        lam_segment segment = {(const float *)codebook->panels + unit * features,
                               codebook->biases + unit,
                               LAM_MIN(LAM_SEGMENT_UNITS, codebook->units - unit), codebook->steps};
        host->kernels->score_directly(map->som->distance, values, known, &segment, scores);
        for (size_t i = 0; i < count; i++)
            memcpy(output + i * map->units + unit, scores->of_unit[i],
                   LAM_MIN(LAM_SEGMENT_UNITS, map->units - unit) * sizeof(float));
    }
}

static void finish_row(const lam_som_forward *map, const float *row, float *output)
{
    uint32_t known = lam_count_known(row, map->som->features);
    if (known == 0) {
        fill(output, map->units, NAN);
        return;
    }
    scores_to_distances(map, row, known, output);
    if (map->som->output == LAM_SOM_TRIANGLE)
        distances_to_triangle(output, map->units);
}

static void respond_by_distances(const lam_som_forward *map, float *output)
{
    const lam_batch *rows = &map->host->desc.rows;
    const lam_segment *codebook = lam_direct_scorer_codebook(&map->host->scorer);
#pragma omp parallel for num_threads(map->host->threads)
    for (uint64_t first = 0; first < rows->count; first += LAM_TILE_ROWS) {
        uint64_t end = LAM_MIN(first + LAM_TILE_ROWS, rows->count);
        score_tile(map, codebook, rows->values + first * rows->features, end - first,
                   output + first * map->units);
        for (uint64_t row = first; row < end; row++)
            finish_row(map, rows->values + row * rows->features, output + row * map->units);
    }
}

static bool respond_by_winners(const lam_som_forward *map, bool is_first, float *output,
                               lam_error *err)
{
    const lam_host_forward *host = map->host;
    uint64_t count = host->desc.rows.count;
    lam_search_forget_rows(host->search);
    if (is_first && !lam_search_prepare(host->search, map->som->codebook->host, err))
        return false;
    lam_search_run(host->search, 0, count, false, host->winners);
#pragma omp parallel for num_threads(lam_threads_for((double)(count * map->outputs)))
    for (uint64_t row = 0; row < count; row++)
        write_winner(map, host->winners[row], output + row * map->outputs);
    return true;
}

bool lam_host_forward_run(lam_som_forward *map, const lam_batch *input, lam_error *err)
{
    lam_host_forward *host = map->host;
    lam_batch *piece = &host->desc.rows;
    uint64_t rows = input->count * map->rows_per_sample;
    if (!host->search)
        lam_direct_scorer_set_units(&host->scorer, map->som->codebook->host);
    for (uint64_t first = 0; first < rows; first += host->piece_rows) {
        float *output = map->forward.values + first * map->outputs;
        piece->count = LAM_MIN(host->piece_rows, rows - first);
        piece->values = host->maker ? host->rows : input->values + first * piece->features;
        if (host->maker && !lam_row_maker_run(host->maker, input, first, piece->count,
                                              (lam_row_target){.values = host->rows}, err))
            return false;
        if (!host->search)
            respond_by_distances(map, output);
        else if (!respond_by_winners(map, first == 0, output, err))
            return false;
    }
    return true;
}

void lam_host_forward_release(lam_som_forward *map)
{
    lam_host_forward *host = map->host;
    if (!host)
        return;
    lam_row_maker_destroy(&host->maker);
    lam_search_destroy(&host->search);
    lam_direct_scorer_release(&host->scorer);
    free(host->rows);
    free(host->winners);
    free(host->scores);
    free(host->tiles);
    free(host);
    map->host = NULL;
}
