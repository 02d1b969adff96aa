#include "layers/network/pictures/photos.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/csv/text_grid.h"
#include "data/formats/pictures/picture.h"
#include "data/formats/pictures/resize.h"

bool lam_is_pairs_path(const char *path)
{
    return lam_path_ends_with(path, ".csv") || lam_path_ends_with(path, ".tsv") ||
           lam_path_ends_with(path, ".txt");
}

static bool add_beside(lam_strings *paths, const char *list_path, const char *name, lam_error *err)
{
    int folder = name[0] == '/' ? 0 : (int)(lam_path_name(list_path) - list_path);
    char *path = lam_format(err, "%.*s%s", folder, list_path, name);
    bool ok = path && lam_strings_add(paths, path, err);
    free(path);
    return ok;
}

static size_t find_column(const lam_text_grid *grid, const char *name, size_t usual)
{
    for (size_t column = 0; column < grid->columns; column++)
        if (strcasecmp(lam_text_grid_at(grid, 0, column), name) == 0)
            return column;
    return usual;
}

static bool add_rows(lam_photo_list *list, const lam_text_grid *grid, const char *path,
                     lam_error *err)
{
    size_t target = grid->rows > 0 ? find_column(grid, "target", 1) : 1;
    size_t input = grid->rows > 0 ? find_column(grid, "input", target == 0) : 0;
    target = target == input ? 0 : target;
    bool has_header = grid->rows > 0 && grid->columns >= 2 &&
                      !lam_is_picture_path(lam_text_grid_at(grid, 0, input)) &&
                      !lam_is_picture_path(lam_text_grid_at(grid, 0, target));
    if (grid->columns < 2 || grid->rows <= has_header)
        return lam_fail_in(
            err, LAM_E_INPUT, path,
            "this lists no pairs; write one per line, as in small/a.png,large/a.png");
    for (size_t row = has_header; row < grid->rows; row++) {
        const char *names[] = {lam_text_grid_at(grid, row, input),
                               lam_text_grid_at(grid, row, target)};
        if (!*names[0] || !*names[1])
            return lam_fail_at(err, LAM_E_INPUT,
                               ((lam_place){.file = path, .line = grid->lines[row]}),
                               "this pair lacks its %s; add it, or remove the line",
                               *names[0] ? "target" : "input");
        if (!add_beside(&list->inputs, path, names[0], err) ||
            !add_beside(&list->targets, path, names[1], err))
            return false;
    }
    return true;
}

bool lam_photo_list_add_pairs(lam_photo_list *list, const char *path, lam_error *err)
{
    lam_text_grid grid = {0};
    bool ok = lam_text_grid_read(path, &grid, err) && add_rows(list, &grid, path, err);
    lam_text_grid_free(&grid);
    return ok;
}

bool lam_photo_list_add_rows(lam_photo_list *list, const lam_table *table, lam_error *err)
{
    const lam_shape shape = table->shape;
    if (!lam_shape_is_picture(shape) || (shape.channels != 1 && shape.channels != 3) ||
        table->missing)
        return lam_fail(
            err, LAM_E_INPUT,
            "data.degrade needs whole pictures of 1 or 3 channels, and these rows are %u "
            "x %u x %u%s; set `height` and `width` beside `rows`",
            shape.height, shape.width, shape.channels, table->missing ? " with NaN" : "");
    for (uint64_t i = 0; i < (uint64_t)table->rows * table->features; i++)
        if (fabsf(table->values[i] - 0.5F) > 0.5F + 1.0F / UINT8_MAX)
            return lam_fail(err, LAM_E_INPUT,
                            "data.degrade needs values from 0 to 1, and row %llu has %g; scale the "
                            "pictures, such as bytes by 1 / 255",
                            (unsigned long long)(i / table->features), (double)table->values[i]);
    list->memory = table;
    for (uint64_t row = 0; row < table->rows; row++)
        if (!lam_strings_add_number(&list->targets, row, err))
            return false;
    return true;
}

void lam_photo_list_free(lam_photo_list *list)
{
    lam_strings_free(&list->targets);
    lam_strings_free(&list->inputs);
}

