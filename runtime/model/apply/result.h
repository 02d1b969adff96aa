/* The file that `apply` writes for one input: .npy, CSV or a picture, by the ending of its path.
 * It takes rows of values as they come, and appears whole or not at all. */
#ifndef LAM_MODEL_APPLY_RESULT_H
#define LAM_MODEL_APPLY_RESULT_H

#include "base/shape.h"
#include "base/string_list.h"
#include "data/formats/pictures/picture.h"
#include "data/io/csv_writer.h"

/* Set the first group of members, and zero the rest. */
typedef struct lam_result {
    const char *path;
    uint64_t samples;
    lam_shape shape;
    bool is_flat;               /* an array of samples x channels */
    const lam_picture *source;  /* optional: gives a picture its alpha */
    const lam_strings *classes; /* optional: names the channels in CSV, and adds `predicted` */

    lam_output array;
    lam_csv_writer table;
    lam_picture_writer *picture;
    uint64_t rows_taken;
} lam_result;

bool lam_result_open(lam_result *result, lam_error *err);
/* The next `count` rows, each width x channels. CSV takes whole samples. */
bool lam_result_add(lam_result *result, const float *rows, uint64_t count, lam_error *err);
/* Puts the file in place if `ok`, and releases the result either way. */
bool lam_result_close(lam_result *result, bool ok, lam_error *err);

#endif
