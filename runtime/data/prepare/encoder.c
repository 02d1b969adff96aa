/* The encoder's first half: its columns, and their cells. widen.c has the second. */
#include "data/prepare/encoder.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/table/purposes.h"

enum { MAX_RESPELLED_SIZE = 256 };

static bool add_column(lam_encoder *encoder, lam_encoded_column added, lam_error *err)
{
    lam_recipe *columns = encoder->columns;
    if (!columns->kinds && !(columns->kinds = lam_alloc(columns->features, 1, err)))
        return false;
    if (!lam_reserve(&encoder->encoded, &encoder->capacity, encoder->count + 1, sizeof added, err))
        return false;
    lam_encoded_column *column = &encoder->encoded[encoder->count++];
    *column = added;
    column->earliest[0] = column->earliest[1] = INFINITY;
    column->date_column = lam_is_category(column) ? 0 : encoder->date_columns++;
    columns->kinds[column->feature] =
        lam_is_category(column) ? LAM_VARIABLE_CATEGORY : LAM_VARIABLE_DATE;
    for (size_t i = 0; column->known && i < column->known->values.count; i++)
        if (!lam_dictionary_add(&column->values.names, lam_strings_at(&column->known->values, i),
                                &(uint32_t){0}, err))
            return false;
    return true;
}

bool lam_encoder_add(lam_encoder *encoder, uint32_t feature, unsigned kinds, bool is_optional,
                     const lam_variable *known, lam_error *err)
{
    lam_encoded_column column = {.feature = feature, .kinds = kinds};
    if (known && (known->kind == LAM_VARIABLE_CATEGORY) == lam_is_category(&column))
        column.known = known;
    column.is_optional = is_optional && !column.known;
    return add_column(encoder, column, err);
}

bool lam_encoder_follow(lam_encoder *encoder, const lam_recipe *recipe, lam_error *err)
{
    if (recipe->encoded_count == 0)
        return true;
    const uint32_t variables = lam_variable_count(recipe);
    uint32_t count = variables;
    for (uint32_t i = 0; i < recipe->encoded_count; i++)
        count -= !lam_feature_starts_column(recipe, recipe->encoded[i].first);
    lam_recipe *columns = encoder->columns = lam_recipe_create_like(recipe, count, err);
    const lam_variable *known = recipe->encoded;
    bool ok = columns != NULL;
    for (uint32_t i = 0; ok && i < variables; i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        const uint32_t feature = (uint32_t)columns->feature_names.count;
        if (!lam_feature_starts_column(recipe, variable.first)) {
            encoder->encoded[encoder->count - 1].kinds |= 1U << variable.kind;
        } else {
            const lam_encoded_column column = {
                .feature = feature, .kinds = 1U << variable.kind, .known = known};
            columns->positions[feature] = recipe->positions[variable.first];
            ok = lam_strings_add(&columns->feature_names, variable.column, err) &&
                 (variable.kind == LAM_VARIABLE_NUMBER || add_column(encoder, column, err));
        }
        known += variable.kind != LAM_VARIABLE_NUMBER;
    }
    return ok;
}

void lam_encoder_free(lam_encoder *encoder)
{
    for (size_t i = 0; i < encoder->count; i++)
        lam_category_builder_free(&encoder->encoded[i].values);
    free(encoder->encoded);
    lam_recipe_destroy(&encoder->columns);
    *encoder = (lam_encoder){0};
}

