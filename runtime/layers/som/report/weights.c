/* The codebook in the report: pictures, or a plane for each variable. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "layers/som/report/report.h"
#include "layers/som/rows/rows.h"
#include "layers/som/views/units.h"

enum { MAX_PLANES = 500, RANKED_UNITS = 128, LARGEST_VALUES = 6 };
/* More weights than this could not be read within the report's time. */
enum { MAX_SCANNED_WEIGHTS = 1 << 25 };

typedef struct spread {
    double squares;
    uint32_t variable;
} spread;

static int compare_spreads(const void *first, const void *second)
{
    const spread *a = first, *b = second;
    if (a->squares != b->squares)
        return a->squares > b->squares ? -1 : 1;
    return a->variable < b->variable ? -1 : 1;
}

static int compare_indices(const void *first, const void *second)
{
    return *(const uint32_t *)first < *(const uint32_t *)second ? -1 : 1;
}

/* By their variance over a seeded sample of the units. */
static bool rank_variables(const lam_map *map, const float *weights, lam_ranking *ranking,
                           lam_error *err)
{
    const lam_recipe *recipe = lam_map_recipe(map);
    const uint32_t features = map->som->features, units = lam_grid_units(&map->som->grid);
    const uint32_t count = LAM_MIN(units, RANKED_UNITS);
    uint64_t picks[RANKED_UNITS];
    lam_random random = lam_random_stream(map->stage.model->seed, "report units", 0);
    lam_random_sample(&random, units, count, picks);
    double(*sums)[2] = lam_alloc(features, sizeof *sums, err);
    spread *spreads = lam_alloc(ranking->count, sizeof *spreads, err);
    ranking->order = lam_alloc(ranking->count, sizeof *ranking->order, err);
    const bool ok = sums && spreads && ranking->order;
    for (uint32_t i = 0; ok && i < count; i++) {
        for (uint32_t feature = 0; feature < features; feature++) {
            const double away = weights[picks[i] * features + feature] - weights[feature];
            sums[feature][0] += away;
            sums[feature][1] += away * away;
        }
    }
    for (uint32_t feature = 0; ok && feature < features; feature++) {
        const uint32_t variable = recipe ? lam_variable_of_feature(recipe, feature).index : feature;
        spreads[variable].variable = variable;
        spreads[variable].squares +=
            fmax(sums[feature][1] - sums[feature][0] * sums[feature][0] / count, 0);
    }
    if (ok)
        qsort(spreads, ranking->count, sizeof *spreads, compare_spreads);
    for (uint32_t i = 0; ok && i < ranking->count; i++)
        ranking->order[i] = spreads[i].variable;
    free(sums);
    free(spreads);
    return ok;
}

uint32_t *lam_ranking_first(const lam_ranking *ranking, uint32_t count, lam_error *err)
{
    uint32_t *indices = lam_alloc(count, sizeof *indices, err);
    for (uint32_t i = 0; indices && i < count; i++)
        indices[i] = ranking->order ? ranking->order[i] : i;
    if (indices)
        qsort(indices, count, sizeof *indices, compare_indices);
    return indices;
}

static json_t *pack_plane(const lam_map *map, lam_html_report *report, const float *weights,
                          uint32_t index, double *values)
{
    const lam_recipe *recipe = lam_map_recipe(map);
    lam_html_column plane = {
        .variable = {.first = index}, .values = values, .count = lam_grid_units(&map->som->grid)};
    char name[32];
    if (recipe) {
        plane.variable = lam_variable_at(recipe, index);
        plane.bend = lam_map_bend(map, plane.variable.first);
    } else {
        (void)snprintf(name, sizeof name, "feature %u", index);
        plane.variable.name = name;
    }
    for (size_t unit = 0; unit < plane.count; unit++)
        values[unit] =
            lam_variable_restore(recipe, &plane.variable, weights + unit * map->som->features);
    return lam_html_pack_column(report, &plane);
}

bool lam_add_largest_values(const lam_recipe *recipe, lam_sparse_row row, lam_strings *texts,
                            lam_error *err)
{
    uint32_t largest[LARGEST_VALUES], count = 0;
    float bar = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        if (!(row.values[i] > bar))
            continue;
        uint32_t place = count < LARGEST_VALUES ? count++ : count - 1;
        for (; place > 0 && row.values[largest[place - 1]] < row.values[i]; place--)
            largest[place] = largest[place - 1];
        largest[place] = i;
        bar = count == LARGEST_VALUES ? row.values[largest[count - 1]] : 0;
    }
    char words[2 * LAM_MAX_HTML_TEXT];
    lg_text text = lg_text_over(words, sizeof words);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t feature = row.indices ? row.indices[largest[i]] : largest[i];
        lg_text_add(
            &text, "%s%s%s (%s)", i > 0 ? ", " : "", recipe->is_named ? "" : "#",
            lam_strings_at(&recipe->feature_names, feature),
            lam_number_format(lam_recipe_restore(recipe, feature, row.values[largest[i]]), 3).text);
    }
    return lam_strings_add(texts, words, err);
}

