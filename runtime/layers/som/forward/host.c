/* On the host: the engine's search where only winners matter, and else every distance. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "layers/som/forward/state.h"
#include "layers/som/native/search.h"

enum { PIECE_BYTES = 16 << 20, SEGMENT_UNITS = 1024 };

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
    lam_patches patches;
    lam_scorer *scorer;
    int threads;
    float *scores; /* per thread, LAM_TILE_ROWS x SEGMENT_UNITS */
    float *tiles;  /* per thread, the scorer's scratch for a tile */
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
        return host->winners &&
               lam_search_create(&host->desc, host->kernels, (lam_plan){0}, &host->search, err);
    }
    host->threads = lam_threads_for((double)rows * map->units * (1 + (double)features / 16));
    host->scores = lam_alloc_aligned((uint64_t)host->threads * LAM_TILE_ROWS,
                                     SEGMENT_UNITS * sizeof(float), err);
    host->tiles = lam_alloc_aligned((uint64_t)host->threads * LAM_TILE_ROWS,
                                    lam_scorer_scratch(som->features) * sizeof(float), err);
    /* On a grid of one row, the patches keep the units in their own order. */
    const lam_engine_desc line = {.grid = {.width = map->units, .height = 1},
                                  .distance = som->distance,
                                  .rows.features = som->features};
    return host->scores && host->tiles &&
           lam_patches_create(&host->patches, &line, host->kernels, false, err) &&
           lam_direct_scoring.create(&host->desc, &host->patches, rows, &host->scorer, err);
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

static void score_tile(const lam_som_forward *map, const lam_segment *codebook,
                       lam_query *const *queries, size_t count, float *output)
{
    const lam_host_forward *host = map->host;
    size_t first = (size_t)omp_get_thread_num() * LAM_TILE_ROWS;
    const lam_operand *operands[LAM_TILE_ROWS];
    float *scores[LAM_TILE_ROWS];
    lam_direct_scoring.load_rows(host->scorer, queries, count,
                                 host->tiles + first * lam_scorer_scratch(map->som->features));
    for (size_t i = 0; i < LAM_TILE_ROWS; i++) {
        operands[i] = &queries[LAM_MIN(i, count - 1)]->operand;
        scores[i] = host->scores + (first + i) * SEGMENT_UNITS;
    }
    for (uint32_t unit = 0; unit < map->units; unit += SEGMENT_UNITS) {
        lam_segment segment =
            lam_segment_part(codebook, unit, LAM_MIN(SEGMENT_UNITS, codebook->units - unit));
        host->scorer->score(operands, &segment, scores);
        for (size_t i = 0; i < count; i++)
            memcpy(output + i * map->units + unit, scores[i],
                   LAM_MIN(SEGMENT_UNITS, map->units - unit) * sizeof(float));
    }
}

static void finish_row(const lam_som_forward *map, const lam_query *query, float *output)
{
    if (query->known == 0) {
        fill(output, map->units, NAN);
        return;
    }
    scores_to_distances(map, query->row, query->known, output);
    if (map->som->output == LAM_SOM_TRIANGLE)
        distances_to_triangle(output, map->units);
}

static void respond_by_distances(const lam_som_forward *map, float *output)
{
    const lam_batch *rows = &map->host->desc.rows;
    const lam_segment *codebook = lam_direct_scoring.codebook(map->host->scorer);
#pragma omp parallel for num_threads(map->host->threads)
    for (uint64_t first = 0; first < rows->count; first += LAM_TILE_ROWS) {
        size_t count = LAM_MIN(LAM_TILE_ROWS, rows->count - first);
        lam_query queries[LAM_TILE_ROWS] = {0}, *tile[LAM_TILE_ROWS];
        for (size_t i = 0; i < LAM_TILE_ROWS; i++)
            tile[i] = &queries[i];
        for (size_t i = 0; i < count; i++)
            queries[i].row = rows->values + (first + i) * rows->features;
        score_tile(map, codebook, tile, count, output + first * map->units);
        for (size_t i = 0; i < count; i++)
            finish_row(map, &queries[i], output + (first + i) * map->units);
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
    if (!host->search) {
        lam_patches_set_units(&host->patches, map->som->codebook->host);
        lam_direct_scoring.set_units(host->scorer);
    }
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
    lam_direct_scoring.destroy(host->scorer);
    lam_patches_release(&host->patches);
    free(host->rows);
    free(host->winners);
    free(host->scores);
    free(host->tiles);
    free(host);
    map->host = NULL;
}
