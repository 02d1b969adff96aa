/* Self-organizing maps. Each is a stage of its own. */
#include "layers/som/cost.h"
#include "layers/som/native/kernels.h"
#include "layers/som/suggest.h"
#include "layers/som/training/trainer.h"
#include "layers/som/views/units.h"

static const char *host_kernels(void)
{
    return lam_cpu_kernels_at(0)->name;
}

static void list_tunables(lam_stage *stage, lam_tunables *list)
{
    lam_map *map = (lam_map *)stage;
    const char *name = map->som->layer.name;
    lam_tunables_add(
        list, name, "sigma",
        (lam_tunable){.values = map->som->sigma, .count = 2, .least = 1e-3, .most = 1e6});
    if (map->algorithm == LAM_ONLINE)
        lam_tunables_add(list, "train", "rate",
                         (lam_tunable){.values = map->rate, .count = 2, .least = 1e-9, .most = 1});
}

const lam_family lam_som_family = {
    .plural = "maps",
    .types = (const lam_layer_type *const[]){&lam_som_type, NULL},
    .stands_alone = true,
    .shares_rows = true,
    .host_kernels = host_kernels,
    .cost = lam_map_cost,
    .suggest_keys = lam_som_suggest_keys,
    .forward = &lam_som_forward_type,
    .trainer = &lam_map_trainer,
    .steering = &(const lam_family_steering){.list_tunables = list_tunables,
                                             .take_up_change = lam_map_take_up_change},
    .views = &lam_map_views,
    .export = {"esom", lam_map_export_esom},
};
