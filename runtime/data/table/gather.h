/* Reads the files of a data set into one table, with the numbers as they are stored. */
#ifndef LAM_DATA_TABLE_GATHER_H
#define LAM_DATA_TABLE_GATHER_H

#include "data/table/load.h"

typedef struct lam_gather_desc {
    const lam_source *source; /* for training, which makes a recipe; or else */
    const lam_recipe *recipe;
    lam_read_options options;
    const lam_strings *label_files; /* may be empty */
    const lam_load_desc *load;
    bool is_only_answered; /* so weights and targets are not read */
} lam_gather_desc;

/* Fills in a table that has only its `files`. Even on failure, a recipe left in `*chosen` is the
 * caller's. It does not communicate with other shares. */
bool lam_gather(const lam_gather_desc *desc, lam_table *table, lam_recipe **chosen, lam_error *err);

#endif
