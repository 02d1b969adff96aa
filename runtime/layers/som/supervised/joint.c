#include "layers/som/supervised/joint.h"

#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "layers/som/missing.h"

/* The cosine distance sees only a vector's direction, so its targets grow with its length. */
static double length_of(const lam_som *som, const float *values, uint32_t count)
{
    const double length = som->distance == LAM_COSINE ? lam_known_length(values, count) : 0;
    return length > 0 ? length : 1;
}

/* A dense row has no indices. */
static lam_sparse_row entries_of(const lam_batch *rows, uint64_t row)
{
    return lam_batch_is_sparse(rows)
               ? lam_csr_row(rows->sparse, row)
               : (lam_sparse_row){NULL, rows->values + row * rows->features, rows->features};
}

/* Per feature, over its present values in all processes: the mean of their gaps from `origins`, or
 * of the squares of those. `means` has room for as many weights after it. */
static void average_gaps(const lam_map *map, const double *origins, bool squares, double *means)
{
    const lam_batch *rows = &map->data.rows;
    const size_t features = rows->features;
    double *weights = means + features;
    memset(means, 0, 2 * features * sizeof *means);
    for (uint64_t row = 0; row < rows->count; row++) {
        const lam_sparse_row entries = entries_of(rows, row);
        const double weight = lam_batch_weight(rows, row);
        const double length = length_of(map->som, entries.values, entries.count);
        for (uint32_t k = 0; k < entries.count; k++) {
            const size_t i = entries.indices ? entries.indices[k] : k;
            const double gap = entries.values[k] / length - origins[i];
            means[i] += isnan(gap) ? 0 : weight * (squares ? gap * gap : gap);
            weights[i] += isnan(gap) ? 0 : weight;
        }
    }
    lam_share_sum(&map->data.share, means, 2 * features);
    for (size_t i = 0; i < features; i++) {
        const double zeros =
            lam_batch_is_sparse(rows) ? fmax(map->data.table->total_weight - weights[i], 0) : 0;
        const double sum = means[i] + zeros * (squares ? origins[i] * origins[i] : -origins[i]);
        means[i] = weights[i] + zeros > 0 ? sum / (weights[i] + zeros) : 0;
    }
}

/* The usual distance between two rows, by features that are normal or else tell one class. */
static double usual_distance(lam_distance distance, const double *variances, size_t count,
                             bool are_classes)
{
    double total = 0, gaps = 0, widest = 0;
    for (size_t i = 0; i < count; i++) {
        const double gap = M_2_SQRTPI * sqrt(variances[i]);
        total += variances[i];
        gaps += gap;
        widest = fmax(widest, gap);
    }
    if (distance == LAM_MANHATTAN)
        return are_classes ? 2 * total : gaps;
    if (distance == LAM_CHEBYSHEV)
        return are_classes ? total : widest;
    return sqrt(2 * total);
}

static bool choose_gains(const lam_map *map, lam_joint *joint, lam_error *err)
{
    const lam_som *som = map->som;
    double *means = lam_alloc(3 * (uint64_t)som->features, sizeof *means, err);
    if (!means)
        return false;
    double *variances = means + som->features;
    average_gaps(map, means, false, variances);
    memcpy(means, variances, som->features * sizeof *means);
    average_gaps(map, means, true, variances);
    const double of_features = usual_distance(som->distance, variances, som->features, false);
    free(means);

    /* Numbers are first brought to one spread. */
    const double *own = joint->moments.variances;
    for (uint32_t i = 0; i < som->target_count; i++)
        joint->gains[i] = som->predicts_classes ? own[i] : own[i] > 0;
    const double of_targets =
        usual_distance(som->distance, joint->gains, som->target_count, som->predicts_classes);
    const double odds = map->target_weight / (1 - map->target_weight);
    const bool adds_squares = som->distance == LAM_EUCLIDEAN || som->distance == LAM_COSINE;
    const double gain = of_features > 0 && of_targets > 0
                            ? (adds_squares ? sqrt(odds) : odds) * of_features / of_targets
                            : 1;
    for (uint32_t i = 0; i < som->target_count; i++)
        joint->gains[i] = som->predicts_classes || own[i] == 0 ? gain : gain / sqrt(own[i]);
    return true;
}

