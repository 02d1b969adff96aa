#include "data/prepare/scaling.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/pages.h"
#include "base/vectors.h"
#include "data/formats/reader.h"
#include "data/sparse/columns.h"
#include "data/table/summary.h"

static double transform(const lam_scaling *scaling, double value)
{
    if (scaling->transform == LAM_TRANSFORM_LOG1P)
        return log1p(value);
    if (scaling->transform == LAM_TRANSFORM_LOGICLE)
        return lam_logicle_apply(&scaling->logicle, value);
    return scaling->transform == LAM_TRANSFORM_ASINH ? asinh(value / scaling->cofactor) : value;
}

double lam_scaling_apply(const lam_scaling *scaling, double value)
{
    return (transform(scaling, value) - scaling->offset) / scaling->scale;
}

static void transform_rows(const float *source, float *target, uint64_t rows, const void *user)
{
    const lam_recipe *recipe = user;
    for (uint64_t row = 0; row < rows; row++)
        for (uint32_t feature = 0; feature < recipe->features; feature++)
            *target++ = (float)transform(&recipe->scalings[feature], *source++);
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

/* A recipe's offsets and scales, each side by side as vectors need them. */
typedef struct normalization {
    const lam_recipe *recipe;
    double *offsets, *scales;
} normalization;

LAM_WIDE_VECTORS
static void normalize_rows(const float *source, float *target, uint64_t rows, const void *user)
{
    const normalization *by = user;
    const double *offsets = by->offsets, *scales = by->scales;
    const size_t features = by->recipe->features;
    for (uint64_t row = 0; row < rows; row++, source += features, target += features) {
        lam_read_ahead(source, features * sizeof(float));
#pragma omp simd
        for (size_t feature = 0; feature < features; feature++)
            target[feature] = (float)((source[feature] - offsets[feature]) / scales[feature]);
        if (by->recipe->normalize == LAM_NORMALIZE_UNIT)
            scale_to_unit_length(target, by->recipe->features);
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
        float value = lam_table_at(table, row, feature);
        if (!(value < least || value > most))
            continue;
        const char *path = NULL;
        uint64_t stored_row = table->first_row + row;
        if (table->files.count > 0) {
            size_t file = lam_table_file_of(table, row);
            path = lam_strings_at(&table->files, file);
            stored_row -= file > 0 ? table->file_ends[file - 1] : 0;
        }
        return lam_fail_in(err, LAM_E_INPUT, path, LAM_ROW_INDEX " has %s in column '%s', which %s",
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

static bool summarize_scaled(lam_table *table, const lam_share *share, lam_error *err)
{
    return summarize_finite(table, share,
                            "is too large for float32 once it is scaled; correct the "
                            "value, or the column's weight",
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

/* Where the scaled values go. */
static float *find_room(const lam_table *table, lam_error *err)
{
    uint64_t size = table->rows * table->features * sizeof(float);
    float *block = table->owned_values ? table->owned_values : lam_pages_alloc(size);
    if (!block)
        (void)lam_fail(
            err, LAM_E_LIMIT,
            "scaling the data needs a copy of %" PRIu64 " MiB, more than "
            "there is memory for; scale it beforehand, or sample it with data.rows_per_file",
            lam_divide_up(size, LAM_MIB));
    return block;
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

/* The features of a category or a cycle share one scale, so that all its values are equally far
 * apart, and together they weigh as much as one column of numbers. */
static void fit_variable(lam_recipe *recipe, const lam_variable *variable,
                         const lam_summary *summaries)
{
    const bool is_cycle = lam_variable_period(variable->kind) > 0;
    const uint32_t end = variable->first + variable->count;
    double variance = 0;
    for (uint32_t i = variable->first; i < end; i++)
        variance += summaries[i].deviation * summaries[i].deviation;
    for (uint32_t i = variable->first; i < end; i++) {
        const lam_summary joint = {.mean = summaries[i].mean,
                                   .deviation = sqrt(variance),
                                   .least = is_cycle ? -1 : 0,
                                   .most = 1};
        const bool is_joint = is_cycle || variable->kind == LAM_VARIABLE_CATEGORY;
        fit_scaling(recipe->normalize, is_joint ? &joint : &summaries[i], &recipe->scalings[i]);
    }
}

void lam_recipe_mark_empty(lam_recipe *recipe, const lam_table *table)
{
    for (uint32_t feature = 0; feature < table->features; feature++)
        recipe->scalings[feature].is_empty = table->summaries[feature].missing == table->total_rows;
}

/* Whether it has values where training had none, and so nothing to compare them with. */
static bool fills_empty(const lam_table *table, const lam_recipe *recipe)
{
    for (uint32_t feature = 0; feature < table->features; feature++)
        if (recipe->scalings[feature].is_empty &&
            table->summaries[feature].missing < table->total_rows)
            return true;
    return false;
}

/* `fitted` is the recipe itself where it is still to be fitted, and otherwise NULL. */
static bool scale_into(float *block, lam_table *table, normalization *by, lam_recipe *fitted,
                       const lam_share *share, lam_error *err)
{
    const lam_recipe *recipe = by->recipe;
    if (transforms(recipe)) {
        lam_table_rewrite(table, block, transform_rows, recipe);
        if (fitted && !lam_table_summarize(table, share, err))
            return false;
    }
    for (uint32_t i = 0; fitted && i < lam_variable_count(recipe); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        fit_variable(fitted, &variable, table->summaries);
    }
    for (uint32_t feature = 0; feature < table->features; feature++) {
        by->offsets[feature] =
            recipe->scalings[feature].is_empty ? NAN : recipe->scalings[feature].offset;
        by->scales[feature] = recipe->scalings[feature].scale;
    }
    lam_table_rewrite(table, block, normalize_rows, by);
    return summarize_scaled(table, share, err);
}

static bool scale(lam_table *table, const lam_recipe *recipe, lam_recipe *fitted,
                  const lam_share *share, lam_error *err)
{
    if (!check_logarithms(table, recipe, share, err) ||
        !lam_sparse_check_scaling(table, recipe, share, err))
        return false;
    if (!transforms(recipe) && !normalizes(recipe) && !fills_empty(table, recipe))
        return true;
    if (table->sparse.starts)
        return lam_sparse_scale(table, recipe, fitted, share, err) &&
               summarize_scaled(table, share, err);
    normalization by = {recipe, lam_alloc(table->features, sizeof(double), err),
                        lam_alloc(table->features, sizeof(double), err)};
    float *block = by.offsets && by.scales ? find_room(table, err) : NULL;
    const bool ok = lam_share_agree(share, block != NULL, err) && block &&
                    scale_into(block, table, &by, fitted, share, err);
    if (block != table->owned_values)
        free(block);
    free(by.offsets);
    free(by.scales);
    return ok;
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
