#include "layers/som/clusters/profiles.h"

#include <string.h>

#include "base/memory.h"
#include "layers/som/rows/rows.h"

enum { ALL_CLUSTERS = -1 };

/* Scaled; NaN where no row has the feature. */
static void average_units(lam_profiles *profiles, int32_t cluster, float *means)
{
    const size_t features = profiles->features, units = lam_grid_units(&profiles->map->som->grid);
    const lam_unit_summary *summary = &profiles->summary;
    double *sums = memset(profiles->sums, 0, 2 * features * sizeof *sums),
           *counts = sums + features;
    for (size_t unit = 0; unit < units; unit++) {
        if (profiles->hits[unit] == 0 ||
            (cluster != ALL_CLUSTERS && profiles->of_unit[unit] != cluster))
            continue;
        for (size_t i = 0, at = unit * features; i < features; i++, at++) {
            const double count = summary->counts ? summary->counts[at] : profiles->hits[unit];
            sums[i] += count * summary->means[at];
            counts[i] += count;
        }
    }
    for (size_t i = 0; i < features; i++)
        means[i] = counts[i] > 0 ? (float)(sums[i] / counts[i]) : NAN;
}

/* A unit's weights are a smoothed mean of its rows. */
static bool estimate_summary(lam_profiles *profiles, lam_error *err)
{
    const lam_som *som = profiles->map->som;
    const size_t features = profiles->features, units = lam_grid_units(&som->grid);
    float *weights = profiles->own_means = lam_som_weights(som, err);
    double *deviations = profiles->own_deviations = lam_alloc(features, sizeof(double), err);
    if (!weights || !deviations || !lam_som_unwhiten(som, weights, units, err))
        return false;
    profiles->is_estimate = true;
    profiles->summary = (lam_unit_summary){.means = weights, .deviations = deviations};
    average_units(profiles, ALL_CLUSTERS, profiles->overall);
    for (size_t unit = 0; unit < units; unit++)
        for (size_t i = 0; i < features; i++)
            deviations[i] +=
                profiles->hits[unit] * pow(weights[unit * features + i] - profiles->overall[i], 2);
    for (size_t i = 0; i < features; i++)
        deviations[i] = sqrt(deviations[i] / profiles->all_rows);
    return true;
}

static bool open_traits(lam_profiles *profiles, lam_error *err)
{
    const lam_map *map = profiles->map;
    profiles->summary = lam_summary_read(map);
    if (!lam_map_describes_rows(map) || (!profiles->summary.means && map->stage.first > 0))
        return true;
    const lam_recipe *recipe = map->stage.model->recipe;
    const uint32_t features = profiles->features = recipe->features;
    profiles->traits = lam_alloc(features, sizeof(lam_trait), err);
    profiles->sums = lam_alloc(features, 2 * sizeof(double), err);
    profiles->overall = lam_alloc(features, sizeof(float), err);
    profiles->means = lam_alloc(features, sizeof(float), err);
    if (!profiles->traits || !profiles->sums || !profiles->overall || !profiles->means)
        return false;
    profiles->trait_count = features;
    for (uint32_t i = 0; i < recipe->encoded_count; i++)
        profiles->trait_count -= lam_variable_period(recipe->encoded[i].kind) > 0;
    if (!profiles->summary.means)
        return estimate_summary(profiles, err);
    average_units(profiles, ALL_CLUSTERS, profiles->overall);
    return true;
}

bool lam_profiles_open(const lam_map *map, lam_profiles *profiles, lam_error *err)
{
    *profiles = (lam_profiles){.map = map, .hits = lam_summary_hits(map, err)};
    profiles->of_unit = lam_map_clusters(map, &profiles->cluster_count, err);
    profiles->rows = lam_alloc(profiles->cluster_count, sizeof(double), err);
    profiles->units = lam_alloc(profiles->cluster_count, sizeof(uint32_t), err);
    if (!profiles->hits || !profiles->of_unit || !profiles->rows || !profiles->units)
        return false;
    for (uint32_t unit = 0; unit < lam_grid_units(&map->som->grid); unit++) {
        const uint32_t cluster = (uint32_t)profiles->of_unit[unit];
        if (cluster < profiles->cluster_count) {
            profiles->rows[cluster] += profiles->hits[unit];
            profiles->all_rows += profiles->hits[unit];
            profiles->units[cluster]++;
        }
    }
    return open_traits(profiles, err);
}

void lam_profiles_close(lam_profiles *profiles)
{
    free(profiles->of_unit);
    free(profiles->rows);
    free(profiles->units);
    free(profiles->traits);
    free(profiles->hits);
    free(profiles->sums);
    free(profiles->own_deviations);
    free(profiles->overall);
    free(profiles->means);
    free(profiles->own_means);
    *profiles = (lam_profiles){0};
}

