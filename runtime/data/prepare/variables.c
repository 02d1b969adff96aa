#include "data/prepare/recipe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "data/io/json.h"

const char *const lam_variable_kind_names[] = {"number", "category", "time", "day",
                                               "week",   "year",     NULL};
static const char *const order_names[] = {"open", "day first", "month first", NULL};

/* A recipe lists only the variables that are no numbers, as it may have a million of those. */
static lam_variable find_variable(const lam_recipe *recipe, uint32_t place, bool is_feature)
{
    uint32_t low = 0, high = recipe->encoded_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        const lam_variable *other = &recipe->encoded[middle];
        if (place < (is_feature ? other->first : other->index))
            high = middle;
        else if (place >= (is_feature ? other->first + other->count : other->index + 1))
            low = middle + 1;
        else
            return *other;
    }
    const lam_variable *before = low > 0 ? &recipe->encoded[low - 1] : NULL;
    const uint32_t surplus = before ? before->first + before->count - (before->index + 1) : 0;
    const uint32_t feature = is_feature ? place : place + surplus;
    const char *name = lam_strings_at(&recipe->feature_names, feature);
    return (lam_variable){
        .name = name, .column = name, .index = feature - surplus, .first = feature, .count = 1};
}

uint32_t lam_variable_count(const lam_recipe *recipe)
{
    return find_variable(recipe, recipe->features - 1, true).index + 1;
}

lam_variable lam_variable_at(const lam_recipe *recipe, uint32_t index)
{
    return find_variable(recipe, index, false);
}

lam_variable lam_variable_of_feature(const lam_recipe *recipe, uint32_t feature)
{
    return find_variable(recipe, feature, true);
}

bool lam_feature_starts_column(const lam_recipe *recipe, uint32_t feature)
{
    const lam_variable own = lam_variable_of_feature(recipe, feature);
    if (own.first != feature || own.kind < LAM_VARIABLE_DAY || feature == 0)
        return own.first == feature;
    const lam_variable before = lam_variable_of_feature(recipe, feature - 1);
    return before.kind < LAM_VARIABLE_DATE || before.kind >= own.kind ||
           strcmp(before.column, own.column) != 0;
}

double lam_variable_period(lam_variable_kind kind)
{
    static const double periods[LAM_VARIABLE_KINDS] = {
        [LAM_VARIABLE_DAY] = 24, [LAM_VARIABLE_WEEK] = 7, [LAM_VARIABLE_YEAR] = 12};
    return periods[kind];
}

uint32_t lam_variable_width(lam_variable_kind kind, size_t values)
{
    return kind == LAM_VARIABLE_CATEGORY ? (uint32_t)values : kind >= LAM_VARIABLE_DAY ? 2 : 1;
}

/* Without a recipe, the row is unscaled. */
static double unscaled(const lam_recipe *recipe, const float *row, uint32_t feature)
{
    if (!recipe)
        return row[feature];
    return recipe->scalings[feature].is_empty ? NAN
                                              : lam_recipe_restore(recipe, feature, row[feature]);
}

double lam_variable_restore(const lam_recipe *recipe, const lam_variable *variable,
                            const float *row)
{
    double value = unscaled(recipe, row, variable->first);
    if (variable->kind == LAM_VARIABLE_NUMBER || isnan(value))
        return value;
    if (variable->kind == LAM_VARIABLE_DATE)
        return variable->origin + value * LAM_DAY_SECONDS;
    if (variable->kind != LAM_VARIABLE_CATEGORY) {
        const double turns = atan2(value, unscaled(recipe, row, variable->first + 1)) / (2 * M_PI);
        return fmod(turns + 1, 1) * lam_variable_period(variable->kind);
    }
    uint32_t strongest = 0;
    for (uint32_t i = 1; i < variable->count; i++) {
        const double share = unscaled(recipe, row, variable->first + i);
        if (share > value) {
            value = share;
            strongest = i;
        }
    }
    return strongest;
}

double lam_variable_decode(const lam_variable *variable, const float *row)
{
    return lam_variable_restore(NULL, variable, row);
}

/* Dates without times lie at the start of their day, so the nearest start is meant. */
static double whole_days(const lam_variable *variable, double days)
{
    return variable->has_times ? floor(days) : round(days);
}

static int wrap(double count, int period)
{
    return (int)fmod(fmod(count, period) + period, period);
}

const char *lam_variable_text(const lam_variable *variable, double value, lam_date_text *room)
{
    enum { DAY_MINUTES = 24 * 60, YEAR_DAYS = 365 };
    if (!isfinite(value))
        return NULL;
    switch (variable->kind) {
    case LAM_VARIABLE_CATEGORY:
        return lam_strings_at(&variable->values, (size_t)value);
    case LAM_VARIABLE_DATE: {
        const double step = variable->has_times ? 1 : LAM_DAY_SECONDS;
        *room = lam_date_format(lam_date_at(round(value / step) * step), variable->has_times);
        break;
    }
    case LAM_VARIABLE_DAY: {
        const int minute = wrap(round(value * 60), DAY_MINUTES);
        (void)snprintf(room->text, sizeof room->text, "%02d:%02d", minute / 60, minute % 60);
        break;
    }
    case LAM_VARIABLE_WEEK:
        return lam_weekday_names[wrap(whole_days(variable, value), 7)];
    case LAM_VARIABLE_YEAR: {
        const int day = wrap(whole_days(variable, value * YEAR_DAYS / 12), YEAR_DAYS);
        const lam_date date = lam_date_at((double)day * LAM_DAY_SECONDS);
        (void)snprintf(room->text, sizeof room->text, "%d %s", date.day,
                       lam_month_names[date.month - 1]);
        break;
    }
    default:
        (void)snprintf(room->text, sizeof room->text, "%s", lam_float_format((float)value).text);
    }
    return room->text;
}

