/* Building a column of categories row by row. */
#ifndef LAM_DATA_TABLE_CATEGORIES_H
#define LAM_DATA_TABLE_CATEGORIES_H

#include "base/dictionary.h"
#include "data/table/table.h"

/* Starts zeroed. */
typedef struct lam_category_builder {
    lam_dictionary names;
    uint32_t *of_row;
    size_t rows, capacity;
} lam_category_builder;

/* The index of a name, which is added if it is new; NULL gives LAM_NO_CATEGORY. 1.0 is 1. */
bool lam_category_of(lam_category_builder *builder, const char *name, uint32_t *category,
                     lam_error *err);
/* LAM_NO_CATEGORY for a name that has not been added. */
uint32_t lam_category_find(const lam_category_builder *builder, const char *name);
bool lam_category_add_row(lam_category_builder *builder, uint32_t category, lam_error *err);

/* Puts the names in order, and numbers the rows to match. */
bool lam_categories_sort(lam_category_builder *builder, lam_error *err);
/* Moves the rows into `categories`, with the names in order after the first `fixed` of them. */
bool lam_categories_finish(lam_category_builder *builder, size_t fixed, lam_categories *categories,
                           lam_error *err);

void lam_category_builder_free(lam_category_builder *builder);

#endif
