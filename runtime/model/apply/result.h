/* The file that `apply` writes for one input: .npy, CSV or a picture, by the ending of its path.
 * It takes rows of values as they come, and appears whole or not at all. */
#ifndef LAM_MODEL_APPLY_RESULT_H
#define LAM_MODEL_APPLY_RESULT_H

#include <layoutgen.h>

#include "data/formats/pictures/picture.h"
#include "data/io/csv_writer.h"
#include "data/table/table.h"

typedef enum lam_headings {
    LAM_HEADINGS_NUMBERS, /* index, 0, 1 ... */
    LAM_HEADINGS_NAMES,   /* index, NAME_0, NAME_1 ..., and the table's file and name columns */
    LAM_HEADINGS_NONE     /* the values alone, under any name but .npy */
} lam_headings;

/* Set the first two groups of members, and zero the rest. */
typedef struct lam_result {
    const char *path;
    uint64_t samples;
    lam_shape shape;
    const lam_table *table; /* where the samples are its rows; CSV then takes any shape */

    /* The form, all of which is optional. */
    bool is_flat;              /* an array of samples x channels */
    const lg_view *field;      /* the samples are of its type and shape, but for its first axis */
    const lam_picture *source; /* gives a picture its alpha */
    lam_headings headings;
    const char *name;
    const lam_strings *classes;             /* names the channels in CSV, and adds `predicted` */
    const struct lam_apply_job *joined_job; /* the rows are gathered, for lam_join_write() */

    lam_output array;
    lam_csv_writer csv;
    lam_picture_writer *picture;
    lam_answers *answers;
    int32_t *predicted; /* in `answers`, as are */
    float **columns;
    uint64_t rows_taken;
} lam_result;

bool lam_result_open(lam_result *result, lam_error *err);
/* The next `count` rows, each width x channels, and of floats unless there is a `field`. CSV takes
 * whole samples. */
bool lam_result_add(lam_result *result, const void *rows, uint64_t count, lam_error *err);
/* Puts the file in place if `ok`, and releases the result either way. */
bool lam_result_close(lam_result *result, bool ok, lam_error *err);

#endif
