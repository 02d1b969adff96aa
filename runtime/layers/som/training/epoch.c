/* A map's step: one epoch. Its errors are those of the weights that it starts with. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/rows/rows.h"
#include "layers/som/supervised/joint.h"
#include "layers/som/training/trainer.h"
#include "model/kept.h"

enum { ROWS_PER_SAMPLE = 256, MIN_SAMPLE = 256, MAX_SAMPLE = 4096 };

/* What an epoch saw. These add up over processes. */
enum {
    SEEN_DISTANCE,
    SEEN_ROWS,
    SEEN_SAMPLED,
    SEEN_APART,
    SEEN_GAVE_UP,
    SEEN_REACH,
    SEEN_PAUSE,
    SEEN_PATIENCE,
    SEEN_SINGLE,
    SEEN_COUNT
};

/* Whether the engine cuts its rows itself, rather than being given `data.rows`. */
static bool cuts_windows(const lam_map *map)
{
    return lam_map_has_window(map) && map->algorithm == LAM_BATCH;
}

/* Keeps this process's part of a sample of the engine's rows in all processes. */
static bool choose_sample(lam_map *map, lam_error *err)
{
    const lam_table *table = map->data.table;
    const uint64_t each = lam_som_rows_per_sample(map->som);
    uint64_t total = table->total_rows * each, first = table->first_row * each;
    uint64_t own = table->rows * each;
    if (map->algorithm == LAM_ONLINE)
        total = own = map->data.rows.count;
    uint64_t count = LAM_MIN(LAM_MAX(total / ROWS_PER_SAMPLE, MIN_SAMPLE), MAX_SAMPLE);
    count = LAM_MIN(count, total);
    map->sample = lam_alloc(count, sizeof *map->sample, err);
    map->sample_winners = lam_alloc(count, sizeof *map->sample_winners, err);
    if (!map->sample || !map->sample_winners)
        return false;
    lam_random random = lam_random_stream(map->stage.model->seed, "topographic sample", 0);
    lam_random_sample(&random, total, count, map->sample);
    for (uint64_t i = 0; i < count; i++) {
        if (map->sample[i] >= first && map->sample[i] - first < own)
            map->sample[map->sample_count++] = map->sample[i] - first;
    }
    return true;
}

static const char order_name[] = "row_order";

static lam_kept_shape order_shape(const lam_map *map)
{
    return (lam_kept_shape){LG_UINT32, map->data.rows.count, 2};
}

bool lam_map_keep_order(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    if (!map->has_order)
        return true;
    lam_sorted_row *order = lam_stage_keep(stage, order_name, order_shape(map), err);
    return order && map->engine->ops->read_order(map->engine, order, err);
}

void lam_map_forget_order(lam_map *map)
{
    map->has_order = false;
    lam_stage_forget(&map->stage, order_name);
}

static const char gave_up_name[] = "gave_up_half_precision";

static bool allows_half(const lam_map *map)
{
    return map->allow_half && !json_is_true(json_object_get(map->stage.facts, gave_up_name));
}

static bool start_engine(lam_map *map, lam_error *err)
{
    lam_kept_shape shape = order_shape(map);
    lam_engine_desc desc = {0};
    if (map->algorithm == LAM_BATCH)
        desc = (lam_engine_desc){.sums = map->som->sums,
                                 .allow_half = allows_half(map),
                                 .sample = map->sample,
                                 .sample_count = map->sample_count,
                                 /* A checkpoint has room for the order of one process. */
                                 .may_keep_order = map->stage.model->share.count <= 1,
                                 .order = lam_stage_kept(&map->stage, order_name, &shape)};
    desc.learns = map->epochs > 0;
    if (map->joint) {
        desc.rows = map->joint->rows;
        desc.codebook = map->joint->codebook;
        desc.sums = desc.sums ? map->joint->sums : NULL;
    } else if (cuts_windows(map)) {
        desc.samples = &map->data.feed.samples;
        desc.sample_weights = map->data.table->row_weights;
        desc.som = map->som;
        desc.typical_rows = map->data.rows;
    } else {
        desc.rows = map->data.rows;
    }
    lam_engine *engine = NULL;
    const bool ok = lam_map_create_engine(map, desc, &engine, err);
    map->engine = engine;
    return ok;
}

