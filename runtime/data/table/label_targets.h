/* Labels that are amounts, as a libsvm file for regression has them, become numeric targets. */
#ifndef LAM_DATA_TABLE_LABEL_TARGETS_H
#define LAM_DATA_TABLE_LABEL_TARGETS_H

#include "data/table/table.h"

/* All are numbers, and some have a fraction. Whole numbers stand for classes. */
bool lam_labels_are_amounts(const lam_table *table);
/* The table then has targets, and no labels. */
bool lam_labels_become_targets(lam_table *table, lam_error *err);

#endif
