/* The task of learning from a table: each row's label, or the target that the caller gave it. */
#include <math.h>
#include <string.h>

#include "data/table/draw.h"
#include "layers/network/pixel/pixel.h"
#include "layers/network/training/network.h"
#include "model/feed.h"

/* Without held-out data, this many training rows are scored. */
enum { MAX_TRAINING_SCORED = 10000, SCORED_AT_ONCE = 256 };
/* The feed learns the order of this many rows at a time. */
enum { ROWS_AHEAD = 1 << 16 };

/* Some of a table's rows that have a label or a target. */
typedef struct row_set {
    const lam_table *table;
    lam_feed *feed;
    uint32_t *rows;
    uint64_t count;
} row_set;

typedef struct supervision {
    lam_node *held_labels;
    lam_table *held_table;
    lam_feed feed, held_feed;
    row_set training, held;

    uint32_t *order; /* of the training rows, in `epoch` */
    uint64_t epoch;
    uint32_t *ahead; /* the rows of the run from place `ahead_first` on, which the feed has */
    uint64_t ahead_first;
    bool is_arranged;

    uint32_t pass_rows[LAM_MAX_BACKWARD_SAMPLES]; /* of the latest pass */
    float *targets;                               /* of one pass */
    lam_pipeline *scoring;
} supervision;

static void configure(lam_network *network, lam_node *data)
{
    ((supervision *)network->data)->held_labels = lam_key_find(data, "validation_labels");
}

/* With `marks`, only the rows whose mark is `wanted`. */
static bool select_rows(const lam_table *table, const bool *marks, bool wanted, lam_place place,
                        row_set *set, lam_error *err)
{
    const uint32_t *labels = table->labels.of_row;
    set->table = table;
    set->rows = lam_alloc(table->rows, sizeof *set->rows, err);
    if (!set->rows)
        return false;
    for (uint32_t row = 0; row < table->rows; row++)
        if ((table->targets.values || (labels && labels[row] != LAM_NO_CATEGORY)) &&
            (!marks || marks[row] == wanted) &&
            (!table->row_weights || table->row_weights[row] > 0))
            set->rows[set->count++] = row;
    if (set->count == 0 && table->files.count == 0)
        return lam_fail(err, LAM_E_INPUT,
                        "a network learns from labels or targets, and these rows have none; set "
                        "`labels` or `targets` beside `rows`");
    return set->count > 0 ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "the data has no labels; name them with data.label, data.labels, "
                       "data.validation_labels or the option `labels`. To learn from pictures "
                       "alone, say how to spoil them: 'degrade: {scale: 2}' or 'degrade: {noise: "
                       "0.05}'");
}

static bool load_held_files(lam_network *network, lam_error *err)
{
    supervision *task = network->data;
    lam_model *model = network->model;
    lam_node *files = network->holdout.files;
    task->held.feed = &task->held_feed;
    if (model->has_targets)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(files),
                           "files hold no targets; set rows aside with `split` instead");
    return lam_model_read_listed(model, files, task->held_labels, &task->held_table, err) &&
           lam_model_check_missing(model, task->held_table->missing > 0, err) &&
           select_rows(task->held_table, NULL, false, lam_node_place(files), &task->held, err);
}

/* Fixed layers at the start are left to the feed, which runs them once and not in every step. */
static size_t first_trained_layer(const lam_stage *stage)
{
    size_t fixed = 0;
    while (!lam_layer_learns(stage->layers[fixed]))
        fixed++;
    for (size_t i = 0; i < stage->layer_count; i++)
        if (stage->layers[i]->type->reads_model_input)
            return stage->first;
    return stage->first + fixed;
}

static bool load(lam_network *network, lam_error *err)
{
    supervision *task = network->data;
    const lam_table *table = network->model->table;
    const lam_place place = lam_node_place(network->model->source.train);
    network->chain_first = first_trained_layer(&network->stage);
    task->training.feed = task->held.feed = &task->feed;
    bool *is_held = lam_network_split(network, table->rows, "rows", err);
    const bool ok = is_held && select_rows(table, is_held, false, place, &task->training, err) &&
                    (network->holdout.split == 0 ||
                     select_rows(table, is_held, true, place, &task->held, err)) &&
                    (!network->holdout.files || load_held_files(network, err));
    free(is_held);
    network->rows = task->training.count;
    return ok;
}

static bool check(lam_network *network, lam_error *err)
{
    const lam_model *model = network->model;
    const lam_layer *last = lam_stage_last(&network->stage);
    const lam_shape output = last->output;
    const lam_place place = lam_node_place(last->keys);
    const size_t classes = model->recipe->label_names.count;
    const uint32_t targets = model->table ? model->table->targets.features : 0;
    if (targets ? lam_shape_size(output) == targets
                : !lam_shape_is_picture(output) && output.channels == classes)
        return targets || classes <= LAM_MAX_CLASSES ||
               lam_fail_at(err, LAM_E_LIMIT, place,
                           "the data has %zu labels, and a classifier takes %d; check data.label",
                           classes, LAM_MAX_CLASSES);
    if (network->stage.learns && !last->is_last)
        return lam_network_fail_cut_off(network, err);
    if (targets)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "the network gives %u x %u x %u values, but a target has %u; change its "
                           "last layer",
                           output.height, output.width, output.channels, targets);
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "the network gives %u x %u x %u values, but the data has %zu labels; end it "
                       "with {type: dense, units: %zu} and {type: softmax}",
                       output.height, output.width, output.channels, classes, classes);
}