static void stop_engine(lam_map *map)
{
    if (map->engine)
        map->engine->ops->destroy(map->engine);
    map->engine = NULL;
    map->has_order = false;
}

/* The engine remembers the epochs that were given up, so the next step starts another. */
void lam_map_take_up_change(lam_stage *stage, bool went_back)
{
    if (went_back)
        stop_engine((lam_map *)stage);
}

bool lam_map_start(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    if (!lam_matched_fill(map, stage->model->table, &map->data, err) || !choose_sample(map, err) ||
        !lam_neighborhood_create(&map->neighborhood, &map->som->grid, err))
        return false;
    return (map->target_weight == 0 || lam_joint_create(map, &map->joint, err)) &&
           start_engine(map, err);
}

void lam_map_stop(lam_map *map)
{
    stop_engine(map);
    lam_joint_destroy(&map->joint);
    lam_neighborhood_release(&map->neighborhood);
    free(map->sample);
    free(map->sample_winners);
    map->sample = NULL;
    map->sample_winners = NULL;
    map->sample_count = 0;
}

static void judge_sample(const lam_map *map, double seen[SEEN_COUNT])
{
    const float *weights =
        cuts_windows(map) ? map->data.table->row_weights : map->data.rows.weights;
    const uint64_t each = cuts_windows(map) ? lam_som_rows_per_sample(map->som) : 1;
    for (uint32_t i = 0; i < map->sample_count; i++) {
        const double weight = weights ? weights[map->sample[i] / each] : 1;
        seen[SEEN_SAMPLED] += weight * (map->sample_winners[i].unit != LAM_NO_UNIT);
        seen[SEEN_APART] += weight * lam_winner_is_apart(&map->som->grid, map->sample_winners[i]);
    }
}

/* One reduction adds the sums of all the processes, which are all floats, and what they saw. */
static bool add_other_sums(const lam_map *map, double seen[SEEN_COUNT], lam_error *err)
{
    lam_block *sums = map->joint ? map->joint->sums : map->som->sums;
    const size_t count = sums->bytes / sizeof(float);
    float *floats = lam_alloc(count, sizeof *floats, err);
    double *numbers = lam_alloc(count + SEEN_COUNT, sizeof *numbers, err);
    bool ok = floats && numbers && lam_block_read(sums, 0, sums->bytes, floats, err);
    if (ok) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = floats[i];
        memcpy(numbers + count, seen, SEEN_COUNT * sizeof *seen);
        lam_share_sum(&map->stage.model->share, numbers, count + SEEN_COUNT);
        memcpy(seen, numbers + count, SEEN_COUNT * sizeof *seen);
        for (size_t i = 0; i < count; i++)
            floats[i] = (float)numbers[i];
        ok = lam_block_write(sums, 0, sums->bytes, floats, err);
    }
    free(floats);
    free(numbers);
    return ok;
}

/* Whichever process gave up, each goes on with the engine that it would have after a resume. */
static bool go_on_exactly(lam_map *map, lam_error *err)
{
    lam_notify(
        &map->stage.model->listener, LAM_NOTE,
        "half precision is too coarse for this map, so training goes on with exact searches");
    stop_engine(map);
    return (json_object_set_new(map->stage.facts, gave_up_name, json_true()) == 0 ||
            lam_fail_memory(err)) &&
           start_engine(map, err);
}

static lam_steering kept_steering(const lam_map *map)
{
    const json_t *kept = json_object_get(map->stage.facts, "probes");
    return (lam_steering){
        .reach = (int32_t)json_integer_value(json_object_get(kept, "reach")),
        .probes = {.pause = (uint32_t)json_integer_value(json_object_get(kept, "pause")),
                   .patience = (uint32_t)json_integer_value(json_object_get(kept, "patience"))},
        .is_single = json_is_true(json_object_get(kept, "single"))};
}

