#include "layers/som/answers/impute.h"

#include <string.h>

#include "base/dictionary.h"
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
    *imputer = (lam_imputer){table, table->values, lam_alloc(table->rows, row_size, err)};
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

/* `values` takes the unit's features of one variable, unscaled. A category gets one value. */
static void fill_variable(const lam_recipe *recipe, const lam_variable *variable, const float *unit,
                          double gain, float *values)
{
    const uint32_t end = variable->first + variable->count;
    for (uint32_t i = variable->first; i < end; i++)
        values[i] = recipe->scalings[i].is_empty
                        ? NAN
                        : (float)lam_recipe_restore(recipe, i, gain * unit[i]);
    if (variable->kind != LAM_VARIABLE_CATEGORY)
        return;
    const double strongest = lam_variable_decode(variable, values);
    for (uint32_t i = variable->first; !isnan(strongest) && i < end; i++)
        values[i] = (float)(i - variable->first == strongest);
}

void lam_impute_fill(const lam_map *map, const lam_matched *data, const float *weights,
                     lam_imputer *imputer)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    const size_t features = recipe->features;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        const uint32_t winner = data->winners[row].unit;
        const float *unit = winner == LAM_NO_UNIT ? NULL : weights + winner * features;
        const double gain = unit ? gain_of(map, imputer, row, unit) : 1;
        float *values = memcpy(imputer->values + row * features, imputer->stored + row * features,
                               features * sizeof(float));
        for (uint32_t i = 0; unit && i < features; i++) {
            if (isnan(values[i])) {
                const lam_variable variable = lam_variable_of_feature(recipe, i);
                fill_variable(recipe, &variable, unit, gain, values);
                i = variable.first + variable.count - 1;
            }
        }
    }
}

static bool is_heading(const lam_answers *answers, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, answers->columns[i]->name) == 0)
            return true;
    return strcmp(name, "index") == 0;
}

/* A date that the file has is written whole. Cycles alone make none for a gap. */
static const char *date_text(const lam_imputer *imputer, const lam_variable *variable,
                             uint32_t date_column, uint64_t row, lam_date_text *room)
{
    const lam_table *table = imputer->table;
    const lam_date date =
        table->dates ? table->dates[row * table->date_columns + date_column] : (lam_date){0};
    if (date.year > 0) {
        *room = lam_date_format(date, variable->has_times || date.seconds != 0 || date.has_zone);
        return room->text;
    }
    const double moment = lam_variable_decode(variable, imputer->values + row * table->features);
    return variable->kind == LAM_VARIABLE_DATE ? lam_variable_text(variable, moment, room) : NULL;
}

static bool add_dates(const lam_imputer *imputer, const lam_variable *variable,
                      uint32_t date_column, const char *heading, lam_answers *answers,
                      lam_error *err)
{
    lam_dictionary texts = {0};
    uint32_t *of_row = lam_alloc(answers->rows, sizeof *of_row, err);
    bool ok = of_row != NULL;
    for (uint64_t row = 0; ok && row < answers->rows; row++) {
        lam_date_text room;
        const char *text = date_text(imputer, variable, date_column, row, &room);
        of_row[row] = LAM_NOT_FOUND;
        ok = !text || lam_dictionary_add(&texts, text, &of_row[row], err);
    }
    int32_t *codes = ok ? lam_answers_add_codes(answers, heading, &texts.words, err) : NULL;
    for (uint64_t row = 0; codes && row < answers->rows; row++)
        codes[row] = of_row[row] == LAM_NOT_FOUND ? -1 : (int32_t)of_row[row];
    free(of_row);
    lam_dictionary_free(&texts);
    return codes != NULL;
}

static double value_at(const lam_imputer *imputer, const lam_variable *variable, uint64_t row)
{
    return lam_variable_decode(variable, imputer->values + row * imputer->table->features);
}

static bool add_numbers(const lam_imputer *imputer, const lam_variable *variable,
                        const char *heading, lam_answers *answers, lam_error *err)
{
    float *numbers = lam_answers_add_numbers(answers, heading, err);
    for (uint64_t row = 0; numbers && row < answers->rows; row++)
        numbers[row] = (float)value_at(imputer, variable, row);
    return numbers != NULL;
}

/* A value that training never saw is no gap to the user, and stays. */
static bool add_categories(const lam_imputer *imputer, const lam_variable *variable,
                           uint32_t column, const char *heading, lam_answers *answers,
                           lam_error *err)
{
    const lam_table *table = imputer->table;
    const lam_strings *unseen = &table->unseen_texts;
    lam_dictionary texts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < variable->values.count; i++)
        ok = lam_dictionary_add(&texts, lam_strings_at(&variable->values, i), &(uint32_t){0}, err);
    for (size_t i = 0; ok && i < unseen->count; i++)
        ok = table->unseen[i].column != column ||
             lam_dictionary_add(&texts, lam_strings_at(unseen, i), &(uint32_t){0}, err);
    int32_t *codes = ok ? lam_answers_add_codes(answers, heading, &texts.words, err) : NULL;
    for (uint64_t row = 0; codes && row < answers->rows; row++) {
        const double value = value_at(imputer, variable, row);
        codes[row] = isnan(value) ? -1 : (int32_t)value;
    }
    for (size_t i = 0; codes && i < unseen->count; i++)
        if (table->unseen[i].column == column)
            codes[table->unseen[i].row] =
                (int32_t)lam_dictionary_find(&texts, lam_strings_at(unseen, i));
    lam_dictionary_free(&texts);
    return codes != NULL;
}

bool lam_impute_answer(const lam_map *map, const lam_imputer *imputer, lam_answers *answers,
                       lam_error *err)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    const size_t fixed = answers->count;
    bool ok = true;
    for (uint32_t i = 0, dates = 0, categories = 0; ok && i < lam_variable_count(recipe); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const char *name = variable.column;
        if (!lam_feature_starts_column(recipe, variable.first))
            continue;
        const bool is_taken = is_heading(answers, fixed, name) ||
                              (lam_novelty_is_known(map) && strcmp(name, "novelty") == 0);
        char *heading = lam_format(err, "%s%s", name, is_taken ? "_feature" : "");
        if (!heading)
            return false;
        if (variable.kind == LAM_VARIABLE_NUMBER)
            ok = add_numbers(imputer, &variable, heading, answers, err);
        else if (variable.kind == LAM_VARIABLE_CATEGORY)
            ok = add_categories(imputer, &variable, dates + categories++, heading, answers, err);
        else
            ok = add_dates(imputer, &variable, dates++, heading, answers, err);
        free(heading);
    }
    return ok;
}
