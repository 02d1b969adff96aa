/* Sparse rows as libsvm writes them: a label, which may be absent, then pairs of INDEX:VALUE. The
 * columns are named by their indices, or by data.feature_names. What a row does not list is zero.
 */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/sparse/matrix.h"
#include "data/formats/sparse/names.h"
#include "data/io/paths.h"
#include "data/table/table.h"

/* It leaves room for the index 0 and the label. */
enum { MAX_INDEX = LAM_MAX_FEATURES - 2 };

typedef struct libsvm {
    uint32_t first_index, features;
} libsvm;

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

static bool fail_index(const lam_reader *reader, size_t word, uint64_t index, lam_error *err)
{
    const libsvm *file = reader->state;
    if (index > MAX_INDEX)
        return fail_word(reader, word, LAM_E_LIMIT,
                         "has an index past the limit of 1048574; renumber the features", err);
    return fail_word(reader, word, LAM_E_INPUT,
                     index < file->first_index
                         ? "has the index 0, but the features are numbered from 1; renumber them, "
                           "or set data.first_index to 0"
                         : "has an index past the last feature's; give data.feature_names a line "
                           "for each, or set data.first_index to 1",
                     err);
}

static bool read_entry(lam_reader *reader, size_t word, lam_error *err)
{
    const libsvm *file = reader->state;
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
    if (index < file->first_index || index - file->first_index >= file->features)
        return fail_index(reader, word, index, err);
    lam_csr_store_put(&reader->entries, (uint32_t)index - file->first_index, value);
    return true;
}

/* Reads the line that has been split into `entries`, but does not end them. */
static bool read_words(lam_reader *reader, float *label, lam_error *err)
{
    const lam_splitter *splitter = &reader->splitter;
    *label = NAN;
    for (size_t word = 0; word < splitter->count && splitter->cells[word][0] != '#'; word++) {
        const char *text = splitter->cells[word];
        bool is_label = word == 0 && lam_cell_read(text, &reader->notation, label) != LAM_CELL_TEXT;
        if (!is_label && strncmp(text, "qid:", 4) != 0 && !read_entry(reader, word, err))
            return false;
    }
    return true;
}

/* Widens the extent by the current line's indices. False if it is other than plain, and may have a
 * mistake. Values are left for the second reading, which is most of the work. */
static bool skim_line(lam_reader *reader, bool has_label)
{
    lam_extent *extent = reader->desc.extent;
    const char *at = reader->lines.text + strspn(reader->lines.text, " \t");
    if (!has_label && at[strcspn(at, ": \t")] != ':')
        return false;
    for (; *at; at++) {
        if (*at == '#' || *at == '"')
            return false;
        if (*at != ':' || at == reader->lines.text || at[-1] < '0' || at[-1] > '9')
            continue;
        uint64_t index = 0, place = 1;
        for (const char *digit = at; digit-- > reader->lines.text && *digit >= '0' && *digit <= '9';
             place *= 10) {
            index += place * (uint64_t)(*digit - '0');
            if (index > MAX_INDEX || place > MAX_INDEX)
                return false;
        }
        extent->has_index_zero |= index == 0;
        extent->last_index = LAM_MAX(extent->last_index, (uint32_t)index);
        reader->entry_count++;
    }
    return true;
}

static bool scan_line(lam_reader *reader, bool *has_label, lam_error *err)
{
    lam_extent *extent = reader->desc.extent;
    lam_csr_store *row = &reader->entries;
    const uint64_t counted = reader->entry_count;
    float label = NAN;
    if (skim_line(reader, *has_label))
        return true;
    if (!lam_splitter_read(&reader->splitter, &reader->lines, err) ||
        !lam_csr_store_reserve(row, reader->splitter.count, err) ||
        !read_words(reader, &label, err))
        return false;
    *has_label |= !isnan(label);
    for (size_t i = 0; i < row->entries; i++) {
        extent->has_index_zero |= row->indices[i] == 0;
        extent->last_index = LAM_MAX(extent->last_index, row->indices[i]);
    }
    reader->entry_count = counted + row->entries;
    row->entries = 0;
    return true;
}

static bool name_columns(lam_reader *reader, const lam_strings *names, bool has_label,
                         lam_error *err)
{
    libsvm *file = reader->state;
    const lam_extent *extent = reader->desc.extent;
    const lam_read_options *options = reader->desc.options;
    lam_columns *columns = &reader->columns;
    file->first_index = options->has_first_index ? options->first_index : !extent->has_index_zero;
    const uint64_t features =
        options->feature_names ? names->count : extent->last_index + 1 - file->first_index;
    if (!lam_reader_start_numbers(reader, features + has_label, err))
        return false;
    file->features = (uint32_t)features;
    columns->is_sparse = true;
    columns->is_vocabulary = options->feature_names != NULL;
    columns->is_positional = options->has_first_index && !columns->is_vocabulary;
    for (uint32_t column = 0; column < features; column++) {
        char number[LAM_MAX_DIGITS + 1] = {0};
        const char *name = columns->is_vocabulary
                               ? lam_strings_at(names, column)
                               : number + lam_digits_write(number, column + file->first_index);
        if (!lam_columns_add_name(columns, name, err))
            return false;
    }
    if (has_label)
        columns->roles[features] = LAM_COLUMN_LABEL;
    return !has_label || lam_columns_add_name(columns, "label", err);
}

/* Only the whole file tells how many columns it has. */
static bool open_libsvm(lam_reader *reader, lam_error *err)
{
    const lam_read_options *options = reader->desc.options;
    const uint64_t first_line = reader->lines.number + 1;
    uint64_t rows = 0;
    bool has_label = false, ok = true;
    *(libsvm *)reader->state = (libsvm){.features = MAX_INDEX + 1};
    for (; ok && (ok = lam_lines_next_filled(&reader->lines, '#', err)) && reader->lines.text;
         rows++)
        ok = scan_line(reader, &has_label, err);
    lam_strings names = {0};
    ok =
        ok &&
        (!options->feature_names || lam_names_read(options->feature_names, options, &names, err)) &&
        name_columns(reader, &names, has_label, err) && lam_names_read_rows(reader, rows, err);
    lam_strings_free(&names);
    reader->columns.rows = rows;
    return ok && lam_lines_seek(&reader->lines, first_line, err);
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    const libsvm *file = reader->state;
    float label = NAN;
    if (!lam_reader_split_next(reader, '#', err))
        return false;
    if (reader->is_finished)
        return true;
    if (!lam_reader_begin_entries(reader, reader->splitter.count, err) ||
        !read_words(reader, &label, err))
        return false;
    if (reader->columns.count > file->features)
        reader->numbers[file->features] = label;
    return lam_reader_end_entries(reader, LAM_REPEATS_REPLACE, err);
}

const lam_format_type lam_libsvm_format = {
    .endings = {".svm", ".libsvm"},
    .is_text = true,
    .widens_extent = true,
    .is_sparse = true,
    .state_size = sizeof(libsvm),
    .recognize = recognize,
    .open = open_libsvm,
    .next = next_row,
};
