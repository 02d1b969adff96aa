/* Values on their way into the report. page/columns.js unpacks them. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/io/json.h"
#include "views/report/report.h"

enum { MAX_UNUSED_NAMES = 64, MAX_TILE_SIDE = 64 };

void lam_html_put(lam_html_report *report, json_t *object, const char *key, json_t *value)
{
    report->failed |= json_object_set_new(object, key, value) != 0;
}

void lam_html_append(lam_html_report *report, json_t *array, json_t *value)
{
    report->failed |= json_array_append_new(array, value) != 0;
}

json_t *lam_html_text(lam_html_report *report, const char *text)
{
    static const char ellipsis[] = "…";
    char cut[LAM_MAX_HTML_TEXT + sizeof ellipsis];
    size_t length = strnlen(text, LAM_MAX_HTML_TEXT);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* within a character */
        length--;
    memcpy(cut, text, length);
    memcpy(cut + length, ellipsis, sizeof ellipsis);
    if (!text[length])
        cut[length] = '\0';
    for (const char *at = cut; *at; at++) /* as it will be escaped */
        report->text_length +=
            *at == '<' || (unsigned char)*at < ' ' ? 6 : 1 + (*at == '"' || *at == '\\');
    report->text_length += 3;
    return lam_json_text(cut);
}

json_t *lam_html_name(lam_html_report *report, const char *name)
{
    const lam_recipe *recipe = report->model->recipe;
    if (!recipe || recipe->is_named || name[strspn(name, "0123456789")])
        return lam_html_text(report, name);
    report->text_length += 20;
    return json_sprintf("column %.12s", name);
}

json_t *lam_html_bytes(lam_html_report *report, const void *bytes, size_t size)
{
    const size_t start = report->arrays.length, length = 4 * lam_divide_up(size, 3);
    char *letters = g_base64_encode(bytes, size);
    lg_text_append(&report->arrays, letters, length);
    g_free(letters);
    return json_pack("[I, I]", (json_int_t)start, (json_int_t)length);
}

/* Of many names, only those in use go into the page, and `values` are renumbered to suit. Their
 * `codes` keep the colours the same in all columns. */
static void put_names(lam_html_report *report, json_t *json, const lam_strings *names,
                      double *values, size_t count)
{
    json_t *kept = json_array(), *codes = json_array();
    lam_error shortage;
    uint32_t *places = lam_alloc(names->count, sizeof *places, &shortage); /* in `kept`, from 1 */
    report->failed |= !places;
    for (size_t i = 0; i < count; i++) {
        if (!places || !(values[i] >= 0 && values[i] < (double)names->count))
            values[i] = NAN;
        else
            places[(size_t)values[i]] = 1;
    }
    for (size_t code = 0; places && code < names->count; code++) {
        if (!places[code] && names->count > MAX_UNUSED_NAMES)
            continue;
        lam_html_append(report, kept, lam_html_text(report, lam_strings_at(names, code)));
        lam_html_append(report, codes, json_integer((json_int_t)(code % LAM_HTML_CATEGORY_COLORS)));
        report->text_length += 3;
        places[code] = (uint32_t)json_array_size(kept);
    }
    for (size_t i = 0; places && i < count; i++)
        values[i] = isnan(values[i]) ? NAN : (double)places[(size_t)values[i]] - 1;
    lam_html_put(report, json, "names", kept);
    lam_html_put(report, json, "codes", codes);
    free(places);
}

/* The value nearest to zero, if all have one sign. Without it they need fewer digits. */
static double common_offset(const double *values, size_t count)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    const double offset = least > 0 ? least : most < 0 ? most : 0;
    return isfinite(offset) ? offset : 0;
}

/* The first `width` bytes of each float, the highest first. */
static void write_floats(const double *values, size_t count, double offset, size_t width,
                         uint8_t *bytes)
{
    for (size_t i = 0; i < count; i++) {
        const float value = isfinite(values[i]) ? (float)(values[i] - offset) : NAN;
        uint32_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        bits += width == 3 ? 0x80 : 0; /* rounds to the nearest */
        for (size_t byte = 0; byte < width; byte++)
            *bytes++ = (uint8_t)(bits >> (24 - 8 * byte));
    }
}

