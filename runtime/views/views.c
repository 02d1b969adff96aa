#include <string.h>

#include "model/run.h"
#include "views/arrangement.h"
#include "views/declared.h"
#include "views/experiment.h"

void lam_views_add(lam_views *views, lam_view view)
{
    lam_view *items = lg_arena_grow(&views->arena, views->items, views->count, sizeof view);
    if (items) {
        views->items = items;
        items[views->count++] = view;
    }
}

lam_appearance lam_layer_appearance(const lam_layer *layer)
{
    lam_appearance look = layer->family->views->appearance(layer);
    if (look.receptive_field.channels == 0)
        look.receptive_field = layer->input;
    return look;
}

void lam_views_add_of_stage(lam_views *views, const lam_stage *stage, lam_view view)
{
    if (view.file)
        view.file =
            lg_arena_format(&views->arena, "%s", lam_stage_file_name(stage, view.file).text);
    if (stage != lam_model_final_stage(stage->model))
        view.label =
            lg_arena_format(&views->arena, "%s: %s", lam_stage_namesake(stage)->name, view.label);
    view.layer = stage->first;
    lam_views_add(views, view);
}

const char *lam_feature_title(lam_figure *figure, const lam_stage *stage, size_t feature)
{
    const char *name = stage->family->views->feature_name(stage, (uint32_t)feature);
    if (name)
        return lam_figure_text(figure, "%s%s", stage->model->recipe->is_named ? "" : "column ",
                               name);
    return lam_figure_text(figure, "feature %zu", feature);
}

typedef struct lister {
    lam_views *views;
    lam_view view;    /* what the layer's views have in common */
    bool has_scratch; /* a saved model has none */
    bool has_weight_grids;
} lister;

static void add_field_view(lister *list, const lam_field *field, lam_view view)
{
    lg_arena *arena = &list->views->arena;
    view.group = list->view.group;
    view.layer = list->view.layer;
    view.label = lg_arena_format(arena, "%s", view.label);
    view.field = lg_arena_format(arena, "%s", field->name);
    if (view.file)
        view.file = lg_arena_format(arena, "%s-%s", field->layer->name, view.file);
    lam_views_add(list->views, view);
}

/* The views that make more of a field than its bare numbers. */
static bool add_special_views(const lam_field *field, void *user)
{
    lister *list = user;
    lam_arrangement arrangement = lam_field_arrangement(field);
    const lam_appearance look = lam_layer_appearance(field->layer);
    lg_view members[LAM_LINK_MEMBERS];
    if (lam_field_links(field, members) && arrangement.cell_axes == 2 &&
        field->view.array_rank == 3)
        add_field_view(list, field,
                       (lam_view){.label = "Neighbour links",
                                  .file = look.codebook ? NULL : "links",
                                  .build = lam_build_links});
    if (look.codebook || list->has_weight_grids || field->block->role != LAM_PARAMETER ||
        !lam_arrangement_has_tiles(&arrangement) || arrangement.cells == 0)
        return true;
    list->has_weight_grids = true;
    add_field_view(
        list, field,
        (lam_view){.label = "Weight grids", .file = "weights", .build = lam_build_weight_grids});
    if (look.has_orientations && arrangement.tile.channels == 1 && arrangement.cell_axes == 2)
        add_field_view(list, field,
                       (lam_view){.label = "Orientation map",
                                  .file = "orientations",
                                  .build = lam_build_orientations});
    return true;
}

static bool add_raw_view(const lam_field *field, void *user)
{
    const lister *list = user;
    if (field->block->role == LAM_SCRATCH && !list->has_scratch)
        return true;
    const char *label = field->name + strlen(field->layer->name) + 1;
    add_field_view(user, field,
                   (lam_view){.label = label, .is_raw = true, .build = lam_build_field});
    return true;
}

static void add_layer_views(const lam_model *model, size_t index, lam_views *views)
{
    lam_layer *layer = model->layers[index];
    const lam_family_views *own = layer->family->views;
    lister list = {
        .views = views,
        .view = {.group = lg_arena_format(&views->arena, "%s", layer->name), .layer = index},
        .has_scratch = !lam_model_is_opened(model)};
    lam_declared_views_add(model, list.view, views);
    lam_view output = list.view;
    output.label = "Values";
    output.build = lam_build_output;
    const bool has_signals = own->list_signals && own->list_signals(layer, list.view, views);
    if (!has_signals && model->table && layer->stage != model->stages[model->stage_count - 1])
        lam_views_add(views, output);
    lam_layer_visit(layer, add_special_views, &list);
    lam_layer_visit(layer, add_raw_view, &list);
}

static void add_curves(const lam_model *model, lam_views *views)
{
    const lam_view curves = {.label = "Curves", .file = "curves", .build = lam_build_history};
    for (size_t i = 0; i < model->stage_count; i++)
        if (model->stages[i]->learns || model->stages[i] == model->main_stage)
            lam_views_add_of_stage(views, model->stages[i], curves);
    lam_experiment_views_add(model, views);
}

bool lam_views_list(lam_model *model, lam_views *views, lam_error *err)
{
    *views = (lam_views){0};
    bool ok = true;
    for (size_t i = 0; ok && i < model->stage_count; i++) {
        const lam_family_views *own = model->stages[i]->family->views;
        ok = !own->list_stage || own->list_stage(model->stages[i], views, err);
    }
    /* The window opens on the first view, which should show neurons rather than curves. */
    const bool curves_come_last = views->count == 0;
    if (!curves_come_last)
        add_curves(model, views);
    for (size_t i = 0; i < model->layer_count; i++)
        add_layer_views(model, i, views);
    if (curves_come_last)
        add_curves(model, views);
    if (ok && views->arena.failed)
        ok = lam_fail_memory(err);
    if (!ok)
        lam_views_release(views);
    return ok;
}

void lam_views_release(lam_views *views)
{
    lg_arena_release(&views->arena);
    *views = (lam_views){0};
}

lam_page lam_view_page(lam_view_job *job, size_t count, size_t most)
{
    lam_figure *figure = job->figure;
    figure->page_count = (uint32_t)LAM_MAX(lam_divide_up(count, most), 1);
    figure->page %= figure->page_count;
    size_t size = lam_divide_up(count, figure->page_count);
    size_t first = figure->page * size;
    return (lam_page){first, LAM_MIN(size, count - first)};
}

bool lam_view_build(lam_model *model, const lam_view *view, uint32_t page, lam_figure **figure,
                    lam_error *err)
{
    lam_view_job job = {model, view, lam_figure_create(err)};
    *figure = job.figure;
    if (!*figure)
        return false;
    job.figure->page = page;
    job.figure->page_count = 1;
    if (view->build(&job, err) && (!job.figure->arena.failed || lam_fail_memory(err))) {
        job.figure->page %= job.figure->page_count;
        return true;
    }
    lam_figure_destroy(figure);
    return false;
}
