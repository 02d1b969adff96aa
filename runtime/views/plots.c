#include "views/plots.h"

#include "model/run.h"
#include "views/job.h"

enum { MAX_PAGES = 4, BATCH = 16 };
/* Compressing a large picture can take longer than training, so only one that is asked for is. */
enum { QUICK_MOSAIC = 1200, FINE_MOSAIC = 4096 };

/* Figures are taken one by one, since the model is for one thread, and drawn side by side. */
typedef struct batch {
    lam_figure *figures[BATCH];
    const char *paths[BATCH];
    int count;
} batch;

static bool save_batch(batch *waiting, bool ok, lam_error *err)
{
    bool wanted = ok;
#pragma omp parallel for schedule(dynamic) if (waiting->count > 1)
    for (int i = 0; i < waiting->count; i++) {
        lam_error failure;
        if (wanted &&
            !lam_figure_save(waiting->figures[i], waiting->paths[i], QUICK_MOSAIC, &failure)) {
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
    for (uint32_t page = 0; page < end; page++) {
        lam_figure *figure = NULL;
        if (!lam_view_build(model, view, page, &figure, err))
            return false;
        end = LAM_MIN(end, figure->page_count);
        if (figure->panel_count == 0) {
            if (model->run->path)
                lam_notify(&model->listener, LAM_NOTE, "%s.png is left out. %s", view->file,
                           figure->subtitle);
            lam_figure_destroy(&figure);
            return true;
        }
        waiting->figures[waiting->count] = figure;
        waiting->paths[waiting->count++] =
            page == 0 ? lam_figure_text(figure, "%s/%s.png", folder, view->file)
                      : lam_figure_text(figure, "%s/%s-%u.png", folder, view->file, page + 1);
        if (figure->arena.failed)
            return lam_fail_memory(err);
        if (waiting->count == BATCH && !save_batch(waiting, true, err))
            return false;
    }
    return true;
}

bool lam_plots_write(lam_model *model, const char *folder, lam_error *err)
{
    lam_views views;
    batch waiting = {0};
    bool ok = lam_views_list(model, &views, err);
    for (size_t i = 0; ok && i < views.count; i++)
        if (views.items[i].file && lam_stage_has_begun(model->layers[views.items[i].layer]->stage))
            ok = add_pages(model, &views.items[i], folder, &waiting, err);
    lam_views_release(&views);
    return save_batch(&waiting, ok, err);
}

bool lam_plot_field(lam_model *model, const lam_field *field, const char *path, lam_error *err)
{
    lam_figure *figure = NULL;
    bool ok = lam_view_build(model, &(lam_view){.field = field->name, .build = lam_build_field}, 0,
                             &figure, err) &&
              lam_figure_save(figure, path, FINE_MOSAIC, err);
    lam_figure_destroy(&figure);
    return ok;
}
