/* Sheets of firing-rate neurons, such as a model of the visual cortex has. */
#include "layers/sheet/stage.h"

const lam_family lam_sheet_family = {
    .plural = "sheets",
    .types = (const lam_layer_type *const[]){&lam_sheet_type, NULL},
    .forward = &lam_sheet_forward_type,
    .trainer = &lam_sheet_trainer,
    .steering = &lam_sheet_steering,
    .views = &lam_sheet_views,
};
