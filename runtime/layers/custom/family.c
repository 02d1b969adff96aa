/* Custom layers: the user writes their neurons and their passes. */
#include <float.h>

#include "layers/custom/stage.h"
#include "views/job.h"

static lam_appearance appearance(const lam_layer *layer)
{
    (void)layer;
    return (lam_appearance){.has_orientations = true};
}

static void list_tunables(lam_stage *stage, lam_tunables *list)
{
    for (size_t i = 0; i < stage->layer_count; i++) {
        lam_custom *custom = (lam_custom *)stage->layers[i];
        for (size_t j = 0; j < custom->parameter_count; j++)
            lam_tunables_add(list, custom->layer.name, custom->parameters[j].name,
                             (lam_tunable){.values = custom->parameters[j].ends,
                                           .count = 2,
                                           .least = -FLT_MAX,
                                           .most = FLT_MAX});
    }
}

const lam_family lam_custom_family = {
    .plural = "custom layers",
    .types = (const lam_layer_type *const[]){&lam_custom_type, NULL},
    .forward = &lam_custom_forward_type,
    .trainer = &lam_custom_trainer,
    .steering = &(const lam_family_steering){.list_tunables = list_tunables},
    .views = &(const lam_family_views){.appearance = appearance},
};
