/* Rows that count as several. Every share must make the same calls. */
#ifndef LAM_DATA_TABLE_ROW_WEIGHTS_H
#define LAM_DATA_TABLE_ROW_WEIGHTS_H

#include "data/table/share.h"
#include "data/table/table.h"

/* Copies the caller's, one for each row, and refuses any that is negative or not finite. */
bool lam_table_take_weights(lam_table *table, const float *weights, const lam_share *share,
                            lam_error *err);

/* Sets `total_weight`, and refuses weights that are all 0. */
bool lam_table_total_weights(lam_table *table, const lam_share *share, lam_error *err);

/* Makes the summaries of dense rows those that repeating each row by its weight would give. Their
 * counts of missing values stay. */
bool lam_table_weigh_summaries(lam_table *table, const lam_share *share, lam_error *err);

#endif
