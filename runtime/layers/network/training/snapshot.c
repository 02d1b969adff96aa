#include "layers/network/training/snapshot.h"

#include "base/memory.h"

static uint64_t parameter_bytes(const lam_layer *layer)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < layer->block_count; i++)
        if (layer->blocks[i].role == LAM_PARAMETER && !layer->is_frozen)
            bytes += layer->blocks[i].bytes;
    return bytes;
}

void lam_best_lay_out(lam_layer *layer, const lg_schema *schema)
{
    lam_layer_add_state(layer, schema, "Best", parameter_bytes(layer) / sizeof(uint32_t));
}

/* `offset` is the block's place among its layer's parameters, and `start` the layer's place. */
typedef struct parameter_walk {
    lam_layer *layer;
    lam_block *block;
    uint64_t start, offset;
    size_t layer_index, block_index;
} parameter_walk;

static bool next_parameters(lam_stage *stage, parameter_walk *walk)
{
    if (walk->block)
        walk->offset += walk->block->bytes;
    for (; walk->layer_index < stage->layer_count; walk->layer_index++) {
        walk->layer = stage->layers[walk->layer_index];
        while (walk->block_index < walk->layer->block_count) {
            walk->block = &walk->layer->blocks[walk->block_index++];
            if (walk->block->role == LAM_PARAMETER && !walk->layer->is_frozen)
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

void lam_best_keep(lam_stage *stage)
{
    for (parameter_walk walk = {0}; next_parameters(stage, &walk);)
        lam_copy(stage->model->gpu, best_of(&walk), current_of(&walk));
}

void lam_best_restore(lam_stage *stage)
{
    for (parameter_walk walk = {0}; next_parameters(stage, &walk);)
        lam_copy(stage->model->gpu, current_of(&walk), best_of(&walk));
}

bool lam_snapshot_take(lam_snapshot *snapshot, lam_stage *stage, lam_error *err)
{
    if (!snapshot->bytes) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < stage->layer_count; i++)
            bytes += parameter_bytes(stage->layers[i]);
        snapshot->bytes = lam_alloc(bytes, 1, err);
        if (!snapshot->bytes)
            return false;
    }
    for (parameter_walk walk = {0}; next_parameters(stage, &walk);)
        lam_download(stage->model->gpu, snapshot->bytes + walk.start + walk.offset,
                     current_of(&walk));
    snapshot->step = stage->progress.done;
    snapshot->step_seconds = stage->step_seconds;
    return lam_gpu_finish(stage->model->gpu, err);
}

bool lam_snapshot_restore(const lam_snapshot *snapshot, lam_stage *stage, lam_error *err)
{
    for (parameter_walk walk = {0}; next_parameters(stage, &walk);)
        lam_upload(stage->model->gpu, current_of(&walk),
                   snapshot->bytes + walk.start + walk.offset);
    lam_stage_rewind(stage, snapshot->step, snapshot->step_seconds);
    return lam_gpu_finish(stage->model->gpu, err);
}
