/* From a table to its winners, for training and for new data alike. */
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "layers/network/chain/chain.h"
#include "layers/som/training/trainer.h"

bool lam_matched_derive_through(const lam_map *map, size_t layer_count, lam_matched *data,
                                lam_error *err)
{
    lam_model *model = map->trainer.model;
    const lam_table *table = data->table;
    if (layer_count == 0)
        data->rows = lam_table_rows(table);
    if (layer_count == 0 || data->derived)
        return true;
    if (table->missing)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(model->layers[0]->keys),
                           "the data has missing values, which only a map can take; fill them in, "
                           "or remove the layers before the map");
    uint32_t features = (uint32_t)lam_shape_size(model->layers[layer_count - 1]->output);
    data->derived = lam_alloc(table->rows, features * sizeof(float), err);
    data->rows = (lam_batch){.count = table->rows, .features = features, .values = data->derived};
    return data->derived && lam_layers_run(model->gpu, model->layers, layer_count, table->values,
                                           table->rows, data->derived, err);
}

bool lam_matched_derive(const lam_map *map, lam_matched *data, lam_error *err)
{
    return lam_matched_derive_through(map, map->trainer.model->layer_count - 1, data, err);
}

bool lam_map_create_engine(const lam_map *map, const lam_matched *data, lam_engine_desc desc,
                           lam_engine **engine, lam_error *err)
{
    desc.grid = map->som->grid;
    desc.distance = map->som->distance;
    desc.codebook = map->som->codebook;
    desc.rows = data->rows;
    return desc.codebook->buffer ? lam_vulkan_engine_create(&desc, engine, err)
                                 : lam_native_engine_create(&desc, engine, err);
}

bool lam_matched_search(lam_matched *data, lam_engine *engine, lam_error *err)
{
    if (!data->winners)
        data->winners = lam_alloc(data->rows.count, sizeof(lam_winner), err);
    return data->winners && engine->ops->search(engine, data->winners, err);
}

bool lam_map_match(const lam_map *map, lam_matched *data, lam_error *err)
{
    lam_engine *engine = NULL;
    if (!lam_model_attach(map->trainer.model, err) || !lam_matched_derive(map, data, err) ||
        !lam_map_create_engine(map, data, (lam_engine_desc){0}, &engine, err))
        return false;
    bool ok = lam_matched_search(data, engine, err);
    engine->ops->destroy(engine);
    return ok;
}

bool lam_map_read(const lam_map *map, const lam_new_data *files, lam_matched *data, lam_error *err)
{
    lam_model *model = map->trainer.model;
    lam_map *checked;
    const lam_load_desc desc = {.seed = model->seed, .listener = &model->listener};
    return lam_map_of(model, &checked, err) &&
           lam_load_by_recipe(model->recipe, files, &desc, &data->table, err);
}

void lam_matched_release(lam_matched *data)
{
    lam_table_destroy(&data->table);
    free(data->derived);
    free(data->winners);
    *data = (lam_matched){0};
}

size_t lam_shared_folder_length(const lam_strings *paths)
{
    if (paths->count == 0)
        return 0;
    const char *first = lam_strings_at(paths, 0);
    size_t length = (size_t)(lam_path_name(first) - first);
    for (size_t i = 1; i < paths->count; i++) {
        while (length > 0 &&
               (first[length - 1] != '/' || strncmp(first, lam_strings_at(paths, i), length) != 0))
            length--;
    }
    return length;
}
