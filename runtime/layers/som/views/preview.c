#include "layers/som/views/preview.h"

#include <string.h>

#include "base/memory.h"
#include "layers/som/answers/clusters.h"
#include "layers/som/answers/statistics.h"

enum { ROWS_PER_UNIT = 30, MAX_SAMPLED_VALUES = 1 << 23 };
#define MAX_CLUSTERING_WORK 4e9

bool lam_map_preview_labels(lam_map *map, int32_t *labels, lam_error *err)
{
    const uint64_t units = lam_grid_units(&map->som->grid);
    const uint64_t rows =
        LAM_MIN(ROWS_PER_UNIT * units, LAM_MAX(MAX_SAMPLED_VALUES / map->som->features, 1));
    lam_matched drawn = {0};
    lam_vote vote = {0};
    bool ok =
        lam_matched_draw(map, &map->data, "preview", rows, &drawn, err) &&
        lam_matched_whiten(map, &drawn, err) && lam_matched_search(map, &drawn, NULL, err) &&
        lam_vote_by_unit(map, &drawn, &(lam_categories){drawn.own_labels, *lam_map_labels(map)},
                         &drawn.share, &vote, err);
    if (ok)
        memcpy(labels, vote.choices, units * sizeof *labels);
    free(vote.choices);
    lam_matched_release(&drawn);
    return ok;
}

bool lam_map_preview_clusters(const lam_map *map, int32_t *clusters, lam_error *err)
{
    const lam_som *som = map->som;
    uint32_t units = lam_grid_units(&som->grid);
    SomNeuron *neurons = lam_som_neurons(som, err);
    double *hits = lam_alloc(units, sizeof *hits, err);
    float *weights = lam_som_weights(som, err);
    bool ok = neurons && hits && weights;
    double winners = 0;
    for (uint32_t unit = 0; ok && unit < units; unit++) {
        hits[unit] = neurons[unit].hits;
        winners += hits[unit] > 0;
        clusters[unit] = -1;
    }
    lam_batch codebook = lam_map_codebook(map, weights);
    uint32_t count = 0;
    if (winners > 0 && winners * units * som->features <= MAX_CLUSTERING_WORK)
        ok = lam_cluster_units(codebook, hits, som->clusters, clusters, &count, err) &&
             lam_adopt_nearest(codebook, som->distance, clusters, err);
    free(weights);
    free(hits);
    free(neurons);
    return ok;
}
