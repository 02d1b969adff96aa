/* The true winners of sparse rows, on the CPU.
 *
 * A copy of the codebook lies in panels of units, by feature and in 16 bits, so that an entry reads
 * one short run. Its scores have a known margin. Only units within that of the best are measured.
 */
#ifndef LAM_LAYERS_SOM_SPARSE_SEARCH_H
#define LAM_LAYERS_SOM_SPARSE_SEARCH_H

#include "layers/som/native/kernels.h"
#include "layers/som/sparse/measure.h"

typedef struct lam_panel_ranking {
    lam_ranking ranking;
    float margin; /* no true score is farther from the panel's */
} lam_panel_ranking;

typedef struct lam_sparse_search {
    /* The caller sets these, but for `units.squares`, and zeroes the rest. */
    const lam_cpu_kernels *kernels;
    lam_measured_units units;

    uint32_t panel_count, chunk_rows;
    int32_t *words;
    float *steps, *biases;
    float *largest_biases;       /* per panel */
    lam_panel_ranking *rankings; /* panels x the rows of a chunk */
} lam_sparse_search;

/* Release it whether or not this succeeds. */
bool lam_sparse_search_create(lam_sparse_search *search, lam_error *err);
void lam_sparse_search_release(lam_sparse_search *search);

/* Copies the codebook as it now stands. */
bool lam_sparse_search_prepare(lam_sparse_search *search, lam_error *err);

/* Searches `count` rows: those that `picks` lists, or else the first. Unless it is `whole`, it sets
 * only each winner's `unit`, for which most rows need not be measured at all. */
void lam_sparse_search_run(const lam_sparse_search *search, lam_csr rows, const uint64_t *picks,
                           uint64_t count, bool whole, lam_winner *winners);

#endif
