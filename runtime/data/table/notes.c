#include "data/table/notes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

/* With this many steps of float32 to a standard deviation, rounding adds 1% of it as noise. */
enum { MIN_STEPS_PER_DEVIATION = 30 };

void lam_name_list_add(lam_name_list *list, const char *name, const char *remark)
{
    const size_t length = strlen(list->text);
    lg_text rest = lg_text_over(list->text + length, sizeof list->text - length);
    if (list->count < LAM_MAX_NAMES_SHOWN)
        lg_text_add(&rest, "%s'%.60s'%s", list->count > 0 ? ", " : "", name, remark);
    else if (list->count == LAM_MAX_NAMES_SHOWN)
        lg_text_add(&rest, " and more");
    list->count++;
}

static uint64_t missing_in(const lam_table *table, const lam_recipe *recipe, uint32_t feature)
{
    return lam_feature_starts_column(recipe, feature) ? table->summaries[feature].missing : 0;
}

void lam_note_missing(lam_table *table, const lam_recipe *recipe, const lam_listener *listener)
{
    uint64_t count = 0;
    for (uint32_t feature = 0; table->missing > 0 && feature < table->features; feature++)
        count += missing_in(table, recipe, feature);
    table->missing = count;
    lam_name_list empty = {0};
    uint32_t columns = 0, worst = 0;
    for (uint32_t feature = 0; count > 0 && feature < table->features; feature++) {
        columns += missing_in(table, recipe, feature) > 0;
        if (table->summaries[feature].missing > table->summaries[worst].missing)
            worst = feature;
        if (recipe->scalings[feature].is_empty)
            lam_name_list_add(&empty, lam_strings_at(&table->feature_names, feature), "");
    }
    const char *name = lam_variable_of_feature(recipe, worst).column;
    if (columns == 1)
        lam_notify(listener, LAM_NOTE, "%" PRIu64 " missing value%s, in the column '%s'", count,
                   count == 1 ? "" : "s", name);
    else if (columns > 1)
        lam_notify(listener, LAM_NOTE,
                   "%" PRIu64 " missing values in %u columns, most in '%s' (%" PRIu64 ")", count,
                   columns, name, table->summaries[worst].missing);
    if (empty.count > 0)
        lam_notify(listener, LAM_NOTE,
                   "without any value in training, and so never used or filled: %s", empty.text);
}

static double step_at(double value)
{
    float magnitude = fabsf((float)value);
    return magnitude - nextafterf(magnitude, 0);
}

static bool has_long_numbers(const lam_summary *column)
{
    return fmax(column->most, -column->least) >= LAM_MIN_ROUNDED_WHOLE;
}

/* A constant this large may be all that is left of a spread. */
static bool is_imprecise(const lam_summary *column)
{
    return column->deviation > 0
               ? column->deviation < MIN_STEPS_PER_DEVIATION * step_at(column->mean)
               : has_long_numbers(column);
}

static bool is_constant(const lam_summary *column)
{
    return column->deviation == 0 && !is_imprecise(column);
}

typedef struct found_columns {
    const lam_summary *first; /* NULL if there is none */
    char names[128];          /* 'a', or 'a' and 2 more */
} found_columns;

/* With a recipe, it passes over the features of categories. */
static found_columns find_columns(const lam_table *table, const lam_recipe *recipe,
                                  bool (*test)(const lam_summary *column))
{
    found_columns found = {0};
    lg_text names = lg_text_over(found.names, sizeof found.names);
    uint32_t count = 0;
    for (uint32_t feature = 0; feature < table->features; feature++) {
        const lam_summary *column = &table->summaries[feature];
        if (column->missing < table->total_rows && test(column) &&
            (!recipe || lam_variable_of_feature(recipe, feature).kind != LAM_VARIABLE_CATEGORY) &&
            count++ == 0) {
            found.first = column;
            lg_text_add(&names, "'%.60s'", lam_strings_at(&table->feature_names, feature));
        }
    }
    if (count > 1)
        lg_text_add(&names, " and %u more", count - 1);
    return found;
}

/* By this share's rows, which is enough for a warning. */
static void note_narrow_target(const lam_table *table, const lam_listener *listener)
{
    const lam_rows *targets = &table->targets;
    lam_summary target = {.least = INFINITY, .most = -INFINITY};
    double count = 0, squares = 0;
    for (uint64_t row = 0; targets->values && row < targets->count; row++) {
        const double value = targets->values[row * targets->features], gap = value - target.mean;
        if (isnan(value))
            continue;
        target.mean += gap / ++count;
        squares += gap * (value - target.mean);
        target.least = fmin(target.least, value);
        target.most = fmax(target.most, value);
    }
    if (count < 2)
        return;
    target.deviation = sqrt(squares / count);
    if (is_imprecise(&target))
        lam_notify(listener, LAM_WARNING,
                   "float32 cannot hold the differences within the target: near %s it rounds to "
                   "steps of %s, so the predictions and their scores mean little; subtract a "
                   "common offset before saving the data",
                   lam_number_format(target.mean, 7).text,
                   lam_number_format(step_at(target.mean), 3).text);
}

void lam_note_narrow_columns(const lam_table *table, const lam_recipe *recipe,
                             const lam_listener *listener)
{
    note_narrow_target(table, listener);
    if (table->total_rows < 2 || lam_shape_is_picture(table->shape))
        return;
    found_columns imprecise = find_columns(table, recipe, is_imprecise);
    if (imprecise.first)
        lam_notify(
            listener, LAM_WARNING,
            "float32 cannot hold the differences within %s: near %s it rounds to steps of %s, "
            "and the standard deviation is then %s; subtract a common offset before saving "
            "the data, or leave time stamps and identifiers out with data.ignore",
            imprecise.names, lam_number_format(imprecise.first->mean, 7).text,
            lam_number_format(step_at(imprecise.first->mean), 3).text,
            lam_number_format(imprecise.first->deviation, 3).text);
    found_columns constant = find_columns(table, recipe, is_constant);
    if (constant.first)
        lam_notify(listener, LAM_NOTE, "the same in every row, to float32's seven digits: %s",
                   constant.names);
}

void lam_note_long_numbers(const lam_table *table, const lam_listener *listener)
{
    found_columns found = find_columns(table, NULL, has_long_numbers);
    if (found.first)
        lam_notify(listener, LAM_WARNING,
                   "the values of %s are written to float32's seven digits; take only the filled "
                   "gaps from the output, or subtract a common offset before training",
                   found.names);
}
