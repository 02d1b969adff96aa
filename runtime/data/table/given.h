/* What a caller gives beside rows in memory: names, a picture's shape, labels and targets. */
#ifndef LAM_DATA_TABLE_GIVEN_H
#define LAM_DATA_TABLE_GIVEN_H

#include "data/prepare/recipe.h"
#include "data/table/share.h"

/* The names and the shape. Files are then matched to the model as if it had been trained on one. */
bool lam_recipe_take_given(lam_recipe *recipe, const lam_options *given, lam_error *err);
/* The labels, the weights and the targets. Every share must make the call. */
bool lam_table_take_given(lam_table *table, lam_recipe *recipe, const lam_options *given,
                          const lam_share *share, lam_error *err);

#endif
