#include <math.h>

#include "base/random.h"
#include "config/stored.h"
#include "layers/network/family.h"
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

/* A config copied from a classifier's keeps these keys, though its layers are now frozen. */
static void pass_over_holdout(const lam_stage *stage, lam_node *data)
{
    static const char *const keys[] = {"split", "validation", "validation_labels"};
    const lam_model *model = stage->model;
    bool is_used = !lam_stage_namesake(stage)->is_frozen;
    for (size_t i = 0; i < model->stage_count; i++)
        is_used |= model->stages[i]->family == stage->family && model->stages[i]->learns;
    for (size_t i = 0; !is_used && i < LAM_COUNT(keys); i++)
        lam_node_skip(lam_key_find(data, keys[i]));
}

static void configure(lam_stage *stage, lam_node *data, lam_node *train)
{
    lam_network *network = (lam_network *)stage;
    lam_model *model = network->model = stage->model;
    if (!stage->learns && stage != model->main_stage) {
        pass_over_holdout(stage, data);
        data = NULL;
    }
    lam_node *pairs = lam_key_find(data, "pairs"), *degrade = lam_key_find(data, "degrade");
    const bool has_pictures = pairs || degrade;
    if (has_pictures && !lam_stage_last(stage)->is_last)
        lam_node_reject(
            pairs ? pairs : degrade,
            "these pictures are the targets of the model's last layer, so '%s' cannot "
            "follow '%s'; train the network first, then take its layers with `from` and "
            "`frozen: true`",
            model->layers[lam_stage_end(stage)]->name, lam_stage_last(stage)->name);
    stage->has_own_data = stage->has_own_keys = has_pictures;
    stage->takes_targets = !has_pictures;
    network->data_keys = data;
    network->train_keys = train;
    network->chain_first = stage->first;
    network->task = has_pictures ? &lam_enhance_task : &lam_supervise_task;
    network->holdout = read_holdout(data);
    const lam_goal goal = has_pictures         ? LAM_GOAL_PICTURES
                          : model->has_targets ? LAM_GOAL_NUMBERS
                                               : LAM_GOAL_LABELS;
    network->settings = lam_network_settings_read(train, goal, lam_network_holds_out(network));
    network->data = calloc(1, network->task->size);
    if (network->data)
        network->task->configure(network, data);
    else
        lam_node_lack_memory(stage->layers[0]->keys);
}

static bool load(lam_stage *stage, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    const lam_network_settings *settings = &network->settings;
    if ((stage->learns || stage->has_own_data) && !network->task->load(network, err))
        return false;
    if (stage->learns && stage->model->has_targets)
        lam_model_put(stage->model, stage->facts, "learned_targets", json_true());
    if (stage->learns)
        stage->progress.total = network->planned_steps =
            settings->steps + lam_divide_up(settings->epochs * network->rows, settings->batch);
    return true;
}

static bool describe_data(lam_stage *stage, json_t **report, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    return !network->task->describe || network->task->describe(network, report, err);
}

static bool lay_out(lam_stage *stage, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    stage->gives_classes = lam_stage_namesake(stage)->type->has_weights &&
                           !json_object_get(stage->facts, "learned_targets");
    /* A config that serves as a model never trains, and its weights may be large. */
    if (stage->progress.total == 0)
        return true;
    if (!network->state_schema &&
        !lam_schema_load("network/training/optimizer.yaml", (lg_constant[]){{0}},
                         &network->state_schema, err))
        return false;
    for (size_t i = 0; i < stage->layer_count; i++) {
        lam_layer *layer = stage->layers[i];
        if (!lam_layer_learns(layer))
            continue;
        lam_optimizer_lay_out((lam_network_layer *)layer, network->state_schema,
                              network->settings.rule);
        if (network->settings.keeps_best)
            lam_best_lay_out(layer, network->state_schema);
    }
    return network->planned_steps == 0 || network->task->check(network, err);
}

static bool evaluate(lam_stage *stage, const lam_new_data *files, json_t *metrics, lam_error *err)
{
    lam_network *network = (lam_network *)stage;
    return network->task->evaluate(network, files, metrics, err);
}

static void release(lam_stage *stage)
{
    lam_network *network = (lam_network *)stage;
    if (network->data)
        network->task->release(network);
    free(network->data);
    free(network->sound.bytes);
    lam_optimizer_destroy(&network->optimizer);
    lam_chain_destroy(&network->chain);
    lg_schema_destroy(&network->state_schema);
}

size_t lam_network_scored_end(const lam_network *network)
{
    const bool is_fused = network->settings.loss == LAM_LOSS_CROSS_ENTROPY &&
                          lam_stage_last(&network->stage)->type == &lam_softmax_type.layer;
    return lam_stage_end(&network->stage) - is_fused;
}

bool lam_network_fail_cut_off(const lam_network *network, lam_error *err)
{
    const lam_stage *stage = &network->stage;
    const lam_layer *last = lam_stage_last(stage), *next = stage->layers[stage->layer_count];
    const lam_layer *learner = network->model->layers[network->chain_first];
    return lam_fail_at(
        err, LAM_E_INPUT, lam_node_place(last->keys),
        "'%s' learns by gradients, but none pass back through '%s', and the %u x %u x "
        "%u values of '%s' match no labels or targets; train a whole network first, "
        "and take these layers from it with `from` and `frozen: true`",
        learner->name, next->name, last->output.height, last->output.width, last->output.channels,
        last->name);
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

const lam_trainer lam_network_trainer = {
    .unit = "step",
    .size = sizeof(lam_network),
    .configure = configure,
    .load = load,
    .describe_data = describe_data,
    .lay_out = lay_out,
    .start = lam_network_start,
    .step = lam_network_step,
    .finish = lam_network_finish,
    .evaluate = evaluate,
    .release = release,
};
