/* A map's step: one epoch. Its errors are those of the weights that it starts with. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/rows/rows.h"
#include "layers/som/training/trainer.h"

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

static bool start_engine(lam_map *map, lam_error *err)
{
    lam_engine_desc desc = {0};
    if (map->algorithm == LAM_BATCH)
        desc = (lam_engine_desc){.sums = map->som->sums,
                                 .allow_half = map->allow_half,
                                 .sample = map->sample,
                                 .sample_count = map->sample_count};
    if (cuts_windows(map)) {
        desc.samples = &map->data.feed.samples;
        desc.som = map->som;
        desc.typical_rows = map->data.rows;
    } else {
        desc.rows = map->data.rows;
    }
    return lam_map_create_engine(map, desc, &map->engine, err);
}

static void stop_engine(lam_map *map)
{
    if (map->engine)
        map->engine->ops->destroy(map->engine);
    map->engine = NULL;
}

bool lam_map_start(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    if (!lam_matched_fill(map, stage->model->table, &map->data, err) || !choose_sample(map, err) ||
        !lam_neighborhood_create(&map->neighborhood, &map->som->grid, err))
        return false;
    if (json_is_true(json_object_get(stage->facts, "gave_up_half_precision")))
        map->allow_half = false;
    return start_engine(map, err);
}

void lam_map_stop(lam_map *map)
{
    stop_engine(map);
    lam_neighborhood_release(&map->neighborhood);
    free(map->sample);
    free(map->sample_winners);
    map->sample = NULL;
    map->sample_winners = NULL;
    map->sample_count = 0;
}

static void judge_sample(const lam_map *map, double seen[SEEN_COUNT])
{
    for (uint32_t i = 0; i < map->sample_count; i++) {
        seen[SEEN_SAMPLED] += map->sample_winners[i].unit != LAM_NO_UNIT;
        seen[SEEN_APART] += lam_winner_is_apart(&map->som->grid, map->sample_winners[i]);
    }
}

typedef struct sums_message {
    char *bytes;     /* the block */
    double *numbers; /* its numbers, which a double holds exactly; then those seen */
    size_t count;
    bool is_reply;
} sums_message;

/* The fields of SomSums are dense arrays of float or uint. */
static bool convert_field(const lg_view *view, void *user)
{
    sums_message *message = user;
    float *floats = (void *)(message->bytes + view->offset);
    uint32_t *integers = (void *)(message->bytes + view->offset);
    double *numbers = message->numbers + message->count;
    size_t count = lam_scalar_count(view);
    bool is_float = view->scalar == LG_FLOAT32;
    for (size_t i = 0; i < count; i++) {
        if (!message->is_reply)
            numbers[i] = is_float ? floats[i] : (double)integers[i];
        else if (is_float)
            floats[i] = (float)numbers[i];
        else
            integers[i] = (uint32_t)numbers[i];
    }
    message->count += count;
    return true;
}

/* One reduction adds the sums of all the processes, and what they saw. */
static bool add_other_sums(const lam_map *map, double seen[SEEN_COUNT], lam_error *err)
{
    lam_block *sums = map->som->sums;
    sums_message message = {
        .bytes = lam_alloc(sums->bytes, 1, err),
        .numbers = lam_alloc(SEEN_COUNT + sums->bytes / sizeof(float), sizeof(double), err)};
    bool ok = message.bytes && message.numbers &&
              lam_block_read(sums, 0, sums->bytes, message.bytes, err);
    if (ok) {
        lg_block_visit(sums->layout, convert_field, &message);
        memcpy(message.numbers + message.count, seen, SEEN_COUNT * sizeof *seen);
        lam_share_sum(&map->stage.model->share, message.numbers, message.count + SEEN_COUNT);
        memcpy(seen, message.numbers + message.count, SEEN_COUNT * sizeof *seen);
        message.count = 0;
        message.is_reply = true;
        lg_block_visit(sums->layout, convert_field, &message);
        ok = lam_block_write(sums, 0, sums->bytes, message.bytes, err);
    }
    free(message.bytes);
    free(message.numbers);
    return ok;
}