/* Lists a copy, whose features start at `first`. */
static const lam_variable *list_variable(lam_recipe *recipe, const lam_variable *given,
                                         uint32_t first, lam_error *err)
{
    if (!lam_reserve(&recipe->encoded, &recipe->encoded_capacity, recipe->encoded_count + 1,
                     sizeof *given, err))
        return NULL;
    lam_variable *copy = &recipe->encoded[recipe->encoded_count++];
    const lam_variable *before = copy > recipe->encoded ? copy - 1 : NULL;
    *copy = *given;
    copy->first = first;
    copy->count = lam_variable_width(given->kind, given->values.count);
    copy->index = before ? before->index + 1 + first - (before->first + before->count) : first;
    copy->values = (lam_strings){0};
    copy->column = lam_format(err, "%s", given->column);
    copy->name = given->kind < LAM_VARIABLE_DAY ? lam_format(err, "%s", given->column)
                                                : lam_format(err, "%s.%s", given->column,
                                                             lam_variable_kind_names[given->kind]);
    return copy->column && copy->name && lam_strings_add_all(&copy->values, &given->values, err)
               ? copy
               : NULL;
}

bool lam_recipe_add_variable(lam_recipe *recipe, const lam_variable *variable, lam_error *err)
{
    variable = list_variable(recipe, variable, (uint32_t)recipe->feature_names.count, err);
    bool ok = variable != NULL;
    for (uint32_t i = 0; ok && i < variable->count; i++) {
        char *name =
            variable->kind == LAM_VARIABLE_CATEGORY
                ? lam_format(err, "%s=%s", variable->name, lam_strings_at(&variable->values, i))
            : variable->kind == LAM_VARIABLE_DATE
                ? lam_format(err, "%s.time", variable->name)
                : lam_format(err, "%s.%s", variable->name, i == 0 ? "sin" : "cos");
        ok = name && lam_strings_add(&recipe->feature_names, name, err);
        free(name);
    }
    return ok;
}

void lam_variables_free(lam_recipe *recipe)
{
    for (uint32_t i = 0; i < recipe->encoded_count; i++) {
        free((char *)recipe->encoded[i].name);
        free((char *)recipe->encoded[i].column);
        lam_strings_free(&recipe->encoded[i].values);
    }
    free(recipe->encoded);
}

json_t *lam_variables_to_json(const lam_recipe *recipe)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < recipe->encoded_count; i++) {
        const lam_variable *variable = &recipe->encoded[i];
        const char *kind = lam_variable_kind_names[variable->kind];
        lam_json_append(&list, variable->kind == LAM_VARIABLE_CATEGORY
                                   ? json_pack("{s:s, s:s, s:i, s:o}", "column", variable->column,
                                               "kind", kind, "first", (int)variable->first,
                                               "values", lam_json_from_strings(&variable->values))
                                   : json_pack("{s:s, s:s, s:i, s:f, s:b, s:s}", "column",
                                               variable->column, "kind", kind, "first",
                                               (int)variable->first, "origin", variable->origin,
                                               "has_times", variable->has_times, "order",
                                               order_names[variable->order]));
    }
    return list;
}

static bool read_details(json_t *json, lam_variable *variable, lam_error *err)
{
    if (variable->kind == LAM_VARIABLE_CATEGORY)
        return lam_json_to_strings(json_object_get(json, "values"), &variable->values, err) &&
               variable->values.count > 0 && variable->values.count <= LAM_MAX_FEATURES;
    int has_times = 0;
    const int order = lam_json_choice(json_object_get(json, "order"), order_names);
    if (order < 0 ||
        json_unpack(json, "{s:F, s:b}", "origin", &variable->origin, "has_times", &has_times) != 0)
        return false;
    variable->order = order;
    variable->has_times = has_times;
    return true;
}

bool lam_variables_from_json(json_t *json, lam_recipe *recipe, lam_error *err)
{
    bool ok = !json || json_is_array(json);
    json_int_t end = 0;
    for (size_t i = 0; ok && i < json_array_size(json); i++) {
        json_t *entry = json_array_get(json, i);
        const int kind = lam_json_choice(json_object_get(entry, "kind"), lam_variable_kind_names);
        lam_variable variable = {.kind = LAM_MAX(kind, 0)};
        json_int_t first = 0;
        ok = kind > LAM_VARIABLE_NUMBER &&
             json_unpack(entry, "{s:s, s:I}", "column", &variable.column, "first", &first) == 0 &&
             first >= end && first < recipe->features && read_details(entry, &variable, err);
        end = ok ? first + lam_variable_width(variable.kind, variable.values.count) : 0;
        ok =
            ok && end <= recipe->features && list_variable(recipe, &variable, (uint32_t)first, err);
        lam_strings_free(&variable.values);
    }
    return ok;
}
