/* Matrix Market: a banner, comments, a line of sizes, and an entry a line, numbered from 1. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/formats/sparse/matrix.h"
#include "data/io/paths.h"

#define BANNER "%MatrixMarket" /* after one more %, which some programs leave out */

typedef enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC } symmetry;

typedef struct market {
    lam_matrix matrix;
    bool is_array;   /* it lists every value, column by column, without places */
    bool is_pattern; /* it lists places without values, which are 1 */
    symmetry symmetry;
    uint64_t listed;
    size_t capacities[3];
    uint32_t next_place[2]; /* in an array */
} market;

static bool recognize(const lam_input *input)
{
    const char *line = lam_head_line(input, NULL);
    return strncasecmp(line + (strncmp(line, "%%", 2) == 0), BANNER, strlen(BANNER)) == 0 ||
           lam_path_has_ending(input->path, lam_mtx_format.endings);
}

static bool fail_word(const lam_reader *reader, size_t word, const char *problem, lam_error *err)
{
    return lam_fail_at(err, LAM_E_INPUT,
                       lam_splitter_place(&reader->splitter, &reader->lines, word), "'%.60s' %s",
                       reader->splitter.cells[word], problem);
}

static bool choose_word(const lam_reader *reader, size_t word, const char *const *choices,
                        int *choice, lam_error *err)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcasecmp(reader->splitter.cells[word], choices[*choice]) == 0)
            return true;
    return fail_word(reader, word,
                     "is a kind of Matrix Market file that cannot be read; save a matrix of real "
                     "or whole numbers",
                     err);
}

static bool read_banner(lam_reader *reader, lam_error *err)
{
    enum { OBJECT = 1, LAYOUT, FIELD, SYMMETRY, WORDS };
    static const char *const objects[] = {"matrix", NULL};
    static const char *const layouts[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"pattern",          "real", "double", "integer",
                                         "unsigned-integer", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", NULL};
    market *file = reader->state;
    if (!lam_reader_split_next(reader, 0, err))
        return false;
    if (reader->is_finished || reader->splitter.count < WORDS ||
        !strcasestr(reader->splitter.cells[0], BANNER))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "the Matrix Market banner is absent or incomplete; start the file with "
                           "a line like '%%%s matrix coordinate real general'",
                           BANNER);
    int object = 0, layout = 0, field = 0, kind = 0;
    const bool ok = choose_word(reader, OBJECT, objects, &object, err) &&
                    choose_word(reader, LAYOUT, layouts, &layout, err) &&
                    choose_word(reader, FIELD, fields, &field, err) &&
                    choose_word(reader, SYMMETRY, symmetries, &kind, err);
    file->is_array = layout == 1;
    file->is_pattern = field == 0 && !file->is_array;
    file->symmetry = (symmetry)kind;
    return ok;
}

static bool read_sizes(lam_reader *reader, lam_error *err)
{
    market *file = reader->state;
    uint64_t *shape = file->matrix.shape;
    uint64_t *const sizes[] = {&shape[0], &shape[1], &file->listed};
    const size_t count = file->is_array ? 2 : 3;
    if (!lam_reader_split_next(reader, '%', err))
        return false;
    if (reader->is_finished)
        return lam_input_fail_truncated(reader->input, err);
    const lam_place place = lam_lines_place(&reader->lines, NULL);
    if (reader->splitter.count != count)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "this line should give the numbers of rows%s; correct it",
                           file->is_array ? " and columns" : ", columns and entries");
    for (size_t i = 0; i < count; i++)
        if (!lam_cell_read_count(reader->splitter.cells[i], sizes[i]))
            return fail_word(reader, i, "is no size; write a whole number", err);
    if (shape[0] >= UINT32_MAX || shape[1] >= UINT32_MAX)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "a side of the matrix is past the limit of %u; correct the header, or "
                           "split the matrix",
                           UINT32_MAX - 1);
    if (file->symmetry != GENERAL && shape[0] != shape[1])
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "a symmetric matrix must be square; correct the sizes or the banner");
    if (file->is_array && file->symmetry == GENERAL)
        file->listed = shape[0] * shape[1];
    else if (file->is_array)
        file->listed = shape[0] * (shape[0] + 1) / 2 - (file->symmetry == SYMMETRIC ? 0 : shape[0]);
    const size_t least_bytes = strlen(file->is_array ? "1\n" : "1 1\n");
    return file->listed <= reader->input->max_bytes / least_bytes ||
           lam_fail_at(err, LAM_E_INPUT, place,
                       "the header claims %" PRIu64 " entries, far more than the file can hold; "
                       "correct the header, or copy the file again",
                       file->listed);
}

