/* JSON on its way out of the library. */
#ifndef LAM_MODEL_REPORT_H
#define LAM_MODEL_REPORT_H

#include "base/shape.h"
#include "data/io/json.h"

/* Takes the reference and returns its text, to free(). NULL stands for memory that ran out. */
char *lam_report(json_t *json, lam_error *err);

json_t *lam_json_config(lam_config *config);
json_t *lam_json_lengths(const uint64_t *lengths, size_t count);
json_t *lam_json_shape(lam_shape shape);
json_t *lam_json_number(double value);                   /* null unless it is finite */
json_t *lam_json_progress(const lam_progress *progress); /* unit, done, total, finished */

#endif
