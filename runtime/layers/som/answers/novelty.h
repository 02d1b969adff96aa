/* A row's novelty: the share of the training rows that lie nearer to their winners than it does to
 * its own. The stage keeps the distribution of those distances, as "novelty". */
#ifndef LAM_LAYERS_SOM_ANSWERS_NOVELTY_H
#define LAM_LAYERS_SOM_ANSWERS_NOVELTY_H

#include "layers/som/map.h"

/* From the winners of the training rows. All the processes must make the call. */
bool lam_novelty_keep(lam_map *map, lam_error *err);

/* Not for a model that stopped early, or that release 0.1.0 trained. */
bool lam_novelty_is_known(const lam_map *map);
/* Where it is known. NaN for a row with no winner. */
void lam_novelty_of(const lam_map *map, const lam_winner *winners, uint64_t count, float *novelty);

#endif
