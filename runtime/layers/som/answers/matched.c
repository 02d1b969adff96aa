/* From a table to its winners, for training and for new data alike. */
#include <string.h>

#include "base/file.h"
#include "base/pages.h"
#include "data/sparse/sample.h"
#include "data/table/draw.h"
#include "layers/som/answers/answers.h"
#include "layers/som/rows/rows.h"
#include "layers/som/sparse/engines.h"

/* The windows that a map's figures are taken on. */
enum { MEASURED_PER_UNIT = 256, MAX_MEASURED_VALUES = 1 << 25 };
/* Windows are drawn from this many samples, since each must go through the layers before. */
enum { MAX_DRAWN_SAMPLES = 4096, PICKED_VALUES = 1 << 24, SHARED_AT_ONCE = 1 << 13 };

bool lam_matched_open(const lam_map *map, const lam_table *table, lam_matched *data, lam_error *err)
{
    lam_model *model = map->stage.model;
    if (data->table)
        return true;
    const bool is_training = table == model->table;
    data->table = table;
    data->share = is_training ? model->share : (lam_share){0};
    /* The engine keeps whole rows itself, but must cut windows again in each epoch. */
    const lam_feed_desc desc = {model, map->stage.first, lam_table_rows(table),
                                is_training && lam_map_has_window(map) && map->stage.learns};
    lam_batch all;
    return lam_feed_open(&data->feed, &desc, err) &&
           (lam_map_has_window(map) || lam_feed_all(&data->feed, &all, err));
}

/* Each value is set in one process and zero in the others. */
static void share_floats(const lam_share *share, float *values, size_t count)
{
    double part[SHARED_AT_ONCE];
    for (size_t first = 0; share->count > 1 && first < count; first += SHARED_AT_ONCE) {
        size_t length = LAM_MIN(SHARED_AT_ONCE, count - first);
        for (size_t i = 0; i < length; i++)
            part[i] = values[first + i];
        lam_share_sum(share, part, length);
        for (size_t i = 0; i < length; i++)
            values[first + i] = (float)part[i];
    }
}

/* Cuts `each` windows out of every sample that was drawn. */
static bool cut_drawn(const lam_map *map, lam_matched *data, const lam_draw *plan,
                      const char *purpose, uint64_t each, float *values, lam_error *err)
{
    const lam_som *som = map->som;
    const uint64_t size = lam_shape_size(som->layer.input),
                   group = LAM_MAX(PICKED_VALUES / size, 1);
    float *samples = lam_alloc(LAM_MIN(group, plan->count) * size, sizeof *samples, err);
    uint64_t *places = lam_alloc(each, sizeof *places, err);
    bool ok = samples && places;
    for (uint64_t i = plan->first; ok && i < plan->end; i++) {
        const uint64_t within = (i - plan->first) % group;
        ok = within > 0 || lam_feed_pick(&data->feed, plan->picks + i,
                                         LAM_MIN(group, plan->end - i), samples, err);
        lam_random random = lam_random_stream(map->stage.model->seed, purpose, i + 1);
        lam_random_sample(&random, lam_som_rows_per_sample(som), each, places);
        for (uint64_t j = 0; ok && j < each; j++)
            lam_som_cut_window(som, samples + within * size, places[j],
                               values + (i * each + j) * som->features);
    }
    free(places);
    free(samples);
    return ok;
}

static bool label_drawn(const lam_table *table, const lam_share *share, const lam_draw *plan,
                        lam_matched *drawn, lam_error *err)
{
    float *labels = lam_alloc(plan->count, sizeof *labels, err);
    drawn->rows.labels = drawn->own_labels = lam_alloc(plan->count, sizeof(uint32_t), err);
    const bool ok = labels && drawn->own_labels;
    for (uint64_t i = plan->first; ok && i < plan->end; i++)
        labels[i] = (float)(int32_t)table->labels.of_row[plan->picks[i]];
    if (ok)
        share_floats(share, labels, plan->count);
    for (uint64_t i = 0; ok && i < plan->count; i++)
        drawn->own_labels[i] = (uint32_t)(int32_t)labels[i];
    free(labels);
    return ok;
}

static bool draw_sparse(const lam_table *table, const lam_share *share, lam_draw *plan,
                        lam_matched *drawn, lam_error *err)
{
    bool ok = lam_sparse_sample(table, plan, share, &drawn->own_sparse, err);
    drawn->rows = (lam_batch){.count = plan->count,
                              .features = table->features,
                              .sparse = lam_csr_of(&drawn->own_sparse)};
    ok = ok && (!table->labels.of_row || label_drawn(table, share, plan, drawn, err));
    free(plan->picks);
    return ok;
}

