/* Scores an enhancer, picture by picture. Each metric is the mean of the pictures' own. */
#ifndef LAM_LAYERS_NETWORK_PICTURES_SCORECARD_H
#define LAM_LAYERS_NETWORK_PICTURES_SCORECARD_H

#include <jansson.h>

#include "layers/network/pictures/photos.h"
#include "layers/network/training/settings.h"
#include "model/apply/tiler.h"

/* Set the first three members, and zero the rest. */
typedef struct lam_scorecard {
    lam_tiler *tiler;
    lam_loss_kind loss_kind;
    bool is_full; /* with SSIM and the count of pictures */
    uint64_t pictures;
    double loss, psnr, psnr_bicubic, ssim;
} lam_scorecard;

/* The photo has its input. */
bool lam_scorecard_add(lam_scorecard *card, const lam_photo *photo, lam_error *err);
void lam_scorecard_write(const lam_scorecard *card, lam_model *model, json_t *metrics);

#endif