static bool open_feed(const lam_network *network, const row_set *set, bool is_repeated,
                      lam_error *err)
{
    const lam_feed_desc desc = {network->model, network->chain_first, lam_table_rows(set->table),
                                is_repeated};
    return lam_feed_is_open(set->feed) || lam_feed_open(set->feed, &desc, err);
}

static uint64_t output_size(const lam_network *network)
{
    return lam_shape_size(lam_stage_last(&network->stage)->output);
}

static bool start(lam_network *network, lam_error *err)
{
    supervision *task = network->data;
    task->epoch = UINT64_MAX;
    task->order = lam_alloc(task->training.count, sizeof *task->order, err);
    task->ahead = lam_alloc(ROWS_AHEAD, sizeof *task->ahead, err);
    task->targets = lam_alloc(network->chain->capacity * output_size(network), sizeof(float), err);
    return task->order && task->ahead && task->targets &&
           open_feed(network, &task->training, true, err) &&
           (task->held.count == 0 || open_feed(network, &task->held, true, err));
}

static uint32_t row_at(const lam_network *network, uint64_t place)
{
    supervision *task = network->data;
    const uint64_t count = task->training.count;
    if (task->epoch != place / count) {
        task->epoch = place / count;
        lam_random random = lam_random_stream(network->model->seed, "shuffle", task->epoch);
        lam_epoch_rows(task->training.rows, count, task->training.table->row_weights, &random,
                       task->order);
        lam_random_shuffle(&random, task->order, count);
    }
    return task->order[place % count];
}

static bool arrange(lam_network *network, uint64_t place, uint32_t samples, lam_error *err)
{
    supervision *task = network->data;
    if (task->is_arranged && place >= task->ahead_first &&
        place + samples <= task->ahead_first + ROWS_AHEAD)
        return true;
    for (uint32_t i = 0; i < ROWS_AHEAD; i++)
        task->ahead[i] = row_at(network, place + i);
    task->ahead_first = place;
    task->is_arranged = true;
    return lam_feed_arrange(&task->feed, task->ahead, ROWS_AHEAD, err);
}

/* The output that a row should give. */
static void write_target(const lam_table *table, uint32_t row, uint64_t size, float *target)
{
    if (table->targets.values) {
        memcpy(target, table->targets.values + row * size, size * sizeof *target);
        return;
    }
    memset(target, 0, size * sizeof *target);
    target[table->labels.of_row[row]] = 1;
}

static bool feed(lam_network *network, uint64_t step, uint32_t first, uint32_t samples,
                 lam_error *err)
{
    supervision *task = network->data;
    lam_chain *chain = network->chain;
    const uint64_t place = step * network->settings.batch + first, size = output_size(network);
    if (!arrange(network, place, samples, err))
        return false;
    for (uint32_t i = 0; i < samples; i++) {
        task->pass_rows[i] = task->ahead[place - task->ahead_first + i];
        write_target(task->training.table, task->pass_rows[i], size, task->targets + i * size);
    }
    lam_batch inputs;
    return lam_feed_fetch(&task->feed, place - task->ahead_first, samples, &inputs, err) &&
           lam_chain_write(chain, network->loss.targets, samples, task->targets, err) &&
           lam_chain_pack(chain, chain->entry->output, 0, samples, inputs.buffer, err);
}

static bool read_input(lam_network *network, uint32_t sample, float *values, lam_error *err)
{
    (void)err;
    const supervision *task = network->data;
    const lam_batch row =
        lam_batch_part(lam_table_rows(task->training.table), task->pass_rows[sample], 1);
    memcpy(values, row.values, row.features * sizeof *values);
    return true;
}

/* Scoring. */

typedef struct row_tally {
    uint64_t rows, unknown;         /* those have a label that the model was not trained on */
    double loss, all, known, right; /* each row by its weight */
} row_tally;

/* `target` is room for one. */
static void tally_row(const lam_network *network, const lam_table *table, uint32_t row,
                      const float *outputs, float *target, row_tally *tally)
{
    const uint64_t size = output_size(network);
    const lam_loss_kind kind = network->settings.loss;
    const double weight = table->row_weights ? table->row_weights[row] : 1;
    tally->rows++;
    tally->all += weight;
    if (!table->targets.values && table->labels.of_row[row] >= size) {
        tally->unknown++;
        return;
    }
    write_target(table, row, size, target);
    uint64_t best = 0;
    for (uint64_t i = 1; i < size; i++)
        best = outputs[i] > outputs[best] ? i : best;
    double shares = 0, differences = 0, wanted = 0;
    for (uint64_t i = 0; i < size; i++) {
        const double difference = fabs((double)outputs[i] - target[i]);
        differences += kind == LAM_LOSS_MSE ? difference * difference : difference;
        shares += exp((double)outputs[i] - outputs[best]);
        wanted += (double)target[i] * outputs[i];
    }
    tally->known += weight;
    tally->right += weight * (target[best] == 1);
    tally->loss += weight * (kind == LAM_LOSS_CROSS_ENTROPY ? log(shares) + outputs[best] - wanted
                                                            : differences / (double)size);
}

