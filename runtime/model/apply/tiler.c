#include "model/apply/tiler.h"

#include <math.h>
#include <string.h>

#include "data/formats/pictures/levels.h"
#include "model/apply/axis.h"

/* Every size of tile needs kernels of its own, so a folder of pictures shares these few. */
static const uint32_t tile_sides[] = {32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048};

enum { MAX_TILES_AT_ONCE = 256, MAX_PERIOD = 1 << 16 };

/* Compiling kernels takes about as long as running this many pixels. */
#define COMPILE_PIXELS 1e6
#define MAX_BAND_BYTES (128 * LAM_MIB)

static lam_shape last_output(const lam_tiler *tiler)
{
    return tiler->model->layers[tiler->depth - 1]->output;
}

static lam_axis_rule fixed_rule(uint32_t input, uint32_t output)
{
    uint32_t common = input;
    for (uint32_t rest = output; rest > 0;) {
        uint32_t next = common % rest;
        common = rest;
        rest = next;
    }
    return (lam_axis_rule){.period = input / common, .gain = output / common, .fixed = input};
}

/* A period of 0 says that the layers need the whole picture. */
static lam_axis_rule window_rule(const lam_tiler *tiler, uint32_t length)
{
    uint64_t period = 1, gain = 1, outputs = length;
    double margin = 0;
    for (size_t i = 0; i < tiler->depth; i++) {
        const lam_layer *layer = tiler->model->layers[i];
        lam_window window = layer->window;
        uint32_t scale = LAM_MAX(layer->scale, 1);
        bool is_centred = window.padding == LAM_PADDING_SAME && window.stride == 1;
        uint32_t overhang = is_centred ? window.size / 2 : window.size - 1;
        margin += (overhang + (scale > 1)) * (double)period / (double)gain;
        period *= window.stride;
        gain *= scale;
        outputs = (uint64_t)lam_window_places(window, (uint32_t)outputs) * scale;
        /* Such a layer stretches the whole input, which a tile can match only in proportion. */
        bool adds_input = layer->type->reads_model_input;
        if (LAM_MAX(period, gain) > MAX_PERIOD || (adds_input && outputs * period != length * gain))
            return (lam_axis_rule){0};
        margin = adds_input ? fmax(margin, 1) : margin;
    }
    return (lam_axis_rule){.period = (uint32_t)period,
                           .gain = (uint32_t)gain,
                           .margin = (uint32_t)lam_round_up((uint64_t)ceil(margin), period)};
}

/* What a length must be a multiple of for the windows to keep the ratio; 0 if they never do. */
static uint32_t ratio_period(const lam_tiler *tiler)
{
    uint64_t period = 1, gain = 1;
    for (size_t i = 0; i < tiler->depth; i++) {
        const lam_layer *layer = tiler->model->layers[i];
        lam_window window = layer->window;
        period *= window.stride;
        gain *= LAM_MAX(layer->scale, 1);
        if (LAM_MAX(period, gain) > MAX_PERIOD ||
            (window.padding == LAM_PADDING_VALID && window.size > window.stride))
            return 0;
    }
    uint64_t from = tiler->model->layers[0]->input.width, to = last_output(tiler).width;
    return from * gain == to * period ? (uint32_t)period : 0;
}

bool lam_tiler_is_fixed(const lam_tiler *tiler)
{
    for (size_t i = 0; i < tiler->depth; i++)
        if (tiler->model->layers[i]->window.size == 0)
            return true;
    return tiler->keeps_ratio && ratio_period(tiler) == 0;
}

lam_pipeline_desc lam_tiler_describe(const lam_tiler *tiler, lam_shape input)
{
    return (lam_pipeline_desc){.model = tiler->model, .end = tiler->depth, .input = input};
}

bool lam_tiler_output(const lam_tiler *tiler, lam_shape input, lam_shape *output, lam_error *err)
{
    uint64_t comfortable = 0;
    lam_pipeline_desc desc = lam_tiler_describe(tiler, input);
    if (!tiler->keeps_ratio && !lam_tiler_is_fixed(tiler))
        return lam_pipeline_measure(&desc, output, &comfortable, err);
    lam_shape from = tiler->model->layers[0]->input, to = last_output(tiler);
    *output = (lam_shape){(uint32_t)lam_divide_up((uint64_t)input.height * to.height, from.height),
                          (uint32_t)lam_divide_up((uint64_t)input.width * to.width, from.width),
                          to.channels};
    return true;
}

typedef struct tile_grid {
    lam_axis down, across;
    lam_shape tile;
    double cost;
} tile_grid;

static lam_pipeline *find_pipeline(const lam_tiler *tiler, lam_shape tile)
{
    for (size_t i = 0; i < LAM_TILER_PIPELINES; i++)
        if (tiler->pipelines[i] && memcmp(&tiler->pipelines[i]->input, &tile, sizeof tile) == 0)
            return tiler->pipelines[i];
    return NULL;
}

