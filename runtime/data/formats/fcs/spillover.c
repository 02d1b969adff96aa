/* Spillover matrices, as a keyword of an FCS file and as a table of their own. */
#include "data/formats/fcs/spillover.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

static const char *take_item(char **rest)
{
    char *item = *rest ? strsep(rest, ",") : NULL;
    if (!item)
        return "";
    for (size_t length = strlen(item); length > 0 && item[length - 1] == ' '; length--)
        item[length - 1] = '\0';
    return item + strspn(item, " ");
}

static bool fail_keyword(const char *path, const char *problem, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "the spillover matrix %s; export the file again, or set data.compensate to "
                       "false or to a CSV file of the matrix",
                       problem);
}

bool lam_spillover_from_keyword(lam_spillover *spillover, char *keyword, const char *path,
                                lam_error *err)
{
    uint64_t count = 0;
    if (*keyword &&
        (!lam_cell_read_count(take_item(&keyword), &count) || count > LAM_MAX_DETECTORS))
        return fail_keyword(path, "does not start with a possible number of detectors", err);
    for (uint64_t i = 0; i < count; i++)
        if (!lam_strings_add(&spillover->detectors, take_item(&keyword), err))
            return false;
    /* Some instruments list the detectors even where they have no matrix. */
    if (count == 0 || !keyword || keyword[strspn(keyword, ", ")] == '\0')
        return true;
    spillover->shares = lam_alloc(count * count, sizeof *spillover->shares, err);
    for (size_t i = 0; spillover->shares && i < count * count; i++) {
        const char *text = take_item(&keyword);
        char *end = NULL;
        spillover->shares[i] = lam_number_parse(text, &end);
        if (end == text || *end || !isfinite(spillover->shares[i]))
            return fail_keyword(path, "lacks some of its numbers", err);
    }
    return spillover->shares != NULL;
}

static bool fail_table(const lam_reader *table, const char *problem, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, table->path,
                       "the spillover matrix %s; give a line with the names of up to %d detectors, "
                       "and then a row of numbers for each",
                       problem, LAM_MAX_DETECTORS);
}

/* Rows are in the order of the columns, unless they are named as the columns are. */
static bool read_rows(lam_spillover *spillover, lam_reader *table, uint32_t first, lam_error *err)
{
    const uint32_t count = table->columns.count - first;
    bool is_filled[LAM_MAX_DETECTORS] = {0};
    for (uint32_t row = 0; lam_reader_next(table, err); row++) {
        if (table->is_finished || row == count)
            return (table->is_finished && row == count) || fail_table(table, "is not square", err);
        const char *name = first > 0 ? lam_reader_text(table, 0) : NULL;
        uint32_t dye = name ? lam_columns_find(&table->columns, name) : LAM_NOT_FOUND;
        dye = dye != LAM_NOT_FOUND && dye >= first ? dye - first : row;
        if (is_filled[dye])
            return fail_table(table, "has two rows for one detector", err);
        is_filled[dye] = true;
        for (uint32_t column = first; column < table->columns.count; column++) {
            float share = 0;
            if (!lam_reader_numbers(table, &column, 1, &share, err))
                return false;
            if (isnan(share))
                return fail_table(table, "has an empty cell", err);
            spillover->shares[(size_t)dye * count + column - first] = share;
        }
    }
    return false;
}

static void scale_percentages(lam_spillover *spillover)
{
    const size_t count = spillover->detectors.count;
    for (size_t i = 0; i < count; i++)
        if (spillover->shares[i * count + i] != 100)
            return;
    for (size_t i = 0; i < count * count; i++)
        spillover->shares[i] /= 100;
}

bool lam_spillover_from_table(lam_spillover *spillover, const char *text, const char *path,
                              lam_error *err)
{
    const lam_reader_desc desc = {
        .options = &(lam_read_options){.format = "csv", .header = LAM_HEADER_PRESENT},
        .extent = &(lam_extent){0},
        .text = text};
    lam_reader *table = NULL;
    if (!lam_reader_open(path, &desc, &table, err))
        return false;
    const uint32_t first = table->columns.roles[0] != LAM_COLUMN_FEATURE;
    const uint64_t count = table->columns.count - first;
    bool ok = (count > 0 && count <= LAM_MAX_DETECTORS) ||
              fail_table(table, "has too few or too many columns", err);
    for (uint32_t column = first; ok && column < table->columns.count; column++) {
        /* FlowJo writes "DETECTOR :: MARKER". */
        const char *name = lam_columns_name(&table->columns, column), *end = strstr(name, " :: ");
        ok = lam_strings_add_span(&spillover->detectors, name,
                                  end ? (size_t)(end - name) : strlen(name), err);
    }
    ok = ok && (spillover->shares = lam_alloc(count * count, sizeof *spillover->shares, err)) &&
         read_rows(spillover, table, first, err);
    if (ok)
        scale_percentages(spillover);
    lam_reader_close(&table);
    return ok;
}

void lam_spillover_free(lam_spillover *spillover)
{
    lam_strings_free(&spillover->detectors);
    free(spillover->shares);
    *spillover = (lam_spillover){0};
}
