#include "layers/network/pictures/front.h"

enum { MAX_SAMPLED_VALUES = 1 << 24, MAX_SAMPLED_TILES = 1 << 13, TILES_PER_AREA = 2 };

static uint64_t count_tiles(const lam_photos *photos, lam_shape tile)
{
    uint64_t values = 0;
    for (size_t i = 0; i < photos->count; i++) {
        const lam_photo *photo = &photos->items[i];
        values += 3ULL * (photo->width / photo->scale) * (photo->height / photo->scale);
    }
    values = LAM_MIN(TILES_PER_AREA * values, MAX_SAMPLED_VALUES);
    return LAM_MIN(lam_divide_up(values, lam_shape_size(tile)), MAX_SAMPLED_TILES);
}

bool lam_front_sample(lam_model *model, const lam_photos *photos, double noise, lam_error *err)
{
    const uint64_t size = lam_shape_size(model->input), count = count_tiles(photos, model->input);
    float *values = lam_alloc(count * size, sizeof *values, err);
    lam_random random = lam_random_stream(model->seed, "tiles", 0);
    bool ok = values != NULL;
    for (uint64_t row = 0; ok && row < count; row++) {
        lam_photo tile = {0};
        ok = lam_photo_cut(&photos->items[row * photos->count / count], model->input.width, &random,
                           &tile, err) &&
             lam_photo_degrade(&tile, noise, &random, err);
        for (uint64_t i = 0; ok && i < size; i++)
            values[row * size + i] = (float)lam_level_value(tile.input, tile.is_deep, i);
        lam_photo_free(&tile);
    }
    if (!ok ||
        !lam_load_plain_rows((lam_rows){values, count, (uint32_t)size}, &model->table, err)) {
        free(values);
        return false;
    }
    model->table->owned_values = values;
    model->table->shape = model->input;
    return true;
}

bool lam_front_open(lam_front *front, const lam_stage *stage, const lam_chain *chain,
                    lam_error *err)
{
    lam_model *model = stage->model;
    const lam_chain_desc tiles = {.gpu = model->gpu,
                                  .input = model->input,
                                  .samples = chain->capacity,
                                  .half = chain->entry->half};
    const lam_pipeline_desc before = {
        .model = model, .end = stage->first, .samples = chain->capacity};
    if (!lam_chain_create(&tiles, &front->tiles, err) ||
        !lam_pipeline_create(&before, &front->pipeline, err))
        return false;
    if (front->tiles->capacity < chain->capacity)
        return lam_fail(err, LAM_E_LIMIT,
                        "a batch of these tiles is more than the device binds; lower train.batch");
    const uint64_t bytes = front->pipeline->capacity * lam_shape_size(model->input) * sizeof(float);
    return lam_buffer_create(model->gpu, &(lam_buffer_desc){"tiles", bytes}, &front->unpacked, err);
}

bool lam_front_run(lam_front *front, lam_chain *chain, uint32_t samples, lam_error *err)
{
    lam_pipeline *pipeline = front->pipeline;
    for (uint32_t first = 0; first < samples; first += pipeline->capacity) {
        const uint32_t count = LAM_MIN(samples - first, pipeline->capacity);
        lam_batch batch = {.count = count,
                           .features = (uint32_t)lam_shape_size(pipeline->input),
                           .buffer = front->unpacked};
        if (!lam_chain_unpack(front->tiles, front->tiles->entry->output, first, count, batch.buffer,
                              err) ||
            !lam_pipeline_run(pipeline, batch, &batch, err) ||
            !lam_chain_pack(chain, chain->entry->output, first, count, batch.buffer, err))
            return false;
    }
    return true;
}

void lam_front_close(lam_front *front)
{
    lam_chain_destroy(&front->tiles);
    lam_pipeline_destroy(&front->pipeline);
    lam_buffer_destroy(&front->unpacked);
}
