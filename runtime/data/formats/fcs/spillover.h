/* Compensation: taking out the light that each dye spills into the detectors of the others. */
#ifndef LAM_DATA_FORMATS_FCS_SPILLOVER_H
#define LAM_DATA_FORMATS_FCS_SPILLOVER_H

#include "data/formats/reader.h"

enum { LAM_MAX_DETECTORS = 512 };

/* A matrix as it was written. Zeroed, there is none. */
typedef struct lam_spillover {
    lam_strings detectors;
    double *shares; /* a row for each dye, and a column for each detector */
} lam_spillover;

/* `keyword` is the value of $SPILLOVER in UTF-8: "N,NAME,...,VALUE,...". It is cut up in place. */
bool lam_spillover_from_keyword(lam_spillover *spillover, char *keyword, const char *path,
                                lam_error *err);
/* `text` is that of the CSV file `path`. */
bool lam_spillover_from_table(lam_spillover *spillover, const char *text, const char *path,
                              lam_error *err);
void lam_spillover_free(lam_spillover *spillover);

/* Zeroed, it changes nothing. */
typedef struct lam_compensation {
    uint32_t count;
    uint32_t *columns;
    double *matrix; /* count x count: the inverse of the spillover */
    double *sums;
} lam_compensation;

/* Finds the detectors among the reader's columns, and uses up the `shares`. Where there is nothing
 * to compensate, it says so and leaves the compensation zeroed. */
bool lam_compensation_create(lam_compensation *compensation, lam_spillover *spillover,
                             const lam_reader *reader, lam_error *err);
void lam_compensation_free(lam_compensation *compensation);

void lam_compensation_apply(const lam_compensation *compensation, float *row);

#endif
