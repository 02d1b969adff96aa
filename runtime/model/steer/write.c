/* Writes numbers into a field, all over or in a region of its neurons. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "model/field.h"
#include "model/run.h"
#include "views/arrangement.h"

typedef struct edit {
    lam_field field;
    const double *values;
    uint64_t count;
    const lam_region *region;
    lam_arrangement cells; /* where there is a region */
} edit;

static bool fits(lg_scalar scalar, double value)
{
    if (scalar == LG_FLOAT32)
        return isfinite((float)value);
    const double least = scalar == LG_INT32 ? INT32_MIN : 0;
    const double most = scalar == LG_INT32 ? INT32_MAX : UINT32_MAX;
    return value == floor(value) && value >= least && value <= (scalar == LG_BOOL ? 1 : most);
}

static void store(lg_scalar scalar, double value, uint32_t *word)
{
    const float single = (float)value;
    if (scalar == LG_FLOAT32)
        memcpy(word, &single, sizeof single);
    else
        *word = (uint32_t)(int64_t)value;
}

static bool covers(const edit *job, uint32_t cell)
{
    const uint32_t row = cell / job->cells.grid.width, column = cell % job->cells.grid.width;
    return hypot(row - job->region->row, column - job->region->column) <= job->region->radius;
}

static bool check_region(edit *job, lam_error *err)
{
    job->cells = lam_field_arrangement(&job->field);
    for (uint32_t cell = 0; !job->cells.is_kernels && cell < job->cells.cells; cell++)
        if (covers(job, cell))
            return true;
    return lam_fail(err, LAM_E_INPUT,
                    "this region holds no neuron of '%s'; it has %u rows and %u columns of them, "
                    "counted from 0",
                    job->field.name, job->cells.is_kernels ? 0 : job->cells.grid.height,
                    job->cells.is_kernels ? 0 : job->cells.grid.width);
}

static bool check_edit(const lam_model *model, edit *job, lam_error *err)
{
    const lam_field *field = &job->field;
    const uint64_t total = lam_scalar_count(&field->view);
    if (!lam_layer_keeps(field->layer, field->block) ||
        lg_scalar_size(field->view.scalar) != sizeof(uint32_t))
        return lam_fail(err, LAM_E_INPUT,
                        "'%s' cannot be written; name a field of 32-bit numbers that the model "
                        "keeps, and no scratch",
                        field->name);
    if (model->run->is_training && field->layer->stage != model->stage)
        return lam_fail(err, LAM_E_INPUT,
                        "'%s' is not of the stage that is learning; write it once the run has "
                        "finished",
                        field->name);
    if (job->count == 0 || total % job->count != 0)
        return lam_fail(err, LAM_E_INPUT,
                        "%" PRIu64 " values do not fill the %" PRIu64 " of '%s'; give them all, "
                        "or some that repeat",
                        job->count, total, field->name);
    for (uint64_t i = 0; i < job->count; i++)
        if (!fits(field->view.scalar, job->values[i]))
            return lam_fail(err, LAM_E_INPUT, "'%s' cannot hold %g; give a finite %s", field->name,
                            job->values[i],
                            field->view.scalar == LG_BOOL ? "0 or 1"
                                                          : lam_scalar_name(field->view.scalar));
    return !job->region || check_region(job, err);
}

static bool apply_edit(const edit *job, lam_error *err)
{
    const lam_field *field = &job->field;
    const uint64_t total = lam_scalar_count(&field->view);
    uint32_t *words = lam_alloc(total, sizeof *words, err);
    bool ok = words && lam_block_gather(field->block, &field->view, words, err);
    const uint64_t each = job->region ? total / job->cells.cells : total;
    for (uint64_t first = 0; ok && first < total; first += each) {
        if (job->region && !covers(job, (uint32_t)(first / each)))
            continue;
        for (uint64_t i = first; i < first + each; i++)
            store(field->view.scalar, job->values[i % job->count], &words[i]);
    }
    ok = ok && lam_block_scatter(field->block, &field->view, words, err);
    free(words);
    return ok;
}

static bool note_edit(lam_model *model, const edit *job, lam_error *err)
{
    char value[160];
    lg_text text = lg_text_over(value, sizeof value);
    if (job->count == 1)
        lg_text_add(&text, "%s", lam_number_format(job->values[0], 9).text);
    else
        lg_text_add(&text, "%" PRIu64 " values", job->count);
    if (job->region)
        lg_text_add(&text, " within %s of row %s, column %s",
                    lam_number_format(job->region->radius, 6).text,
                    lam_number_format(job->region->row, 6).text,
                    lam_number_format(job->region->column, 6).text);
    return lam_model_end_change(model, "write", job->field.name, value, err);
}

bool lam_model_write(lam_model *model, const char *name, const double *values, uint64_t count,
                     const lam_region *region, lam_error *err)
{
    edit job = {.values = values, .count = count, .region = region};
    if (!lam_model_get_ready(model, NULL, NULL, err) ||
        !lam_field_find(model, name, &job.field, err) || !check_edit(model, &job, err) ||
        !lam_model_refresh(model, err) || !lam_model_begin_change(model, err) ||
        !apply_edit(&job, err))
        return false;
    const lam_family_steering *steering = model->stage->family->steering;
    if (model->run->is_training && steering->take_up_change)
        steering->take_up_change(model->stage, false);
    /* What observers see follows from the parameters; a write to it must not be undone at once. */
    model->run->is_stale = job.field.block->role == LAM_PARAMETER;
    return note_edit(model, &job, err);
}

bool lam_model_silence(lam_model *model, const char *layer, const lam_region *region,
                       bool is_silent, lam_error *err)
{
    lam_layer *found = NULL;
    lam_field field;
    char name[2 * LAM_NAME_SIZE];
    if (!lam_layer_find(model, layer, &found, err))
        return false;
    (void)snprintf(name, sizeof name, "%s.neurons.is_silent", found->name);
    if (!lam_field_find(model, name, &field, err))
        return lam_fail(err, LAM_E_INPUT,
                        "the neurons of '%s' have no field is_silent; to damage them, write "
                        "their weights instead",
                        found->name);
    return lam_model_write(model, name, &(double){is_silent}, 1, region, err);
}
