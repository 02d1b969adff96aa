/* The encoder's second half: from what it has read to a recipe, and to rows of features. */
#include "data/prepare/encoder.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/pages.h"
#include "base/threads.h"
#include "data/table/notes.h"

/* What the column itself shows comes before what training showed. */
static lam_date_order order_of(const lam_encoded_column *column)
{
    return column->examples[LAM_DAY_FIRST].text[0]     ? LAM_DAY_FIRST
           : column->examples[LAM_MONTH_FIRST].text[0] ? LAM_MONTH_FIRST
           : column->known                             ? column->known->order
                                                       : LAM_ORDER_OPEN;
}

static uint32_t width_of(const lam_encoded_column *column)
{
    uint32_t width = 0;
    for (lam_variable_kind kind = 0; !column->left_out && kind < LAM_VARIABLE_KINDS; kind++)
        if (column->kinds >> kind & 1)
            width += lam_variable_width(kind, column->values.names.words.count);
    return width;
}

/* Settling the recipe. */

static bool leave_out_excluded(const lam_encoder *encoder, lam_table *table,
                               const lam_listener *listener, lam_error *err)
{
    static const char *const reasons[] = {[LAM_HAS_NO_VALUE] = "for having no values",
                                          [LAM_HAS_ONE_VALUE] = "for having only one value",
                                          [LAM_HAS_MANY_VALUES] = "as text of too many values"};
    for (lam_exclusion why = LAM_HAS_NO_VALUE; why <= LAM_HAS_MANY_VALUES; why++) {
        lam_name_list list = {0};
        for (size_t i = 0; i < encoder->count; i++) {
            const char *name = lam_encoded_name(encoder, &encoder->encoded[i]);
            if (encoder->encoded[i].left_out != why)
                continue;
            lam_name_list_add(&list, name, "");
            if (!lam_table_leave_out(table, name, reasons[why], err))
                return false;
        }
        if (list.count > 0)
            lam_notify(listener, LAM_NOTE, "left out of training %s: %s", reasons[why], list.text);
    }
    return true;
}

static bool check_filled(const lam_encoder *encoder, lam_encoded_column *column,
                         const lam_table *table, lam_error *err)
{
    const char *name = lam_encoded_name(encoder, column);
    const size_t values = column->values.names.words.count;
    if (column->is_optional && !column->left_out && values < 2)
        column->left_out = values == 0 ? LAM_HAS_NO_VALUE : LAM_HAS_ONE_VALUE;
    return column->left_out || column->known || values > 0 || isfinite(column->earliest[0]) ||
           lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                       "the column '%.200s' has no values; take it out of data.%s", name,
                       lam_is_category(column) ? "categories" : "dates");
}

static bool add_variables(const lam_encoder *encoder, lam_encoded_column *column,
                          lam_recipe *recipe, lam_error *err)
{
    const lam_variable *known = column->known;
    lam_variable variable = {.column = lam_encoded_name(encoder, column),
                             .order = order_of(column),
                             .has_times = column->has_times || (known && known->has_times)};
    if (!lam_is_category(column))
        variable.origin =
            known ? known->origin : column->earliest[variable.order == LAM_MONTH_FIRST];
    else if (!known && !lam_categories_sort(&column->values, err))
        return false;
    variable.values = column->values.names.words;
    for (; variable.kind < LAM_VARIABLE_KINDS; variable.kind++)
        if (column->kinds >> variable.kind & 1 && !lam_recipe_add_variable(recipe, &variable, err))
            return false;
    return true;
}

/* A column's weight goes to all its features, but a transform is for numbers. */
static bool fill_recipe(lam_encoder *encoder, lam_recipe *recipe, lam_error *err)
{
    const lam_recipe *columns = encoder->columns;
    lam_strings *names = &recipe->feature_names;
    for (uint32_t from = 0, next = 0; from < columns->features; from++) {
        lam_encoded_column *column = columns->kinds[from] ? &encoder->encoded[next++] : NULL;
        size_t feature = names->count;
        if (!(column ? column->left_out || add_variables(encoder, column, recipe, err)
                     : lam_strings_add(names, lam_strings_at(&columns->feature_names, from), err)))
            return false;
        for (; feature < names->count; feature++) {
            recipe->positions[feature] = columns->positions[from];
            recipe->scalings[feature].scale = columns->scalings[from].scale;
            if (!column)
                recipe->scalings[feature] = columns->scalings[from];
        }
    }
    return true;
}

