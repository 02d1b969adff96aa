/* Making an empty model, and destroying one. */
#include "base/memory.h"
#include "model/kept.h"
#include "model/report.h"
#include "model/run.h"

bool lam_model_new(const lam_options *options, lam_model **model, lam_error *err)
{
    lam_model *made = lam_alloc(1, sizeof *made, err);
    *model = made;
    if (!made)
        return false;
    made->listener = options->listener;
    made->is_debugged = options->debug;
    made->metrics = json_object();
    made->history = json_array();
    if (!made->metrics || !made->history)
        return lam_fail_memory(err);
    made->run = lam_alloc(1, sizeof *made->run, err);
    return made->run && lam_device_prefer(&made->run->device, options, err);
}

static void destroy_run(lam_run *run)
{
    if (!run)
        return;
    lam_device_release(&run->device);
    lam_folder_release(&run->folder);
    json_decref(run->passes);
    free(run->path);
    free(run);
}

void lam_model_destroy(lam_model **model)
{
    lam_model *old = *model;
    if (!old)
        return;
    /* A stage may hold on to those before it. */
    for (size_t i = old->stage_count; i-- > 0;)
        old->stages[i]->family->trainer->release(old->stages[i]);
    for (size_t i = 0; i < old->layer_count; i++)
        lam_layer_destroy(&old->layers[i]);
    for (size_t i = 0; i < old->stage_count; i++) {
        json_decref(old->stages[i]->facts);
        json_decref(old->stages[i]->metrics);
        lam_stage_forget(old->stages[i], NULL);
        free(old->stages[i]);
    }
    lam_table_destroy(&old->table);
    lam_pattern_release(&old->pattern);
    lam_experiment_release(&old->experiment);
    lam_gpu_destroy(&old->gpu);
    destroy_run(old->run);
    lam_recipe_destroy(&old->recipe);
    json_decref(old->metrics);
    json_decref(old->history);
    lam_config_destroy(&old->config);
    free(old);
    *model = NULL;
}
