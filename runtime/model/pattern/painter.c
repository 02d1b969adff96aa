/* Draws stimuli. The host says where the shapes lie, which is a few numbers for each. */
#include "shaders/model/pattern.h"

#include <math.h>

#include "base/memory.h"
#include "model/pattern/pattern.h"

#define MAX_BATCH_BYTES (32 * LAM_MIB)

_Static_assert(PATTERN_GAUSSIAN == LAM_PATTERN_GAUSSIAN && PATTERN_GRATING == LAM_PATTERN_GRATING &&
                   PATTERN_NOISE == LAM_PATTERN_NOISE && PATTERN_PATCHES == LAM_PATTERN_PATCHES,
               "the shader numbers the kinds as C does");

static bool load_kernel(lam_painter *painter, lam_error *err)
{
    lg_schema *schema = NULL;
    const bool ok =
        lam_schema_load("model/pattern.yaml", NULL, &schema, err) &&
        lam_kernel_load(painter->gpu,
                        &(lam_kernel_desc){.shader = "model/pattern.comp",
                                           .schemas = {schema},
                                           .reads = {"PatternShapes", "PatternPictures"},
                                           .writes = {"PatternValues"},
                                           .params = "PatternParams"},
                        &painter->kernel, err);
    lg_schema_destroy(&schema);
    return ok;
}

bool lam_painter_open(lam_painter *painter, lam_gpu *gpu, const lam_pattern *pattern,
                      uint32_t capacity, lam_error *err)
{
    const uint64_t bytes = PatternValues_SIZE(lam_shape_size(pattern->shape));
    const uint64_t room = LAM_MIN(MAX_BATCH_BYTES, lam_gpu_describe(gpu)->binding_bytes);
    const uint64_t fitting = room / LAM_MAX(bytes, PatternShapes_SIZE(pattern->shapes));
    capacity = (uint32_t)LAM_MAX(LAM_MIN(capacity, fitting), 1);
    *painter = (lam_painter){.gpu = gpu, .pattern = pattern, .capacity = capacity};
    const uint64_t shapes = (uint64_t)capacity * pattern->shapes;
    const lam_buffer_desc placed = {"the shapes of stimuli", PatternShapes_SIZE(shapes)};
    const lam_buffer_desc values = {"stimuli", capacity * bytes};
    const lam_buffer_desc pictures = {"the pattern's pictures",
                                      PatternPictures_SIZE(LAM_MAX(pattern->pixel_count, 1))};
    if (!(painter->placements = lam_alloc(shapes, sizeof *painter->placements, err)) ||
        !(painter->staged = lam_alloc(shapes, sizeof *painter->staged, err)) ||
        !load_kernel(painter, err) || !lam_buffer_create(gpu, &placed, &painter->shapes, err) ||
        !lam_buffer_create(gpu, &values, &painter->values, err) ||
        !lam_buffer_create(gpu, &pictures, &painter->pictures, err))
        return false;
    if (pattern->pixels)
        lam_upload(gpu, (lam_slice){painter->pictures, 0, pictures.bytes}, pattern->pixels);
    return true;
}

void lam_painter_close(lam_painter *painter)
{
    lam_buffer_destroy(&painter->shapes);
    lam_buffer_destroy(&painter->pictures);
    lam_buffer_destroy(&painter->values);
    free(painter->placements);
    free(painter->staged);
    *painter = (lam_painter){0};
}

static PatternShape describe_shape(const lam_pattern *pattern, const lam_placement *place)
{
    const double angle = place->angle * M_PI / 180;
    const lam_pattern_picture picture =
        pattern->pictures ? pattern->pictures[place->variant] : (lam_pattern_picture){0};
    return (PatternShape){.centre = {(float)place->x, (float)place->y},
                          .along = {(float)cos(angle), (float)sin(angle)},
                          .phase = (float)(place->phase / 360),
                          .seed = place->variant,
                          .picture_start = picture.start,
                          .picture_width = picture.width,
                          .picture_height = picture.height};
}

lam_batch lam_painter_draw_placed(lam_painter *painter, uint32_t count)
{
    const lam_pattern *pattern = painter->pattern;
    const uint32_t shapes = count * pattern->shapes;
    for (uint32_t i = 0; i < shapes; i++)
        painter->staged[i] = describe_shape(pattern, &painter->placements[i]);
    lam_upload(painter->gpu, (lam_slice){painter->shapes, 0, PatternShapes_SIZE(shapes)},
               painter->staged);
    const uint32_t features = (uint32_t)lam_shape_size(pattern->shape);
    const PatternParams params = {.count = count * features,
                                  .kind = pattern->kind,
                                  .width = pattern->shape.width,
                                  .height = pattern->shape.height,
                                  .channels = pattern->shape.channels,
                                  .shapes = pattern->shapes,
                                  .cell = (float)(pattern->side / pattern->shape.width),
                                  .contrast = (float)pattern->contrast,
                                  .frequency = (float)pattern->frequency,
                                  .sigmas = {(float)pattern->length, (float)pattern->width}};
    lam_dispatch(
        painter->gpu, painter->kernel,
        &(lam_dispatch_desc){.reads = {{.buffer = painter->shapes}, {.buffer = painter->pictures}},
                             .writes = {{.buffer = painter->values}},
                             .params = &params,
                             .items = params.count,
                             .bytes = (double)PatternValues_SIZE(params.count),
                             .guessed_flops = 20.0 * params.count * pattern->shapes});
    return (lam_batch){.count = count, .features = features, .buffer = painter->values};
}

lam_batch lam_painter_draw(lam_painter *painter, uint64_t seed, uint64_t first, uint32_t count)
{
    const lam_pattern *pattern = painter->pattern;
    for (size_t i = 0; i < count; i++)
        lam_pattern_place(pattern, seed, first + i, painter->placements + i * pattern->shapes);
    return lam_painter_draw_placed(painter, count);
}
