/* Stimuli as rows on the host, which every family can learn from. */
#include <inttypes.h>

#include "base/memory.h"
#include "model/run.h"

/* A stage that draws its own stimuli needs the table only to show what they are like. */
enum { USUAL_ROWS = 4096, SHOWN_ROWS = 16 };
#define USUAL_BYTES (256 * LAM_MIB)
#define MAX_BYTES (8192 * LAM_MIB)

static uint64_t count_rows(const lam_model *model)
{
    if (model->pattern.rows)
        return model->pattern.rows;
    if (model->pattern.is_only_shown)
        return SHOWN_ROWS;
    return LAM_MIN(USUAL_ROWS, USUAL_BYTES / sizeof(float) / lam_shape_size(model->pattern.shape));
}

static int32_t class_of(const lam_pattern *pattern, const lam_placement *shape)
{
    const double share =
        (shape->angle - pattern->angles[0]) / (pattern->angles[1] - pattern->angles[0]);
    return (int32_t)LAM_MIN(share * pattern->classes, pattern->classes - 1);
}

uint64_t lam_pattern_fingerprint(const lam_pattern *pattern)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < pattern->pixel_count; i++)
        sum = sum * 31 + (uint64_t)(pattern->pixels[i] * UINT16_MAX);
    return sum;
}

static bool draw(lam_painter *painter, uint64_t seed, uint64_t first, lam_rows rows,
                 int32_t *labels, lam_error *err)
{
    const lam_pattern *pattern = painter->pattern;
    for (uint64_t done = 0; done < rows.count; done += painter->capacity) {
        const uint32_t count = (uint32_t)LAM_MIN(rows.count - done, painter->capacity);
        const lam_batch batch = lam_painter_draw(painter, seed, first + done, count);
        lam_download(painter->gpu, (float *)rows.values + done * rows.features,
                     (lam_slice){batch.buffer, 0, batch.count * rows.features * sizeof(float)});
        for (uint32_t i = 0; labels && i < count; i++)
            labels[done + i] = class_of(pattern, &painter->placements[i]);
    }
    return lam_gpu_finish(painter->gpu, err);
}

bool lam_model_draw_rows(lam_model *model, lam_rows *rows, int32_t **labels, lam_error *err)
{
    const lam_pattern *pattern = &model->pattern;
    const uint64_t total = count_rows(model), features = lam_shape_size(pattern->shape);
    const uint64_t shares = LAM_MAX(model->share.count, 1);
    const uint64_t first = total * model->share.rank / shares;
    const uint64_t count = total * (model->share.rank + 1) / shares - first;
    if (count * features * sizeof(float) > MAX_BYTES)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(pattern->node),
                           "%" PRIu64 " stimuli of this size take more than %" PRIu64
                           " MiB; lower `rows` or `size`",
                           count, MAX_BYTES / LAM_MIB);
    lam_gpu *gpu = NULL;
    if (!lam_device_borrow(model, &gpu, err))
        return false;
    *rows = (lam_rows){lam_alloc(count, features * sizeof(float), err), count, (uint32_t)features};
    lam_painter painter = {0};
    const bool ok = rows->values &&
                    (!pattern->classes || (*labels = lam_alloc(count, sizeof **labels, err))) &&
                    lam_painter_open(&painter, gpu, pattern, (uint32_t)count, err) &&
                    draw(&painter, model->seed, first, *rows, *labels, err);
    lam_painter_close(&painter);
    return ok;
}