/* Plans tiles of about `side`, and finds what they would cost. */
static bool plan_grid(const lam_tiler *tiler, const lam_axis_rule rules[2], lam_shape input,
                      uint32_t side, tile_grid *grid, lam_error *err)
{
    grid->down = lam_axis_plan(rules[0], input.height, side);
    grid->across = lam_axis_plan(rules[1], input.width, side);
    grid->tile = (lam_shape){grid->down.tile, grid->across.tile, input.channels};
    lam_pipeline_desc desc = lam_tiler_describe(tiler, grid->tile);
    lam_shape output;
    uint64_t comfortable = 0;
    if (!lam_pipeline_measure(&desc, &output, &comfortable, err))
        return false;
    grid->down.output_tile = output.height;
    grid->across.output_tile = output.width;
    grid->cost =
        (double)grid->down.count * grid->across.count * grid->down.tile * grid->across.tile;
    grid->cost += find_pipeline(tiler, grid->tile) ? 0 : COMPILE_PIXELS;
    if (comfortable == 0 ||
        lam_shape_size(output) * grid->across.count * sizeof(float) > MAX_BAND_BYTES)
        grid->cost = INFINITY;
    return true;
}

static bool choose_windowed_grid(const lam_tiler *tiler, lam_shape input, tile_grid *best,
                                 lam_error *err)
{
    lam_axis_rule rules[] = {window_rule(tiler, input.height), window_rule(tiler, input.width)};
    bool needs_whole = rules[0].period == 0 || rules[1].period == 0;
    if (needs_whole)
        rules[0] = rules[1] = (lam_axis_rule){.period = 1, .gain = 1};
    if (!plan_grid(tiler, rules, input, UINT32_MAX, best, err))
        return false;
    /* Only the first picture gets kernels for its own size; others may well have that size too. */
    if (tiler->pipelines_made > 0 && !find_pipeline(tiler, input))
        best->cost = INFINITY;
    bool is_first_try = true;
    for (size_t i = 0; !needs_whole && i < LAM_COUNT(tile_sides); i++) {
        uint32_t side = tile_sides[i];
        if (side <= 2 * rules[0].margin + rules[0].period ||
            (!is_first_try && side > LAM_MIN(input.height, input.width)))
            continue;
        tile_grid grid;
        if (!plan_grid(tiler, rules, input, side, &grid, err))
            return false;
        if (grid.cost < best->cost || (is_first_try && isinf(best->cost)))
            *best = grid;
        is_first_try = false;
    }
    return true;
}

static bool choose_grid(const lam_tiler *tiler, lam_shape input, tile_grid *grid, lam_error *err)
{
    if (lam_tiler_is_fixed(tiler)) {
        lam_shape from = tiler->model->layers[0]->input, to = last_output(tiler);
        lam_axis_rule rules[] = {fixed_rule(from.height, to.height),
                                 fixed_rule(from.width, to.width)};
        return plan_grid(tiler, rules, input, 0, grid, err);
    }
    uint32_t period = tiler->keeps_ratio ? ratio_period(tiler) : 1;
    input.height = (uint32_t)lam_round_up(input.height, period);
    input.width = (uint32_t)lam_round_up(input.width, period);
    return choose_windowed_grid(tiler, input, grid, err);
}

static bool ready_pipeline(lam_tiler *tiler, const tile_grid *grid, lam_pipeline **pipeline,
                           lam_error *err)
{
    *pipeline = find_pipeline(tiler, grid->tile);
    if (*pipeline)
        return true;
    lam_pipeline **oldest = &tiler->pipelines[tiler->pipelines_made++ % LAM_TILER_PIPELINES];
    lam_pipeline_destroy(oldest);
    lam_pipeline_desc desc = lam_tiler_describe(tiler, grid->tile);
    desc.samples = lam_tiler_is_fixed(tiler) ? MAX_TILES_AT_ONCE
                                             : LAM_MIN(grid->across.count, MAX_TILES_AT_ONCE);
    const bool ok = lam_pipeline_create(&desc, oldest, err);
    *pipeline = *oldest;
    return ok;
}

typedef struct tiling_run {
    const lam_raster *raster;
    tile_grid grid;
    lam_pipeline *pipeline;
    lam_shape output;
    float *down_shares, *across_shares;
    float *inputs, *outputs; /* of one pass */
    float *band;             /* the output's rows under one row of tiles */
} tiling_run;

