#include "layers/som/answers/impute.h"

#include <string.h>

#include "base/memory.h"
#include "data/prepare/scaling.h"
#include "data/table/notes.h"
#include "layers/som/answers/novelty.h"
#include "model/apply/answers.h"

bool lam_impute_check(const lam_map *map, lam_error *err)
{
    if (!map->stage.model->recipe)
        return lam_fail(err, LAM_E_INPUT,
                        "this map has not seen a table; train it, or drop the option `impute`");
    if (map->stage.first == 0 && map->som->output == LAM_SOM_MATCH && !map->som->whitens)
        return true;
    return lam_fail(err, LAM_E_INPUT,
                    "%s, so its units hold no values to fill in; drop the option `impute`",
                    map->stage.first > 0 ? "other layers stand before this map"
                                         : "this map has a `window`, `whiten` or `output`");
}

bool lam_impute_start(const lam_map *map, lam_table *table, lam_imputer *imputer, lam_error *err)
{
    const lam_model *model = map->stage.model;
    const size_t row_size = table->features * sizeof(float);
    lam_note_long_numbers(table, &model->listener);
    *imputer = (lam_imputer){table->values, lam_alloc(table->rows, row_size, err)};
    if (!imputer->values)
        return false;
    table->values = memcpy(imputer->values, imputer->stored, table->rows * row_size);
    return lam_recipe_scale(model->recipe, imputer->values, table->rows, err);
}

/* Where the map sees only a row's direction, the winner is first brought to the row's length. */
static double gain_of(const lam_map *map, const lam_imputer *imputer, uint64_t row,
                      const float *unit)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    bool is_unit = recipe->normalize == LAM_NORMALIZE_UNIT;
    if (!is_unit && map->som->distance != LAM_COSINE)
        return 1;
    double row_square = 0, unit_square = 0;
    for (uint32_t i = 0; i < recipe->features; i++) {
        size_t at = row * recipe->features + i;
        double value = is_unit ? lam_scaling_apply(&recipe->scalings[i], imputer->stored[at])
                               : imputer->values[at];
        if (!isnan(value)) {
            row_square += value * value;
            unit_square += (double)unit[i] * unit[i];
        }
    }
    return unit_square > 0 ? sqrt(row_square / unit_square) : 1;
}

void lam_impute_fill(const lam_map *map, const lam_matched *data, const float *weights,
                     lam_imputer *imputer)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    const size_t features = recipe->features;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        const uint32_t winner = data->winners[row].unit;
        if (winner == LAM_NO_UNIT)
            continue;
        const float *unit = weights + winner * features;
        const float *stored = imputer->stored + row * features;
        const double gain = gain_of(map, imputer, row, unit);
        for (uint32_t i = 0; i < features; i++)
            imputer->values[row * features + i] =
                isnan(stored[i]) ? (float)lam_recipe_restore(recipe, i, gain * unit[i]) : stored[i];
    }
}

static bool is_heading(const lam_answers *answers, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, answers->columns[i]->name) == 0)
            return true;
    return strcmp(name, "index") == 0;
}

bool lam_impute_answer(const lam_map *map, const lam_imputer *imputer, lam_answers *answers,
                       lam_error *err)
{
    const size_t features = map->som->features, fixed = answers->count;
    for (uint32_t i = 0; i < features; i++) {
        const char *name = lam_map_feature_name(map, i);
        const bool is_taken = is_heading(answers, fixed, name) ||
                              (lam_novelty_is_known(map) && strcmp(name, "novelty") == 0);
        char *heading = lam_format(err, "%s%s", name, is_taken ? "_feature" : "");
        float *numbers = heading ? lam_answers_add_numbers(answers, heading, err) : NULL;
        free(heading);
        if (!numbers)
            return false;
        for (uint64_t row = 0; row < answers->rows; row++)
            numbers[row] = imputer->values[row * features + i];
    }
    return true;
}
