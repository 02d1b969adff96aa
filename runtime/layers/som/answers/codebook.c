/* codebook.csv: a map's units in the words of its table. */
#include "base/memory.h"
#include "layers/som/answers/answers.h"
#include "layers/som/rows/rows.h"

static const char *const headings[] = {"unit", "row", "col"};

static void write_unit(lam_csv_writer *csv, const lam_map *map, uint32_t unit, const float *weights)
{
    const lam_recipe *recipe = map->stage.model->recipe;
    lam_csv_integer(csv, unit);
    lam_csv_integer(csv, unit / map->som->grid.width);
    lam_csv_integer(csv, unit % map->som->grid.width);
    for (uint32_t i = 0; i < lam_variable_count(recipe); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const double value = lam_variable_restore(recipe, &variable, weights);
        lam_csv_text(csv, lam_variable_text(&variable, value, &(lam_date_text){0}));
    }
    lam_csv_end_row(csv);
}

bool lam_map_write_codebook(const lam_map *map, const char *folder, lam_error *err)
{
    const lam_recipe *recipe = lam_map_recipe(map);
    if (!recipe || recipe->encoded_count == 0)
        return true;
    const uint32_t units = lam_grid_units(&map->som->grid);
    lam_csv_writer csv;
    float *weights = lam_som_weights(map->som, err);
    bool ok = weights && lam_som_unwhiten(map->som, weights, units, err) &&
              lam_map_open_table(map, folder, "codebook.csv", &csv, err);
    if (ok) {
        for (size_t i = 0; i < LAM_COUNT(headings); i++)
            lam_csv_text(&csv, headings[i]);
        for (uint32_t i = 0; i < lam_variable_count(recipe); i++)
            lam_csv_feature_heading(&csv, lam_variable_at(recipe, i).name, headings,
                                    LAM_COUNT(headings));
        lam_csv_end_row(&csv);
        for (uint32_t unit = 0; unit < units; unit++)
            write_unit(&csv, map, unit, weights + (size_t)unit * recipe->features);
        ok = lam_csv_commit(&csv, err);
    }
    free(weights);
    return ok;
}