json_t *lam_html_pack_column(lam_html_report *report, const lam_html_column *column)
{
    const lam_variable *variable = &column->variable;
    const size_t count = column->count;
    const size_t width = column->is_exact || variable->values.count > UINT16_MAX ? 4 : 3;
    const bool has_offset = variable->kind == LAM_VARIABLE_DATE ||
                            (variable->kind == LAM_VARIABLE_NUMBER && !column->is_exact);
    const double offset = has_offset ? common_offset(column->values, count) : 0;
    lam_error shortage;
    double *values = lam_alloc(count, sizeof *values, &shortage);
    uint8_t *bytes = lam_alloc(count, width, &shortage);
    json_t *json = NULL;
    if (values && bytes) {
        json = json_pack("{s:o, s:s, s:I, s:I, s:f, s:f, s:b}", "name",
                         lam_html_name(report, variable->name), "kind",
                         lam_variable_kind_names[variable->kind], "count", (json_int_t)count,
                         "bytes", (json_int_t)width, "offset", offset, "bend", column->bend,
                         "has_times", variable->has_times);
        report->text_length += 140;
        memcpy(values, column->values, count * sizeof *values);
        if (variable->kind == LAM_VARIABLE_CATEGORY)
            put_names(report, json, &variable->values, values, count);
        write_floats(values, count, offset, width, bytes);
        lam_html_put(report, json, "array", lam_html_bytes(report, bytes, count * width));
    }
    free(values);
    free(bytes);
    return json;
}

static lam_shape shrunk(const lam_html_tiles *tiles)
{
    return (lam_shape){(uint32_t)lam_divide_up(tiles->shape.height, tiles->step),
                       (uint32_t)lam_divide_up(tiles->shape.width, tiles->step),
                       tiles->shape.channels};
}

bool lam_html_tiles_create(lam_html_tiles *tiles, lam_shape shape, size_t most, size_t room,
                           lam_error *err)
{
    const uint32_t side = LAM_MAX(shape.width, shape.height);
    *tiles = (lam_html_tiles){shape, .step = (uint32_t)lam_divide_up(side, MAX_TILE_SIDE)};
    while (tiles->step < side && lam_shape_size(shrunk(tiles)) * most * 4 / 3 > room)
        tiles->step++;
    tiles->values = lam_alloc(most * lam_shape_size(shrunk(tiles)), sizeof(float), err);
    return tiles->values != NULL;
}

void lam_html_tiles_add(lam_html_tiles *tiles, const float *picture)
{
    const lam_shape whole = tiles->shape, small = shrunk(tiles);
    const uint32_t step = tiles->step;
    float *tile = tiles->values + tiles->count++ * lam_shape_size(small);
    for (uint32_t y = 0; y < whole.height; y++) {
        float *pixel = tile + (size_t)(y / step) * small.width * small.channels;
        const uint32_t down = LAM_MIN(step, whole.height - y / step * step);
        for (uint32_t left = 0; left < whole.width; left += step, pixel += small.channels) {
            const uint32_t across = LAM_MIN(step, whole.width - left);
            const float share = 1 / (float)(across * down);
            for (uint32_t x = 0; x < across; x++)
                for (uint32_t channel = 0; channel < small.channels; channel++)
                    pixel[channel] += share * *picture++;
        }
    }
}

json_t *lam_html_pack_tiles(lam_html_report *report, lam_html_tiles *tiles)
{
    const lam_shape shape = shrunk(tiles);
    const size_t count = tiles->count * lam_shape_size(shape);
    lam_scale range = {0};
    lam_scale_fit(&range, tiles->values, count);
    const float least = (float)range.least, gain = (float)(255 / (range.most - range.least));
    lam_error shortage;
    uint8_t *levels = lam_alloc(count, 1, &shortage);
    for (size_t i = 0; levels && i < count; i++) {
        const float level = (tiles->values[i] - least) * gain + 0.5F;
        levels[i] = level > 0 ? (uint8_t)LAM_MIN(level, 255) : 0;
    }
    json_t *json = json_pack("{s:i, s:i, s:i, s:o}", "width", (int)shape.width, "height",
                             (int)shape.height, "channels", (int)shape.channels, "array",
                             levels ? lam_html_bytes(report, levels, count) : NULL);
    free(levels);
    free(tiles->values);
    *tiles = (lam_html_tiles){0};
    return json;
}
