/* Filling the missing values of rows from their winners. */
#ifndef LAM_LAYERS_SOM_ANSWERS_IMPUTE_H
#define LAM_LAYERS_SOM_ANSWERS_IMPUTE_H

#include "layers/som/map.h"

typedef struct lam_imputer {
    const lam_table *table;
    const float *stored; /* the table's values, as they were read */
    float *values;       /* a scaled copy for the search, and then the stored ones without gaps */
} lam_imputer;

bool lam_impute_check(const lam_map *map, lam_error *err);
/* Points an unscaled table at `values`. Release those with free(), whether or not this succeeds. */
bool lam_impute_start(const lam_map *map, lam_table *table, lam_imputer *imputer, lam_error *err);
void lam_impute_fill(const lam_map *map, const lam_matched *data, const float *weights,
                     lam_imputer *imputer);
/* Adds the data's columns. One that has the name of an answer gains `_feature`. */
bool lam_impute_answer(const lam_map *map, const lam_imputer *imputer, lam_answers *answers,
                       lam_error *err);

#endif
