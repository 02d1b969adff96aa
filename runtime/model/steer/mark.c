/* Keeps a state of the run in memory, and goes back to it. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "model/field.h"
#include "model/kept.h"
#include "model/run.h"

static void release_mark(lam_mark *mark)
{
    free(mark->blocks);
    free(mark->tuned);
    lam_kept_copy(&mark->kept, NULL, NULL);
    json_decref(mark->facts);
    json_decref(mark->metrics);
    *mark = (lam_mark){0};
}

void lam_experiment_release(lam_experiment *experiment)
{
    release_mark(&experiment->mark);
    free(experiment->stimulus);
}

typedef enum direction { MEASURE, KEEP, RESTORE } direction;

/* Moves what a checkpoint would hold, and counts its bytes. */
static bool move_blocks(const lam_stage *stage, direction way, char *copy, uint64_t *bytes,
                        lam_error *err)
{
    *bytes = 0;
    for (size_t i = 0; i < stage->layer_count; i++) {
        lam_layer *layer = stage->layers[i];
        for (lam_block *block = layer->blocks; block < layer->blocks + layer->block_count;
             block++) {
            if (block->role == LAM_SCRATCH)
                continue;
            if ((way == KEEP && !lam_block_read(block, 0, block->bytes, copy + *bytes, err)) ||
                (way == RESTORE && !lam_block_write(block, 0, block->bytes, copy + *bytes, err)))
                return false;
            *bytes += block->bytes;
        }
    }
    return true;
}

static bool move_tunables(lam_model *model, direction way, lam_mark *mark, lam_error *err)
{
    lam_tunables list;
    const bool ok = lam_model_list_tunables(model, &list, err) &&
                    (way != KEEP || (mark->tuned = lam_alloc(list.count, 2 * sizeof(double), err)));
    for (size_t i = 0; ok && i < list.count; i++) {
        double *kept = mark->tuned + 2 * i, *live = list.items[i].values;
        memcpy(way == KEEP ? kept : live, way == KEEP ? live : kept,
               list.items[i].count * sizeof *kept);
    }
    free(list.items);
    return ok;
}

bool lam_model_mark(lam_model *model, lam_error *err)
{
    lam_stage *stage = model->stage;
    if (!model->run->is_training)
        return lam_fail(err, LAM_E_INPUT,
                        "this model is not training, so there is no step to come back to");
    lam_mark mark = {.stage = stage,
                     .done = stage->progress.done,
                     .step_seconds = stage->step_seconds,
                     .history_length = json_array_size(model->history),
                     .facts = json_deep_copy(stage->facts),
                     .metrics = json_deep_copy(stage->metrics)};
    uint64_t bytes = 0;
    const bool ok = ((mark.facts && mark.metrics) || lam_fail_memory(err)) &&
                    lam_model_refresh(model, err) &&
                    move_blocks(stage, MEASURE, NULL, &bytes, err) &&
                    (mark.blocks = lam_alloc(bytes, 1, err)) &&
                    move_blocks(stage, KEEP, mark.blocks, &bytes, err) &&
                    move_tunables(model, KEEP, &mark, err) && lam_stage_update_kept(stage, err) &&
                    lam_kept_copy(&mark.kept, stage->kept, err);
    release_mark(ok ? &model->experiment.mark : &mark);
    if (ok)
        model->experiment.mark = mark;
    return ok;
}

/* The list of changes only grows. */
static bool restore_records(lam_model *model, const lam_mark *mark, lam_error *err)
{
    lam_stage *stage = model->stage;
    json_t *facts = json_deep_copy(mark->facts), *metrics = json_deep_copy(mark->metrics);
    json_t *changes = json_object_get(stage->facts, "changes");
    const bool ok = facts && metrics && (!changes || !json_object_set(facts, "changes", changes));
    json_decref(ok ? stage->facts : facts);
    json_decref(ok ? stage->metrics : metrics);
    if (!ok)
        return lam_fail_memory(err);
    stage->facts = facts;
    stage->metrics = metrics;
    lam_stage_rewind(stage, mark->done, mark->step_seconds);
    while (json_array_size(model->history) > mark->history_length)
        json_array_remove(model->history, json_array_size(model->history) - 1);
    return true;
}

bool lam_model_rewind(lam_model *model, lam_error *err)
{
    lam_stage *stage = model->stage;
    lam_mark *mark = &model->experiment.mark;
    if (mark->stage != stage || stage->progress.finished)
        return lam_fail(err, LAM_E_INPUT, "there is nothing to go back to, since %s",
                        mark->stage ? "the stage of the last mark has finished"
                                    : "no step is marked; a change marks the one before it");
    char from[64];
    (void)snprintf(from, sizeof from, "from %" PRIu64, stage->progress.done);
    uint64_t bytes = 0;
    model->run->is_broken = true;
    model->run->is_training = false;
    if (!lam_model_refresh(model, err) || !move_blocks(stage, RESTORE, mark->blocks, &bytes, err) ||
        !move_tunables(model, RESTORE, mark, err) || !restore_records(model, mark, err) ||
        !lam_kept_copy(&stage->kept, mark->kept, err))
        return false;
    if (stage->family->steering->take_up_change)
        stage->family->steering->take_up_change(stage, true);
    model->run->is_broken = model->is_rolled_back = false;
    model->run->is_training = true;
    return lam_model_end_change(model, "back", stage->progress.unit, from, err) &&
           lam_model_stamp(model, err);
}
