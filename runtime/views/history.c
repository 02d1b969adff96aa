/* The curves of a model's history, whatever its trainer records. */
#include <ctype.h>
#include <string.h>

#include "views/job.h"

enum { MAX_METRICS = 12, MAX_POINTS = 2048 };

/* "validation_loss" is the curve "validation" of the metric "loss", and "psnr_bicubic" the curve
 * "bicubic" of "psnr". */
static const char *split_key(lam_figure *figure, const char *key, const char **curve)
{
    static const char prefix[] = "validation_";
    const char *suffix = strstr(key, "_bicubic");
    *curve = suffix ? "bicubic" : "model";
    if (strncmp(key, prefix, strlen(prefix)) == 0) {
        key += strlen(prefix);
        *curve = suffix ? *curve : "validation";
    } else if (strcmp(key, "loss") == 0) {
        *curve = "training";
    }
    char metric[LAM_NAME_SIZE] = "";
    for (size_t i = 0; key[i] && key + i != suffix && i + 1 < sizeof metric; i++)
        metric[i] = (char)(key[i] == '_' ? ' ' : key[i]);
    if (strcmp(metric, "psnr") == 0)
        return "PSNR (dB)";
    if (strcmp(metric, "ssim") == 0)
        return "SSIM";
    metric[0] = (char)toupper((unsigned char)metric[0]);
    return lam_figure_text(figure, "%s", metric);
}

static lam_panel *panel_for(lam_view_job *job, const lam_stage *stage, const char *title)
{
    lam_figure *figure = job->figure;
    for (size_t i = 0; i < figure->panel_count; i++)
        if (strcmp(figure->panels[i].title, title) == 0)
            return figure->panels[i].curve_count < LAM_MAX_CURVES ? &figure->panels[i] : NULL;
    if (figure->panel_count == MAX_METRICS)
        return NULL;
    lam_panel *panel = lam_figure_add(figure, LAM_CURVES);
    panel->title = title;
    panel->x = (lam_scale){.label = stage->progress.unit, .is_whole = true};
    return panel;
}

static bool add_curve(lam_view_job *job, const lam_stage *stage, const char *key, lam_error *err)
{
    const json_t *history = job->model->history;
    lam_curve curve = {0};
    lam_panel *panel = panel_for(job, stage, split_key(job->figure, key, &curve.name));
    if (!panel)
        return true;
    float *points =
        lam_figure_alloc(job->figure, json_array_size(history), 2 * sizeof *points, err);
    if (!points)
        return false;
    for (size_t i = 0; i < json_array_size(history); i++) {
        const json_t *entry = json_array_get(history, i);
        const json_t *value = json_object_get(entry, key);
        if (!json_is_number(value) || !lam_stage_recorded(stage, entry))
            continue;
        points[2 * curve.count] = (float)json_number_value(json_object_get(entry, panel->x.label));
        points[2 * curve.count++ + 1] = (float)json_number_value(value);
    }
    /* No picture is wide enough for more, and the window redraws them in every frame. */
    for (size_t i = 1; curve.count > MAX_POINTS && i < MAX_POINTS; i++)
        memmove(&points[2 * i], &points[2 * (i * (curve.count - 1) / (MAX_POINTS - 1))],
                2 * sizeof *points);
    curve.count = LAM_MIN(curve.count, MAX_POINTS);
    curve.points = points;
    panel->curves[panel->curve_count++] = curve;
    lam_panel_fit_axes(panel);
    return true;
}

static bool add_curves(lam_view_job *job, const lam_stage *stage, lam_error *err)
{
    const lam_model *model = job->model;
    json_t *seen = json_pack("{snsn}", stage->progress.unit,
                             stage->progress.stage_count > 1 ? "stage" : "seconds");
    bool ok = seen || lam_fail_memory(err);
    for (size_t i = 0; ok && i < json_array_size(model->history); i++) {
        json_t *entry = json_array_get(model->history, i);
        if (!lam_stage_recorded(stage, entry))
            continue;
        for (void *at = json_object_iter(entry); ok && at; at = json_object_iter_next(entry, at)) {
            const char *key = json_object_iter_key(at);
            if (!json_object_get(seen, key) && json_is_number(json_object_iter_value(at)))
                ok = (json_object_set_new(seen, key, json_null()) == 0 || lam_fail_memory(err)) &&
                     add_curve(job, stage, key, err);
        }
    }
    json_decref(seen);
    job->figure->title = stage->progress.stage_count == 1
                             ? "Training curves"
                             : lam_figure_text(job->figure, "Training curves of %s",
                                               lam_stage_namesake(stage)->name);
    job->figure->subtitle = job->figure->panel_count > 0 ? "The numbers of history.csv."
                                                         : "Nothing has been measured yet.";
    return ok;
}

bool lam_build_history(lam_view_job *job, lam_error *err)
{
    return add_curves(job, lam_view_stage(job), err);
}

static bool build_current_history(lam_view_job *job, lam_error *err)
{
    return add_curves(job, job->model->stage, err);
}

const lam_view lam_history_view = {.label = "Curves", .build = build_current_history};
