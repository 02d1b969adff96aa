/* What a column's name suggests. purposes.c holds that against the values. */
#ifndef LAM_DATA_TABLE_HEADINGS_H
#define LAM_DATA_TABLE_HEADINGS_H

#include "data/formats/columns.h"

typedef struct lam_heading {
    bool names_key;        /* sample_id, RowNumber, Event # */
    bool names_identifier; /* sample_id, but not cell_number, which may be a count */
    bool names_year;       /* Year, birth_yr */
    bool names_date;       /* Date, sampledate, timestamp */
    bool names_clock;      /* Time, time_s, HDR-T; but not reaction_time */
    bool names_clock_part; /* TIME_LSW, which wraps around, or TIME_MSW, which hardly moves */
} lam_heading;

lam_heading lam_heading_of(const lam_columns *columns, uint32_t column);

/* Whether the columns include those that `apply` always writes for a map. */
bool lam_headings_are_output(const lam_columns *columns);
/* Whether it is a column of `apply`, perhaps with the ending that tells two applications apart.
 * An FCS file `numbers_copies` one by one, as in cluster_2. */
bool lam_heading_is_output(const lam_columns *columns, uint32_t column, bool numbers_copies);

#endif
