/* A guess at a table's size, made before its rows are read. */
#ifndef LAM_DATA_TABLE_FORECAST_H
#define LAM_DATA_TABLE_FORECAST_H

#include "data/formats/reader.h"

/* The rows of all the files, with at most `rows_per_file` from each, if the rest are like the
 * first. That one is open in `reader`. */
uint64_t lam_forecast_rows(const lam_reader *reader, const lam_strings *files,
                           uint64_t rows_per_file);

#endif
