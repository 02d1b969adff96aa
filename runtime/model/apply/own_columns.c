#include "model/apply/own_columns.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/fcs/fcs.h"
#include "model/apply/answers.h"

#define SUFFIX "_feature"

bool lam_own_columns_meet(lam_own_columns *own, lam_reader *reader, lam_error *err)
{
    lam_columns *columns = &reader->columns;
    const bool skips_features = columns->is_sparse || lam_shape_is_picture(columns->shape);
    for (size_t i = 0; i < own->names.words.count; i++)
        own->places[i] = LAM_NOT_FOUND;
    for (uint32_t column = 0, index = 0; column < columns->count; column++) {
        /* A delimiter at the end of each line makes no column. */
        if (columns->roles[column] == LAM_COLUMN_FEATURE
                ? skips_features
                : columns->roles[column] == LAM_COLUMN_EMPTY && column + 1 == columns->count &&
                      !lam_columns_has_name(columns, column))
            continue;
        const bool is_bare_name = columns->roles[column] == LAM_COLUMN_ROW_NAME &&
                                  lam_columns_is_named(columns) &&
                                  !lam_columns_has_name(columns, column) &&
                                  lam_columns_find(columns, "name") == LAM_NOT_FOUND;
        if (!lam_dictionary_add(&own->names,
                                is_bare_name ? "name" : lam_columns_name(columns, column), &index,
                                err) ||
            !lam_reserve(&own->places, &own->place_capacity, index + 1, sizeof column, err))
            return false;
        own->places[index] = column;
    }
    return true;
}

bool lam_own_columns_match(lam_own_columns *own, const lam_recipe *recipe, lam_columns *columns,
                           lam_error *err)
{
    const uint32_t count = lam_variable_count(recipe);
    const bool is_first = !own->of_variable;
    if (is_first && !(own->of_variable = lam_alloc(count, sizeof *own->of_variable, err)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_first && own->of_variable[i] != LAM_NOT_FOUND)
            continue;
        const uint32_t column = lam_columns_find(columns, lam_variable_at(recipe, i).column);
        own->of_variable[i] =
            column == LAM_NOT_FOUND
                ? LAM_NOT_FOUND
                : lam_dictionary_find(&own->names, lam_columns_name(columns, column));
    }
    return true;
}

static bool list_names(const lam_answer *const *answers, size_t count, lam_dictionary *names,
                       lam_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = lam_dictionary_add(names, answers[i]->name, &(uint32_t){0}, err);
    return ok;
}