/* Past the picture's end, its edge repeats. */
static void cut_tile(const tiling_run *run, uint32_t row, uint32_t column, float *tile)
{
    const lam_raster *raster = run->raster;
    uint32_t top = lam_axis_start(&run->grid.down, row);
    uint32_t left = lam_axis_start(&run->grid.across, column);
    size_t channels = raster->shape.channels, length = run->grid.tile.width * channels;
    size_t inside = LAM_MIN(length, (raster->shape.width - left) * channels);
    for (uint32_t y = top; y < top + run->grid.tile.height; y++, tile += length) {
        size_t first =
            ((size_t)LAM_MIN(y, raster->shape.height - 1) * raster->shape.width + left) * channels;
        if (raster->floats)
            memcpy(tile, raster->floats + first, inside * sizeof *tile);
        else
            for (size_t i = 0; i < inside; i++)
                tile[i] = (float)lam_level_at(raster->bytes, raster->is_deep, first + i) /
                          (float)lam_top_level(raster->is_deep);
        for (size_t i = inside; i < length; i++)
            tile[i] = tile[i - channels];
    }
}

static void add_tile(const tiling_run *run, uint32_t row, uint32_t column, const float *tile)
{
    size_t height = run->grid.down.output_tile, width = run->grid.across.output_tile;
    size_t channels = run->output.channels, left = lam_axis_output_start(&run->grid.across, column);
    size_t inside = LAM_MIN(width, run->output.width - left);
    for (size_t y = 0; y < height; y++) {
        float *sums = run->band + (y * run->output.width + left) * channels;
        const float *values = tile + y * width * channels;
        for (size_t x = 0; x < inside; x++) {
            float share =
                run->down_shares[row * height + y] * run->across_shares[column * width + x];
            for (size_t i = x * channels; share > 0 && i < (x + 1) * channels; i++)
                sums[i] += share * values[i];
        }
    }
}

/* Hands on the rows that no later tile reaches, and moves the others to the top of the band. */
static bool finish_row(const tiling_run *run, uint32_t row, lam_row_sink sink, lam_error *err)
{
    const lam_axis *down = &run->grid.down;
    uint32_t top = lam_axis_output_start(down, row);
    bool is_last = row + 1 == down->count;
    uint32_t count = (is_last ? run->output.height : lam_axis_output_start(down, row + 1)) - top;
    if (!sink.take(sink.user, run->band, top, count, err))
        return false;
    size_t length = (size_t)run->output.width * run->output.channels;
    size_t kept = (down->output_tile - count) * length;
    memmove(run->band, run->band + count * length, kept * sizeof(float));
    memset(run->band + kept, 0, count * length * sizeof(float));
    return true;
}

static bool run_tiles(const tiling_run *run, lam_row_sink sink, lam_error *err)
{
    uint32_t columns = run->grid.across.count;
    uint64_t total = (uint64_t)run->grid.down.count * columns;
    uint64_t input_size = lam_shape_size(run->grid.tile);
    uint64_t output_size = lam_shape_size(run->pipeline->output);
    for (uint64_t first = 0; first < total; first += run->pipeline->capacity) {
        uint64_t count = LAM_MIN(total - first, run->pipeline->capacity);
        for (uint64_t i = 0; i < count; i++)
            cut_tile(run, (uint32_t)((first + i) / columns), (uint32_t)((first + i) % columns),
                     run->inputs + i * input_size);
        const lam_batch tiles = {
            .count = count, .features = (uint32_t)input_size, .values = run->inputs};
        if (!lam_pipeline_read(run->pipeline, tiles, run->outputs, err))
            return false;
        for (uint64_t i = 0; i < count; i++) {
            uint32_t row = (uint32_t)((first + i) / columns);
            uint32_t column = (uint32_t)((first + i) % columns);
            add_tile(run, row, column, run->outputs + i * output_size);
            if (column + 1 == columns && !finish_row(run, row, sink, err))
                return false;
        }
    }
    return true;
}

bool lam_tiler_run(lam_tiler *tiler, const lam_raster *raster, lam_row_sink sink, lam_error *err)
{
    tiling_run run = {.raster = raster};
    if (!lam_tiler_output(tiler, raster->shape, &run.output, err) ||
        !choose_grid(tiler, raster->shape, &run.grid, err) ||
        !ready_pipeline(tiler, &run.grid, &run.pipeline, err))
        return false;
    uint64_t samples = run.pipeline->capacity;
    run.down_shares = lam_axis_shares(&run.grid.down, err);
    run.across_shares = lam_axis_shares(&run.grid.across, err);
    run.inputs = lam_alloc(samples * lam_shape_size(run.grid.tile), sizeof(float), err);
    run.outputs = lam_alloc(samples * lam_shape_size(run.pipeline->output), sizeof(float), err);
    run.band =
        lam_alloc((uint64_t)run.grid.down.output_tile * run.output.width * run.output.channels,
                  sizeof(float), err);
    bool ok = run.down_shares && run.across_shares && run.inputs && run.outputs && run.band &&
              run_tiles(&run, sink, err);
    free(run.band);
    free(run.outputs);
    free(run.inputs);
    free(run.across_shares);
    free(run.down_shares);
    return ok;
}

void lam_tiler_release(lam_tiler *tiler)
{
    for (size_t i = 0; i < LAM_TILER_PIPELINES; i++)
        lam_pipeline_destroy(&tiler->pipelines[i]);
}
