/* The map trainer's keys and data. */
#include "layers/som/training/trainer.h"

#include <inttypes.h>

#include "base/memory.h"
#include "layers/som/training/advice.h"

enum { DEFAULT_EPOCHS = 20, MAX_EPOCHS = 1000000000 };
enum { PRECISION_AUTO, PRECISION_EXACT };

static const char *const algorithm_names[] = {"batch", "online", NULL};
static const char *const precision_names[] = {"auto", "exact", NULL};

static void configure(lam_trainer *trainer, lam_node *data, lam_node *train)
{
    lam_map *map = (lam_map *)trainer;
    const lam_model *model = trainer->model;
    map->som = (lam_som *)model->layers[model->layer_count - 1];
    map->source = lam_source_read(data);
    map->algorithm = (lam_algorithm)lam_key_choice(train, "algorithm", algorithm_names, LAM_BATCH);
    map->epochs = (uint64_t)lam_key_int(train, "epochs", DEFAULT_EPOCHS, 0, MAX_EPOCHS);
    map->allow_half =
        lam_key_choice(train, "precision", precision_names, PRECISION_AUTO) == PRECISION_AUTO;
    if (map->algorithm == LAM_BATCH) {
        if (lam_key_find(train, "rate"))
            lam_node_reject(lam_key_find(train, "rate"),
                            "batch training has no rate; remove it, or set `algorithm: online`");
        return;
    }
    map->rate[0] = 0.5;
    map->rate[1] = 0.01;
    lam_decay_read(train, "rate", map->som->decay, 1, map->rate);
    if (model->share.count > 1)
        lam_node_reject(lam_key_find(train, "algorithm"),
                        "online training takes one row at a time, so processes cannot share it; "
                        "use `algorithm: batch`, or run without mpirun");
}

/* The fingerprints of the shares add up to that of the whole, however it is split. */
static uint64_t fingerprint_shares(const lam_share *share, uint64_t own)
{
    double halves[2] = {(double)(own >> 32), (double)(own & UINT32_MAX)};
    lam_share_sum(share, halves, 2);
    return ((uint64_t)halves[0] << 32) + (uint64_t)halves[1];
}

static bool check_row_count(const lam_map *map, lam_error *err)
{
    const lam_table *table = map->data.table;
    const lam_place place = lam_node_place(map->source.train);
    return table->total_rows >= map->trainer.model->share.count ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "there are more processes than rows; start at most %" PRIu64,
                       table->total_rows);
}

static bool settle_size(lam_map *map, lam_error *err)
{
    lam_som *som = map->som;
    uint64_t rows = map->data.table->total_rows;
    if (som->grid.width)
        return true;
    if (!lam_som_choose_size(som, rows, err))
        return false;
    if (som->init != LAM_INIT_FILE)
        lam_notify(&map->trainer.model->listener, LAM_NOTE,
                   "chose a map of %u x %u units for %" PRIu64
                   " rows; the layer's `size` sets another",
                   som->grid.width, som->grid.height, rows);
    return true;
}

static bool load_data(lam_trainer *trainer, const lam_rows *rows, lam_error *err)
{
    lam_map *map = (lam_map *)trainer;
    lam_model *model = trainer->model;
    const lam_load_desc desc = {model->seed, &model->listener, model->share};
    lam_table **table = &map->data.table;
    if (!(rows ? lam_load_rows(&map->source, *rows, &desc, table, &model->recipe, err)
               : lam_load_source(&map->source, &desc, table, &model->recipe, err)))
        return false;
    model->input = (*table)->shape;
    model->fingerprint = fingerprint_shares(&model->share, lam_table_fingerprint(*table));
    model->progress.total = map->epochs;
    map->som->masked = (*table)->missing > 0;
    if (!check_row_count(map, err) || !settle_size(map, err))
        return false;
    lam_advise_on_data(map);
    return true;
}

static void release(lam_trainer *trainer)
{
    lam_map *map = (lam_map *)trainer;
    lam_map_stop(map);
    lam_matched_release(&map->data);
    free(map->clusters);
}

const lam_trainer_type lam_map_trainer_type = {
    .unit = "epoch",
    .size = sizeof(lam_map),
    .runs_on_host = true,
    .configure = configure,
    .load_data = load_data,
    .seed = lam_map_seed,
    .start = lam_map_start,
    .step = lam_map_step,
    .finish = lam_map_finish,
    .report = lam_map_report,
    .apply_files = lam_map_apply_files,
    .apply_rows = lam_map_apply_rows,
    .match_rows = lam_map_match_rows,
    .measure_rows = lam_map_measure_rows,
    .evaluate = lam_map_evaluate,
    .release = release,
};
