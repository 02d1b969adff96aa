/* What the user should know about a table's columns. Each reads the table's summaries. */
#ifndef LAM_DATA_TABLE_NOTES_H
#define LAM_DATA_TABLE_NOTES_H

#include "data/prepare/recipe.h"

/* A missing category or date is one value, however many features it has. */
uint64_t lam_count_missing(const lam_table *table, const lam_recipe *recipe);
void lam_note_missing(const lam_table *table, const lam_recipe *recipe,
                      const lam_listener *listener);

/* Columns that are constant, or whose spread float32 cannot resolve. The table is not yet scaled.
 */
void lam_note_narrow_columns(const lam_table *table, const lam_recipe *recipe,
                             const lam_listener *listener);

/* For an unscaled table that is to be written out again: columns whose whole numbers are rounded.
 */
void lam_note_long_numbers(const lam_table *table, const lam_listener *listener);

#endif
