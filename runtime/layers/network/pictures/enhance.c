/* The task of making pictures better: larger, cleaner, or like the second of each pair. */
#include <zlib.h>

#include "data/formats/pictures/picture.h"
#include "layers/network/pictures/cutter.h"
#include "layers/network/pictures/front.h"
#include "layers/network/pictures/scorecard.h"
#include "layers/network/training/network.h"

/* Without held-out data, parts of this many training pictures are scored. */
enum { MAX_TRAINING_SCORED = 8, MAX_TILE = 2048, MAX_SHRINK = 16 };

typedef struct enhancer {
    lam_node *train, *pairs;
    uint32_t tile, scale; /* the scale is 0 until the first pair gives it */
    uint32_t shrink;
    double noise, megapixels, scored_megapixels;
    bool turns;
    lam_photos training; /* until they are on the device */
    lam_photos scored;
    lam_cutter *cutter;
    lam_front front; /* where stages come before the network */
    lam_tiler tiler;
} enhancer;

static void configure(lam_network *network, lam_node *data)
{
    enhancer *task = network->data;
    task->train = lam_key_find(data, "train");
    task->pairs = lam_key_find(data, "pairs");
    if (task->train && task->pairs)
        lam_node_reject(task->pairs, "both 'train' and 'pairs' are given; keep one");
    lam_node *degrade = lam_key_section(data, "degrade");
    if (!task->pairs)
        task->scale = (uint32_t)lam_key_int(degrade, "scale", 1, 1, LAM_MAX_SCALE);
    else if (lam_key_find(degrade, "scale"))
        lam_node_reject(lam_key_find(degrade, "scale"),
                        "the sizes of the pairs give the scale; remove this key");
    task->noise = lam_key_number(degrade, "noise", 0, 0, 1);
    if (!task->pairs)
        task->shrink = (uint32_t)lam_key_int(data, "shrink", 1, 1, MAX_SHRINK);
    task->tile = (uint32_t)lam_key_int(data, "tile", 32, 1, MAX_TILE);
    task->turns = lam_key_bool(data, "augment", true);
    task->megapixels = lam_key_number(data, "megapixels", 200, 0.001, 1e6);
    task->scored_megapixels = lam_key_number(data, "validation_megapixels", 2, 0.001, 1e6);
}

static bool list_photos(const lam_network *network, lam_node *paths, lam_photo_list *list,
                        lam_error *err)
{
    const enhancer *task = network->data;
    list->shrink = task->shrink;
    if (!task->pairs)
        return lam_paths_expand_node(paths, lam_is_picture_path, &list->targets, err);
    const char *path = lam_node_path(paths);
    return lam_config_check(network->model->config, err) &&
           lam_photo_list_add_pairs(list, path, err);
}

/* Shares out pixels among pictures as they are read; what small ones leave goes to the rest. */
typedef struct pixel_budget {
    uint64_t pixels, pictures;
    uint64_t trimmed;
} pixel_budget;

static bool spend(pixel_budget *budget, lam_photo *photo, uint32_t least_side, lam_random *random,
                  lam_error *err)
{
    uint64_t before = (uint64_t)photo->width * photo->height;
    if (!lam_photo_trim(photo, budget->pixels / LAM_MAX(budget->pictures, 1), least_side, random,
                        err))
        return false;
    uint64_t after = (uint64_t)photo->width * photo->height;
    budget->pixels -= LAM_MIN(after, budget->pixels);
    budget->pictures--;
    budget->trimmed += after < before;
    return true;
}

/* The noise is the same in every run, so that scores can be compared. */
static bool degrade_for_scoring(const enhancer *task, lam_photo *photo, size_t position,
                                lam_error *err)
{
    lam_random random = lam_random_stream(0, "scoring noise", position);
    return lam_photo_degrade(photo, task->noise, &random, err);
}

/* Reads the list's entries whose mark is `wanted`, or all of them without marks. */
typedef struct photo_choice {
    const lam_photo_list *list;
    const bool *marks;
    bool wanted;
} photo_choice;

static bool is_chosen(photo_choice choice, size_t index)
{
    return !choice.marks || choice.marks[index] == choice.wanted;
}

static pixel_budget budget_for(photo_choice choice, double megapixels)
{
    pixel_budget budget = {.pixels = (uint64_t)(megapixels * 1e6)};
    for (size_t i = 0; i < choice.list->targets.count; i++)
        budget.pictures += is_chosen(choice, i);
    return budget;
}

static bool load_scored(lam_network *network, photo_choice choice, lam_error *err)
{
    enhancer *task = network->data;
    pixel_budget budget = budget_for(choice, task->scored_megapixels);
    for (size_t i = 0; i < choice.list->targets.count; i++) {
        lam_photo photo = {0};
        bool ok =
            !is_chosen(choice, i) || (lam_photo_read(choice.list, i, task->scale, &photo, err) &&
                                      spend(&budget, &photo, task->tile * task->scale, NULL, err) &&
                                      degrade_for_scoring(task, &photo, task->scored.count, err) &&
                                      lam_photos_add(&task->scored, &photo, err));
        lam_photo_free(&photo);
        if (!ok)
            return false;
    }
    return true;
}

