#include "model/apply/result.h"

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/formats/pictures/resize.h"

static bool open_array(lam_result *result, lam_error *err)
{
    lam_shape shape = result->shape;
    lam_dimensions lengths = {4, {result->samples, shape.height, shape.width, shape.channels}};
    if (result->is_flat)
        lengths = (lam_dimensions){2, {result->samples, shape.channels}};
    if (!lam_output_open(&result->array, result->path, err))
        return false;
    lam_npy_write_header(result->array.stream, LAM_ELEMENT_FLOAT32, &lengths);
    return true;
}

static bool open_table(lam_result *result, lam_error *err)
{
    if (result->shape.height > 1 || result->shape.width > 1)
        return lam_fail_in(err, LAM_E_INPUT, result->path,
                           "each output is %u x %u x %u, which is no row of a table; write a .npy "
                           "file",
                           result->shape.height, result->shape.width, result->shape.channels);
    lam_csv_writer *table = &result->table;
    if (!lam_csv_open(table, result->path, err))
        return false;
    lam_csv_text(table, "index");
    if (result->classes)
        lam_csv_text(table, "predicted");
    for (uint32_t i = 0; i < result->shape.channels; i++) {
        if (result->classes)
            lam_csv_text(table, lam_strings_at(result->classes, i));
        else
            lam_csv_integer(table, i);
    }
    lam_csv_end_row(table);
    return true;
}

static bool has_alpha(const lam_result *result)
{
    return result->source && result->source->alpha;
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
                             .has_alpha = has_alpha(result)};
    return lam_picture_writer_open(result->path, &desc, &result->picture, err);
}

bool lam_result_open(lam_result *result, lam_error *err)
{
    const char *path = result->path;
    if (lam_path_ends_with(path, ".npy"))
        return open_array(result, err);
    if (lam_path_ends_with(path, ".csv"))
        return open_table(result, err);
    if (lam_path_ends_with(path, ".png") || lam_path_ends_with(path, ".jpg") ||
        lam_path_ends_with(path, ".jpeg"))
        return open_picture(result, err);
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "the name does not say what to write; end it in .png, .jpg, .npy or .csv, "
                       "or in / for a folder");
}

static void add_table_row(lam_result *result, const float *values, uint64_t index)
{
    uint32_t best = 0;
    for (uint32_t i = 1; i < result->shape.channels; i++)
        if (values[i] > values[best])
            best = i;
    lam_csv_integer(&result->table, (int64_t)index);
    if (result->classes)
        lam_csv_text(&result->table, lam_strings_at(result->classes, best));
    for (uint32_t i = 0; i < result->shape.channels; i++)
        lam_csv_float(&result->table, values[i]);
    lam_csv_end_row(&result->table);
}

static bool add_picture_rows(lam_result *result, const float *rows, uint32_t count, lam_error *err)
{
    lam_shape shape = result->shape;
    size_t pixels = (size_t)count * shape.width;
    uint8_t *rgb = lam_alloc(pixels, 4, err);
    if (!rgb)
        return false;
    uint8_t *alpha = rgb + 3 * pixels;
    for (size_t i = 0; i < 3 * pixels; i++)
        rgb[i] = lam_byte_of(rows[shape.channels == 3 ? i : i / 3]);
    bool ok = true;
    if (has_alpha(result)) {
        const lam_picture *source = result->source;
        lam_resizing job = {
            source->alpha, {source->height, source->width, 1}, shape.width, shape.height};
        ok = lam_resize_rows(&job, (uint32_t)result->rows_taken, count, alpha, err);
    }
    ok = ok && lam_picture_writer_add(result->picture, rgb, alpha, count, err);
    free(rgb);
    return ok;
}

bool lam_result_add(lam_result *result, const float *rows, uint64_t count, lam_error *err)
{
    size_t length = (size_t)result->shape.width * result->shape.channels;
    if (result->picture && !add_picture_rows(result, rows, (uint32_t)count, err))
        return false;
    if (result->array.stream)
        (void)fwrite(rows, sizeof *rows, count * length, result->array.stream);
    for (uint64_t i = 0; result->table.stream && i < count; i++)
        add_table_row(result, rows + i * length, result->rows_taken + i);
    result->rows_taken += count;
    return true;
}

bool lam_result_close(lam_result *result, bool ok, lam_error *err)
{
    if (ok && result->picture)
        ok = lam_picture_writer_commit(result->picture, err);
    else if (ok && result->array.stream)
        ok = lam_output_commit(&result->array, err);
    else if (ok)
        ok = lam_csv_commit(&result->table, err);
    lam_picture_writer_destroy(&result->picture);
    lam_output_discard(&result->array);
    lam_csv_discard(&result->table);
    return ok;
}
