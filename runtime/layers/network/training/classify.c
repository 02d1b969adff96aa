/* The task of naming each row's label. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "layers/network/pixel/pixel.h"
#include "layers/network/training/network.h"

/* Without held-out data, this many training rows are scored. */
enum { MAX_TRAINING_SCORED = 10000, SCORED_AT_ONCE = 256 };

/* Some of a table's labelled rows. */
typedef struct row_set {
    const lam_table *table;
    uint32_t *rows;
    uint64_t count;
} row_set;

typedef struct classifier {
    lam_source source;
    lam_node *held_labels;
    lam_table *table, *held_table;
    row_set training, held;
    uint32_t *order; /* of the training rows, in `epoch` */
    uint64_t epoch;
    float *inputs, *targets; /* of one pass */
    lam_chain *scoring;
} classifier;

static void configure(lam_network *network, lam_node *data)
{
    classifier *task = network->data;
    task->source = lam_source_read(data);
    task->held_labels = lam_key_find(data, "validation_labels");
}

static uint32_t class_count(const lam_network *network)
{
    return (uint32_t)network->model->recipe->label_names.count;
}

/* With `marks`, only the rows whose mark is `wanted`. */
static bool select_rows(const lam_table *table, const bool *marks, bool wanted, lam_place place,
                        row_set *set, lam_error *err)
{
    if (table->missing > 0)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "the data lacks %llu values, and a network needs them all; fill them "
                           "in, for one with a map: lamina apply --impute",
                           (unsigned long long)table->missing);
    *set = (row_set){table, lam_alloc(table->rows, sizeof *set->rows, err), 0};
    if (!set->rows)
        return false;
    for (uint32_t row = 0; table->labels.of_row && row < table->rows; row++)
        if (table->labels.of_row[row] != LAM_NO_CATEGORY && (!marks || marks[row] == wanted))
            set->rows[set->count++] = row;
    return set->count > 0 ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "the data has no labels; name them with data.label, data.labels, "
                       "data.validation_labels or --labels. To learn from pictures alone, say how "
                       "to spoil them: 'degrade: {scale: 2}' or 'degrade: {noise: 0.05}'");
}

static bool load_labelled(const lam_network *network, const lam_new_data *data, lam_place place,
                          lam_table **table, row_set *set, lam_error *err)
{
    lam_load_desc desc = {.seed = network->model->seed, .listener = &network->model->listener};
    return lam_load_by_recipe(network->model->recipe, data, &desc, table, err) &&
           select_rows(*table, NULL, false, place, set, err);
}

static bool load_held_files(lam_network *network, lam_error *err)
{
    classifier *task = network->data;
    lam_node *files = network->holdout.files;
    size_t count = lam_node_count(files);
    const char **patterns = lam_alloc(count, sizeof *patterns, err);
    if (!patterns)
        return false;
    for (size_t i = 0; i < count; i++)
        patterns[i] = lam_node_path(lam_node_at(files, i));
    lam_new_data data = {.patterns = patterns,
                         .pattern_count = count,
                         .labels = task->held_labels ? lam_node_path(task->held_labels) : NULL};
    bool ok =
        lam_config_check(network->model->config, err) &&
        load_labelled(network, &data, lam_node_place(files), &task->held_table, &task->held, err);
    free((void *)patterns);
    return ok;
}

static bool load(lam_network *network, lam_error *err)
{
    classifier *task = network->data;
    lam_model *model = network->model;
    lam_load_desc desc = {.seed = model->seed, .listener = &model->listener};
    lam_recipe_destroy(&model->recipe);
    if (!lam_load_source(&task->source, &desc, &task->table, &model->recipe, err))
        return false;
    lam_place place = lam_node_place(task->source.train);
    bool *is_held = lam_network_split(network, task->table->rows, "rows", err);
    bool ok = is_held && select_rows(task->table, is_held, false, place, &task->training, err) &&
              (network->holdout.split == 0 ||
               select_rows(task->table, is_held, true, place, &task->held, err)) &&
              (!network->holdout.files || load_held_files(network, err));
    free(is_held);
    model->input = task->table->shape;
    model->fingerprint = lam_table_fingerprint(task->table);
    network->rows = task->training.count;
    return ok;
}

