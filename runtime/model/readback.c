/* One field's numbers, in memory and in files. */
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/io/csv_writer.h"
#include "model/field.h"
#include "model/run.h"
#include "model/tensor.h"
#include "views/job.h"
#include "views/plots.h"

static bool find_readable(lam_model *model, const char *name, lam_field *field, lam_error *err)
{
    if (!lam_model_get_ready(model, NULL, NULL, err) || !lam_field_find(model, name, field, err))
        return false;
    if (field->block->role == LAM_SCRATCH && lam_model_is_opened(model))
        return lam_fail_scratch(err, name);
    return lam_model_refresh(model, err);
}

static bool read_field(const lam_field *field, lam_tensor **tensor, lam_error *err)
{
    const lg_view *view = &field->view;
    void *values = lam_tensor_create(view->scalar, view->shape, view->rank, tensor, err);
    if (values && lam_block_gather(field->block, view, values, err))
        return true;
    lam_tensor_destroy(tensor);
    return false;
}

bool lam_model_read(lam_model *model, const char *name, lam_tensor **tensor, lam_error *err)
{
    lam_field field;
    *tensor = NULL;
    return find_readable(model, name, &field, err) && read_field(&field, tensor, err);
}

static bool write_npy(const lam_tensor *tensor, const char *path, lam_error *err)
{
    lam_dimensions shape = {.rank = tensor->rank};
    memcpy(shape.lengths, tensor->shape, tensor->rank * sizeof *tensor->shape);
    return lam_npy_write(path, lam_scalar_element(lam_tensor_scalar(tensor)), &shape,
                         tensor->values, err);
}

/* The last axis runs along the rows. */
static void add_matrix(lam_csv_writer *csv, const lam_tensor *tensor)
{
    const uint64_t columns = tensor->rank > 1 ? tensor->shape[tensor->rank - 1] : 1;
    const lg_scalar scalar = lam_tensor_scalar(tensor);
    for (uint64_t i = 0; i < tensor->count; i++) {
        lam_scalar_to_csv(csv, scalar, lam_tensor_at(tensor, i));
        if ((i + 1) % columns == 0)
            lam_csv_end_row(csv);
    }
}

/* A row for each unit, in the units and under the names of the data's columns. */
static bool add_codebook(lam_csv_writer *csv, const lam_tensor *tensor, const lam_stage *stage,
                         lam_error *err)
{
    static const char *const headings[] = {"unit", "row", "col"};
    const lam_family_views *views = stage->family->views;
    const uint64_t width = tensor->shape[1], units = tensor->shape[0] * width;
    const uint32_t features = (uint32_t)tensor->shape[2];
    float *weights = (float *)tensor->values; /* the tensor is ours */
    if (!views->restore(stage, weights, units, err))
        return false;
    for (size_t i = 0; i < LAM_COUNT(headings); i++)
        lam_csv_text(csv, headings[i]);
    for (uint32_t feature = 0; feature < features; feature++) {
        const char *name = views->feature_name(stage, feature);
        if (name)
            lam_csv_feature_heading(csv, name, headings, LAM_COUNT(headings));
        else
            lam_csv_integer(csv, feature + 1);
    }
    lam_csv_end_row(csv);
    for (uint64_t unit = 0; unit < units; unit++) {
        lam_csv_integer(csv, (int64_t)unit);
        lam_csv_integer(csv, (int64_t)(unit / width));
        lam_csv_integer(csv, (int64_t)(unit % width));
        for (uint32_t feature = 0; feature < features; feature++)
            lam_csv_float(csv, weights[unit * features + feature]);
        lam_csv_end_row(csv);
    }
    return true;
}

static bool write_csv(const lam_field *field, const lam_tensor *tensor, const char *path,
                      lam_error *err)
{
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    if (field->block != lam_layer_appearance(field->layer).codebook || tensor->rank != 3) {
        add_matrix(&csv, tensor);
    } else if (!add_codebook(&csv, tensor, field->layer->stage, err)) {
        lam_csv_discard(&csv);
        return false;
    }
    return lam_csv_commit(&csv, err);
}

bool lam_model_write_field(lam_model *model, const char *name, const char *path, lam_error *err)
{
    lam_field field;
    if (!find_readable(model, name, &field, err))
        return false;
    lam_plot_format format = LAM_PNG;
    if (lam_plot_format_of(path, &format))
        return lam_plot_field(model, &field, path, format, err);
    const bool is_csv = lam_path_ends_with(path, ".csv");
    if (!is_csv && !lam_path_ends_with(path, ".npy"))
        return lam_fail_in(
            err, LAM_E_INPUT, path,
            "the ending does not say how to write the field; use .npy, .csv, .png, .svg or .pdf");
    lam_tensor *tensor = NULL;
    const bool ok = read_field(&field, &tensor, err) &&
                    (is_csv ? write_csv(&field, tensor, path, err) : write_npy(tensor, path, err));
    lam_tensor_destroy(&tensor);
    return ok;
}
