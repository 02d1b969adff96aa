#include "layers/som/views/preview.h"

#include <string.h>

#include "base/memory.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/clusters/summary.h"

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
    const uint32_t units = lam_grid_units(&map->som->grid);
    double *hits = lam_summary_hits(map, err), winners = 0;
    bool ok = hits != NULL;
    for (uint32_t unit = 0; ok && unit < units; unit++) {
        winners += hits[unit] > 0;
        clusters[unit] = -1;
    }
    lam_partition found = {0};
    if (winners > 0 && winners * units * map->som->features <= MAX_CLUSTERING_WORK)
        ok = lam_map_partition(map, hits, &found, err) &&
             memcpy(clusters, found.of_unit, units * sizeof *clusters);
    lam_partition_release(&found);
    free(hits);
    return ok;
}
