/* Making the public lam_answers: named columns with a value for each row of a table. */
#ifndef LAM_MODEL_APPLY_ANSWERS_H
#define LAM_MODEL_APPLY_ANSWERS_H

#include "base/string_list.h"
#include "data/io/csv_writer.h"

/* It has no columns yet. */
lam_answers *lam_answers_create(uint64_t rows, lam_error *err);

/* Each adds a column, copies what it is given, and returns the values to fill in, or NULL. */
float *lam_answers_add_numbers(lam_answers *answers, const char *name, lam_error *err);
/* `texts` is NULL for whole numbers that stand for themselves. */
int32_t *lam_answers_add_codes(lam_answers *answers, const char *name, const lam_strings *texts,
                               lam_error *err);

/* Adds the cells of one row. */
void lam_answers_write_row(const lam_answers *answers, uint64_t row, lam_csv_writer *csv);
/* Its first column is `index`, the row's number from 0. */
bool lam_answers_write_csv(const lam_answers *answers, const char *path, lam_error *err);

#endif