static void fold_into(uint64_t *fingerprint, const lam_photo *photo)
{
    size_t bytes = 3 * lam_level_size(photo->is_deep) * photo->width * photo->height;
    *fingerprint = crc32_z(*fingerprint + photo->width, photo->target, bytes);
    if (photo->input)
        *fingerprint = crc32_z(*fingerprint, photo->input, bytes / photo->scale / photo->scale);
}

static bool add_training(lam_network *network, const lam_photo_list *list, size_t index,
                         pixel_budget *budget, lam_error *err)
{
    enhancer *task = network->data;
    lam_random random = lam_random_stream(network->model->seed, "trim", index);
    lam_photo photo = {0};
    bool ok = lam_photo_read(list, index, task->scale, &photo, err) &&
              spend(budget, &photo, 2 * task->tile * photo.scale, &random, err);
    task->scale = photo.scale;
    if (ok && LAM_MIN(photo.width, photo.height) >= task->tile * task->scale) {
        fold_into(&network->model->fingerprint, &photo);
        ok = lam_photos_add(&task->training, &photo, err);
    }
    lam_photo_free(&photo);
    return ok;
}

static bool load_training(lam_network *network, photo_choice choice, lam_error *err)
{
    enhancer *task = network->data;
    const lam_listener *listener = &network->model->listener;
    pixel_budget budget = budget_for(choice, task->megapixels);
    uint64_t chosen = budget.pictures;
    for (size_t i = 0; i < choice.list->targets.count; i++)
        if (is_chosen(choice, i) && !add_training(network, choice.list, i, &budget, err))
            return false;
    uint32_t side = task->tile * task->scale;
    if (task->training.count == 0)
        return lam_fail_at(err, LAM_E_INPUT,
                           lam_node_place(lam_key_find(network->data_keys, "tile")),
                           "no picture holds a tile of %u x %u; use a smaller tile", side, side);
    if (task->training.count < chosen)
        lam_notify(listener, LAM_WARNING,
                   "%llu of %llu pictures are under %u x %u, and are left out",
                   (unsigned long long)(chosen - task->training.count), (unsigned long long)chosen,
                   side, side);
    if (budget.trimmed > 0)
        lam_notify(listener, LAM_NOTE,
                   "training on a part of %llu of the pictures; raise data.megapixels to use more",
                   (unsigned long long)budget.trimmed);
    return true;
}

static bool load_held_files(lam_network *network, lam_error *err)
{
    lam_photo_list list = {0};
    bool ok = list_photos(network, network->holdout.files, &list, err) &&
              load_scored(network, (photo_choice){.list = &list}, err);
    lam_photo_list_free(&list);
    return ok;
}

static bool load_listed(lam_network *network, const lam_photo_list *list, lam_error *err)
{
    size_t count = list->targets.count;
    bool *is_scored = lam_network_split(network, count, "pictures", err);
    bool ok = is_scored && load_training(network, (photo_choice){list, is_scored, false}, err);
    if (ok && !lam_network_holds_out(network))
        for (size_t i = 0; i < count; i += lam_divide_up(count, MAX_TRAINING_SCORED))
            is_scored[i] = true;
    ok = ok && (network->holdout.files
                    ? load_held_files(network, err)
                    : load_scored(network, (photo_choice){list, is_scored, true}, err));
    free(is_scored);
    return ok;
}

static bool list_training(const lam_network *network, lam_photo_list *list, lam_error *err)
{
    const enhancer *task = network->data;
    lam_node *paths = task->pairs;
    if (network->model->table && paths)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(paths),
                           "rows in memory are no pairs; remove this key, and set `targets`");
    list->shrink = task->shrink;
    if (network->model->table)
        return lam_photo_list_add_rows(list, network->model->table, err);
    if (!paths)
        paths = lam_key_require(network->data_keys, "train", "photos/");
    return lam_config_check(network->model->config, err) && list_photos(network, paths, list, err);
}

static bool load(lam_network *network, lam_error *err)
{
    enhancer *task = network->data;
    lam_photo_list list = {0};
    network->model->input = (lam_shape){task->tile, task->tile, 3};
    network->model->fingerprint = 0;
    bool ok = list_training(network, &list, err) && load_listed(network, &list, err);
    lam_photo_list_free(&list);
    /* Rows from the caller are photos by now, and the model takes pictures of any size. */
    lam_table_destroy(&network->model->table);
    lam_recipe_destroy(&network->model->recipe);
    return ok && (network->stage.first == 0 ||
                  lam_front_sample(network->model, &task->training, task->noise, err));
}

static bool describe(lam_network *network, json_t **report, lam_error *err)
{
    lam_photo_list list = {0};
    if (list_training(network, &list, err))
        *report = lam_photo_list_describe(&list, err);
    lam_photo_list_free(&list);
    return *report;
}

