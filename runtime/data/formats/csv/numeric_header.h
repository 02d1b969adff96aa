/* Columns may be named by numbers: pandas counts them from 0, and others by year or wavelength. */
#ifndef LAM_DATA_FORMATS_CSV_NUMERIC_HEADER_H
#define LAM_DATA_FORMATS_CSV_NUMERIC_HEADER_H

#include "data/formats/csv/sample.h"

typedef enum lam_numeric_header {
    LAM_NUMBERS_ARE_DATA,
    LAM_NUMBERS_MAY_BE_NAMES,
    LAM_NUMBERS_ARE_NAMES
} lam_numeric_header;

/* Holds a row of the usual width against those below it. */
lam_numeric_header lam_numeric_header_judge(const lam_sample *sample, size_t index);

#endif
