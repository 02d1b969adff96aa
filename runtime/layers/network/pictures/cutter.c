#include "layers/network/pictures/cutter.h"

#include <string.h>

#include "shaders/network/training/cut.h"

enum { PLANNED_PICKS = 4096, TURNS = 8 };

#define MAX_SHELF_BYTES (1024 * LAM_MIB)

/* A picture, or some rows of one that is too large for a shelf. */
typedef struct photo_strip {
    const lam_photo *photo; /* until it is sent */
    uint32_t top;           /* its first row in the photo */
    Pick corner;            /* its first place for a tile */
    uint32_t columns;       /* of such places */
    uint64_t first_place;   /* counted over all strips */
} photo_strip;

struct lam_cutter {
    lam_cutter_desc desc;
    lam_gpu *gpu;
    lam_kernel *kernel;
    uint32_t scale, side; /* of a target */
    uint32_t spacing;     /* of places: a pair's tile starts on a pixel of its input */
    bool is_paired;
    bool is_deep; /* if one picture is, all are kept so */

    photo_strip *strips;
    size_t strip_count, strip_capacity;
    uint64_t places;
    lam_buffer **shelves;
    uint32_t shelf_count;
    uint64_t shelf_room, shelf_used; /* in pixels */

    Pick *picks;
    lam_buffer *plan;
    uint64_t first_planned, planned_steps;
};

static uint64_t strip_pixels(const lam_cutter *cutter, uint64_t width, uint64_t height)
{
    uint64_t inputs = cutter->is_paired ? width / cutter->scale * (height / cutter->scale) : 0;
    return width * height + inputs;
}

/* Tiles may start in `rows` rows from `first` on. The strip also holds all that they read. */
static bool add_strip(lam_cutter *cutter, const lam_photo *photo, uint32_t first, uint32_t rows,
                      lam_error *err)
{
    if (!lam_reserve(&cutter->strips, &cutter->strip_capacity, cutter->strip_count + 1,
                     sizeof *cutter->strips, err))
        return false;
    uint32_t apron = 2 * cutter->scale, top = first - LAM_MIN(first, apron);
    uint32_t bottom = first + (rows - 1) * cutter->spacing + cutter->side + apron;
    uint32_t height = LAM_MIN(bottom, photo->height) - top;
    uint64_t pixels = strip_pixels(cutter, photo->width, height);
    if (cutter->shelf_count == 0 || cutter->shelf_used + pixels > cutter->shelf_room) {
        cutter->shelf_count++;
        cutter->shelf_used = 0;
    }
    photo_strip *strip = &cutter->strips[cutter->strip_count++];
    *strip = (photo_strip){.photo = photo,
                           .top = top,
                           .corner = {.shelf = cutter->shelf_count - 1,
                                      .first = (uint32_t)cutter->shelf_used,
                                      .width = photo->width,
                                      .height = height,
                                      .y = first - top},
                           .columns = (photo->width - cutter->side) / cutter->spacing + 1,
                           .first_place = cutter->places};
    cutter->shelf_used += pixels;
    cutter->places += (uint64_t)strip->columns * rows;
    return true;
}

static bool add_photo(lam_cutter *cutter, const lam_photo *photo, lam_error *err)
{
    uint64_t fitting =
        cutter->shelf_room / strip_pixels(cutter, photo->width, cutter->scale) * cutter->scale;
    uint64_t least = cutter->side + 4 * cutter->scale;
    if (fitting < LAM_MIN(least, photo->height))
        return lam_fail(err, LAM_E_LIMIT,
                        "this device cannot bind one row of tiles of a picture %u pixels wide; use "
                        "a smaller data.tile",
                        photo->width);
    uint32_t rows = (photo->height - cutter->side) / cutter->spacing + 1, per_strip = rows;
    if (fitting < photo->height)
        per_strip = (uint32_t)(fitting - least) / cutter->spacing + 1;
    for (uint32_t row = 0; row < rows; row += per_strip)
        if (!add_strip(cutter, photo, row * cutter->spacing, LAM_MIN(rows - row, per_strip), err))
            return false;
    return true;
}

