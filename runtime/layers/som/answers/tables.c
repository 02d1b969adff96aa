/* The tables that a map adds to its run's folder. */
#include <math.h>

#include "base/memory.h"
#include "layers/som/answers/answers.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/sparse/strongest.h"
#include "layers/som/umatrix.h"
#include "model/field.h"

static void write_unit(lam_csv_writer *csv, const lam_map *map, uint32_t unit,
                       const SomNeuron *neuron)
{
    const lam_strings *labels = lam_map_labels(map);
    lam_csv_integer(csv, unit);
    lam_csv_integer(csv, unit / map->som->grid.width);
    lam_csv_integer(csv, unit % map->som->grid.width);
    lam_csv_integer(csv, neuron->hits);
    lam_csv_float(csv, neuron->hits ? neuron->error : NAN);
    lam_csv_float(csv, lam_som_height(neuron));
    if (map->som->clusters)
        lam_csv_integer(csv, neuron->cluster);
    if (labels->count)
        lam_csv_text(csv, neuron->label < 0 ? NULL : lam_strings_at(labels, (size_t)neuron->label));
    lam_csv_end_row(csv);
}

static bool write_units(const lam_map *map, const char *folder, lam_error *err)
{
    static const char *const headings[] = {"unit", "row", "col", "hits", "error", "height"};
    lam_csv_writer csv;
    SomNeuron *neurons =
        lam_model_refresh(map->stage.model, err) ? lam_som_neurons(map->som, err) : NULL;
    bool ok = neurons && lam_map_open_table(map, folder, "units.csv", &csv, err);
    if (ok) {
        for (size_t i = 0; i < LAM_COUNT(headings); i++)
            lam_csv_text(&csv, headings[i]);
        if (map->som->clusters)
            lam_csv_text(&csv, "cluster");
        if (lam_map_labels(map)->count)
            lam_csv_text(&csv, "label");
        lam_csv_end_row(&csv);
        for (uint32_t unit = 0; unit < lam_grid_units(&map->som->grid); unit++)
            write_unit(&csv, map, unit, &neurons[unit]);
        ok = lam_csv_commit(&csv, err);
    }
    free(neurons);
    return ok;
}

static bool write_umatrix(const lam_map *map, const char *folder, lam_error *err)
{
    const lam_grid fine = lam_umatrix_grid(&map->som->grid);
    lam_csv_writer csv;
    float *cells = lam_alloc(lam_grid_units(&fine), sizeof *cells, err);
    SomNeuron *neurons = cells ? lam_som_neurons(map->som, err) : NULL;
    bool ok = neurons && lam_map_open_table(map, folder, "umatrix_full.csv", &csv, err);
    if (ok) {
        lam_umatrix_fill(&map->som->grid, neurons, cells);
        for (uint32_t cell = 0; cell < lam_grid_units(&fine); cell++) {
            lam_csv_float(&csv, cells[cell]);
            if ((cell + 1) % fine.width == 0)
                lam_csv_end_row(&csv);
        }
        ok = lam_csv_commit(&csv, err);
    }
    free(neurons);
    free(cells);
    return ok;
}

bool lam_map_write_tables(lam_stage *stage, const char *folder, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    return lam_map_write_clusters(map, folder, err) &&
           (stage->model->share.rank > 0 ||
            (write_units(map, folder, err) && write_umatrix(map, folder, err) &&
             lam_map_write_codebook(map, folder, err) &&
             lam_map_write_strongest(map, folder, err)));
}
