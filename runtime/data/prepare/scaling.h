/* Brings a table from its stored values to those of training. Every share must make the same calls.
 * Each function leaves the table's summaries current. */
#ifndef LAM_DATA_PREPARE_SCALING_H
#define LAM_DATA_PREPARE_SCALING_H

#include "data/prepare/recipe.h"
#include "data/table/share.h"

/* Changes no value, but refuses infinity. */
bool lam_table_check(lam_table *table, const lam_share *share, lam_error *err);

/* Notes in the recipe which features of a checked table have no value at all. */
void lam_recipe_mark_empty(lam_recipe *recipe, const lam_table *table);

/* Sets the recipe's offsets and scales from a table that has been checked, and scales it. */
bool lam_table_fit(lam_table *table, lam_recipe *recipe, const lam_share *share, lam_error *err);

bool lam_table_scale(lam_table *table, const lam_recipe *recipe, const lam_share *share,
                     lam_error *err);

/* Transforms and normalizes `count` rows in place. */
bool lam_recipe_scale(const lam_recipe *recipe, float *values, uint64_t count, lam_error *err);

#endif
