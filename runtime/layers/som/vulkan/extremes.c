/* The kernels square differences in float32, at one scale for all the rows. A row that lies too far
 * from that scale for this is searched again on the host, so no row spoils the result of another.
 * Training cannot wait for that, so its rows are looked over first. */
#include <float.h>
#include <inttypes.h>

#include "base/number.h"
#include "base/threads.h"
#include "data/formats/reader.h"
#include "layers/som/missing.h"
#include "layers/som/native/kernels.h"
#include "layers/som/vulkan/state.h"

/* Of a scaled distance. The squares of its terms keep all their digits. */
static const float least_trusted = 0x1p-40F;
/* Of a scaled row, which the cosine squares. The first is too short to show in any sum. */
static const double least_length = 0x1p-40, most_length = 0x1p62;

static double scaled_length(const lam_vulkan_engine *engine, const float *row)
{
    return lam_known_length(row, engine->plan.features) * engine->scale;
}

static bool is_short(double length)
{
    return length > 0 && length < least_length;
}

bool lam_map_extremes_check(lam_vulkan_engine *engine, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    if (!engine->desc.learns || engine->desc.distance != LAM_COSINE || engine->maker)
        return true;
    uint64_t short_rows = 0, first_long = rows->count;
#pragma omp parallel for reduction(+ : short_rows) reduction(min : first_long)                     \
    num_threads(lam_threads_for((double)rows->count * rows->features))
    for (uint64_t row = 0; row < rows->count; row++) {
        const double length = scaled_length(engine, rows->values + row * rows->features);
        short_rows += is_short(length);
        first_long = length > most_length ? LAM_MIN(first_long, row) : first_long;
    }
    engine->has_short_rows = short_rows > 0;
    if (first_long == rows->count)
        return true;
    const double length = scaled_length(engine, rows->values + first_long * rows->features);
    return lam_fail(err, LAM_E_LIMIT,
                    "training " LAM_ROW_INDEX
                    " is %s times as long as the others are spread, which "
                    "is too long for `cosine` on a Vulkan device; list its fill value in "
                    "`data.missing`, set `data.normalize: unit`, or use `--device cpu`",
                    first_long, lam_number_format(length, 1).text);
}

void lam_map_extremes_lengthen(const lam_vulkan_engine *engine, float *rows, uint32_t count)
{
    const uint32_t features = engine->plan.features;
    for (size_t row = 0; engine->has_short_rows && row < count; row++) {
        float *values = rows + row * features;
        const double length = scaled_length(engine, values);
        for (uint32_t i = 0; is_short(length) && i < features; i++)
            values[i] = (float)(values[i] * (least_length / length));
    }
}

static bool is_doubtful(const lam_vulkan_engine *engine, lam_winner winner)
{
    if (winner.unit == LAM_NO_UNIT || !(winner.distance <= FLT_MAX))
        return true;
    /* That is what a length of 0 or infinity gives. */
    if (engine->desc.distance == LAM_COSINE)
        return winner.distance == 1;
    return winner.distance * engine->scale < least_trusted;
}

static void search_row(const lam_vulkan_engine *engine, const float *weights, const float *row,
                       lam_winner *winner)
{
    const lam_distance distance = engine->desc.distance;
    const uint32_t features = engine->plan.features;
    lam_measure *measure = lam_cpu_kernels_at(0)->measure[distance];
    uint32_t known = 0;
    for (uint32_t i = 0; i < features; i++)
        known += !isnan(row[i]);
    const bool is_its_winner =
        winner->distance == 0 && winner->unit != LAM_NO_UNIT &&
        measure(row, weights + (size_t)winner->unit * features, features) == 0;
    if (known == 0 || is_its_winner)
        return;
    double least = INFINITY, next = INFINITY;
    *winner = (lam_winner){LAM_NO_UNIT, LAM_NO_UNIT, 0};
    for (uint32_t unit = 0; unit < engine->plan.units; unit++) {
        const double apart = measure(row, weights + (size_t)unit * features, features);
        if (apart < least || unit == 0) {
            *winner = (lam_winner){unit, winner->unit, 0};
            next = least;
            least = apart;
        } else if (apart < next) {
            winner->second = unit;
            next = apart;
        }
    }
    winner->distance = lam_measure_to_distance(distance, least, known, features);
}

bool lam_map_extremes_search(const lam_vulkan_engine *engine, lam_winner *winners, lam_error *err)
{
    const lam_batch *rows = &engine->desc.rows;
    const lam_block *codebook = engine->desc.codebook;
    uint64_t doubtful = 0;
#pragma omp parallel for reduction(+ : doubtful) num_threads(lam_threads_for((double)rows->count))
    for (uint64_t row = 0; row < rows->count; row++)
        doubtful += is_doubtful(engine, winners[row]);
    if (doubtful == 0 || engine->maker)
        return true;
    float *weights = lam_alloc(codebook->bytes, 1, err);
    const bool ok = weights && lam_block_read(codebook, 0, codebook->bytes, weights, err);
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    num_threads(lam_threads_for(0.25 * doubtful * codebook->bytes))
    for (uint64_t row = 0; row < rows->count; row++)
        if (ok && is_doubtful(engine, winners[row]))
            search_row(engine, weights, rows->values + row * rows->features, &winners[row]);
    free(weights);
    return ok;
}
