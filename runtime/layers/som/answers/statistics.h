/* What the exact winners of some rows say about a map. Each result covers all the processes of
 * `share`, which must all make the call, and does not depend on the number of threads. */
#ifndef LAM_LAYERS_SOM_ANSWERS_STATISTICS_H
#define LAM_LAYERS_SOM_ANSWERS_STATISTICS_H

#include "layers/som/answers/answers.h"

/* Whether a row's two nearest units are not neighbours. */
static inline bool lam_winner_is_apart(const lam_grid *grid, lam_winner winner)
{
    return winner.second != LAM_NO_UNIT && !lam_grid_adjacent(grid, winner.unit, winner.second);
}

/* Fails where a sum of distances has overflowed. */
bool lam_check_distances(double sum, lam_error *err);

/* Here and below, a row counts by its weight. */
typedef struct lam_tally {
    double *hits, *distances; /* per unit */
    double rows, distance;    /* of the rows with a winner */
    double squares;           /* of their distances */
    double apart;             /* those of them whose two nearest units are not neighbours */
    uint32_t empty_units;
    uint64_t empty_rows; /* with no value at all, whatever they weigh */
} lam_tally;

bool lam_tally_winners(const lam_map *map, const lam_matched *data, const lam_share *share,
                       lam_tally *tally, lam_error *err);
/* Writes the neurons' hits and errors. */
bool lam_tally_store(const lam_tally *tally, lam_som *som, lam_error *err);
void lam_tally_release(lam_tally *tally);

/* 1 - (squared differences from the winners) / (those from the mean), over the present values. */
bool lam_variance_explained(const lam_map *map, const lam_matched *data, const float *weights,
                            const lam_tally *tally, double *explained, lam_error *err);

/* The rows of each file in each cluster, to free(). Rows from memory count as one file. */
double *lam_count_by_file(const lam_matched *data, const int32_t *clusters, uint32_t cluster_count,
                          const lam_share *share, lam_error *err);

typedef struct lam_vote {
    /* Per unit: its rows' commonest category, the first of equals, or -1. free() it. */
    int32_t *choices;
    double voters, agreeing;
} lam_vote;

bool lam_vote_by_unit(const lam_map *map, const lam_matched *data, const lam_categories *categories,
                      const lam_share *share, lam_vote *vote, lam_error *err);

#endif
