#include "layers/network/pictures/scorecard.h"

#include <math.h>

#include "data/formats/pictures/resize.h"
#include "layers/network/pictures/quality.h"
#include "model/model.h"

typedef struct enhanced_photo {
    const lam_photo *photo;
    bool is_squared;
    uint8_t *rgb;
    double loss;
} enhanced_photo;

/* The loss is of the values as they come; the other metrics are of the picture as it is saved. */
static bool take_rows(void *user, const float *rows, uint32_t first, uint32_t count, lam_error *err)
{
    (void)err;
    enhanced_photo *enhanced = user;
    const bool is_deep = enhanced->photo->is_deep;
    size_t length = 3 * (size_t)enhanced->photo->width, start = first * length;
    for (size_t i = 0; i < count * length; i++) {
        double miss = fabs(rows[i] - lam_level_value(enhanced->photo->target, is_deep, start + i));
        enhanced->loss += enhanced->is_squared ? miss * miss : miss;
        lam_level_put(enhanced->rgb, is_deep, start + i, rows[i]);
    }
    return true;
}

static bool check_size(const lam_tiler *tiler, lam_shape input, const lam_photo *photo,
                       lam_error *err)
{
    lam_shape output;
    if (!lam_tiler_output(tiler, input, &output, err))
        return false;
    if (output.width == photo->width && output.height == photo->height && output.channels == 3)
        return true;
    return lam_fail(err, LAM_E_INPUT,
                    "from %u x %u the network makes %u x %u x %u, but the target is %u x %u x 3; "
                    "change its last layers",
                    input.width, input.height, output.width, output.height, output.channels,
                    photo->width, photo->height);
}

bool lam_scorecard_add(lam_scorecard *card, const lam_photo *photo, lam_error *err)
{
    lam_shape small = {photo->height / photo->scale, photo->width / photo->scale, 3};
    uint64_t values = 3ULL * photo->width * photo->height;
    enhanced_photo enhanced = {photo, card->loss_kind == LAM_LOSS_MSE,
                               lam_alloc(values, lam_level_size(photo->is_deep), err), 0};
    uint8_t *bicubic = lam_resize(
        &(lam_resizing){photo->input, small, photo->width, photo->height, photo->is_deep}, err);
    lam_comparison comparison = {enhanced.rgb,
                                 photo->target,
                                 photo->width,
                                 photo->height,
                                 photo->scale > 1 ? photo->scale : 0,
                                 photo->is_deep};
    double ssim = 0;
    bool ok = enhanced.rgb && bicubic && check_size(card->tiler, small, photo, err) &&
              lam_tiler_run(
                  card->tiler,
                  &(lam_raster){.shape = small, .bytes = photo->input, .is_deep = photo->is_deep},
                  (lam_row_sink){take_rows, &enhanced}, err) &&
              (!card->is_full || lam_ssim(comparison, &ssim, err));
    if (ok) {
        card->pictures++;
        card->loss += enhanced.loss / (double)values;
        card->ssim += ssim;
        card->psnr += lam_psnr(comparison);
        comparison.picture = bicubic;
        card->psnr_bicubic += lam_psnr(comparison);
    }
    free(bicubic);
    free(enhanced.rgb);
    return ok;
}

void lam_scorecard_write(const lam_scorecard *card, lam_model *model, json_t *metrics)
{
    double count = (double)card->pictures;
    lam_model_put_number(model, metrics, "loss", card->loss / count);
    lam_model_put_number(model, metrics, "psnr", card->psnr / count);
    lam_model_put_number(model, metrics, "psnr_bicubic", card->psnr_bicubic / count);
    if (!card->is_full)
        return;
    lam_model_put_number(model, metrics, "ssim", card->ssim / count);
    lam_model_put(model, metrics, "pictures", json_integer((json_int_t)card->pictures));
}
