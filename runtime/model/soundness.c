#include "model/run.h"

#include <inttypes.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/field.h"

typedef struct inspection {
    const lam_stage *stage;
    lam_error *err;
} inspection;

static bool check_field(const lam_field *field, void *user)
{
    const inspection *job = user;
    const lg_scalar scalar = field->view.scalar;
    if (field->block->role != LAM_PARAMETER ||
        (scalar != LG_FLOAT16 && scalar != LG_FLOAT32 && scalar != LG_FLOAT64))
        return true;
    const uint64_t count = lam_scalar_count(&field->view);
    const bool allows_infinity = scalar == LG_FLOAT64 || lam_key_peek(field->layer->keys, "layout");
    float *values = lam_alloc(count, sizeof *values, job->err);
    const bool is_read =
        values && lam_block_read_floats(field->block, &field->view, values, job->err);
    uint64_t broken = 0, infinite = 0;
    for (uint64_t i = 0; is_read && i < count; i++) {
        broken += allows_infinity ? isnan(values[i]) != 0 : !isfinite(values[i]);
        infinite += isinf(values[i]) && scalar != LG_FLOAT64;
    }
    free(values);
    const lam_progress *progress = &job->stage->progress;
    if (broken == 0 && infinite > 0 && progress->done >= progress->total)
        lam_notify(&job->stage->model->listener, LAM_WARNING,
                   "%" PRIu64 " of the %" PRIu64 " values of '%s' are infinite; unless the passes "
                   "mean that, lower the rate, or normalize the weights",
                   infinite, count, field->name);
    return is_read &&
           (broken == 0 ||
            lam_fail_at(
                job->err, LAM_E_DIVERGED, lam_node_place(field->layer->keys),
                "after %" PRIu64 " %ss, %" PRIu64 " of the %" PRIu64 " values of '%s' are "
                "no numbers, so the model is not saved; look for huge values in the data, "
                "such as a code for missing ones, and for a rate or a rule that is unstable",
                progress->done, progress->unit, broken, count, field->name));
}

bool lam_stage_check_parameters(const lam_stage *stage, lam_error *err)
{
    inspection job = {stage, err};
    for (size_t i = 0; i < stage->layer_count; i++)
        if (lam_layer_learns(stage->layers[i]) &&
            !lam_layer_visit(stage->layers[i], check_field, &job))
            return false;
    return true;
}
