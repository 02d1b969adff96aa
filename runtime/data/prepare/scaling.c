#include "data/prepare/scaling.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/pages.h"
#include "base/threads.h"
#include "data/table/summary.h"

static double transform(const lam_scaling *scaling, double value)
{
    if (scaling->transform == LAM_TRANSFORM_LOG1P)
        return log1p(value);
    return scaling->transform == LAM_TRANSFORM_ASINH ? asinh(value / scaling->cofactor) : value;
}

double lam_scaling_apply(const lam_scaling *scaling, double value)
{
    return (transform(scaling, value) - scaling->offset) / scaling->scale;
}

static void transform_rows(const lam_recipe *recipe, float *values, uint64_t rows)
{
#pragma omp parallel for num_threads(lam_threads_for((double)rows * recipe->features))
    for (uint64_t row = 0; row < rows; row++) {
        float *value = values + row * recipe->features;
        for (uint32_t feature = 0; feature < recipe->features; feature++, value++) {
            *value = (float)transform(&recipe->scalings[feature], *value);
        }
    }
}

/* The length counts a row's present values, scaled up to all its features as distances are. */
static void scale_to_unit_length(float *values, uint32_t features)
{
    double square = 0;
    uint32_t known = 0;
    for (uint32_t feature = 0; feature < features; feature++) {
        if (!isnan(values[feature])) {
            square += (double)values[feature] * values[feature];
            known++;
        }
    }
    double length = square > 0 ? sqrt(square * features / known) : 1;
    for (uint32_t feature = 0; feature < features; feature++)
        values[feature] = (float)(values[feature] / length);
}

static void normalize_rows(const lam_recipe *recipe, float *values, uint64_t rows)
{
#pragma omp parallel for num_threads(lam_threads_for((double)rows * recipe->features))
    for (uint64_t row = 0; row < rows; row++) {
        float *row_values = values + row * recipe->features;
        for (uint32_t feature = 0; feature < recipe->features; feature++) {
            const lam_scaling *scaling = &recipe->scalings[feature];
            row_values[feature] = (float)((row_values[feature] - scaling->offset) / scaling->scale);
        }
        if (recipe->normalize == LAM_NORMALIZE_UNIT)
            scale_to_unit_length(row_values, recipe->features);
    }
}

static bool transforms(const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (recipe->scalings[feature].transform != LAM_TRANSFORM_NONE)
            return true;
    return false;
}

static bool normalizes(const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (recipe->scalings[feature].scale != 1)
            return true;
    return recipe->normalize != LAM_NORMALIZE_NONE;
}

/* Fails at the first value of a feature that is outside least..most, if this share has one. */
static bool check_range(const lam_table *table, uint32_t feature, double least, double most,
                        const char *problem, lam_error *err)
{
    for (uint64_t row = 0; row < table->rows; row++) {
        float value = table->values[row * table->features + feature];
        if (!(value < least || value > most))
            continue;
        const char *path = NULL;
        uint64_t stored_row = table->first_row + row;
        if (table->files.count > 0) {
            size_t file = lam_table_file_of(table, row);
            path = lam_strings_at(&table->files, file);
            stored_row -= file > 0 ? table->file_ends[file - 1] : 0;
        }
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "row %" PRIu64 " (counting from 0) has %s in column '%s', which %s",
                           table->file_rows ? table->file_rows[row] : stored_row,
                           lam_float_format(value).text,
                           lam_strings_at(&table->feature_names, feature), problem);
    }
    return true;
}

/* The summaries are those of all shares, so all agree on whether to look for the value. */
static bool summarize_finite(lam_table *table, const lam_share *share, const char *problem,
                             lam_error *err)
{
    if (!lam_table_summarize(table, share, err))
        return false;
    for (uint32_t feature = 0; feature < table->features; feature++)
        if (isinf(table->summaries[feature].least) || isinf(table->summaries[feature].most))
            return lam_share_agree(
                share, check_range(table, feature, -FLT_MAX, FLT_MAX, problem, err), err);
    return true;
}

