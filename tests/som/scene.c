#include "som/scene.h"

#include <math.h>

#include "base/random.h"
#include "reference/som_rows.h"

bool scene_lay_out(scene *task, lam_error *err)
{
    char yaml[256];
    snprintf(yaml, sizeof yaml, "layers: [{type: som, %s}]", task->keys);
    assert_true(lam_config_parse(yaml, &task->config, err));
    lam_node *keys = lam_node_at(lam_key_find(lam_config_root(task->config), "layers"), 0);
    lam_layer *layer = NULL;
    assert_true(lam_layer_create(keys, &layer, err));
    task->som = (lam_som *)layer;
    task->som->masked = task->masked;
    layer->is_last = task->is_last;
    return lam_config_check_all(task->config, err) &&
           (lam_key_find(keys, "size") || lam_som_choose_size(task->som, 1000000, err)) &&
           lam_layer_lay_out(layer, task->usual.height ? task->usual : task->shape, err);
}

/* Neighbouring values are alike. Sample 1 is flat, or where values are missing, has none. */
static void fill_samples(scene *task, lam_random *random)
{
    size_t size = lam_shape_size(task->shape);
    task->samples = test_allocate(task->count * size, sizeof(float));
    double level = 0;
    for (size_t i = 0; i < task->count * size; i++) {
        level = 0.7 * level + 0.2 * lam_random_normal(random);
        float value = i / size == 1 ? 0.3F : (float)(0.5 + level);
        bool is_missing = task->masked && (i / size == 1 || lam_random_below(random, 4) == 0);
        task->samples[i] = is_missing ? NAN : value * task->scale;
    }
}

static void fill_weights(scene *task, lam_random *random)
{
    size_t features = task->som->features, units = lam_grid_units(&task->som->grid);
    double spread = task->som->whitens ? 0.5 : 0.1 * task->scale;
    task->weights = test_allocate(units * features, sizeof(float));
    for (size_t unit = 0; unit < units; unit++) {
        const float *row = task->rows + lam_random_below(random, task->row_count) * features;
        for (size_t i = 0; i < features; i++)
            task->weights[unit * features + i] =
                (float)((isnan(row[i]) ? 0 : row[i]) + spread * lam_random_normal(random));
    }
    assert_ok(lam_block_put(task->som->codebook, "weights", task->weights, &err));
}

void scene_open(scene *task, lam_gpu *gpu)
{
    assert_ok(scene_lay_out(task, &err));
    lam_som *som = task->som;
    assert_ok(lam_layer_allocate(&som->layer, gpu, &err));
    assert_ok(som->layer.type->initialize(&som->layer, 1, &err));
    task->scale = task->scale > 0 ? task->scale : 1;
    lam_random random = lam_random_stream(task->count, "scene", som->features);
    fill_samples(task, &random);

    lam_window window = som->layer.window;
    task->raw_rows =
        ref_cut_windows(task->samples, task->count, task->shape, window, &task->row_count);
    task->rows = ref_cut_windows(task->samples, task->count, task->shape, window, &task->row_count);
    if (som->whitens) {
        lam_batch raw = {.count = task->row_count, .features = som->features};
        raw.values = task->raw_rows;
        assert_ok(lam_som_fit_whitening(som, raw, &err));
        double *whitened = ref_whiten(raw.values, raw.count, raw.features, window.size > 0);
        for (size_t i = 0; i < raw.count * raw.features; i++)
            task->rows[i] = (float)whitened[i];
        free(whitened);
    }
    fill_weights(task, &random);
}

void scene_close(scene *task)
{
    lam_layer *layer = (lam_layer *)task->som;
    lam_layer_destroy(&layer);
    lam_config_destroy(&task->config);
    free(task->samples);
    free(task->raw_rows);
    free(task->rows);
    free(task->weights);
}
