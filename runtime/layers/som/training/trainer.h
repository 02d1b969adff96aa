/* The entries of a map's lam_trainer, for the files of this folder. */
#ifndef LAM_LAYERS_SOM_TRAINING_TRAINER_H
#define LAM_LAYERS_SOM_TRAINING_TRAINER_H

#include "layers/som/answers/answers.h"

extern const lam_trainer lam_map_trainer;

/* given.c */

bool lam_map_adopt(lam_stage *stage, const lam_tensor_file *file, lam_error *err);
bool lam_map_rescale(lam_stage *stage, const lam_recipe *old, const char *path, lam_error *err);

/* first_weights.c */

bool lam_map_seed(lam_stage *stage, lam_error *err);

/* epoch.c */

bool lam_map_start(lam_stage *stage, lam_error *err);
bool lam_map_step(lam_stage *stage, lam_error *err);
void lam_map_take_up_change(lam_stage *stage, bool went_back);
bool lam_map_keep_order(lam_stage *stage, lam_error *err);
/* Only the checkpoint of an unfinished run needs it. */
void lam_map_forget_order(lam_map *map);
/* Frees what `start` made. */
void lam_map_stop(lam_map *map);

/* online.c */

/* One epoch's moves, a row at a time. */
bool lam_map_learn_online(lam_map *map, lam_error *err);

/* finish.c */

/* It also measures a frozen map, which never started. */
bool lam_map_finish(lam_stage *stage, lam_error *err);
bool lam_map_evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics, lam_error *err);

#endif
