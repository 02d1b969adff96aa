/* Online training: the rows move the map one at a time, in a new order in each epoch. */
#include <math.h>

#include "data/table/draw.h"
#include "layers/som/rows/rows.h"
#include "layers/som/training/trainer.h"

/* Windows are cut and shuffled this many values at a time, from shuffled samples. */
enum { VALUES_AT_ONCE = 1 << 24 };

static uint32_t *shuffled(uint32_t count, const float *weights, lam_random *random, lam_error *err)
{
    uint32_t *order = lam_alloc(count, sizeof *order, err);
    if (!order)
        return NULL;
    lam_epoch_rows(NULL, count, weights, random, order);
    lam_random_shuffle(random, order, count);
    return order;
}

/* The engine has `count` rows, which follow the first `before` of the epoch. */
static bool learn(lam_map *map, lam_engine *engine, uint64_t before, uint32_t count,
                  lam_random *random, lam_error *err)
{
    const double rows = (double)(map->data.table->rows * lam_som_rows_per_sample(map->som));
    const double first = (double)map->stage.progress.done * rows + (double)before;
    const double last = fmax(1, (double)map->epochs * rows - 1);
    uint32_t *order = shuffled(count, map->data.rows.weights, random, err);
    float *rates = lam_alloc(count, sizeof *rates, err);
    for (uint32_t i = 0; rates && i < count; i++)
        rates[i] = (float)lam_decay_between(map->som->decay, map->rate, (first + i) / last);
    const bool ok = order && rates &&
                    engine->ops->train_online(engine, order, rates, count, &map->neighborhood, err);
    free(order);
    free(rates);
    return ok;
}

typedef struct window_group {
    uint64_t *picks, count;
    float *samples, *windows;
} window_group;

static bool learn_group(lam_map *map, const window_group *group, uint64_t before,
                        lam_random *random, lam_error *err)
{
    const lam_som *som = map->som;
    const uint64_t each = lam_som_rows_per_sample(som), size = lam_shape_size(som->layer.input);
    const lam_batch rows = {
        .count = group->count * each, .features = som->features, .values = group->windows};
    if (!lam_feed_pick(&map->data.feed, group->picks, group->count, group->samples, err))
        return false;
    for (uint64_t i = 0; i < rows.count; i++)
        lam_som_cut_window(som, group->samples + i / each * size, i % each,
                           group->windows + i * som->features);
    lam_engine *engine = NULL;
    const bool ok = lam_som_whiten(som, group->windows, rows.count, err) &&
                    lam_map_create_engine(map, (lam_engine_desc){.rows = rows}, &engine, err) &&
                    learn(map, engine, before * each, (uint32_t)rows.count, random, err);
    if (engine)
        engine->ops->destroy(engine);
    return ok;
}

static bool learn_windows(lam_map *map, lam_random *random, lam_error *err)
{
    const lam_som *som = map->som;
    const uint64_t total = map->data.table->rows, size = lam_shape_size(som->layer.input);
    const uint64_t values = lam_som_rows_per_sample(som) * som->features;
    const uint64_t most = LAM_MIN(LAM_MAX(VALUES_AT_ONCE / LAM_MAX(values, size), 1), total);
    uint32_t *order = shuffled((uint32_t)total, map->data.table->row_weights, random, err);
    window_group group = {.picks = lam_alloc(most, sizeof(uint64_t), err),
                          .samples = lam_alloc(most * size, sizeof(float), err),
                          .windows = lam_alloc(most * values, sizeof(float), err)};
    bool ok = order && group.picks && group.samples && group.windows;
    for (uint64_t first = 0; ok && first < total; first += most) {
        group.count = LAM_MIN(most, total - first);
        for (uint64_t i = 0; i < group.count; i++)
            group.picks[i] = order[first + i];
        ok = learn_group(map, &group, first, random, err);
    }
    free(group.windows);
    free(group.samples);
    free(group.picks);
    free(order);
    return ok;
}

bool lam_map_learn_online(lam_map *map, lam_error *err)
{
    lam_random random =
        lam_random_stream(map->stage.model->seed, "shuffle", map->stage.progress.done);
    return lam_map_has_window(map)
               ? learn_windows(map, &random, err)
               : learn(map, map->engine, 0, (uint32_t)map->data.rows.count, &random, err);
}