bool lam_own_columns_take_imputed(lam_own_columns *own, const lam_recipe *recipe,
                                  const lam_answer **answers, size_t *count, lam_error *err)
{
    own->imputed =
        (const lam_answer **)lam_alloc(own->names.words.count, sizeof(lam_answer *), err);
    lam_dictionary headings = {0};
    bool ok = own->imputed && list_names(answers, *count, &headings, err);
    for (uint32_t i = 0; ok && own->of_variable && i < lam_variable_count(recipe); i++) {
        const char *name = lam_variable_at(recipe, i).column;
        char *renamed = lam_format(err, "%s" SUFFIX, name);
        ok = renamed != NULL;
        const uint32_t column = own->of_variable[i];
        const bool is_renamed = ok && lam_dictionary_find(&headings, renamed) != LAM_NOT_FOUND &&
                                lam_dictionary_find(&own->names, renamed) == LAM_NOT_FOUND;
        const uint32_t answer = lam_dictionary_find(&headings, is_renamed ? renamed : name);
        if (column != LAM_NOT_FOUND && answer != LAM_NOT_FOUND && answers[answer]) {
            own->imputed[column] = answers[answer];
            answers[answer] = NULL;
        }
        free(renamed);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (answers[i])
            answers[kept++] = answers[i];
    *count = kept;
    lam_dictionary_free(&headings);
    return ok;
}

void lam_own_columns_free(lam_own_columns *own)
{
    lam_dictionary_free(&own->names);
    free(own->places);
    free(own->of_variable);
    free((void *)own->imputed);
    *own = (lam_own_columns){0};
}

bool lam_own_columns_write_headings(const lam_own_columns *own, const lam_answers *answers,
                                    lam_csv_writer *csv, lam_error *err)
{
    lam_dictionary taken = {0};
    lg_text heading = {0};
    bool ok = list_names(answers->columns, answers->count, &taken, err) &&
              lam_dictionary_add(&taken, "index", &(uint32_t){0}, err);
    for (uint32_t i = 0; ok && i < own->names.words.count; i++) {
        lg_text_cut(&heading, 0);
        lg_text_add(&heading, "%s", lam_strings_at(&own->names.words, i));
        for (uint32_t namesake = i;
             !heading.failed && (lam_dictionary_find(&taken, heading.data) != LAM_NOT_FOUND ||
                                 (namesake != i && namesake != LAM_NOT_FOUND));) {
            lg_text_add(&heading, SUFFIX);
            namesake = lam_dictionary_find(&own->names, heading.data);
        }
        ok = (!heading.failed || lam_fail_memory(err)) &&
             lam_dictionary_add(&taken, heading.data, &(uint32_t){0}, err);
        if (ok)
            lam_csv_text(csv, heading.data);
    }
    lg_text_release(&heading);
    lam_dictionary_free(&taken);
    return ok;
}

/* A number keeps its digits, but takes the output's decimal point and loses its groups. */
static void write_text_cell(const lam_reader *reader, uint32_t column, lam_csv_writer *csv)
{
    const char *cell = reader->splitter.cells[column];
    const lam_notation *notation = &reader->notation;
    char plain[64];
    if (cell[strspn(cell, notation->has_decimal_comma ? "0123456789-" : "0123456789-.")] == '\0' ||
        reader->columns.roles[column] != LAM_COLUMN_FEATURE || strlen(cell) >= sizeof plain ||
        strpbrk(cell, "nN") || lam_cell_read(cell, notation, &(float){0}) != LAM_CELL_NUMBER) {
        lam_csv_text(csv, cell);
        return;
    }
    char *end = plain;
    if (strncmp(cell, "\u2212", strlen("\u2212")) == 0)
        *end++ = '-';
    for (; *cell; cell++) {
        if (*cell == (notation->has_decimal_comma ? ',' : '.'))
            *end++ = '.';
        else if (strchr("0123456789+-eE", *cell))
            *end++ = *cell;
    }
    *end = '\0';
    lam_csv_text(csv, plain);
}

static void write_cell(lam_reader *reader, uint32_t column, lam_csv_writer *csv)
{
    const lam_fcs *fcs = reader->format == &lam_fcs_format ? reader->state : NULL;
    if (fcs && fcs->channels[column].type != 'F')
        lam_csv_text(csv, lam_double_format(lam_fcs_stored(fcs, column)).text);
    else if (reader->format->spell)
        lam_csv_text(csv, reader->format->spell(reader, column));
    else if (reader->columns.is_sparse)
        lam_csv_text(csv, lam_reader_text(reader, column));
    else if (reader->numbers)
        lam_csv_float(csv, reader->numbers[column]);
    else
        write_text_cell(reader, column, csv);
}

static bool is_gap(lam_reader *reader, uint32_t column, const lam_answer *imputed)
{
    float value = 0;
    lam_error ignored;
    return column == LAM_NOT_FOUND || !lam_reader_text(reader, column) ||
           (imputed->numbers && lam_reader_numbers(reader, &column, 1, &value, &ignored) &&
            isnan(value));
}

void lam_own_columns_write(const lam_own_columns *own, lam_reader *reader, uint64_t row,
                           lam_csv_writer *csv)
{
    for (size_t i = 0; i < own->names.words.count; i++) {
        const uint32_t column = own->places[i];
        if (own->imputed && own->imputed[i] && is_gap(reader, column, own->imputed[i]))
            lam_answers_write_row(&(lam_answers){.count = 1, .columns = &own->imputed[i]}, row,
                                  csv);
        else if (column == LAM_NOT_FOUND)
            lam_csv_empty(csv);
        else
            write_cell(reader, column, csv);
    }
}
