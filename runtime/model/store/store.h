/* A model in its file. docs/model-file.md describes the format. */
#ifndef LAM_MODEL_STORE_STORE_H
#define LAM_MODEL_STORE_STORE_H

#include "data/io/paths.h"
#include "model/model.h"
#include "model/store/safetensors.h"

/* metadata.c */

/* The model file in a run's folder, or else `path` itself; free() it. */
char *lam_store_path(const char *path, lam_error *err);
/* Opens a model file or a run's folder, and checks its version and its checksum. Close the file
 * whether or not this succeeds. */
bool lam_store_open(const char *path, lam_tensor_file *file, lam_error *err);

/* Everything but the tensors, as an object of strings. Paths lead from the folder of the model's
 * file `path`. Without that they are only names, which a run's config.yaml completes. */
json_t *lam_store_describe(lam_model *model, const char *path, lam_error *err);

/* The JSON under a metadata key, as a new reference; NULL if it is absent or not of this type. It
 * fails only for lack of memory. */
bool lam_store_json(const lam_tensor_file *file, const char *key, json_type type, json_t **json,
                    lam_error *err);
bool lam_store_read_config(const lam_tensor_file *file, lam_config **config, lam_error *err);
/* Completes that config's paths, if its model lies in a run's folder. */
bool lam_store_find_paths(lam_config *config, lam_error *err);
/* *recipe stays NULL in a model that has none. */
bool lam_store_read_recipe(const lam_tensor_file *file, lam_recipe **recipe, lam_error *err);
/* The model's `input` and its recipe. */
bool lam_store_read_data(const lam_tensor_file *file, lam_model *model, lam_error *err);
bool lam_store_read_fingerprint(const lam_tensor_file *file, lam_model *model, lam_error *err);
/* The metrics, the history, and where each stage stands. */
bool lam_store_read_run(const lam_tensor_file *file, lam_model *model, lam_error *err);
/* Whether the run stopped before this layer's stage began. */
bool lam_store_awaits_layer(const lam_tensor_file *file, const char *name, bool *is_awaited,
                            lam_error *err);

/* store.c */

/* lam_model_save(), or the same for a run's own folder. */
bool lam_store_save(lam_model *model, const char *path, bool is_in_run, lam_error *err);

/* Whether the file has every tensor of a model that is laid out. Since the file then holds as many
 * bytes as the blocks will, a header cannot make Lamina allocate more than it brings. */
bool lam_store_check_tensors(const lam_tensor_file *file, lam_model *model, lam_error *err);
bool lam_store_read_tensors(const lam_tensor_file *file, lam_model *model, lam_error *err);

bool lam_store_has_layer(const lam_tensor_file *file, const char *name);
/* Whether that is its first layer with tensors. */
bool lam_store_starts_with(const lam_tensor_file *file, const char *name);
/* Whether it has a tensor for any parameter of this laid-out layer. */
bool lam_store_has_parameters(const lam_tensor_file *file, lam_layer *layer);
/* Copies the layer's parameters, which must all fit, and with `with_state` the state that fits. */
bool lam_store_borrow(const lam_tensor_file *file, lam_layer *layer, bool with_state,
                      lam_error *err);

#endif
