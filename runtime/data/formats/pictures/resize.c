#include "data/formats/pictures/resize.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"

/* Weights are fixed-point numbers, which leave room in 32 bits for a byte and an overshoot. */
enum { FRACTION_BITS = 22 };

/* The source cells under one cell of the result. */
typedef struct filter_span {
    uint32_t first, count;
} filter_span;

typedef struct axis_filter {
    size_t most_taps;
    filter_span *spans;
    int32_t *weights; /* most_taps per span */
} axis_filter;

static double cubic(double distance)
{
    double x = fabs(distance);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* For `count` cells from `first` on, where `from` cells become `to`. */
static bool make_filter(axis_filter *filter, uint32_t from, uint32_t to, uint32_t first,
                        uint32_t count, lam_error *err)
{
    double ratio = (double)from / to, filter_scale = fmax(ratio, 1);
    filter->most_taps = (size_t)ceil(4 * filter_scale) + 1;
    filter->spans = lam_alloc(count, sizeof *filter->spans, err);
    filter->weights = lam_alloc(count * filter->most_taps, sizeof *filter->weights, err);
    if (!filter->spans || !filter->weights)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        double centre = (first + i + 0.5) * ratio, total = 0;
        uint32_t low = (uint32_t)fmax(centre - 2 * filter_scale + 0.5, 0);
        uint32_t high = (uint32_t)fmin(centre + 2 * filter_scale + 0.5, from);
        filter->spans[i] = (filter_span){low, high - low};
        for (uint32_t cell = low; cell < high; cell++)
            total += cubic((cell + 0.5 - centre) / filter_scale);
        for (uint32_t cell = low; cell < high; cell++)
            filter->weights[i * filter->most_taps + cell - low] = (int32_t)lround(
                cubic((cell + 0.5 - centre) / filter_scale) / total * (1 << FRACTION_BITS));
    }
    return true;
}

/* Makes the `width` bytes of result cell `index`. `cells` starts at the span's first. */
static void filter_cell(const axis_filter *filter, uint32_t index, const uint8_t *cells,
                        size_t width, uint8_t *result)
{
    const int32_t *weights = filter->weights + index * filter->most_taps;
    for (size_t i = 0; i < width; i++) {
        int32_t sum = 1 << (FRACTION_BITS - 1);
        for (uint32_t tap = 0; tap < filter->spans[index].count; tap++)
            sum += weights[tap] * cells[tap * width + i];
        result[i] = (uint8_t)LAM_MIN(LAM_MAX(sum, 0) >> FRACTION_BITS, 255);
    }
}

static void filter_deep_cell(const axis_filter *filter, uint32_t index, const uint8_t *cells,
                             size_t width, uint8_t *result)
{
    const int32_t *weights = filter->weights + index * filter->most_taps;
    for (size_t i = 0; i < width / sizeof(uint16_t); i++) {
        double sum = 0;
        for (uint32_t tap = 0; tap < filter->spans[index].count; tap++)
            sum += weights[tap] * lam_level_value(cells + tap * width, true, i);
        lam_level_put(result, true, i, (float)(sum / (1 << FRACTION_BITS)));
    }
}

static bool filter_rows(const lam_resizing *job, const axis_filter *across, const axis_filter *down,
                        uint32_t count, uint8_t *rows, lam_error *err)
{
    const size_t pixel_bytes = job->from.channels * lam_level_size(job->is_deep);
    const size_t row_bytes = job->width * pixel_bytes;
    uint32_t top = down->spans[0].first;
    uint32_t bottom = down->spans[count - 1].first + down->spans[count - 1].count;
    uint8_t *halfway = lam_alloc(bottom - top, row_bytes, err);
    if (!halfway)
        return false;
#pragma omp parallel for num_threads(lam_threads_for((double)(bottom - top) * (double)row_bytes))
    for (size_t y = top; y < bottom; y++)
        for (uint32_t x = 0; x < job->width; x++)
            (job->is_deep ? filter_deep_cell : filter_cell)(
                across, x,
                job->pixels + (y * job->from.width + across->spans[x].first) * pixel_bytes,
                pixel_bytes, halfway + (y - top) * row_bytes + x * pixel_bytes);
#pragma omp parallel for num_threads(lam_threads_for((double)count *(double)row_bytes))
    for (uint32_t y = 0; y < count; y++)
        (job->is_deep ? filter_deep_cell
                      : filter_cell)(down, y, halfway + (down->spans[y].first - top) * row_bytes,
                                     row_bytes, rows + y * row_bytes);
    free(halfway);
    return true;
}

bool lam_resize_rows(const lam_resizing *job, uint32_t first, uint32_t count, uint8_t *rows,
                     lam_error *err)
{
    axis_filter across = {0}, down = {0};
    bool ok = make_filter(&across, job->from.width, job->width, 0, job->width, err) &&
              make_filter(&down, job->from.height, job->height, first, count, err) &&
              filter_rows(job, &across, &down, count, rows, err);
    free(across.spans);
    free(across.weights);
    free(down.spans);
    free(down.weights);
    return ok;
}

uint8_t *lam_resize(const lam_resizing *job, lam_error *err)
{
    uint8_t *result = lam_alloc((uint64_t)job->width * job->height,
                                job->from.channels * lam_level_size(job->is_deep), err);
    if (result && lam_resize_rows(job, 0, job->height, result, err))
        return result;
    free(result);
    return NULL;
}