static bool check(lam_network *network, lam_error *err)
{
    enhancer *task = network->data;
    lam_shape output = lam_stage_last(&network->stage)->output;
    uint32_t side = task->tile * task->scale;
    if (output.width == side && output.height == side && output.channels == 3)
        return true;
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(lam_stage_last(&network->stage)->keys),
                       "the network ends in %u x %u with %u channels, but a tile of %u at scale %u "
                       "needs %u x %u with 3; change the last layers, data.tile or the scale",
                       output.width, output.height, output.channels, task->tile, task->scale, side,
                       side);
}

static bool start(lam_network *network, lam_error *err)
{
    enhancer *task = network->data;
    const bool has_front = network->stage.first > 0;
    if (has_front && !lam_front_open(&task->front, &network->stage, network->chain, err))
        return false;
    lam_cutter_desc desc = {.chain = has_front ? task->front.tiles : network->chain,
                            .targets = network->loss.targets,
                            .batch = network->settings.batch,
                            .seed = network->model->seed,
                            .noise = (float)task->noise,
                            .turns = task->turns};
    bool ok = lam_cutter_create(&desc, &task->training, &task->cutter, err);
    lam_photos_free(&task->training);
    return ok;
}

static bool feed(lam_network *network, uint64_t step, uint32_t first, uint32_t samples,
                 lam_error *err)
{
    enhancer *task = network->data;
    lam_cutter_cut(task->cutter, step, first, samples);
    return !task->front.tiles || lam_front_run(&task->front, network->chain, samples, err);
}

static bool read_input(lam_network *network, uint32_t sample, float *values, lam_error *err)
{
    lam_chain *tiles = ((enhancer *)network->data)->front.tiles;
    return lam_chain_read(tiles, tiles->entry->output, sample, 1, values, err);
}

static lam_scorecard blank_card(lam_network *network, bool is_full)
{
    lam_tiler *tiler = &((enhancer *)network->data)->tiler;
    tiler->model = network->model;
    tiler->depth = network->model->layer_count;
    tiler->keeps_ratio = true;
    return (lam_scorecard){.tiler = tiler, .loss_kind = network->settings.loss, .is_full = is_full};
}

static bool score(lam_network *network, bool is_final, json_t *metrics, lam_error *err)
{
    enhancer *task = network->data;
    lam_scorecard card = blank_card(network, is_final);
    for (size_t i = 0; i < task->scored.count; i++)
        if (!lam_scorecard_add(&card, &task->scored.items[i], err))
            return false;
    lam_scorecard_write(&card, network->model, metrics);
    return true;
}

static bool score_path(lam_network *network, const char *path, lam_scorecard *card, lam_error *err)
{
    enhancer *task = network->data;
    if (task->pairs && !lam_is_pairs_path(path))
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "this model learned from pairs, and cannot make inputs itself; score it "
                           "on a CSV list of input and target");
    uint32_t scale =
        LAM_MAX(lam_stage_last(&network->stage)->output.width / network->model->input.width, 1);
    lam_photo_list list = {0};
    bool ok = lam_is_pairs_path(path)
                  ? lam_photo_list_add_pairs(&list, path, err)
                  : lam_paths_expand(path, lam_is_picture_path, &list.targets, err);
    /* Inputs that the user brings to a model that makes its own are degraded already. */
    bool degrades = task->pairs || list.inputs.count == 0;
    for (size_t i = 0; ok && i < list.targets.count; i++) {
        lam_photo photo = {0};
        ok = lam_photo_read(&list, i, scale, &photo, err) &&
             (!degrades || degrade_for_scoring(task, &photo, card->pictures, err)) &&
             lam_scorecard_add(card, &photo, err);
        lam_photo_free(&photo);
    }
    lam_photo_list_free(&list);
    return ok;
}

static bool evaluate(lam_network *network, const lam_new_data *files, json_t *metrics,
                     lam_error *err)
{
    enhancer *task = network->data;
    lam_model *model = network->model;
    if (files->labels)
        return lam_fail(err, LAM_E_INPUT,
                        "this model is scored on pictures alone; drop the option `labels`");
    if (model->input.channels == 0 &&
        (!lam_model_build(model, (lam_shape){task->tile, task->tile, 3}, err) ||
         (task->scale > 0 && !check(network, err))))
        return false;
    if (!lam_model_attach(model, err))
        return false;
    lam_scorecard card = blank_card(network, true);
    for (size_t i = 0; i < files->pattern_count; i++)
        if (!score_path(network, files->patterns[i], &card, err))
            return false;
    lam_scorecard_write(&card, network->model, metrics);
    return true;
}

static void release(lam_network *network)
{
    enhancer *task = network->data;
    lam_tiler_release(&task->tiler);
    lam_cutter_destroy(&task->cutter);
    lam_front_close(&task->front);
    lam_photos_free(&task->scored);
    lam_photos_free(&task->training);
}

const lam_task lam_enhance_task = {
    .size = sizeof(enhancer),
    .configure = configure,
    .load = load,
    .describe = describe,
    .check = check,
    .start = start,
    .feed = feed,
    .read_input = read_input,
    .score = score,
    .evaluate = evaluate,
    .release = release,
};
