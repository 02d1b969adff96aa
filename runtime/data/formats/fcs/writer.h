/* Writes the events of an FCS file again, with further channels. */
#ifndef LAM_DATA_FORMATS_FCS_WRITER_H
#define LAM_DATA_FORMATS_FCS_WRITER_H

#include "data/formats/reader.h"

typedef struct lam_fcs_addition {
    const lam_answer *const *channels;
    size_t count;
    uint64_t first_row; /* of their values, for the file's first event */
} lam_fcs_addition;

/* Writes FCS 3.1, whole or not at all. `events` is newly opened with `linearize`. The keywords and
 * values stay as they are stored, so other programs compensate the result as they did the original.
 * Only integers on a log scale change, to linear floats. */
bool lam_fcs_write(lam_reader *events, const lam_fcs_addition *added, const char *path,
                   lam_error *err);

#endif
