/* Running a model on files. Activations are float32, whatever training stored. */
#ifndef LAM_MODEL_APPLY_APPLY_H
#define LAM_MODEL_APPLY_APPLY_H

#include "model/apply/result.h"
#include "model/model.h"

struct lam_apply_job {
    lam_model *model;
    lam_new_data inputs; /* files, globs or folders */
    const char *output;
    size_t depth;     /* the layers to run */
    bool names_layer; /* the caller asked for the last of them, and gets its raw values */
    bool impute, join;
};

/* A model with a recipe reads all the inputs into one table. Any other takes pictures and arrays of
 * any size, and writes a file for each. */
bool lam_apply_files(const lam_apply_job *job, lam_error *err);

/* Opens the result for a table's rows. It has its form set, and is otherwise zero. */
bool lam_apply_open(const lam_apply_job *job, const lam_table *table, lam_result *result,
                    lam_error *err);
/* The same, and writes and closes it. */
bool lam_apply_table(const lam_apply_job *job, const lam_table *table, lam_result *result,
                     lam_error *err);

#endif