static size_t pixel_bytes(bool is_deep)
{
    return 4 * lam_level_size(is_deep);
}

/* Sends `count` pixels from `rgb`, starting with pixel `from`. */
static void send_pixels(const lam_cutter *cutter, const photo_strip *strip, const uint8_t *rgb,
                        uint64_t from, uint64_t to, uint64_t count)
{
    enum { PIECE = 1 << 13 };
    uint64_t piece[PIECE] = {0};
    const size_t size = pixel_bytes(cutter->is_deep);
    const bool is_deep = strip->photo->is_deep;
    const uint64_t step = lam_top_level(cutter->is_deep) / lam_top_level(is_deep);
    for (uint64_t done = 0; done < count; done += PIECE) {
        const uint64_t part = LAM_MIN(count - done, PIECE);
        for (uint64_t i = 0; i < part; i++) {
            uint64_t bits = 0;
            for (size_t channel = 0; channel < 3; channel++)
                bits |= step * lam_level_at(rgb, is_deep, 3 * (from + done + i) + channel)
                        << (2 * size * channel);
            memcpy((char *)piece + i * size, &bits, sizeof bits);
        }
        lam_upload(
            cutter->gpu,
            (lam_slice){cutter->shelves[strip->corner.shelf], (to + done) * size, part * size},
            piece);
    }
}

static void send_strip(const lam_cutter *cutter, photo_strip *strip)
{
    const Pick *at = &strip->corner;
    uint64_t before = (uint64_t)strip->top * at->width, count = (uint64_t)at->width * at->height;
    uint64_t square = (uint64_t)cutter->scale * cutter->scale;
    send_pixels(cutter, strip, strip->photo->target, before, at->first, count);
    if (cutter->is_paired)
        send_pixels(cutter, strip, strip->photo->input, before / square, at->first + count,
                    count / square);
    strip->photo = NULL;
}

static bool stock_shelves(lam_cutter *cutter, lam_error *err)
{
    cutter->shelves = lam_alloc(cutter->shelf_count, sizeof(lam_buffer *), err);
    if (!cutter->shelves)
        return false;
    /* A shelf's last strip gives its size. */
    for (size_t i = cutter->strip_count; i-- > 0;) {
        const Pick *at = &cutter->strips[i].corner;
        uint64_t end = at->first + strip_pixels(cutter, at->width, at->height);
        lam_buffer_desc desc = {"the pictures (see data.megapixels)",
                                end * pixel_bytes(cutter->is_deep)};
        if (!cutter->shelves[at->shelf] &&
            !lam_buffer_create(cutter->gpu, &desc, &cutter->shelves[at->shelf], err))
            return false;
        send_strip(cutter, &cutter->strips[i]);
    }
    return true;
}

static bool prepare(lam_cutter *cutter, lam_error *err)
{
    lam_op *entry = cutter->desc.chain->entry;
    const lg_constant constants[] = {{"TILE", entry->output.shape.width},
                                     {"SCALE", cutter->scale},
                                     {"IS_PAIRED", cutter->is_paired},
                                     {"IS_DEEP", cutter->is_deep},
                                     {0}};
    lam_kernel_desc desc = {.shader = "network/training/cut.comp",
                            .reads = {"Shelf", "Picks"},
                            .writes = {"Input", "Output"},
                            .params = "CutPass"};
    uint64_t count = cutter->planned_steps * cutter->desc.batch;
    cutter->picks = lam_alloc(count, sizeof(Pick), err);
    return cutter->picks &&
           lam_op_load_schema(entry, "network/training/cut.yaml", constants, err) &&
           lam_op_kernel(entry, &desc, &cutter->kernel, err) &&
           lam_op_buffer(entry, "picks", count * sizeof(Pick), &cutter->plan, err);
}