typedef struct photo_part {
    uint32_t x, y, width, height;
} photo_part;

static uint8_t *copy_part(const uint8_t *pixels, bool is_deep, uint32_t pitch, photo_part part,
                          lam_error *err)
{
    const size_t pixel_bytes = 3 * lam_level_size(is_deep), row_bytes = pixel_bytes * part.width;
    uint8_t *copy = lam_alloc(part.height, row_bytes, err);
    for (size_t y = 0; copy && y < part.height; y++)
        memcpy(copy + y * row_bytes, pixels + pixel_bytes * ((part.y + y) * pitch + part.x),
               row_bytes);
    return copy;
}

/* `part` is in the input's pixels. */
static bool cut_part(const lam_photo *photo, photo_part part, lam_photo *cut, lam_error *err)
{
    uint32_t scale = photo->scale;
    photo_part fine = {part.x * scale, part.y * scale, part.width * scale, part.height * scale};
    *cut =
        (lam_photo){fine.width, fine.height,
                    scale,      copy_part(photo->target, photo->is_deep, photo->width, fine, err),
                    NULL,       photo->is_deep};
    return cut->target &&
           (!photo->input || (cut->input = copy_part(photo->input, photo->is_deep,
                                                     photo->width / scale, part, err)));
}

static bool keep_part(lam_photo *photo, photo_part part, lam_error *err)
{
    if (part.width * photo->scale == photo->width && part.height * photo->scale == photo->height)
        return true;
    lam_photo whole = *photo;
    const bool ok = cut_part(&whole, part, photo, err);
    lam_photo_free(&whole);
    return ok;
}

static bool copy_rgb(const lam_table *table, size_t row, lam_shape *shape, uint8_t **rgb,
                     lam_error *err)
{
    const float *values = table->values + row * table->features;
    *shape = (lam_shape){table->shape.height, table->shape.width, 3};
    *rgb = lam_alloc(lam_shape_size(*shape), 1, err);
    for (size_t i = 0; *rgb && i < lam_shape_size(*shape); i++)
        lam_level_put(*rgb, false, i, values[table->shape.channels == 3 ? i : i / 3]);
    return *rgb != NULL;
}

static bool read_rgb(const char *path, lam_shape *shape, uint8_t **rgb, bool *is_deep,
                     lam_error *err)
{
    lam_picture picture = {0};
    if (!lam_picture_read(path, &picture, err))
        return false;
    *shape = (lam_shape){picture.height, picture.width, 3};
    *rgb = picture.rgb;
    *is_deep = picture.is_deep;
    picture.rgb = NULL;
    lam_picture_free(&picture);
    return true;
}

static bool shrink_target(lam_photo *photo, lam_shape *shape, uint32_t factor, lam_error *err)
{
    lam_resizing job = {photo->target, *shape, LAM_MAX(shape->width / factor, 1),
                        LAM_MAX(shape->height / factor, 1), photo->is_deep};
    uint8_t *smaller = lam_resize(&job, err);
    free(photo->target);
    photo->target = smaller;
    *shape = (lam_shape){job.height, job.width, 3};
    return smaller;
}

static bool deepen(uint8_t **rgb, lam_shape shape, lam_error *err)
{
    uint8_t *deep = lam_alloc(lam_shape_size(shape), lam_level_size(true), err);
    for (size_t i = 0; deep && i < lam_shape_size(shape); i++)
        lam_level_put(deep, true, i, (float)lam_level_value(*rgb, false, i));
    free(*rgb);
    return (*rgb = deep) != NULL;
}

static bool read_input(const char *path, const char *target_path, lam_photo *photo, lam_error *err)
{
    lam_shape shape;
    bool is_deep = false;
    if (!read_rgb(path, &shape, &photo->input, &is_deep, err) ||
        (photo->is_deep && !is_deep && !deepen(&photo->input, shape, err)) ||
        (is_deep && !photo->is_deep &&
         !deepen(&photo->target, (lam_shape){photo->height, photo->width, 3}, err)))
        return false;
    photo->is_deep |= is_deep;
    bool is_scale_given = photo->scale > 0;
    if (!is_scale_given)
        photo->scale = LAM_MIN(LAM_MAX(photo->width / shape.width, 1), LAM_MAX_SCALE);
    if (photo->width / photo->scale == shape.width && photo->height / photo->scale == shape.height)
        return true;
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "this input is %u x %u and its target %s is %u x %u; list inputs first, "
                       "and make every target %u times as wide and high as its input",
                       shape.width, shape.height, target_path, photo->width, photo->height,
                       photo->scale);
}

