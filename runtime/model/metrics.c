/* A run's metrics: the figures of its stages, and where its time goes. */
#include "base/clock.h"
#include "base/memory.h"
#include "model/report.h"
#include "model/run.h"

static const char *const phase_keys[LAM_PHASE_COUNT] = {
    [LAM_PHASE_LOAD] = "load_seconds",       [LAM_PHASE_DEVICE] = "device_wait_seconds",
    [LAM_PHASE_COMPILE] = "compile_seconds", [LAM_PHASE_INIT] = "init_seconds",
    [LAM_PHASE_START] = "start_seconds",     [LAM_PHASE_FINISH] = "finish_seconds",
    [LAM_PHASE_PLOT] = "plot_seconds",
};

static double compile_seconds(const lam_model *model)
{
    return model->gpu ? lam_gpu_compile_seconds(model->gpu) : 0;
}

void lam_lap_start(lam_model *model)
{
    model->run->lap_start = lam_clock_seconds();
    model->run->lap_compile = compile_seconds(model);
}

void lam_lap_end(lam_model *model, lam_phase phase)
{
    lam_run *run = model->run;
    const double compiling = compile_seconds(model) - run->lap_compile;
    const double seconds = LAM_MAX(0, lam_clock_seconds() - run->lap_start - compiling);
    run->seconds[LAM_PHASE_COMPILE] += compiling;
    run->seconds[phase] += seconds;
    if (phase == LAM_PHASE_START || phase == LAM_PHASE_STEPS)
        model->stage->progress.seconds += seconds;
    if (phase == LAM_PHASE_STEPS)
        model->stage->step_seconds += seconds;
    lam_lap_start(model);
}

void lam_model_follow_stage(lam_model *model)
{
    const bool finished = model->progress.finished;
    model->progress = model->stage->progress;
    model->progress.finished = finished;
    model->progress.seconds =
        model->run->seconds[LAM_PHASE_START] + model->run->seconds[LAM_PHASE_STEPS];
}

static int set_for_unit(json_t *metrics, const lam_stage *stage, const char *suffix, json_t *value)
{
    char key[32];
    (void)snprintf(key, sizeof key, "%s%s", stage->progress.unit, suffix);
    return json_object_set_new(metrics, key, value);
}

static int set_count(json_t *metrics, const lam_stage *stage)
{
    return set_for_unit(metrics, stage, "s", json_integer((json_int_t)stage->progress.done));
}

static int set_times(json_t *metrics, const lam_stage *stage, double train_seconds)
{
    const double each = stage->step_seconds / (double)LAM_MAX(stage->progress.done, 1);
    const int failed = json_object_set_new(metrics, "train_seconds", json_real(train_seconds));
    return failed | set_for_unit(metrics, stage, "_seconds", json_real(each));
}

json_t *lam_stage_layer_names(const lam_stage *stage)
{
    json_t *names = json_array();
    for (size_t i = 0; i < stage->layer_count; i++)
        lam_json_append(&names, json_string(stage->layers[i]->name));
    return names;
}

/* The times of a model's only stage that learns are the model's own. */
static json_t *describe_stage(const lam_stage *stage)
{
    json_t *entry = json_pack("{s:o}", "layers", lam_stage_layer_names(stage));
    int failed = json_object_update(entry, stage->metrics);
    if (stage->learns)
        failed |= set_count(entry, stage);
    if (stage->learns && stage->progress.stage_count > 1)
        failed |= set_times(entry, stage, stage->progress.seconds);
    if (failed)
        json_decref(entry);
    return failed ? NULL : entry;
}

static int set_stages(json_t *metrics, const lam_model *model)
{
    if (json_object_get(metrics, "stages"))
        return 0; /* a custom layer's metric of that name */
    json_t *stages = json_array();
    for (size_t i = 0; i < model->stage_count; i++)
        lam_json_append(&stages, describe_stage(model->stages[i]));
    return json_object_set_new(metrics, "stages", stages);
}

bool lam_model_stamp(lam_model *model, lam_error *err)
{
    lam_model_follow_stage(model);
    const lam_stage *shown = model->progress.finished ? lam_model_final_stage(model) : model->stage;
    json_t *metrics = json_object();
    int failed = json_object_update(metrics, shown->metrics);
    failed |= set_count(metrics, model->stage);
    /* A saved model goes on naming the device that trained it. */
    json_t *trained_on =
        lam_model_is_opened(model) ? json_object_get(model->metrics, "device") : NULL;
    failed |= json_object_set_new(metrics, "device",
                                  trained_on ? json_incref(trained_on)
                                             : json_string(lam_device_name(model)));
    if (model->gpu)
        failed |=
            json_object_set_new(metrics, "device_memory_bytes",
                                json_integer((json_int_t)lam_gpu_memory_use(model->gpu).peak));
    failed |= set_times(metrics, model->stage, model->progress.seconds);
    for (int phase = 0; phase < LAM_PHASE_COUNT; phase++)
        if (phase_keys[phase])
            failed |= json_object_set_new(metrics, phase_keys[phase],
                                          json_real(model->run->seconds[phase]));
    failed |= set_stages(metrics, model);
    json_decref(failed ? metrics : model->metrics);
    model->metrics = failed ? model->metrics : metrics;
    return (!failed && !model->run->lost_record) || lam_fail_memory(err);
}

void lam_model_resume_clock(lam_model *model)
{
    double *seconds = model->run->seconds;
    for (int phase = 0; phase < LAM_PHASE_COUNT; phase++)
        if (phase_keys[phase])
            seconds[phase] += json_number_value(json_object_get(model->metrics, phase_keys[phase]));
    const double training = json_number_value(json_object_get(model->metrics, "train_seconds"));
    seconds[LAM_PHASE_STEPS] = LAM_MAX(0, training - seconds[LAM_PHASE_START]);
    if (model->stage->progress.stage_count == 1)
        model->stage->step_seconds = seconds[LAM_PHASE_STEPS];
    lam_model_follow_stage(model);
}