static double in_deviations(double gap, double deviation)
{
    return deviation > 0 || isnan(gap) ? gap / deviation : 0;
}

static lam_trait trait_of_feature(const lam_profiles *profiles, uint32_t feature)
{
    const lam_recipe *recipe = profiles->map->stage.model->recipe;
    const double mean = profiles->means[feature], overall = profiles->overall[feature];
    return (lam_trait){feature, lam_recipe_restore(recipe, feature, mean),
                       lam_recipe_restore(recipe, feature, overall),
                       in_deviations(mean - overall, profiles->summary.deviations[feature])};
}

static lam_trait trait_of_date(const lam_profiles *profiles, const lam_variable *date)
{
    const lam_recipe *recipe = profiles->map->stage.model->recipe;
    const float *means = profiles->means + date->first, *overall = profiles->overall + date->first;
    const double *deviations = profiles->summary.deviations + date->first;
    lam_trait trait = trait_of_feature(profiles, date->first);
    trait.mean = lam_variable_restore(recipe, date, profiles->means);
    if (date->count == 2)
        trait.difference = in_deviations(hypotf(means[0] - overall[0], means[1] - overall[1]),
                                         hypot(deviations[0], deviations[1]));
    return trait;
}

void lam_profiles_read(lam_profiles *profiles, uint32_t cluster)
{
    if (profiles->trait_count == 0)
        return;
    const lam_recipe *recipe = profiles->map->stage.model->recipe;
    average_units(profiles, (int32_t)cluster, profiles->means);
    lam_trait *trait = profiles->traits;
    for (uint32_t index = 0, count = lam_variable_count(recipe); index < count; index++) {
        const lam_variable variable = lam_variable_at(recipe, index);
        if (variable.kind >= LAM_VARIABLE_DATE)
            *trait++ = trait_of_date(profiles, &variable);
        for (uint32_t i = 0; variable.kind < LAM_VARIABLE_DATE && i < variable.count; i++)
            *trait++ = trait_of_feature(profiles, variable.first + i);
    }
}

/* The two values of a yes or no are equally strong but for rounding; the one that the cluster has
 * comes first. */
static double strength_of(const lam_trait *trait)
{
    return isnan(trait->difference) ? -1 : fmax(trait->difference, -0.99999 * trait->difference);
}

static int compare_traits(const void *left, const void *right)
{
    const lam_trait *first = left, *second = right;
    if (strength_of(first) != strength_of(second))
        return strength_of(first) > strength_of(second) ? -1 : 1;
    return first->feature < second->feature ? -1 : 1;
}

uint32_t lam_profiles_rank(lam_profiles *profiles, uint32_t cluster)
{
    lam_profiles_read(profiles, cluster);
    lam_trait *traits = profiles->traits;
    const uint32_t listed = LAM_MIN(profiles->trait_count, LAM_MAX_LISTED_TRAITS);
    if (listed > 0)
        qsort(traits, listed, sizeof *traits, compare_traits);
    /* Of a wide table's other traits, few get into the list, so they are not sorted. */
    for (uint32_t i = listed; i < profiles->trait_count; i++) {
        const lam_trait next = traits[i];
        uint32_t place = listed - 1;
        if (compare_traits(&next, &traits[place]) > 0)
            continue;
        traits[i] = traits[place];
        for (uint32_t step = listed / 2 + 1; step > 0; step /= 2)
            while (place >= step && compare_traits(&next, &traits[place - step]) < 0)
                place -= step;
        memmove(traits + place + 1, traits + place, (listed - 1 - place) * sizeof *traits);
        traits[place] = next;
    }
    return listed;
}

lam_trait_words lam_trait_spell(const lam_profiles *profiles, const lam_trait *trait,
                                lam_date_text *room)
{
    const lam_recipe *recipe = profiles->map->stage.model->recipe;
    const lam_variable variable = lam_variable_of_feature(recipe, trait->feature);
    if (variable.kind == LAM_VARIABLE_NUMBER)
        return (lam_trait_words){variable.name, NULL, false, trait->mean, trait->overall};
    if (variable.kind != LAM_VARIABLE_CATEGORY)
        return (lam_trait_words){variable.name, lam_variable_text(&variable, trait->mean, room),
                                 false, NAN, NAN};
    /* Scaling leaves a little rounding on a share of 0. */
    return (lam_trait_words){
        variable.name, lam_strings_at(&variable.values, trait->feature - variable.first), true,
        round(trait->mean * 1e6) / 1e6 + 0.0, round(trait->overall * 1e6) / 1e6 + 0.0};
}
