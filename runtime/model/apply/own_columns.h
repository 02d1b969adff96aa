/* The input's own columns, on their way into a CSV file as they stand. */
#ifndef LAM_MODEL_APPLY_OWN_COLUMNS_H
#define LAM_MODEL_APPLY_OWN_COLUMNS_H

#include "data/formats/reader.h"
#include "data/io/csv_writer.h"
#include "data/prepare/recipe.h"

/* Those of all the files met so far, by name. It starts zeroed. */
typedef struct lam_own_columns {
    lam_dictionary names;
    uint32_t *places; /* per name, its column in the file met last, or LAM_NOT_FOUND */
    size_t place_capacity;
    uint32_t *of_variable;      /* per variable of the model, its name here or LAM_NOT_FOUND */
    const lam_answer **imputed; /* per name, what fills its gaps or NULL; itself NULL for none */
} lam_own_columns;

/* Pixels and the features of sparse rows are too many, and are passed over. */
bool lam_own_columns_meet(lam_own_columns *own, lam_reader *reader, lam_error *err);
/* Finds the model's columns in a file just met, which may spell their names otherwise. */
bool lam_own_columns_match(lam_own_columns *own, const lam_recipe *recipe, lam_columns *columns,
                           lam_error *err);
/* Takes the imputed columns out of a list of answers. All files must have been matched. */
bool lam_own_columns_take_imputed(lam_own_columns *own, const lam_recipe *recipe,
                                  const lam_answer **answers, size_t *count, lam_error *err);
void lam_own_columns_free(lam_own_columns *own);

/* A name that the answers have too gains `_feature`. */
bool lam_own_columns_write_headings(const lam_own_columns *own, const lam_answers *answers,
                                    lam_csv_writer *csv, lam_error *err);
/* The reader's current row, which is `row` of the answers. */
void lam_own_columns_write(const lam_own_columns *own, lam_reader *reader, uint64_t row,
                           lam_csv_writer *csv);

#endif