bool lam_cutter_create(const lam_cutter_desc *desc, const lam_photos *photos, lam_cutter **handle,
                       lam_error *err)
{
    lam_cutter *cutter = *handle = lam_alloc(1, sizeof *cutter, err);
    if (!cutter)
        return false;
    lam_gpu *gpu = desc->chain->entry->gpu;
    const lam_photo *first = &photos->items[0];
    uint64_t shelf_bytes = LAM_MIN(lam_gpu_describe(gpu)->binding_bytes, MAX_SHELF_BYTES);
    uint64_t planned_picks = LAM_MIN(shelf_bytes / sizeof(Pick), PLANNED_PICKS);
    bool is_deep = false;
    for (size_t i = 0; i < photos->count; i++)
        is_deep |= photos->items[i].is_deep;
    *cutter = (lam_cutter){.desc = *desc,
                           .gpu = gpu,
                           .scale = first->scale,
                           .side = desc->targets.shape.width,
                           .spacing = first->input ? first->scale : 1,
                           .is_paired = first->input,
                           .is_deep = is_deep,
                           .shelf_room = shelf_bytes / pixel_bytes(is_deep),
                           .first_planned = UINT64_MAX,
                           .planned_steps = LAM_MAX(planned_picks / desc->batch, 1)};
    bool ok = true;
    for (size_t i = 0; ok && i < photos->count; i++)
        ok = add_photo(cutter, &photos->items[i], err);
    if (ok && stock_shelves(cutter, err) && prepare(cutter, err))
        return true;
    lam_cutter_destroy(handle);
    return false;
}

void lam_cutter_destroy(lam_cutter **handle)
{
    lam_cutter *cutter = *handle;
    if (!cutter)
        return;
    for (uint32_t i = 0; cutter->shelves && i < cutter->shelf_count; i++)
        lam_buffer_destroy(&cutter->shelves[i]);
    free((void *)cutter->shelves);
    free(cutter->strips);
    free(cutter->picks);
    free(cutter);
    *handle = NULL;
}

static Pick pick_tile(const lam_cutter *cutter, lam_random *random)
{
    uint64_t place = lam_random_below(random, cutter->places);
    size_t low = 0, high = cutter->strip_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (cutter->strips[middle].first_place <= place)
            low = middle;
        else
            high = middle;
    }
    const photo_strip *strip = &cutter->strips[low];
    place -= strip->first_place;
    Pick pick = strip->corner;
    pick.x = (uint32_t)(place % strip->columns) * cutter->spacing;
    pick.y += (uint32_t)(place / strip->columns) * cutter->spacing;
    pick.turn = (uint32_t)lam_random_below(random, cutter->desc.turns ? TURNS : 1);
    pick.seed = (uint32_t)lam_random_bits(random);
    return pick;
}

static void plan_ahead(lam_cutter *cutter, uint64_t first_step)
{
    Pick *pick = cutter->picks;
    for (uint64_t step = first_step; step < first_step + cutter->planned_steps; step++) {
        lam_random random = lam_random_stream(cutter->desc.seed, "tiles", step);
        for (uint32_t i = 0; i < cutter->desc.batch; i++)
            *pick++ = pick_tile(cutter, &random);
    }
    cutter->first_planned = first_step;
    lam_upload(cutter->gpu, lam_whole(cutter->plan), cutter->picks);
}

void lam_cutter_cut(lam_cutter *cutter, uint64_t step, uint32_t first, uint32_t samples)
{
    if (step < cutter->first_planned || step - cutter->first_planned >= cutter->planned_steps)
        plan_ahead(cutter, step);
    lam_packed_tensor input = cutter->desc.chain->entry->output;
    CutPass pass = {
        .samples = samples,
        .first_pick = (uint32_t)(step - cutter->first_planned) * cutter->desc.batch + first,
        .noise = cutter->desc.noise,
    };
    uint64_t pixels = (uint64_t)samples * input.shape.width * input.shape.height;
    for (; pass.shelf < cutter->shelf_count; pass.shelf++)
        lam_dispatch(
            cutter->gpu, cutter->kernel,
            &(lam_dispatch_desc){
                .reads = {lam_whole(cutter->shelves[pass.shelf]), lam_whole(cutter->plan)},
                .writes = {lam_whole(input.buffer), lam_whole(cutter->desc.targets.buffer)},
                .params = &pass,
                .items = pixels,
                .flops = 128.0 * (double)pixels * cutter->scale * cutter->scale,
            });
}