/* What sets a unit apart need not be among the planes that are shown. */
static bool put_largest_weights(const lam_map *map, lam_html_report *report, const float *weights,
                                double *values, json_t *part, lam_error *err)
{
    const uint32_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    lam_strings texts = {0};
    bool ok = true;
    for (uint32_t unit = 0; ok && unit < units; unit++) {
        values[unit] = unit;
        ok = lam_add_largest_values(
            lam_map_recipe(map),
            (lam_sparse_row){NULL, weights + (size_t)unit * features, features}, &texts, err);
    }
    if (ok)
        lam_html_put(
            report, part, "largest",
            lam_html_pack_column(report, &(lam_html_column){lam_html_category("Highest", &texts),
                                                            values, .count = units}));
    lam_strings_free(&texts);
    return ok;
}

static bool put_planes(const lam_map *map, lam_html_report *report, const float *weights,
                       size_t room, json_t *part, lam_ranking *ranking, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid), end = lam_html_size(report) + room;
    const size_t plane_size = units * LAM_HTML_VALUE_SIZE + 200;
    ranking->count =
        lam_map_recipe(map) ? lam_variable_count(lam_map_recipe(map)) : map->som->features;
    double *values = lam_alloc(units, sizeof *values, err);
    bool ok = values && rank_variables(map, weights, ranking, err);
    if (ok && lam_map_recipe(map) && ranking->count > LAM_MIN(room / plane_size, MAX_PLANES) &&
        units * map->som->features <= MAX_SCANNED_WEIGHTS && units * LAM_MAX_HTML_TEXT < room / 2)
        ok = put_largest_weights(map, report, weights, values, part, err);
    room = end - LAM_MIN(lam_html_size(report), end);
    const uint32_t count =
        (uint32_t)LAM_MIN(LAM_MIN(room / plane_size, MAX_PLANES), ranking->count);
    uint32_t *shown = ok ? lam_ranking_first(ranking, count, err) : NULL;
    for (uint32_t i = 0; shown && i < count && lam_html_size(report) < end; i++)
        lam_html_append(report, json_object_get(part, "planes"),
                        pack_plane(map, report, weights, shown[i], values));
    lam_html_put(report, part, "plane_count", json_integer(ranking->count));
    ok = shown != NULL;
    free(shown);
    free(values);
    return ok;
}

static bool put_tiles(const lam_map *map, lam_html_report *report, const float *weights,
                      size_t room, json_t *part, lam_error *err)
{
    const uint32_t units = lam_grid_units(&map->som->grid), features = map->som->features;
    const lam_recipe *recipe =
        lam_map_recipe(map) && lam_recipe_scales(lam_map_recipe(map)) ? lam_map_recipe(map) : NULL;
    lam_html_tiles tiles;
    float *picture = lam_alloc(features, sizeof *picture, err);
    const bool ok = picture && lam_html_tiles_create(&tiles, map->som->row_shape, units, room, err);
    for (uint32_t unit = 0; ok && unit < units; unit++, weights += features) {
        for (uint32_t i = 0; recipe && i < features; i++)
            picture[i] = (float)lam_recipe_restore(recipe, i, weights[i]);
        lam_html_tiles_add(&tiles, recipe ? picture : weights);
    }
    if (ok)
        lam_html_put(report, part, "tiles", lam_html_pack_tiles(report, &tiles));
    free(picture);
    return ok;
}

bool lam_map_report_weights(const lam_map *map, lam_html_report *report, size_t room, json_t *part,
                            lam_ranking *ranking, lam_error *err)
{
    const lam_som *som = map->som;
    /* A wide codebook takes longer to copy than all the rest of the report. */
    const bool is_at_hand = !som->codebook->buffer && !som->whitens;
    float *copy = is_at_hand ? NULL : lam_som_weights(som, err);
    const float *weights = is_at_hand ? som->codebook->host : copy;
    const bool ok = weights && lam_som_unwhiten(som, copy, lam_grid_units(&som->grid), err) &&
                    (lam_html_is_tile(som->row_shape)
                         ? put_tiles(map, report, weights, room, part, err)
                         : put_planes(map, report, weights, room, part, ranking, err));
    free(copy);
    return ok;
}
