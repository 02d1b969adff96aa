#include "layers/network/training/snapshot.h"

#include <assert.h>

#include "base/memory.h"

void lam_state_add(lam_layer *layer, const lg_schema *schema, const char *name, uint64_t elements)
{
    assert(layer->block_count < LAM_MAX_BLOCKS);
    const lg_block *layout = lg_block_find(schema, name);
    layer->blocks[layer->block_count++] = (lam_block){.schema = schema,
                                                      .layout = layout,
                                                      .role = LAM_STATE,
                                                      .elements = elements,
                                                      .bytes = lg_block_size(layout, elements)};
}

static uint64_t parameter_bytes(const lam_layer *layer)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < layer->block_count; i++)
        if (layer->blocks[i].role == LAM_PARAMETER)
            bytes += layer->blocks[i].bytes;
    return bytes;
}

void lam_best_lay_out(lam_layer *layer, const lg_schema *schema)
{
    lam_state_add(layer, schema, "Best", parameter_bytes(layer) / sizeof(uint32_t));
}

/* `offset` is the block's place among its layer's parameters, and `start` the layer's place. */
typedef struct parameter_walk {
    lam_layer *layer;
    lam_block *block;
    uint64_t start, offset;
    size_t layer_index, block_index;
} parameter_walk;

static bool next_parameters(lam_model *model, parameter_walk *walk)
{
    if (walk->block)
        walk->offset += walk->block->bytes;
    for (; walk->layer_index < model->layer_count; walk->layer_index++) {
        walk->layer = model->layers[walk->layer_index];
        while (walk->block_index < walk->layer->block_count) {
            walk->block = &walk->layer->blocks[walk->block_index++];
            if (walk->block->role == LAM_PARAMETER)
                return true;
        }
        walk->start += walk->offset;
        walk->offset = walk->block_index = 0;
    }
    return false;
}

static lam_slice best_of(const parameter_walk *walk)
{
    return (lam_slice){lam_layer_block(walk->layer, "Best")->buffer, walk->offset,
                       walk->block->bytes};
}

static lam_slice current_of(const parameter_walk *walk)
{
    return (lam_slice){walk->block->buffer, 0, walk->block->bytes};
}

void lam_best_keep(lam_model *model)
{
    for (parameter_walk walk = {0}; next_parameters(model, &walk);)
        lam_copy(model->gpu, best_of(&walk), current_of(&walk));
}

void lam_best_restore(lam_model *model)
{
    for (parameter_walk walk = {0}; next_parameters(model, &walk);)
        lam_copy(model->gpu, current_of(&walk), best_of(&walk));
}

bool lam_snapshot_take(lam_snapshot *snapshot, lam_model *model, lam_error *err)
{
    if (!snapshot->bytes) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < model->layer_count; i++)
            bytes += parameter_bytes(model->layers[i]);
        snapshot->bytes = lam_alloc(bytes, 1, err);
        if (!snapshot->bytes)
            return false;
    }
    for (parameter_walk walk = {0}; next_parameters(model, &walk);)
        lam_download(model->gpu, snapshot->bytes + walk.start + walk.offset, current_of(&walk));
    snapshot->step = model->progress.done;
    return lam_gpu_finish(model->gpu, err);
}

bool lam_snapshot_restore(const lam_snapshot *snapshot, lam_model *model, lam_error *err)
{
    for (parameter_walk walk = {0}; next_parameters(model, &walk);)
        lam_upload(model->gpu, current_of(&walk), snapshot->bytes + walk.start + walk.offset);
    model->progress.done = snapshot->step;
    for (size_t count = json_array_size(model->history); count > 0; count--) {
        json_t *step = json_object_get(json_array_get(model->history, count - 1), "step");
        if (json_number_value(step) <= (double)snapshot->step)
            break;
        json_array_remove(model->history, count - 1);
    }
    return lam_gpu_finish(model->gpu, err);
}
