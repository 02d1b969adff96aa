/* The inside of the map trainer, shared by the files of this folder. */
#ifndef LAM_LAYERS_SOM_TRAINING_TRAINER_H
#define LAM_LAYERS_SOM_TRAINING_TRAINER_H

#include "layers/som/map.h"
#include "layers/som/principal.h"
#include "model/model.h"

typedef enum lam_algorithm { LAM_BATCH, LAM_ONLINE } lam_algorithm;

/* A table, as the map sees it. */
typedef struct lam_matched {
    lam_table *table;
    lam_batch rows;      /* its values, or what the layers before the map make of them */
    float *derived;      /* the latter */
    lam_winner *winners; /* one per row, once they have been searched */
} lam_matched;

struct lam_map {
    lam_trainer trainer;
    lam_som *som;
    lam_source source;
    lam_algorithm algorithm;
    uint64_t epochs;
    double rate[2]; /* online: at the first row and at the last */
    bool allow_half;

    lam_matched data; /* the training rows of this process */

    /* From `start` to `finish`. */
    lam_engine *engine;
    lam_neighborhood neighborhood;
    uint64_t *sample; /* the rows on which each epoch's topographic error is taken */
    lam_winner *sample_winners;
    uint32_t sample_count;

    /* After `finish`. */
    int32_t *clusters; /* one per unit, or NULL */
    uint32_t cluster_count;
};

/* matching.c */

/* Sets `rows` from the table, running any layers before the map, or only the first `layer_count`.
 */
bool lam_matched_derive(const lam_map *map, lam_matched *data, lam_error *err);
bool lam_matched_derive_through(const lam_map *map, size_t layer_count, lam_matched *data,
                                lam_error *err);
/* `desc` has what training adds, if anything; the rest is filled in. */
bool lam_map_create_engine(const lam_map *map, const lam_matched *data, lam_engine_desc desc,
                           lam_engine **engine, lam_error *err);
/* Fills `winners` with an engine for these rows. */
bool lam_matched_search(lam_matched *data, lam_engine *engine, lam_error *err);
/* From a table to its winners. */
bool lam_map_match(const lam_map *map, lam_matched *data, lam_error *err);
/* Reads files by the model's recipe, into `table`. */
bool lam_map_read(const lam_map *map, const lam_new_data *files, lam_matched *data, lam_error *err);
void lam_matched_release(lam_matched *data);
/* The length of the folder that all the paths start with. Outputs name files without it. */
size_t lam_shared_folder_length(const lam_strings *paths);

/* seed.c */

bool lam_map_seed(lam_trainer *trainer, lam_error *err);
/* Fills SomPlane, unless that has been done. */
bool lam_map_require_plane(lam_map *map, lam_error *err);

/* epoch.c */

bool lam_map_start(lam_trainer *trainer, lam_error *err);
bool lam_map_step(lam_trainer *trainer, lam_error *err);
/* Frees what `start` made. */
void lam_map_stop(lam_map *map);

/* finish.c */

bool lam_map_finish(lam_trainer *trainer, lam_error *err);
bool lam_map_evaluate(lam_trainer *trainer, const char *const *paths, size_t path_count,
                      const char *labels, json_t *metrics, lam_error *err);

/* columns.c */

/* Keeps each unit's value of every `color_by` column among the model's facts. */
bool lam_map_keep_columns(lam_map *map, lam_error *err);

/* tables.c */

bool lam_map_report(lam_trainer *trainer, const char *folder, lam_error *err);

/* distances.c */

bool lam_map_measure_rows(lam_trainer *trainer, const lam_rows *rows, float *distances,
                          lam_error *err);

/* apply.c */

bool lam_map_apply_files(lam_trainer *trainer, const lam_apply_job *job, lam_error *err);
bool lam_map_apply_rows(lam_trainer *trainer, const lam_rows *rows, float *outputs, lam_error *err);
bool lam_map_match_rows(lam_trainer *trainer, const lam_rows *rows, lam_match *matches,
                        lam_error *err);
/* The label that each unit predicts, to free(): its own, or that of the nearest unit with one. */
int32_t *lam_map_predictions(const lam_map *map, const float *weights, lam_error *err);

static inline lam_batch lam_map_codebook(const lam_map *map, const float *weights)
{
    return (lam_batch){.count = lam_grid_units(&map->som->grid),
                       .features = map->som->features,
                       .values = weights};
}

#endif