static bool open_market(lam_reader *reader, lam_error *err)
{
    market *file = reader->state;
    if (!read_banner(reader, err) || !read_sizes(reader, err))
        return false;
    file->next_place[0] = file->symmetry == SKEW_SYMMETRIC;
    return lam_matrix_describe(&file->matrix, reader, file->listed, err);
}

/* The arrays grow only as entries arrive, since a gzipped file may claim far more than it has. */
static bool add_entry(market *file, uint32_t row, uint32_t column, float value, lam_error *err)
{
    lam_matrix *matrix = &file->matrix;
    const size_t count = matrix->count + 1;
    if (count > file->capacities[2] &&
        (!lam_reserve(&matrix->places[0], &file->capacities[0], count, sizeof row, err) ||
         !lam_reserve(&matrix->places[1], &file->capacities[1], count, sizeof column, err) ||
         !lam_reserve(&matrix->values, &file->capacities[2], count, sizeof value, err)))
        return false;
    matrix->places[0][matrix->count] = row;
    matrix->places[1][matrix->count] = column;
    matrix->values[matrix->count++] = value;
    return true;
}

/* A symmetric array has only what lies below its diagonal, or on it. */
static void take_next_place(market *file, uint32_t place[2])
{
    uint32_t *next = file->next_place;
    memcpy(place, next, sizeof file->next_place);
    if (++next[0] < file->matrix.shape[0])
        return;
    next[1]++;
    next[0] = file->symmetry == GENERAL ? 0 : next[1] + (file->symmetry == SKEW_SYMMETRIC);
}

static bool read_place(const lam_reader *reader, uint32_t place[2], lam_error *err)
{
    const market *file = reader->state;
    for (size_t axis = 0; axis < 2; axis++) {
        uint64_t number = 0;
        if (!lam_cell_read_count(reader->splitter.cells[axis], &number) || number == 0 ||
            number > file->matrix.shape[axis]) {
            char problem[128];
            snprintf(problem, sizeof problem,
                     "is no %s of the matrix; write a number from 1 to %" PRIu64,
                     axis ? "column" : "row", file->matrix.shape[axis]);
            return fail_word(reader, axis, problem, err);
        }
        place[axis] = (uint32_t)number - 1;
    }
    return true;
}

static bool read_entry(lam_reader *reader, lam_error *err)
{
    market *file = reader->state;
    const size_t words = (file->is_array ? 0 : 2) + !file->is_pattern;
    uint32_t place[2];
    float value = 1;
    if (reader->splitter.count != words)
        return lam_fail_at(err, LAM_E_INPUT, lam_lines_place(&reader->lines, NULL),
                           "by the banner an entry has %zu number%s, and this one has %zu; correct "
                           "it, or copy the file again",
                           words, words == 1 ? "" : "s", reader->splitter.count);
    if (file->is_array)
        take_next_place(file, place);
    else if (!read_place(reader, place, err))
        return false;
    if (!file->is_pattern && lam_cell_read(reader->splitter.cells[words - 1], &reader->notation,
                                           &value) == LAM_CELL_TEXT)
        return fail_word(reader, words - 1, "is not a number; correct it", err);
    if (isinf(value))
        return fail_word(reader, words - 1, "is infinite, or too large for float32; correct it",
                         err);
    return value == 0 || (add_entry(file, place[0], place[1], value, err) &&
                          (file->symmetry == GENERAL || place[0] == place[1] ||
                           add_entry(file, place[1], place[0],
                                     file->symmetry == SYMMETRIC ? value : -value, err)));
}

static bool load_entries(lam_reader *reader, lam_error *err)
{
    const market *file = reader->state;
    uint64_t count = 0;
    for (;; count++) {
        if (!lam_reader_split_next(reader, '%', err))
            return false;
        if (reader->is_finished || count == file->listed)
            break;
        if (!read_entry(reader, err))
            return false;
    }
    return (reader->is_finished && count == file->listed) ||
           lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "the header promises %" PRIu64 " entries, but the file has %s; correct the "
                       "header, or copy the file again",
                       file->listed, reader->is_finished ? "fewer, as if truncated" : "more");
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    market *file = reader->state;
    return lam_matrix_next(&file->matrix, reader, load_entries, err);
}

static void close_market(lam_reader *reader)
{
    market *file = reader->state;
    lam_matrix_free(&file->matrix);
}

const lam_format_type lam_mtx_format = {
    .endings = {".mtx"},
    .is_text = true,
    .is_sparse = true,
    .state_size = sizeof(market),
    .recognize = recognize,
    .open = open_market,
    .next = next_row,
    .close = close_market,
};
