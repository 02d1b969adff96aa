/* The saved models that layers take their first weights from: by their own `from` key, or by the
 * option of that name. A model needs them only until it is built. */
#ifndef LAM_MODEL_ORIGINS_H
#define LAM_MODEL_ORIGINS_H

#include "model/store/store.h"

typedef struct lam_origins {
    lam_tensor_file files[LAM_MAX_LAYERS + 1];
    size_t file_count;
    const lam_tensor_file *shared;                   /* the option's, or NULL */
    const lam_tensor_file *of_layer[LAM_MAX_LAYERS]; /* NULL where a layer starts afresh */

    /* Where the first layer with weights has an origin: that, and how it read its data. */
    const lam_tensor_file *first;
    lam_recipe *recipe;
    lam_fixed_scaling scaling; /* zero unless the new data must be scaled as the old was */
} lam_origins;

/* For a model that is configured. Close them whether or not this succeeds. */
bool lam_origins_open(lam_origins *origins, lam_model *model, const char *shared, lam_error *err);
/* Copies the weights into the model, which has been built since. */
bool lam_origins_give(const lam_origins *origins, lam_model *model, lam_error *err);
/* For a config that serves as a model: sets its `input` and its recipe. There is a `first`. */
bool lam_origins_describe_data(const lam_origins *origins, lam_model *model, lam_error *err);
void lam_origins_close(lam_origins *origins);

#endif
