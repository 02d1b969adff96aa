#include "views/report/report.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "model/report.h"
#include "model/run.h"
#include "views/job.h"
#include "views/report/embedded.h"

/* A page is to stay under 5 MB. The families' parts come first, pictures take what they leave, and
 * the rest is for the scripts and for what lam_html_size() does not count. */
enum { MAX_PART_BYTES = 3400000, MAX_BYTES = 4700000 };
enum { MAX_CURVE_POINTS = 200, PALETTE_STEPS = 65 };

static json_t *describe_palettes(lam_html_report *report)
{
    static const char *const names[] = {[LAM_SEQUENTIAL] = "sequential",
                                        [LAM_HEAT] = "heat",
                                        [LAM_GREY] = "grey",
                                        [LAM_DIVERGING] = "diverging",
                                        [LAM_CYCLIC] = "cyclic",
                                        [LAM_CATEGORICAL] = "categorical"};
    json_t *palettes = json_object();
    for (lam_palette palette = 0; palette < LAM_COUNT(names); palette++) {
        const bool is_categorical = palette == LAM_CATEGORICAL;
        json_t *colors = json_array();
        for (uint32_t i = 0; i < (is_categorical ? LAM_HTML_CATEGORY_COLORS : PALETTE_STEPS); i++)
            lam_html_append(report, colors,
                            json_integer(is_categorical
                                             ? lam_category_color(i)
                                             : lam_palette_color(palette, &lam_light_theme,
                                                                 i / (PALETTE_STEPS - 1.0))));
        lam_html_put(report, palettes, names[palette], colors);
    }
    return palettes;
}

static json_t *describe_layers(lam_html_report *report)
{
    json_t *layers = json_array();
    for (size_t i = 0; i < report->model->layer_count; i++) {
        const lam_layer *layer = report->model->layers[i];
        lam_html_append(report, layers,
                        json_pack("{s:s, s:s, s:o}", "name", layer->name, "type", layer->type->name,
                                  "output", lam_json_shape(layer->output)));
    }
    return layers;
}

static json_t *describe_chart(lam_html_report *report, const lam_panel *panel)
{
    json_t *lines = json_array();
    for (const lam_curve *curve = panel->curves; curve < panel->curves + panel->curve_count;
         curve++) {
        const size_t count = LAM_MIN(curve->count, MAX_CURVE_POINTS);
        json_t *points = json_array();
        for (size_t i = 0; i < count; i++) {
            const float *point =
                &curve->points[2 * (i * (curve->count - 1) / LAM_MAX(count - 1, 1))];
            if (isfinite(point[0] + point[1]))
                lam_html_append(report, points, json_pack("[f, f]", point[0], point[1]));
        }
        report->text_length += 32 * count;
        lam_html_append(report, lines,
                        json_pack("{s:s, s:o}", "name", curve->name, "points", points));
    }
    return json_pack("{s:o, s:s, s:b, s:o}", "title", lam_html_text(report, panel->title), "unit",
                     panel->x.label, "is_log", panel->y.bend != 0, "lines", lines);
}

static bool put_charts(lam_html_report *report, const lam_stage *stage, json_t *json,
                       lam_error *err)
{
    const lam_view curves = {.layer = stage->first, .build = lam_build_history};
    lam_figure *figure = NULL;
    if (stage->learns && !lam_view_build(report->model, &curves, 0, &figure, err))
        return false;
    json_t *charts = json_array();
    for (size_t i = 0; figure && i < figure->panel_count; i++)
        lam_html_append(report, charts, describe_chart(report, &figure->panels[i]));
    lam_html_put(report, json, "charts", charts);
    lam_html_omit_plots(report, stage, "curves");
    lam_figure_destroy(&figure);
    return true;
}

/* A model file without a list of stages has only the model's. */
static json_t *metrics_of(const lam_stage *stage)
{
    const lam_model *model = stage->model;
    const bool is_lone = lam_model_is_opened(model) && model->stage_count == 1;
    return is_lone && json_object_size(stage->metrics) == 0 ? model->metrics : stage->metrics;
}

static bool has_part(const lam_stage *stage)
{
    return stage->family->views->report && lam_stage_has_begun(stage);
}

/* Each part may take an even share of the room that those before it have left. */
static bool put_stages(lam_html_report *report, lam_error *err)
{
    const lam_model *model = report->model;
    size_t parts = 0;
    for (size_t i = 0; i < model->stage_count; i++)
        parts += has_part(model->stages[i]);
    json_t *stages = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < model->stage_count; i++) {
        lam_stage *stage = model->stages[i];
        json_t *json =
            json_pack("{s:s, s:o, s:O}", "name", lam_stage_namesake(stage)->name, "layers",
                      lam_stage_layer_names(stage), "metrics", metrics_of(stage));
        ok = put_charts(report, stage, json, err);
        if (ok && has_part(stage)) {
            json_t *part = NULL;
            report->end = MAX_PART_BYTES;
            report->end = lam_html_size(report) + lam_html_room(report) / LAM_MAX(parts, 1);
            parts--;
            ok = stage->family->views->report(stage, report, &part, err);
            if (part)
                lam_html_put(report, json, "part", part);
        }
        lam_html_append(report, stages, json);
    }
    lam_html_put(report, report->contents, "stages", stages);
    return ok;
}