static bool check(lam_network *network, lam_error *err)
{
    lam_shape output = lam_network_output(network);
    uint32_t classes = class_count(network);
    lam_place place = lam_node_place(network->model->layers[network->model->layer_count - 1]->keys);
    if (classes > LAM_MAX_CLASSES)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "the data has %u labels, and a classifier takes %d; check data.label",
                           classes, LAM_MAX_CLASSES);
    if (output.height == 1 && output.width == 1 && output.channels == classes)
        return true;
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "the network gives %u x %u x %u values, but the data has %u labels; end it "
                       "with {type: dense, units: %u} and {type: softmax}",
                       output.height, output.width, output.channels, classes, classes);
}

static bool start(lam_network *network, lam_error *err)
{
    classifier *task = network->data;
    uint64_t samples = network->chain->capacity;
    task->epoch = UINT64_MAX;
    task->order = lam_alloc(task->training.count, sizeof *task->order, err);
    task->inputs = lam_alloc(samples * task->table->features, sizeof(float), err);
    task->targets = lam_alloc(samples * class_count(network), sizeof(float), err);
    return task->order && task->inputs && task->targets;
}

static uint32_t row_at(const lam_network *network, uint64_t position)
{
    classifier *task = network->data;
    uint64_t count = task->training.count;
    if (task->epoch != position / count) {
        task->epoch = position / count;
        lam_random random = lam_random_stream(network->model->seed, "shuffle", task->epoch);
        memcpy(task->order, task->training.rows, count * sizeof *task->order);
        lam_random_shuffle(&random, task->order, count);
    }
    return task->order[position % count];
}

static void copy_row(const lam_table *table, uint32_t row, float *batch, uint64_t sample)
{
    memcpy(batch + sample * table->features, table->values + (uint64_t)row * table->features,
           table->features * sizeof(float));
}

/* A batch of rows is small beside the work done on it, so the table stays on the host. */
static bool feed(lam_network *network, uint64_t step, uint32_t first, uint32_t samples,
                 lam_error *err)
{
    classifier *task = network->data;
    uint64_t classes = class_count(network);
    memset(task->targets, 0, samples * classes * sizeof(float));
    for (uint32_t i = 0; i < samples; i++) {
        uint32_t row = row_at(network, step * network->settings.batch + first + i);
        copy_row(task->table, row, task->inputs, i);
        task->targets[i * classes + task->table->labels.of_row[row]] = 1;
    }
    lam_chain *chain = network->chain;
    return lam_chain_write(chain, chain->entry->output, samples, task->inputs, err) &&
           lam_chain_write(chain, network->loss.targets, samples, task->targets, err);
}

typedef struct row_tally {
    double loss;
    uint64_t rows, known, right; /* `known` rows have a label that the model was trained on */
} row_tally;

static void tally_row(row_tally *tally, lam_loss_kind kind, const float *outputs, uint32_t classes,
                      uint32_t label)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < classes; i++)
        if (outputs[i] > outputs[best])
            best = i;
    tally->rows++;
    if (label >= classes)
        return;
    double shares = 0, differences = 0;
    for (uint32_t i = 0; i < classes; i++) {
        double difference = fabs((double)outputs[i] - (i == label));
        differences += kind == LAM_LOSS_MSE ? difference * difference : difference;
        shares += exp((double)outputs[i] - outputs[best]);
    }
    tally->known++;
    tally->right += best == label;
    tally->loss += kind == LAM_LOSS_CROSS_ENTROPY ? log(shares) + outputs[best] - outputs[label]
                                                  : differences / classes;
}

static bool ready_scoring(lam_network *network, lam_error *err)
{
    classifier *task = network->data;
    lam_model *model = network->model;
    if (task->scoring) {
        lam_chain_repack(task->scoring);
        return true;
    }
    lam_chain_desc desc = {.gpu = model->gpu,
                           .layers = model->layers,
                           .layer_count = lam_network_scored_layers(network),
                           .input = model->input,
                           .exact = true};
    return lam_chain_create_for(desc, SCORED_AT_ONCE, &task->scoring, err);
}

