#include "data/formats/sparse/matrix.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "data/formats/sparse/names.h"
#include "data/table/table.h"

/* Each row takes memory, and a few bytes of a header can ask for any number of them. */
enum { MAX_UNBACKED_ROWS = 1 << 22, MAX_ROWS_PER_ENTRY = 16 };

bool lam_reader_begin_entries(lam_reader *reader, uint64_t most, lam_error *err)
{
    lam_csr_store *row = &reader->entries;
    for (uint64_t i = 0; i < row->entries; i++)
        reader->numbers[row->indices[i]] = 0;
    row->rows = row->entries = 0;
    return lam_csr_store_reserve(row, most, err);
}

bool lam_reader_end_entries(lam_reader *reader, lam_repeats repeats, lam_error *err)
{
    lam_csr_store *row = &reader->entries;
    if (!lam_csr_store_end_row(row, repeats, err))
        return false;
    for (uint64_t i = 0; i < row->entries; i++)
        reader->numbers[row->indices[i]] = row->values[i];
    return true;
}

static bool check_shape(const lam_reader *reader, uint64_t rows, uint64_t features,
                        uint64_t entries, lam_error *err)
{
    if (features > LAM_MAX_FEATURES)
        return lam_fail_in(err, LAM_E_LIMIT, reader->path,
                           "the matrix has %" PRIu64 " features, past the limit of %u; drop the "
                           "rarest, or change data.transpose if they are the samples",
                           features, LAM_MAX_FEATURES);
    return rows <= MAX_UNBACKED_ROWS || rows / MAX_ROWS_PER_ENTRY <= entries ||
           lam_fail_in(err, LAM_E_LIMIT, reader->path,
                       "the header claims %" PRIu64 " rows for %" PRIu64 " entries, so nearly all "
                       "would be empty; correct it, or leave the empty rows out",
                       rows, entries);
}

bool lam_matrix_describe(lam_matrix *matrix, lam_reader *reader, uint64_t entries, lam_error *err)
{
    lam_strings names = {0};
    bool ok = lam_names_find(reader, matrix->shape, &matrix->is_transposed, &names, err);
    const uint64_t rows = matrix->shape[matrix->is_transposed];
    const uint64_t features = matrix->shape[!matrix->is_transposed];
    ok = ok && check_shape(reader, rows, features, entries, err) &&
         lam_reader_start_numbers(reader, features, err);
    reader->columns.rows = rows;
    reader->columns.is_sparse = reader->columns.is_vocabulary = names.count > 0;
    reader->entry_count = entries;
    for (size_t i = 0; ok && i < names.count; i++)
        ok = lam_columns_add_name(&reader->columns, lam_strings_at(&names, i), err);
    lam_strings_free(&names);
    return ok;
}

/* A stable counting sort. It leaves each start at its sample's end. */
static bool move_entries(lam_matrix *matrix, lam_error *err)
{
    const uint32_t *samples = matrix->places[matrix->is_transposed];
    uint32_t **features = &matrix->places[!matrix->is_transposed];
    uint32_t *indices = lam_alloc(matrix->count, sizeof *indices, err);
    float *values = indices ? lam_alloc(matrix->count, sizeof *values, err) : NULL;
    if (!values) {
        free(indices);
        return false;
    }
    for (uint64_t i = 0; i < matrix->count; i++) {
        const uint64_t place = matrix->starts[samples[i] + 1]++;
        indices[place] = (*features)[i];
        values[place] = matrix->values[i];
    }
    free(*features);
    free(matrix->values);
    *features = indices;
    matrix->values = values;
    return true;
}

static bool group_by_sample(lam_matrix *matrix, lam_error *err)
{
    const uint64_t rows = matrix->shape[matrix->is_transposed];
    uint32_t **samples = &matrix->places[matrix->is_transposed];
    uint64_t *starts = matrix->starts = lam_alloc(rows + 2, sizeof *starts, err);
    if (!starts)
        return false;
    bool is_grouped = true;
    for (uint64_t i = 1; i < matrix->count; i++)
        is_grouped &= (*samples)[i - 1] <= (*samples)[i];
    for (uint64_t i = 0; i < matrix->count; i++)
        starts[(uint64_t)(*samples)[i] + (is_grouped ? 1 : 2)]++;
    for (uint64_t row = 0; row <= rows; row++)
        starts[row + 1] += starts[row];
    const bool ok = is_grouped || move_entries(matrix, err);
    free(*samples);
    *samples = NULL;
    return ok;
}

bool lam_matrix_next(lam_matrix *matrix, lam_reader *reader,
                     bool (*load)(lam_reader *reader, lam_error *err), lam_error *err)
{
    if (!matrix->starts && !(load(reader, err) && group_by_sample(matrix, err)))
        return false;
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return true;
    const uint64_t *start = matrix->starts + reader->rows_read;
    const uint32_t *features = matrix->places[!matrix->is_transposed];
    if (!lam_reader_begin_entries(reader, start[1] - start[0], err))
        return false;
    for (uint64_t i = start[0]; i < start[1]; i++)
        if (matrix->values[i] != 0)
            lam_csr_store_put(&reader->entries, features[i], matrix->values[i]);
    return lam_reader_end_entries(reader, LAM_REPEATS_ADD, err);
}

void lam_matrix_free(lam_matrix *matrix)
{
    free(matrix->places[0]);
    free(matrix->places[1]);
    free(matrix->values);
    free(matrix->starts);
    *matrix = (lam_matrix){0};
}
