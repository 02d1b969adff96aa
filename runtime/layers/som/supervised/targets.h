/* What a supervised map predicts. Beside its weights, each unit has targets: the share of each
 * class, or numbers. Rows find their winners by the weights alone, so only joint.h knows better. */
#ifndef LAM_LAYERS_SOM_SUPERVISED_TARGETS_H
#define LAM_LAYERS_SOM_SUPERVISED_TARGETS_H

#include "layers/som/answers/answers.h"

/* Reads `target_weight`, if the config has a `data.target` and this map is the one to learn it. */
void lam_targets_configure(lam_map *map, lam_node *data);
/* Sets `target_count` and `predicts_classes` by the model's recipe, as the layer is laid out. */
bool lam_targets_count(lam_som *som, lam_error *err);

/* units x `target_count`, to free(). */
float *lam_som_targets(const lam_som *som, lam_error *err);
/* The class with the largest share, and the first of equals. */
uint32_t lam_likeliest_class(const float *shares, uint32_t count);

static inline bool lam_has_target(const lam_som *som, const lam_table *table, uint64_t row)
{
    if (som->predicts_classes)
        return table->labels.of_row && table->labels.of_row[row] != LAM_NO_CATEGORY;
    return table->targets.values && !isnan(table->targets.values[row * som->target_count]);
}

/* Of each target, over the rows of all processes that have one. */
typedef struct lam_target_moments {
    double *means, *variances; /* one block; free() `means` */
    double rows;               /* by weight */
    bool has_missing;          /* some row has no target */
} lam_target_moments;

bool lam_target_moments_take(const lam_som *som, const lam_matched *data,
                             lam_target_moments *moments, lam_error *err);

/* Gives every unit the mean of the training rows. */
bool lam_targets_seed(lam_map *map, lam_error *err);
/* Estimates each unit's targets afresh, from the training rows that it wins by its weights. */
bool lam_targets_estimate(lam_map *map, lam_error *err);

/* Adds `accuracy`, or `r2` and `rmse`, where the rows have targets. */
bool lam_targets_score(const lam_map *map, const lam_matched *data, json_t *metrics,
                       lam_error *err);
/* The same per unit, for the views. Of several numbers, only the first is shown. */
size_t lam_targets_column_count(const lam_som *som);
bool lam_targets_column(const lam_map *map, size_t index, lam_map_column *column, lam_error *err);
/* Adds `predicted` and, for classes, `confidence`. */
bool lam_targets_answer(const lam_map *map, const lam_winner *winners, lam_answers *answers,
                        lam_error *err);

#endif
