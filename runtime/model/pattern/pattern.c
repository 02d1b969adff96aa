/* The pictures that patches are cut from, and where a stimulus's shapes lie. */
#include "model/pattern/pattern.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/formats/pictures/luma.h"
#include "data/formats/pictures/picture.h"
#include "data/io/paths.h"

enum { MAX_PIXELS = 1 << 25 }; /* as floats, they fit in one binding of any device */

static bool add_picture(lam_pattern *pattern, const char *path, const lam_picture *picture,
                        size_t *capacity, lam_error *err)
{
    const size_t start = pattern->pixel_count, count = (size_t)picture->width * picture->height;
    if (picture->width < pattern->shape.width || picture->height < pattern->shape.height)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "it is %u x %u, and a patch is %u x %u; leave it out, or lower `size`",
                           picture->width, picture->height, pattern->shape.width,
                           pattern->shape.height);
    if (start + count > MAX_PIXELS)
        return lam_fail_in(err, LAM_E_LIMIT, path,
                           "with this one, the pictures have more than %d pixels; use fewer, or "
                           "shrink them",
                           MAX_PIXELS);
    if (!lam_reserve(&pattern->pixels, capacity, start + count, sizeof(float), err))
        return false;
    for (size_t i = 0; i < count; i++)
        pattern->pixels[start + i] = lam_luma(picture, i);
    pattern->pixel_count += count;
    pattern->pictures[pattern->picture_count++] =
        (lam_pattern_picture){(uint32_t)start, picture->width, picture->height};
    return true;
}

bool lam_pattern_load(lam_pattern *pattern, lam_error *err)
{
    if (!pattern->picture_paths || pattern->pictures)
        return true;
    lam_strings paths = {0};
    size_t capacity = 0;
    bool ok =
        lam_paths_expand_node(pattern->picture_paths, lam_is_picture_path, &paths, err) &&
        (paths.count > 0 || lam_fail_at(err, LAM_E_INPUT, lam_node_place(pattern->picture_paths),
                                        "patches need pictures; name a file or a folder")) &&
        (pattern->pictures = lam_alloc(paths.count, sizeof *pattern->pictures, err));
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *path = lam_strings_at(&paths, i);
        lam_picture picture = {0};
        ok = lam_picture_read(path, &picture, err) &&
             add_picture(pattern, path, &picture, &capacity, err);
        lam_picture_free(&picture);
    }
    lam_strings_free(&paths);
    if (!ok)
        lam_pattern_release(pattern);
    return ok;
}

void lam_pattern_release(lam_pattern *pattern)
{
    free(pattern->pictures);
    free(pattern->pixels);
    pattern->pictures = NULL;
    pattern->pixels = NULL;
    pattern->picture_count = pattern->pixel_count = 0;
}

static double between(lam_random *random, double least, double most)
{
    return least + (most - least) * lam_random_uniform(random);
}

/* The middle of a span of `reach` pixels, which starts on a whole pixel of a picture's axis. */
static double place_span(lam_random *random, double reach, uint32_t length)
{
    const uint32_t pixels = LAM_MIN((uint32_t)ceil(reach - 1e-9), length);
    return (double)lam_random_below(random, length - pixels + 1) + (pixels - 1) / 2.0;
}

static void place_patch(const lam_pattern *pattern, lam_random *random, lam_placement *patch)
{
    patch->variant = (uint32_t)lam_random_below(random, pattern->picture_count);
    const lam_pattern_picture *picture = &pattern->pictures[patch->variant];
    const double along = fabs(cos(patch->angle * M_PI / 180));
    const double across = fabs(sin(patch->angle * M_PI / 180));
    const lam_shape shape = pattern->shape;
    patch->x = place_span(random, along * shape.width + across * shape.height, picture->width);
    patch->y = place_span(random, across * shape.width + along * shape.height, picture->height);
}

void lam_pattern_place(const lam_pattern *pattern, uint64_t seed, uint64_t index,
                       lam_placement *placements)
{
    lam_random random = lam_random_stream(seed, "pattern", index);
    for (lam_placement *shape = placements; shape < placements + pattern->shapes; shape++) {
        *shape = (lam_placement){.angle = between(&random, pattern->angles[0], pattern->angles[1])};
        if (pattern->kind == LAM_PATTERN_GAUSSIAN) {
            shape->x = pattern->centre[0] + between(&random, -pattern->spread, pattern->spread);
            shape->y = pattern->centre[1] + between(&random, -pattern->spread, pattern->spread);
        } else if (pattern->kind == LAM_PATTERN_GRATING) {
            shape->phase = between(&random, pattern->phases[0], pattern->phases[1]);
        } else if (pattern->kind == LAM_PATTERN_NOISE) {
            shape->variant = (uint32_t)lam_random_bits(&random);
        } else {
            place_patch(pattern, &random, shape);
        }
    }
}
