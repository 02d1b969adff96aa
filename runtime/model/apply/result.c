#include "model/apply/result.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/formats/pictures/resize.h"
#include "model/apply/answers.h"
#include "model/apply/join.h"
#include "model/field.h"

static lg_scalar scalar_of(const lam_result *result)
{
    return result->field ? result->field->scalar : LG_FLOAT32;
}

static bool open_array(lam_result *result, lam_error *err)
{
    const lam_shape shape = result->shape;
    const lg_view *field = result->field;
    lam_dimensions lengths = {4, {result->samples, shape.height, shape.width, shape.channels}};
    if (result->is_flat)
        lengths = (lam_dimensions){2, {result->samples, shape.channels}};
    if (field) {
        lengths.rank = field->rank;
        memcpy(lengths.lengths + 1, field->shape + 1, (field->rank - 1) * sizeof *field->shape);
    }
    if (!lam_output_open(&result->array, result->path, err))
        return false;
    lam_npy_write_header(result->array.stream, lam_scalar_element(scalar_of(result)), &lengths);
    return true;
}

static bool names_files(const lam_result *result)
{
    return result->headings == LAM_HEADINGS_NAMES && result->table->files.count > 1;
}

static bool names_rows(const lam_result *result)
{
    return result->headings == LAM_HEADINGS_NAMES && result->table->row_names.count > 0;
}

typedef struct heading_room {
    char text[LG_MAX_PATH + LAM_MAX_DIGITS + 2];
} heading_room;

static const char *heading_of(const lam_result *result, uint64_t column, heading_room *room)
{
    const bool is_named = result->headings == LAM_HEADINGS_NAMES;
    if (result->classes)
        return lam_strings_at(result->classes, column);
    if (is_named && lam_shape_size(result->shape) == 1)
        return result->name;
    (void)snprintf(room->text, sizeof room->text, "%s%s%" PRIu64, is_named ? result->name : "",
                   is_named ? "_" : "", column);
    return room->text;
}

static bool open_answers(lam_result *result, lam_error *err)
{
    const uint64_t count = lam_shape_size(result->shape);
    heading_room room;
    bool ok = (result->answers = lam_answers_create(result->samples, err)) &&
              (result->columns = (float **)lam_alloc(count, sizeof(float *), err)) &&
              (!result->classes || (result->predicted = lam_answers_add_codes(
                                        result->answers, "predicted", result->classes, err)));
    for (uint64_t i = 0; ok && i < count; i++)
        ok = (result->columns[i] =
                  lam_answers_add_numbers(result->answers, heading_of(result, i, &room), err));
    if (!ok || result->table->files.count <= 1)
        return ok;
    int32_t *files = lam_answers_add_codes(result->answers, "file", &result->table->files, err);
    for (uint64_t row = 0; files && row < result->samples; row++)
        files[row] = (int32_t)lam_table_file_of(result->table, row);
    return files != NULL;
}

static bool open_csv(lam_result *result, lam_error *err)
{
    if (!result->table && lam_shape_is_picture(result->shape))
        return lam_fail_in(err, LAM_E_INPUT, result->path,
                           "each output is %u x %u x %u, which is no row of a table; write a .npy "
                           "file",
                           result->shape.height, result->shape.width, result->shape.channels);
    lam_csv_writer *csv = &result->csv;
    if (!lam_csv_open(csv, result->path, err))
        return false;
    if (result->headings == LAM_HEADINGS_NONE)
        return true;
    heading_room room;
    lam_csv_text(csv, "index");
    if (result->classes)
        lam_csv_text(csv, "predicted");
    for (uint64_t i = 0; i < lam_shape_size(result->shape); i++)
        lam_csv_text(csv, heading_of(result, i, &room));
    if (names_files(result))
        lam_csv_text(csv, "file");
    if (names_rows(result))
        lam_csv_text(csv, "name");
    lam_csv_end_row(csv);
    return true;
}

static bool has_alpha(const lam_result *result)
{
    return result->source && result->source->alpha;
}

static bool is_deep(const lam_result *result)
{
    return result->source && result->source->is_deep && lam_path_ends_with(result->path, ".png");
}

static bool open_picture(lam_result *result, lam_error *err)
{
    lam_shape shape = result->shape;
    if (result->samples != 1 || (shape.channels != 1 && shape.channels != 3))
        return lam_fail_in(err, LAM_E_INPUT, result->path,
                           "a picture holds one sample of 1 or 3 channels, not %llu of %u; write a "
                           ".npy file",
                           (unsigned long long)result->samples, shape.channels);
    if (has_alpha(result) && !lam_path_ends_with(result->path, ".png"))
        return lam_fail_in(err, LAM_E_INPUT, result->path,
                           "JPEG would lose the picture's transparency; write a .png file");
    lam_picture_desc desc = {.width = shape.width,
                             .height = shape.height,
                             .is_grey =
                                 shape.channels == 1 || (result->source && result->source->is_grey),
                             .has_alpha = has_alpha(result),
                             .is_deep = is_deep(result)};
    return lam_picture_writer_open(result->path, &desc, &result->picture, err);
}

