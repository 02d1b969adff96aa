/* The text files of the Databionic ESOM Tools. Header lines start with %, and give rows before
 * columns. */
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "layers/som/answers/answers.h"

static bool open_file(const lam_map *map, const char *folder, const char *ending,
                      lam_output *output, lam_error *err)
{
    char *path = lam_format(err, "%s/%s.%s", folder, map->som->layer.name, ending);
    bool ok = path && lam_output_open(output, path, err);
    if (ok)
        fprintf(output->stream, "%%%u %u\n", map->som->grid.height, map->som->grid.width);
    free(path);
    return ok;
}

static void write_cell(FILE *stream, float value, bool is_last)
{
    fputs(lam_float_format(value).text, stream);
    fputc(is_last ? '\n' : '\t', stream);
}

static bool write_weights(const lam_map *map, const char *folder, lam_error *err)
{
    size_t features = map->som->features, units = lam_grid_units(&map->som->grid);
    lam_output output;
    float *weights = lam_som_weights(map->som, err);
    bool ok = weights && lam_map_restore_units(map, weights, units, err) &&
              open_file(map, folder, "wts", &output, err);
    if (ok) {
        fprintf(output.stream, "%%%zu\n", features);
        for (size_t i = 0; i < units * features; i++)
            write_cell(output.stream, weights[i], i % features == features - 1);
        ok = lam_output_commit(&output, err);
    }
    free(weights);
    return ok;
}

static bool write_heights(const lam_map *map, const char *folder, lam_error *err)
{
    const lam_grid *grid = &map->som->grid;
    lam_output output;
    SomNeuron *neurons = lam_som_neurons(map->som, err);
    bool ok = neurons && open_file(map, folder, "umx", &output, err);
    for (uint32_t unit = 0; ok && unit < lam_grid_units(grid); unit++)
        write_cell(output.stream, lam_som_height(&neurons[unit]),
                   unit % grid->width == grid->width - 1);
    free(neurons);
    return ok && lam_output_commit(&output, err);
}

/* Keys are whole numbers, as the row names of a .lrn file are. */
static bool has_keys(const lam_strings *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = lam_strings_at(names, i);
        if (!name[0] || name[strspn(name, "0123456789")])
            return false;
    }
    return names->count > 0;
}

static bool write_matches(const lam_map *map, const lam_matched *data, const char *folder,
                          lam_error *err)
{
    const lam_strings *names = &data->table->row_names;
    bool is_keyed = has_keys(names);
    uint64_t matched = 0;
    for (uint64_t row = 0; row < data->rows.count; row++)
        matched += data->winners[row].unit != LAM_NO_UNIT;
    lam_output output;
    if (!open_file(map, folder, "bm", &output, err))
        return false;
    fprintf(output.stream, "%%%" PRIu64 "\n", matched);
    for (uint64_t row = 0; row < data->rows.count; row++) {
        uint32_t unit = data->winners[row].unit, width = map->som->grid.width;
        if (unit == LAM_NO_UNIT)
            continue;
        if (is_keyed)
            fputs(lam_strings_at(names, row), output.stream);
        else
            fprintf(output.stream, "%" PRIu64, row);
        fprintf(output.stream, "\t%u\t%u\n", unit / width, unit % width);
    }
    return lam_output_commit(&output, err);
}

static bool read_training_files(const lam_map *map, lam_table **table, lam_error *err)
{
    lam_model *model = map->stage.model;
    if (!model->source.train)
        return lam_fail(err, LAM_E_INPUT, "the map was not trained on files of rows");
    return lam_model_read_listed(model, model->source.train, NULL, table, err);
}

/* A model holds no rows, so the best matches are found again from the files that it names. */
static bool export_matches(const lam_map *map, const char *folder, lam_error *err)
{
    const lam_model *model = map->stage.model;
    if (map->data.winners && map->stage.progress.finished && model->share.count <= 1)
        return write_matches(map, &map->data, folder, err);
    lam_table *table = NULL;
    lam_matched data = {0};
    lam_error reason;
    bool ok = true;
    if (read_training_files(map, &table, &reason))
        ok = lam_map_match(map, table, &data, err) && write_matches(map, &data, folder, err);
    else if (reason.code == LAM_E_MEMORY)
        ok = lam_fail_memory(err);
    else
        lam_notify(&model->listener, LAM_WARNING,
                   "there is no .bm file, because it needs the training data:\n%s", reason.message);
    lam_matched_release(&data);
    lam_table_destroy(&table);
    return ok;
}

bool lam_map_export_esom(lam_stage *stage, const char *folder, lam_error *err)
{
    const lam_map *map = (lam_map *)stage;
    if (map->som->grid.kind == LAM_GRID_HEX)
        lam_notify(&stage->model->listener, LAM_NOTE,
                   "these files do not record that the grid is hexagonal; tell the program that "
                   "reads them");
    return write_weights(map, folder, err) && write_heights(map, folder, err) &&
           lam_map_write_codebook(map, folder, err) &&
           (lam_map_has_window(map) || export_matches(map, folder, err));
}