static bool recall_data(lam_html_report *report, lam_error *err)
{
    lam_model *model = report->model;
    if (!model->recipe || model->table)
        return true;
    const char *reason = "it was trained on data in memory";
    if (model->source.train) {
        const bool is_back = lam_model_recall_quietly(model, err);
        if (is_back || err->code == LAM_E_MEMORY)
            return is_back;
        reason = "its training data is gone or has changed";
    }
    report->no_data = reason;
    return true;
}

bool lam_html_begin(lam_html_report *report, lam_model *model, lam_error *err)
{
    *report = (lam_html_report){.model = model,
                                .shows_rows = model->run->reports_rows,
                                .omitted = json_array(),
                                .contents = json_pack("{s:s, s:o, s:o, s:[], s:[]}", "version",
                                                      lam_version(), "progress",
                                                      lam_json_progress(&model->progress), "notes",
                                                      lam_notes_to_json(&model->run->notes),
                                                      "pictures", "unshown_pictures")};
    if (!recall_data(report, err))
        return false;
    lam_html_put(report, report->contents, "palettes", describe_palettes(report));
    lam_html_put(report, report->contents, "layers", describe_layers(report));
    lam_html_put(report, report->contents, "data", lam_html_describe_data(report));
    lam_html_put(report, report->contents, "config", lam_html_describe_config(report));
    return put_stages(report, err) && (!report->failed || lam_fail_memory(err));
}

void lam_html_omit_plots(lam_html_report *report, const lam_stage *stage, const char *pattern)
{
    lam_html_append(report, report->omitted, json_string(lam_stage_file_name(stage, pattern).text));
}

bool lam_html_wants_plot(const lam_html_report *report, const lam_view *view)
{
    for (size_t i = 0; i < json_array_size(report->omitted); i++)
        if (fnmatch(json_string_value(json_array_get(report->omitted, i)), view->file, 0) == 0)
            return false;
    return report->shows_rows || !view->shows_rows;
}

void lam_html_add_picture(lam_html_report *report, const char *title, const lg_text *png)
{
    json_t *name = lam_html_text(report, title);
    if (lam_html_size(report) + png->length * 4 / 3 > MAX_BYTES)
        lam_html_append(report, json_object_get(report->contents, "unshown_pictures"), name);
    else
        lam_html_append(report, json_object_get(report->contents, "pictures"),
                        json_pack("{s:o, s:o}", "title", name, "array",
                                  lam_html_bytes(report, png->data, png->length)));
}

/* In JSON a '<' stands only within strings. Once it is escaped, no text can end the element. */
static void add_contents(lg_text *page, const json_t *contents)
{
    char *json = lam_json_dump(contents, JSON_COMPACT);
    page->failed |= !json;
    for (const char *at = json; at && *at;) {
        const size_t length = strcspn(at, "<");
        lg_text_append(page, at, length);
        if (at[length])
            lg_text_add(page, "\\u003c");
        at += length + (at[length] != '\0');
    }
    free(json);
}

static void add_files(lg_text *page, const char *ending)
{
    for (const lam_embedded_file *file = lam_page_files; file->path; file++)
        if (lam_path_ends_with(file->path, ending))
            lg_text_append(page, file->text, strlen(file->text));
}

/* Fills the {{places}} of page.html. */
char *lam_html_finish(lam_html_report *report, lam_error *err)
{
    const lam_embedded_file *template = lam_page_files;
    while (!lam_path_ends_with(template->path, ".html"))
        template ++;
    lg_text page = {.failed = report->failed || report->arrays.failed};
    const char *rest = template->text;
    for (const char *place; (place = strstr(rest, "{{")); rest = strstr(place, "}}") + 2) {
        lg_text_append(&page, rest, (size_t)(place - rest));
        if (strncmp(place, "{{styles", 8) == 0)
            add_files(&page, ".css");
        else if (strncmp(place, "{{scripts", 9) == 0)
            add_files(&page, ".js");
        else if (strncmp(place, "{{contents", 10) == 0)
            add_contents(&page, report->contents);
        else if (report->arrays.data)
            lg_text_append(&page, report->arrays.data, report->arrays.length);
    }
    lg_text_add(&page, "%s", rest);
    char *text = lg_text_take(&page);
    if (!text)
        (void)lam_fail_memory(err);
    return text;
}

void lam_html_release(lam_html_report *report)
{
    json_decref(report->contents);
    json_decref(report->omitted);
    lg_text_release(&report->arrays);
}
