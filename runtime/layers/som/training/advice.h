/* Warnings about data that will map badly and maps that came out badly, each with its remedy. */
#ifndef LAM_LAYERS_SOM_TRAINING_ADVICE_H
#define LAM_LAYERS_SOM_TRAINING_ADVICE_H

#include "layers/som/answers/statistics.h"

void lam_advise_on_data(const lam_map *map);
bool lam_advise_on_map(const lam_map *map, const float *weights, const lam_tally *tally,
                       double explained, lam_error *err);
/* Says how many rows had no value at all, if any. */
void lam_note_empty_rows(const lam_map *map, uint64_t count);

#endif
