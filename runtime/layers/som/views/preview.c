#include "layers/som/views/preview.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/answers/clusters.h"
#include "layers/som/answers/statistics.h"

enum { ROWS_PER_UNIT = 30, MAX_SAMPLED_VALUES = 1 << 23 };
#define MAX_CLUSTERING_WORK 4e9

/* Fills the table's rows and their labels. */
static bool sample_rows(const lam_map *map, lam_table *sample, lam_error *err)
{
    const lam_table *table = map->data.table;
    uint64_t rows = LAM_MIN(table->rows, (uint64_t)ROWS_PER_UNIT * lam_grid_units(&map->som->grid));
    rows = LAM_MIN(rows, LAM_MAX(MAX_SAMPLED_VALUES / table->features, 1));
    uint64_t *picks = lam_alloc(rows, sizeof *picks, err);
    sample->values = sample->owned_values = lam_alloc(rows, table->features * sizeof(float), err);
    sample->labels.of_row = lam_alloc(rows, sizeof(uint32_t), err);
    bool ok = picks && sample->values && sample->labels.of_row;
    lam_random random = lam_random_stream(map->trainer.model->seed, "preview", 0);
    if (ok)
        lam_random_sample(&random, table->rows, rows, picks);
    for (size_t i = 0; ok && i < rows; i++) {
        memcpy(sample->owned_values + i * table->features,
               table->values + picks[i] * table->features, table->features * sizeof(float));
        sample->labels.of_row[i] = table->labels.of_row[picks[i]];
    }
    sample->rows = rows;
    sample->features = table->features;
    sample->missing = table->missing;
    free(picks);
    return ok;
}

bool lam_map_preview_labels(const lam_map *map, int32_t *labels, lam_error *err)
{
    lam_matched sample = {.table = lam_alloc(1, sizeof(lam_table), err)};
    lam_vote vote = {0};
    bool ok =
        sample.table && sample_rows(map, sample.table, err) && lam_map_match(map, &sample, err);
    if (ok) {
        lam_categories sampled = {sample.table->labels.of_row, map->data.table->labels.names};
        ok = lam_vote_by_unit(map, &sample, &sampled, &(lam_share){0}, &vote, err);
    }
    if (ok)
        memcpy(labels, vote.choices, lam_grid_units(&map->som->grid) * sizeof *labels);
    free(vote.choices);
    lam_matched_release(&sample);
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