static float scaled_target(const lam_map *map, const lam_joint *joint, uint64_t row, uint32_t index)
{
    const lam_som *som = map->som;
    const lam_table *table = map->data.table;
    if (!lam_has_target(som, table, row))
        return NAN;
    const double target = som->predicts_classes
                              ? (float)(table->labels.of_row[row] == index)
                              : table->targets.values[row * som->target_count + index];
    return (float)((target - joint->moments.means[index]) * joint->gains[index]);
}

static bool join_dense_rows(const lam_map *map, lam_joint *joint, lam_error *err)
{
    const lam_batch *rows = &map->data.rows;
    const size_t features = joint->rows.features;
    joint->rows.values = joint->values =
        lam_alloc_aligned(rows->count * features, sizeof(float), err);
    joint->rows.has_missing = rows->has_missing || joint->moments.has_missing;
    if (!joint->values)
        return false;
#pragma omp parallel for num_threads(lam_threads_for((double)rows->count *(double)features))
    for (uint64_t row = 0; row < rows->count; row++) {
        float *joined = joint->values + row * features;
        memcpy(joined, rows->values + row * rows->features, rows->features * sizeof *joined);
        const float length = (float)length_of(map->som, joined, rows->features);
        for (uint32_t i = 0; i < map->som->target_count; i++)
            joined[rows->features + i] = length * scaled_target(map, joint, row, i);
    }
    return true;
}

static bool join_sparse_rows(const lam_map *map, lam_joint *joint, lam_error *err)
{
    const lam_som *som = map->som;
    const lam_batch *rows = &map->data.rows;
    for (uint64_t row = 0; row < rows->count; row++) {
        const lam_sparse_row own = lam_csr_row(rows->sparse, row);
        const float length = (float)length_of(som, own.values, own.count);
        if (!lam_csr_store_reserve(&joint->entries, own.count + som->target_count, err))
            return false;
        for (uint32_t k = 0; k < own.count; k++)
            lam_csr_store_put(&joint->entries, own.indices[k], own.values[k]);
        for (uint32_t i = 0; lam_has_target(som, map->data.table, row) && i < som->target_count;
             i++)
            lam_csr_store_put(&joint->entries, rows->features + i,
                              length * scaled_target(map, joint, row, i));
        if (!lam_csr_store_end_row(&joint->entries, LAM_REPEATS_ADD, err))
            return false;
    }
    joint->rows.sparse = lam_csr_of(&joint->entries);
    return true;
}

static bool join_rows(const lam_map *map, lam_joint *joint, lam_error *err)
{
    const lam_batch *rows = &map->data.rows;
    joint->rows = (lam_batch){.count = rows->count,
                              .features = rows->features + map->som->target_count,
                              .weights = rows->weights};
    return (lam_batch_is_sparse(rows) ? join_sparse_rows : join_dense_rows)(map, joint, err);
}

static bool create_blocks(const lam_map *map, lam_joint *joint, lam_error *err)
{
    static const lam_layer_type bare_type = {.name = "som", .size = sizeof(lam_layer)};
    const uint32_t features = joint->rows.features;
    const lg_constant constants[] = {{"WIDTH", map->som->grid.width},
                                     {"HEIGHT", map->som->grid.height},
                                     {"FEATURES", features},
                                     {"MASKED_FEATURES", joint->rows.has_missing ? features : 1},
                                     {0}};
    joint->layer = lam_alloc(1, sizeof *joint->layer, err);
    if (!joint->layer)
        return false;
    joint->layer->type = &bare_type;
    if (!lam_schema_load("som/layout.yaml", constants, &joint->layer->schema, err) ||
        !lam_model_attach(map->stage.model, err))
        return false;
    joint->codebook = lam_layer_add_block(joint->layer, "SomCodebook", LAM_SCRATCH, 0);
    joint->sums = lam_layer_add_block(joint->layer, "SomSums", LAM_SCRATCH, 0);
    return lam_layer_allocate(joint->layer, map->som->layer.gpu, err);
}

