/* A recipe's features as people know them. A variable is a column of numbers, a column of
 * categories, or one aspect of a column of dates. It gives a run of features, which together stand
 * for one value. Whatever shows features to people goes through the variables:
 *
 *     for (uint32_t i = 0; i < lam_variable_count(recipe); i++) {
 *         const lam_variable variable = lam_variable_at(recipe, i);
 *         const double value = lam_variable_restore(recipe, &variable, weights);
 *         printf("%s: %s\n", variable.name, lam_variable_text(&variable, value, &room));
 *     }
 */
#ifndef LAM_DATA_PREPARE_VARIABLES_H
#define LAM_DATA_PREPARE_VARIABLES_H

#include <jansson.h>

#include "base/string_list.h"
#include "data/formats/date.h"

typedef struct lam_recipe lam_recipe;

typedef enum lam_variable_kind {
    LAM_VARIABLE_NUMBER,   /* one feature; its value is in the units of the file */
    LAM_VARIABLE_CATEGORY, /* a feature for each of `values`, 1 or 0; its value is an index there */
    LAM_VARIABLE_DATE,     /* one feature, the days since `origin`; its value is a moment */
    /* Cycles: a sine and a cosine. The value is the hours since midnight, the days since Monday
     * began, or the twelfths of the year that have passed. */
    LAM_VARIABLE_DAY,
    LAM_VARIABLE_WEEK,
    LAM_VARIABLE_YEAR,
    LAM_VARIABLE_KINDS
} lam_variable_kind;

/* number, category, time, day, week and year; then NULL. */
extern const char *const lam_variable_kind_names[];

/* Its strings are the recipe's. */
typedef struct lam_variable {
    lam_variable_kind kind;
    const char *name;      /* that of its column; for a cycle, such as "start.week" */
    const char *column;    /* the variables of one column of dates are neighbours */
    uint32_t index;        /* among the variables */
    uint32_t first, count; /* its features */
    lam_strings values;    /* of a category */

    /* Of dates. */
    double origin;        /* a moment: seconds since 1970 */
    bool has_times;       /* training had other times of day than midnight */
    lam_date_order order; /* that training showed */
} lam_variable;

uint32_t lam_variable_count(const lam_recipe *recipe);
lam_variable lam_variable_at(const lam_recipe *recipe, uint32_t index);
lam_variable lam_variable_of_feature(const lam_recipe *recipe, uint32_t feature);
/* Whether it is the first of the features that its column gives. */
bool lam_feature_starts_column(const lam_recipe *recipe, uint32_t feature);

/* The value at which a cycle starts again: 24, 7 or 12. It is 0 for other kinds. */
double lam_variable_period(lam_variable_kind kind);

/* The value that a row stands for: the strongest category, or the direction of a cycle. It is NaN
 * where that is missing. `row` has all the features, unscaled: as lam_recipe_restore() gives them,
 * or a mean of such rows. There, each feature of a category is the share of that value. */
double lam_variable_decode(const lam_variable *variable, const float *row);
/* The same for a row that is scaled, such as a unit's weights. */
double lam_variable_restore(const lam_recipe *recipe, const lam_variable *variable,
                            const float *row);

/* "39.1", "Biscoe", "2024-05-01", "14:30", "Tuesday" or "21 June"; NULL for NaN. The text lies in
 * `room` or in the recipe. */
const char *lam_variable_text(const lam_variable *variable, double value, lam_date_text *room);

/* For those who make recipes. */

/* Adds a variable that is no number, after any that the recipe has, and names its features, which
 * come next in `feature_names`. Of `variable` it copies `kind`, `column`, and what follows `count`.
 */
bool lam_recipe_add_variable(lam_recipe *recipe, const lam_variable *variable, lam_error *err);
uint32_t lam_variable_width(lam_variable_kind kind, size_t values);
void lam_variables_free(lam_recipe *recipe);

/* A new reference: what a recipe stores of those that are no numbers. */
json_t *lam_variables_to_json(const lam_recipe *recipe);
/* False if `json` does not fit the recipe; `err` is set only if memory ran out. */
bool lam_variables_from_json(json_t *json, lam_recipe *recipe, lam_error *err);

#endif