static bool tally_rows(lam_network *network, const row_set *set, row_tally *tally, lam_error *err)
{
    supervision *task = network->data;
    const lam_pipeline_desc desc = {.model = network->model,
                                    .first = network->chain_first,
                                    .end = lam_network_scored_end(network),
                                    .samples = SCORED_AT_ONCE};
    task->is_arranged = false;
    if ((!task->scoring && !lam_pipeline_create(&desc, &task->scoring, err)) ||
        !lam_feed_arrange(set->feed, set->rows, set->count, err))
        return false;
    const uint64_t size = output_size(network), capacity = task->scoring->capacity;
    float *outputs = lam_alloc((capacity + 1) * size, sizeof(float), err);
    bool ok = outputs != NULL;
    for (uint64_t first = 0; ok && first < set->count; first += capacity) {
        const uint32_t samples = (uint32_t)LAM_MIN(set->count - first, capacity);
        lam_batch inputs;
        ok = lam_feed_fetch(set->feed, first, samples, &inputs, err) &&
             lam_pipeline_read(task->scoring, inputs, outputs, err);
        for (uint64_t i = 0; ok && i < samples; i++)
            tally_row(network, set->table, set->rows[first + i], outputs + i * size,
                      outputs + capacity * size, tally);
    }
    free(outputs);
    return ok && lam_feed_finish(set->feed, err);
}

static bool score_rows(lam_network *network, const row_set *set, bool is_final, json_t *metrics,
                       lam_error *err)
{
    lam_model *model = network->model;
    row_tally tally = {0};
    if (!tally_rows(network, set, &tally, err))
        return false;
    if (is_final && tally.unknown > 0)
        lam_notify(&model->listener, LAM_WARNING,
                   "%llu rows have a label that the model was not trained on, and count as wrong",
                   (unsigned long long)tally.unknown);
    lam_model_put_number(model, metrics, "loss", tally.loss / tally.known);
    if (!set->table->targets.values)
        lam_model_put_number(model, metrics, "accuracy", tally.right / tally.all);
    if (is_final)
        lam_model_put(model, metrics, "rows", json_integer((json_int_t)tally.rows));
    return true;
}

static bool score(lam_network *network, bool is_final, json_t *metrics, lam_error *err)
{
    const supervision *task = network->data;
    if (task->held.count > 0)
        return score_rows(network, &task->held, is_final, metrics, err);
    const uint64_t spacing = lam_divide_up(task->training.count, MAX_TRAINING_SCORED);
    row_set some = task->training;
    some.count /= spacing;
    some.rows = lam_alloc(some.count, sizeof *some.rows, err);
    for (uint64_t i = 0; some.rows && i < some.count; i++)
        some.rows[i] = task->training.rows[i * spacing];
    const bool ok = some.rows && score_rows(network, &some, is_final, metrics, err);
    free(some.rows);
    return ok;
}

static bool evaluate(lam_network *network, const lam_new_data *files, json_t *metrics,
                     lam_error *err)
{
    lam_model *model = network->model;
    if (!model->recipe)
        return lam_fail(err, LAM_E_INPUT,
                        "this config has no targets to be scored against; train it, or give it "
                        "data.degrade to score it on pictures");
    if (model->recipe->label_names.count == 0 ||
        json_object_get(network->stage.facts, "learned_targets"))
        return lam_fail(err, LAM_E_INPUT,
                        "this model learned no labels, and files hold no targets; apply it, and "
                        "compare its outputs with yours");
    lam_table *table = NULL;
    lam_feed feed = {0};
    row_set set = {.feed = &feed};
    const bool ok =
        check(network, err) && lam_model_read_table(model, files, &table, err) &&
        select_rows(table, NULL, false, (lam_place){.file = files->patterns[0]}, &set, err) &&
        open_feed(network, &set, false, err) && score_rows(network, &set, true, metrics, err);
    lam_feed_close(&feed);
    free(set.rows);
    lam_table_destroy(&table);
    return ok;
}

static void release(lam_network *network)
{
    supervision *task = network->data;
    lam_pipeline_destroy(&task->scoring);
    lam_feed_close(&task->feed);
    lam_feed_close(&task->held_feed);
    free(task->targets);
    free(task->ahead);
    free(task->order);
    free(task->held.rows);
    free(task->training.rows);
    lam_table_destroy(&task->held_table);
}

const lam_task lam_supervise_task = {
    .size = sizeof(supervision),
    .configure = configure,
    .load = load,
    .check = check,
    .start = start,
    .feed = feed,
    .read_input = read_input,
    .score = score,
    .evaluate = evaluate,
    .release = release,
};
