#ifndef LAM_DATA_IO_RECORDS_H
#define LAM_DATA_IO_RECORDS_H

#include <jansson.h>

#include "base/error.h"

/* Writes an array of objects of numbers and texts, with a column for each key that any has. The
 * column `first`, unless it is NULL, is there even if no object is. */
bool lam_csv_write_records(const json_t *records, const char *first, const char *folder,
                           const char *name, lam_error *err);

#endif
