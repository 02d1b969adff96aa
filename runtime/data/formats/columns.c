#include "data/formats/columns.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/cell.h"
#include "data/io/csv_writer.h"
#include "data/table/table.h"

enum { FOLDED_SIZE = 256 };

bool lam_columns_start(lam_columns *columns, uint64_t count, const char *path, lam_error *err)
{
    if (count == 0)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "the data has no columns; check how it was made");
    if (count > LAM_MAX_FEATURES)
        return lam_fail_in(err, LAM_E_LIMIT, path,
                           "a row has %" PRIu64 " values, past the limit of %u; use fewer columns, "
                           "or cut pictures into patches with data.tile",
                           count, LAM_MAX_FEATURES);
    columns->count = (uint32_t)count;
    columns->rows = LAM_UNKNOWN_ROWS;
    columns->shape = (lam_shape){1, 1, columns->count};
    columns->roles = lam_alloc(count, sizeof *columns->roles, err);
    return columns->roles != NULL;
}

void lam_columns_free(lam_columns *columns)
{
    free(columns->roles);
    free(columns->purposes);
    free(columns->alias_columns);
    lam_dictionary_free(&columns->names);
    lam_dictionary_free(&columns->detectors);
    lam_dictionary_free(&columns->aliases);
    *columns = (lam_columns){0};
}

/* False for a name too long to have been typed in another case. */
static bool fold(const char *name, char folded[FOLDED_SIZE])
{
    for (size_t i = 0; i < FOLDED_SIZE; i++) {
        folded[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
        if (name[i] == '\0')
            return true;
    }
    return false;
}

bool lam_columns_add_alias(lam_columns *columns, uint32_t column, const char *alias, lam_error *err)
{
    char folded[FOLDED_SIZE];
    size_t count = columns->aliases.words.count;
    uint32_t index = 0;
    if (!fold(alias, folded))
        return true;
    if (!lam_reserve(&columns->alias_columns, &columns->alias_capacity, count + 1, sizeof column,
                     err) ||
        !lam_dictionary_add(&columns->aliases, folded, &index, err))
        return false;
    bool is_ambiguous = index < count && columns->alias_columns[index] != column;
    columns->alias_columns[index] = is_ambiguous ? LAM_NOT_FOUND : column;
    return true;
}

bool lam_columns_add_name(lam_columns *columns, const char *name, lam_error *err)
{
    uint32_t column = (uint32_t)columns->names.words.count;
    char *made = NULL;
    while (!*name || lam_dictionary_find(&columns->names, name) != LAM_NOT_FOUND) {
        char *longer = lam_format(err, "%s%s%u", name, *name ? "." : "", column + 1);
        free(made);
        name = made = longer;
        if (!made)
            return false;
    }
    bool ok =
        lam_dictionary_add(&columns->names, name, &column, err) &&
        (columns->is_sparse || lam_columns_add_alias(columns, column, lam_csv_unguard(name), err));
    free(made);
    return ok;
}

const char *lam_columns_name(lam_columns *columns, uint32_t column)
{
    if (lam_columns_is_named(columns))
        return lam_strings_at(&columns->names.words, column);
    return columns->number + lam_digits_write(columns->number, (uint64_t)column + 1);
}

bool lam_columns_has_name(const lam_columns *columns, uint32_t column)
{
    uint64_t number = 0;
    return lam_columns_is_named(columns) &&
           !(lam_cell_read_count(lam_strings_at(&columns->names.words, column), &number) &&
             number == (uint64_t)column + 1);
}

uint32_t lam_columns_find(const lam_columns *columns, const char *name)
{
    uint64_t number = 0;
    if (!lam_columns_is_named(columns))
        return lam_cell_read_count(name, &number) && number >= 1 && number <= columns->count
                   ? (uint32_t)number - 1
                   : LAM_NOT_FOUND;
    uint32_t column = lam_dictionary_find(&columns->names, name);
    if (column == LAM_NOT_FOUND)
        column = lam_dictionary_find(&columns->detectors, name);
    char folded[FOLDED_SIZE];
    if (column != LAM_NOT_FOUND || !fold(name, folded))
        return column;
    uint32_t alias = lam_dictionary_find(&columns->aliases, folded);
    return alias == LAM_NOT_FOUND ? LAM_NOT_FOUND : columns->alias_columns[alias];
}

uint32_t lam_columns_find_role(const lam_columns *columns, lam_column_role role)
{
    const uint8_t *found = memchr(columns->roles, (int)role, columns->count);
    return found ? (uint32_t)(found - columns->roles) : LAM_NOT_FOUND;
}
