#include "data/formats/csv/preamble.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Only the start of the text counts, and only ASCII, which every locale can read. */
static bool matches(const char *text, const char *pattern)
{
    char start[16] = {0};
    for (size_t i = 0; i + 1 < sizeof start && text[i] && (unsigned char)text[i] < 0x80; i++)
        start[i] = text[i];
    return fnmatch(pattern, start, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Counts the lines such as "ncols 5". */
static uint32_t read_grid_keys(const lam_input *input, const char *line, lam_number_text *no_data)
{
    uint32_t count = 0;
    for (; matches(line,
                   "@(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata_value)[ \t]*");
         line = lam_head_line(input, line), count++) {
        const char *value = line + strcspn(line, " \t");
        value += strspn(value, " \t");
        if (matches(line, "nodata*"))
            (void)snprintf(no_data->text, sizeof no_data->text, "%.*s",
                           (int)strcspn(value, " \t\r\n"), value);
    }
    return count;
}

bool lam_preamble_read(lam_reader *reader, lam_preamble *preamble, lam_error *err)
{
    enum { MIN_GRID_KEYS = 5 };
    const char *first = lam_head_line(reader->input, NULL);
    if (matches(first, "?(\")@(!|^)@(series|sample|platform|dataset|database)[ _]*")) {
        reader->lines.hidden_starts = "!^#";
        preamble->row_names = "ID_REF";
        return true;
    }
    const uint32_t keys = read_grid_keys(reader->input, first, &preamble->no_data);
    if (keys < MIN_GRID_KEYS)
        return true;
    lam_read_options *options = &preamble->options;
    *options = *reader->desc.options;
    reader->desc.options = reader->notation.options = options;
    options->header = LAM_HEADER_ABSENT;
    size_t marks = 0;
    while (marks < LAM_MAX_MISSING_MARKS - 1 && options->missing[marks])
        marks++;
    if (preamble->no_data.text[0])
        options->missing[marks] = preamble->no_data.text;
    for (uint32_t i = 0; options->skip == 0 && i < keys; i++)
        if (!lam_lines_next_filled(&reader->lines, '#', err))
            return false;
    return true;
}