bool lam_result_open(lam_result *result, lam_error *err)
{
    const char *path = result->path;
    if (result->joined_job)
        return open_answers(result, err);
    if (lam_path_ends_with(path, ".npy"))
        return open_array(result, err);
    if (lam_path_ends_with(path, ".csv") || result->headings == LAM_HEADINGS_NONE)
        return open_csv(result, err);
    if (lam_path_ends_with(path, ".png") || lam_path_ends_with(path, ".jpg") ||
        lam_path_ends_with(path, ".jpeg"))
        return open_picture(result, err);
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "the name does not say what to write; end it in .png, .jpg, .npy or .csv, "
                       "or in / for a folder");
}

/* -1 where the shares are NaN. */
static int32_t likeliest_class(const float *shares, uint64_t count)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        best = shares[i] > shares[best] ? i : best;
    return isnan(shares[best]) ? -1 : (int32_t)best;
}

static void add_answers(lam_result *result, const void *values, uint64_t index)
{
    const lg_scalar scalar = scalar_of(result);
    const uint64_t count = lam_shape_size(result->shape);
    if (result->predicted)
        result->predicted[index] = likeliest_class(values, count);
    for (uint64_t i = 0; i < count; i++)
        result->columns[i][index] =
            (float)lg_scalar_load(scalar, (const char *)values + i * lg_scalar_size(scalar));
}

static void add_csv_row(lam_result *result, const void *values, uint64_t index)
{
    lam_csv_writer *csv = &result->csv;
    const lam_table *table = result->table;
    const lg_scalar scalar = scalar_of(result);
    const uint64_t count = lam_shape_size(result->shape);
    if (result->headings != LAM_HEADINGS_NONE)
        lam_csv_integer(csv, (int64_t)index);
    if (result->classes) {
        const int32_t best = likeliest_class(values, count);
        lam_csv_text(csv, best < 0 ? NULL : lam_strings_at(result->classes, (size_t)best));
    }
    for (uint64_t i = 0; i < count; i++)
        lam_scalar_to_csv(
            csv, scalar, lg_scalar_load(scalar, (const char *)values + i * lg_scalar_size(scalar)));
    if (names_files(result))
        lam_csv_text(csv, lam_strings_at(&table->files, lam_table_file_of(table, index)));
    if (names_rows(result))
        lam_csv_text(csv, lam_strings_at(&table->row_names, index));
    lam_csv_end_row(csv);
}

static bool add_picture_rows(lam_result *result, const float *rows, uint32_t count, lam_error *err)
{
    lam_shape shape = result->shape;
    size_t pixels = (size_t)count * shape.width;
    const bool deep = is_deep(result);
    uint8_t *rgb = lam_alloc(pixels, 4 * lam_level_size(deep), err);
    if (!rgb)
        return false;
    uint8_t *alpha = rgb + 3 * pixels * lam_level_size(deep);
    for (size_t i = 0; i < 3 * pixels; i++)
        lam_level_put(rgb, deep, i, rows[shape.channels == 3 ? i : i / 3]);
    bool ok = true;
    if (has_alpha(result)) {
        const lam_picture *source = result->source;
        lam_resizing job = {
            source->alpha, {source->height, source->width, 1}, shape.width, shape.height, deep};
        ok = lam_resize_rows(&job, (uint32_t)result->rows_taken, count, alpha, err);
    }
    ok = ok && lam_picture_writer_add(result->picture, rgb, alpha, count, err);
    free(rgb);
    return ok;
}

bool lam_result_add(lam_result *result, const void *rows, uint64_t count, lam_error *err)
{
    const lam_shape shape = result->shape;
    const size_t bytes = (size_t)shape.width * shape.channels * lg_scalar_size(scalar_of(result));
    if (result->picture && !add_picture_rows(result, rows, (uint32_t)count, err))
        return false;
    if (result->array.stream)
        (void)fwrite(rows, bytes, count, result->array.stream);
    for (uint64_t i = 0; (result->csv.stream || result->answers) && i < count; i += shape.height)
        (result->answers ? add_answers : add_csv_row)(result, (const char *)rows + i * bytes,
                                                      (result->rows_taken + i) / shape.height);
    result->rows_taken += count;
    return true;
}

bool lam_result_close(lam_result *result, bool ok, lam_error *err)
{
    if (ok && result->answers)
        ok = lam_join_write(result->joined_job, result->table, result->answers, err);
    else if (ok && result->picture)
        ok = lam_picture_writer_commit(result->picture, err);
    else if (ok && result->array.stream)
        ok = lam_output_commit(&result->array, err);
    else if (ok)
        ok = lam_csv_commit(&result->csv, err);
    lam_picture_writer_destroy(&result->picture);
    lam_output_discard(&result->array);
    lam_csv_discard(&result->csv);
    lam_answers_destroy(&result->answers);
    free((void *)result->columns);
    result->columns = NULL;
    return ok;
}
