/* A sheet's first weights, its shared kernels and its thresholds. They are made on the host, so
 * that they are the same on every device. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/sheet/sheet.h"

enum { MAX_SPAN = 127 };

/* One neuron's field along one axis of the source. */
typedef struct axis {
    int64_t first; /* the source's cell at the edge of the field's square; it may lie outside */
    uint32_t length;
    double centre[MAX_SPAN], surround[MAX_SPAN]; /* a Gaussian is the product of two such */
} axis;

static void profile_axis(const lam_projection *projection, double place, uint32_t length,
                         axis *made)
{
    const uint32_t span = lam_projection_span(projection);
    made->first = (int64_t)floor(place) - projection->reach;
    made->length = length;
    /* The nearest cell counts as 1, so that a very narrow Gaussian does not vanish. */
    const double nearest = (floor(place) + 0.5 - place) / projection->source_density;
    for (uint32_t i = 0; i < span; i++) {
        const double gap = ((double)made->first + i + 0.5 - place) / projection->source_density;
        const double fall = -0.5 * (gap * gap - nearest * nearest);
        made->centre[i] = exp(fall / (projection->sigma * projection->sigma));
        made->surround[i] = projection->surround > 0
                                ? exp(fall / (projection->surround * projection->surround))
                                : 0;
    }
}

static bool is_inside(const axis *along, uint32_t cell)
{
    return along->first + cell >= 0 && along->first + cell < along->length;
}

/* Fills a square whose rows lie `stride` apart. Each Gaussian adds up to 1 over the whole disc. */
static void fill_disc(const lam_projection *projection, const axis *across, const axis *down,
                      float *square, size_t stride)
{
    const int64_t reach = projection->reach, span = lam_projection_span(projection);
    double centre = 0, surround = 0;
    for (int64_t y = 0; y < span; y++)
        for (int64_t x = 0; x < span; x++)
            if (lam_projection_covers(projection, x - reach, y - reach)) {
                centre += across->centre[x] * down->centre[y];
                surround += across->surround[x] * down->surround[y];
            }
    const double first = 1 / centre, second = surround > 0 ? 1 / surround : 0;
    for (int64_t y = 0; y < span; y++)
        for (int64_t x = 0; x < span; x++)
            square[(size_t)y * stride + (size_t)x] =
                lam_projection_covers(projection, x - reach, y - reach)
                    ? (float)(across->centre[x] * down->centre[y] * first -
                              across->surround[x] * down->surround[y] * second)
                    : 0;
}

/* What gives the part of a square that lies on the source the sum 1. A field with a surround and
 * the pool of gain control are left as the edges crop them. */
static double cropped_scale(const lam_projection *projection, const axis *across, const axis *down,
                            const float *square, size_t stride)
{
    if (projection->surround > 0 || projection->divides)
        return 1;
    const uint32_t span = lam_projection_span(projection);
    double sum = 0;
    for (uint32_t y = 0; y < span; y++)
        for (uint32_t x = 0; is_inside(down, y) && x < span; x++)
            sum += is_inside(across, x) ? square[y * stride + x] : 0;
    return sum > 0 ? 1 / sum : 0;
}

/* The afferent fields that learn add up to 1 together. */
static double share_of(const lam_sheet *sheet, const lam_projection *projection)
{
    double joint = 0;
    for (size_t i = 0; i < sheet->afferent_count; i++)
        joint += sheet->projections[i].learns;
    return projection->learns && projection->source != sheet ? 1 / joint : 1;
}

/* The axes of all columns of neurons, and then those of all rows. */
static axis *profile_axes(const lam_sheet *sheet, const lam_projection *projection, lam_error *err)
{
    axis *axes = lam_alloc(2 * (uint64_t)sheet->size, sizeof *axes, err);
    const uint32_t lengths[] = {projection->source_shape.width, projection->source_shape.height};
    for (uint32_t way = 0; axes && way < 2; way++)
        for (uint32_t i = 0; i < sheet->size; i++)
            profile_axis(projection, lam_projection_place(sheet, projection, i, lengths[way]),
                         lengths[way], &axes[way * sheet->size + i]);
    return axes;
}

