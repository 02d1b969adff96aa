/* What the user should know about a table's columns. Each reads the table's summaries. */
#ifndef LAM_DATA_TABLE_NOTES_H
#define LAM_DATA_TABLE_NOTES_H

#include "data/prepare/recipe.h"

/* From here on, the table's `missing` counts a category or date once, however many features it has.
 */
void lam_note_missing(lam_table *table, const lam_recipe *recipe, const lam_listener *listener);

/* Columns that are constant, and columns or targets whose spread float32 cannot resolve. The table
 * is not yet scaled. */
void lam_note_narrow_columns(const lam_table *table, const lam_recipe *recipe,
                             const lam_listener *listener);

/* For an unscaled table that is to be written out again: columns whose whole numbers are rounded.
 */
void lam_note_long_numbers(const lam_table *table, const lam_listener *listener);

#endif
