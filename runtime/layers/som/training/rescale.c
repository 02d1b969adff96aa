/* What --from needs for a map: its size, and its weights moved to the new data's scaling. */
#include <string.h>

#include "base/memory.h"
#include "layers/som/map.h"
#include "model/field.h"
#include "model/store/store.h"

bool lam_store_lend_map_size(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    lam_layer *last = model->layers[model->layer_count - 1];
    if (last->type != &lam_som_type || lam_key_find(last->keys, "size"))
        return true;
    char name[LAM_FIELD_NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s.weights", last->name);
    json_int_t height, width, features;
    if (json_unpack(lam_tensor_file_shape(file, name), "[III!]", &height, &width, &features) != 0)
        return true; /* borrowing the weights will say what is wrong */
    return lam_som_set_size((lam_som *)last, (uint64_t)width, (uint64_t)height, err);
}

static bool check_columns(const lam_recipe *old, const lam_recipe *fresh, const char *path,
                          lam_error *err)
{
    for (uint32_t i = 0; i < fresh->features; i++) {
        const char *name = lam_strings_at(&fresh->feature_names, i);
        const char *old_name = lam_strings_at(&old->feature_names, i);
        if (old->is_named && fresh->is_named && strcmp(name, old_name) != 0)
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "this map has the column '%s' where the new data has '%s'; list "
                               "the map's columns in its order with data.columns",
                               old_name, name);
        if (old->scalings[i].transform != fresh->scalings[i].transform ||
            old->scalings[i].cofactor != fresh->scalings[i].cofactor)
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "this map has another transform for the column '%s'; use the "
                               "data.transform of its config",
                               name);
    }
    return (old->normalize == LAM_NORMALIZE_UNIT) == (fresh->normalize == LAM_NORMALIZE_UNIT) ||
           lam_fail_in(err, LAM_E_INPUT, path,
                       "only one of this map and the new one has `normalize: unit`, which cannot "
                       "be undone; use the data.normalize of its config");
}

static bool convert(lam_som *som, const lam_recipe *old, const lam_recipe *fresh, lam_error *err)
{
    float *weights = lam_som_weights(som, err);
    if (!weights)
        return false;
    const uint64_t count = (uint64_t)som->grid.width * som->grid.height * fresh->features;
    for (uint64_t i = 0; i < count; i++) {
        const lam_scaling *from = &old->scalings[i % fresh->features];
        const lam_scaling *to = &fresh->scalings[i % fresh->features];
        weights[i] = (float)((weights[i] * from->scale + (from->offset - to->offset)) / to->scale);
    }
    const bool ok = lam_block_put(som->codebook, "weights", weights, err);
    free(weights);
    return ok;
}

bool lam_store_rescale_map(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    const lam_recipe *fresh = model->recipe;
    lam_recipe *old = NULL;
    if (model->layers[0]->type != &lam_som_type || !fresh)
        return true;
    const bool ok = lam_store_read_recipe(file, &old, err) &&
                    (!old || old->features != fresh->features ||
                     (check_columns(old, fresh, file->path, err) &&
                      convert((lam_som *)model->layers[0], old, fresh, err)));
    lam_recipe_destroy(&old);
    return ok;
}