bool lam_encoder_settle(lam_encoder *encoder, lam_table *table, const lam_listener *listener,
                        lam_recipe **recipe, lam_error *err)
{
    if (encoder->count == 0) {
        *recipe = encoder->columns;
        encoder->columns = NULL;
        return true;
    }
    uint64_t features = encoder->columns->features - encoder->count;
    for (size_t i = 0; i < encoder->count; i++) {
        if (!check_filled(encoder, &encoder->encoded[i], table, err))
            return false;
        features += width_of(&encoder->encoded[i]);
    }
    if (!leave_out_excluded(encoder, table, listener, err))
        return false;
    const char *path = lam_table_path(table);
    if (features == 0)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "no column of numbers or categories is left to train on; check the "
                           "keys data.delimiter, data.decimal and data.categories");
    if (features > LAM_MAX_FEATURES)
        return lam_fail_in(err, LAM_E_LIMIT, path,
                           "the categories make %" PRIu64 " features, past the limit of %u; name "
                           "fewer in data.categories",
                           features, LAM_MAX_FEATURES);
    *recipe = lam_recipe_create_like(encoder->columns, (uint32_t)features, err);
    return *recipe && fill_recipe(encoder, *recipe, err);
}

/* Widening the table. */

static bool settle_cells(const lam_encoder *encoder, const lam_encoded_column *column,
                         lam_table *table, const lam_listener *listener, lam_error *err)
{
    const char *name = lam_encoded_name(encoder, column);
    if (column->unseen > 0)
        lam_notify(listener, LAM_NOTE,
                   "%" PRIu64 " cell%s of the column '%.60s' %s missing, for a value that training "
                   "never saw, such as '%s'",
                   column->unseen, column->unseen == 1 ? "" : "s", name,
                   column->unseen == 1 ? "is" : "are", column->first_unseen);
    if (lam_is_category(column))
        return true;
    const lam_date_order order = order_of(column);
    const lam_date_example *open = &column->examples[LAM_ORDER_OPEN];
    if (order == LAM_ORDER_OPEN && open->text[0])
        return lam_fail_at(err, LAM_E_INPUT, open->place,
                           "'%s' in column '%.200s' may have the day or the month first, and no "
                           "other row shows which; give its spelling in data.date_format, such as "
                           "\"%%d/%%m/%%Y\" or \"%%m/%%d/%%Y\"",
                           open->text, name);
    for (uint64_t row = 0; row < table->rows; row++) {
        lam_date *date = &table->dates[row * encoder->date_columns + column->date_column];
        *date = lam_date_in_order(*date, order);
    }
    return true;
}

static void encode_date(const lam_variable *variable, lam_date date, float *features)
{
    if (date.year == 0) {
        features[0] = features[variable->count - 1] = NAN;
    } else if (variable->kind == LAM_VARIABLE_DATE) {
        features[0] = (float)((lam_date_moment(date) - variable->origin) / LAM_DAY_SECONDS);
    } else {
        const double turns = variable->kind == LAM_VARIABLE_DAY    ? date.seconds / LAM_DAY_SECONDS
                             : variable->kind == LAM_VARIABLE_WEEK ? lam_date_in_week(date) / 7
                                                                   : lam_date_in_year(date);
        features[0] = (float)sin(2 * M_PI * turns);
        features[1] = (float)cos(2 * M_PI * turns);
    }
}

static void widen_row(const lam_encoder *encoder, const lam_recipe *recipe, const lam_table *table,
                      uint64_t row, float *target)
{
    const lam_encoded_column *column = encoder->encoded;
    const lam_variable *variable = recipe->encoded;
    for (uint32_t from = 0; from < table->features; from++) {
        if (!encoder->columns->kinds[from]) {
            *target++ = table->values[row * table->features + from];
            continue;
        }
        for (unsigned kinds = column->left_out ? 0 : column->kinds; kinds; kinds &= kinds - 1) {
            if (lam_is_category(column)) {
                const uint32_t value = column->values.of_row[row];
                for (uint32_t i = 0; i < variable->count; i++)
                    target[i] = value == LAM_NO_CATEGORY ? NAN : (float)(i == value);
            } else {
                encode_date(variable,
                            table->dates[row * encoder->date_columns + column->date_column],
                            target);
            }
            target += variable++->count;
        }
        column++;
    }
}

bool lam_encoder_widen(lam_encoder *encoder, const lam_recipe *recipe, lam_table *table,
                       const lam_listener *listener, lam_error *err)
{
    if (encoder->count == 0)
        return true;
    for (size_t i = 0; i < encoder->count; i++)
        if (!settle_cells(encoder, &encoder->encoded[i], table, listener, err))
            return false;
    const uint64_t size = table->rows * recipe->features * sizeof(float);
    float *block = lam_table_may_fit(size) ? lam_pages_alloc(size) : NULL;
    if (!block)
        return lam_fail_in(err, LAM_E_LIMIT, lam_table_path(table),
                           "with its categories, a row has %u features, and %" PRIu64 " rows need "
                           "%" PRIu64 " MiB, more than there is memory for; name fewer in "
                           "data.categories, or sample the rows with data.rows_per_file",
                           recipe->features, table->rows, lam_divide_up(size, LAM_MIB));
#pragma omp parallel for num_threads(lam_threads_for((double)table->rows * recipe->features))
    for (uint64_t row = 0; row < table->rows; row++)
        widen_row(encoder, recipe, table, row, block + row * recipe->features);
    free(table->owned_values);
    table->values = table->owned_values = block;
    table->date_columns = encoder->date_columns;
    return lam_table_adopt_features(table, recipe, err);
}