bool lam_photo_read(const lam_photo_list *list, size_t index, uint32_t scale, lam_photo *photo,
                    lam_error *err)
{
    const char *path = lam_strings_at(&list->targets, index);
    lam_shape shape;
    *photo = (lam_photo){.scale = scale};
    if (!(list->memory ? copy_rgb(list->memory, index, &shape, &photo->target, err)
                       : read_rgb(path, &shape, &photo->target, &photo->is_deep, err)) ||
        (list->shrink > 1 && !shrink_target(photo, &shape, list->shrink, err)))
        return false;
    photo->width = shape.width;
    photo->height = shape.height;
    if (list->inputs.count > 0 &&
        !read_input(lam_strings_at(&list->inputs, index), path, photo, err))
        return false;
    photo_part whole = {0, 0, shape.width / photo->scale, shape.height / photo->scale};
    if (whole.width == 0 || whole.height == 0)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "a picture of %u x %u cannot be shrunk by %u; leave it out", shape.width,
                           shape.height, photo->scale);
    return keep_part(photo, whole, err);
}

void lam_photo_free(lam_photo *photo)
{
    free(photo->target);
    free(photo->input);
    *photo = (lam_photo){0};
}

static uint32_t place_part(uint32_t slack, lam_random *random)
{
    return random ? (uint32_t)lam_random_below(random, slack + 1ULL) : slack / 2;
}

bool lam_photo_trim(lam_photo *photo, uint64_t pixels, uint32_t least_side, lam_random *random,
                    lam_error *err)
{
    double share = sqrt((double)pixels / ((double)photo->width * photo->height));
    uint32_t width = photo->width / photo->scale, height = photo->height / photo->scale;
    double least = (double)lam_divide_up(least_side, photo->scale);
    photo_part part = {.width = (uint32_t)fmin(fmax(share * width, least), width),
                       .height = (uint32_t)fmin(fmax(share * height, least), height)};
    part.x = place_part(width - part.width, random);
    part.y = place_part(height - part.height, random);
    return keep_part(photo, part, err);
}

bool lam_photo_cut(const lam_photo *photo, uint32_t side, lam_random *random, lam_photo *tile,
                   lam_error *err)
{
    photo_part part = {.width = side, .height = side};
    part.x = place_part(photo->width / photo->scale - side, random);
    part.y = place_part(photo->height / photo->scale - side, random);
    return cut_part(photo, part, tile, err);
}

bool lam_photo_degrade(lam_photo *photo, double noise, lam_random *random, lam_error *err)
{
    lam_resizing shrink = {photo->target,
                           {photo->height, photo->width, 3},
                           photo->width / photo->scale,
                           photo->height / photo->scale,
                           photo->is_deep};
    if (!photo->input)
        photo->input = lam_resize(&shrink, err);
    if (!photo->input)
        return false;
    for (size_t i = 0; noise > 0 && i < 3 * (size_t)shrink.width * shrink.height; i++)
        lam_level_put(photo->input, photo->is_deep, i,
                      (float)(lam_level_value(photo->input, photo->is_deep, i) +
                              noise * lam_random_normal(random)));
    return true;
}

bool lam_photos_add(lam_photos *photos, lam_photo *photo, lam_error *err)
{
    if (!lam_reserve(&photos->items, &photos->capacity, photos->count + 1, sizeof *photo, err)) {
        lam_photo_free(photo);
        return false;
    }
    photos->items[photos->count++] = *photo;
    *photo = (lam_photo){0};
    return true;
}

void lam_photos_free(lam_photos *photos)
{
    for (size_t i = 0; i < photos->count; i++)
        lam_photo_free(&photos->items[i]);
    free(photos->items);
    *photos = (lam_photos){0};
}
