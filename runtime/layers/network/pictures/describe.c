/* What a list of pictures holds. */
#include <math.h>

#include "base/memory.h"
#include "data/io/json.h"
#include "layers/network/pictures/photos.h"
#include "model/report.h"

enum { COLOURS = 3, LEVELS = UINT16_MAX + 1 };

static json_t *describe_colour(const char *name, const uint64_t counts[LEVELS])
{
    double pixels = 0, sum = 0, squares = 0, least = 1, most = 0;
    for (int level = 0; level < LEVELS; level++) {
        double value = level / (LEVELS - 1.0), count = (double)counts[level];
        if (counts[level] == 0)
            continue;
        pixels += count;
        sum += count * value;
        squares += count * value * value;
        least = fmin(least, value);
        most = value;
    }
    double mean = sum / pixels;
    return json_pack("{s:s, s:f, s:i, s:f, s:f, s:f}", "name", name, "mean", mean, "missing", 0,
                     "deviation", sqrt(fmax(squares / pixels - mean * mean, 0)), "min", least,
                     "max", most);
}

json_t *lam_photo_list_describe(const lam_photo_list *list, lam_error *err)
{
    uint64_t(*counts)[LEVELS] = lam_alloc(COLOURS, sizeof *counts, err);
    if (!counts)
        return NULL;
    json_t *files = json_array();
    for (size_t index = 0; index < list->targets.count; index++) {
        lam_photo photo = {0};
        if (!lam_photo_read(list, index, list->inputs.count == 0, &photo, err)) {
            lam_photo_free(&photo);
            json_decref(files);
            free(counts);
            return NULL;
        }
        const size_t step = UINT16_MAX / lam_top_level(photo.is_deep);
        for (size_t i = 0; i < (size_t)COLOURS * photo.width * photo.height; i++)
            counts[i % COLOURS][step * lam_level_at(photo.target, photo.is_deep, i)]++;
        lam_json_append(&files,
                        json_pack("{s:o, s:i, s:i, s:i}", "path",
                                  lam_json_text(lam_strings_at(&list->targets, index)), "rows", 1,
                                  "width", (int)photo.width, "height", (int)photo.height));
        lam_photo_free(&photo);
    }
    json_t *report =
        json_pack("{s:I, s:n, s:[], s:[ooo], s:i, s:o}", "rows", (json_int_t)list->targets.count,
                  "label", "ignored", "features", describe_colour("red", counts[0]),
                  describe_colour("green", counts[1]), describe_colour("blue", counts[2]),
                  "missing", 0, "files", files);
    free(counts);
    if (!report)
        (void)lam_fail_memory(err);
    return report;
}
