/* The map trainer's keys and data. */
#include "layers/som/training/trainer.h"

#include <inttypes.h>

#include "base/memory.h"
#include "data/table/draw.h"
#include "layers/som/clusters/clusters.h"
#include "layers/som/rows/rows.h"
#include "layers/som/sparse/answers.h"
#include "layers/som/supervised/targets.h"
#include "layers/som/training/advice.h"

enum { DEFAULT_EPOCHS = 20, MAX_EPOCHS = 1000000000 };
enum { PRECISION_AUTO, PRECISION_EXACT };

static const char *const algorithm_names[] = {"batch", "online", NULL};
static const char *const precision_names[] = {"auto", "exact", NULL};

static void configure(lam_stage *stage, lam_node *data, lam_node *train)
{
    lam_map *map = (lam_map *)stage;
    const lam_model *model = stage->model;
    map->som = (lam_som *)stage->layers[0];
    lam_targets_configure(map, data);
    stage->takes_missing = !lam_som_makes_rows(map->som);
    stage->keeps_scaling = lam_som_makes_rows(map->som);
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
    if (model->share.count > 1 && stage->learns)
        lam_node_reject(lam_key_find(train, "algorithm"),
                        "online training takes one row at a time, so processes cannot share it; "
                        "use `algorithm: batch`, or run without mpirun");
}

/* The rows that a map's size is chosen for. Counts stand for as many, as long as that leaves a
 * distinct row for each unit, or the map stays small anyway. */
static uint64_t rows_for_size(lam_weighing weighing)
{
    const double rows = (double)weighing.rows;
    const double most = fmax(rows * rows / 25, 100);
    return (uint64_t)fmax(rows, weighing.are_whole ? fmin(weighing.total, most) : 0);
}

static bool settle_size(lam_map *map, uint64_t rows, lam_error *err)
{
    lam_som *som = map->som;
    const lam_model *model = map->stage.model;
    if (som->grid.width)
        return true;
    /* Even one picture has many windows. */
    const uint64_t counted = lam_map_has_window(map) ? LAM_MAX_ROWS : rows;
    if (!lam_som_choose_size(som, LAM_MIN(counted, lam_sparse_counted_rows(model->table)), err))
        return false;
    if (som->init != LAM_INIT_FILE)
        lam_notify(&model->listener, LAM_NOTE,
                   "chose a map of %u x %u units for %" PRIu64
                   " rows; the layer's `size` sets another",
                   som->grid.width, som->grid.height, rows);
    return true;
}

static bool load(lam_stage *stage, lam_error *err)
{
    lam_map *map = (lam_map *)stage;
    stage->progress.total = map->epochs = lam_layer_learns(&map->som->layer) ? map->epochs : 0;
    map->som->masked = stage->first == 0 && stage->model->table->missing > 0;
    const lam_weighing weighing = lam_table_weigh(stage->model->table, &stage->model->share);
    if (weighing.total < (double)weighing.rows || weighing.total > UINT32_MAX)
        map->som->hits_per_weight = (double)weighing.rows / weighing.total;
    if (!settle_size(map, rows_for_size(weighing), err))
        return false;
    lam_advise_on_data(map);
    return true;
}

static void release(lam_stage *stage)
{
    lam_map *map = (lam_map *)stage;
    lam_map_stop(map);
    lam_matched_release(&map->data);
}

const lam_trainer lam_map_trainer = {
    .unit = "epoch",
    .size = sizeof(lam_map),
    .configure = configure,
    .adopt = lam_map_adopt,
    .load = load,
    .rescale = lam_map_rescale,
    .seed = lam_map_seed,
    .start = lam_map_start,
    .keep = lam_map_keep_order,
    .step = lam_map_step,
    .finish = lam_map_finish,
    .write_tables = lam_map_write_tables,
    .apply = lam_map_apply,
    .evaluate = lam_map_evaluate,
    .answer = lam_map_answer,
    .match = lam_map_match_table,
    .distances = lam_map_distances,
    .cluster = lam_map_cluster,
    .describe_clusters = lam_map_describe_clusters,
    .row_clusters = lam_map_row_clusters,
    .release = release,
};