/* Scores every `spacing`-th row of the set. */
static bool tally_rows(lam_network *network, const row_set *set, uint64_t spacing, row_tally *tally,
                       lam_error *err)
{
    if (!ready_scoring(network, err))
        return false;
    lam_chain *chain = ((classifier *)network->data)->scoring;
    uint64_t classes = class_count(network), count = set->count / spacing;
    float *inputs = lam_alloc((uint64_t)chain->capacity * set->table->features, sizeof(float), err);
    float *outputs = lam_alloc(chain->capacity * classes, sizeof(float), err);
    bool ok = inputs && outputs;
    for (uint64_t first = 0; ok && first < count; first += chain->capacity) {
        uint64_t samples = LAM_MIN(count - first, chain->capacity);
        for (uint64_t i = 0; i < samples; i++)
            copy_row(set->table, set->rows[(first + i) * spacing], inputs, i);
        ok = lam_chain_run(chain, inputs, samples, outputs, err);
        for (uint64_t i = 0; ok && i < samples; i++)
            tally_row(tally, network->settings.loss, outputs + i * classes, (uint32_t)classes,
                      set->table->labels.of_row[set->rows[(first + i) * spacing]]);
    }
    free(outputs);
    free(inputs);
    return ok;
}

static bool score_rows(lam_network *network, const row_set *set, uint64_t spacing, bool is_final,
                       json_t *metrics, lam_error *err)
{
    row_tally tally = {0};
    if (!tally_rows(network, set, spacing, &tally, err))
        return false;
    if (is_final && tally.known < tally.rows)
        lam_notify(&network->model->listener, LAM_WARNING,
                   "%llu rows have a label that the model was not trained on, and count as wrong",
                   (unsigned long long)(tally.rows - tally.known));
    lam_model_put_number(network->model, metrics, "loss", tally.loss / (double)tally.known);
    lam_model_put_number(network->model, metrics, "accuracy",
                         (double)tally.right / (double)tally.rows);
    if (is_final)
        lam_model_put(network->model, metrics, "rows", json_integer((json_int_t)tally.rows));
    return true;
}

static bool score(lam_network *network, bool is_final, json_t *metrics, lam_error *err)
{
    classifier *task = network->data;
    if (task->held.count > 0)
        return score_rows(network, &task->held, 1, is_final, metrics, err);
    uint64_t spacing = lam_divide_up(task->training.count, MAX_TRAINING_SCORED);
    return score_rows(network, &task->training, spacing, is_final, metrics, err);
}

static bool evaluate(lam_network *network, const char *const *paths, size_t path_count,
                     const char *labels, json_t *metrics, lam_error *err)
{
    if (!network->model->recipe)
        return lam_fail(err, LAM_E_INPUT,
                        "this config has no targets to be scored against; train it, or give it "
                        "data.degrade to score it on pictures");
    lam_new_data data = {.patterns = paths, .pattern_count = path_count, .labels = labels};
    lam_table *table = NULL;
    row_set set = {0};
    bool ok = check(network, err) &&
              load_labelled(network, &data, (lam_place){.file = paths[0]}, &table, &set, err) &&
              lam_model_attach(network->model, err) &&
              score_rows(network, &set, 1, true, metrics, err);
    free(set.rows);
    lam_table_destroy(&table);
    return ok;
}

static void release(lam_network *network)
{
    classifier *task = network->data;
    lam_chain_destroy(&task->scoring);
    free(task->targets);
    free(task->inputs);
    free(task->order);
    free(task->held.rows);
    free(task->training.rows);
    lam_table_destroy(&task->held_table);
    lam_table_destroy(&task->table);
}

const lam_task lam_classify_task = {
    .size = sizeof(classifier),
    .configure = configure,
    .load = load,
    .check = check,
    .start = start,
    .feed = feed,
    .score = score,
    .evaluate = evaluate,
    .release = release,
};
