/* Custom layers: the user writes their neurons and their passes. */
#include "layers/custom/stage.h"
#include "views/job.h"

static lam_appearance appearance(const lam_layer *layer)
{
    (void)layer;
    return (lam_appearance){.has_orientations = true};
}

const lam_family lam_custom_family = {
    .plural = "custom layers",
    .types = (const lam_layer_type *const[]){&lam_custom_type, NULL},
    .forward = &lam_custom_forward_type,
    .trainer = &lam_custom_trainer,
    .views = &(const lam_family_views){.appearance = appearance},
};
