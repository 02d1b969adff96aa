/* Routes through the codebook: which units a block of rows is scored against. */
#ifndef LAM_LAYERS_SOM_NATIVE_ROUTE_H
#define LAM_LAYERS_SOM_NATIVE_ROUTE_H

#include "layers/som/buckets.h"
#include "layers/som/native/scorer.h"

/* The work of some searches. */
typedef struct lam_tally {
    uint64_t listed;   /* rows that got a shortlist */
    uint64_t loaded;   /* rows that a scorer loaded */
    uint64_t in_runs;  /* patches of units or probes that were scored in one run */
    uint64_t visited;  /* patches that were scored one by one */
    uint64_t gaps;     /* of sketches, once for each patch of either kind */
    uint64_t measured; /* units */
} lam_tally;

/* One thread's room. A visit is a row's to a patch. */
typedef struct lam_workspace {
    _Alignas(64) const lam_patches *patches; /* no two threads share a line of the cache */
    lam_batch rows;
    lam_tally tally;

    uint32_t block_rows;
    lam_query *queries, **listed, **left_over;
    float *scratch; /* the scorer's */

    size_t stride;
    float *tile_scores; /* LAM_TILE_ROWS x stride */
    uint32_t *found;

    uint32_t most_visits;
    uint32_t *visit_starts;             /* by row */
    uint32_t *visit_patches, *visitors; /* by visit */
    lam_lazy_floats visit_scores;
    lam_buckets by_patch;
} lam_workspace;

/* Rows that one scorer has loaded. */
typedef struct lam_party {
    const lam_scorer *scorer;
    const lam_segment *codebook;
    lam_query *const *queries;
    size_t count;
} lam_party;

typedef struct lam_route {
    const char *name;
    void (*search)(lam_workspace *work, const lam_party *party);
} lam_route;

/* Scores every unit. */
extern const lam_route lam_exhaustive_route;
/* Scores every unit for many rows at once, and measures each row's best few. The rows that this
 * does not settle take the exhaustive route. */
extern const lam_route lam_shortlist_route;
/* Scores the probes, then the patches that their radii do not rule out. */
extern const lam_route lam_probe_route;

/* Fills the winners of the rows that their lists decide, and returns a bit for each other row. */
uint64_t lam_settle_shortlists(const lam_patches *patches, const lam_shortlists *lists,
                               size_t count, bool wants_seconds, lam_winner *winners,
                               lam_tally *tally);

/* The rows that share each patch while it is in the cache. */
uint32_t lam_block_rows(const lam_patches *patches);
bool lam_workspace_create(lam_workspace *work, const lam_patches *patches, lam_error *err);
void lam_workspace_release(lam_workspace *work);

#endif
