/* Sparse rows as libsvm writes them: a label, which may be absent, then pairs of INDEX:VALUE. The
 * columns are named by their indices, and what a row does not list is zero. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/reader.h"
#include "data/io/paths.h"

/* Below the limit on columns, since here a few bytes can ask for any number of them. */
enum { MAX_INDEX = 1 << 17 };

typedef struct sparse_entry {
    uint32_t index;
    float value;
} sparse_entry;

typedef struct sparse_row {
    float label; /* NaN if it has none */
    sparse_entry *entries;
    size_t count, capacity;
} sparse_row;

/* A time of day, such as 10:30 before a row of numbers, does not make a file sparse. */
static bool is_sparse_line(const char *line, size_t *pairs)
{
    for (size_t word = 0; !strchr("\r\n#", *(line += strspn(line, " \t"))); word++) {
        size_t length = strcspn(line, " \t\r\n");
        size_t digits = strspn(line, "0123456789");
        bool is_pair = digits > 0 && line[digits] == ':' &&
                       digits + 1 + strcspn(line + digits + 1, ":,; \t\r\n") == length;
        bool is_label = word == 0 && strspn(line, "0123456789+-.eE") == length;
        if (!is_pair && !is_label && strncmp(line, "qid:", 4) != 0 && line[length] != '\0')
            return false;
        *pairs += is_pair;
        line += length;
    }
    return true;
}

static bool recognize(const lam_input *input)
{
    size_t pairs = 0;
    const char *line = lam_head_line(input, NULL);
    while (*line && is_sparse_line(line, &pairs))
        line = lam_head_line(input, line);
    return (pairs > 0 && !*line) || pairs > 2 ||
           lam_path_has_ending(input->path, lam_libsvm_format.endings);
}

static bool fail_word(const lam_reader *reader, size_t word, lam_status code, const char *problem,
                      lam_error *err)
{
    return lam_fail_at(err, code, lam_splitter_place(&reader->splitter, &reader->lines, word),
                       "'%.60s' %s", reader->splitter.cells[word], problem);
}

static bool read_entry(lam_reader *reader, size_t word, lam_error *err)
{
    sparse_row *row = reader->state;
    char *text = reader->splitter.cells[word];
    char *colon = strchrnul(text, ':');
    uint64_t index = 0;
    float value = 0;
    bool is_pair = *colon == ':' && colon[1] != '\0';
    if (is_pair) {
        *colon = '\0';
        is_pair = lam_cell_read_count(text, &index) &&
                  lam_cell_read(colon + 1, &reader->notation, &value) != LAM_CELL_TEXT;
        *colon = ':';
    }
    if (!is_pair)
        return fail_word(reader, word, LAM_E_INPUT,
                         word == 0 ? "is neither one number as a label nor INDEX:VALUE; correct it"
                                   : "is not INDEX:VALUE; correct it",
                         err);
    if (isinf(value))
        return fail_word(reader, word, LAM_E_INPUT,
                         "is infinite, or too large for float32; correct it", err);
    if (index > MAX_INDEX)
        return fail_word(reader, word, LAM_E_LIMIT,
                         "has an index past the limit of 131072; renumber the features, "
                         "which are stored densely",
                         err);
    if (!lam_reserve(&row->entries, &row->capacity, row->count + 1, sizeof *row->entries, err))
        return false;
    row->entries[row->count++] = (sparse_entry){(uint32_t)index, value};
    return true;
}

static bool read_sparse_row(lam_reader *reader, lam_error *err)
{
    sparse_row *row = reader->state;
    const lam_splitter *splitter = &reader->splitter;
    if (!lam_reader_split_next(reader, '#', err))
        return false;
    row->count = 0;
    row->label = NAN;
    for (size_t word = 0; !reader->is_finished && word < splitter->count; word++) {
        const char *text = splitter->cells[word];
        if (*text == '#')
            break;
        bool is_label =
            word == 0 && lam_cell_read(text, &reader->notation, &row->label) != LAM_CELL_TEXT;
        if (!is_label && strncmp(text, "qid:", 4) != 0 && !read_entry(reader, word, err))
            return false;
    }
    return true;
}

static bool name_columns(lam_reader *reader, bool has_label, lam_error *err)
{
    const lam_extent *extent = reader->desc.extent;
    lam_columns *columns = &reader->columns;
    uint32_t features = extent->last_index + extent->has_index_zero;
    if (!lam_reader_start_numbers(reader, (uint64_t)features + has_label, err))
        return false;
    columns->is_sparse = true;
    for (uint32_t index = !extent->has_index_zero; index <= extent->last_index; index++) {
        char name[LAM_MAX_DIGITS + 1] = {0};
        if (!lam_columns_add_name(columns, name + lam_digits_write(name, index), err))
            return false;
    }
    if (has_label)
        columns->roles[features] = LAM_COLUMN_LABEL;
    return !has_label || lam_columns_add_name(columns, "label", err);
}

/* Only the whole file tells how many columns it has. */
static bool open_libsvm(lam_reader *reader, lam_error *err)
{
    const sparse_row *row = reader->state;
    lam_extent *extent = reader->desc.extent;
    uint64_t first_line = reader->lines.number + 1;
    uint64_t rows = 0;
    bool has_label = false;
    for (;; rows++) {
        if (!read_sparse_row(reader, err))
            return false;
        if (reader->is_finished)
            break;
        has_label |= !isnan(row->label);
        for (size_t i = 0; i < row->count; i++) {
            extent->has_index_zero |= row->entries[i].index == 0;
            extent->last_index = LAM_MAX(extent->last_index, row->entries[i].index);
        }
    }
    reader->is_finished = false;
    if (!name_columns(reader, has_label, err))
        return false;
    reader->columns.rows = rows;
    return lam_lines_seek(&reader->lines, first_line, err);
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    const sparse_row *row = reader->state;
    const lam_columns *columns = &reader->columns;
    if (!read_sparse_row(reader, err))
        return false;
    memset(reader->numbers, 0, columns->count * sizeof *reader->numbers);
    for (size_t i = 0; i < row->count; i++) {
        uint32_t column = row->entries[i].index - !reader->desc.extent->has_index_zero;
        if (column < columns->count)
            reader->numbers[column] = row->entries[i].value;
    }
    if (columns->roles[columns->count - 1] == LAM_COLUMN_LABEL)
        reader->numbers[columns->count - 1] = row->label;
    return true;
}

static void close_libsvm(lam_reader *reader)
{
    sparse_row *row = reader->state;
    free(row->entries);
}

const lam_format_type lam_libsvm_format = {
    .endings = {".svm", ".libsvm"},
    .is_text = true,
    .widens_extent = true,
    .state_size = sizeof(sparse_row),
    .recognize = recognize,
    .open = open_libsvm,
    .next = next_row,
    .close = close_libsvm,
};
