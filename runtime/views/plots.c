#include "views/plots.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "model/run.h"
#include "views/job.h"
#include "views/report/report.h"

enum { MAX_PAGES = 4, BATCH = 16 };

static const char *const endings[] = {[LAM_PNG] = ".png", [LAM_SVG] = ".svg", [LAM_PDF] = ".pdf"};

bool lam_plot_format_named(const char *name, lam_plot_format *format, lam_error *err)
{
    for (*format = 0; *format < LAM_COUNT(endings); ++*format)
        if (!name || strcasecmp(name, endings[*format] + 1) == 0)
            return true;
    return lam_fail(err, LAM_E_INPUT, "plots have no format '%s'; choose png, svg or pdf", name);
}

bool lam_plot_format_of(const char *path, lam_plot_format *format)
{
    for (*format = 0; *format < LAM_COUNT(endings); ++*format)
        if (lam_path_ends_with(path, endings[*format]))
            return true;
    return false;
}

/* Into `file` and, if there is one, to the path. */
static bool save_figure(const lam_figure *figure, const char *path, lam_plot_format format,
                        double max_mosaic, lg_text *file, lam_error *err)
{
    return lam_figure_encode(figure, format, max_mosaic, file, err) &&
           (!path || lam_file_write(path, file->data, file->length, err));
}

/* Which plots are drawn, and where they go. */
typedef struct plotter {
    lam_model *model;
    lam_plot_format format;
    const char *folder;      /* takes all of them; or NULL */
    lam_html_report *report; /* takes those that it wants; or NULL */

    /* Figures are built one by one, since the model is for one thread, and drawn side by side. */
    struct plot {
        lam_figure *figure;
        const char *name, *path;
        bool is_in_report;
        lg_text file;
    } waiting[BATCH];
    int count;
} plotter;

static bool draw_waiting(plotter *plots, bool ok, lam_error *err)
{
    bool wanted = ok;
#pragma omp parallel for schedule(dynamic) if (plots->count > 1)
    for (int i = 0; i < plots->count; i++) {
        struct plot *plot = &plots->waiting[i];
        lam_error failure;
        if (wanted && !save_figure(plot->figure, plot->path, plots->format, LAM_QUICK_MOSAIC,
                                   &plot->file, &failure)) {
#pragma omp critical
            {
                *err = failure;
                ok = false;
            }
        }
    }
    for (struct plot *plot = plots->waiting; plot < plots->waiting + plots->count; plot++) {
        if (ok && plot->is_in_report)
            lam_html_add_picture(plots->report, plot->name, &plot->file);
        lg_text_release(&plot->file);
        lam_figure_destroy(&plot->figure);
    }
    plots->count = 0;
    return ok;
}

static bool add_pages(plotter *plots, const lam_view *view, lam_error *err)
{
    lam_model *model = plots->model;
    const char *ending = endings[plots->format];
    const bool is_in_report = plots->report && lam_html_wants_plot(plots->report, view);
    if (!plots->folder && !is_in_report)
        return true;
    /* A layer's pages are its channels, and the first gives the idea. */
    uint32_t end = view->group ? 1 : MAX_PAGES;
    for (uint32_t page = 0; page < end; page++) {
        lam_figure *figure = NULL;
        if (!lam_view_build(model, view, page, &figure, err))
            return false;
        end = LAM_MIN(end, figure->page_count);
        if (figure->panel_count == 0) {
            if (lam_model_is_opened(model) && plots->folder)
                lam_notify(&model->listener, LAM_NOTE, "%s%s is left out. %s", view->file, ending,
                           figure->subtitle);
            lam_figure_destroy(&figure);
            return true;
        }
        const char *name =
            page == 0 ? view->file : lam_figure_text(figure, "%s-%u", view->file, page + 1);
        plots->waiting[plots->count++] = (struct plot){
            figure, name,
            plots->folder ? lam_figure_text(figure, "%s/%s%s", plots->folder, name, ending) : NULL,
            .is_in_report = is_in_report};
        if (figure->arena.failed)
            return lam_fail_memory(err);
        if (plots->count == BATCH && !draw_waiting(plots, true, err))
            return false;
    }
    return true;
}

bool lam_view_is_plot(const lam_model *model, const lam_view *view)
{
    return view->file && !view->is_on_request &&
           lam_stage_has_begun(model->layers[view->layer]->stage);
}

static bool draw_plots(plotter plots, lam_error *err)
{
    lam_views views;
    bool ok = lam_views_list(plots.model, &views, err);
    for (size_t i = 0; ok && i < views.count; i++)
        if (lam_view_is_plot(plots.model, &views.items[i]))
            ok = add_pages(&plots, &views.items[i], err);
    ok = draw_waiting(&plots, ok, err);
    lam_views_release(&views);
    return ok;
}

char *lam_plots_report(lam_model *model, const char *folder, lam_error *err)
{
    lam_html_report report;
    char *page = lam_html_begin(&report, model, err) &&
                         draw_plots((plotter){model, LAM_PNG, folder, .report = &report}, err)
                     ? lam_html_finish(&report, err)
                     : NULL;
    lam_html_release(&report);
    return page;
}

bool lam_plots_write_alone(lam_model *model, const char *folder, lam_plot_format format,
                           lam_error *err)
{
    return draw_plots((plotter){model, format, .folder = folder}, err);
}

bool lam_plots_write(lam_model *model, const char *folder, lam_plot_format format, lam_error *err)
{
    if (format != LAM_PNG && !lam_plots_write_alone(model, folder, format, err))
        return false;
    char *page = lam_plots_report(model, format == LAM_PNG ? folder : NULL, err);
    char *path = page ? lam_path_join(folder, "report.html", err) : NULL;
    const bool ok = path && lam_file_write(path, page, strlen(page), err);
    free(path);
    free(page);
    return ok;
}

bool lam_plot_field(lam_model *model, const lam_field *field, const char *path,
                    lam_plot_format format, lam_error *err)
{
    lam_figure *figure = NULL;
    lg_text file = {0};
    bool ok = lam_view_build(model, &(lam_view){.field = field->name, .build = lam_build_field}, 0,
                             &figure, err) &&
              save_figure(figure, path, format, LAM_FINE_MOSAIC, &file, err);
    lg_text_release(&file);
    lam_figure_destroy(&figure);
    return ok;
}