static void keep_example(char example[LAM_EXAMPLE_SIZE], const char *text)
{
    size_t length = strnlen(text, LAM_EXAMPLE_SIZE - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* not inside a character */
        length--;
    *(char *)mempcpy(example, text, length) = '\0';
}

/* R writes TRUE, pandas True and most others true. */
static uint32_t find_value(const lam_category_builder *values, const char *text)
{
    const uint32_t found = lam_category_find(values, text);
    if (found != LAM_NO_CATEGORY || !lam_cell_is_truth(text))
        return found;
    for (uint32_t i = 0; i < values->names.words.count; i++)
        if (strcasecmp(text, lam_strings_at(&values->names.words, i)) == 0)
            return i;
    return LAM_NO_CATEGORY;
}

/* Text from the web or a word processor has spaces that do not break, and look like any other. */
static const char *with_plain_spaces(const char *text, char room[MAX_RESPELLED_SIZE])
{
    static const char space[] = "\u00a0";
    if (!text || !strchr(text, space[0]) || strlen(text) >= MAX_RESPELLED_SIZE)
        return text;
    char *end = room;
    for (const char *next; (next = strstr(text, space)); text = next + strlen(space))
        end = stpcpy(mempcpy(end, text, (size_t)(next - text)), " ");
    stpcpy(end, text);
    return room;
}

static bool read_category(lam_encoded_column *column, const lam_row_cells *row, const char *text,
                          bool is_kept, lam_error *err)
{
    char room[MAX_RESPELLED_SIZE];
    text = with_plain_spaces(text, room);
    uint32_t value = text ? find_value(&column->values, text) : LAM_NO_CATEGORY;
    const size_t count = column->values.names.words.count;
    if (text && value == LAM_NO_CATEGORY) {
        if (column->known) {
            if (column->unseen++ == 0)
                keep_example(column->first_unseen, text);
        } else if (column->is_optional && count == LAM_MAX_AUTO_CATEGORIES) {
            column->left_out = LAM_HAS_MANY_VALUES;
            lam_category_builder_free(&column->values);
            return true;
        } else if (count == LAM_MAX_CATEGORIES) {
            return lam_row_fail(row, column->column, LAM_E_LIMIT, err,
                                "is one more than the %d values that a category may have; group "
                                "the rare ones, or take the column out of data.categories",
                                LAM_MAX_CATEGORIES);
        } else if (!lam_category_of(&column->values, text, &value, err)) {
            return false;
        }
    }
    return !is_kept || lam_category_add_row(&column->values, value, err);
}

static bool note_order(lam_encoded_column *column, const lam_row_cells *row, const char *text,
                       lam_date date, lam_error *err)
{
    const lam_date_order order = lam_date_shown_order(date);
    lam_date_example *example = &column->examples[order];
    if (example->text[0] || date.day == date.month)
        return true;
    keep_example(example->text, text);
    example->place = lam_row_place(row);
    const char *other =
        column->examples[order == LAM_DAY_FIRST ? LAM_MONTH_FIRST : LAM_DAY_FIRST].text;
    return order == LAM_ORDER_OPEN || !other[0] ||
           lam_row_fail(row, column->column, LAM_E_INPUT, err,
                        "has the %s first, unlike '%s' before it; correct one of them",
                        order == LAM_DAY_FIRST ? "day" : "month", other);
}

static bool fail_date(const lam_encoded_column *column, const lam_row_cells *row, const char *text,
                      lam_error *err)
{
    const char *format = row->reader->desc.options->date_format;
    if (format)
        return lam_row_fail(row, column->column, LAM_E_INPUT, err,
                            "is no date of the form '%.100s'; correct it or data.date_format, or "
                            "list it in data.missing if it means no value",
                            format);
    if (lam_form_is_number(lam_cell_form_of(text, NULL)))
        return lam_row_fail(row, column->column, LAM_E_INPUT, err,
                            "is a number; set data.date_format to excel if it counts days as "
                            "spreadsheets do, or to unix if it counts the seconds since 1970");
    return lam_row_fail(
        row, column->column, LAM_E_INPUT, err,
        "is not a date; correct it, list it in data.missing if it means no value, "
        "or give its spelling in data.date_format, such as \"%%d.%%m.%%Y %%H:%%M\"");
}

static bool read_date(lam_encoded_column *column, const lam_row_cells *row, const char *text,
                      lam_date *date, lam_error *err)
{
    *date = (lam_date){0};
    if (!text)
        return true;
    if (!lam_date_read(text, row->reader->desc.options->date_format, date))
        return fail_date(column, row, text, err);
    column->has_times |= date->seconds != 0 || date->zone != 0;
    for (int i = 0; !column->known && i < 2; i++) {
        const lam_date ordered = lam_date_in_order(*date, i ? LAM_MONTH_FIRST : LAM_DAY_FIRST);
        column->earliest[i] = fmin(column->earliest[i], lam_date_moment(ordered));
    }
    return !date->needs_order || note_order(column, row, text, *date, err);
}

static bool keep_unseen(lam_encoder *encoder, size_t column, const char *text, lam_table *table,
                        lam_error *err)
{
    const size_t count = table->unseen_texts.count;
    if (!lam_reserve(&table->unseen, &encoder->unseen_capacity, count + 1, sizeof *table->unseen,
                     err))
        return false;
    table->unseen[count] = (lam_unseen_cell){(uint32_t)table->rows, (uint32_t)column};
    return lam_strings_add(&table->unseen_texts, text, err);
}

bool lam_encoder_read(lam_encoder *encoder, const lam_row_cells *row, bool is_kept,
                      lam_table *table, lam_error *err)
{
    if (encoder->date_columns > 0 &&
        !lam_reserve(&table->dates, &encoder->date_capacity, table->rows + 1,
                     encoder->date_columns * sizeof(lam_date), err))
        return false;
    for (size_t i = 0; i < encoder->count; i++) {
        lam_encoded_column *column = &encoder->encoded[i];
        if (column->left_out)
            continue;
        const char *text =
            column->column == LAM_NOT_FOUND ? NULL : lam_reader_text(row->reader, column->column);
        const size_t at = table->rows * encoder->date_columns + column->date_column;
        const uint64_t unseen = column->unseen;
        if (!(lam_is_category(column) ? read_category(column, row, text, is_kept, err)
                                      : read_date(column, row, text, &table->dates[at], err)))
            return false;
        if (is_kept && column->unseen > unseen && !keep_unseen(encoder, i, text, table, err))
            return false;
    }
    return true;
}
