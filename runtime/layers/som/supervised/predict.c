/* A supervised map's predictions for rows, and how good they are. */
#include "layers/som/supervised/targets.h"

#include "base/memory.h"
#include "model/apply/answers.h"

/* Each unit's likeliest class, to free(). A config that serves as a model has no shares, unless its
 * weights are from a map that learned them. */
static uint32_t *choose_classes(const lam_som *som, const float *targets, lam_error *err)
{
    if (targets[lam_likeliest_class(targets, som->target_count)] <= 0) {
        (void)lam_fail_at(err, LAM_E_INPUT, lam_node_place(som->layer.keys),
                          "this map has not learned its target yet; train it first");
        return NULL;
    }
    uint32_t *classes = lam_alloc(lam_grid_units(&som->grid), sizeof *classes, err);
    for (size_t unit = 0; classes && unit < lam_grid_units(&som->grid); unit++)
        classes[unit] = lam_likeliest_class(targets + unit * som->target_count, som->target_count);
    return classes;
}

static bool score_classes(const lam_map *map, const lam_matched *data, const float *targets,
                          const lam_target_moments *moments, json_t *metrics, lam_error *err)
{
    uint32_t *classes = choose_classes(map->som, targets, err);
    if (!classes)
        return false;
    double right = 0;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        const uint32_t unit = data->winners[row].unit;
        if (unit != LAM_NO_UNIT && classes[unit] == data->table->labels.of_row[row])
            right += lam_batch_weight(&data->rows, row);
    }
    free(classes);
    lam_share_sum(&data->share, &right, 1);
    lam_model_put_number(map->stage.model, metrics, "accuracy", right / moments->rows);
    return true;
}

/* Several targets share one figure: the mean of their R^2, and the root of all their squares. A row
 * with no winner is given the mean. */
static void score_numbers(const lam_map *map, const lam_matched *data, const float *targets,
                          const lam_target_moments *moments, json_t *metrics)
{
    const size_t count = map->som->target_count;
    double r2 = 0, all_squares = 0;
    for (size_t i = 0; i < count; i++) {
        double squares = 0;
        for (uint64_t row = 0; row < data->rows.count; row++) {
            const size_t unit = data->winners[row].unit;
            const double guess =
                unit == LAM_NO_UNIT ? moments->means[i] : targets[unit * count + i];
            const double gap = guess - data->table->targets.values[row * count + i];
            squares += isnan(gap) ? 0 : lam_batch_weight(&data->rows, row) * gap * gap;
        }
        lam_share_sum(&data->share, &squares, 1);
        squares /= moments->rows;
        r2 += moments->variances[i] > 0 ? 1 - squares / moments->variances[i] : squares == 0;
        all_squares += squares;
    }
    lam_model_put_number(map->stage.model, metrics, "r2", r2 / (double)count);
    lam_model_put_number(map->stage.model, metrics, "rmse", sqrt(all_squares / (double)count));
}

bool lam_targets_score(const lam_map *map, const lam_matched *data, json_t *metrics, lam_error *err)
{
    lam_target_moments moments = {0};
    float *targets = lam_som_targets(map->som, err);
    bool ok = targets && lam_target_moments_take(map->som, data, &moments, err);
    if (ok && moments.rows == 0)
        lam_notify(&map->stage.model->listener, LAM_WARNING,
                   "no row has a target, so the predictions cannot be scored");
    else if (ok && map->som->predicts_classes)
        ok = score_classes(map, data, targets, &moments, metrics, err);
    else if (ok)
        score_numbers(map, data, targets, &moments, metrics);
    free(moments.means);
    free(targets);
    return ok;
}

size_t lam_targets_column_count(const lam_som *som)
{
    return som->targets ? 1 + som->predicts_classes : 0;
}

bool lam_targets_column(const lam_map *map, size_t index, lam_map_column *column, lam_error *err)
{
    const lam_som *som = map->som;
    column->name = index == 0 ? "predicted" : "confidence";
    column->meaning = index == 0 ? "The target that each unit predicts for its rows."
                                 : "The chance that a unit's prediction is right.";
    float *targets = lam_som_targets(som, err);
    column->values = lam_alloc(lam_grid_units(&som->grid), sizeof(float), err);
    const bool is_class = som->predicts_classes && index == 0;
    const bool ok =
        targets && column->values &&
        (!is_class || lam_strings_add_all(&column->categories, lam_map_labels(map), err));
    for (size_t unit = 0; ok && unit < lam_grid_units(&som->grid); unit++) {
        const float *own = targets + unit * som->target_count;
        const uint32_t best =
            som->predicts_classes ? lam_likeliest_class(own, som->target_count) : 0;
        column->values[unit] = is_class ? (float)best : own[best];
    }
    free(targets);
    return ok;
}

static bool answer_classes(const lam_map *map, const lam_winner *winners, const float *targets,
                           lam_answers *answers, lam_error *err)
{
    uint32_t *classes = choose_classes(map->som, targets, err);
    if (!classes)
        return false;
    int32_t *predicted = lam_answers_add_codes(answers, "predicted", lam_map_labels(map), err);
    float *confidence = lam_answers_add_numbers(answers, "confidence", err);
    const bool ok = predicted && confidence;
    for (uint64_t row = 0; ok && row < answers->rows; row++) {
        const size_t unit = winners[row].unit;
        predicted[row] = unit == LAM_NO_UNIT ? -1 : (int32_t)classes[unit];
        confidence[row] =
            unit == LAM_NO_UNIT ? NAN : targets[unit * map->som->target_count + classes[unit]];
    }
    free(classes);
    return ok;
}

static bool answer_numbers(const lam_som *som, const lam_winner *winners, const float *targets,
                           lam_answers *answers, lam_error *err)
{
    for (uint32_t i = 0; i < som->target_count; i++) {
        char name[sizeof "predicted_" + LAM_MAX_DIGITS] = "predicted";
        if (som->target_count > 1)
            (void)snprintf(name, sizeof name, "predicted_%u", i);
        float *predicted = lam_answers_add_numbers(answers, name, err);
        if (!predicted)
            return false;
        for (uint64_t row = 0; row < answers->rows; row++) {
            const size_t unit = winners[row].unit;
            predicted[row] = unit == LAM_NO_UNIT ? NAN : targets[unit * som->target_count + i];
        }
    }
    return true;
}

bool lam_targets_answer(const lam_map *map, const lam_winner *winners, lam_answers *answers,
                        lam_error *err)
{
    float *targets = lam_som_targets(map->som, err);
    const bool ok = targets && (map->som->predicts_classes
                                    ? answer_classes(map, winners, targets, answers, err)
                                    : answer_numbers(map->som, winners, targets, answers, err));
    free(targets);
    return ok;
}