bool lam_table_check(lam_table *table, const lam_share *share, lam_error *err)
{
    return summarize_finite(table, share,
                            "is infinite or too large for float32; correct it, or "
                            "make it NaN to mark it as missing",
                            err);
}

static bool check_logarithms(const lam_table *table, const lam_recipe *recipe,
                             const lam_share *share, lam_error *err)
{
    for (uint32_t feature = 0; feature < table->features; feature++)
        if (recipe->scalings[feature].transform == LAM_TRANSFORM_LOG1P &&
            table->summaries[feature].least <= -1)
            return lam_share_agree(
                share,
                check_range(table, feature, nextafter(-1, 0), INFINITY,
                            "has no log1p; give that column {asinh: 1} or none in data.transform",
                            err),
                err);
    return true;
}

static bool own_values(lam_table *table, lam_error *err)
{
    if (table->owned_values)
        return true;
    uint64_t size = table->rows * table->features * sizeof(float);
    float *copy = lam_pages_alloc(size);
    if (!copy)
        return lam_fail(
            err, LAM_E_LIMIT,
            "scaling the data needs a copy of %" PRIu64 " MiB, more than "
            "there is memory for; scale it beforehand, or sample it with data.rows_per_file",
            lam_divide_up(size, LAM_MIB));
    lam_table_move_values(table, copy);
    return true;
}

static void fit_scaling(lam_normalize normalize, const lam_summary *summary, lam_scaling *scaling)
{
    if (normalize != LAM_NORMALIZE_ZSCORE && normalize != LAM_NORMALIZE_MINMAX)
        return;
    bool is_zscore = normalize == LAM_NORMALIZE_ZSCORE;
    double spread = is_zscore ? summary->deviation : summary->most - summary->least;
    /* Adding 0 turns -0 into the 0 that a stored recipe would give. */
    scaling->offset = (is_zscore ? summary->mean : summary->least) + 0.0;
    scaling->scale *= spread > 0 ? spread : 1;
}

/* `fitted` is the recipe itself where it is still to be fitted, and otherwise NULL. */
static bool scale(lam_table *table, const lam_recipe *recipe, lam_recipe *fitted,
                  const lam_share *share, lam_error *err)
{
    if (!check_logarithms(table, recipe, share, err))
        return false;
    if (!transforms(recipe) && !normalizes(recipe))
        return true;
    if (!lam_share_agree(share, own_values(table, err), err))
        return false;
    if (transforms(recipe)) {
        transform_rows(recipe, table->owned_values, table->rows);
        if (fitted && !lam_table_summarize(table, share, err))
            return false;
    }
    for (uint32_t feature = 0; fitted && feature < table->features; feature++)
        fit_scaling(recipe->normalize, &table->summaries[feature], &fitted->scalings[feature]);
    normalize_rows(recipe, table->owned_values, table->rows);
    return summarize_finite(table, share,
                            "is too large for float32 once it is scaled; correct the "
                            "value, or the column's weight",
                            err);
}

bool lam_table_fit(lam_table *table, lam_recipe *recipe, const lam_share *share, lam_error *err)
{
    return scale(table, recipe, recipe, share, err);
}

bool lam_table_scale(lam_table *table, const lam_recipe *recipe, const lam_share *share,
                     lam_error *err)
{
    return lam_table_check(table, share, err) && scale(table, recipe, NULL, share, err);
}

bool lam_recipe_scale(const lam_recipe *recipe, float *values, uint64_t count, lam_error *err)
{
    lam_table table = {.rows = count,
                       .total_rows = count,
                       .features = recipe->features,
                       .feature_names = recipe->feature_names};
    table.values = table.owned_values = values;
    bool ok = count == 0 || lam_table_scale(&table, recipe, &(lam_share){0}, err);
    free(table.summaries);
    return ok;
}
