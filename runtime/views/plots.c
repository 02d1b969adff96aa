#include "views/plots.h"

#include <strings.h>

#include "base/file.h"
#include "model/run.h"
#include "views/job.h"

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

static bool save_figure(const lam_figure *figure, const char *path, lam_plot_format format,
                        double max_mosaic, lam_error *err)
{
    lg_text file = {0};
    bool ok = lam_figure_encode(figure, format, max_mosaic, &file, err) &&
              lam_file_write(path, file.data, file.length, err);
    lg_text_release(&file);
    return ok;
}

/* Figures are taken one by one, since the model is for one thread, and drawn side by side. */
typedef struct batch {
    lam_figure *figures[BATCH];
    const char *paths[BATCH];
    int count;
    lam_plot_format format;
} batch;

static bool save_batch(batch *waiting, bool ok, lam_error *err)
{
    bool wanted = ok;
#pragma omp parallel for schedule(dynamic) if (waiting->count > 1)
    for (int i = 0; i < waiting->count; i++) {
        lam_error failure;
        if (wanted && !save_figure(waiting->figures[i], waiting->paths[i], waiting->format,
                                   LAM_QUICK_MOSAIC, &failure)) {
#pragma omp critical
            {
                *err = failure;
                ok = false;
            }
        }
        lam_figure_destroy(&waiting->figures[i]);
    }
    waiting->count = 0;
    return ok;
}

static bool add_pages(lam_model *model, const lam_view *view, const char *folder, batch *waiting,
                      lam_error *err)
{
    /* A layer's pages are its channels, and the first gives the idea. */
    uint32_t end = view->group ? 1 : MAX_PAGES;
    const char *ending = endings[waiting->format];
    for (uint32_t page = 0; page < end; page++) {
        lam_figure *figure = NULL;
        if (!lam_view_build(model, view, page, &figure, err))
            return false;
        end = LAM_MIN(end, figure->page_count);
        if (figure->panel_count == 0) {
            if (model->run->path)
                lam_notify(&model->listener, LAM_NOTE, "%s%s is left out. %s", view->file, ending,
                           figure->subtitle);
            lam_figure_destroy(&figure);
            return true;
        }
        waiting->figures[waiting->count] = figure;
        waiting->paths[waiting->count++] =
            page == 0 ? lam_figure_text(figure, "%s/%s%s", folder, view->file, ending)
                      : lam_figure_text(figure, "%s/%s-%u%s", folder, view->file, page + 1, ending);
        if (figure->arena.failed)
            return lam_fail_memory(err);
        if (waiting->count == BATCH && !save_batch(waiting, true, err))
            return false;
    }
    return true;
}

bool lam_view_is_plot(const lam_model *model, const lam_view *view)
{
    return view->file && !view->is_on_request &&
           lam_stage_has_begun(model->layers[view->layer]->stage);
}

bool lam_plots_write(lam_model *model, const char *folder, lam_plot_format format, lam_error *err)
{
    lam_views views;
    batch waiting = {.format = format};
    bool ok = lam_views_list(model, &views, err);
    for (size_t i = 0; ok && i < views.count; i++)
        if (lam_view_is_plot(model, &views.items[i]))
            ok = add_pages(model, &views.items[i], folder, &waiting, err);
    lam_views_release(&views);
    return save_batch(&waiting, ok, err);
}

bool lam_plot_field(lam_model *model, const lam_field *field, const char *path,
                    lam_plot_format format, lam_error *err)
{
    lam_figure *figure = NULL;
    bool ok = lam_view_build(model, &(lam_view){.field = field->name, .build = lam_build_field}, 0,
                             &figure, err) &&
              save_figure(figure, path, format, LAM_FINE_MOSAIC, err);
    lam_figure_destroy(&figure);
    return ok;
}
