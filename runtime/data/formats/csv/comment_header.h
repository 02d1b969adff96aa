/* Which of the comments at the top of a file names its columns. */
#ifndef LAM_DATA_FORMATS_CSV_COMMENT_HEADER_H
#define LAM_DATA_FORMATS_CSV_COMMENT_HEADER_H

#include "data/formats/csv/sample.h"

typedef struct lam_comment_header {
    const lam_sample_row *names; /* or NULL */
    const lam_sample_row *rival; /* a comment above that would do as well, or NULL */
} lam_comment_header;

/* `first_row` is the first that is no comment. Nothing is found unless that reads like data. */
lam_comment_header lam_comment_header_find(const lam_sample *sample, size_t first_row);

#endif