static void fill_own(const lam_sheet *sheet, const lam_projection *projection, const axis *axes,
                     uint64_t seed, char *connections)
{
    const uint32_t span = lam_projection_span(projection);
    const lg_view *view = &projection->weights;
    char purpose[2 * LAM_NAME_SIZE];
    (void)snprintf(purpose, sizeof purpose, "%s.%s", sheet->layer.name, projection->name);
#pragma omp parallel for
    for (uint32_t unit = 0; unit < lam_sheet_units(sheet); unit++) {
        const axis *across = &axes[unit % sheet->size];
        const axis *down = &axes[sheet->size + unit / sheet->size];
        float *square = (float *)(connections + view->offset + unit * view->stride[1]);
        lam_random random = lam_random_stream(seed, purpose, unit);
        fill_disc(projection, across, down, square, span);
        for (uint32_t cell = 0; cell < span * span; cell++) {
            if (!is_inside(across, cell % span) || !is_inside(down, cell / span))
                square[cell] = 0;
            else if (projection->is_random)
                square[cell] *= (float)lam_random_uniform(&random);
        }
        const double scale =
            share_of(sheet, projection) * cropped_scale(projection, across, down, square, span);
        for (uint32_t cell = 0; cell < span * span; cell++)
            square[cell] = (float)(square[cell] * scale);
    }
}

/* The blocks' contents, as dense arrays. */
typedef struct contents {
    char *connections;
    float *kernels, *scales;
    int32_t *centres;
} contents;

static void fill_shared(const lam_sheet *sheet, const lam_projection *projection, const axis *axes,
                        const contents *made)
{
    const size_t stride = sheet->kernel_span, margin = stride / 2 - projection->reach;
    float *square =
        made->kernels + ((size_t)projection->kernel * stride + margin) * stride + margin;
    fill_disc(projection, axes, axes + sheet->size, square, stride);
    for (size_t unit = 0; unit < lam_sheet_units(sheet); unit++)
        made->scales[unit * sheet->kernel_count + (size_t)projection->kernel] =
            (float)cropped_scale(projection, &axes[unit % sheet->size],
                                 &axes[sheet->size + unit / sheet->size], square, stride);
}

static bool fill_projection(const lam_sheet *sheet, size_t index, uint64_t seed,
                            const contents *made, lam_error *err)
{
    const lam_projection *projection = &sheet->projections[index];
    axis *axes = profile_axes(sheet, projection, err);
    if (!axes)
        return false;
    if (projection->kernel < 0)
        fill_own(sheet, projection, axes, seed, made->connections);
    else
        fill_shared(sheet, projection, axes, made);
    /* A field that lies far outside its source is as empty as one that lies just outside. */
    for (size_t i = 0; index < sheet->afferent_count && i < 2 * (size_t)sheet->size; i++)
        made->centres[2 * (index * sheet->size + i % sheet->size) + i / sheet->size] =
            (int32_t)LAM_MAX(LAM_MIN(axes[i].first + projection->reach, INT32_MAX / 2),
                             INT32_MIN / 2);
    free(axes);
    return true;
}

static bool put_everywhere(lam_sheet *sheet, const char *path, double value, lam_error *err)
{
    float *values = lam_alloc(lam_sheet_units(sheet), sizeof *values, err);
    for (size_t i = 0; values && i < lam_sheet_units(sheet); i++)
        values[i] = (float)value;
    const bool ok = values && lam_block_put(sheet->neurons, path, values, err);
    free(values);
    return ok;
}

bool lam_sheet_initialize(lam_layer *layer, uint64_t seed, lam_error *err)
{
    lam_sheet *sheet = (lam_sheet *)layer;
    const uint64_t kernels = LAM_MAX(sheet->kernel_count, 1);
    const uint64_t bytes = sheet->connections ? sheet->connections->bytes : 0;
    const contents made = {
        .connections = lam_alloc(bytes, 1, err),
        .kernels = lam_alloc(kernels * sheet->kernel_span * sheet->kernel_span, sizeof(float), err),
        .scales = lam_alloc(kernels * lam_sheet_units(sheet), sizeof(float), err),
        .centres = lam_alloc((uint64_t)SHEET_MAX_AFFERENTS * sheet->size, 2 * sizeof(int32_t), err),
    };
    bool ok = made.connections && made.kernels && made.scales && made.centres;
    for (size_t i = 0; ok && i < sheet->projection_count; i++)
        ok = fill_projection(sheet, i, seed, &made, err);
    ok = ok && (!bytes || lam_block_write(sheet->connections, 0, bytes, made.connections, err)) &&
         lam_block_put(sheet->fixed, "kernels", made.kernels, err) &&
         lam_block_put(sheet->fixed, "kernel_scales", made.scales, err) &&
         lam_block_put(sheet->fixed, "centres", made.centres, err) &&
         put_everywhere(sheet, "neurons.threshold", sheet->threshold, err) &&
         put_everywhere(sheet, "neurons.average", sheet->target, err);
    free(made.connections);
    free(made.kernels);
    free(made.scales);
    free(made.centres);
    return ok;
}
