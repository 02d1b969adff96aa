/* Views by name, and the report, drawn into memory. */
#include <ctype.h>
#include <string.h>

#include "model/report.h"
#include "model/run.h"
#include "support/suggest.h"
#include "views/job.h"
#include "views/plots.h"

/* That of its file or its field; or else its layer and label, as "conv1-weight-grids". */
static const char *name_of(lam_views *views, const lam_view *view)
{
    if (view->file || view->is_raw)
        return view->file ? view->file : view->field;
    char *name =
        lg_arena_format(&views->arena, "%s %s", view->group ? view->group : "", view->label);
    if (!name)
        return "";
    char *end = name;
    for (const char *at = name; *at; at++) {
        if (isalnum((unsigned char)*at) || *at == '_')
            *end++ = (char)tolower((unsigned char)*at);
        else if (end > name && end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return name;
}

static bool get_ready(lam_model *model, lam_error *err)
{
    return lam_model_get_ready(model, NULL, NULL, err) && lam_model_refresh(model, err);
}

char *lam_model_report(lam_model *model, lam_error *err)
{
    return get_ready(model, err) ? lam_plots_report(model, NULL, err) : NULL;
}

static bool list_views(lam_model *model, lam_views *views, lam_error *err)
{
    *views = (lam_views){0};
    return get_ready(model, err) && lam_views_list(model, views, err);
}

char *lam_model_views(lam_model *model, lam_error *err)
{
    lam_views views;
    if (!list_views(model, &views, err))
        return NULL;
    json_t *list = json_array();
    for (size_t i = 0; i < views.count; i++) {
        const lam_view *view = &views.items[i];
        if (lam_stage_has_begun(model->layers[view->layer]->stage))
            lam_json_append(&list, json_pack("{s:o, s:o, s:s?, s:b}", "name",
                                             lam_json_text(name_of(&views, view)), "title",
                                             lam_json_text(view->label), "layer", view->group,
                                             "is_plot", lam_view_is_plot(model, view)));
    }
    if (views.arena.failed)
        lam_json_append(&list, NULL);
    lam_views_release(&views);
    return lam_report(list, err);
}

static bool find_view(lam_views *views, const char *name, const lam_view **found, lam_error *err)
{
    lg_suggestion nearest = {.wanted = name};
    char names[400];
    lg_text list = lg_text_over(names, sizeof names);
    for (size_t i = 0; i < views->count; i++) {
        *found = &views->items[i];
        const char *own = name_of(views, *found);
        if (strcmp(own, name) == 0)
            return true;
        lg_suggest(&nearest, own);
        if (!(*found)->is_raw)
            lg_text_add(&list, "%s, ", own);
    }
    if (views->arena.failed)
        return lam_fail_memory(err);
    if (nearest.best)
        return lam_fail(err, LAM_E_INPUT, "this model has no view '%s'; did you mean '%s'?", name,
                        nearest.best);
    return lam_fail(err, LAM_E_INPUT, "this model has no view '%s'; choose %s%sor a field", name,
                    names, list.failed ? "... " : "");
}

static bool check_figure(const lam_figure *figure, const char *name, uint32_t page, lam_error *err)
{
    if (figure->panel_count == 0)
        return lam_fail(err, LAM_E_INPUT, "the view '%s' has nothing to show. %s", name,
                        figure->subtitle);
    return page < figure->page_count ||
           lam_fail(err, LAM_E_INPUT, "the view '%s' has no page %u; choose 0 to %u", name, page,
                    figure->page_count - 1);
}

bool lam_model_draw(lam_model *model, const char *name, uint32_t page, const char *format,
                    lam_drawing **drawing, lam_error *err)
{
    *drawing = NULL;
    lam_plot_format chosen = LAM_PNG;
    lam_views views = {0};
    const lam_view *view = NULL;
    lam_figure *figure = NULL;
    lg_text file = {0};
    if (lam_plot_format_named(format, &chosen, err) && list_views(model, &views, err) &&
        find_view(&views, name, &view, err) &&
        lam_stage_require_begun(model->layers[view->layer]->stage, err) &&
        lam_view_build(model, view, page, &figure, err) && check_figure(figure, name, page, err) &&
        lam_figure_encode(figure, chosen, LAM_QUICK_MOSAIC, &file, err))
        *drawing = lam_alloc(1, sizeof **drawing, err);
    if (*drawing)
        **drawing = (lam_drawing){file.data, file.length, figure->page_count};
    else
        lg_text_release(&file);
    lam_figure_destroy(&figure);
    lam_views_release(&views);
    return *drawing != NULL;
}

void lam_drawing_destroy(lam_drawing **drawing)
{
    if (*drawing)
        free((void *)(*drawing)->bytes);
    free(*drawing);
    *drawing = NULL;
}
