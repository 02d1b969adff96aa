/* A map that takes its weights from another model: their size, and their scaling. */
#include "layers/som/training/trainer.h"
#include "model/field.h"
#include "model/store/store.h"

static json_t *shape_in(const lam_tensor_file *file, const lam_som *som, const char *field)
{
    char name[LAM_FIELD_NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s.%s", som->layer.name, field);
    return lam_tensor_file_shape(file, name);
}

bool lam_map_adopt(lam_stage *stage, const lam_tensor_file *file, lam_error *err)
{
    lam_som *som = ((lam_map *)stage)->som;
    json_int_t height, width, features;
    if (json_unpack(shape_in(file, som, "weights"), "[III!]", &height, &width, &features) != 0)
        return true; /* borrowing the weights will say what is wrong */
    if (som->whitens != (shape_in(file, som, "least_contrast") != NULL))
        return lam_fail_at(
            err, LAM_E_INPUT, lam_node_place(som->layer.keys),
            "the weights of '%s' in %s are of rows that are%s whitened; set `whiten: "
            "%s`",
            som->layer.name, file->path, som->whitens ? " not" : "",
            som->whitens ? "false" : "true");
    return lam_key_find(som->layer.keys, "size") ||
           lam_som_set_size(som, (uint64_t)width, (uint64_t)height, err);
}

static bool check_transforms(const lam_recipe *old, const lam_recipe *fresh, const char *path,
                             lam_error *err)
{
    for (uint32_t i = 0; i < fresh->features; i++)
        if (!lam_scalings_transform_alike(&old->scalings[i], &fresh->scalings[i]))
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "this map has another transform for the column '%s'; use the "
                               "data.transform of its config",
                               lam_strings_at(&fresh->feature_names, i));
    return (old->normalize == LAM_NORMALIZE_UNIT) == (fresh->normalize == LAM_NORMALIZE_UNIT) ||
           lam_fail_in(err, LAM_E_INPUT, path,
                       "only one of this map and the new one has `normalize: unit`, which cannot "
                       "be undone; use the data.normalize of its config");
}

bool lam_map_rescale(lam_stage *stage, const lam_recipe *old, const char *path, lam_error *err)
{
    lam_som *som = ((lam_map *)stage)->som;
    const lam_recipe *fresh = stage->model->recipe;
    if (!lam_recipe_check_names(old, fresh, path, err) || !check_transforms(old, fresh, path, err))
        return false;
    float *weights = lam_som_weights(som, err);
    const uint64_t count = (uint64_t)lam_grid_units(&som->grid) * fresh->features;
    for (uint64_t i = 0; weights && i < count; i++) {
        const lam_scaling *from = &old->scalings[i % fresh->features];
        const lam_scaling *to = &fresh->scalings[i % fresh->features];
        weights[i] = (float)((weights[i] * from->scale + (from->offset - to->offset)) / to->scale);
    }
    const bool ok = weights && lam_block_put(som->codebook, "weights", weights, err);
    free(weights);
    return ok;
}