bool lam_matched_draw(const lam_map *map, lam_matched *data, const char *purpose, uint64_t most,
                      lam_matched *drawn, lam_error *err)
{
    const lam_model *model = map->stage.model;
    const lam_table *table = data->table;
    const lam_share share = table == model->table ? model->share : (lam_share){0};
    const uint64_t features = map->som->features;
    const uint64_t each =
        LAM_MIN(lam_divide_up(most, LAM_MIN(table->total_rows, MAX_DRAWN_SAMPLES)),
                lam_som_rows_per_sample(map->som));
    lam_draw plan;
    if (!lam_table_draw(table, &share, lam_random_stream(model->seed, purpose, 0),
                        lam_divide_up(most, each), &plan, err))
        return false;
    if (table->sparse.starts)
        return draw_sparse(table, &share, &plan, drawn, err);
    float *values = drawn->own_values = lam_alloc(plan.count * each, features * sizeof(float), err);
    drawn->rows = (lam_batch){.count = plan.count * each,
                              .features = map->som->features,
                              .values = values,
                              .has_missing = data->feed.samples.has_missing};
    bool ok = values != NULL;
    if (lam_map_has_window(map))
        ok = ok && cut_drawn(map, data, &plan, purpose, each, values, err);
    else
        ok = ok &&
             lam_feed_pick(&data->feed, plan.picks + plan.first, plan.end - plan.first,
                           values + plan.first * features, err) &&
             (!table->labels.of_row || label_drawn(table, &share, &plan, drawn, err));
    if (ok)
        share_floats(&share, values, drawn->rows.count * features);
    free(plan.picks);
    return ok;
}

bool lam_matched_whiten(const lam_map *map, lam_matched *drawn, lam_error *err)
{
    return lam_som_whiten(map->som, drawn->own_values, drawn->rows.count, err);
}

bool lam_matched_fill(const lam_map *map, const lam_table *table, lam_matched *data, lam_error *err)
{
    const lam_som *som = map->som;
    if (!lam_matched_open(map, table, data, err))
        return false;
    if (data->rows.values || lam_batch_is_sparse(&data->rows))
        return true;
    if (lam_map_has_window(map)) {
        const uint64_t most =
            LAM_MIN((uint64_t)MEASURED_PER_UNIT * LAM_MAX(lam_grid_units(&som->grid), 256),
                    LAM_MAX(MAX_MEASURED_VALUES / som->features, 1));
        data->share = (lam_share){0};
        return lam_matched_draw(map, data, "measured windows", most, data, err) &&
               lam_matched_whiten(map, data, err);
    }
    if (!lam_feed_all(&data->feed, &data->rows, err))
        return false;
    data->rows.weights = table->row_weights;
    if (!som->whitens)
        return true;
    const uint64_t count = data->rows.count * som->features;
    data->own_values = lam_alloc(count, sizeof(float), err);
    if (!data->own_values)
        return false;
    data->rows.values = memcpy(data->own_values, data->rows.values, count * sizeof(float));
    return lam_matched_whiten(map, data, err);
}

bool lam_map_create_engine(const lam_map *map, lam_engine_desc desc, lam_engine **engine,
                           lam_error *err)
{
    if (!lam_model_attach(map->stage.model, err))
        return false;
    desc.grid = map->som->grid;
    desc.distance = map->som->distance;
    desc.codebook = desc.codebook ? desc.codebook : map->som->codebook;
    if (lam_batch_is_sparse(&desc.rows))
        return desc.codebook->buffer ? lam_sparse_vulkan_engine_create(&desc, engine, err)
                                     : lam_sparse_native_engine_create(&desc, NULL, engine, err);
    return desc.codebook->buffer ? lam_vulkan_engine_create(&desc, engine, err)
                                 : lam_native_engine_create(&desc, engine, err);
}

static bool reserve_winners(lam_matched *data, lam_error *err)
{
    const size_t size = data->rows.count * sizeof(lam_winner);
    if (!data->winners && (data->winners = lam_pages_alloc(size)))
        lam_pages_touch(data->winners, size);
    return data->winners || lam_fail_memory(err);
}

bool lam_matched_search(const lam_map *map, lam_matched *data, lam_engine *engine, lam_error *err)
{
    lam_engine *own = NULL;
    if (!reserve_winners(data, err) ||
        (!engine && !lam_map_create_engine(map, (lam_engine_desc){.rows = data->rows}, &own, err)))
        return false;
    engine = engine ? engine : own;
    const bool ok = engine->ops->search(engine, data->winners, err);
    if (own)
        own->ops->destroy(own);
    return ok;
}

bool lam_map_match(const lam_map *map, const lam_table *table, lam_matched *data, lam_error *err)
{
    return lam_matched_fill(map, table, data, err) && lam_matched_search(map, data, NULL, err);
}

void lam_matched_release(lam_matched *data)
{
    lam_feed_close(&data->feed);
    free(data->own_values);
    lam_csr_store_free(&data->own_sparse);
    free(data->own_labels);
    free(data->winners);
    *data = (lam_matched){0};
}

bool lam_add_short_names(lam_strings *names, const lam_strings *paths, lam_error *err)
{
    const char *first = paths->count > 0 ? lam_strings_at(paths, 0) : "";
    size_t length = (size_t)(lam_path_name(first) - first);
    for (size_t i = 1; i < paths->count; i++) {
        while (length > 0 &&
               (first[length - 1] != '/' || strncmp(first, lam_strings_at(paths, i), length) != 0))
            length--;
    }
    for (size_t i = 0; i < paths->count; i++)
        if (!lam_strings_add(names, lam_strings_at(paths, i) + length, err))
            return false;
    return true;
}
