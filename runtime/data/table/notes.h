/* What the user should know about a table's columns. */
#ifndef LAM_DATA_TABLE_NOTES_H
#define LAM_DATA_TABLE_NOTES_H

#include "data/prepare/recipe.h"

enum { LAM_MAX_NAMES_SHOWN = 12 };

/* For messages: "'a', 'b' and more". Starts zeroed. */
typedef struct lam_name_list {
    size_t count;
    char text[LAM_MESSAGE_SIZE / 3];
} lam_name_list;

void lam_name_list_add(lam_name_list *list, const char *name, const char *remark);

/* The rest read the table's summaries. */

/* From here on, the table's `missing` counts a category or date once, not once a feature. */
void lam_note_missing(lam_table *table, const lam_recipe *recipe, const lam_listener *listener);

/* Columns that are constant, and columns or targets whose spread float32 cannot resolve. The table
 * is not yet scaled. */
void lam_note_narrow_columns(const lam_table *table, const lam_recipe *recipe,
                             const lam_listener *listener);

/* For an unscaled table that is to be written again: columns whose whole numbers are rounded. */
void lam_note_long_numbers(const lam_table *table, const lam_listener *listener);

#endif
