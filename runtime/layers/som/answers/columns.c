/* The columns of `data.color_by`, per unit. The stage's facts hold them as "columns": a list of
 * name, categories, and values with null for none. */
#include <math.h>

#include "base/memory.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/supervised/targets.h"
#include "model/report.h"

/* `sums` takes each unit's sum, then each unit's count. */
static void add_numbers(const lam_map *map, const float *numbers, double *sums)
{
    size_t units = lam_grid_units(&map->som->grid);
    for (uint64_t row = 0; row < map->data.rows.count; row++) {
        uint32_t unit = map->data.winners[row].unit;
        if (unit != LAM_NO_UNIT && !isnan(numbers[row])) {
            const double weight = lam_batch_weight(&map->data.rows, row);
            sums[unit] += weight * numbers[row];
            sums[units + unit] += weight;
        }
    }
    lam_share_sum(&map->stage.model->share, sums, 2 * units);
}

static bool keep_column(const lam_map *map, const lam_side_column *column, json_t *columns,
                        lam_error *err)
{
    size_t units = lam_grid_units(&map->som->grid);
    const lam_strings *names = &column->categories.names;
    lam_vote vote = {0};
    double *sums = lam_alloc(2 * units, sizeof *sums, err);
    bool ok = sums && (column->numbers || lam_vote_by_unit(map, &map->data, &column->categories,
                                                           &map->stage.model->share, &vote, err));
    if (ok && column->numbers)
        add_numbers(map, column->numbers, sums);
    json_t *values = json_array(), *categories = json_array();
    int failed = 0;
    for (size_t unit = 0; ok && unit < units; unit++) {
        json_t *value = json_null();
        if (vote.choices && vote.choices[unit] >= 0)
            value = json_integer(vote.choices[unit]);
        else if (sums[units + unit] > 0)
            value = json_real(sums[unit] / sums[units + unit]);
        failed |= json_array_append_new(values, value);
    }
    for (size_t i = 0; i < names->count; i++)
        failed |= json_array_append_new(categories, json_string(lam_strings_at(names, i)));
    failed |= json_array_append_new(columns, json_pack("{s:s, s:o, s:o}", "name", column->name,
                                                       "categories", categories, "values", values));
    free(sums);
    free(vote.choices);
    return ok && (!failed || lam_fail_memory(err));
}

bool lam_map_keep_columns(lam_map *map, lam_error *err)
{
    const lam_table *table = map->data.table;
    if (table->side_column_count == 0 || lam_map_has_window(map))
        return true;
    json_t *columns = json_array();
    if (json_object_set_new(map->stage.facts, "columns", columns) != 0)
        return lam_fail_memory(err);
    for (size_t i = 0; i < table->side_column_count; i++) {
        if (!keep_column(map, &table->side_columns[i], columns, err))
            return false;
    }
    return true;
}

static size_t kept_count(const lam_map *map)
{
    return json_array_size(json_object_get(map->stage.facts, "columns"));
}

size_t lam_map_column_count(const lam_map *map)
{
    return kept_count(map) + lam_targets_column_count(map->som);
}

static bool fail_damaged(lam_error *err)
{
    return lam_fail(err, LAM_E_INPUT, "the model's `color_by` columns are damaged; train it again");
}

static bool read_column(json_t *kept, size_t units, lam_map_column *column, lam_error *err)
{
    json_t *categories, *values;
    if (json_unpack(kept, "{s:s, s:o, s:o}", "name", &column->name, "categories", &categories,
                    "values", &values) != 0 ||
        json_array_size(values) != units)
        return fail_damaged(err);
    size_t category_count = json_array_size(categories);
    for (size_t i = 0; i < category_count; i++) {
        const char *name = json_string_value(json_array_get(categories, i));
        if (!(name ? lam_strings_add(&column->categories, name, err) : fail_damaged(err)))
            return false;
    }
    column->values = lam_alloc(units, sizeof(float), err);
    for (size_t unit = 0; column->values && unit < units; unit++) {
        const json_t *value = json_array_get(values, unit);
        float number = json_is_number(value) ? (float)json_number_value(value) : NAN;
        if (isinf(number) || (category_count && (number < 0 || number >= (float)category_count)))
            return fail_damaged(err);
        column->values[unit] = number;
    }
    return column->values != NULL;
}

bool lam_map_column_read(const lam_map *map, size_t index, lam_map_column *column, lam_error *err)
{
    json_t *kept = json_array_get(json_object_get(map->stage.facts, "columns"), index);
    *column = (lam_map_column){0};
    if (kept ? read_column(kept, lam_grid_units(&map->som->grid), column, err)
             : lam_targets_column(map, index - kept_count(map), column, err))
        return true;
    lam_map_column_release(column);
    return false;
}

void lam_map_column_release(lam_map_column *column)
{
    free(column->values);
    lam_strings_free(&column->categories);
    *column = (lam_map_column){0};
}
