#include <math.h>

#include "base/random.h"
#include "layers/network/apply.h"
#include "layers/network/pixel/pixel.h"
#include "layers/network/training/network.h"

static lam_holdout read_holdout(lam_node *data)
{
    lam_holdout holdout = {.files = lam_key_find(data, "validation"),
                           .split = lam_key_number(data, "split", 0, 0, 0.9)};
    holdout.split_key = lam_key_find(data, "split");
    if (holdout.files && holdout.split > 0)
        lam_node_reject(holdout.split_key, "both 'validation' and 'split' are given; keep one");
    return holdout;
}

static void configure(lam_trainer *trainer, lam_node *data, lam_node *train)
{
    lam_network *network = (lam_network *)trainer;
    bool has_pairs = lam_key_find(data, "pairs");
    bool has_pictures = lam_key_find(data, "degrade") || has_pairs;
    network->model = trainer->model;
    network->data_keys = data;
    network->train_keys = train;
    network->task = has_pictures ? &lam_enhance_task : &lam_classify_task;
    network->holdout = read_holdout(data);
    network->settings =
        lam_network_settings_read(train, !has_pictures, lam_network_holds_out(network));
    network->data = calloc(1, network->task->size);
    if (network->data)
        network->task->configure(network, data);
    else
        lam_node_lack_memory(data);
}

static bool load_data(lam_trainer *trainer, const lam_rows *rows, lam_error *err)
{
    lam_network *network = (lam_network *)trainer;
    lam_model *model = trainer->model;
    const lam_network_settings *settings = &network->settings;
    if (rows)
        return lam_fail(err, LAM_E_INPUT,
                        "a network learns from targets, and rows in memory have none; name files "
                        "under 'data'");
    if (!network->task->load(network, err))
        return false;
    network->planned_steps =
        settings->steps + lam_divide_up(settings->epochs * network->rows, settings->batch);
    model->progress.total = network->planned_steps;
    return true;
}

static bool describe_data(lam_trainer *trainer, json_t **report, lam_error *err)
{
    lam_network *network = (lam_network *)trainer;
    return !network->task->describe || network->task->describe(network, report, err);
}

static bool lay_out(lam_trainer *trainer, lam_error *err)
{
    lam_network *network = (lam_network *)trainer;
    lam_model *model = trainer->model;
    /* A config that serves as a model never trains, and its weights may be large. */
    if (!lam_key_find(network->data_keys, "train") && !lam_key_find(network->data_keys, "pairs"))
        return true;
    if (!network->state_schema &&
        !lam_schema_load("network/training/optimizer.yaml", (lg_constant[]){{0}},
                         &network->state_schema, err))
        return false;
    for (size_t i = 0; i < model->layer_count; i++) {
        lam_network_layer *layer = (lam_network_layer *)model->layers[i];
        if (layer->learned_count == 0)
            continue;
        lam_optimizer_lay_out(layer, network->state_schema, network->settings.rule);
        if (network->settings.keeps_best)
            lam_best_lay_out(&layer->layer, network->state_schema);
    }
    return network->planned_steps == 0 || network->task->check(network, err);
}

static bool evaluate(lam_trainer *trainer, const char *const *paths, size_t path_count,
                     const char *labels, json_t *metrics, lam_error *err)
{
    lam_network *network = (lam_network *)trainer;
    return network->task->evaluate(network, paths, path_count, labels, metrics, err);
}

static void release(lam_trainer *trainer)
{
    lam_network *network = (lam_network *)trainer;
    if (network->data)
        network->task->release(network);
    free(network->data);
    free(network->sound.bytes);
    lam_optimizer_destroy(&network->optimizer);
    lam_chain_destroy(&network->chain);
    lg_schema_destroy(&network->state_schema);
}

size_t lam_network_scored_layers(const lam_network *network)
{
    size_t count = network->model->layer_count;
    bool is_fused = network->settings.loss == LAM_LOSS_CROSS_ENTROPY &&
                    network->model->layers[count - 1]->type == &lam_softmax_type;
    return count - is_fused;
}

bool *lam_network_split(const lam_network *network, uint64_t count, const char *noun,
                        lam_error *err)
{
    double share = network->holdout.split;
    uint64_t held = share > 0 ? (uint64_t)fmax(round(share * (double)count), 1) : 0;
    if (share > 0 && held >= count) {
        lam_error_set(err, LAM_E_INPUT, lam_node_place(network->holdout.split_key),
                      "this split leaves no %s to train on, out of %llu; add more, or drop 'split'",
                      noun, (unsigned long long)count);
        return NULL;
    }
    bool *is_held = lam_alloc(count, sizeof *is_held, err);
    lam_random random = lam_random_stream(network->model->seed, "split", 0);
    for (uint64_t i = 0; is_held && held > 0; i++) {
        is_held[i] = lam_random_below(&random, count - i) < held;
        held -= is_held[i];
    }
    return is_held;
}

const lam_trainer_type lam_network_trainer_type = {
    .unit = "step",
    .size = sizeof(lam_network),
    .configure = configure,
    .load_data = load_data,
    .describe_data = describe_data,
    .lay_out = lay_out,
    .start = lam_network_start,
    .step = lam_network_step,
    .finish = lam_network_finish,
    .apply_files = lam_network_apply_files,
    .apply_rows = lam_network_apply_rows,
    .evaluate = evaluate,
    .release = release,
};