bool lam_joint_create(const lam_map *map, lam_joint **joint, lam_error *err)
{
    lam_joint *made = *joint = lam_alloc(1, sizeof *made, err);
    return made && (made->gains = lam_alloc(map->som->target_count, sizeof(double), err)) &&
           lam_target_moments_take(map->som, &map->data, &made->moments, err) &&
           choose_gains(map, made, err) && join_rows(map, made, err) &&
           create_blocks(map, made, err);
}

void lam_joint_destroy(lam_joint **joint)
{
    lam_joint *dying = *joint;
    if (!dying)
        return;
    lam_layer_destroy(&dying->layer);
    free(dying->values);
    lam_csr_store_free(&dying->entries);
    free(dying->moments.means);
    free(dying->gains);
    free(dying);
    *joint = NULL;
}

bool lam_joint_join(const lam_map *map, lam_error *err)
{
    const lam_som *som = map->som;
    const lam_joint *joint = map->joint;
    const size_t units = lam_grid_units(&som->grid), features = som->features;
    float *weights = lam_som_weights(som, err), *targets = lam_som_targets(som, err);
    float *joined = lam_alloc(joint->codebook->bytes, 1, err);
    bool ok = weights && targets && joined;
    for (size_t unit = 0; ok && unit < units; unit++) {
        float *vector = joined + unit * joint->rows.features;
        memcpy(vector, weights + unit * features, features * sizeof *vector);
        const double length = length_of(som, vector, som->features);
        for (uint32_t i = 0; i < som->target_count; i++)
            vector[features + i] =
                (float)((targets[unit * som->target_count + i] - joint->moments.means[i]) *
                        joint->gains[i] * length);
    }
    ok = ok && lam_block_put(joint->codebook, "weights", joined, err);
    free(weights);
    free(targets);
    free(joined);
    return ok;
}

/* What the layer shows of an epoch while it trains. */
static bool copy_hits(const lam_map *map, float *room, lam_error *err)
{
    const lam_block *from = map->joint->sums;
    lam_block *to = map->som->sums;
    return lam_block_get(from, "rows", room, err) && lam_block_put(to, "rows", room, err) &&
           lam_block_get(from, "distances", room, err) && lam_block_put(to, "distances", room, err);
}

/* Shares stay shares, whatever rounding and the cosine's lengths have done to them. */
static void normalize_shares(float *shares, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += shares[i] = fmaxf(shares[i], 0);
    for (uint32_t i = 0; total > 0 && i < count; i++)
        shares[i] = (float)(shares[i] / total);
}

bool lam_joint_split(const lam_map *map, lam_error *err)
{
    const lam_som *som = map->som;
    const lam_joint *joint = map->joint;
    const size_t units = lam_grid_units(&som->grid), features = som->features;
    float *weights = lam_alloc(units * features, sizeof(float), err);
    float *targets = lam_alloc(units * som->target_count, sizeof(float), err);
    float *joined = lam_alloc(joint->codebook->bytes, 1, err);
    bool ok =
        weights && targets && joined && lam_block_get(joint->codebook, "weights", joined, err);
    for (size_t unit = 0; ok && unit < units; unit++) {
        const float *vector = joined + unit * joint->rows.features;
        float *own = targets + unit * som->target_count;
        memcpy(weights + unit * features, vector, features * sizeof *vector);
        const double length = length_of(som, vector, som->features);
        for (uint32_t i = 0; i < som->target_count; i++)
            own[i] = (float)(joint->moments.means[i] +
                             vector[features + i] / (joint->gains[i] * length));
        if (som->predicts_classes)
            normalize_shares(own, som->target_count);
    }
    ok = ok && lam_block_put(som->codebook, "weights", weights, err) &&
         lam_block_put(som->targets, "targets", targets, err) && copy_hits(map, joined, err);
    free(weights);
    free(targets);
    free(joined);
    return ok;
}
