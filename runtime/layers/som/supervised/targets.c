/* A supervised map's keys, and the moments of its targets. */
#include "layers/som/supervised/targets.h"

#include "base/memory.h"

enum { MAX_TARGETS = 4096 };
/* Units that their neighbours still pull at the end would blur the borders between classes. */
static const double last_sigma = 0.3, max_target_weight = 0.99;

void lam_targets_configure(lam_map *map, lam_node *data)
{
    lam_som *som = map->som;
    lam_node *weight = lam_key_find(som->layer.keys, "target_weight");
    som->is_supervised = lam_key_find(data, "target") && som->layer.is_last &&
                         !lam_map_has_window(map) && !lam_key_find(som->layer.keys, "output");
    if (!som->is_supervised) {
        if (weight)
            lam_node_reject(weight, "this map has no target to weigh; name a column with "
                                    "data.target, or remove target_weight");
        return;
    }
    map->stage.takes_target_column = true;
    /* A frozen map takes no steps, but its predictions are still worth a run. */
    map->stage.learns |= &map->stage == map->stage.model->main_stage;
    map->target_weight =
        lam_key_number(som->layer.keys, "target_weight", 0.5, 0, max_target_weight);
    lam_som_prefer_last_sigma(som, last_sigma);
}

bool lam_targets_count(lam_som *som, lam_error *err)
{
    const lam_model *model = som->layer.stage->model;
    const lam_recipe *recipe = model->recipe;
    const lam_place place = lam_node_place(model->source.target);
    som->predicts_classes = recipe && recipe->target_count == 0;
    const size_t count = som->predicts_classes ? recipe->label_names.count
                         : recipe              ? recipe->target_count
                                               : 0;
    if (count > MAX_TARGETS)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "the target has %zu %s, and a map learns at most %d; check data.target",
                           count, som->predicts_classes ? "classes" : "columns", MAX_TARGETS);
    som->target_count = (uint32_t)count;
    return count > 0 || lam_fail_at(err, LAM_E_INPUT, place,
                                    "no row has a target; name a column that has values or, for "
                                    "rows in memory, set `labels` or `targets`");
}

float *lam_som_targets(const lam_som *som, lam_error *err)
{
    float *targets = lam_alloc(lam_grid_units(&som->grid), som->target_count * sizeof(float), err);
    if (targets && lam_block_get(som->targets, "targets", targets, err))
        return targets;
    free(targets);
    return NULL;
}

uint32_t lam_likeliest_class(const float *shares, uint32_t count)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = shares[i] > shares[best] ? i : best;
    return best;
}

/* A class that the map does not know has no mean. */
static void add_means(const lam_som *som, const lam_matched *data, double *sums, double counts[2])
{
    const lam_table *table = data->table;
    for (uint64_t row = 0; row < table->rows; row++) {
        const double weight = table->row_weights ? table->row_weights[row] : 1;
        const bool has_target = lam_has_target(som, table, row);
        counts[0] += has_target ? weight : 0;
        counts[1] += !has_target;
        if (has_target && som->predicts_classes && table->labels.of_row[row] < som->target_count)
            sums[table->labels.of_row[row]] += weight;
        for (uint32_t i = 0; has_target && !som->predicts_classes && i < som->target_count; i++)
            sums[i] += weight * table->targets.values[row * som->target_count + i];
    }
}

static void add_squares(const lam_som *som, const lam_table *table, lam_target_moments *moments)
{
    for (uint64_t row = 0; row < table->rows; row++) {
        const double weight = table->row_weights ? table->row_weights[row] : 1;
        for (uint32_t i = 0; lam_has_target(som, table, row) && i < som->target_count; i++) {
            const double gap =
                table->targets.values[row * som->target_count + i] - moments->means[i];
            moments->variances[i] += weight * gap * gap / moments->rows;
        }
    }
}

bool lam_target_moments_take(const lam_som *som, const lam_matched *data,
                             lam_target_moments *moments, lam_error *err)
{
    const uint32_t count = som->target_count;
    double counts[2] = {0}, *means = lam_alloc(2 * (uint64_t)count, sizeof *means, err);
    *moments = (lam_target_moments){.means = means};
    if (!means)
        return false;
    add_means(som, data, means, counts);
    lam_share_sum(&data->share, means, count);
    lam_share_sum(&data->share, counts, LAM_COUNT(counts));
    *moments = (lam_target_moments){means, means + count, counts[0], counts[1] > 0};
    for (uint32_t i = 0; moments->rows > 0 && i < count; i++) {
        means[i] /= moments->rows;
        moments->variances[i] = som->predicts_classes ? means[i] * (1 - means[i]) : 0;
    }
    if (moments->rows > 0 && !som->predicts_classes) {
        add_squares(som, data->table, moments);
        lam_share_sum(&data->share, moments->variances, count);
    }
    return true;
}

bool lam_targets_seed(lam_map *map, lam_error *err)
{
    const lam_som *som = map->som;
    const uint64_t count = (uint64_t)lam_grid_units(&som->grid) * som->target_count;
    lam_target_moments moments = {0};
    float *targets = lam_alloc(count, sizeof *targets, err);
    bool ok = targets && lam_target_moments_take(som, &map->data, &moments, err);
    if (ok && moments.rows == 0)
        ok = lam_fail_at(err, LAM_E_INPUT, lam_node_place(map->stage.model->source.target),
                         "no row has a target; name a column that has values");
    for (uint64_t i = 0; ok && i < count; i++)
        targets[i] = (float)moments.means[i % som->target_count];
    ok = ok && lam_block_put(som->targets, "targets", targets, err);
    free(moments.means);
    free(targets);
    return ok;
}