/* A checkpoint has room for one steering, so all the processes go on with their mean. */
static void keep_steering(lam_map *map, const double seen[SEEN_COUNT])
{
    lam_model *model = map->stage.model;
    const double count = LAM_MAX(model->share.count, 1);
    const json_int_t reach = (json_int_t)ceil(seen[SEEN_REACH] / count);
    const json_int_t pause = (json_int_t)ceil(seen[SEEN_PAUSE] / count);
    const json_int_t patience = (json_int_t)ceil(seen[SEEN_PATIENCE] / count);
    json_t *single = seen[SEEN_SINGLE] > 0 ? json_true() : NULL;
    if (reach == 0 && pause == 0 && patience == 0 && !single)
        json_object_del(map->stage.facts, "probes");
    else
        lam_model_put(model, map->stage.facts, "probes",
                      json_pack("{s:I, s:I, s:I, s:o*}", "reach", reach, "pause", pause, "patience",
                                patience, "single", single));
}

static bool run_batch(lam_map *map, double seen[SEEN_COUNT], lam_error *err)
{
    lam_engine *engine = map->engine;
    lam_epoch epoch = {.sample = map->sample_winners, .steering = kept_steering(map)};
    bool is_shared = map->stage.model->share.count > 1;
    if (!engine->ops->sum(engine, is_shared ? NULL : &map->neighborhood, &epoch, err))
        return false;
    seen[SEEN_DISTANCE] = epoch.distance;
    seen[SEEN_ROWS] = epoch.rows;
    seen[SEEN_GAVE_UP] = epoch.gave_up_half;
    seen[SEEN_REACH] = epoch.steering.reach;
    seen[SEEN_PAUSE] = epoch.steering.probes.pause;
    seen[SEEN_PATIENCE] = epoch.steering.probes.patience;
    seen[SEEN_SINGLE] = epoch.steering.is_single;
    lam_map_forget_order(map);
    map->has_order = epoch.has_order;
    map->som->has_new_sums = true;
    judge_sample(map, seen);
    if (is_shared &&
        !(add_other_sums(map, seen, err) && engine->ops->smooth(engine, &map->neighborhood, err)))
        return false;
    keep_steering(map, seen);
    return !(seen[SEEN_GAVE_UP] > 0 && allows_half(map)) || go_on_exactly(map, err);
}

static bool run_online(lam_map *map, double seen[SEEN_COUNT], lam_error *err)
{
    lam_tally tally = {0};
    bool ok = lam_matched_search(map, &map->data, map->engine, err) &&
              lam_tally_winners(map, &map->data, &(lam_share){0}, &tally, err) &&
              lam_tally_store(&tally, map->som, err);
    if (ok) {
        seen[SEEN_DISTANCE] = tally.distance;
        seen[SEEN_ROWS] = tally.rows;
        for (uint32_t i = 0; i < map->sample_count; i++)
            map->sample_winners[i] = map->data.winners[map->sample[i]];
        judge_sample(map, seen);
    }
    lam_tally_release(&tally);
    return ok && lam_map_learn_online(map, err);
}

bool lam_map_step(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    lam_model *model = stage->model;
    const lam_som *som = map->som;
    double progress = (double)stage->progress.done / fmax(1, (double)map->epochs - 1);
    double sigma = lam_decay_between(som->decay, som->sigma, progress);
    double seen[SEEN_COUNT] = {0};
    lam_neighborhood_set(&map->neighborhood, &som->grid, som->neighborhood, sigma);
    if ((!map->engine && !start_engine(map, err)) || (map->joint && !lam_joint_join(map, err)) ||
        !(map->algorithm == LAM_BATCH ? run_batch(map, seen, err) : run_online(map, seen, err)) ||
        (map->joint && !lam_joint_split(map, err)) || !lam_feed_finish(&map->data.feed, err) ||
        !lam_check_distances(seen[SEEN_DISTANCE], err))
        return false;
    lam_stage_record(stage, "quantization_error", seen[SEEN_DISTANCE] / seen[SEEN_ROWS]);
    lam_stage_record(stage, "topographic_error",
                     seen[SEEN_APART] / fmax(DBL_MIN, seen[SEEN_SAMPLED]));
    lam_stage_record(stage, "sigma", sigma);
    stage->progress.done++;
    /* Other epochs end while the next one waits; this keeps the last within the measured time. */
    return stage->progress.done < map->epochs || !model->gpu || lam_gpu_finish(model->gpu, err);
}
