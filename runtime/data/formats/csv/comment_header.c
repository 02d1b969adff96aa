#include "data/formats/csv/comment_header.h"

#include <string.h>

#include "base/memory.h"
#include "data/formats/csv/numeric_header.h"

static bool is_unit(const char *text)
{
    static const char *const units[] = {"-",  "%",  "m",   "cm", "mm",  "km", "nm", "g",
                                        "kg", "mg", "s",   "ms", "min", "h",  "Hz", "K",
                                        "Pa", "V",  "deg", "ml", "m/s", "ppm"};
    for (size_t i = 0; i < LAM_COUNT(units); i++)
        if (strcmp(text, units[i]) == 0)
            return true;
    return strchr("([", *text) || strncmp(text, "\u00b0", strlen("\u00b0")) == 0;
}

/* How much a comment reads like a header, in names; 0 for a remark. A few names such as `m` or
 * `min` may well be units too, so only a line that has mostly those counts as units. */
static size_t count_names(const lam_sample *sample, const lam_sample_row *row)
{
    if (row->count != sample->width || row->numbers > 0)
        return 0;
    size_t units = 0;
    for (size_t column = 0; column < row->count; column++) {
        const char *text = lam_sample_text(sample, row, column);
        const size_t length = strlen(text);
        if (strstr(text, ": ") || strstr(text, " = ") ||
            (length > 0 && strchr(column + 1 == row->count ? ":=." : ":=", text[length - 1])))
            return 0;
        units += is_unit(text);
    }
    return units * 2 >= row->count ? row->count - units : row->count;
}

lam_comment_header lam_comment_header_find(const lam_sample *sample, size_t first_row)
{
    lam_comment_header found = {0};
    const lam_sample_row *first = &sample->rows[first_row];
    if (first_row == 0 || sample->width < 2 || first->count != sample->width || first->numbers == 0)
        return found;
    size_t most = 0;
    for (size_t i = first_row; i-- > 0;) {
        const size_t names = count_names(sample, &sample->rows[i]);
        if (names > most)
            found = (lam_comment_header){.names = &sample->rows[i]};
        else if (names == most && found.names && !found.rival)
            found.rival = &sample->rows[i];
        most = LAM_MAX(most, names);
    }
    /* A line of wavelengths or years is a likelier header than a comment further up. */
    if (found.names != first - 1 &&
        lam_numeric_header_judge(sample, first_row) == LAM_NUMBERS_ARE_NAMES)
        return (lam_comment_header){0};
    return found;
}
