#include "layers/som/training/advice.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/number.h"

static const double wild_scale_ratio = 20;
static const double most_topographic_error = 0.3;
static const double most_folded_area = 0.15;

/* Smaller maps and data sets are too coarse to be judged. */
enum { MIN_JUDGED_UNITS = 9, MIN_JUDGED_ROWS = 20 };

void lam_advise_on_data(const lam_map *map)
{
    const lam_table *table = map->stage.model->table;
    const lam_recipe *recipe = map->stage.model->recipe;
    const lam_summary *columns = table->summaries;
    if (lam_shape_is_picture(table->shape) || table->sparse.starts || !recipe ||
        recipe->normalize == LAM_NORMALIZE_ZSCORE || recipe->normalize == LAM_NORMALIZE_MINMAX ||
        map->stage.first > 0 || map->som->whitens)
        return;
    uint32_t widest = 0, varying = 0, drowned = 0;
    for (uint32_t i = 0; i < table->features; i++)
        widest = columns[i].deviation > columns[widest].deviation ? i : widest;
    for (uint32_t i = 0; i < table->features; i++) {
        varying += columns[i].deviation > 0;
        drowned += columns[i].deviation > 0 &&
                   columns[i].deviation * wild_scale_ratio < columns[widest].deviation;
    }
    if (drowned > 0 && 2 * drowned >= varying)
        lam_notify(
            &map->stage.model->listener, LAM_WARNING,
            "the columns differ wildly in scale: '%s' spreads over %d times as widely as %u of "
            "the others, which the map will all but ignore; set `data.normalize: zscore`",
            lam_strings_at(&table->feature_names, widest), (int)wild_scale_ratio, drowned);
}

void lam_note_empty_rows(const lam_map *map, uint64_t count)
{
    if (count > 0)
        lam_notify(&map->stage.model->listener, LAM_WARNING,
                   "%" PRIu64 " %s no value at all, and so no unit", count,
                   count == 1 ? "row has" : "rows have");
}

/* Whether the map lies in the plane and fills both its axes, so that its shadow shows its shape. */
static bool is_flat(lam_batch codebook, const lam_map_mesh *mesh)
{
    double whole = 0, along[2] = {0};
    for (size_t unit = 1; unit < codebook.count; unit++) {
        const float *weights = codebook.values + unit * codebook.features;
        for (size_t axis = 0; axis < 2; axis++)
            along[axis] += pow(mesh->units[unit][axis] - mesh->units[0][axis], 2);
#pragma omp simd reduction(+ : whole)
        for (size_t i = 0; i < codebook.features; i++)
            whole += (double)(weights[i] - codebook.values[i]) * (weights[i] - codebook.values[i]);
    }
    return along[0] + along[1] > 0.97 * whole && fmin(along[0], along[1]) > 0.1 * whole;
}

/* The share of the shadow's area in which the map lies face down. */
static double folded_area(const lam_grid *grid, const lam_map_mesh *mesh)
{
    double areas[2] = {0};
    for (uint32_t unit = 0; unit + grid->width < lam_grid_units(grid); unit++) {
        if (unit % grid->width == grid->width - 1)
            continue;
        const float *corner = mesh->units[unit], *right = mesh->units[unit + 1];
        const float *below = mesh->units[unit + grid->width];
        double area = (double)(right[0] - corner[0]) * (below[1] - corner[1]) -
                      (double)(right[1] - corner[1]) * (below[0] - corner[0]);
        areas[area < 0] += fabs(area);
    }
    return areas[0] + areas[1] > 0 ? fmin(areas[0], areas[1]) / (areas[0] + areas[1]) : 0;
}

/* The stage's facts keep "sound", or else what is wrong, for the report. */
static void set_verdict(const lam_map *map, const char *verdict)
{
    lam_model_put(map->stage.model, map->stage.facts, "verdict", json_string(verdict));
}

LAM_PRINTF(2, 3) static void warn_of_map(const lam_map *map, const char *format, ...)
{
    char words[400];
    lg_text text = lg_text_over(words, sizeof words);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    set_verdict(map, words);
    lam_notify(&map->stage.model->listener, LAM_WARNING, "%s", words);
}

static bool advise_on_order(const lam_map *map, const float *weights, const lam_tally *tally,
                            lam_error *err)
{
    const lam_som *som = map->som;
    const lam_grid *grid = &som->grid;
    const char *start = som->init == LAM_INIT_PCA ? "" : "use `init: pca`, ";
    /* Such maps give up some order in the features on purpose: for the target, or for rare groups.
     */
    if (map->target_weight > 0 || (som->clustering == LAM_CONSENSUS && som->sigma[1] < 0.5))
        return true;
    if (tally->apart > most_topographic_error * tally->rows) {
        warn_of_map(
            map,
            "the map is twisted or crumpled: for %.0f%% of the rows, the two nearest units are "
            "not neighbours; %sraise both ends of `sigma`, or train for more epochs",
            100 * tally->apart / tally->rows, start);
        return true;
    }
    if (grid->wrap != LAM_WRAP_NONE || LAM_MIN(grid->width, grid->height) < 3)
        return true;
    lam_map_mesh mesh = {0};
    if (!lam_map_project(map, weights, &mesh, err))
        return false;
    double folded = folded_area(grid, &mesh);
    if (folded > most_folded_area && is_flat(lam_map_codebook(map, weights), &mesh))
        warn_of_map(map,
                    "the map is twisted: %.0f%% of it lies folded over; %sstart `sigma` at %u or "
                    "more, or train for more epochs",
                    100 * folded, start, LAM_MAX(grid->width, grid->height) / 2);
    free(mesh.units);
    return true;
}

bool lam_advise_on_map(const lam_map *map, const float *weights, const lam_tally *tally,
                       double explained, lam_error *err)
{
    const lam_grid *grid = &map->som->grid;
    uint32_t units = lam_grid_units(grid), used = units - tally->empty_units;
    if (!lam_map_has_window(map))
        lam_note_empty_rows(map, tally->empty_rows);
    const double rows = fmin(tally->rows * map->som->hits_per_weight,
                             (double)map->data.rows.count * LAM_MAX(map->data.share.count, 1));
    if (units < MIN_JUDGED_UNITS || rows < MIN_JUDGED_ROWS || map->epochs == 0)
        return true;
    set_verdict(map, "sound");
    double busiest = 0;
    for (uint32_t unit = 0; unit < units; unit++)
        busiest = fmax(busiest, tally->hits[unit]);
    bool is_crowded = busiest > tally->rows / 2 || used < fmin(units, rows) / 10;
    if (map->som->sigma[1] >= LAM_MAX(grid->width, grid->height) / 3.0 && map->som->sigma[1] > 1 &&
        (is_crowded || explained < 0.5))
        warn_of_map(
            map,
            "the map has collapsed towards the data's mean, because `sigma` ends at %s; let it "
            "end near 0.7",
            lam_number_format(map->som->sigma[1], 3).text);
    else if (is_crowded)
        warn_of_map(
            map,
            "the map has collapsed: %u of its %u units win rows, and one of them wins %.0f%%; "
            "look for outliers and repeated rows, give skewed columns a `data.transform`, or "
            "use `init: pca`",
            used, units, 100 * busiest / tally->rows);
    else
        return advise_on_order(map, weights, tally, err);
    return true;
}
