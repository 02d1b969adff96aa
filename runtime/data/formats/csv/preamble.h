/* Delimited text under a preamble of a known kind: GEO's tables, and ESRI's grids. */
#ifndef LAM_DATA_FORMATS_CSV_PREAMBLE_H
#define LAM_DATA_FORMATS_CSV_PREAMBLE_H

#include "data/formats/reader.h"

typedef struct lam_preamble {
    const char *row_names;    /* the heading of a first column that names the rows, or NULL */
    lam_read_options options; /* the user's, with what the preamble settles */
    lam_number_text no_data;
} lam_preamble;

/* Makes the reader pass over the preamble, if there is one, and follow it. `preamble` must last as
 * long as the reader. */
bool lam_preamble_read(lam_reader *reader, lam_preamble *preamble, lam_error *err);

#endif
