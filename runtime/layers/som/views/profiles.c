/* The clusters' profiles, as a heat map. */
#include "layers/som/clusters/profiles.h"

#include "layers/som/views/clusters.h"

enum { CLUSTERS_PER_PAGE = 24, MAX_SHOWN_TRAITS = 40 };
/* In standard deviations. Colours end there, or a rare cluster would make all the rest pale. */
static const double strongest_color = 3;

typedef struct choice {
    uint32_t features[MAX_SHOWN_TRAITS], count;
} choice;

static bool is_chosen(const choice *shown, uint32_t feature)
{
    for (uint32_t i = 0; i < shown->count; i++)
        if (shown->features[i] == feature)
            return true;
    return false;
}

/* All the traits if they fit, and else each cluster in turn brings its strongest that are new. */
static choice choose_traits(lam_profiles *profiles, lam_page page)
{
    choice shown = {0};
    const bool all_fit = profiles->trait_count <= MAX_SHOWN_TRAITS;
    for (size_t i = 0; i < (all_fit ? 1 : page.count); i++) {
        const size_t end = all_fit ? MAX_SHOWN_TRAITS : (i + 1) * MAX_SHOWN_TRAITS / page.count;
        if (all_fit)
            lam_profiles_read(profiles, 0);
        else
            lam_profiles_rank(profiles, (uint32_t)(page.first + i));
        for (uint32_t rank = 0; rank < profiles->trait_count && shown.count < end; rank++)
            if (!is_chosen(&shown, profiles->traits[rank].feature))
                shown.features[shown.count++] = profiles->traits[rank].feature;
    }
    return shown;
}

static const char *name_cluster(lam_figure *figure, const lam_profiles *profiles, size_t cluster)
{
    const double percent = 100 * profiles->rows[cluster] / profiles->all_rows;
    return lam_figure_text(figure, percent < 0.95 ? "%zu\n%.1g%%" : "%zu\n%.0f%%", cluster,
                           percent);
}

static bool add_table(lam_view_job *job, const lam_map *map, lam_profiles *profiles, lam_error *err)
{
    lam_figure *figure = job->figure;
    const lam_page page = lam_view_page(job, profiles->cluster_count, CLUSTERS_PER_PAGE);
    const choice shown = choose_traits(profiles, page);
    const lam_grid grid = {.width = (uint32_t)page.count, .height = shown.count};
    lam_panel *panel = lam_figure_add_cells(figure, grid, (lam_shape){1, 1, 1}, err);
    const char **columns = lam_figure_alloc(figure, grid.width, sizeof *columns, err);
    const char **rows = lam_figure_alloc(figure, grid.height, sizeof *rows, err);
    if (!panel || !columns || !rows)
        return false;
    for (size_t i = 0; i < page.count; i++) {
        columns[i] = name_cluster(figure, profiles, page.first + i);
        lam_profiles_read(profiles, (uint32_t)(page.first + i));
        for (size_t row = 0; row < shown.count; row++) {
            const lam_trait *trait = profiles->traits;
            while (trait->feature != shown.features[row])
                trait++;
            panel->values[row * page.count + i] = (float)(round(10 * trait->difference) / 10 + 0.0);
            lam_date_text room;
            const lam_trait_words words = lam_trait_spell(profiles, trait, &room);
            if (i == 0)
                rows[row] = lam_figure_text(figure, "%s%s%s%s",
                                            map->stage.model->recipe->is_named ? "" : "column ",
                                            words.column, words.is_category ? " = " : "",
                                            words.is_category ? words.value : "");
        }
    }
    panel->x = (lam_scale){.label = "cluster", .names = columns, .name_count = grid.width};
    panel->y = (lam_scale){.names = rows, .name_count = grid.height};
    panel->color =
        (lam_scale){.label = "standard deviations", .palette = LAM_DIVERGING, .blank = "no value"};
    lam_panel_fit_colors(panel);
    panel->color.most = fmin(panel->color.most, strongest_color);
    panel->color.least = -panel->color.most;
    panel->prints_values = true;
    return true;
}

bool lam_build_profiles(lam_view_job *job, lam_error *err)
{
    lam_figure *figure = job->figure;
    lam_map *map = NULL;
    lam_profiles profiles = {0};
    bool ok = lam_map_view_begin(job, "Cluster profiles", "The model keeps no means of its rows.",
                                 &map, err) &&
              lam_profiles_open(map, &profiles, err);
    figure->detail_count = 0;
    if (ok && profiles.trait_count > 0 && profiles.cluster_count > 0) {
        figure->subtitle = lam_figure_text(
            figure, "How far each cluster's mean lies from that of all the rows%s.%s",
            profiles.trait_count > MAX_SHOWN_TRAITS ? ", where it lies farthest" : "",
            profiles.is_estimate ? " An estimate, from the units' weights." : "");
        ok = add_table(job, map, &profiles, err);
    }
    lam_profiles_close(&profiles);
    return ok;
}