/* Where another process gave up, this one follows it, as it would after a resume. */
static bool go_on_exactly(lam_map *map, bool gave_up_itself, lam_error *err)
{
    lam_model *model = map->stage.model;
    map->allow_half = false;
    if (!gave_up_itself) {
        stop_engine(map);
        if (!start_engine(map, err))
            return false;
    }
    lam_notify(
        &model->listener, LAM_NOTE,
        "half precision is too coarse for this map, so training goes on with exact searches");
    return json_object_set_new(map->stage.facts, "gave_up_half_precision", json_true()) == 0 ||
           lam_fail_memory(err);
}

static lam_steering kept_steering(const lam_map *map)
{
    const json_t *kept = json_object_get(map->stage.facts, "probes");
    return (lam_steering){
        .reach = (int32_t)json_integer_value(json_object_get(kept, "reach")),
        .probes = {.pause = (uint32_t)json_integer_value(json_object_get(kept, "pause")),
                   .patience = (uint32_t)json_integer_value(json_object_get(kept, "patience"))}};
}

/* A checkpoint has room for one steering, so all the processes go on with their mean. */
static void keep_steering(lam_map *map, const double seen[SEEN_COUNT])
{
    lam_model *model = map->stage.model;
    const double count = LAM_MAX(model->share.count, 1);
    const json_int_t reach = (json_int_t)ceil(seen[SEEN_REACH] / count);
    const json_int_t pause = (json_int_t)ceil(seen[SEEN_PAUSE] / count);
    const json_int_t patience = (json_int_t)ceil(seen[SEEN_PATIENCE] / count);
    if (reach == 0 && pause == 0 && patience == 0)
        json_object_del(map->stage.facts, "probes");
    else
        lam_model_put(
            model, map->stage.facts, "probes",
            json_pack("{s:I, s:I, s:I}", "reach", reach, "pause", pause, "patience", patience));
}

static bool run_batch(lam_map *map, double seen[SEEN_COUNT], lam_error *err)
{
    lam_engine *engine = map->engine;
    lam_epoch epoch = {.sample = map->sample_winners, .steering = kept_steering(map)};
    bool is_shared = map->stage.model->share.count > 1;
    if (!engine->ops->sum(engine, is_shared ? NULL : &map->neighborhood, &epoch, err))
        return false;
    seen[SEEN_DISTANCE] = epoch.distance;
    seen[SEEN_ROWS] = (double)epoch.rows;
    seen[SEEN_GAVE_UP] = epoch.gave_up_half;
    seen[SEEN_REACH] = epoch.steering.reach;
    seen[SEEN_PAUSE] = epoch.steering.probes.pause;
    seen[SEEN_PATIENCE] = epoch.steering.probes.patience;
    map->som->has_new_sums = true;
    judge_sample(map, seen);
    if (is_shared &&
        !(add_other_sums(map, seen, err) && engine->ops->smooth(engine, &map->neighborhood, err)))
        return false;
    keep_steering(map, seen);
    return !(seen[SEEN_GAVE_UP] > 0 && map->allow_half) ||
           go_on_exactly(map, epoch.gave_up_half, err);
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
    if (!(map->algorithm == LAM_BATCH ? run_batch(map, seen, err) : run_online(map, seen, err)) ||
        !lam_feed_finish(&map->data.feed, err) || !lam_check_distances(seen[SEEN_DISTANCE], err))
        return false;
    lam_stage_record(stage, "quantization_error", seen[SEEN_DISTANCE] / seen[SEEN_ROWS]);
    lam_stage_record(stage, "topographic_error", seen[SEEN_APART] / fmax(1, seen[SEEN_SAMPLED]));
    lam_stage_record(stage, "sigma", sigma);
    stage->progress.done++;
    /* Other epochs end while the next one waits; this keeps the last within the measured time. */
    return stage->progress.done < map->epochs || !model->gpu || lam_gpu_finish(model->gpu, err);
}
