#include "layers/som/sparse/answers.h"

#include "base/threads.h"
#include "layers/som/answers/answers.h"
#include "layers/som/sparse/measure.h"

/* Rows are summed in slabs whose bounds follow from their count alone, and the slabs in order. */
enum { SLABS = 64 };
/* So many rows stay in the cache while they meet one unit after the other. */
enum { BLOCK_ROWS = 256 };

bool lam_sparse_variance_explained(const lam_matched *data, lam_batch codebook,
                                   const lam_share *share, double *explained, lam_error *err)
{
    const lam_batch *rows = &data->rows;
    lam_measured_units units = {codebook, LAM_EUCLIDEAN, NULL};
    if (!lam_units_measure(&units, err))
        return false;
    double slabs[SLABS][2], sums[2] = {0}; /* of the weights, and of the squared residuals */
#pragma omp parallel for num_threads(lam_threads_for((double)data->table->total_entries))
    for (size_t slab = 0; slab < SLABS; slab++) {
        double mass = 0, squares = 0;
        for (uint64_t row = rows->count * slab / SLABS; row < rows->count * (slab + 1) / SLABS;
             row++) {
            const double weight = lam_batch_weight(rows, row);
            mass += weight;
            squares += weight * lam_sparse_measure(&units, lam_csr_row(rows->sparse, row),
                                                   data->winners[row].unit);
        }
        slabs[slab][0] = mass;
        slabs[slab][1] = squares;
    }
    free(units.squares);
    for (size_t slab = 0; slab < SLABS; slab++) {
        sums[0] += slabs[slab][0];
        sums[1] += slabs[slab][1];
    }
    lam_share_sum(share, sums, LAM_COUNT(sums));
    double spread = 0;
    for (uint32_t feature = 0; feature < rows->features; feature++)
        spread += sums[0] * pow(data->table->summaries[feature].deviation, 2);
    *explained = spread > 0 ? 1 - sums[1] / spread : sums[1] == 0;
    return true;
}

bool lam_sparse_distances(lam_batch rows, lam_batch codebook, lam_distance distance,
                          float *distances, lam_error *err)
{
    lam_measured_units units = {codebook, distance, NULL};
    if (!lam_units_measure(&units, err))
        return false;
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(lam_threads_for(16.0 * rows.count * codebook.count))
    for (uint64_t first = 0; first < rows.count; first += BLOCK_ROWS)
        for (uint32_t unit = 0; unit < codebook.count; unit++)
            for (uint64_t row = first; row < LAM_MIN(first + BLOCK_ROWS, rows.count); row++)
                distances[row * codebook.count + unit] = lam_sparse_distance(
                    distance, lam_sparse_measure(&units, lam_csr_row(rows.sparse, row), unit));
    free(units.squares);
    return true;
}

uint64_t lam_sparse_counted_rows(const lam_table *table)
{
    enum { MAX_CHOSEN_WEIGHTS = 1 << 27, UNITS_PER_ROOT = 5 };
    const uint64_t root = MAX_CHOSEN_WEIGHTS / table->features / UNITS_PER_ROOT;
    return table->sparse.starts ? root * root : UINT64_MAX;
}

const char *lam_map_needs_dense(const lam_stage *stage)
{
    const lam_map *map = (const lam_map *)stage;
    const lam_som *som = map->som;
    if (som->distance != LAM_EUCLIDEAN && som->distance != LAM_COSINE)
        return "this `distance` compares every feature; use euclidean or cosine";
    if (map->algorithm == LAM_ONLINE && !lam_model_is_opened(stage->model))
        return "online training moves every weight at each row; use `algorithm: batch`";
    if (som->whitens || lam_map_has_window(map) || lam_key_find(som->layer.keys, "output"))
        return "the map has a `window`, `whiten` or `output`; remove that key";
    return NULL;
}

bool lam_map_forward_sparse(lam_stage *stage, lam_batch rows, float *outputs, lam_error *err)
{
    const lam_map *map = (const lam_map *)stage;
    const uint32_t width = map->som->grid.width;
    lam_matched data = {.rows = rows};
    const bool ok = lam_matched_search(map, &data, NULL, err);
    for (uint64_t row = 0; ok && row < rows.count; row++, outputs += LAM_SOM_OUTPUTS) {
        const uint32_t down = data.winners[row].unit / width;
        outputs[LAM_SOM_ROW] = (float)down;
        outputs[LAM_SOM_COLUMN] = (float)(data.winners[row].unit % width);
        outputs[LAM_SOM_DISTANCE] = data.winners[row].distance;
    }
    lam_matched_release(&data);
    return ok;
}
