#include "data/formats/sheet.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/cell.h"
#include "data/table/table.h"

enum { FOLDED_SIZE = 256 };

bool lam_sheet_start(lam_sheet *sheet, uint64_t columns, const char *path, lam_error *err)
{
    if (columns == 0)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "the data has no columns; check how it was made");
    if (columns > LAM_MAX_FEATURES)
        return lam_fail_in(err, LAM_E_LIMIT, path,
                           "a row has %" PRIu64 " values, past the limit of %u; use fewer columns, "
                           "or cut pictures into patches with data.tile",
                           columns, LAM_MAX_FEATURES);
    sheet->columns = (uint32_t)columns;
    sheet->rows = LAM_UNKNOWN_ROWS;
    sheet->shape = (lam_shape){1, 1, sheet->columns};
    sheet->roles = lam_alloc(columns, sizeof *sheet->roles, err);
    return sheet->roles != NULL;
}

void lam_sheet_free(lam_sheet *sheet)
{
    free(sheet->roles);
    free(sheet->alias_columns);
    lam_dictionary_free(&sheet->names);
    lam_dictionary_free(&sheet->aliases);
    *sheet = (lam_sheet){0};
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

bool lam_sheet_add_alias(lam_sheet *sheet, uint32_t column, const char *alias, lam_error *err)
{
    char folded[FOLDED_SIZE];
    size_t count = sheet->aliases.words.count;
    uint32_t index = 0;
    if (!fold(alias, folded))
        return true;
    if (!lam_reserve(&sheet->alias_columns, &sheet->alias_capacity, count + 1, sizeof column,
                     err) ||
        !lam_dictionary_add(&sheet->aliases, folded, &index, err))
        return false;
    bool is_ambiguous = index < count && sheet->alias_columns[index] != column;
    sheet->alias_columns[index] = is_ambiguous ? LAM_NOT_FOUND : column;
    return true;
}

bool lam_sheet_add_name(lam_sheet *sheet, const char *name, lam_error *err)
{
    uint32_t column = (uint32_t)sheet->names.words.count;
    char *made = NULL;
    while (!*name || lam_dictionary_find(&sheet->names, name) != LAM_NOT_FOUND) {
        char *longer = lam_format(err, "%s%s%u", name, *name ? "." : "", column + 1);
        free(made);
        name = made = longer;
        if (!made)
            return false;
    }
    bool ok = lam_dictionary_add(&sheet->names, name, &column, err) &&
              (sheet->is_sparse || lam_sheet_add_alias(sheet, column, name, err));
    free(made);
    return ok;
}

const char *lam_sheet_name(lam_sheet *sheet, uint32_t column)
{
    if (lam_sheet_is_named(sheet))
        return lam_strings_at(&sheet->names.words, column);
    return sheet->number + lam_digits_write(sheet->number, (uint64_t)column + 1);
}

bool lam_sheet_has_name(const lam_sheet *sheet, uint32_t column)
{
    uint64_t number = 0;
    return lam_sheet_is_named(sheet) &&
           !(lam_cell_read_count(lam_strings_at(&sheet->names.words, column), &number) &&
             number == (uint64_t)column + 1);
}

uint32_t lam_sheet_find(const lam_sheet *sheet, const char *name)
{
    uint64_t number = 0;
    if (!lam_sheet_is_named(sheet))
        return lam_cell_read_count(name, &number) && number >= 1 && number <= sheet->columns
                   ? (uint32_t)number - 1
                   : LAM_NOT_FOUND;
    uint32_t column = lam_dictionary_find(&sheet->names, name);
    char folded[FOLDED_SIZE];
    if (column != LAM_NOT_FOUND || !fold(name, folded))
        return column;
    uint32_t alias = lam_dictionary_find(&sheet->aliases, folded);
    return alias == LAM_NOT_FOUND ? LAM_NOT_FOUND : sheet->alias_columns[alias];
}

uint32_t lam_sheet_find_role(const lam_sheet *sheet, lam_role role)
{
    const uint8_t *found = memchr(sheet->roles, (int)role, sheet->columns);
    return found ? (uint32_t)(found - sheet->roles) : LAM_NOT_FOUND;
}
